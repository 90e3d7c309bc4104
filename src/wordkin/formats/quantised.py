"""A matrix that is coded by product quantisation, and read without being unpacked.

A row is cut into parts of a few numbers. Each part is stored as one byte, which picks one of 256
centroids. A row's length may be coded apart, and the parts then hold only its direction.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.core.types import Floats

CENTROIDS = 256
_CODES_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class QuantisedRows:
    """It is indexed by rows, as a read-only array of float32 is."""

    codes: NDArray[np.uint8]  # by row and part
    centroids: Floats  # by code and column; a part's centroids lie in that part's columns
    part: int  # its columns; the last part may have fewer
    lengths: "QuantisedRows | None" = None  # with one column

    dtype = np.dtype(np.float32)
    ndim = 2

    def __post_init__(self) -> None:
        fits = self.codes.dtype == np.uint8 and self.codes.ndim == self.centroids.ndim == 2
        fits = fits and len(self.centroids) == CENTROIDS and 0 < self.part <= self.shape[1]
        if not (fits and self.codes.shape[1] == -(-self.shape[1] // self.part)):
            raise ValueError("its codes do not match their centroids")
        if self.lengths is not None and self.lengths.shape != (len(self), 1):
            raise ValueError("its codes do not match their lengths")

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.centroids.shape[1]

    @property
    def nbytes(self) -> int:
        """As it is stored."""
        apart = 0 if self.lengths is None else self.lengths.nbytes
        return self.codes.nbytes + self.centroids.nbytes + apart

    @cached_property
    def _by_part(self) -> Floats:
        """The centroids by part, code and column. Zeros fill a short last part."""
        parts = self.codes.shape[1]
        padded = np.zeros((CENTROIDS, parts * self.part), np.float32)
        padded[:, : self.shape[1]] = self.centroids
        return np.ascontiguousarray(padded.reshape(CENTROIDS, parts, self.part).swapaxes(0, 1))

    def _places(self, codes: NDArray[np.uint8]) -> NDArray[np.intp]:
        """In a table that has each part's 256 entries after the last part's."""
        return codes + CENTROIDS * np.arange(self.codes.shape[1])

    def _spans(self) -> list[slice]:
        step = max(1, _CODES_AT_ONCE // self.codes.shape[1])
        return [slice(start, start + step) for start in range(0, len(self), step)]

    def chosen(self, rows: Any) -> "QuantisedRows":
        """Some of the rows, still coded."""
        lengths = None if self.lengths is None else self.lengths.chosen(rows)
        return QuantisedRows(self.codes[rows], self.centroids, self.part, lengths)

    def __getitem__(self, rows: Any) -> Floats:
        """A row, or a slice or list of rows, in a new array."""
        if isinstance(rows, tuple):
            raise TypeError("a quantised matrix is indexed by rows alone")
        codes = self.codes[rows]
        parts = self._by_part.reshape(-1, self.part).take(self._places(codes), axis=0)
        values = parts.reshape(*codes.shape[:-1], codes.shape[-1] * self.part)[..., : self.shape[1]]
        if self.lengths is None:
            return np.ascontiguousarray(values)
        with np.errstate(over="ignore", invalid="ignore"):  # readers look for infinity
            return values * self.lengths[rows]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """All of it, unpacked."""
        matrix = np.empty(self.shape, dtype or self.dtype)
        for span in self._spans():
            matrix[span] = self[span]
        return matrix

    def _sums(self, table: Floats) -> Floats:
        """For each row, the sum of its codes' entries in a table by part and code."""
        sums = np.empty(len(self), np.float32)
        ones = np.ones(len(table), np.float32)
        for span in self._spans():
            sums[span] = table.take(self._places(self.codes[span])) @ ones
        return sums

    def __matmul__(self, vector: Floats) -> Floats:
        """Each row's product with one vector."""
        padded = np.zeros(self.codes.shape[1] * self.part, np.float32)
        padded[: self.shape[1]] = vector
        products = self._sums(np.einsum("pcd,pd->pc", self._by_part, padded.reshape(-1, self.part)))
        return products if self.lengths is None else products * self.lengths[:].ravel()

    def norms(self) -> Floats:
        """Each row's length."""
        norms = np.sqrt(self._sums(np.square(self._by_part).sum(axis=2)))
        return norms if self.lengths is None else norms * np.abs(self.lengths[:].ravel())
