"""From UTF-8 bytes to ids: finding the tokens, and numbering them in a hash table.

Token t is stored as `cells[starts[t] : starts[t + 1]]`: 64-bit cells, filled up with at least one
space. No token holds a space, so two tokens are equal if the cells of one start the other's.
"""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from wordkin.core.types import Bytes, Cells, Counts, Ids, Index
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.simd import prefetch_item

SPACES = 0x2020202020202020
UNKNOWN = -2  # a word that is not in the vocabulary


@intrinsic  # type: ignore[untyped-decorator]
def cell_at(_: Any, text: Any, position: Any) -> Any:
    """The 8 bytes from this position on. An array's `view` takes far longer to compile."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first_byte = builder.gep(
            context.make_array(text)(context, builder, values[0]).data, values[1:]
        )
        return builder.load(builder.bitcast(first_byte, values[1].type.as_pointer()), align=1)

    return types.uint64(text, types.uint64), lower


@inline
def _bits(flags: Bytes, first: int, bit: np.uint64) -> np.uint64:
    """One bit of each of 64 bytes. The product gathers those of a cell in its top byte."""
    bits = np.uint64(0)
    for k in range(8):
        cell = cell_at(flags, np.uint64(first + 8 * k))
        spread = (cell >> bit) & np.uint64(0x0101010101010101)
        bits |= (spread * np.uint64(0x0102040810204080)) >> np.uint64(56) << np.uint64(8 * k)
    return bits


@inline
def _list_bits(bits: np.uint64, offset: int, edges: Index, at: np.uint64) -> np.uint64:
    """Write the position of each set bit to every other place of `edges`."""
    while bits:
        edges[at] = offset + np.int64(trailing_zeros(bits))
        bits, at = bits & (bits - np.uint64(1)), at + np.uint64(2)
    return at


@entry_point
def find_tokens(text: Bytes) -> Index:
    """Where each token of `str.split`, and each newline, starts and stops, by turns.

    The text's length is a multiple of 64, and it ends with a space.
    """
    flags, edges = np.empty(len(text), np.uint8), np.empty(2 * len(text), np.uint32)
    for i in range(len(text)):
        in_word = (text[i] > 32) | (text[i] < 9) | ((text[i] > 13) & (text[i] < 28))
        flags[i] = in_word + 2 * (text[i] == 10)
    zero, one, top = np.uint64(0), np.uint64(1), np.uint64(63)
    starts, stops, words, newlines = zero, one, zero, zero
    for first in range(0, len(flags), 64):
        word_before, newline_before = words >> top, newlines >> top
        words, newlines = _bits(flags, first, zero), _bits(flags, first, one)
        after_word, after_newline = words << one | word_before, newlines << one | newline_before
        starts = _list_bits(words & ~after_word | newlines, first, edges, starts)
        stops = _list_bits(~words & after_word | after_newline, first, edges, stops)
    return edges[:starts]


@inline
def _mix(digest: np.uint64, cell: np.uint64) -> np.uint64:
    """A token's hash is the low half of this, taken over its cells."""
    digest = (digest ^ cell) * np.uint64(0x9E3779B97F4A7C15)
    digest = (digest ^ (digest >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return digest ^ (digest >> np.uint64(32))


@inline
def pack_token(
    text: Bytes, position: np.uint64, end: np.uint64, cells: Cells, at: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Write `text[position:end]` to `cells[at:]`. Returns where its cells stop, and its hash."""
    one, eight, digest = np.uint64(1), np.uint64(8), np.uint64(0)
    while position + eight <= end:
        cells[at] = cell = cell_at(text, position)
        digest = _mix(digest, cell)
        position, at = position + eight, at + one
    unused = ~np.uint64(0) << (eight * (end - position))
    cells[at] = last = (cell_at(text, position) & ~unused) | (np.uint64(SPACES) & unused)
    return at + one, _mix(digest, last)


@entry_point
def pack_tokens(text: Bytes, edges: Index) -> tuple[Index, Cells, Index]:
    """Returns `starts, cells, hashes`. The text goes on for 8 bytes after its last token."""
    count, one, eight = np.uint64(len(edges) // 2), np.uint64(1), np.uint64(8)
    starts, hashes, size = np.zeros(count + one, np.uint32), np.empty(count, np.uint32), count
    for i in range(count):
        size += np.uint64(edges[i + i + one] - edges[i + i]) // eight
    cells, stop = np.empty(size, np.uint64), np.uint64(0)
    for i in range(count):
        position, end = np.uint64(edges[i + i]), np.uint64(edges[i + i + one])
        stop, hashes[i] = pack_token(text, position, end, cells, stop)
        starts[i + one] = stop
    return starts, cells, hashes


@inline
def _is_same(cells: Cells, start: np.uint64, stop: np.uint64, known: Cells, at: np.uint64) -> bool:
    if cells[start] != known[at]:
        return False
    step = np.uint64(stop - start > np.uint64(1))  # a lone cell is compared twice
    while cells[start + step] == known[at + step]:
        if start + step + np.uint64(1) == stop:
            return True
        step += np.uint64(1)
    return False


@inline
def find_slot(
    cells: Cells, start: np.uint64, stop: np.uint64, digest: np.uint32, slots: Index, known: Cells
) -> np.uint64:
    """The slot that holds a token, or else the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = np.uint64(digest) & mask
    while slots[slot, 0] and not _is_same(cells, start, stop, known, np.uint64(slots[slot, 1])):
        slot = (slot + np.uint64(1)) & mask
    return slot


@entry_point
def number_tokens(
    starts: Index,
    cells: Cells,
    hashes: Index,
    slots: Index,
    known_starts: Index,
    known_cells: Cells,
    counts: Counts,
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
        prefetch_item(known_cells, slots[hashes[min(i + np.uint64(12), last)] & mask, 1])

        start, stop = np.uint64(starts[i]), np.uint64(starts[i + one])
        slot = find_slot(cells, start, stop, hashes[i], slots, known_cells)
        if not slots[slot, 0]:
            at = known_starts[known]
            for k in range(stop - start):
                known_cells[at + k] = cells[start + k]
            known += 1
            slots[slot, 0], slots[slot, 1], known_starts[known] = known, at, at + stop - start
        ids[i] = slots[slot, 0] - one
    for token in ids:  # apart, so that the lookups do not wait for it
        counts[np.uint32(token)] += 1
    return ids, known


@entry_point
def fill_slots(slots: Index, starts: Index, cells: Cells, first: int, last: int) -> None:
    """Enter known tokens in a new table."""
    mask = np.uint64(len(slots) - 1)
    for token in range(first, last):
        digest = np.uint64(0)
        for cell in range(starts[token], starts[token + 1]):
            digest = _mix(digest, cells[cell])
        slot = digest & mask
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
    first = kept - length  # of the sentence
    for position in range(np.uint64(start), np.uint64(stop)):
        row = table[np.uint64(ids[position])]
        ids[np.uint64(kept)] = row
        kept += row != UNKNOWN
        first = kept if row == -1 else first
        longest = max(longest, kept - first)
    return kept, kept - first, longest
