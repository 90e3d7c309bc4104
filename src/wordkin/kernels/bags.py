"""Inputs that are bags of rows: h is their mean, and each of them takes the whole error.

Where `bags` is None, a word is its one row, and all of this is compiled away.

Windows overlap, so the window kernel trains a ring of composed vectors, with a slot for each
position. A bag is composed when the windows reach its position, and its rows take the slot's
change once the windows have passed.
"""

from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Floats, Ids
from wordkin.kernels.fixed_point import (
    Matrix,
    Rounding,
    Rows,
    finish_error,
)
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.rows import Layer, add, clear, copy, fetch, move_input
from wordkin.kernels.simd import LANES, choose, prefetch_item, shifted_up
from wordkin.kernels.windows import BREAK, CENTRE, FIRST, SIZE, Example


class BagTable(NamedTuple):
    """Word w stands for `rows[starts[w] : starts[w + 1]]`. Row `~k` is the thread's own copy k."""

    starts: Counts
    rows: Ids
    paces: Floats  # beside `rows`, since a look-up by row would miss the cache
    reach: int  # of a window, on each side


class Ring(NamedTuple):
    """Position p has the slot `p & mask`."""

    now: Matrix
    before: Matrix  # the vectors as they were composed
    sizes: Floats
    mask: int
    inputs: Layer  # the rows that the bags are of
    spare: Rows


@inline
def _row_at(bags: BagTable, inputs: Layer, at: int) -> Rows:
    row = bags.rows[np.uint64(at)]
    return choose(row < 0, inputs.private, inputs.shared)[choose(row < 0, ~row, row)]


@inline
def _bounds(bags: BagTable, word: int) -> tuple[int, int]:
    return bags.starts[np.uint64(word)], bags.starts[np.uint64(word + 1)]


@inline
def fetch_list(bags: BagTable, soon: int, later: int) -> None:
    """Start fetching which rows one word stands for, and where a later word's list is."""
    prefetch_item(bags.starts, later)
    start, stop = _bounds(bags, soon)
    for at in (start, stop - 1):
        prefetch_item(bags.rows, at)
        prefetch_item(bags.paces, at)


@inline
def compose(h: Rows, total: Rows, bags: BagTable, inputs: Layer, word: int) -> int:
    """h = the mean of a word's rows, whose number it returns. `total` lives in registers."""
    start, stop = _bounds(bags, word)
    share = np.float32(1 / (stop - start))
    clear(total)
    for at in range(start, stop):
        add(total, share, _row_at(bags, inputs, at))
    copy(h, total)
    return stop - start


@inline
def scatter(
    error: Rows, bags: BagTable, inputs: Layer, word: int, upcoming: int, rounding: Rounding
) -> None:
    """These rows are in the cache, so meanwhile the `upcoming` word's are fetched."""
    (start, stop), (ahead, end) = _bounds(bags, word), _bounds(bags, upcoming)
    for at in range(start, stop):
        fetch(_row_at(bags, inputs, min(ahead + at - start, end - 1)))
        move_input(_row_at(bags, inputs, at), bags.paces[np.uint64(at)], error, rounding)
    for at in range(ahead + stop - start, end):
        fetch(_row_at(bags, inputs, at))


@inline
def _word_at(words: Ids, position: int) -> int:
    return max(words[np.uint64(min(position, len(words) - 1))], 0)


@entry_point
def slots_of(words: Ids, slots: int) -> Ids:
    """For each position, its place in a ring of so many slots."""
    places = np.empty_like(words)
    for position in range(len(words)):
        places[position] = position & (slots - 1)
    return places


@inline
def hold_window(
    ring: Ring,
    held: tuple[int, int],
    example: Example,
    words: Ids,
    bags: BagTable,
    afresh: bool,
    rounding: Rounding,
) -> tuple[int, int]:
    """Move the ring on from the positions `held` to this window's, and return those.

    Earlier positions stay while a later window may need them. The textbook holds nothing over from
    one step to the next, and composes each window `afresh`.
    """
    first = example[FIRST]
    starts_sentence = first > 0 and words[np.uint64(first - 1)] == BREAK
    start = first if starts_sentence else max(example[CENTRE] - bags.reach, 0)
    if afresh:
        empty_ring(ring, held, words, bags, rounding)
        held, start = (0, 0), first
    stop = first + example[SIZE] + 1
    _write_back(ring, held[0], min(start, held[1]), words, bags, rounding)
    _take_in(ring, max(start, held[1]), stop, words, bags)
    return max(held[0], start), max(held[1], stop)


@inline
def empty_ring(
    ring: Ring, held: tuple[int, int], words: Ids, bags: BagTable, rounding: Rounding
) -> None:
    _write_back(ring, held[0], held[1], words, bags, rounding)


@inline
def _write_back(
    ring: Ring, start: int, stop: int, words: Ids, bags: BagTable, rounding: Rounding
) -> None:
    """The rows of these positions' bags take the change of their slots."""
    error, bits = ring.spare, rounding.units.error_bits
    for position in range(start, stop):
        if words[np.uint64(position)] != BREAK:
            now, before = ring.now[position & ring.mask], ring.before[position & ring.mask]
            for column in range(0, error.width, LANES):
                error[column] = shifted_up(now[column] - before[column], bits)
            finish_error(error, rounding)
            upcoming = _word_at(words, position + 2 * bags.reach + 2)
            scatter(error, bags, ring.inputs, words[np.uint64(position)], upcoming, rounding)


@inline
def _take_in(ring: Ring, start: int, stop: int, words: Ids, bags: BagTable) -> None:
    for position in range(start, stop):
        slot, word = position & ring.mask, words[np.uint64(position)]
        if word != BREAK:
            fetch_list(bags, _word_at(words, position + 4), _word_at(words, position + 8))
            ring.sizes[slot] = compose(ring.now[slot], ring.spare, bags, ring.inputs, word)
            copy(ring.before[slot], ring.now[slot])
