"""Which rows matter most."""

import numpy as np

from wordkin.core.types import Key, RowNumbers
from wordkin.layers.subwords import Subwords, in_parts
from wordkin.vectors import KeyedVectors, search

_SAMPLE_WORDS = 2000


def ranked_words(vectors: KeyedVectors) -> RowNumbers:
    """The commonest first. Without counts, a file's order is taken to be that."""
    rows, counts = vectors.filled_rows(), vectors.attributes().get("count")
    if counts is None or counts.dtype.kind not in "iuf":
        return np.arange(rows)
    return np.argsort(-counts[:rows].astype(np.float64), kind="stable")


class RankedNGrams:
    """The n-grams' rows, by what they are expected to add to an unseen word's vector.

    An n-gram that many known words share is likely to be in an unseen word too. A row that no word
    uses was never trained, and is left out.
    """

    def __init__(self, subwords: Subwords, words: list[Key]) -> None:
        self.subwords = subwords
        self._sample = words[:: max(1, len(words) // _SAMPLE_WORDS)]
        matrix = subwords.matrix
        self._users = np.zeros(len(matrix), np.int64)
        for part in in_parts(len(words)):
            np.add.at(self._users, subwords.bags_of(words[part])[0].rows, 1)
        lengths = search.lengths(matrix)
        # Less than its users, since an n-gram of only one word seldom turns up in another.
        importance = (self._users - 0.5) * np.square(lengths, dtype=np.float64)
        order = np.argsort(-importance, kind="stable")
        self.ranking: RowNumbers = order[(self._users[order] > 0)]

    def scale_for(self, kept: RowNumbers) -> float:
        """The factor on these rows that gives unseen words the length that they had with all.

        Known words stand in for unseen ones, without the n-grams that only they have.
        """
        bags, _ = self.subwords.bags_of(self._sample)
        shared = bags.only(self._users[bags.rows] > 1)
        pruned = shared.only(np.isin(shared.rows, kept))
        before, after = (
            search.lengths(each.sums(self.subwords.matrix)).sum() for each in (shared, pruned)
        )
        return float(before / after) if after else 1.0
