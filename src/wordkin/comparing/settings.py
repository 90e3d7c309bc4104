"""The settings of a comparison."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypedDict

from wordkin.core.ranges import whole_number
from wordkin.core.settings import Settings
from wordkin.core.types import PathLike
from wordkin.text.tokenizers import Splitter

FEWEST_DEALS, MOST_DEALS = 5, 100
LOWEST_MIN_COUNT = 5


class ComparisonOptions(TypedDict, total=False):
    tokenizer: str | Splitter
    stopwords: Collection[str] | PathLike
    user_dict: Collection[Any] | PathLike
    phrases: Any
    encoding: str
    min_count: int
    deals: int
    vector_size: int | None
    window: int
    epochs: int | None
    seed: int
    workers: int | None
    progress: bool


@dataclass(kw_only=True)
class ComparisonSettings:
    """`vector_size` and `epochs` are chosen from the corpora unless they are given."""

    tokenizer: str | Splitter = "words"
    stopwords: Collection[str] | PathLike = ()
    user_dict: Collection[Any] | PathLike = ()
    phrases: Any = False
    encoding: str = "utf-8"
    min_count: int = 20
    deals: int = 20
    vector_size: int | None = None
    window: int = 3
    epochs: int | None = None
    seed: int = 1
    workers: int | None = None
    progress: bool = True

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        known = list(ComparisonOptions.__annotations__)
        if unknown := sorted(options.keys() - known):
            raise TypeError(f"a comparison has no option {unknown[0]!r}: it has {', '.join(known)}")
        return cls(**options)

    def __post_init__(self) -> None:
        self.min_count = whole_number("min_count", self.min_count, LOWEST_MIN_COUNT)
        self.deals = whole_number("deals", self.deals, FEWEST_DEALS, MOST_DEALS)
        if self.vector_size is not None:
            self.vector_size = whole_number("vector_size", self.vector_size, 2)
        if self.epochs is not None:
            self.epochs = whole_number("epochs", self.epochs, 1)
        self.window = whole_number("window", self.window, 1)
        checked = Settings(seed=self.seed, workers=self.workers)  # type: ignore[arg-type]
        self.seed, self.workers = checked.seed, checked.workers
