"""A layer's rows as one thread sees them, and the plain operations on whole rows."""

from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats
from wordkin.kernels.fixed_point import (
    OF_INPUTS,
    Matrix,
    Rounding,
    Rows,
    watch_rows,
)
from wordkin.kernels.jit import inline
from wordkin.kernels.simd import (
    COLUMNS_PER_LINE,
    LANES,
    add_at,
    choose,
    prefetch,
    zeros,
)


class Layer(NamedTuple):
    """The thread has its own copies of the first `hot` rows."""

    shared: Matrix
    private: Matrix
    hot: int
    paces: Floats  # multiply each row's rate: 0 freezes it. The last serves all later rows.


@inline
def row_of(layer: Layer, word: int) -> Rows:
    return choose(word < layer.hot, layer.private, layer.shared)[word]


@inline
def pace_of(layer: Layer, word: int) -> np.float32:
    return layer.paces[np.uint64(min(word, len(layer.paces) - 1))]


@inline
def fetch(row: Rows) -> None:
    for column in range(0, row.width, COLUMNS_PER_LINE):
        prefetch(row, column)


@inline
def clear(row: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = zeros(row)


@inline
def copy(row: Rows, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = source[column]


@inline
def add(row: Rows, factor: float | np.float32, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] += factor * source[column]


@inline
def move_input(row: Rows, pace: np.float32, error: Rows, rounding: Rounding) -> None:
    """row += pace * error."""
    factor = pace * rounding.units.error
    for column in range(0, row.width, LANES):
        add_at(row, column, factor * error[column])
    if rounding.watches_rows:
        watch_rows(row, OF_INPUTS, rounding)
