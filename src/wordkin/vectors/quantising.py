"""Coding a matrix by product quantisation: k-means finds each part's centroids."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats, RowNumbers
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


def _quantise_lengths(norms: Floats, seed: int) -> QuantisedRows:
    """A zero vector stays exactly zero, and no other becomes zero."""
    is_zero = norms[:, 0] == 0
    if is_zero.all() or not is_zero.any():
        return quantise(norms, 1, lengths_apart=False, seed=seed)
    others = quantise(norms[~is_zero], 1, lengths_apart=False, seed=seed)
    # The two levels that lie closest become one, which frees a code.
    order = np.argsort(others.centroids[:, 0])
    closest = np.diff(others.centroids[order, 0]).argmin()
    freed, heir = order[closest : closest + 2].tolist()
    codes = np.full(norms.shape, freed, np.uint8)
    codes[~is_zero] = np.where(others.codes == freed, heir, others.codes)
    levels = others.centroids.copy()
    levels[freed] = 0
    return QuantisedRows(codes, levels, 1)


def quantise(
    matrix: NDArray[Any],
    part: int,
    *,
    lengths_apart: bool = True,
    seed: int = 1,
    rows: RowNumbers | None = None,
) -> QuantisedRows:
    """All the matrix or these `rows`, with `part` numbers to a byte.

    The matrix is read a block at a time, so it may be mapped.
    """
    from scipy.spatial import KDTree

    chosen = np.arange(len(matrix)) if rows is None else rows

    def block_at(places: Any) -> Floats:
        return np.asarray(matrix[chosen[places]], np.float32)

    def points_in(block: Floats) -> Floats:
        return np.asarray(search.unit(block), np.float32) if lengths_apart else block

    count, dimension = len(chosen), matrix.shape[1]
    part = min(part, dimension)
    columns = [slice(first, first + part) for first in range(0, dimension, part)]
    rng = np.random.default_rng(seed)
    drawn = np.sort(rng.choice(count, min(count, SAMPLE_ROWS), replace=False))
    sample = points_in(block_at(drawn))
    centroids = np.hstack([_centroids_of(sample[:, each], rng) for each in columns])

    trees = [KDTree(centroids[:, each]) for each in columns]
    codes = np.empty((count, len(columns)), np.uint8)
    norms = np.empty((count, 1), np.float32)
    for start in range(0, count, _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        block = block_at(span)
        points = points_in(block)
        norms[span, 0] = search.lengths(block)
        for number, (tree, each) in enumerate(zip(trees, columns, strict=True)):
            codes[span, number] = tree.query(points[:, each], workers=-1)[1]
    lengths = _quantise_lengths(norms, seed) if lengths_apart else None
    return QuantisedRows(codes, centroids, part, lengths)
