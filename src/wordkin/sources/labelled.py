"""Texts with their labels: the source that a classifier learns from, or is scored on.

Texts from Python stay in their list. Those from a file wait in a temporary file, since training
reads them several times and standard input can be read only once. Each text then takes 4 bytes of
memory, for its labels.
"""

import itertools
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.errors import CorpusError, warn
from wordkin.sources.source import Source
from wordkin.storage.spool import BlockSpool

PREFIX = "__label__"
MAX_TEXT = 10_000_000  # characters
_BATCH_SIZE, _BATCH_TEXTS = 1 << 17, 2048  # the size is in characters, or in tokens

Marks = TypeVar("Marks", bound=Hashable)


def batched(
    texts: Iterable[Any], *, most_texts: int = _BATCH_TEXTS, full_size: int = _BATCH_SIZE
) -> Iterator[list[Any]]:
    """Batches that are short enough to stay in the cache, and to be shared among threads."""
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) if hasattr(text, "__len__") else 0
        if size >= full_size or len(batch) == most_texts:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class LabelLists:
    """A list of labels for each text. Text t has `distinct[numbers[t]]`, so equal lists share."""

    def __init__(self, distinct: list[list[Any]], numbers: Ids) -> None:
        self.distinct = distinct
        self.numbers = numbers

    @classmethod
    def of(cls, lists: Iterable[Sequence[Key]]) -> Self:
        number_of: dict[tuple[Key, ...], int] = {}
        numbers = [number_of.setdefault(tuple(labels), len(number_of)) for labels in lists]
        return cls(list(map(list, number_of)), np.array(numbers, np.int32))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[list[Any]]:
        return map(self.distinct.__getitem__, self.numbers)

    @cached_property
    def sizes(self) -> Counts:
        """How many texts have each of the distinct lists."""
        return np.bincount(self.numbers, minlength=len(self.distinct))

    def in_use(self) -> Iterator[tuple[list[Any], int]]:
        """Each distinct list that a text has, with the number of its texts."""
        for labels, size in zip(self.distinct, self.sizes.tolist(), strict=True):
            if size:
                yield labels, size

    def as_flags(self, labels: Sequence[Key]) -> NDArray[np.bool_]:
        """A row for each text, which says for each of these labels whether the text has it."""
        column_of = {label: column for column, label in enumerate(labels)}
        flags = np.zeros((len(self), len(labels)), bool)
        for text, own in enumerate(self):
            flags[text, [column_of[label] for label in own if label in column_of]] = True
        return flags

    def for_each_text(self, function: Callable[[list[Any]], Any]) -> NDArray[Any]:
        """What the function gives for each text's labels. It is called once for equal lists."""
        return np.array(list(map(function, self.distinct)))[self.numbers]


class StoredTexts:
    """Texts in a temporary file, or only those of them that `is_kept` marks."""

    def __init__(
        self, batches: BlockSpool[list[Any]], count: int, is_kept: NDArray[np.bool_] | None = None
    ) -> None:
        self._batches = batches
        self._count = count
        self._is_kept = is_kept

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        texts = itertools.chain.from_iterable(self._batches)
        return texts if self._is_kept is None else itertools.compress(texts, self._is_kept.data)

    def only(self, is_kept: NDArray[np.bool_]) -> "StoredTexts":
        if self._is_kept is not None:
            of_all = np.zeros_like(self._is_kept)
            of_all[self._is_kept] = is_kept
            is_kept = of_all
        return StoredTexts(self._batches, int(np.count_nonzero(is_kept)), is_kept)


class StoredRows(Generic[Marks]):
    """What one reading of a file leaves: its texts, and what is marked on each.

    Text t has `distinct[numbers[t]]`. Readers work out the labels from the distinct marks alone.
    """

    def __init__(self, rows: Iterable[tuple[Any, Marks]]) -> None:
        number_of: dict[Marks, int] = {}
        numbers = array("i")

        def texts() -> Iterator[Any]:
            for text, marks in rows:
                numbers.append(number_of.setdefault(marks, len(number_of)))
                yield text

        batches = BlockSpool("A copy of the labelled texts is kept", batched(texts()))
        self.texts = StoredTexts(batches, len(numbers))
        self.distinct = list(number_of)
        self.numbers: Ids = np.array(numbers, np.int32)


@dataclass(frozen=True, eq=False)
class LabelledTexts(Source):
    texts: list[Any] | StoredTexts  # strings, or lists of tokens
    labels: LabelLists
    weights: Doubles | None = None  # of the texts in training
    classes: Sequence[Key] = ()  # labels that a model gets even if no text has them

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.texts)

    def first_texts(self, count: int) -> list[Any]:
        return list(itertools.islice(self.texts, count))

    def get_weights(self) -> Doubles:
        """One for each text. Where none were given, they are ones that take no memory."""
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights

    def only(self, is_kept: NDArray[np.bool_]) -> Self:
        texts: list[Any] | StoredTexts
        if isinstance(self.texts, list):
            texts = list(itertools.compress(self.texts, is_kept.tolist()))
        else:
            texts = self.texts.only(is_kept)
        labels = LabelLists(self.labels.distinct, self.labels.numbers[is_kept])
        weights = None if self.weights is None else self.weights[is_kept]
        return replace(self, texts=texts, labels=labels, weights=weights)

    def relabelled(self, distinct: list[list[Any]]) -> Self:
        """With these in the place of `labels.distinct`. A text that gets no label is dropped."""
        data = replace(self, labels=LabelLists(distinct, self.labels.numbers))
        if all(labels for labels, _ in data.labels.in_use()):
            return data
        return data.only(data.labels.for_each_text(bool))

    def counts(self) -> Counter[Key]:
        """How many texts have each label."""
        counts: Counter[Key] = Counter()
        for labels, size in self.labels.in_use():
            for label in labels:
                counts[label] += size
        return counts

    def has_several_labels(self) -> bool:
        return any(len(labels) > 1 for labels, _ in self.labels.in_use())


def some_of(labels: Iterable[Any]) -> str:
    """The first few, for a message."""
    names = [f"{label!r:.40}" for label in labels]
    rest = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(names[:5]) + rest


def _meaning(label: Any) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def check_classes(sizes: Counter[Any]) -> None:
    """Refuse labels that are no classes, given how often each occurs."""
    if len(sizes) < 2:
        found = f"every label is {some_of(sizes)}" if sizes else "there are no labels"
        raise CorpusError(f"{found}, and a classifier needs two classes or more")
    meanings = Counter(map(_meaning, sizes))
    if alike := [label for label in sizes if meanings[_meaning(label)] > 1]:
        warn(f"these labels look alike, but are kept as separate classes: {some_of(alike)}")
