"""CBOW and skip-gram. Each only chooses the input vectors, and where their error goes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats, Ids, Values
from wordkin.kernels.bags import BagTable, Ring, empty_ring, hold_window, slots_of
from wordkin.kernels.fixed_point import (
    PEAKS,
    Matrix,
    Rounding,
    Rows,
    Units,
    clear_peaks,
    finish_error,
    must_stop,
    report_peaks,
    rounding_at,
)
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import (
    ADDED,
    STORED,
    InputBatch,
    clear_likelihood,
    log_likelihood,
    part_of_batch,
)
from wordkin.kernels.rows import Layer, add, clear, copy, fetch, move_input, pace_of, row_of
from wordkin.kernels.simd import (
    FEW,
    LANES,
    align_stack,
    as_floats,
    as_matrix,
    first_lane,
    full_product,
    local_like,
    local_matrix,
    prefetch_item,
    sum_lanes,
    zeros_like,
)
from wordkin.kernels.tags import TAGS_FIRST, TAGS_STOP
from wordkin.kernels.targets import Targets, half_of, predict_targets
from wordkin.kernels.windows import CENTRE, SIZE, Example, context_word, example_at

MAX_BATCH = 16  # input rows a step
# A word that fills a CBOW window takes the error once for each time it is there, so h moves that
# many times too far. Past this many repeats the error is scaled down.
MAX_REPEATS = 16
# A batch can move a logit by up to rate * sum |h|^2 before any sigmoid notices. Past this, the
# skip-gram inputs go one at a time.
MAX_STALENESS = 6.0
SCRATCH_ROWS = 2 * MAX_BATCH
BURST = 4  # windows. Each start or end of watching costs a mispredicted branch
TALLIES = 1 << 14
WORDS_AHEAD = 12  # how far ahead input rows are prefetched


class Context(NamedTuple):
    """The inputs of one example: the words of its window, and any tags."""

    inputs: Layer
    words: Ids  # of the chunk
    rows: Ids  # beside `words`: each one's row in `inputs`
    example: Example
    first_tag: int  # the positions of the tags, which CBOW pools with the words
    stop_tag: int


@inline
def skipgram_step(
    batch: InputBatch,
    context: Context,
    targets: Targets,
    rate: float,
    tile: int,
    half_tile: int,
    rounding: Rounding,
) -> None:
    """Each context word is an input, and takes its own error."""
    size, inputs = context.example[SIZE], context.inputs
    for i in range(size):
        copy(batch.h[i], row_of(inputs, context_word(context.rows, context.example, i)))
        clear(batch.errors[i])
    _fetch_later_input(context)

    together = size if rate * _sum_of_squares(batch.h, size, rounding) < MAX_STALENESS else 1
    first = 0
    while first < size:
        part = part_of_batch(batch, first, first + together)
        predict_targets(part, targets, rate, tile, half_tile, rounding)
        first += together

    for i in range(size):
        row = context_word(context.rows, context.example, i)
        finish_error(batch.errors[i], rounding)
        move_input(row_of(inputs, row), pace_of(inputs, row), batch.errors[i], rounding)


@inline
def cbow_step(
    batch: InputBatch,
    context: Context,
    ring: Ring | None,
    mean: bool,
    tallies: Ids,
    targets: Targets,
    rate: float,
    tile: int,
    half_tile: int,
    rounding: Rounding,
) -> None:
    """The one input is the context's mean or sum, and all of the context takes its error."""
    h, error, rows = batch.h[0], batch.errors[0], _count_rows(context, ring)
    weight, share = (1 / rows, 1.0) if mean else (1.0, 1 / rows)
    clear(h)
    _add_words(h, weight, context, ring)
    _add_tags(h, weight, context)
    clear(error)
    _fetch_later_input(context)
    predict_targets(batch, targets, rate, tile, half_tile, rounding)
    if context.example[SIZE] > MAX_REPEATS and tile > 1:
        share *= min(1.0, MAX_REPEATS / _mean_repeats(context.words, context.example, tallies))
    finish_error(error, rounding)
    _hand_out(error, np.float32(share), context, rounding)


@inline
def _sum_of_squares(h: Matrix, count: int, rounding: Rounding) -> float:
    """Of its first rows. As integers, the sum could overflow."""
    unit = rounding.units.square
    total = zeros_like(as_floats(full_product(h[0][0], h[0][0]), unit))
    for i in range(count):
        of_row = zeros_like(total)
        for column in range(0, h.width, LANES):
            of_row += as_floats(full_product(h[i][column], h[i][column]), unit)
        total += of_row
    return first_lane(sum_lanes(total))


@inline
def _count_rows(context: Context, ring: Ring | None) -> float:
    """A word that is a bag counts as all of its rows, so a long word weighs more."""
    size = context.example[SIZE]
    if ring is None:
        return float(size + context.stop_tag - context.first_tag)
    rows = 0.0
    for i in range(size):
        rows += ring.sizes[context_word(context.rows, context.example, i)]
    return rows


@inline
def _add_words(h: Rows, weight: float, context: Context, ring: Ring | None) -> None:
    for i in range(context.example[SIZE]):
        row, factor = context_word(context.rows, context.example, i), weight
        if ring is not None:
            factor *= ring.sizes[row]
        add(h, factor, row_of(context.inputs, row))


@inline
def _add_tags(h: Rows, weight: float, context: Context) -> None:
    for tag in range(context.first_tag, context.stop_tag):
        add(h, weight, row_of(context.inputs, context.rows[np.uint64(tag)]))


@inline
def _hand_out(error: Rows, share: np.float32, context: Context, rounding: Rounding) -> None:
    """Each word and tag of a pooled context takes this share of the error."""
    inputs = context.inputs
    for i in range(context.example[SIZE]):
        row = context_word(context.rows, context.example, i)
        move_input(row_of(inputs, row), share * pace_of(inputs, row), error, rounding)
    for tag in range(context.first_tag, context.stop_tag):
        row = context.rows[np.uint64(tag)]
        move_input(row_of(inputs, row), share * pace_of(inputs, row), error, rounding)


@inline
def _fetch_later_input(context: Context) -> None:
    position = min(context.example[CENTRE] + WORDS_AHEAD, len(context.rows) - 1)
    later = context.rows[np.uint64(position)]
    fetch(row_of(context.inputs, max(later, 0)))
    prefetch_item(context.inputs.paces, later)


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


@cache
def training_kernel(
    width: int,
    skipgram: bool,
    mean: bool,
    tile: int,
    rows_differ: bool = False,
    tagged: bool = False,
) -> Callable[..., tuple[float, int]]:
    """The loop over a chunk's examples, compiled for one row width and one architecture.

    `rows_differ` promises that no example has two decisions on one row, padding aside. If it is
    `tagged`, each example also has tags to pool with its context. A `tile` of 1 is the textbook.
    It returns the loss, and the example that it had to stop before, or 0.
    """
    half_tile = half_of(tile)
    writing = STORED if rows_differ else ADDED

    @entry_point
    def train(
        words: Ids,
        examples: Ids,
        decisions: Ids,
        starts: Ids,
        first_rate: float,
        last_rate: float,
        input_rows: Values,
        input_paces: Floats,
        private_inputs: Values,
        output_rows: Values,
        output_paces: Floats,
        private_outputs: Values,
        scratch: Values,
        bags: BagTable | None,
        units: Units,
        peak_shares: Floats,
        first_step: int,
    ) -> tuple[float, int]:
        align_stack()
        shared, own = as_matrix(input_rows, width), as_matrix(private_inputs, width)
        layer = Layer(shared, own, len(private_inputs), input_paces)
        outputs, own_outputs = as_matrix(output_rows, width), as_matrix(private_outputs, width)
        # On the stack, logits would let LLVM copy a tile there too, and read it twice.
        floats = np.empty((2 + MAX_BATCH, FEW), np.float32)
        product, of_batch = floats[:2], floats[2:]
        likelihood = as_matrix(product, FEW)
        clear_likelihood(likelihood)
        peaks = local_matrix(PEAKS, LANES)
        clear_peaks(peaks)

        tallies = np.zeros(0 if skipgram else TALLIES, np.int32)
        if skipgram:
            h, errors = as_matrix(scratch, width), as_matrix(scratch[MAX_BATCH:], width)
            logits, g = as_matrix(of_batch, FEW), local_like(h, MAX_BATCH, FEW)
            batch = InputBatch(0, 0, h, errors, logits, g, g, likelihood, writing)
        else:  # these stay in registers
            h, errors = local_like(shared, 1, width), local_like(shared, 1, width)
            logits, g, paced_g = local_matrix(1, FEW), local_like(h, 1, FEW), local_like(h, 1, FEW)
            batch = InputBatch(0, 1, h, errors, logits, g, paced_g, likelihood, writing)

        if bags is None:
            ring, inputs, rows = None, layer, words
        else:  # the inputs are the slots of a ring, which takes the rest of `scratch`
            slots = (len(scratch) - SCRATCH_ROWS) // 2
            now = as_matrix(scratch[SCRATCH_ROWS:], width)
            before = as_matrix(scratch[SCRATCH_ROWS + slots :], width)
            spare, held = local_like(shared, 1, width)[0], (0, 0)
            ring = Ring(now, before, np.zeros(slots, np.float32), slots - 1, layer, spare)
            inputs, rows = Layer(now, now, 0, np.ones(1, np.float32)), slots_of(words, slots)

        slope = (last_rate - first_rate) / max(len(examples), 1)
        stopped_at = 0
        for e in range(first_step, len(examples)):
            if must_stop(e, BURST, peaks, peak_shares):
                stopped_at = e
                break
            example, rate = example_at(examples, e), first_rate + slope * e
            rounding = rounding_at(e, BURST, units, peaks)
            if bags is not None:
                held = hold_window(ring, held, example, words, bags, tile == 1, rounding)  # type: ignore[arg-type]
            first_tag = examples[e, TAGS_FIRST] if tagged else 0
            stop_tag = examples[e, TAGS_STOP] if tagged else 0
            context = Context(inputs, words, rows, example, first_tag, stop_tag)
            targets = Targets(
                shared=outputs,
                private=own_outputs,
                paces=output_paces,
                first_pace=len(private_outputs),
                is_paced=not skipgram,
                decisions=decisions,
                start=starts[e],
                stop=starts[e + 1],
            )
            if skipgram:
                skipgram_step(batch, context, targets, rate, tile, half_tile, rounding)
            else:
                cbow_step(
                    batch, context, ring, mean, tallies, targets, rate, tile, half_tile, rounding
                )

        if bags is not None:
            empty_ring(ring, held, words, bags, rounding_at(len(examples), BURST, units, peaks))  # type: ignore[arg-type]
        report_peaks(peaks, peak_shares)
        return -log_likelihood(product), stopped_at

    return train
