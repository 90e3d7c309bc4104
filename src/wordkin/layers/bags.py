"""Which rows of the input layer each word stands for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Floats, Ids

_VALUES_AT_ONCE = 1 << 18  # that are gathered before they are summed: they stay in the cache


class Bags(NamedTuple):
    """Bag w holds `rows[starts[w] : starts[w + 1]]`. A row may be in it more than once."""

    starts: Counts
    rows: Ids

    @classmethod
    def of_sizes(cls, sizes: Counts, rows: Ids) -> "Bags":
        return cls(np.append(0, np.cumsum(sizes)), rows)

    @classmethod
    def chained(cls, parts: Sequence["Bags"]) -> "Bags":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.of_sizes(sizes, np.concatenate([part.rows for part in parts]))

    @property
    def sizes(self) -> Counts:
        return np.diff(self.starts)

    def chosen(self, bags: Counts | Ids) -> "Bags":
        sizes = self.starts[bags + 1] - self.starts[bags]
        shifts = np.repeat(self.starts[bags] - (np.cumsum(sizes) - sizes), sizes)
        return Bags.of_sizes(sizes, self.rows[np.arange(len(shifts)) + shifts])

    def only(self, is_kept: NDArray[np.bool_]) -> "Bags":
        """These bags, without the entries of `rows` that are not kept."""
        if is_kept.all():
            return self
        return Bags(np.append(0, np.cumsum(is_kept))[self.starts], self.rows[is_kept])

    def totals(self, of_bags: Doubles, rows: int) -> Doubles:
        """For each of so many rows, the sum over the bags that hold it."""
        return np.bincount(self.rows, np.repeat(of_bags, self.sizes), rows).astype(np.float64)

    def sums(self, matrix: Floats) -> Floats:
        """A row for each bag. SciPy's sparse product would copy a padded or a mapped matrix."""
        sizes = self.sizes
        sums = np.zeros((len(sizes), matrix.shape[1]), np.float32)
        most = max(1, _VALUES_AT_ONCE // max(matrix.shape[1], 1))  # rows at once
        for size in np.unique(sizes[sizes > 0]).tolist():  # bags of one size are summed together
            bags = np.flatnonzero(sizes == size)
            bags_at_once = max(1, most // size)
            for at in range(0, len(bags), bags_at_once):
                some = bags[at : at + bags_at_once]
                for first in range(0, size, most):
                    places = np.arange(first, min(first + most, size))[:, None] + self.starts[some]
                    sums[some] += matrix[self.rows[places]].sum(axis=0)
        return sums
