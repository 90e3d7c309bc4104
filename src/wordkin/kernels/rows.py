"""A layer's rows as one thread sees them, and the plain operations on whole rows."""

from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats
from wordkin.kernels.jit import inline
from wordkin.kernels.logistic import Matrix, Pack, Rows
from wordkin.kernels.simd import LANES, choose, zeros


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
def clear(row: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = zeros(row)


@inline
def assign(row: Rows, factor: float, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] = factor * source[column]


@inline
def copy(row: Rows, source: Rows) -> Pack:
    """Returns the squares of the values, summed lane by lane."""
    squares = zeros(row)
    for column in range(0, row.width, LANES):
        row[column] = values = source[column]
        squares += values * values
    return squares


@inline
def add(row: Rows, factor: float | np.float32, source: Rows) -> None:
    for column in range(0, row.width, LANES):
        row[column] += factor * source[column]
