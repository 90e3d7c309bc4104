"""What a step needs when rows are 16-bit integers. For rows of floats, all of it is compiled away.

A row holds its values times a scale, which `training/precision.py` chooses. A change to a row is
often less than one unit, so it is worked out with some spare bits. A *dither* is added before they
are dropped. It takes every value in turn, so a change of a quarter adds 1 in one step out of four,
and small steps are kept on average.

Nothing may overflow. So a kernel keeps the *peaks* of its sums in every step, and of the rows that
it writes in one step out of eight. When a peak is crowded it stops, and goes on at a wider range.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from wordkin.core.types import Floats
from wordkin.kernels.jit import inline
from wordkin.kernels.simd import LANES, as_floats, dithered, peak_in, shifted_down, watch, zeros

# Values of the types in `simd`, which exist only in compiled code.
Pack: TypeAlias = Any
Rows: TypeAlias = Any
RowList: TypeAlias = Any
ColumnBlock: TypeAlias = Any
Matrix: TypeAlias = Any

# The peaks: of the two matrices' values, and of the sums h . u, g u and g h.
OF_INPUTS, OF_OUTPUTS, OF_LOGITS, OF_ERRORS, OF_CHANGES = range(5)
PEAKS = 5
# The share of its integers' range at which each is crowded. Values creep, but sums leap.
CROWDED = (0.75, 0.75, 0.5, 0.5, 0.5)
# Rows are watched in one *burst* of steps out of so many, and the peaks are looked at after it.
BURSTS = 8

_GOLDEN_STEP = 40_503  # 2^16 over the golden ratio, whose multiples spread evenly


class Units(NamedTuple):
    """The defaults are for floats."""

    logit: np.float32 = np.float32(1)  # what 1 is worth in an input times an output
    square: np.float32 = np.float32(1)  # and in an input times itself
    gain: np.float32 = np.float32(1)  # multiplies g, so that it fills the range of a factor
    error: np.float32 = np.float32(1)  # an error's unit, as a share of an input's
    error_bits: int = 0  # the same as spare bits
    output_bits: int = 0  # the spare bits of g h


FLOAT_UNITS = Units()


class Rounding(NamedTuple):
    units: Units
    output_dither: int
    error_dither: int
    watches_rows: bool
    peaks: Matrix


@inline
def rounding_at(step: int, burst: int, units: Units, peaks: Matrix) -> Rounding:
    """A shift rounds down, so its dither lies from 0 to 1. A product rounds to the nearest, so an
    error's lies from -1/2 to 1/2."""
    share = (step * _GOLDEN_STEP) & 0xFFFF  # in 65,536ths
    return Rounding(
        units=units,
        output_dither=share >> (16 - units.output_bits),
        error_dither=(((share - 0x8000) << units.error_bits) + 0x8000) >> 16,
        watches_rows=step % (BURSTS * burst) < burst,
        peaks=peaks,
    )


@inline
def no_rounding(any_matrix: Matrix) -> Rounding:
    """For a kernel whose rows are always floats. They leave no peaks, so the matrix is not used."""
    return Rounding(FLOAT_UNITS, 0, 0, False, any_matrix)


@inline
def as_logits(products: Pack, rounding: Rounding) -> Pack:
    watch(rounding.peaks[OF_LOGITS], products)
    return as_floats(products, rounding.units.logit)


@inline
def for_outputs(change: Pack, rounding: Rounding) -> Pack:
    return shifted_down(change, rounding.units.output_bits, rounding.output_dither)


@inline
def watch_rows(rows: Rows, kind: int, rounding: Rounding) -> None:
    for column in range(0, rows.width, LANES):
        watch(rounding.peaks[kind], rows[column])


@inline
def finish_error(error: Rows, rounding: Rounding) -> None:
    """Make a sum of g u ready to be added to inputs."""
    for column in range(0, error.width, LANES):
        watch(rounding.peaks[OF_ERRORS], error[column])
        error[column] = dithered(error[column], rounding.error_dither)


@inline
def clear_peaks(peaks: Matrix) -> None:
    for kind in range(PEAKS):
        peaks[kind][0] = zeros(peaks[kind])


@inline
def report_peaks(peaks: Matrix, shares: Floats) -> bool:
    """Raise `shares` to these peaks, as shares of the integers' range. Is one of them crowded?

    All threads have the same `shares`, so the first to see a crowded value stops the others. They
    would go on adding to it.
    """
    is_crowded = False
    for kind in range(PEAKS):
        share = peak_in(peaks[kind], 32) if kind == OF_LOGITS else peak_in(peaks[kind], 16)
        if share > shares[kind]:
            shares[kind] = share
        is_crowded |= shares[kind] >= CROWDED[kind]
    return is_crowded


@inline
def must_stop(step: int, burst: int, peaks: Matrix, shares: Floats) -> bool:
    """Asked before each step."""
    return step % (BURSTS * burst) == burst and report_peaks(peaks, shares)
