"""The one logistic step that every model takes.

An input vector h and an output vector u predict a label y with p = sigmoid(h . u). The
log-likelihood is L = y log p + (1 - y) log(1 - p), and since sigmoid' = p (1 - p),

    dL/dh = (y - p) u        dL/du = (y - p) h

So gradient ascent at rate a is:   g = a (y - p);   error += g u;   u += g h
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.jit import inline
from wordkin.kernels.simd import (
    FLOATS_PER_LINE,
    LANES,
    add_at,
    exponent,
    mantissa,
    maximum,
    minimum,
    prefetch,
    spread,
    sum_lanes,
    sum_registers,
    zeros,
)

Pack = Rows = Matrix = Any  # see simd.py

MAX_LOGIT = 15.0  # beyond this, float32 rounds the sigmoid to 1


class Batch(NamedTuple):
    """Input i is `h[i]`. Its error is added to `errors[rows[i]]`, times that row's lock factor."""

    size: int
    h: Matrix
    errors: Matrix
    rows: NDArray[np.int32]
    locks: NDArray[np.float32]
    g: Matrix  # room for the gradients, one register for each input


@inline
def lock_factor(locks: NDArray[np.float32], row: int) -> np.float32:
    """0 for a frozen row and 1 for a free one. A single factor stands for every row."""
    return locks[np.uint64(min(row, len(locks) - 1))]  # type: ignore[no-any-return]


@inline
def _error_of(batch: Batch, i: int) -> tuple[Rows, np.float32]:
    return batch.errors[batch.rows[i]], lock_factor(batch.locks, batch.rows[i])


@inline
def sigmoid(x: Pack) -> Pack:
    """Within 1e-5, by exp(-x) = exp(t)^32 with t = -x / 32 and a Taylor series for exp(t)."""
    t = minimum(maximum(x, -MAX_LOGIT), MAX_LOGIT) * (-1 / 32)
    power = (1.0 + t) + (t * t) * (1 / 2 + t * (1 / 6))
    for _ in range(5):
        power *= power
    return 1.0 / (1.0 + power)


@inline
def log(x: Pack) -> Pack:
    """Within 2e-5, by log(m 2^e) = e log 2 + log m and a least-squares fit for log m."""
    t = mantissa(x) - 1.0
    fit = 0.99933823 + t * (-0.4905889 + t * (0.28581523 + t * (-0.1319191 + t * 0.03050173)))
    return exponent(x) * math.log(2) + t * fit


@inline
def logistic_step(batch: Batch, u: Rows, y: Pack, live: Pack, rate: float, upcoming: Rows) -> Pack:
    """Regress a batch of inputs against a tile of outputs `u`, and return the log-likelihoods.

    Lane k of `y`, `live` and the result belongs to output k; `live` is 0 for mere padding. Every
    gradient is taken at the old h and u. The `upcoming` rows are fetched while this goes on.
    """
    h, g, columns = batch.h, batch.g, range(0, u.width, LANES)

    for i in range(batch.size):  # h . u
        products = zeros(u)
        for column in columns:
            products += h[i][column] * u[column]
        g[i][0] = sum_lanes(products)

    likelihood = zeros(g[0]) + 1.0
    for i in range(batch.size):  # g = a (y - p)
        residual = live * (y - sigmoid(g[i][0]))
        likelihood *= minimum(1.0 - residual, 1.0 + residual)
        g[i][0] = rate * residual

    for i in range(1, batch.size):  # error += g u
        g_i, (error, share) = spread(g[i], u), _error_of(batch, i)
        for column in columns:
            error[column] += share * sum_registers(g_i * u[column])

    # The first input's error rides along with the last pass, which is then all that CBOW needs.
    g_0, (error, share) = spread(g[0], u), _error_of(batch, 0)
    for column in columns:  # u += g h
        if column % FLOATS_PER_LINE == 0:
            prefetch(upcoming, column)
        error[column] += share * sum_registers(g_0 * u[column])
        change = g_0 * h[0][column]
        for i in range(1, batch.size):
            change += spread(g[i], u) * h[i][column]
        add_at(u, column, change)

    return log(likelihood)
