"""The one logistic step that every model takes.

An input vector h and an output vector u predict a label y with p = sigmoid(h . u). The
log-likelihood is L = y log p + (1 - y) log(1 - p), and since sigmoid' = p (1 - p),

    dL/dh = (y - p) u        dL/du = (y - p) h

So gradient ascent at rate a is:   g = a (y - p);   error += g u;   u += g h
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordkin.kernels.jit import inline
from wordkin.kernels.simd import (
    BLOCK,
    FEW,
    LANES,
    add_at,
    block,
    exponent,
    last_block,
    mantissa,
    maximum,
    minimum,
    prefetch,
    spread,
    starts_line,
    sum_lanes,
    sum_registers,
    zeros,
)

# Values of simd.py's types, which exist only in compiled code.
Pack: TypeAlias = Any
Rows: TypeAlias = Any
RowList: TypeAlias = Any
ColumnBlock: TypeAlias = Any
Matrix: TypeAlias = Any

MAX_LOGIT = 15.0  # beyond this, float32 rounds the sigmoid to 1
LOG_2 = math.log(2)
# How a tile's change reaches the outputs. Where no row is in it twice, it need not be added.
ADDED, STORED, FROZEN = range(3)


class InputBatch(NamedTuple):
    """The inputs `h[first:stop]`. Input i's error, times `shares[i]`, is added to `errors[i]`."""

    first: int
    stop: int
    h: Matrix
    errors: RowList
    shares: NDArray[np.float32] | tuple[np.float32]
    g: Matrix  # room for the gradients, one row for each input
    paced_g: Matrix  # for the same times the outputs' paces; `g` itself where those are all 1
    likelihood: Matrix  # of all decisions so far
    writing: int  # ADDED, STORED or FROZEN


@inline
def part_of_batch(batch: InputBatch, first: int, stop: int) -> InputBatch:
    return InputBatch(
        first=first,
        stop=stop,
        h=batch.h,
        errors=batch.errors,
        shares=batch.shares,
        g=batch.g,
        paced_g=batch.paced_g,
        likelihood=batch.likelihood,
        writing=batch.writing,
    )


@inline
def exp_minus(x: Pack) -> Pack:
    """exp(-x) = exp(t)^32 with t = -x / 32, by a Taylor series for exp(t)."""
    t = minimum(maximum(x, -MAX_LOGIT), MAX_LOGIT) * (-1 / 32)
    power = (1.0 + t) + (t * t) * (1 / 2 + t * (1 / 6))
    for _ in range(5):
        power *= power
    return power


@inline
def sigmoid(x: Pack) -> Pack:
    """Within 1e-5."""
    return 1.0 / (1.0 + exp_minus(x))


@inline
def log(x: Pack) -> Pack:
    """Within 2e-5, by log m = 2 artanh(z) with z = (m - 1) / (m + 1), for x = m * 2^e."""
    z = (mantissa(x) - 1.0) / (mantissa(x) + 1.0)
    zz = z * z
    return exponent(x) * LOG_2 + z * (2.0 + zz * (2 / 3 + zz * (2 / 5 + zz * 0.3125)))


@inline
def clear_likelihood(likelihood: Matrix) -> None:
    """A product too small for a float, in each lane: row 0 times 2 to the power of row 1."""
    likelihood[0][0], likelihood[1][0] = zeros(likelihood[0]) + 1.0, zeros(likelihood[0])


@inline
def log_likelihood(likelihood: NDArray[np.float32]) -> float:
    total = 0.0
    for lane in range(FEW):
        total += math.log(np.float64(likelihood[0, lane])) + likelihood[1, lane] * LOG_2
    return total


@inline
def _update(batch: InputBatch, u: Rows, columns: ColumnBlock, upcoming: Rows) -> None:
    """These columns of u stay in registers while all the inputs pass."""
    if starts_line(columns):
        prefetch(upcoming, columns)
    old = moved = u[columns]
    for i in range(batch.first, batch.stop):
        g, paced_g = spread(batch.g[i], 0, moved), spread(batch.paced_g[i], 0, moved)
        error, share = batch.errors[i], batch.shares[np.uint64(i)]
        error[columns] += share * sum_registers(g * moved)  # error += g u
        moved += paced_g * batch.h[i][columns]  # u += g h
    if batch.writing == STORED:
        u[columns] = moved
    elif batch.writing == ADDED:
        add_at(u, columns, moved - old)


@inline
def dot(h: Rows, u: Rows) -> Pack:
    """Lane k is h . u[k]."""
    products = zeros(u)
    for column in range(0, u.width, LANES):
        products += h[column] * u[column]
    return sum_lanes(products)


@inline
def take_step(batch: InputBatch, u: Rows, upcoming: Rows) -> None:
    """error += g u and u += g h, with the batch's g."""
    for column in range(0, u.width - BLOCK, BLOCK):
        _update(batch, u, block(column, BLOCK), upcoming)
    _update(batch, u, last_block(u, BLOCK), upcoming)


@inline
def logistic_step(
    batch: InputBatch, u: Rows, paces: Pack, y: Pack, live: Pack, rate: float, upcoming: Rows
) -> None:
    """Regress a batch of inputs against a tile of outputs `u`.

    Lane k of `paces`, `y` and `live` belongs to output k: its pace multiplies its change, and
    `live` is 0 for mere padding. The `upcoming` rows are fetched while this goes on.

    Every g comes from the old h and u, so that the sigmoids do not wait for one another. The
    updates then go input by input, as in the textbook: each error sees u moved by the inputs before
    it. That draws the words of one window together, and graph walks measurably need it.
    """
    g = batch.g
    for i in range(batch.first, batch.stop):
        g[i][0] = dot(batch.h[i], u)

    likelihood = batch.likelihood[0][0]
    for i in range(batch.first, batch.stop):  # g = a (y - p)
        residual = live * (y - sigmoid(g[i][0]))
        likelihood *= minimum(1.0 - residual, 1.0 + residual)
        g[i][0] = gradient = rate * residual
        batch.paced_g[i][0] = paces * gradient
    batch.likelihood[0][0] = mantissa(likelihood)
    batch.likelihood[1][0] += exponent(likelihood)

    take_step(batch, u, upcoming)
