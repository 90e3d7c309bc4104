"""Which windows make a block, and which noise words it meets.

A block's inputs do not see each other's steps, so a word that is in it many times would move many
times too far. Such a word's further windows wait for the next block, and so does the rest of a
wide window. Text seldom repeats a word, and its windows are taken in order, while their rows are
in the cache. A walk on a graph keeps returning to its nodes, so there they are taken far apart.
"""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.objectives import draw_noise
from wordkin.kernels.rng import random_bits
from wordkin.kernels.windows import CENTRE, FIRST, SIZE

INPUTS = 16  # of a block
MAX_CONTEXT = 10  # words that an input meets in one block, at most
TALLIES = 1 << 12


@inline
def _slot(words: Ids, centre: int) -> np.uint64:
    return np.uint64(words[np.uint64(centre)] & (TALLIES - 1))


@inline
def _put(windows: Ids, at: int, centre: int, first: int, size: int) -> None:
    window = windows[np.uint64(at)]
    window[CENTRE], window[FIRST], window[SIZE] = centre, first, size


@inline
def _fill(
    blocks: Ids,
    words: Ids,
    examples: Ids,
    lanes: int,
    room: int,
    max_repeats: int,
    max_context: int,
    waiting: Ids,
    tallies: Ids,
) -> int:
    """Returns the number of blocks. As a helper, it counts no references to the arrays' rows."""
    lane_length = -(-len(examples) // lanes)
    count = 0  # of the blocks
    lane = along = 0  # the next example's lane, and its place in that
    waited = 0  # the windows that the last block left for this one

    while True:
        block, taken = blocks[count], 0
        seen = left = 0  # of the waiting windows: those looked at, and those that wait on
        while seen < waited or (along < lane_length and taken < room and left < INPUTS):
            if seen < waited:
                window = waiting[np.uint64(seen)]
                seen += 1
            else:
                e = lane * lane_length + along
                lane += 1
                if lane == lanes:
                    lane, along = 0, along + 1
                if e >= len(examples):
                    continue
                window = examples[np.uint64(e)]
            centre, first, size = window[CENTRE], window[FIRST], window[SIZE]
            now = 0  # of its context words, those that this block takes
            if taken < room and tallies[_slot(words, centre)] < max_repeats:
                now = size if size <= max_context else size // -(-size // max_context)
                _put(block, taken, centre, first, now)
                tallies[_slot(words, centre)] += 1
                taken += 1
            if now < size:
                _put(waiting, left, centre, first + now, size - now)
                left += 1
        for b in range(taken):
            tallies[_slot(words, block[b, CENTRE])] = 0
        for b in range(taken, INPUTS):
            _put(block, b, 0, 0, 0)
        count += 1
        waited = left
        if not taken:
            return count


@entry_point
def form_blocks(
    words: Ids, examples: Ids, lanes: int, room: int, max_repeats: int, max_context: int
) -> Ids:
    """Blocks of up to `room` windows, filled up with empty ones. An empty block ends them.

    The examples are cut into so many `lanes`, and each in turn gives its next window.
    """
    most = 1
    for e in range(len(examples)):
        most += 1 if examples[e, SIZE] <= max_context else -(-examples[e, SIZE] // max_context)
    blocks, waiting = np.empty((most, INPUTS, 3), np.int32), np.empty((INPUTS, 3), np.int32)
    tallies = np.zeros(TALLIES, np.int32)
    count = _fill(blocks, words, examples, lanes, room, max_repeats, max_context, waiting, tallies)
    return blocks[:count]


@entry_point
def draw_noise_words(table: NDArray[np.uint32], steps: int, count: int, stream: np.uint64) -> Ids:
    """So many for each step."""
    noise = np.empty((steps, count), np.int32)
    for step in range(steps):
        for m in range(count):
            noise[step, m] = draw_noise(table, random_bits(stream, step * count + m))
    return noise
