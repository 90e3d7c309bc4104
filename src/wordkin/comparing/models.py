"""Comparing two models that are trained already, which cannot tell change from noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkin.comparing.neighbours import gained_and_lost
from wordkin.core.types import Key
from wordkin.vectors import KeyedVectors
from wordkin.vectors.alignment import align, shared_rows


class WordDistance(NamedTuple):
    word: Key
    distance: float  # 1 less the cosine of its two vectors
    gained: list[Key]
    lost: list[Key]


class AlignedModels:
    def __init__(self, first: KeyedVectors, second: KeyedVectors) -> None:
        self.vectors = align(first, second)
        for side in self.vectors:  # one file may have 7 for the other's "7"
            side.set_rows(list(map(str, side.index_to_key)), side.peek_vectors())
        self.shared = list(shared_rows(*self.vectors))

    def _distances(self, words: Sequence[Key]) -> list[float]:
        first, second = self.vectors
        return np.maximum(1 - (first[words] * second[words]).sum(axis=1), 0).tolist()

    def rows(self, words: Sequence[Key]) -> list[WordDistance]:
        parts = zip(
            words, self._distances(words), gained_and_lost(*self.vectors, words), strict=True
        )
        return [WordDistance(word, distance, *moved) for word, distance, moved in parts]

    def top(self, topn: int) -> list[WordDistance]:
        """The words that lie furthest apart."""
        order = np.argsort(self._distances(self.shared), kind="stable")[::-1]
        return self.rows([self.shared[at] for at in order[:topn]])
