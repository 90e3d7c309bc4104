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

from wordkin.core.types import Floats, Ids
from wordkin.kernels.bags import BagTable, compose, fetch_list, scatter
from wordkin.kernels.block_plan import INPUTS, MAX_CONTEXT
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import (
    MAX_LOGIT,
    ColumnBlock,
    Matrix,
    Pack,
    RowList,
    Rows,
    dot,
    log,
    sigmoid,
)
from wordkin.kernels.rows import Layer, add, clear, copy, pace_of, row_of
from wordkin.kernels.simd import (
    FEW,
    LANES,
    add_at,
    align_stack,
    as_matrix,
    block,
    column_of,
    first_lane,
    last_block,
    local_matrix,
    prefetch,
    prefetch_item,
    row_list,
    row_range,
    spread,
    sum_lanes,
    sum_registers,
    take,
    transposed,
    zeros,
    zeros_like,
)
from wordkin.kernels.windows import CENTRE, FIRST, SIZE

# A product is summed in registers: so many of its rows, by so many of its columns.
NOISE_TILE, INPUT_TILE, COLUMNS = 6, 4, 2 * LANES
INPUT_COLUMNS = min(INPUTS, COLUMNS)
MAX_NOISE = 48  # words a step; a block that needs more takes several steps
SCRATCH_ROWS = 3 * INPUTS
MARKS = 1 << 12
AHEAD = 5  # a block's context words reach about so far past its inputs


class Step(NamedTuple):
    """Input b is the centre of `windows[b]`, a window of `words`."""

    words: Ids
    windows: Ids
    h: Matrix
    errors: Matrix


class Noise(NamedTuple):
    words: Ids
    u: RowList
    paces: Floats
    g: Floats  # a row for each noise word and a column for each input: first W, and then G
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
            if bags is None:
                add(row_of(inputs, word), pace_of(inputs, word), step.errors[b])
            else:
                copy(spare, step.errors[b])
                scatter(spare, bags, inputs, word, _centre(step.words, later, b, 0))


@inline
def _context_gradients(
    step: Step, shared: Matrix, private: Matrix, contexts: Ids, rate: float, pulls: Floats
) -> float:
    """pulls = rate * (1 - sigmoid(h . u)), window after window. Returns the log-likelihood.

    A window is taken whole, and its centre's place is then given a logit that pulls nothing.
    """
    row, at = as_matrix(pulls, LANES)[0], 0
    for b in range(INPUTS):
        window, h = step.windows[b], step.h[b]
        for k in range(0, window[SIZE] + 1, FEW):
            u = take(shared, private, contexts, window[FIRST] + k, FEW)
            row[block(at + k, FEW)] = dot(h, u)
        pulls[np.uint64(at + min(max(window[CENTRE] - window[FIRST], 0), window[SIZE]))] = MAX_LOGIT
        at += window[SIZE] + 1
    row[at], likelihood = zeros(row) + MAX_LOGIT, zeros(row)
    for k in range(0, at, LANES):
        p = sigmoid(row[k])
        likelihood += log(p)
        row[k] = rate * (1.0 - p)
    return first_lane(sum_lanes(likelihood))


@inline
def _context(step: Step, b: int, i: int) -> tuple[int, int]:
    """Input b's context word i, and its place in the window."""
    first = step.windows[b, FIRST]
    place = i + (first + i >= step.windows[b, CENTRE])
    return step.words[np.uint64(first + place)], place


@inline
def _weigh_noise(step: Step, noise: Noise, weight: np.float32) -> None:
    """W = weight * c."""
    g = as_matrix(noise.g, INPUTS)
    for b in range(INPUTS):
        noise.g[0, b] = weight * np.float32(step.windows[b, SIZE])
    for m in range(len(noise.words)):
        copy(g[m], g[0])


@inline
def _spare_targets(step: Step, b: int, noise: Noise, weight: np.float32) -> None:
    """As in the textbook, a word is no noise for a pair whose target it is."""
    for i in range(step.windows[b, SIZE]):
        word, _ = _context(step, b, i)
        if noise.marks[_mark(word)]:
            for m in range(len(noise.words)):
                noise.g[m, b] -= weight * np.float32(noise.words[m] == word)


@inline
def _meet_contexts(
    step: Step, outputs: Layer, pulls: Floats, row: Rows, noise: Noise, weight: np.float32
) -> None:
    """error = the sum of g u, and u += g h. `row` holds the one and then the other in registers."""
    at = 0
    for b in range(INPUTS):
        size, marks = step.windows[b, SIZE], 0
        clear(row)
        for i in range(size):
            word, place = _context(step, b, i)
            add(row, pulls[np.uint64(at + place)], row_of(outputs, word))
            marks += noise.marks[_mark(word)]
        copy(step.errors[b], row)
        copy(row, step.h[b])
        for i in range(size):
            word, place = _context(step, b, i)
            add(row_of(outputs, word), pulls[np.uint64(at + place)] * pace_of(outputs, word), row)
        if marks:
            _spare_targets(step, b, noise, weight)
        at += size + 1


@inline
def _noise_gradients(h: Matrix, h_t: Matrix, noise: Noise, rate: float) -> float:
    """G = rate * W * (0 - sigmoid(U @ H.T)). Returns the log-likelihood."""
    for b in range(0, INPUTS, FEW):
        for column in range(0, h.width, FEW):
            square = row_range(h, b, FEW)[block(column, FEW)]
            row_range(h_t, column, FEW)[block(b, FEW)] = transposed(square)

    g = as_matrix(noise.g, INPUTS)
    likelihood = zeros_like(g[0][block(0, INPUT_COLUMNS)])
    for m in range(0, len(noise.words), NOISE_TILE):
        u, tile = row_range(noise.u, m, NOISE_TILE), row_range(g, m, NOISE_TILE)
        for b in range(0, INPUTS, INPUT_COLUMNS):
            inputs = block(b, INPUT_COLUMNS)
            logits = zeros_like(tile[inputs])
            for column in range(h.width):
                logits += column_of(u, column, logits) * h_t[column][inputs]
            weights, q = tile[inputs], sigmoid(0.0 - logits)
            likelihood += sum_registers(weights * log(q))
            tile[inputs] = (rate * weights) * (q - 1.0)
    g_row = h_t[0]  # spent, and wide enough to sum the lanes through
    g_row[block(0, INPUT_COLUMNS)], total = likelihood, zeros(g_row)
    for b in range(0, INPUT_COLUMNS, LANES):
        total += g_row[b]
    return first_lane(sum_lanes(total))


@inline
def _meet_noise(step: Step, noise: Noise, columns: ColumnBlock, upcoming: Upcoming) -> None:
    """E += G.T @ U and U += G @ H, in these columns."""
    g, paces = as_matrix(noise.g, INPUTS), as_matrix(noise.paces, FEW)[0]
    for b in range(0, INPUTS, INPUT_TILE):
        prefetch(row_range(upcoming.inputs, b, INPUT_TILE), columns)
        prefetch(row_range(upcoming.contexts, b, INPUT_TILE), columns)
        errors = row_range(step.errors, b, INPUT_TILE)
        total: Pack = errors[columns]
        for m in range(len(noise.words)):
            total += spread(g[m], b, total) * noise.u[m][columns]
        errors[columns] = total

    for m in range(0, len(noise.words), NOISE_TILE):
        prefetch(row_range(upcoming.noise, m, NOISE_TILE), columns)
        u = row_range(noise.u, m, NOISE_TILE)
        change = zeros_like(u[columns])
        for b in range(INPUTS):
            change += column_of(row_range(g, m, NOISE_TILE), b, change) * step.h[b][columns]
        add_at(u, columns, spread(paces, m, change) * change)


@cache
def block_kernel(width: int) -> Callable[..., float]:
    """The loop over a chunk's blocks, compiled for one row width."""

    @entry_point
    def train(
        words: Ids,
        blocks: Ids,
        contexts: Ids,
        noise_words: Ids,
        negative: int,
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
        """`noise_words` has a row for each step. Each block takes the same number of steps."""
        align_stack()
        own_inputs, own = as_matrix(private_inputs, width), as_matrix(private_outputs, width)
        inputs = Layer(as_matrix(input_rows, width), own_inputs, len(private_inputs), input_paces)
        copies, paces = as_matrix(private_outputs[1:], width), output_paces[len(private_outputs) :]
        outputs = Layer(as_matrix(output_rows, width), copies, len(private_outputs) - 1, paces)

        h, errors = as_matrix(scratch, width), as_matrix(scratch[INPUTS:], width)
        h_t, error = as_matrix(scratch[2 * INPUTS :], INPUTS), local_matrix(1, width)[0]
        pulls = np.zeros(INPUTS * (MAX_CONTEXT + 1) + 2 * LANES, np.float32)
        u, g = row_list(MAX_NOISE, width), np.zeros((MAX_NOISE, INPUTS), np.float32)
        noise_paces, marks = np.zeros(MAX_NOISE, np.float32), np.zeros(MARKS, np.uint8)
        upcoming = Upcoming(
            row_list(INPUTS, width), row_list(INPUTS, width), row_list(MAX_NOISE, width)
        )

        turns = len(noise_words) // len(blocks)  # the steps of one block
        noise_count = noise_words.shape[1]
        steps = (len(blocks) - 1) * turns
        weight = np.float32(negative / (turns * noise_count))
        slope, likelihood = (last_rate - first_rate) / max(steps, 1), 0.0
        for s in range(steps):
            step, rate = Step(words, blocks[s // turns], h, errors), first_rate + slope * s
            noise = Noise(noise_words[s], u, noise_paces, g, marks)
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
            of_contexts = _context_gradients(
                step, outputs.shared, own, contexts, rate / turns, pulls
            )
            _weigh_noise(step, noise, weight)
            _meet_contexts(step, outputs, pulls, error, noise, weight)
            likelihood += of_contexts / turns + _noise_gradients(h, h_t, noise, rate)
            for column in range(0, width - COLUMNS, COLUMNS):
                _meet_noise(step, noise, block(column, COLUMNS), upcoming)
            _meet_noise(step, noise, last_block(error, COLUMNS), upcoming)
            _scatter(step, later, inputs, bags, error)
            for word in noise.words:
                marks[_mark(word)] = 0

        return -likelihood

    return train
