"""A classifier's training: CBOW, with a text's bag of rows for a context and labels for targets.

The tree, noise labels and one-against-all are lists of logistic decisions. The softmax differs in
p alone, which is exp(h . u) over its sum for all labels. The step is still g = a (y - p).
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from wordkin.core.types import Floats, Ids
from wordkin.kernels.bags import BagTable, compose, scatter
from wordkin.kernels.fixed_point import Rounding, no_rounding
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import (
    ADDED,
    MAX_LOGIT,
    STORED,
    InputBatch,
    clear_likelihood,
    dot,
    exp_minus,
    log_likelihood,
    take_step,
)
from wordkin.kernels.objectives import OVERSHOOT, PADDING
from wordkin.kernels.rows import Layer, clear, copy
from wordkin.kernels.simd import (
    FEW,
    LANES,
    align_stack,
    as_matrix,
    bits_equal,
    block,
    first_lane,
    first_lanes,
    local_matrix,
    sum_lanes,
    take,
    zeros,
)
from wordkin.kernels.targets import TILE, Targets, half_of, predict_targets

_HALF_TILE = half_of(TILE)


@inline
def _softmax_step(
    batch: InputBatch, targets: Targets, own: Ids, room: Floats, rate: float, rounding: Rounding
) -> float:
    """The text's `own` labels share y = 1 equally. Returns the log-likelihood."""
    decisions, labels, row = targets.decisions, targets.stop, as_matrix(room, LANES)[0]
    for at in range(0, labels, FEW):
        u = take(targets.shared, targets.private, decisions, at, FEW)
        row[block(at, FEW)] = dot(batch.h[0], u, rounding)
    top, likelihood = room[0], 0.0
    for at in range(labels):
        top = max(top, room[np.uint64(at)])
    for label in own:
        likelihood += (room[np.uint64(label)] - top) / len(own)

    row[labels], odds = zeros(row) + (top - MAX_LOGIT), zeros(row)
    for at in range(0, labels, LANES):
        row[at] = exp_minus(top - row[at])
        odds += row[at]
    total = first_lane(sum_lanes(odds))

    for at in range(0, labels, TILE):
        u = take(targets.shared, targets.private, decisions, at, TILE)
        y, p = bits_equal(decisions, at, 1, 0) * (1 / len(own)), row[block(at, FEW)] * (1 / total)
        live = first_lanes(TILE) * (1.0 - bits_equal(decisions, at, -1, PADDING))
        batch.g[0][0] = rate * live * (y - p)
        take_step(batch, u, u, rounding)
    return likelihood - math.log(total)


@cache
def label_kernel(width: int, meets_all: bool, softmax: bool) -> Callable[..., float]:
    """The loop over some texts, compiled for one row width and one loss.

    Text t is bag t, and takes `listed[starts[t] : starts[t + 1]]`: its decisions, or, if it
    `meets_all` labels, its own among them.
    """
    writing = STORED if meets_all else ADDED

    @entry_point
    def train(
        rates: Floats,
        listed: Ids,
        starts: Ids,
        bags: BagTable,
        input_rows: Floats,
        output_rows: Floats,
        spare_row: Floats,
    ) -> float:
        align_stack()
        shared = as_matrix(input_rows, width)
        inputs = Layer(shared, shared, 0, bags.paces)
        outputs, spare = as_matrix(output_rows, width), as_matrix(spare_row, width)
        h, errors, total = local_matrix(1, width), local_matrix(1, width), local_matrix(1, width)[0]
        g, product = local_matrix(1, FEW), np.empty((2, FEW), np.float32)
        likelihood = as_matrix(product, FEW)
        clear_likelihood(likelihood)
        batch = InputBatch(0, 1, h, errors, g, g, g, likelihood, writing)
        rounding = no_rounding(g)

        labels = len(output_rows) if meets_all else 0
        of_softmax = 0.0
        everything = np.full(labels + OVERSHOOT, PADDING, np.int32)
        room = np.zeros(labels + OVERSHOOT, np.float32)
        for label in range(labels):
            everything[label] = 2 * label + 1

        for text in range(len(rates)):
            first, stop, rate = starts[text], starts[text + 1], rates[text]
            compose(h[0], total, bags, inputs, text)
            clear(errors[0])
            if meets_all:
                own = listed[first:stop]
                targets = Targets(outputs, spare, rates, 0, False, everything, 0, labels)
                for label in own:
                    everything[label] -= 1
                if softmax:
                    of_softmax += _softmax_step(batch, targets, own, room, rate, rounding)
                else:
                    predict_targets(batch, targets, rate, TILE, TILE, rounding)
                for label in own:
                    everything[label] += 1
            else:
                targets = Targets(outputs, spare, rates, 0, False, listed, first, stop)
                predict_targets(batch, targets, rate, TILE, _HALF_TILE, rounding)
            copy(total, errors[0])
            scatter(total, bags, inputs, text, min(text + 1, len(rates) - 1), rounding)
        return -log_likelihood(product) - of_softmax

    return train
