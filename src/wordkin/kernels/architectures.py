"""CBOW and skip-gram. Each only chooses the input vectors, and where their error goes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats, Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import (
    Batch,
    Matrix,
    Pack,
    Rows,
    clear_likelihood,
    log_likelihood,
    logistic_step,
)
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.simd import (
    FEW,
    FLOATS_PER_LINE,
    LANES,
    as_matrix,
    bits_equal,
    choose,
    first_lane,
    first_lanes,
    local_matrix,
    prefetch,
    row_list,
    sum_lanes,
    take,
    zeros,
)
from wordkin.kernels.windows import CENTRE, SIZE, context_word

TILE = 6  # output rows a step: they and their gradients fill the 16 registers of AVX2
MAX_BATCH = 16  # input rows a step
# A word that fills a CBOW window takes the error once for each time it is there, so h moves that
# many times too far. Past this many repeats the error is scaled down.
MAX_REPEATS = 16
# A batch can move a logit by up to rate * sum |h|^2 before any sigmoid notices. Past this, the
# skip-gram inputs go one at a time.
MAX_STALENESS = 6.0
SCRATCH_ROWS = 2 * MAX_BATCH
TALLIES = 1 << 14
DECISIONS_AHEAD, WORDS_AHEAD = 12, 9  # how far ahead rows are prefetched


class Inputs(NamedTuple):
    """The input vectors as one thread sees them: it has its own copies of the first `hot` rows."""

    shared: Matrix
    private: Matrix
    hot: int
    locks: Floats


@inline
def input_row(inputs: Inputs, word: int) -> Rows:
    return choose(word < inputs.hot, inputs.private, inputs.shared)[word]


@inline
def lock_factor(inputs: Inputs, word: int) -> float:
    """Multiplies a row's updates: 0 freezes it. A single factor stands for every row."""
    return inputs.locks[np.uint64(min(word, len(inputs.locks) - 1))]


@inline
def _clear(row: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = zeros(row)


@inline
def _assign(row: Rows, factor: float, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = factor * source[column]


@inline
def _copy(row: Rows, source: Rows) -> Pack:
    """Returns the squares of the values, summed lane by lane."""
    squares = zeros(row)
    for column in range(0, row.width, LANES):
        row[column] = values = source[column]
        squares += values * values
    return squares


@inline
def _add(row: Rows, factor: float | np.float32, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] += factor * source[column]


@inline
def _fetch_input(inputs: Inputs, words: Ids, example: Ids) -> None:
    word = words[np.uint64(min(example[CENTRE] + WORDS_AHEAD, len(words) - 1))]
    row = input_row(inputs, max(word, 0))
    for column in range(0, row.width, FLOATS_PER_LINE):
        prefetch(row, column)


@inline
def _mean_repeats(words: Ids, example: Ids, tallies: Ids) -> float:
    """How often a context word is in its window, on average. `tallies` is left as zeros."""
    squares = 0
    for i in range(example[SIZE]):
        slot = context_word(words, example, i) & (TALLIES - 1)
        squares += 2 * tallies[slot] + 1
        tallies[slot] += 1
    for i in range(example[SIZE]):
        tallies[context_word(words, example, i) & (TALLIES - 1)] = 0
    return squares / example[SIZE]


class Targets(NamedTuple):
    """What an example predicts: `decisions[start:stop]`, about shared and private output rows."""

    shared: Matrix
    private: Matrix
    decisions: Ids
    start: int
    stop: int


@inline
def _step_on_tile(batch: Batch, targets: Targets, at: int, rate: float, tile: int) -> None:
    decisions = targets.decisions
    u = take(targets.shared, targets.private, decisions, at, tile)
    upcoming = take(targets.shared, targets.private, decisions, at + DECISIONS_AHEAD, tile)
    y = bits_equal(decisions, at, 1, 0)
    live = first_lanes(tile) * (1.0 - bits_equal(decisions, at, -1, PADDING))
    logistic_step(batch, u, y, live, rate, upcoming)


@inline
def _predict(batch: Batch, targets: Targets, rate: float, tile: int, half_tile: int) -> None:
    at = targets.start
    while at + tile <= targets.stop:
        _step_on_tile(batch, targets, at, rate, tile)
        at += tile
    if at < targets.stop:
        _step_on_tile(batch, targets, at, rate, half_tile)


def half_of(tile: int) -> int:
    """The smaller tile that finishes a list of decisions. Lists are padded to a multiple of it."""
    return (tile + 1) // 2


@cache
def training_kernel(width: int, skipgram: bool, mean: bool, tile: int) -> Callable[..., float]:
    """The loop over a chunk's examples, compiled for one row width and one architecture."""
    half_tile = half_of(tile)

    @entry_point
    def train(
        words: Ids,
        examples: Ids,
        decisions: Ids,
        starts: Ids,
        first_rate: float,
        last_rate: float,
        input_rows: Floats,
        locks: Floats,
        output_rows: Floats,
        private_inputs: Floats,
        private_outputs: Floats,
        scratch: Floats,
    ) -> float:
        shared, own = as_matrix(input_rows, width), as_matrix(private_inputs, width)
        inputs = Inputs(shared, own, len(private_inputs), locks)
        outputs, private = as_matrix(output_rows, width), as_matrix(private_outputs, width)
        g = as_matrix(scratch[MAX_BATCH:], FEW) if skipgram else local_matrix(1, FEW)
        h = as_matrix(scratch, width) if skipgram else local_matrix(2, width)
        errors, shares = row_list(MAX_BATCH, width), np.empty(MAX_BATCH, np.float32)
        tallies = np.zeros(0 if skipgram else TALLIES, np.int32)
        product = np.empty((2, FEW), np.float32)
        likelihood = as_matrix(product, FEW)
        clear_likelihood(likelihood)
        slope = (last_rate - first_rate) / max(len(examples), 1)

        for e in range(len(examples)):
            example, rate = examples[e], first_rate + slope * e
            size: int = example[SIZE]
            targets = Targets(outputs, private, decisions, starts[e], starts[e + 1])

            if skipgram:  # each context word is an input, and takes its own error
                squares = zeros(h[0])
                for i in range(size):
                    word = context_word(words, example, i)
                    errors[i], shares[i] = input_row(inputs, word), lock_factor(inputs, word)
                    squares += _copy(h[i], errors[i])
                _fetch_input(inputs, words, example)
                together = size if rate * first_lane(sum_lanes(squares)) < MAX_STALENESS else 1
                first = 0
                while first < size:
                    batch = Batch(first, first + together, h, errors, shares, g, likelihood)
                    _predict(batch, targets, rate, tile, half_tile)
                    first += together

            else:  # the one input is their mean, h[0]; they all take its error, from h[1]
                weight, share = (1 / size, 1.0) if mean else (1.0, 1 / size)
                _assign(h[0], weight, input_row(inputs, context_word(words, example, 0)))
                for i in range(1, size):
                    _add(h[0], weight, input_row(inputs, context_word(words, example, i)))
                _clear(h[1])
                _fetch_input(inputs, words, example)
                errors[0] = h[1]
                batch = Batch(0, 1, h, errors, (np.float32(1),), g, likelihood)
                _predict(batch, targets, rate, tile, half_tile)
                if size > MAX_REPEATS and tile > 1:
                    share *= min(1.0, MAX_REPEATS / _mean_repeats(words, example, tallies))
                for i in range(size):
                    word = context_word(words, example, i)
                    factor = np.float32(share) * lock_factor(inputs, word)
                    _add(input_row(inputs, word), factor, h[1])

        return -log_likelihood(product)

    return train
