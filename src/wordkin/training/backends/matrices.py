"""The two matrices as the CPU trains them: as floats, or as 16-bit integers."""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.core.types import Floats, Ids
from wordkin.errors import warn
from wordkin.kernels.fixed_point import FLOAT_UNITS, Units
from wordkin.layers.subwords import in_parts
from wordkin.layers.weights import Weights
from wordkin.training import precision
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded, padded_width
from wordkin.training.plan import Plan
from wordkin.training.precision import FLOATS, STEPS, Factors, Ranges

_OVERFLOW = (
    "the vectors grew too fast for 16-bit rows, so a few values may have been clipped. To train "
    "in floats from the start, give precision='float32'"
)


class FloatMatrices:
    """The model's own matrices where they are padded already, and otherwise copies."""

    ranges = FLOATS

    def __init__(self, weights: Weights, plan: Plan) -> None:
        self._plan = plan
        self._used: Ids | slice = slice(None) if plan.used_inputs is None else plan.used_inputs
        self.outputs = padded(weights.output.matrix)
        weights.output.matrix = self.outputs[:, : plan.dimension]
        self.inputs = padded(weights.input.matrix, self._used)

    def units_at(self, rate: float) -> Units:
        return FLOAT_UNITS

    def store(self, weights: Weights, is_last: bool = False) -> None:
        if not np.may_share_memory(weights.input.matrix, self.inputs):
            weights.input.matrix[self._used] = self.inputs[self._used, : self._plan.dimension]

    def largest_value(self, rows: int | None) -> float:
        if self._plan.used_outputs is None:
            return largest_of(self.inputs[:rows], self.outputs[:rows])
        return largest_of(self.inputs[self._used], self.outputs[self._plan.used_outputs])


class IntegerMatrices:
    """Copies of the model's matrices. Its own floats are written only where a row has changed."""

    def __init__(self, weights: Weights, ranges: Ranges, factors: Factors) -> None:
        self.ranges = ranges
        self._factors = factors
        self.inputs = _as_integers(weights.input.matrix, ranges.inputs)
        self.outputs = _as_integers(weights.output.matrix, ranges.outputs)

    def units_at(self, rate: float) -> Units:
        return precision.units_at(rate, self.ranges, self._factors)

    def ranges_after(self, peaks: Floats) -> Ranges:
        if peaks.max() >= precision.OVERFLOWING:
            warn(_OVERFLOW)
        return precision.balanced(precision.after_peaks(self.ranges, peaks), self._factors)

    def widen(self, ranges: Ranges, weights: Weights) -> None:
        """What a matrix has learned is stored first, as a checkpoint at any time might have done.

        So a run ends with the same bits, whether and whenever it was saved.
        """
        # While a matrix is half converted, Ctrl-C must find none of it to store.
        inputs, outputs = self.inputs, self.outputs
        if ranges.inputs != self.ranges.inputs:
            self._store_inputs(weights)
            self.inputs = inputs[:0]
            _convert(weights.input.matrix, ranges.inputs, inputs)
        if ranges.outputs != self.ranges.outputs:
            self._store_outputs(weights)
            self.outputs = outputs[:0]
            _convert(weights.output.matrix, ranges.outputs, outputs)
        self.ranges = ranges
        self.inputs, self.outputs = inputs, outputs

    def store(self, weights: Weights, is_last: bool = False) -> None:
        """A new model's output floats take no memory until now, so the inputs make room first."""
        if largest_of(self.inputs, self.outputs) >= precision.OVERFLOWING * STEPS:
            warn(_OVERFLOW)  # the kernels watch rows in only some of their steps
        self._store_inputs(weights)
        if is_last:
            self.inputs = self.inputs[:0].copy()
        self._store_outputs(weights)
        if is_last:
            self.outputs = self.outputs[:0].copy()

    def largest_value(self, rows: int | None) -> float:
        of_inputs = largest_of(self.inputs[:rows]) * self.ranges.inputs
        return max(of_inputs, largest_of(self.outputs[:rows]) * self.ranges.outputs) / STEPS

    def _store_inputs(self, weights: Weights) -> None:
        _store_changed(self.inputs, self.ranges.inputs, weights.input.matrix)

    def _store_outputs(self, weights: Weights) -> None:
        if not weights.output.matrix.flags.writeable:  # it is mapped from a file
            weights.output.matrix = weights.output.matrix.copy()
        _store_changed(self.outputs, self.ranges.outputs, weights.output.matrix)


Matrices = FloatMatrices | IntegerMatrices


def open_matrices(weights: Weights, plan: Plan, reached: tuple[float, float] | None) -> Matrices:
    """`reached` are the ranges that the run has had so far, if it has begun."""
    factors = plan.factors_with(weights.input.locks)
    if factors is None:
        return FloatMatrices(weights, plan)
    largest = largest_of(weights.input.matrix), largest_of(weights.output.matrix)
    if reached is None:
        ranges = precision.starting_ranges(*largest)
    else:
        ranges = precision.resumed_ranges(Ranges(*reached), *largest)
    ranges = precision.balanced(ranges, factors)
    if ranges.are_floats:
        return FloatMatrices(weights, plan)
    return IntegerMatrices(weights, ranges, factors)


def _truncated(floats: Floats, range_: float) -> NDArray[np.int16]:
    """Toward zero, since two such roundings in turn give what the coarser gives alone."""
    return (floats * np.float32(STEPS / range_)).astype(np.int16)


def _as_integers(floats: Floats, range_: float) -> NDArray[np.int16]:
    rows, dimension = floats.shape
    integers = aligned_zeros(rows, padded_width(dimension, np.int16), np.int16)
    _convert(floats, range_, integers)
    return integers


def _convert(floats: Floats, range_: float, integers: NDArray[np.int16]) -> None:
    rows, dimension = floats.shape

    def convert(part: slice) -> None:
        integers[part, :dimension] = _truncated(floats[part], range_)

    list(map_ahead(convert, in_parts(rows)))


def _store_changed(integers: NDArray[np.int16], range_: float, floats: Floats) -> None:
    """A row that is frozen, or was never met, keeps its exact bits."""
    dimension = floats.shape[1]
    if not len(integers):  # they have been stored and let go
        return
    for part in in_parts(len(integers)):
        trained = integers[part, :dimension]
        has_changed = (trained != _truncated(floats[part], range_)).any(axis=1)
        floats[part][has_changed] = trained[has_changed] * np.float32(range_ / STEPS)
