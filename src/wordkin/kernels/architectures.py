"""CBOW and skip-gram. Each only chooses the input vectors, and where their error goes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats, Ids
from wordkin.kernels.bags import BagTable, Ring, span_of, turn
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import (
    ADDED,
    STORED,
    Batch,
    Matrix,
    clear_likelihood,
    log_likelihood,
    logistic_step,
)
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.rows import Layer, add, clear, copy, pace_of, row_of
from wordkin.kernels.simd import (
    FEW,
    FLOATS_PER_LINE,
    align_stack,
    as_matrix,
    bits_equal,
    first_lane,
    first_lanes,
    local_matrix,
    look_up,
    prefetch,
    prefetch_item,
    row_list,
    sum_lanes,
    take,
    zeros,
    zeros_like,
)
from wordkin.kernels.tags import TAGS_FIRST, TAGS_STOP
from wordkin.kernels.windows import CENTRE, FIRST, SIZE, Example, context_word, example_at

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


@inline
def _fetch_input(inputs: Layer, words: Ids, example: Example) -> None:
    word = words[np.uint64(min(example[CENTRE] + WORDS_AHEAD, len(words) - 1))]
    row = row_of(inputs, max(word, 0))
    prefetch_item(inputs.paces, word)
    for column in range(0, row.width, FLOATS_PER_LINE):
        prefetch(row, column)


@inline
def _mean_repeats(words: Ids, example: Example, tallies: Ids) -> float:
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
    paces: Floats  # row r's is at `first_pace + r`, also if r is negative
    first_pace: int
    is_paced: bool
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
    paces = zeros_like(y) + 1.0
    if targets.is_paced:
        paces = look_up(targets.paces, targets.first_pace, decisions, at, tile)
        for k in range(tile):
            row = decisions[np.uint64(at + DECISIONS_AHEAD + k)] >> 1
            prefetch_item(targets.paces, targets.first_pace + row)
    logistic_step(batch, u, paces, y, live, rate, upcoming)


@inline
def predict_targets(batch: Batch, targets: Targets, rate: float, tile: int, half_tile: int) -> None:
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
def training_kernel(
    width: int,
    skipgram: bool,
    mean: bool,
    tile: int,
    rows_differ: bool = False,
    tagged: bool = False,
) -> Callable[..., float]:
    """The loop over a chunk's examples, compiled for one row width and one architecture.

    `rows_differ` promises that no example has two decisions on one row, padding aside. If it is
    `tagged`, each example also has tags to pool with its context.
    """
    half_tile, writing = half_of(tile), STORED if rows_differ else ADDED

    @entry_point
    def train(
        words: Ids,
        examples: Ids,
        decisions: Ids,
        starts: Ids,
        first_rate: float,
        last_rate: float,
        input_rows: Floats,
        input_paces: Floats,
        private_inputs: Floats,
        output_rows: Floats,
        output_paces: Floats,
        private_outputs: Floats,
        scratch: Floats,
        bags: BagTable | None,
    ) -> float:
        align_stack()
        shared, own = as_matrix(input_rows, width), as_matrix(private_inputs, width)
        inputs = Layer(shared, own, len(private_inputs), input_paces)
        outputs, private = as_matrix(output_rows, width), as_matrix(private_outputs, width)
        g = as_matrix(scratch[MAX_BATCH:], FEW) if skipgram else local_matrix(1, FEW)
        paced_g = g if skipgram else local_matrix(1, FEW)
        h = as_matrix(scratch, width) if skipgram else local_matrix(2, width)
        errors, shares = row_list(MAX_BATCH, width), np.empty(MAX_BATCH, np.float32)
        tallies = np.zeros(0 if skipgram else TALLIES, np.int32)
        product = np.empty((2, FEW), np.float32)
        likelihood = as_matrix(product, FEW)
        clear_likelihood(likelihood)
        slope = (last_rate - first_rate) / max(len(examples), 1)

        sources = words  # the input row of each position
        if bags is not None:  # it is then a slot of the ring, which takes the rest of `scratch`
            slots, layer, held = (len(scratch) - SCRATCH_ROWS) // 2, inputs, (0, 0)
            now, before = as_matrix(scratch[SCRATCH_ROWS:], width), scratch[SCRATCH_ROWS + slots :]
            ring = Ring(now, as_matrix(before, width), np.zeros(slots, np.float32), slots - 1)
            inputs, spare = Layer(now, now, 0, np.ones(1, np.float32)), local_matrix(1, width)[0]
            sources = np.empty_like(words)
            for position in range(len(words)):
                sources[position] = position & ring.mask

        for e in range(len(examples)):
            example, rate = example_at(examples, e), first_rate + slope * e
            size: int = example[SIZE]
            if bags is not None:
                wanted = span_of(example, words, bags)
                if tile == 1:  # the textbook holds nothing over from one step to the next
                    turn(ring, held, (held[1], held[1]), words, bags, layer, spare)
                    held, wanted = (0, 0), (example[FIRST], wanted[1])
                held = turn(ring, held, wanted, words, bags, layer, spare)
            targets = Targets(
                outputs,
                private,
                output_paces,
                len(private_outputs),
                not skipgram,
                decisions,
                starts[e],
                starts[e + 1],
            )

            if skipgram:  # each context word is an input, and takes its own error
                squares = zeros(h[0])
                for i in range(size):
                    word = context_word(sources, example, i)
                    errors[i], shares[i] = row_of(inputs, word), pace_of(inputs, word)
                    squares += copy(h[i], errors[i])
                _fetch_input(inputs, sources, example)
                together = size if rate * first_lane(sum_lanes(squares)) < MAX_STALENESS else 1
                first = 0
                while first < size:
                    stop = first + together
                    batch = Batch(first, stop, h, errors, shares, g, paced_g, likelihood, writing)
                    predict_targets(batch, targets, rate, tile, half_tile)
                    first = stop

            else:  # the one input is their mean, h[0]; they all take its error, from h[1]
                first_tag = examples[e, TAGS_FIRST] if tagged else 0
                tags = range(first_tag, examples[e, TAGS_STOP] if tagged else 0)
                rows = float(size + len(tags))
                if bags is not None:  # the mean is of all their rows, so a long word weighs more
                    rows = 0.0
                    for i in range(size):
                        rows += ring.sizes[context_word(sources, example, i)]
                weight, share = (1 / rows, 1.0) if mean else (1.0, 1 / rows)
                clear(h[0])
                for i in range(size):
                    word, part = context_word(sources, example, i), weight
                    if bags is not None:
                        part *= ring.sizes[word]
                    add(h[0], part, row_of(inputs, word))
                for tag in tags:
                    add(h[0], weight, row_of(inputs, words[np.uint64(tag)]))
                clear(h[1])
                _fetch_input(inputs, sources, example)
                errors[0] = h[1]
                batch = Batch(0, 1, h, errors, (np.float32(1),), g, paced_g, likelihood, writing)
                predict_targets(batch, targets, rate, tile, half_tile)
                if size > MAX_REPEATS and tile > 1:
                    share *= min(1.0, MAX_REPEATS / _mean_repeats(words, example, tallies))
                for i in range(size):
                    word = context_word(sources, example, i)
                    factor = np.float32(share) * pace_of(inputs, word)
                    add(row_of(inputs, word), factor, h[1])
                for tag in tags:
                    word = words[np.uint64(tag)]
                    add(row_of(inputs, word), np.float32(share) * pace_of(inputs, word), h[1])

        if bags is not None:
            turn(ring, held, (held[1], held[1]), words, bags, layer, spare)
        return -log_likelihood(product)

    return train
