"""Over how many documents a word's uses are spread."""

import numpy as np
from scipy.sparse import csr_array

from wordkin.comparing.sides import Side
from wordkin.core.types import Doubles
from wordkin.kernels.windows import BREAK

_PASSAGES_AT_ONCE = 4096


def _squared_counts(side: Side) -> Doubles:
    """For each word, the sum over the documents of its count there, squared."""
    words = len(side.counts)
    order = np.argsort(side.documents, kind="stable")
    documents = side.documents[order]
    cuts = np.unique(np.searchsorted(documents, documents[::_PASSAGES_AT_ONCE]))
    total = np.zeros(words)
    for places in np.split(order, cuts[1:]):  # each part has whole documents
        passages = side.passages.chosen(places)
        ids = np.concatenate([block[block != BREAK] for block in passages.blocks()])
        rows = np.repeat(side.documents[places] - side.documents[places[0]], passages.lengths)
        counts = csr_array((np.ones(len(ids)), (rows, ids)), shape=(rows[-1] + 1, words))
        total += np.bincount(counts.indices, np.square(counts.data), words)
    return total


def effective_documents(sides: list[Side]) -> Doubles:
    """For each word: k, if k documents of the two sides share its uses equally; fewer if not."""
    counts = sum(side.counts for side in sides)
    return np.asarray(np.square(counts, dtype=float) / sum(map(_squared_counts, sides)))
