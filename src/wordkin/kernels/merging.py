"""Merging the rows of replicas that trained side by side. `replicas/rule.py` derives the rule.

Each row is merged by itself, replica by replica, so it does not matter who merges which rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.kernels.jit import entry_point, inline

POWER_STEPS = 5
NEGLIGIBLE = 0.1  # a curvature, over all replicas, that changes a step by a twentieth


class Curvature(NamedTuple):
    """Of the loss in one round. Index 0 is for the input rows, and 1 for the output rows."""

    directions: Floats  # for each, some orthogonal unit vectors
    values: Doubles  # along each of those, and last along all others
    shares: Floats  # each row's share of its layer's training, times its pace
    inputs: int  # the number of input rows
    # A step that is longer than orthogonal changes would make it is scaled by their squared ratio
    # to this power: 1/2 cuts it to their length, and 1 turns equal changes into their mean.
    shortening: float = 0.5


# Vector instructions need leave to reorder the sum. The order is still the same in every call.
@njit(fastmath={"reassoc", "contract"}, forceinline=True, _nrt=False, no_cpython_wrapper=True)  # type: ignore[untyped-decorator]
def dot_of(x: Floats, y: Floats) -> np.float32:
    total = np.float32(0)
    for column in range(len(x)):
        total += x[column] * y[column]
    return total


@inline
def add_to(row: Floats, factor: float | np.float32, other: Floats) -> None:
    for column in range(len(row)):
        row[column] += np.float32(factor) * other[column]


@inline
def _assign(row: Floats, factor: float | np.float32, other: Floats) -> None:
    for column in range(len(row)):
        row[column] = np.float32(factor) * other[column]


@inline
def damping(curvature: Any, replicas: int) -> Any:
    """The factor on the sum of their changes: from 1 down to 1 / replicas, which is the mean.

    It is s(replicas * curvature) / s(curvature), where s(x) is about (1 - exp(-x)) / x.
    """
    one, all_ = curvature, replicas * curvature
    return ((1 + all_ / 2) / (1 + all_ + all_ * all_ / 2)) / (
        (1 + one / 2) / (1 + one + one * one / 2)
    )


@entry_point
def principal_axes(sample: Floats, count: int) -> tuple[Floats, Doubles]:
    """The leading eigenvectors of the sum of x xᵀ, and their eigenvalues, followed by its trace.

    LAPACK would be as fast, but its last bits depend on the number of threads. Spoils `sample`.
    """
    axes, values = np.zeros((count, sample.shape[1]), np.float32), np.zeros(count + 1)
    pull = np.zeros(sample.shape[1], np.float32)
    for k in range(count):
        longest = np.float32(0)
        for row in sample:
            square = dot_of(row, row)
            values[count] += square if k == 0 else 0.0
            if square > longest:
                longest = square
                _assign(axes[k], 1 / math.sqrt(square), row)
        for _ in range(POWER_STEPS):
            _assign(pull, 0, axes[k])
            for row in sample:
                add_to(pull, dot_of(row, axes[k]), row)
            values[k] = math.sqrt(dot_of(pull, pull))
            _assign(axes[k], 1 / values[k] if values[k] > 1e-15 else 0.0, pull)
        for row in sample:
            add_to(row, -dot_of(row, axes[k]), axes[k])
    return axes, values


@entry_point
def merge_rows(
    merged: Floats, copies: Floats, places: Counts, rows: Counts, curvature: Curvature
) -> None:
    """`merged[places]` are the model's `rows`. They and their `copies` get the merged values."""
    replicas, axes = len(copies), curvature.directions.shape[1]
    total, step = np.zeros(merged.shape[1], np.float32), np.zeros(merged.shape[1], np.float32)
    for i in range(len(rows)):
        old, squares = merged[places[i]], np.float32(0)
        for column in range(len(old)):
            total[column] = 0
        for replica in range(replicas):
            new = copies[replica, places[i]]
            for column in range(len(old)):
                step[column] = new[column] - old[column]
                total[column] += step[column]
            squares += dot_of(step, step)

        if squares != 0:
            layer, share = int(rows[i] >= curvature.inputs), curvature.shares[rows[i]]
            elsewhere = damping(share * curvature.values[layer, axes], replicas)
            _assign(step, elsewhere, total)
            for k in range(axes):
                axis, value = curvature.directions[layer, k], curvature.values[layer, k]
                if replicas * share * value < NEGLIGIBLE:
                    break
                along = damping(share * value, replicas)
                add_to(step, (along - elsewhere) * dot_of(total, axis), axis)
            length = dot_of(step, step)
            scale = (squares / length) ** curvature.shortening if length > squares else 1.0
            add_to(old, scale, step)
        for replica in range(replicas):
            _assign(copies[replica, places[i]], 1, old)


@entry_point
def changed_rows(before: Floats, after: Floats) -> Counts:
    rows, count = np.empty(len(before), np.int64), 0
    for row in range(len(before)):
        differences = 0
        for column in range(before.shape[1]):
            differences += before[row, column] != after[row, column]
        rows[count] = row
        count += differences > 0
    return rows[:count]
