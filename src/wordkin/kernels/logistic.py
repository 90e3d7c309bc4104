"""The one logistic step that every model takes.

An input vector h and an output vector u predict a label y with p = sigmoid(h . u). The
log-likelihood is L = y log p + (1 - y) log(1 - p), and since sigmoid' = p (1 - p),

    dL/dh = (y - p) u        dL/du = (y - p) h

So gradient ascent at rate a is:   g = a (y - p);   error += g u;   u += g h
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.kernels.fixed_point import (
    OF_OUTPUTS,
    ColumnBlock,
    Matrix,
    Pack,
    Rounding,
    Rows,
    as_logits,
    for_outputs,
    watch_rows,
)
from wordkin.kernels.jit import inline
from wordkin.kernels.simd import (
    BLOCK,
    FEW,
    LANES,
    add_at,
    as_factors,
    block,
    exponent,
    full_product,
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

MAX_LOGIT = 15.0  # beyond this, float32 rounds the sigmoid to 1
LOG_2 = math.log(2)
# How a tile's change reaches the outputs. Where no row is in it twice, it need not be added.
ADDED, STORED, FROZEN = range(3)


class InputBatch(NamedTuple):
    """The inputs `h[first:stop]`. The other matrices also have a row for each input."""

    first: int
    stop: int
    h: Matrix
    errors: Matrix
    logits: Matrix  # always floats
    g: Matrix
    paced_g: Matrix  # g times the outputs' paces; `g` itself where those are all 1
    likelihood: Matrix  # of all decisions so far
    writing: int  # ADDED, STORED or FROZEN


@inline
def part_of_batch(batch: InputBatch, first: int, stop: int) -> InputBatch:
    return InputBatch(
        first=first,
        stop=stop,
        h=batch.h,
        errors=batch.errors,
        logits=batch.logits,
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
    """Within 2e-5, by a polynomial that is fitted to log m, for x = m * 2^e."""
    z = mantissa(x) - 1.0
    rest = 0.2866547 + z * (-0.1325734 + z * 0.0306676)
    return exponent(x) * LOG_2 + z * (0.9994045 + z * (-0.4910062 + z * rest))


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
def _update(
    batch: InputBatch, u: Rows, columns: ColumnBlock, upcoming: Rows, rounding: Rounding
) -> None:
    """These columns of u stay in registers while all the inputs pass."""
    if starts_line(columns):
        prefetch(upcoming, columns)
    old = moved = u[columns]
    for i in range(batch.first, batch.stop):
        g, paced_g = spread(batch.g[i], 0, moved), spread(batch.paced_g[i], 0, moved)
        batch.errors[i][columns] += sum_registers(g * moved)  # error += g u
        moved += for_outputs(paced_g * batch.h[i][columns], rounding)  # u += g h
    if batch.writing == STORED:
        u[columns] = moved
    elif batch.writing == ADDED:
        add_at(u, columns, moved - old)


@inline
def dot(h: Rows, u: Rows, rounding: Rounding) -> Pack:
    """Lane k is h . u[k]."""
    products = full_product(h[0], u[0])
    for column in range(LANES, u.width, LANES):
        products += full_product(h[column], u[column])
    return as_logits(sum_lanes(products), rounding)


@inline
def take_step(batch: InputBatch, u: Rows, upcoming: Rows, rounding: Rounding) -> None:
    """error += g u and u += g h, with the batch's g."""
    for column in range(0, u.width - BLOCK, BLOCK):
        _update(batch, u, block(column, BLOCK), upcoming, rounding)
    _update(batch, u, last_block(u, BLOCK), upcoming, rounding)
    if rounding.watches_rows:
        watch_rows(u, OF_OUTPUTS, rounding)


@inline
def logistic_step(
    batch: InputBatch,
    u: Rows,
    paces: Pack,
    y: Pack,
    live: Pack,
    rate: float,
    upcoming: Rows,
    rounding: Rounding,
) -> None:
    """Regress a batch of inputs against a tile of outputs `u`.

    Lane k of `paces`, `y` and `live` belongs to output k: its pace multiplies its change, and
    `live` is 0 for mere padding. The `upcoming` rows are fetched while this goes on.

    Every g comes from the old h and u, so that the sigmoids do not wait for one another. The
    updates then go input by input, as in the textbook: each error sees u moved by the inputs before
    it. That draws the words of one window together, and graph walks measurably need it.
    """
    for i in range(batch.first, batch.stop):
        batch.logits[i][0] = dot(batch.h[i], u, rounding)

    likelihood = batch.likelihood[0][0]
    for i in range(batch.first, batch.stop):
        residual = live * (y - sigmoid(batch.logits[i][0]))
        likelihood *= minimum(1.0 - residual, 1.0 + residual)
        g = rate * rounding.units.gain * residual  # g = a (y - p)
        batch.g[i][0] = as_factors(g, u)
        batch.paced_g[i][0] = as_factors(paces * g, u)
    batch.likelihood[0][0] = mantissa(likelihood)
    batch.likelihood[1][0] += exponent(likelihood)

    take_step(batch, u, upcoming, rounding)
