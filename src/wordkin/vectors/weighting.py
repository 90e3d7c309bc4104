"""Smooth inverse frequency (Arora et al., 2017), from the vectors and their counts alone.

A word of frequency p weighs a / (a + p), so "the" counts for little. Then the direction that all
texts share is taken out. The paper finds it in the texts at hand, which would make one text's
vector depend on the others. Here it is that of the average text of the training corpus.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.vectors.store import VectorStore

SMOOTHING = 1e-3  # a: a word of this frequency weighs half as much as a rare one
_COMMON_WORDS = 10_000  # they make up most of any text, and are quick to add up


def word_frequencies(wv: VectorStore) -> NDArray[np.float64]:
    """Each word's share of the corpus. Without real counts, Zipf's law gives it from the rank."""
    size = wv.filled_rows()
    counts = np.asarray(wv.attributes().get("count", np.zeros(size)), np.float64)[:size].clip(0)
    if not wv.has_real_counts():
        order = np.argsort(-counts, kind="stable")
        counts[order] = 1 / np.arange(1, size + 1)
    return counts / counts.sum()


class Weighting(NamedTuple):
    weights: Floats  # of each word that has a row
    direction: Floats  # of length 1, or zero if the words have none in common

    @classmethod
    def of(cls, wv: VectorStore) -> "Weighting":
        """It is kept for the next call, since it takes far longer than one text's vector."""
        counts = np.asarray(wv.attributes().get("count", ()))
        cache = wv.derived_from_vectors()
        kept: _Kept | None = cache.get("weighting")
        if kept is None or kept.rows != wv.filled_rows() or not np.array_equal(kept.counts, counts):
            kept = cache["weighting"] = _Kept(cls._work_out(wv), wv.filled_rows(), counts.copy())
        return kept.weighting

    @classmethod
    def _work_out(cls, wv: VectorStore) -> Self:
        frequencies = word_frequencies(wv)
        weights = SMOOTHING / (SMOOTHING + frequencies)
        common = np.argsort(-frequencies, kind="stable")[:_COMMON_WORDS]
        shares = (frequencies[common] * weights[common]).astype(np.float32)
        average_text = np.einsum("w,wd->d", shares, wv.peek_vectors()[common])
        length = np.linalg.norm(average_text) or 1
        return cls(weights.astype(np.float32), (average_text / length).astype(np.float32))

    def without_direction(self, vectors: Floats) -> Floats:
        # A matrix product would round a row differently, depending on how many others there are.
        along = (vectors * self.direction).sum(axis=1, keepdims=True)
        return vectors - along * self.direction


class _Kept(NamedTuple):
    """A weighting, and what it rests on beside the vectors."""

    weighting: Weighting
    rows: int
    counts: NDArray[Any]
