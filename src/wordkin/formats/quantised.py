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

    @classmethod
    def blank(cls, rows: int, dimension: int, part: int, *, has_lengths: bool) -> "QuantisedRows":
        """Zeros that take as many bytes as coded rows would, for telling a file's size quickly."""
        part = min(part, dimension)
        return cls(
            codes=np.zeros((rows, -(-dimension // part)), np.uint8),
            centroids=np.zeros((CENTROIDS, dimension), np.float32),
            part=part,
            lengths=cls.blank(rows, 1, 1, has_lengths=False) if has_lengths else None,
        )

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

    @cached_property
    def _starts(self) -> NDArray[np.unsignedinteger[Any]]:
        """Of each part's 256 entries, in a table that has one part after another."""
        entries = CENTROIDS * self.codes.shape[1]
        narrowest = np.min_scalar_type(entries)  # which adds quickest
        return np.arange(0, entries, CENTROIDS, dtype=narrowest)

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
        parts = self._by_part.reshape(-1, self.part).take(codes + self._starts, axis=0)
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

    def _sums(self, table: NDArray[Any]) -> NDArray[Any]:
        """For each row, the sum of its codes' entries in a table by part and code."""
        sums = np.empty(len(self), table.dtype)
        ones = np.ones(len(table), table.dtype)
        for span in self._spans():  # no place lies outside the table, and "wrap" checks least
            sums[span] = table.take(self.codes[span] + self._starts, mode="wrap") @ ones
        return sums

    def _product_table(self, vector: Floats) -> Floats:
        padded = np.zeros(self.codes.shape[1] * self.part, np.float32)
        padded[: self.shape[1]] = vector
        return np.asarray(np.einsum("pcd,pd->pc", self._by_part, padded.reshape(-1, self.part)))

    def _square_table(self) -> Floats:
        return np.asarray(np.square(self._by_part).sum(axis=2))

    @cached_property
    def _factors(self) -> Floats:
        """By which each row's centroids are multiplied."""
        if self.lengths is None:
            return np.ones(len(self), np.float32)
        return self.lengths[:].ravel()

    def __matmul__(self, vector: Floats) -> Floats:
        """Each row's product with one vector."""
        return self._sums(self._product_table(vector)) * self._factors

    def norms(self) -> Floats:
        """Each row's length."""
        return np.sqrt(self._sums(self._square_table())) * np.abs(self._factors)

    def products_and_norms(self, vector: Floats) -> tuple[Floats, Floats]:
        """In the time of one of them, since one look-up of a complex number serves both."""
        sums = self._sums(self._product_table(vector) + 1j * self._square_table())
        return sums.real * self._factors, np.sqrt(sums.imag) * np.abs(self._factors)
