"""Matrices as the CPU kernels want them: each row padded to whole registers, and aligned."""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.core.types import Floats, Ids, Values
from wordkin.kernels.simd import COLUMNS_PER_LINE, LANES

_COLUMN = 4  # bytes


def padded_width(dimension: int, dtype: DTypeLike = np.float32) -> int:
    in_register = LANES * _COLUMN // np.dtype(dtype).itemsize
    return math.ceil(dimension / in_register) * in_register


def columns_of(matrix: Values, values: int | None = None) -> int:
    """The kernels' columns that a row fills, or that so many of its values do."""
    return math.ceil((values or matrix.shape[1]) * matrix.itemsize / _COLUMN)


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    line = COLUMNS_PER_LINE * _COLUMN // np.dtype(dtype).itemsize
    memory = np.zeros(rows * width + 2 * line, dtype)
    offset = -memory.ctypes.data // memory.itemsize % line
    return memory[offset : offset + rows * width].reshape(rows, width)


def _sparse_zeros(rows: int, width: int) -> Floats:
    """Only the pages that are touched take time and memory. NumPy would ask for huge ones."""
    memory = mmap.mmap(-1, 4 * rows * width, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, np.float32).reshape(rows, width)


def padded(matrix: Floats, used: Ids | slice = slice(None)) -> Floats:
    """`matrix` in the kernels' layout: the same memory if it is so already, or a copy of the rows
    that are `used`."""
    rows, dimension = matrix.shape
    width = padded_width(dimension)
    strides = (width * matrix.itemsize, matrix.itemsize)
    if (
        matrix.strides == strides
        and matrix.ctypes.data % (4 * LANES) == 0
        and matrix.flags.writeable
    ):
        if dimension == width:
            return np.asarray(matrix)
        # Only `aligned_zeros` makes a base of this size, so the padding is ours and is zero.
        if getattr(matrix.base, "shape", None) == (rows * width + 2 * COLUMNS_PER_LINE,):
            memory: Any = matrix.base
            return np.ndarray(
                (rows, width), np.float32, memory, matrix.ctypes.data - memory.ctypes.data
            )
    copy = aligned_zeros(rows, width) if isinstance(used, slice) else _sparse_zeros(rows, width)
    copy[used, :dimension] = matrix[used]
    return copy


def largest_of(*matrices: Values) -> float:
    """The greatest magnitude, or NaN if there is one."""
    largest = 0.0
    for matrix in matrices:
        highest = float(matrix.max(initial=0))
        if math.isnan(highest):
            return highest
        largest = max(largest, highest, -float(matrix.min(initial=0)))
    return largest
