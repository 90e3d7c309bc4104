"""The hyperparameters, under gensim's names, checked once."""

import math
import secrets
import sys
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, Literal

from wordkin.core.machine import usable_cores
from wordkin.core.ranges import LARGEST_INTEGER, finite_number, whole_number
from wordkin.errors import SettingsError

MAX_DIMENSION = 10_000
MAX_NEGATIVE = 10_000
MAX_REACH = 100_000  # words on each side of a centre that a window really covers
# With window="all". A longer basket is shuffled, so that each item meets a random sample of the
# others, and its time grows only with its length.
BASKET_REACH = 500
MAX_EXPONENT = 1_000
MAX_WORKERS = MAX_REPLICAS = 4_096

Batching = Literal["window", "pair"]
RateRule = Literal["frequency", "flat"]
# With "auto", rows are 16-bit integers during a run wherever the plan finds that they serve.
Precision = Literal["auto", "float32"]


def default_alpha(hs: int) -> float:
    """At gensim's 0.025, skip-gram with negative sampling scores 0.385 on English analogies.

    At 0.05 it scores 0.402, and within 0.01 of the same on word pairs (5 epochs, one seed):
    benchmarks/quality.py english CORPUS --trials alpha=0.025 alpha=0.05
    """
    return 0.025 if hs else 0.05


@dataclass(frozen=True)
class Settings:
    """`None` asks for the default of `alpha`, every core as `workers`, and a random `seed`."""

    vector_size: int = 100
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    window: int | Literal["all"] = 5
    shrink_windows: bool = True
    sample: float = 1e-3
    min_count: float = 5
    max_vocab_size: int | None = None
    max_final_vocab: int | None = None
    sorted_vocab: int = 1
    alpha: float = None  # type: ignore[assignment]
    min_alpha: float = 1e-4
    epochs: int = 5
    batching: Batching = "window"
    seed: int = 1
    workers: int = None  # type: ignore[assignment]
    replicas: int | None = None
    rate_rule: RateRule = "frequency"
    precision: Precision = "auto"

    NARROWEST_WINDOW: ClassVar[int] = 1

    @classmethod
    @cache
    def names(cls) -> tuple[str, ...]:
        return tuple(field.name for field in fields(cls))

    def __post_init__(self) -> None:
        for name in ("sg", "hs", "cbow_mean", "sorted_vocab"):
            self._integer(name, 0, 1)
        self._set("shrink_windows", bool(self.shrink_windows))
        if self.alpha is None:
            self._set("alpha", self._usual_alpha())
        if self.workers is None or self.workers == -1:
            self._set("workers", usable_cores())
        if self.seed is None:
            self._set("seed", secrets.randbits(32))

        self._integer("vector_size", 1, MAX_DIMENSION)
        self._integer("negative", 0, MAX_NEGATIVE)
        self._integer("epochs", 1)
        self._integer("seed", 0)
        self._integer("workers", 1, MAX_WORKERS, also="or -1 for every core")
        if self.replicas is not None:
            self._integer("replicas", 1, MAX_REPLICAS)
        if self.window != "all":
            self._integer("window", self.NARROWEST_WINDOW, also="or 'all'")
        for name in ("max_vocab_size", "max_final_vocab"):
            if getattr(self, name) is not None:
                self._integer(name, 2)
        self._set("sample", self.sample or 0)  # gensim takes None for no subsampling
        for name in ("sample", "alpha", "min_alpha", "min_count"):
            self._number(name, 0)
        self._number("ns_exponent", -MAX_EXPONENT, MAX_EXPONENT)
        self._set("min_count", math.ceil(self.min_count))

        if self.alpha == 0:
            raise SettingsError("alpha must be above 0, or nothing is learned")
        if not self.hs and not self.negative:
            raise SettingsError("hs=0 and negative=0 leave nothing to train: set one of them")
        if self.batching not in ("window", "pair"):
            raise SettingsError(f"batching must be 'window' or 'pair', not {self.batching!r}")
        if self.rate_rule not in ("frequency", "flat"):
            raise SettingsError(f"rate_rule must be 'frequency' or 'flat', not {self.rate_rule!r}")
        if self.precision not in ("auto", "float32"):
            raise SettingsError(f"precision must be 'auto' or 'float32', not {self.precision!r}")

    def _usual_alpha(self) -> float:
        return default_alpha(self.hs)

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _integer(self, name: str, low: int, high: int = LARGEST_INTEGER, also: str = "") -> None:
        self._set(name, whole_number(name, getattr(self, name), low, high, also=also))

    def _number(self, name: str, low: float, high: float = sys.float_info.max) -> None:
        self._set(name, finite_number(name, getattr(self, name), low, high))

    def reach(self, longest_sentence: int) -> int:
        """How many words on each side of a centre a window can cover in this corpus."""
        reach = min(longest_sentence - 1, BASKET_REACH if self.window == "all" else self.window)
        if reach > MAX_REACH:
            raise SettingsError(
                f"window={self.window!r} covers {reach:,} words on each side in the longest "
                f"sentence, and the limit is {MAX_REACH:,}: use a smaller window"
            )
        return reach


@dataclass(frozen=True)
class DocumentSettings(Settings):
    """`sg=1` is PV-DBOW, and `sg=0` PV-DM. A tag needs no window."""

    epochs: int = 10
    dbow_words: int = 0

    NARROWEST_WINDOW = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._integer("dbow_words", 0, 1)

    def _usual_alpha(self) -> float:
        """At CBOW's 0.05, PV-DM's tags tell less about their documents."""
        return super()._usual_alpha() if self.sg else 0.025

    def reach(self, longest_sentence: int) -> int:
        return 0 if self.sg and not self.dbow_words else super().reach(longest_sentence)


SETTING_NAMES = Settings.names()
