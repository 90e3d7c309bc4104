"""From UTF-8 bytes to ids: finding the tokens, and numbering them in a hash table.

Token t is stored as `cells[starts[t] : starts[t + 1]]`: 64-bit cells, filled up with at least one
space. No token holds a space, so two tokens are equal if the cells of one start the other's.
"""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.simd import prefetch_item

Cells = NDArray[np.uint64]
Index = NDArray[np.uint32]

SPACES = 0x2020202020202020
UNKNOWN = -2  # a word that is not in the vocabulary
# One bit for each byte below 64 that `str.split` splits at. A newline is a token here.
_SEPARATORS = sum(1 << byte for byte in range(64) if chr(byte).isspace() and chr(byte) != "\n")


@entry_point
def find_tokens(text: NDArray[np.uint8]) -> Index:
    """Where each token starts and stops, by turns. The text ends with a separator."""
    edges = np.empty(len(text) + 1, np.uint32)
    found, was_separator = np.uint64(0), np.uint64(1)
    for position in range(len(text)):
        byte = min(np.uint64(text[position]), np.uint64(63))
        is_separator = (np.uint64(_SEPARATORS) >> byte) & np.uint64(1)
        edges[found] = position
        found += is_separator ^ was_separator
        was_separator = is_separator
    return edges[:found]


@inline
def _hash(cells: Cells, start: np.uint64, stop: np.uint64) -> np.uint32:
    digest = np.uint64(0)
    while start < stop:
        digest = (digest ^ cells[start]) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
        start += np.uint64(1)
    return np.uint32((digest * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(32))


@entry_point
def pack_tokens(text: Cells, edges: Index) -> tuple[Index, Cells, Index]:
    """Returns `starts, cells, hashes`. `text[i]` is the 8 bytes from byte i on."""
    count, one, eight = len(edges) // 2, np.uint64(1), np.uint64(8)
    starts, hashes = np.zeros(count + 1, np.uint32), np.empty(count, np.uint32)
    cells, stop = np.empty(count + len(text) // 8, np.uint64), np.uint64(0)
    for i in range(np.uint64(count)):
        position, end, start = np.uint64(edges[i + i]), np.uint64(edges[i + i + one]), stop
        while position + eight <= end:
            cells[stop] = text[position]
            position, stop = position + eight, stop + one
        unused = ~np.uint64(0) << (eight * (end - position))
        cells[stop] = (text[position] & ~unused) | (np.uint64(SPACES) & unused)
        stop += one
        starts[i + one], hashes[i] = stop, _hash(cells, start, stop)
    return starts, cells[:stop], hashes


@inline
def _is_same(cells: Cells, start: np.uint64, stop: np.uint64, known: Cells, at: np.uint64) -> bool:
    while start < stop and cells[start] == known[at]:
        start, at = start + np.uint64(1), at + np.uint64(1)
    return bool(start == stop)


@entry_point
def number_tokens(
    starts: Index,
    cells: Cells,
    hashes: Index,
    slots: Index,
    known_starts: Index,
    known_cells: Cells,
    counts: NDArray[np.int64],
    known: int,
) -> tuple[Ids, int]:
    """Count the tokens, adding the new ones. Returns their ids, and how many are now known.

    A slot holds a token's id + 1 and where its cells start, or zeros when it is empty. All arrays
    have room for every token to be new.
    """
    ids = np.empty(len(hashes), np.int32)
    one, mask, last = np.uint64(1), np.uint64(len(slots) - 1), np.uint64(len(hashes) - 1)
    for i in range(np.uint64(len(hashes))):
        prefetch_item(slots, 2 * (hashes[min(i + np.uint64(24), last)] & mask))
        soon = hashes[min(i + np.uint64(12), last)] & mask
        prefetch_item(known_cells, slots[soon, 1])
        prefetch_item(counts, slots[soon, 0])

        start, stop, slot = np.uint64(starts[i]), np.uint64(starts[i + one]), hashes[i] & mask
        while slots[slot, 0] and not _is_same(
            cells, start, stop, known_cells, np.uint64(slots[slot, 1])
        ):
            slot = (slot + one) & mask
        if not slots[slot, 0]:
            at = known_starts[known]
            for k in range(stop - start):
                known_cells[at + k] = cells[start + k]
            known += 1
            slots[slot, 0], slots[slot, 1], known_starts[known] = known, at, at + stop - start
        ids[i] = slots[slot, 0] - one
        counts[slots[slot, 0] - one] += 1
    return ids, known


@entry_point
def fill_slots(slots: Index, starts: Index, cells: Cells, first: int, last: int) -> None:
    """Enter known tokens in a new table."""
    mask = np.uint64(len(slots) - 1)
    for token in range(first, last):
        slot = _hash(cells, np.uint64(starts[token]), np.uint64(starts[token + 1])) & mask
        while slots[slot, 0]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot, 0], slots[slot, 1] = token + 1, starts[token]


@entry_point
def renumber(
    ids: Ids, start: int, stop: int, table: Ids, kept: int, length: int, longest: int
) -> tuple[int, int, int]:
    """Move `table[ids[start:stop]]` to `ids[kept:]`, leaving out the UNKNOWN.

    `length` is that of the sentence in hand. Returns the last three arguments, brought up to date.
    """
    for position in range(np.uint64(start), np.uint64(stop)):
        row = table[np.uint64(ids[position])]
        ids[np.uint64(kept)] = row
        kept += row != UNKNOWN
        length = (length + (row >= 0)) * (row != -1)
        longest = max(longest, length)
    return kept, length, longest
