"""CBOW and skip-gram. Each only chooses the input vectors, and where their error goes."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wordkin.jit import entry_point, inline
from wordkin.kernels.logistic import (
    Batch,
    Inputs,
    Matrix,
    Rows,
    clear_likelihood,
    input_row,
    lock_factor,
    log_likelihood,
    logistic_step,
)
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.simd import (
    FLOATS_PER_LINE,
    LANES,
    as_matrix,
    bits_equal,
    first_lanes,
    local_matrix,
    prefetch,
    take,
    zeros,
)
from wordkin.kernels.windows import CENTRE, SIZE, Ids, context_word

Floats = NDArray[np.float32]

TILE = 6  # output rows a step: they and their changes fill the 16 registers of AVX2
MAX_BATCH = 16  # input rows a step
# A word that fills a CBOW window takes the error once for each time it is there, so h moves that
# many times too far. Past this many repeats the error is scaled down.
MAX_REPEATS = 16
SCRATCH_ROWS = 2 * MAX_BATCH
TALLIES = 1 << 14
DECISIONS_AHEAD, WORDS_AHEAD = 12, 9  # how far ahead rows are prefetched


@inline
def _clear(row: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = zeros(row)


@inline
def _assign(row: Rows, factor: float, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = factor * source[column]


@inline
def _add(row: Rows, factor: float, source: Rows) -> None:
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


@inline
def _step_on_tile(
    batch: Batch, outputs: Matrix, private: Matrix, decisions: Ids, at: int, rate: float, tile: int
) -> None:
    u = take(outputs, private, decisions, at, tile)
    upcoming = take(outputs, private, decisions, at + DECISIONS_AHEAD, tile)
    y = bits_equal(decisions, at, 1, 0)
    live = first_lanes(tile) * (1.0 - bits_equal(decisions, at, -1, PADDING))
    logistic_step(batch, u, y, live, rate, upcoming)


@inline
def _predict(
    batch: Batch,
    outputs: Matrix,
    private: Matrix,
    decisions: Ids,
    span: Ids,
    rate: float,
    tile: int,
    half_tile: int,
) -> None:
    """Take an example's decisions a tile at a time."""
    at = span[0]
    while at + tile <= span[1]:
        _step_on_tile(batch, outputs, private, decisions, at, rate, tile)
        at += tile
    if at < span[1]:
        _step_on_tile(batch, outputs, private, decisions, at, rate, half_tile)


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
        if skipgram:
            h, g = as_matrix(scratch, width), as_matrix(scratch[MAX_BATCH:], LANES)
        else:
            h, g = local_matrix(2, width), local_matrix(1, LANES)
        product = np.empty((2, LANES), np.float32)
        likelihood = as_matrix(product, LANES)
        clear_likelihood(likelihood)
        second_row = (1,)
        rows, scratch_rows = np.ones(MAX_BATCH, np.int32), Inputs(h, h, 0, np.ones(1, np.float32))
        tallies = np.zeros(0 if skipgram else TALLIES, np.int32)
        slope = (last_rate - first_rate) / max(len(examples), 1)

        for e in range(len(examples)):
            example, rate = examples[e], first_rate + slope * e
            size: int = example[SIZE]
            if skipgram:  # each context word is an input, and takes its own error
                for i in range(size):
                    rows[i] = context_word(words, example, i)
                    _assign(h[i], 1.0, input_row(inputs, rows[i]))
                batch = Batch(size, h, inputs, rows, g, likelihood)
            else:  # the one input is their mean, h[0], and its error collects in h[1]
                weight = 1 / size if mean else 1.0
                _assign(h[0], weight, input_row(inputs, context_word(words, example, 0)))
                for i in range(1, size):
                    _add(h[0], weight, input_row(inputs, context_word(words, example, i)))
                _clear(h[1])
                batch = Batch(1, h, scratch_rows, second_row, g, likelihood)

            _fetch_input(inputs, words, example)
            _predict(batch, outputs, private, decisions, starts[e:], rate, tile, half_tile)

            if not skipgram:  # every context word takes the whole error, as in word2vec.c
                share = 1.0 if mean else 1 / size
                if size > MAX_REPEATS and tile > 1:
                    share *= min(1.0, MAX_REPEATS / _mean_repeats(words, example, tallies))
                for i in range(size):
                    word = context_word(words, example, i)
                    _add(input_row(inputs, word), share * lock_factor(inputs, word), h[1])
        return -log_likelihood(product)

    return train
