"""Coding a matrix by product quantisation: k-means finds each part's centroids."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.formats.quantised import CENTROIDS, QuantisedRows
from wordkin.vectors import search

SAMPLE_ROWS = 16_384
ROUNDS = 15
_ROWS_AT_ONCE = 1 << 16


def _centroids_of(points: Floats, rng: np.random.Generator) -> Floats:
    from scipy.cluster.vq import kmeans2

    distinct = np.unique(points, axis=0)
    if len(distinct) <= CENTROIDS:  # then nothing is lost
        return np.resize(distinct, (CENTROIDS, points.shape[1]))
    starts = rng.choice(distinct, CENTROIDS, replace=False)
    with warnings.catch_warnings(action="ignore"):  # a centroid with no points stays where it is
        return np.asarray(kmeans2(points, starts, iter=ROUNDS, minit="matrix")[0], np.float32)


def quantise(
    matrix: NDArray[Any], part: int, *, lengths_apart: bool = True, seed: int = 1
) -> QuantisedRows:
    """With `part` numbers to a byte. The matrix is read a block at a time, so it may be mapped."""
    from scipy.spatial import KDTree

    def points_at(rows: Any) -> Floats:
        block = np.asarray(matrix[rows], np.float32)
        return np.asarray(search.unit(block), np.float32) if lengths_apart else block

    count, dimension = matrix.shape
    part = min(part, dimension)
    columns = [slice(first, first + part) for first in range(0, dimension, part)]
    rng = np.random.default_rng(seed)
    sample = points_at(np.sort(rng.choice(count, min(count, SAMPLE_ROWS), replace=False)))
    centroids = np.hstack([_centroids_of(sample[:, each], rng) for each in columns])

    trees = [KDTree(centroids[:, each]) for each in columns]
    codes = np.empty((count, len(columns)), np.uint8)
    norms = np.empty((count, 1), np.float32)
    for start in range(0, count, _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        points = points_at(span)
        norms[span, 0] = search.lengths(matrix[span])
        for number, (tree, each) in enumerate(zip(trees, columns, strict=True)):
            codes[span, number] = tree.query(points[:, each], workers=-1)[1]
    lengths = quantise(norms, 1, lengths_apart=False, seed=seed) if lengths_apart else None
    return QuantisedRows(codes, centroids, part, lengths)
