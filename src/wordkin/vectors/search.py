"""Cosines, and the exact search for the rows nearest to a query."""

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.types import RowNumbers
from wordkin.errors import warn
from wordkin.formats.tiered import CodedRows

Reals = NDArray[np.floating[Any]]  # of any width

COSMUL_EPSILON = 1e-6

_TILE_SCORES = 1 << 21
_FIRST_TILE_ROWS = 4096
_QUERIES_AT_ONCE = 1024


def as_floats(values: ArrayLike) -> Reals:
    """The values in a type that BLAS multiplies: float32, or float64 if they need it."""
    array = np.asarray(values)
    return array.astype(np.promote_types(array.dtype, np.float32), copy=False)


def lengths(vectors: NDArray[Any]) -> Reals:
    """The length of a vector, or of each row, without a copy of the matrix."""
    if isinstance(vectors, CodedRows):
        return vectors.norms()
    dtype = np.promote_types(vectors.dtype, np.float32)
    squares = np.einsum("...i,...i->...", vectors, vectors, dtype=dtype)
    return np.asarray(np.sqrt(squares))


def divisors(norms: Reals) -> Reals:
    """Norms that are safe to divide by: a zero vector stays zero."""
    if norms.min(initial=1) > 0:
        return norms
    return np.where(norms == 0, np.ones_like(norms), norms)


def unit(vectors: ArrayLike) -> Reals:
    """A vector, or each row, at length 1, in a new array."""
    floats = as_floats(vectors)
    return floats / divisors(lengths(floats))[..., None]


def warn_if_zero(vector: ArrayLike, name: str = "the query") -> None:
    if not np.any(vector):
        warn(f"{name} is a zero vector, which has no direction: its cosine with anything is 0")


def cosine(first: ArrayLike, second: ArrayLike) -> np.floating[Any]:
    """Of two vectors. That of a vector with itself is exactly 1."""
    u, v = np.asarray(first, np.float64), np.asarray(second, np.float64)
    return as_floats(first).dtype.type(u @ v / (math.sqrt((u @ u) * (v @ v)) or 1))


def cosines(vector: ArrayLike, matrix: NDArray[Any], norms: Reals | None = None) -> Reals:
    """The cosine of a vector with each row."""
    products: Reals
    if norms is None and isinstance(matrix, CodedRows):
        products, norms = matrix.products_and_norms(unit(vector).astype(np.float32))
    else:
        norms = lengths(matrix) if norms is None else norms
        products = matrix @ unit(vector).astype(norms.dtype)
    products /= divisors(norms)
    return products


def cosmul(positive: Sequence[Reals], negative: Sequence[Reals]) -> Reals:
    """Levy and Goldberg's 3CosMul score, from the cosines with each positive and negative term."""
    attraction = np.prod([(1 + cosine) / 2 for cosine in positive], axis=0)
    repulsion = np.prod([(1 + cosine) / 2 for cosine in negative], axis=0)
    return np.asarray(attraction / (repulsion + COSMUL_EPSILON), attraction.dtype)


def best_rows(scores: Reals, count: int, excluded: Collection[int] = ()) -> RowNumbers:
    """The positions of the highest scores, best first. Of equals the earlier one wins."""
    wanted = operator.index(count) + len(excluded)  # a sum in np.uint8 would overflow
    # The best of a sample are no better than the best of all, so few scores need sorting.
    sample = -scores[:: max(1, math.isqrt(len(scores) // (16 * wanted)))]
    floor = -np.partition(sample, wanted - 1)[wanted - 1] if wanted <= len(sample) else np.nan
    rows = np.flatnonzero(scores >= np.fmax(floor, -np.inf))
    order = np.argsort(-scores[rows], kind="stable")
    return _without(rows[order[:wanted]], excluded)[:count]


def _without(rows: RowNumbers, excluded: Collection[int]) -> RowNumbers:
    return np.array([row for row in rows.tolist() if row not in excluded], np.intp)


class _Leaders:
    """The `count` best rows so far for each query, kept while tiles of scores go by.

    Nearly every score is below its query's floor, the worst leader's score. So a tile costs one
    comparison per score, and only the few that pass are ever sorted.
    """

    def __init__(self, queries: int, count: int, dtype: np.dtype[Any]) -> None:
        self.count = count
        self._floor = np.full((queries, 1), -np.inf, dtype)
        self._entries = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, dtype))]
        self._unsorted = 0

    def offer(self, scores: Reals, first_row: int) -> None:
        places = len(scores) * self.count
        passing = scores > self._floor
        if np.count_nonzero(passing) > 16 * places:
            # Negated, so that NaN sorts as the worst score.
            cut = -np.partition(-scores, self.count - 1, axis=1)[:, self.count - 1, None]
            passing &= ~(scores < cut)
        queries, columns = np.divmod(np.flatnonzero(passing), scores.shape[1])
        self._entries.append((queries, columns + first_row, scores[queries, columns]))
        self._unsorted += len(queries)
        if self._unsorted >= places:
            self._keep_best()

    def _keep_best(self) -> None:
        queries, rows, scores = (np.concatenate(part) for part in zip(*self._entries, strict=True))
        order = np.lexsort((-scores, queries))  # stable, so equals stay in the order of rows
        queries = queries[order]
        ranks = np.arange(len(order)) - np.searchsorted(queries, queries)
        last = ranks == self.count - 1
        self._floor[queries[last], 0] = scores[order[last]]
        kept = ranks < self.count
        self._entries = [(queries[kept], rows[order[kept]], scores[order[kept]])]
        self._unsorted = 0

    def rows(self) -> list[RowNumbers]:
        if self._unsorted:
            self._keep_best()
        queries, rows, _ = self._entries[0]
        return np.split(rows, np.searchsorted(queries, np.arange(1, len(self._floor))))


def _leading_rows(
    matrix: NDArray[Any], norms: Reals, queries: Reals, count: int
) -> list[RowNumbers]:
    leaders = _Leaders(len(queries), count, norms.dtype)
    is_ready = matrix.dtype == norms.dtype and not isinstance(matrix, CodedRows)  # needs no copy
    few_queries = len(queries) < matrix.shape[1] and is_ready
    # With few queries the scores are divided by the norms; with many, a copy of the rows is.
    widest = max(1, _TILE_SCORES // max(len(queries), 1 if few_queries else matrix.shape[1]))
    buffer = np.empty(len(queries) * min(widest, len(matrix)), norms.dtype)
    start = 0
    while start < len(matrix):
        # Tiles start small, so that the floors are high before most scores meet them.
        stop = min(start + min(widest, max(_FIRST_TILE_ROWS, 8 * start)), len(matrix))
        tile = matrix[start:stop]
        scale = divisors(norms[start:stop])
        scores = buffer[: len(queries) * len(tile)].reshape(len(queries), len(tile))
        if few_queries:
            np.matmul(queries, tile.T, out=scores)
            scores /= scale
        else:
            np.matmul(queries, (tile / scale[:, None]).T, out=scores)
        leaders.offer(scores, start)
        start = stop
    return leaders.rows()


def rescored(matrix: NDArray[Any], query: Reals, rows: RowNumbers) -> tuple[RowNumbers, Reals]:
    """These rows with their cosines to a unit query, computed afresh, best first."""
    scores = np.einsum("ij,j->i", unit(matrix[rows]), query)
    order = np.lexsort((rows, -scores))
    return rows[order], scores[order]


def nearest(
    matrix: NDArray[Any],
    norms: Reals | None,
    queries: Reals,
    count: int,
    excluded: Sequence[Collection[int]],
) -> list[tuple[RowNumbers, Reals]]:
    """For each unit query, the `count` rows of highest cosine but for its excluded ones.

    The matrix is passed over once per 1,024 queries, in tiles of a few megabytes.
    """
    dtype = np.promote_types(matrix.dtype, np.float32)
    queries = queries.astype(dtype, copy=False)
    count = operator.index(count)
    if len(queries) == 1 and matrix.dtype == dtype:
        rows = best_rows(cosines(queries[0], matrix, norms), count, excluded[0])
        return [rescored(matrix, queries[0], rows)]
    norms = lengths(matrix) if norms is None else norms
    wanted = max(1, min(count + max(map(len, excluded), default=0), len(matrix)))
    step = max(1, min(_QUERIES_AT_ONCE, _TILE_SCORES // wanted))
    leading = [
        rows
        for start in range(0, len(queries), step)
        for rows in _leading_rows(matrix, norms, queries[start : start + step], wanted)
    ]
    return [
        rescored(matrix, query, _without(rows, unwanted)[:count])
        for query, rows, unwanted in zip(queries, leading, excluded, strict=True)
    ]
