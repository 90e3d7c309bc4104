"""Kernels take shortcuts through Numba's compiler, which must change no result."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest

from wordkin.kernels.jit import entry_point, inline


@entry_point
def extremes(x, y):
    return min(x, y), max(x, y), min(x, y, 0), max(x, 1)


@entry_point
def new_arrays(rows, columns):
    return np.zeros((rows, columns), np.float32), np.empty(np.uint32(columns), np.int8)


@inline
def swap(array, i, j):
    array[i], array[j] = array[j], array[i]


@entry_point
def shuffled(array, signed, unsigned):
    swap(array, signed, unsigned)
    swap(array[::2], 0, -1)
    array[1] = array[-2] + 0.75
    return array


@entry_point
def numbered_rows(rows):
    matrix, _ = new_arrays(rows, 2)
    for row in range(rows):
        matrix[row][-1] = row
    return matrix


def test_min_and_max_are_pythons():
    for x, y in itertools.product([-2.5, 0.0, 3.0, math.inf, math.nan], [-1, 4]):
        np.testing.assert_array_equal(
            extremes(x, y), [min(x, y), max(x, y), min(x, y, 0), max(x, 1)]
        )
    large, small = np.uint64(2**63), np.uint64(5)
    assert extremes(large, small)[:2] == (small, large)


def test_new_arrays_are_numpys():
    matrix, vector = new_arrays(300, 7)
    assert (matrix.shape, matrix.dtype, matrix.any()) == ((300, 7), np.float32, False)
    assert (vector.shape, vector.dtype) == ((7,), np.int8)
    with pytest.raises(ValueError, match="negative"):
        new_arrays(-1, 7)
    with pytest.raises(ValueError, match="too big"):
        new_arrays(2**62, 7)


def test_subscripts_are_numpys():
    for signed in range(-6, 6):
        array = np.arange(10, 16, dtype=np.int16)
        expected = array.copy()
        swap.py_func(expected, signed, 3)
        swap.py_func(expected[::2], 0, -1)
        expected[1] = expected[-2]
        assert shuffled(array, np.int8(signed), np.uint8(3)).tolist() == expected.tolist()


def test_an_entry_point_may_call_another_and_passes_its_errors_on():
    assert numbered_rows(3).tolist() == [[0, 0], [0, 1], [0, 2]]
    with pytest.raises(ValueError, match="negative"):
        numbered_rows(-1)


CLASHING = """
import itertools, sys
import numpy as np
from numba.core.bytecode import FunctionIdentity
from wordkin.kernels.jit import entry_point

@entry_point
def inner(size):
    return np.zeros(size, np.uint32)

@entry_point
def outer(size):
    return len(inner(size))

if sys.argv[1] == "both":
    FunctionIdentity._unique_ids = itertools.count(1000)
    inner.helper.compile("(int64,)")
    assert outer(3) == 3
FunctionIdentity._unique_ids = itertools.count(1000)
assert inner(2).tolist() == [0, 0]
"""


def test_a_cached_kernel_is_not_taken_for_its_copy_in_another(tmp_path):
    """Numba tells them apart by a counter, which two processes may have at the same value."""
    (tmp_path / "clashing.py").write_text(CLASHING)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for kernels in "inner", "both", "both":
        command = [sys.executable, tmp_path / "clashing.py", kernels]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
