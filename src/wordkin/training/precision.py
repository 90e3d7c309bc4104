"""The scales of rows that are 16-bit integers. `kernels/fixed_point.py` does their arithmetic.

Each matrix has a *range*. At a range of 8, the integers -32768 to 32767 stand for -8 to 8. A range
is a power of two, so a float holds every value exactly, and a checkpoint loses nothing.
"""

import math
import operator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats
from wordkin.kernels.fixed_point import (
    CROWDED,
    OF_CHANGES,
    OF_ERRORS,
    OF_INPUTS,
    OF_LOGITS,
    OF_OUTPUTS,
    Units,
)

STEPS = 2**15  # integers on each side of 0

# Young vectors pass 2 within moments, and each doubling takes a pass over the matrix, so the range
# starts above that. Past the widest, a unit of 1/512 would be coarser than most changes, and the
# run goes on in floats.
NARROWEST, WIDEST = 8.0, 64.0

# Shares of the integers' range. A value that reaches the first may have been clipped, and a sum may
# have wrapped round. The values that a run starts with stay below the second.
OVERFLOWING, ROOMY = 31 / 32, 1 / 2

# The gain rises as the rate falls. Beyond this it would leave a rounding error no room.
HIGHEST_GAIN = 64


class Ranges(NamedTuple):
    inputs: float = NARROWEST
    outputs: float = NARROWEST

    @property
    def are_floats(self) -> bool:
        return max(self) > WIDEST


FLOATS = Ranges(2 * WIDEST, 2 * WIDEST)


class Factors(NamedTuple):
    """The largest numbers that a run multiplies rows by."""

    rate: float
    weight: float  # g is at most the rate times this
    pace: float  # of an input row, with its lock


def _range_for(largest: float, share: float, at_least: float) -> float:
    """The narrowest range of which values up to this size take less than this share."""
    if not largest < WIDEST:  # or it is NaN
        return FLOATS.inputs
    while largest >= share * at_least:
        at_least *= 2
    return at_least


def starting_ranges(largest_input: float, largest_output: float) -> Ranges:
    """Outputs are sums of inputs, so beside large pretrained inputs they grow fast."""
    inputs = _range_for(largest_input, ROOMY, NARROWEST)
    return Ranges(inputs, _range_for(largest_output, ROOMY, max(NARROWEST, inputs / 2)))


def resumed_ranges(reached: Ranges, largest_input: float, largest_output: float) -> Ranges:
    """Those that the run had reached, unless a callback has since made a value too large."""
    return Ranges(
        inputs=_range_for(largest_input, OVERFLOWING, reached.inputs),
        outputs=_range_for(largest_output, OVERFLOWING, reached.outputs),
    )


def is_crowded(peaks: Floats) -> bool:
    return any(map(operator.ge, peaks.tolist(), CROWDED))


def after_peaks(ranges: Ranges, peaks: Floats) -> Ranges:
    """The ranges to go on with. A sum is halved with the rows that it is a sum of."""
    if peaks.max() >= OVERFLOWING:
        return FLOATS
    inputs, outputs = ranges
    is_over = peaks >= CROWDED
    if is_over[[OF_INPUTS, OF_CHANGES]].any():
        inputs *= 2
    if is_over[[OF_OUTPUTS, OF_ERRORS, OF_LOGITS]].any():
        outputs *= 2
    return Ranges(inputs, outputs)


def balanced(ranges: Ranges, factors: Factors) -> Ranges:
    """Ranges that lie close enough together for every factor to be at most 1."""
    gain = _gain(factors.rate, factors.weight)
    if gain**2 < _power_above(factors.pace):
        return FLOATS
    inputs = max(ranges.inputs, ranges.outputs * _power_above(factors.pace) / gain)
    return Ranges(inputs, max(ranges.outputs, inputs / gain))


def units_at(rate: float, ranges: Ranges, factors: Factors) -> Units:
    return _units(_gain(rate, factors.weight), ranges)


def _power_above(number: float) -> float:
    return float(2 ** math.ceil(math.log2(number)))


def _gain(rate: float, weight: float) -> float:
    """The power of two that brings the largest g nearest to 1."""
    return 1 / _power_above(max(rate * weight, 1 / HIGHEST_GAIN))


@lru_cache(maxsize=64)
def _units(gain: float, ranges: Ranges) -> Units:
    """g u has the outputs' scale times the gain, and g h has the inputs' scale times the gain."""
    error_bits = round(math.log2(gain * ranges.inputs / ranges.outputs))
    return Units(
        logit=np.float32(ranges.inputs * ranges.outputs / STEPS**2),
        square=np.float32(ranges.inputs**2 / STEPS**2),
        gain=np.float32(gain),
        error=np.float32(2.0**-error_bits),
        error_bits=error_bits,
        output_bits=round(math.log2(gain * ranges.outputs / ranges.inputs)),
    )
