"""Phrases on bytes: spelling candidates out, and looking them up in a table of `kernels.text`.

When a sentence is written with the delimiter between all its tokens, every candidate phrase is a
slice of it. So words and phrases are both just strings, and equal strings share one count.
"""

import numpy as np

from wordkin.core.types import Bytes, Cells, Ids, Index
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.simd import prefetch_item
from wordkin.kernels.text import find_slot

WORD, CONNECTOR, END = 0, 1, 2  # the kinds of token


@inline
def _copy(source: Cells, start: np.uint64, stop: np.uint64, target: Cells, at: np.uint64) -> None:
    """Eight bytes at a time, so up to eight bytes too many."""
    target[at] = source[start]
    while start + np.uint64(8) < stop:
        start, at = start + np.uint64(8), at + np.uint64(8)
        target[at] = source[start]


@entry_point
def spell(
    text: Cells, edges: Index, gaps: Bytes, fillers: Cells, filler_edges: Index, target: Cells
) -> Index:
    """Write each token, and after token i the filler `gaps[i]`. Returns the tokens' new edges."""
    new_edges, at, one = np.empty(len(edges), np.uint32), np.uint64(0), np.uint64(1)
    for i in range(np.uint64(len(gaps))):
        start, stop = np.uint64(edges[i + i]), np.uint64(edges[i + i + one])
        _copy(text, start, stop, target, at)
        new_edges[i + i] = at
        at += stop - start
        new_edges[i + i + one] = at
        gap = np.uint64(gaps[i])
        start, stop = np.uint64(filler_edges[gap]), np.uint64(filler_edges[gap + one])
        _copy(fillers, start, stop, target, at)
        at += stop - start
    return new_edges


@entry_point
def list_spans(edges: Index, kinds: Bytes, with_words: bool) -> tuple[Index, Index, Index]:
    """The candidates: two words of a sentence with only connectors between them.

    Returns their edges, first tokens and last tokens. `with_words` lists each word too, before the
    candidate that it ends.
    """
    most, one = 2 * len(kinds) + 1, np.uint64(1)
    spans = np.empty(2 * most, np.uint32)
    firsts, lasts = np.empty(most, np.uint32), np.empty(most, np.uint32)
    found, first, has_first = np.uint64(0), np.uint64(0), False
    for i in range(np.uint64(len(kinds))):
        is_word = kinds[i] == WORD
        # Writing always and counting only sometimes spares a branch that is hard to predict.
        if with_words:
            spans[found + found], spans[found + found + one] = edges[i + i], edges[i + i + one]
            firsts[found], lasts[found] = i, i
            found += np.uint64(is_word)
        spans[found + found], spans[found + found + one] = edges[first + first], edges[i + i + one]
        firsts[found], lasts[found] = first, i
        found += np.uint64(is_word & has_first)
        first = np.uint64(i) if is_word else first
        has_first = is_word | (has_first & (kinds[i] == CONNECTOR))
    return spans[: found + found], firsts[:found], lasts[:found]


@entry_point
def look_up(starts: Index, cells: Cells, hashes: Index, slots: Index, known_cells: Cells) -> Ids:
    """The id of each string, or -1. Unlike `number_tokens` it leaves the table as it is."""
    ids = np.empty(len(hashes), np.int32)
    one, mask, last = np.uint64(1), np.uint64(len(slots) - 1), np.uint64(len(hashes) - 1)
    for i in range(np.uint64(len(hashes))):
        prefetch_item(slots, 2 * (hashes[min(i + np.uint64(24), last)] & mask))
        start, stop = np.uint64(starts[i]), np.uint64(starts[i + one])
        slot = find_slot(cells, start, stop, hashes[i], slots, known_cells)
        ids[i] = np.int64(slots[slot, 0]) - 1
    return ids
