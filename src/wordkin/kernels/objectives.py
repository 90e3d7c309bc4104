"""The two objectives. Each only chooses output rows, with their labels, for a target word.

A choice is written as one integer, a *decision*: `2 * row + bit`, where the label is y = 1 - bit.
A negative row is the thread's own: `~0` is a spare that pads a tile, and `~1` onward are its copies
of the hottest rows.

Fetching noise rows from memory is much of negative sampling's cost. So NOISE_SETS sets of noise
words take turns, and each serves a few times before it is drawn anew. Its rows are then still in
the cache, yet the windows that share it lie too far apart to share their words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.rng import below, happens, random_bits
from wordkin.kernels.simd import FEW, INTS_PER_LINE, choose, copy_but, copy_ints, prefetch_item
from wordkin.kernels.windows import CENTRE

PADDING = 2 * ~0
NOISE_SETS = 32
OVERSHOOT = 64  # vector loads and prefetches read this far past the last decision


class Objective(NamedTuple):
    # Hierarchical softmax: word w's path is path_decisions[path_starts[w] : path_starts[w + 1]].
    path_starts: NDArray[np.int64]
    path_decisions: Ids
    longest_path: int  # 0 turns it off
    # Negative sampling: word w's row is w, or the private ~(1 + w) for w below hot_words.
    noise: NDArray[np.uint32]
    hot_words: int
    negative: int  # 0 turns it off
    noise_uses: int  # of each set of noise words; a power of two


@inline
def draw_noise(noise: NDArray[np.uint32], bits: np.uint64) -> int:
    """Pick a slot of the table, then it or its alias by a biased coin, then one of its words."""
    slot = np.uint64(below(bits, len(noise)))
    slot = np.uint64(choose(happens(bits, noise[slot, 0]), slot, noise[slot, 1]))
    remixed = bits * np.uint64(0xD6E8FEB86659FD93)
    return noise[slot, 2] + below(remixed, noise[slot, 3])


@inline
def _add_path(decisions: Ids, n: int, objective: Objective, target: int) -> int:
    """The inner nodes on the target's Huffman path. Whole lines are copied, to spare a branch."""
    start = objective.path_starts[np.uint64(target)]
    for k in range(0, objective.longest_path, INTS_PER_LINE):
        copy_ints(decisions, n + k, objective.path_decisions, start + k)
    return n + objective.path_starts[np.uint64(target + 1)] - start


@inline
def _fetch_path(objective: Objective, soon: int, later: int) -> None:
    prefetch_item(objective.path_starts, later)
    start = objective.path_starts[np.uint64(soon)]
    prefetch_item(objective.path_decisions, start)
    prefetch_item(objective.path_decisions, start + INTS_PER_LINE)


@inline
def decision_on(word: int, objective: Objective) -> int:
    """With the label 1."""
    return 2 * choose(word < objective.hot_words, ~(1 + word), word)


@inline
def _add_samples(
    decisions: Ids, n: int, objective: Objective, target: int, noise: Ids, first: int
) -> int:
    """The target with y = 1, and noise words with y = 0. A draw of the target itself is skipped."""
    positive = decision_on(target, objective)
    decisions[np.uint64(n)] = positive
    for k in range(0, objective.negative, FEW):
        copy_but(decisions, n + 1 + k, noise, first + k, positive + 1, PADDING)
    return n + 1 + objective.negative


@inline
def _renew(noise: Ids, first: int, objective: Objective, stream: np.uint64, draw: int) -> None:
    for k in range(objective.negative):
        word = draw_noise(objective.noise, random_bits(stream, draw + k))
        noise[np.uint64(first + k)] = decision_on(word, objective) + 1


@inline
def _target(words: Ids, examples: Ids, e: int) -> int:
    centre = examples[np.uint64(min(e, len(examples) - 1)), CENTRE]
    return words[np.uint64(centre)]


@entry_point
def choose_outputs(
    words: Ids, examples: Ids, objective: Objective, multiple: int, stream: np.uint64
) -> tuple[Ids, Ids]:
    """Returns `decisions, starts`: example e takes `decisions[starts[e] : starts[e + 1]]`.

    Each list is padded to a `multiple`. Choosing for a whole chunk at once lets rows be fetched
    before they are needed.
    """
    negative = objective.negative
    most = objective.longest_path + negative + multiple
    decisions = np.empty(len(examples) * most + OVERSHOOT, np.int32)
    starts = np.zeros(len(examples) + 1, np.int32)
    noise_sets = np.zeros(NOISE_SETS * negative + FEW, np.int32)
    padding, padded_lengths = np.empty(FEW, np.int32), np.empty(most + 1, np.int32)
    for k in range(FEW):
        padding[k] = PADDING
    for length in range(most + 1):  # a division for each example would be slow
        padded_lengths[length] = (length + multiple - 1) // multiple * multiple

    start = 0
    for e in range(len(examples)):
        n, target = start, _target(words, examples, e)
        if objective.longest_path:
            _fetch_path(
                objective, _target(words, examples, e + 8), _target(words, examples, e + 16)
            )
            n = _add_path(decisions, n, objective, target)
        if negative:
            turn, slot = e // NOISE_SETS, e % NOISE_SETS
            if turn == 0 or (turn + slot) & (objective.noise_uses - 1) == 0:
                _renew(noise_sets, slot * negative, objective, stream, e * negative)
            n = _add_samples(decisions, n, objective, target, noise_sets, slot * negative)
        copy_but(decisions, n, padding, 0, PADDING, PADDING)
        start += padded_lengths[np.uint64(n - start)]
        starts[np.uint64(e + 1)] = start
    for at in range(start, start + OVERSHOOT):
        decisions[at] = PADDING
    return decisions[: start + OVERSHOOT], starts
