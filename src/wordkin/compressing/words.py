"""Compressing a set of vectors, with its subwords, to fit a size."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wordkin.compressing.coding import code_rows, kept_rows
from wordkin.compressing.importance import RankedNGrams, ranked_words
from wordkin.compressing.plans import Planner, Tiers, rows_in
from wordkin.core.sizes import spelt_size
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.native import Archive, stored_size
from wordkin.formats.writing import check_shape
from wordkin.layers.subwords import in_parts
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors
from wordkin.vectors.archive import with_rows
from wordkin.vectors.subwords import put_subwords

DEFAULT_WORD_PART = 2
DEFAULT_NGRAM_PART = 4
_FEWEST_WORDS = 100
# Most of a text is common words, so those stay fine while the others get coarse, or go.
_WORD_MIXES = (1, 2), (2, 3), (2, 4)
_FINE_SHARE_OF_WORDS = 0.25
_NGRAM_MIXES = (1, 2), (2, 3), (3, 4)
_ITEM_MIXES = (*_NGRAM_MIXES, (4, 6), (6, 8))
_WORDS_SHARE_OF_SIZE = 0.6  # beside n-grams
_BYTES_FOR_A_BUCKET = 1.0  # about, for its number


class _Plan(NamedTuple):
    words: Tiers
    ngrams: Tiers


def _check_finite(matrix: Any, name: str) -> None:
    for part in in_parts(len(matrix)):
        if not (np.abs(matrix[part], dtype=np.float64) < 1e15).all():  # or their squares overflow
            raise FormatError(f"cannot compress {name} that hold NaN, infinity or values over 1e15")


def _word_planner(vectors: KeyedVectors, are_documents: bool) -> Planner:
    rows, dimension = vectors.filled_rows(), vectors.vector_size
    if are_documents:  # none matters less than another, so all stay
        return Planner(rows, dimension, _ITEM_MIXES, fewest_rows=rows)
    if vectors.keys_are_ids:  # a rare item is better coarse than gone
        return Planner(rows, dimension, _ITEM_MIXES, fewest_rows=_FEWEST_WORDS)
    return Planner(
        rows, dimension, _WORD_MIXES, fewest_rows=_FEWEST_WORDS, fine_share=_FINE_SHARE_OF_WORDS
    )


class _Compressor:
    def __init__(self, vectors: KeyedVectors, are_documents: bool) -> None:
        keys, self._matrix = vectors.keys_and_matrix()
        check_shape(keys, self._matrix)
        if not keys:
            raise SettingsError("there are no vectors to compress")
        _check_finite(self._matrix, "vectors")
        self._source = KeyedVectors.to_archive(vectors)  # which has no subwords
        self._are_documents = are_documents
        self._ranking = ranked_words(vectors)
        self._words = _word_planner(vectors, are_documents)
        self._ranked_ngrams = None
        if isinstance(vectors, FastTextKeyedVectors) and vectors.can_infer(""):
            _check_finite(vectors.subwords.matrix, "n-grams")
            self._ranked_ngrams = RankedNGrams(vectors.subwords, keys)
        self._ngrams = Planner(
            rows=len(self._ranked_ngrams.ranking) if self._ranked_ngrams else 0,
            dimension=vectors.vector_size,
            mixes=_NGRAM_MIXES,
            fewest_rows=0,
            bytes_beside_row=_BYTES_FOR_A_BUCKET,
        )

    def archive(self, plan: _Plan, seed: int | None) -> Archive:
        """With no seed its rows are blank, which is enough to tell its size."""
        rows = code_rows(self._matrix, self._ranking, plan.words, seed=seed)
        archive = with_rows(self._source, kept_rows(self._ranking, plan.words), rows)
        archive.metadata["compressed"] = {"words_before": len(self._ranking)}
        if self._are_documents:
            archive.metadata["compressed"]["are_documents"] = True
        if ranked := self._ranked_ngrams:
            old, kept = ranked.subwords, kept_rows(ranked.ranking, plan.ngrams)
            # In a model that fastText pruned, a mean is over the rows that are there.
            scale = 1 if seed is None or old.is_pruned else ranked.scale_for(kept)
            rows = code_rows(old.matrix, ranked.ranking, plan.ngrams, seed=seed, scale=scale)
            put_subwords(archive, old._replace(buckets=old.buckets[kept], matrix=rows))
            archive.metadata["compressed"]["buckets_before"] = len(old.buckets)
        return archive

    def _size_of(self, plan: _Plan) -> int:
        return stored_size(self.archive(plan, seed=None))

    def default_plan(self) -> _Plan:
        return _Plan(
            words=self._words.uniform(DEFAULT_WORD_PART, self._words.rows),
            ngrams=self._ngrams.uniform(DEFAULT_NGRAM_PART, self._ngrams.rows),
        )

    def _shared_out(self, budget: float, words: Planner) -> _Plan:
        """What the words or the n-grams do not need of their share goes to the others."""
        first = words.best_within(budget * _WORDS_SHARE_OF_SIZE)
        ngrams = self._ngrams.best_within(budget - words.bytes_of(first))
        return _Plan(words.best_within(budget - self._ngrams.bytes_of(ngrams)), ngrams)

    def plan_within(self, size: int) -> _Plan:
        smallest = _Plan(self._words.smallest(), [])
        least = self._size_of(smallest)
        if size < least:
            raise SettingsError(
                f"{size:,} bytes are too few: the smallest that these vectors allow is "
                f"size={spelt_size(least)!r}"
            )
        # Keys and counts are deflated, so what they take is measured, with few rows and with all.
        whole = _Plan(self.default_plan().words, [])
        beside_few = least - self._words.bytes_of(smallest.words)
        beside_all = self._size_of(whole) - self._words.bytes_of(whole.words)
        more_rows = max(self._words.rows - rows_in(smallest.words), 1)
        words = replace(self._words, bytes_beside_row=max(beside_all - beside_few, 0) / more_rows)

        budget, cut = size - least + words.bytes_of(smallest.words), 0
        while budget > 0:
            plan = self._shared_out(budget, words)
            excess = self._size_of(plan) - size
            if excess <= 0:
                return plan
            cut = max(excess + size // 1000, 2 * cut)
            budget -= cut
        return smallest


def compress_vectors(
    vectors: KeyedVectors, *, size: int | None, are_documents: bool = False, seed: int = 1
) -> KeyedVectors:
    vectors.check_trained()
    if vectors.compression is not None and size is None:
        raise SettingsError(
            "these vectors are compressed already, and coding them again would only lose more. "
            "Compress the model that they were made from, or name a smaller size=."
        )
    compressor = _Compressor(vectors, are_documents or vectors.holds_compressed_documents())
    plan = compressor.default_plan() if size is None else compressor.plan_within(size)
    return KeyedVectors.from_archive(compressor.archive(plan, seed))
