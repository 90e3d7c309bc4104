"""Which words are compared, which only one side has, and finding one that a user names."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wordkin.comparing.settings import LOWEST_MIN_COUNT
from wordkin.core.types import Counts, Key, RowNumbers
from wordkin.errors import CorpusError, SettingsError
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors import KeyedVectors
from wordkin.vectors.spelling import Speller, UnknownWordError, as_stored

FEWEST_SHARED = 30


class OneSidedWord(NamedTuple):
    """A word that one side uses too seldom for it to be compared."""

    word: Key
    first_count: int
    second_count: int


def _needed(counts: Counts, min_count: int) -> Counts:
    """The uses that a word needs on each side. A much larger side is dealt only in part."""
    totals = counts.sum(axis=1)
    return np.maximum(min_count, np.ceil(min_count * totals / totals.min() / 2)).astype(np.int64)


@dataclass(frozen=True)
class ComparedWords:
    """First the words that are compared, then those that are one-sided, and then all the rarer."""

    keys: list[Key]
    counts: Counts  # by side and word
    needed: Counts  # by side
    names: tuple[str, str]
    tokenizer: Tokenizer | None

    @classmethod
    def of(
        cls,
        keys: list[Key],
        counts: Counts,
        min_count: int,
        names: tuple[str, str],
        tokenizer: Tokenizer | None,
    ) -> Self:
        needed = _needed(counts, min_count)
        sides_with_enough = (counts >= needed[:, None]).sum(axis=0)
        order = np.argsort(-sides_with_enough, kind="stable")
        words = cls([keys[at] for at in order], counts[:, order], needed, names, tokenizer)
        if words.shared < FEWEST_SHARED:
            raise CorpusError(
                f"only {words.shared} word(s) have enough uses on both sides ({words.need()}), and "
                f"a comparison needs {FEWEST_SHARED}. Give more text, or lower min_count=. Are "
                "both sides in one language, and split into words by the right tokenizer=?"
            )
        return words

    @cached_property
    def has_enough(self) -> np.ndarray:
        """By side and word."""
        return np.asarray(self.counts >= self.needed[:, None])

    @cached_property
    def shared(self) -> int:
        return int(self.has_enough.all(axis=0).sum())

    @cached_property
    def with_vectors(self) -> int:
        return int(self.has_enough.any(axis=0).sum())

    @cached_property
    def _lookup(self) -> KeyedVectors:
        lookup = KeyedVectors(0)
        lookup.set_rows(list(self.keys), np.zeros((len(self.keys), 0), np.float32))
        lookup.tokenizer = self.tokenizer
        return lookup

    def _by_side(self, counts: Counts) -> str:
        return f"{counts[0]:,} in {self.names[0]!r} and {counts[1]:,} in {self.names[1]!r}"

    def need(self) -> str:
        return self._by_side(self.needed)

    def summary(self) -> str:
        return (
            f"words read, without the rarest: {self._by_side(self.counts.sum(axis=1))}; "
            f"{self.shared:,} distinct ones have enough uses on both sides"
        )

    def _find(self, word: Key) -> int:
        """Its row, in any spelling that the tokenizer turns into it."""
        key = word
        if word not in self._lookup.key_to_index:
            try:
                key = as_stored(self._lookup, Speller(self._lookup).key_of(str(word)))
            except UnknownWordError as error:
                error.fault = "is in neither corpus, or hardly at all"
                raise
        return int(self._lookup.key_to_index[key])

    def _too_rare(self, word: Key, row: int, need: str) -> SettingsError:
        return SettingsError(
            f"{word!r} is too rare to compare. Its uses are {self._by_side(self.counts[:, row])}, "
            f"and it needs {need}."
        )

    def row_of(self, word: Key) -> int:
        """Of a compared word."""
        row = self._find(word)
        if row >= self.shared:
            advice = "Choose another word, or compare again with a lower min_count="
            raise self._too_rare(word, row, f"{self.need()}. {advice}")
        return row

    def axis_rows(self, words: Iterable[Key]) -> RowNumbers:
        """Of words for an axis or WEAT. These may be one-sided: their noise widens the interval."""
        rows = []
        for word in words:
            row = self._find(word)
            if row >= self.with_vectors or self.counts[:, row].min() < LOWEST_MIN_COUNT:
                need = f"{LOWEST_MIN_COUNT} on each side, and on one of them {self.needed.max():,}"
                raise self._too_rare(word, row, f"{need}. Choose another word")
            rows.append(row)
        return np.array(rows, np.intp)

    def one_sided(self, side: int) -> list[OneSidedWord]:
        """The words that only this side has enough of. The most lopsided come first."""
        rows = np.flatnonzero(self.has_enough[side] & ~self.has_enough[1 - side])
        rates = (self.counts[:, rows] + 1) / self.counts.sum(axis=1, keepdims=True)
        rows = rows[np.argsort(rates[1 - side] / rates[side], kind="stable")]
        return [OneSidedWord(self.keys[row], *self.counts[:, row].tolist()) for row in rows]
