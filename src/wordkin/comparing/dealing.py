"""Dealing a side's documents at random into two halves."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordkin.comparing.sides import FEWEST_DOCUMENTS, Passages, Side
from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.sources.numbered import Numbered

# A word that is trained less has another vector for that reason alone. So a compared word is
# thinned out at random on the side where it is more than so many times as common.
LARGEST_RATIO = 1.5


def keep_chances(counts: Counts, is_compared: NDArray[np.bool_]) -> Doubles:
    """By side and word, as the counts are."""
    rates = counts / counts.sum(axis=1, keepdims=True)
    chances = np.ones_like(rates)
    chances[:, is_compared] = LARGEST_RATIO * rates[::-1, is_compared] / rates[:, is_compared]
    return chances


class Half(Numbered):
    """The corpus of one model."""

    def __init__(self, words: list[Key], passages: Passages, chances: Doubles, seed: int) -> None:
        self.keys = words
        self._passages = passages
        self._chances = np.append(1, chances)  # a passage's end is always kept
        self._seed = seed

    def id_blocks(self, workers: int | None = None) -> Iterator[Ids]:
        rng = np.random.default_rng(self._seed)
        for block in self._passages.blocks():
            ids = block + 1
            yield ids[rng.random(len(ids)) < self._chances[ids]]


def _nearest_count(sizes: Counts, total: float) -> int:
    """How many of these, from the first on, come nearest to the total."""
    return int(np.abs(np.cumsum(sizes) - total).argmin()) + 1


def deal(side: Side, size: int, seed: list[int], half: int) -> Passages:
    """One half of the deal that this seed gives, shuffled, with at most about `size` words.

    A model of more text has another shape, which would pass for change. So the larger side is
    dealt only as many words as the smaller has, and other ones in each deal.
    """
    rng = np.random.default_rng(seed)
    sizes = side.document_sizes()
    order = rng.permutation(len(sizes))
    documents = np.split(order, [_nearest_count(sizes[order], sizes.sum() / 2)])[half]
    documents = documents[: max(_nearest_count(sizes[documents], size), FEWEST_DOCUMENTS)]
    places = rng.permutation(np.flatnonzero(np.isin(side.documents, documents)))
    return side.passages.chosen(places[: _nearest_count(side.passages.lengths[places], size)])
