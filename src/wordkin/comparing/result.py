"""The result of a comparison: what it can be asked, and how it is saved."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.comparing import differences, tables
from wordkin.comparing.change import Changes, NoiseBand, noise_band
from wordkin.comparing.differences import Difference
from wordkin.comparing.neighbours import gained_and_lost
from wordkin.comparing.words import ComparedWords, OneSidedWord
from wordkin.core.types import Counts, Key, PathLike
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.native import Archive, pack_keys, read_archive, unpack_keys
from wordkin.formats.storable import Storable, expect_kind, naming
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors import KeyedVectors, axes
from wordkin.vectors.search import unit


class WordChange(NamedTuple):
    """A row of a comparison."""

    word: Key
    change: float
    """About 0 if both sides use the word alike, and at most about 1."""
    low: float
    high: float
    """With `low`, the 95% interval of `change`."""
    is_significant: bool
    q_value: float
    """The share of false discoveries to expect among the rows down to this one."""
    first_count: int
    second_count: int
    gained: list[Key]
    """Its neighbours on the second side that are far from it on the first."""
    lost: list[Key]


class Comparison(Storable):
    """What `compare_corpora` returns. It holds its models' vectors, so no question trains again.

    >>> comparison["tax"].change
    >>> comparison.project(["tax"], [("rich", "poor")])["tax"].difference
    """

    def __init__(
        self, words: ComparedWords, halves: NDArray[Any], measured: Changes, facts: dict[str, Any]
    ) -> None:
        self.words, self.halves, self.measured = words, halves, measured
        self.facts = facts
        """Each side's number of `documents`, and the settings that were given or chosen."""

    @property
    def names(self) -> tuple[str, str]:
        """Of the two sides."""
        return self.words.names

    def __len__(self) -> int:
        return self.words.shared

    def __repr__(self) -> str:
        return (
            f"Comparison<{self.names[0]!r} with {self.names[1]!r}, {len(self):,} words, "
            f"{self.count_significant():,} significant>"
        )

    def count_significant(self) -> int:
        return int(self.measured.is_significant().sum())

    def uses(self) -> Counts:
        """Of each compared word, on the side that has fewer."""
        return self.words.counts[:, : len(self)].min(axis=0)

    def noise_band(self) -> NoiseBand:
        return noise_band(self.measured, self.uses())

    def _mean_vectors(self, side: int) -> KeyedVectors:
        means = unit(self.halves[side].mean(axis=(0, 1), dtype=np.float32))
        rows = np.flatnonzero(self.words.has_enough[side])
        vectors = KeyedVectors(means.shape[1])
        vectors.set_rows([self.words.keys[row] for row in rows], means[rows])
        vectors.expandos["count"] = self.words.counts[side][rows]
        vectors.tokenizer = self.words.tokenizer
        return vectors

    @cached_property
    def vectors(self) -> tuple[KeyedVectors, KeyedVectors]:
        """Each side's vectors, as the mean of its models, both in one space."""
        return self._mean_vectors(0), self._mean_vectors(1)

    def _rows(self, rows: Sequence[int]) -> list[WordChange]:
        measured, keys = self.measured, [self.words.keys[row] for row in rows]
        are_significant = measured.is_significant()
        return [
            WordChange(
                word=key,
                change=float(measured.change[row]),
                low=float(measured.low[row]),
                high=float(measured.high[row]),
                is_significant=bool(are_significant[row]),
                q_value=float(measured.q_values[row]),
                first_count=int(self.words.counts[0, row]),
                second_count=int(self.words.counts[1, row]),
                gained=gained,
                lost=lost,
            )
            for row, key, (gained, lost) in zip(
                rows, keys, gained_and_lost(*self.vectors, keys), strict=True
            )
        ]

    def top(self, topn: int = 20) -> list[WordChange]:
        """The first rows of `changes`, without working out the rest."""
        return self._rows(self.measured.ranking()[:topn].tolist())

    @cached_property
    def changes(self) -> list[WordChange]:
        """A row for each word, the surest changes first. `pandas.DataFrame` takes it as it is."""
        return self.top(len(self))

    def __iter__(self) -> Any:
        return iter(self.changes)

    def __getitem__(self, word: Key) -> WordChange:
        """One word's row."""
        return self._rows([self.words.row_of(word)])[0]

    def __contains__(self, word: Key) -> bool:
        try:
            self.words.row_of(word)
        except SettingsError:
            return False
        return True

    @cached_property
    def one_sided(self) -> dict[str, list[OneSidedWord]]:
        """By each side's name, the words that only it has enough of, the most lopsided first."""
        return {name: self.words.one_sided(side) for side, name in enumerate(self.names)}

    def neighbours(self, word: Key, topn: int = 10) -> dict[str, list[tuple[Key, float]]]:
        """By each side's name, the word's nearest words there, with their cosines."""
        key = self.words.keys[self.words.row_of(word)]
        return {
            name: vectors.most_similar([key], topn=topn)
            for name, vectors in zip(self.names, self.vectors, strict=True)
        }

    def project(
        self, words: Key | Iterable[Key], pairs: Iterable[Sequence[Key]]
    ) -> dict[Key, Difference]:
        """Each word's score on both sides, on the axis toward the first word of each pair."""
        asked = axes.listed_words(words)
        rows = [self.words.axis_rows(each) for each in (asked, *axes.axis_ends(pairs))]
        return dict(zip(asked, differences.on_axis(self.halves, *rows), strict=True))

    def weat(
        self,
        X: Iterable[Key],
        Y: Iterable[Key],
        A: Iterable[Key],
        B: Iterable[Key],
    ) -> Difference:
        """The effect size of [weat][wordkin.weat] on both sides."""
        lists = axes.weat_lists(X, Y, A, B)
        return differences.of_weat(self.halves, *map(self.words.axis_rows, lists))

    def save_table(self, path: PathLike) -> None:
        """Write `changes` as a .csv, .tsv, .jsonl or .parquet file."""
        tables.write_rows(path, WordChange._fields, self.changes)

    def to_archive(self) -> Archive:
        words = self.words
        tensors = {
            "keys": pack_keys(words.keys),
            "counts": words.counts,
            "needed": words.needed,
            "halves": self.halves,
            **self.measured._asdict(),
        }
        metadata = {"kind": "comparison", "names": list(words.names), "facts": self.facts}
        if words.tokenizer is not None:
            metadata["tokenizer"] = words.tokenizer.to_json()
        return Archive(tensors, metadata)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        expect_kind(archive, "comparison")
        tensors, metadata = archive.tensors, archive.metadata
        first, second = metadata["names"]
        tokenizer = Tokenizer.from_json(metadata["tokenizer"]) if "tokenizer" in metadata else None
        words = ComparedWords(
            keys=unpack_keys(tensors["keys"]),
            counts=tensors["counts"],
            needed=tensors["needed"],
            names=(first, second),
            tokenizer=tokenizer,
        )
        measured = Changes(*(tensors[name] for name in Changes._fields))
        if any(len(column) != words.shared for column in measured):
            raise FormatError("the file is damaged: its words and their changes do not match")
        return cls(words, tensors["halves"], measured, metadata["facts"])

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open what `save` wrote."""
        archive = read_archive(path)
        with naming(path):
            return cls.from_archive(archive)

    def pickled_parts(self) -> tuple[Archive, Collection[str]]:
        own = {"words", "halves", "measured", "facts", "vectors", "changes", "one_sided"}
        return self.to_archive(), own
