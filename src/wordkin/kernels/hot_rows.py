"""Merging a thread's own copies of the commonest rows into the shared ones.

Left shared, those rows would travel between the cores for nearly every word. A copy's change counts
by the `damping` that replicas are merged by: whole for a row that is seldom used, and as one part
of a mean for a row that settles between two merges.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from wordkin.core.types import Counts, Floats, Values
from wordkin.kernels.jit import entry_point
from wordkin.kernels.merging import damping
from wordkin.kernels.rows import fetch
from wordkin.kernels.simd import LANES, add_at, as_matrix

ROWS_AHEAD = 8  # how far ahead shared rows are prefetched


@cache
def merge_kernel(width: int) -> Callable[..., None]:
    @entry_point
    def merge(
        shared_rows: Values,
        hot: Counts,
        copied_rows: Values,
        original_rows: Values,
        curvatures: Floats,
        exposure: float,
        threads: int,
    ) -> None:
        """Copy i is of row `hot[i]`. It and its original then get the merged values."""
        shared = as_matrix(shared_rows, width)
        copies, originals = as_matrix(copied_rows, width), as_matrix(original_rows, width)
        for i in range(len(hot)):
            fetch(shared[hot[np.uint64(min(i + ROWS_AHEAD, len(hot) - 1))]])
            row, copy, original = shared[hot[i]], copies[i], originals[i]
            share = np.float32(damping(curvatures[i] * exposure, threads))
            for column in range(0, width, LANES):
                add_at(row, column, share * (copy[column] - original[column]))
                copy[column] = original[column] = row[column]

    return merge
