"""Skip-gram with negative sampling, a block of inputs at a time.

An input with c context words needs `negative` * c noise words, and any will do. So all the inputs
H of a block meet the same M noise words U, each with the weight W = `negative` * c / M. The
expected gradient is the textbook's, and the logistic step is three small matrix products:

    G = rate * W * (0 - sigmoid(U @ H.T));   E += G.T @ U;   U += G @ H

Each input also meets its own context words, with the label 1. Its row is read once, by `_gather`,
and written once, by `_scatter`: nothing else knows which rows an input stands for.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats, Ids, Values
from wordkin.kernels.bags import BagTable, compose, fetch_list, scatter
from wordkin.kernels.block_plan import INPUTS, MAX_CONTEXT
from wordkin.kernels.fixed_point import (
    OF_CHANGES,
    OF_OUTPUTS,
    PEAKS,
    ColumnBlock,
    Matrix,
    Pack,
    Rounding,
    RowList,
    Rows,
    Units,
    as_logits,
    clear_peaks,
    finish_error,
    for_outputs,
    must_stop,
    report_peaks,
    rounding_at,
    watch_rows,
)
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import MAX_LOGIT, dot, log, sigmoid
from wordkin.kernels.rows import Layer, copy, move_input, pace_of, row_of
from wordkin.kernels.simd import (
    FEW,
    LANES,
    add_at,
    align_stack,
    as_factors,
    as_matrix,
    block,
    column_of,
    first_lane,
    full_product,
    last_block,
    local_like,
    local_matrix,
    prefetch,
    prefetch_item,
    row_list,
    row_range,
    spread,
    sum_lanes,
    sum_registers,
    transposed,
    watch,
    zeros,
    zeros_like,
)
from wordkin.kernels.windows import CENTRE, FIRST, SIZE

# A product is summed in registers: so many of its rows, by so many of its columns.
NOISE_TILE, CONTEXT_TILE = 6, 4  # rows, for the logits
if LANES == 16:
    SIGMOID_TILE, ERROR_TILE, CHANGE_TILE, COLUMNS = 6, 4, 6, 2 * LANES
else:
    SIGMOID_TILE, ERROR_TILE, CHANGE_TILE, COLUMNS = 2, 2, 2, 4 * LANES
ERROR_COLUMNS = 7 * LANES  # of one input's error, while its context words pass
PAIRS = INPUTS * MAX_CONTEXT + LANES  # of a step at most, and room for a vector that overshoots
MAX_NOISE = 48  # words a step; a block that needs more takes several steps
SCRATCH_ROWS = 3 * INPUTS
BURST = 1  # of steps that are watched
MARKS = 1 << 12
AHEAD = 5  # a block's context words reach about so far past its inputs


class Step(NamedTuple):
    """Input b is the centre of `windows[b]`, a window of `words`."""

    words: Ids
    windows: Ids
    h: Matrix
    errors: Matrix
    rounding: Rounding


class Contexts(NamedTuple):
    """An entry for each context word of a step, window after window."""

    u: RowList
    paces: Floats
    logits: Rows
    g: Rows
    paced_g: Rows


class Noise(NamedTuple):
    words: Ids
    u: RowList
    paces: Floats
    weights: Floats  # W. These three have a row for each noise word and a column for each input
    g: Matrix
    paced_g: Matrix
    marks: NDArray[np.uint8]  # by its low bits, whether a word may be among these


class Upcoming(NamedTuple):
    """The next step's rows, which are fetched during this one's products."""

    inputs: RowList
    contexts: RowList
    noise: RowList


@inline
def _centre(words: Ids, windows: Ids, b: int, ahead: int) -> int:
    return max(words[np.uint64(min(windows[np.uint64(b), CENTRE] + ahead, len(words) - 1))], 0)


@inline
def _mark(word: int) -> np.uint64:
    return np.uint64(word & (MARKS - 1))


@inline
def _gather(step: Step, later: Ids, inputs: Layer, bags: BagTable | None, spare: Rows) -> None:
    for b in range(INPUTS):
        word = _centre(step.words, step.windows, b, 0)
        if bags is None:
            copy(step.h[b], row_of(inputs, word))
        else:
            soon = _centre(step.words, later, b, 0)
            fetch_list(bags, soon, _centre(step.words, later, b, INPUTS))
            compose(step.h[b], spare, bags, inputs, word)


@inline
def _scatter(step: Step, later: Ids, inputs: Layer, bags: BagTable | None, spare: Rows) -> None:
    for b in range(INPUTS):
        if step.windows[b, SIZE]:
            word = _centre(step.words, step.windows, b, 0)
            copy(spare, step.errors[b])
            finish_error(spare, step.rounding)
            if bags is None:
                move_input(row_of(inputs, word), pace_of(inputs, word), spare, step.rounding)
            else:
                scatter(spare, bags, inputs, word, _centre(step.words, later, b, 0), step.rounding)


@inline
def _context(step: Step, b: int, i: int) -> int:
    """Input b's context word i."""
    position = step.windows[b, FIRST] + i
    return step.words[np.uint64(position + (position >= step.windows[b, CENTRE]))]


@inline
def _weigh_noise(step: Step, noise: Noise, weight: np.float32) -> None:
    """W = weight * c."""
    weights = as_matrix(noise.weights, INPUTS)
    for b in range(INPUTS):
        noise.weights[0, b] = weight * np.float32(step.windows[b, SIZE])
    for m in range(len(noise.words)):
        copy(weights[m], weights[0])


@inline
def _spare_targets(step: Step, b: int, noise: Noise, weight: np.float32) -> None:
    """As in the textbook, a word is no noise for a pair whose target it is."""
    for i in range(step.windows[b, SIZE]):
        word = _context(step, b, i)
        if noise.marks[_mark(word)]:
            for m in range(len(noise.words)):
                noise.weights[m, b] -= weight * np.float32(noise.words[m] == word)


@inline
def _list_contexts(
    step: Step, outputs: Layer, contexts: Contexts, noise: Noise, weight: np.float32
) -> None:
    at = 0
    for b in range(INPUTS):
        marks = 0
        for i in range(step.windows[b, SIZE]):
            word = _context(step, b, i)
            contexts.u[at] = row_of(outputs, word)
            contexts.paces[np.uint64(at)] = pace_of(outputs, word)
            marks += noise.marks[_mark(word)]
            at += 1
        if marks:
            _spare_targets(step, b, noise, weight)


@inline
def _context_gradients(step: Step, contexts: Contexts, rate: float) -> float:
    """g = rate * (1 - sigmoid(h . u)). Returns the log-likelihood."""
    logits, paces, count = contexts.logits, as_matrix(contexts.paces, LANES)[0], 0
    for b in range(INPUTS):
        size = step.windows[b, SIZE]
        for at in range(count, count + size, CONTEXT_TILE):
            u = row_range(contexts.u, at, CONTEXT_TILE)
            logits[block(at, FEW)] = dot(step.h[b], u, step.rounding)
        count += size

    logits[count], likelihood = zeros(logits) + MAX_LOGIT, zeros(logits)  # these add no loss
    for at in range(0, count, LANES):
        p = sigmoid(logits[at])
        likelihood += log(p)
        g = rate * step.rounding.units.gain * (1.0 - p)
        contexts.g[at] = as_factors(g, step.h)
        contexts.paced_g[at] = as_factors(paces[at] * g, step.h)
    return first_lane(sum_lanes(likelihood))


@inline
def _meet_contexts(step: Step, contexts: Contexts, columns: ColumnBlock) -> None:
    """error = the sum of g u, and u += g h, in these columns."""
    at = 0
    for b in range(INPUTS):
        h, error = step.h[b], zeros_like(step.h[b][columns])
        for _ in range(step.windows[b, SIZE]):
            u, g = contexts.u[at], spread(contexts.g, at, error)
            paced_g = spread(contexts.paced_g, at, error)
            error += g * u[columns]
            add_at(u, columns, for_outputs(paced_g * h[columns], step.rounding))
            at += 1
        step.errors[b][columns] = error


@inline
def _noise_gradients(
    step: Step, h_t: Matrix, logits: Matrix, noise: Noise, rate: float, columns: int
) -> float:
    """G = rate * W * (0 - sigmoid(U @ H.T)). Returns the log-likelihood.

    Only so many `columns` of a row are not padding.
    """
    for b in range(0, INPUTS, FEW):
        for column in range(0, step.h.width, FEW):
            square = row_range(step.h, b, FEW)[block(column, FEW)]
            row_range(h_t, column, FEW)[block(b, FEW)] = transposed(square)

    inputs = block(0, INPUTS)
    for m in range(0, len(noise.words), NOISE_TILE):
        u = row_range(noise.u, m, NOISE_TILE)
        products = zeros_like(full_product(u[inputs], h_t[0][inputs]))
        for column in range(columns):
            products += full_product(column_of(u, column, products), h_t[column][inputs])
        row_range(logits, m, NOISE_TILE)[inputs] = as_logits(products, step.rounding)

    all_weights, paces = as_matrix(noise.weights, INPUTS), as_matrix(noise.paces, FEW)[0]
    likelihood = zeros_like(logits[0][inputs])
    for m in range(0, len(noise.words), SIGMOID_TILE):
        weights = row_range(all_weights, m, SIGMOID_TILE)[inputs]
        q = sigmoid(0.0 - row_range(logits, m, SIGMOID_TILE)[inputs])
        likelihood += sum_registers(weights * log(q))
        g = (rate * step.rounding.units.gain * weights) * (q - 1.0)
        paced_g = spread(paces, m, g) * g
        row_range(noise.g, m, SIGMOID_TILE)[inputs] = as_factors(g, step.h)
        row_range(noise.paced_g, m, SIGMOID_TILE)[inputs] = as_factors(paced_g, step.h)
    return first_lane(sum_lanes(likelihood))


@inline
def _meet_noise(step: Step, noise: Noise, columns: ColumnBlock, upcoming: Upcoming) -> None:
    """E += G.T @ U and U += G @ H, in these columns."""
    for b in range(0, INPUTS, ERROR_TILE):
        prefetch(row_range(upcoming.inputs, b, ERROR_TILE), columns)
        prefetch(row_range(upcoming.contexts, b, ERROR_TILE), columns)
        errors = row_range(step.errors, b, ERROR_TILE)
        total: Pack = errors[columns]
        for m in range(len(noise.words)):
            total += spread(noise.g[m], b, total) * noise.u[m][columns]
        errors[columns] = total

    for m in range(0, len(noise.words), CHANGE_TILE):
        prefetch(row_range(upcoming.noise, m, CHANGE_TILE), columns)
        u, g = row_range(noise.u, m, CHANGE_TILE), row_range(noise.paced_g, m, CHANGE_TILE)
        change = zeros_like(u[columns])
        for b in range(INPUTS):
            change += column_of(g, b, change) * step.h[b][columns]
        watch(step.rounding.peaks[OF_CHANGES], change)
        add_at(u, columns, for_outputs(change, step.rounding))


@inline
def _watch_outputs(step: Step, contexts: Contexts, noise: Noise) -> None:
    at = 0
    for b in range(INPUTS):
        for _ in range(step.windows[b, SIZE]):
            watch_rows(contexts.u[at], OF_OUTPUTS, step.rounding)
            at += 1
    for m in range(len(noise.words)):
        watch_rows(noise.u[m], OF_OUTPUTS, step.rounding)


@cache
def block_kernel(width: int) -> Callable[..., tuple[float, int]]:
    """The loop over a chunk's blocks, compiled for one row width.

    It returns the loss, and the step that it had to stop before, or 0.
    """

    @entry_point
    def train(
        words: Ids,
        blocks: Ids,
        noise_words: Ids,
        negative: int,
        columns: int,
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
        """`noise_words` has a row for each step. Each block takes the same number of steps."""
        align_stack()
        own_inputs = as_matrix(private_inputs, width)
        inputs = Layer(as_matrix(input_rows, width), own_inputs, len(private_inputs), input_paces)
        copies, paces = as_matrix(private_outputs[1:], width), output_paces[len(private_outputs) :]
        outputs = Layer(as_matrix(output_rows, width), copies, len(private_outputs) - 1, paces)

        h, errors = as_matrix(scratch, width), as_matrix(scratch[INPUTS:], width)
        h_t, error = as_matrix(scratch[2 * INPUTS :], INPUTS), local_like(h, 1, width)[0]
        contexts = Contexts(
            u=row_list(h, PAIRS),
            paces=np.zeros(PAIRS, np.float32),
            logits=local_matrix(1, PAIRS)[0],
            g=local_like(h, 1, PAIRS)[0],
            paced_g=local_like(h, 1, PAIRS)[0],
        )
        for at in range(PAIRS):  # a tile reads past the last context word
            contexts.u[at] = as_matrix(private_outputs, width)[0]
        logits = local_matrix(MAX_NOISE, INPUTS)
        u, weights = row_list(h, MAX_NOISE), np.zeros((MAX_NOISE, INPUTS), np.float32)
        g, paced_g = local_like(h, MAX_NOISE, INPUTS), local_like(h, MAX_NOISE, INPUTS)
        noise_paces, marks = np.zeros(MAX_NOISE, np.float32), np.zeros(MARKS, np.uint8)
        upcoming = Upcoming(row_list(h, INPUTS), row_list(h, INPUTS), row_list(h, MAX_NOISE))
        peaks = local_matrix(PEAKS, LANES)
        clear_peaks(peaks)

        turns = len(noise_words) // len(blocks)  # the steps of one block
        noise_count = noise_words.shape[1]
        steps = (len(blocks) - 1) * turns
        weight = np.float32(negative / (turns * noise_count))
        slope, likelihood = (last_rate - first_rate) / max(steps, 1), 0.0
        stopped_at = 0
        for s in range(first_step, steps):
            if must_stop(s, BURST, peaks, peak_shares):
                stopped_at = s
                break
            rate = first_rate + slope * s
            step = Step(words, blocks[s // turns], h, errors, rounding_at(s, BURST, units, peaks))
            noise = Noise(noise_words[s], u, noise_paces, weights, g, paced_g, marks)
            later = blocks[(s + 1) // turns]
            for b in range(INPUTS):
                word, context = _centre(words, later, b, 0), _centre(words, later, b, AHEAD)
                upcoming.inputs[b] = row_of(inputs, word)
                upcoming.contexts[b] = row_of(outputs, context)
                prefetch_item(input_paces, word)
                prefetch_item(paces, context)
            for m in range(noise_count):
                word, next_word = noise.words[m], noise_words[s + 1, m]
                u[m], noise_paces[m] = row_of(outputs, word), pace_of(outputs, word)
                upcoming.noise[m], marks[_mark(word)] = row_of(outputs, next_word), 1
                prefetch_item(paces, next_word)

            _gather(step, later, inputs, bags, error)
            _weigh_noise(step, noise, weight)
            _list_contexts(step, outputs, contexts, noise, weight)
            likelihood += _context_gradients(step, contexts, rate / turns) / turns
            for column in range(0, width - ERROR_COLUMNS, ERROR_COLUMNS):
                _meet_contexts(step, contexts, block(column, ERROR_COLUMNS))
            _meet_contexts(step, contexts, last_block(error, ERROR_COLUMNS))
            likelihood += _noise_gradients(step, h_t, logits, noise, rate, columns)
            for column in range(0, width - COLUMNS, COLUMNS):
                _meet_noise(step, noise, block(column, COLUMNS), upcoming)
            _meet_noise(step, noise, last_block(error, COLUMNS), upcoming)
            _scatter(step, later, inputs, bags, error)
            if step.rounding.watches_rows:
                _watch_outputs(step, contexts, noise)
            for word in noise.words:
                marks[_mark(word)] = 0

        report_peaks(peaks, peak_shares)
        return -likelihood, stopped_at

    return train
