"""A matrix whose rows are coded in several ways: finely, coarsely, or not at all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.core.types import Floats, RowNumbers
from wordkin.formats.quantised import QuantisedRows

_ROWS_AT_ONCE = 1 << 12


@dataclass(frozen=True, eq=False)
class TieredRows:
    """It is used as `QuantisedRows` is. Within a tier, the rows keep the matrix's order."""

    coded: tuple[QuantisedRows, ...]
    plain: Floats  # the last tier, which may have no rows
    tier_of: NDArray[np.uint8]  # for each row

    dtype = np.dtype(np.float32)
    ndim = 2

    def __post_init__(self) -> None:
        fits = self.tier_of.dtype == np.uint8 and self.tier_of.ndim == 1 and self.plain.ndim == 2
        if not fits or sum(map(len, self._tiers)) != len(self):
            raise ValueError("its tiers do not match its rows")
        for tier, rows in zip(self._tiers, self._rows_by_tier, strict=True):
            if tier.shape != (len(rows), self.shape[1]):
                raise ValueError("its tiers do not match its rows")

    @classmethod
    def of(cls, rows: "QuantisedRows | TieredRows") -> "TieredRows":
        if isinstance(rows, TieredRows):
            return rows
        return cls((rows,), rows[:0], np.zeros(len(rows), np.uint8))

    def __len__(self) -> int:
        return len(self.tier_of)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.plain.shape[1]

    @property
    def nbytes(self) -> int:
        return sum(tier.nbytes for tier in self._tiers)

    @property
    def _tiers(self) -> list[QuantisedRows | Floats]:
        return [*self.coded, self.plain]

    @cached_property
    def _rows_by_tier(self) -> list[RowNumbers]:
        return [np.flatnonzero(self.tier_of == number) for number in range(len(self._tiers))]

    @cached_property
    def _places(self) -> RowNumbers:
        """Of each row, within its tier."""
        return self._merged([np.arange(len(tier)) for tier in self._tiers])

    def _merged(self, by_tier: list[NDArray[Any]]) -> NDArray[Any]:
        """One value for each row."""
        merged = np.empty(len(self), by_tier[0].dtype)
        for rows, values in zip(self._rows_by_tier, by_tier, strict=True):
            merged[rows] = values
        return merged

    def chosen(self, rows: Any) -> "TieredRows":
        """Some of the rows, still coded."""
        tier_of, places = self.tier_of[rows], self._places[rows]
        coded = [tier.chosen(places[tier_of == number]) for number, tier in enumerate(self.coded)]
        return TieredRows(tuple(coded), self.plain[places[tier_of == len(coded)]], tier_of)

    def __getitem__(self, rows: Any) -> Floats:
        """A row, or a slice or list of rows, in a new array."""
        if isinstance(rows, tuple):
            raise TypeError("a quantised matrix is indexed by rows alone")
        tier_of, places = self.tier_of[rows], self._places[rows]
        if tier_of.ndim == 0:
            return np.array(self._tiers[tier_of][places])
        values = np.empty((*tier_of.shape, self.shape[1]), np.float32)
        for number, tier in enumerate(self._tiers):
            is_here = tier_of == number
            values[is_here] = tier[places[is_here]]
        return values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """All of it, unpacked."""
        matrix = np.empty(self.shape, dtype or self.dtype)
        for span in _spans(len(self)):
            matrix[span] = self[span]
        return matrix

    def __matmul__(self, vector: Floats) -> Floats:
        """Each row's product with one vector."""
        return self._merged([tier @ vector for tier in self._tiers])

    def norms(self) -> Floats:
        """Each row's length."""
        coded = [tier.norms() for tier in self.coded]
        return self._merged([*coded, np.linalg.norm(self.plain, axis=1)])

    def products_and_norms(self, vector: Floats) -> tuple[Floats, Floats]:
        by_tier = [tier.products_and_norms(vector) for tier in self.coded]
        by_tier.append((self.plain @ vector, np.linalg.norm(self.plain, axis=1)))
        products, norms = zip(*by_tier, strict=True)
        return self._merged(list(products)), self._merged(list(norms))


CodedRows = QuantisedRows | TieredRows


def _spans(count: int) -> list[slice]:
    return [slice(at, min(at + _ROWS_AT_ONCE, count)) for at in range(0, count, _ROWS_AT_ONCE)]


def rows_at(matrix: Any, rows: Any) -> Any:
    """`matrix[rows]`, but coded rows stay coded."""
    if not isinstance(matrix, CodedRows):
        return matrix[rows]
    if isinstance(rows, slice) and rows.indices(len(matrix)) == (0, len(matrix), 1):
        return matrix
    return matrix.chosen(rows)


def with_rows_below(coded: CodedRows, added: Floats) -> TieredRows:
    old = TieredRows.of(coded)
    tier_of = np.append(old.tier_of, np.full(len(added), len(old.coded), np.uint8))
    return TieredRows(old.coded, np.concatenate([old.plain, added], dtype=np.float32), tier_of)


def with_edits(coded: CodedRows, edited: NDArray[Any]) -> Any:
    """Exactly the values of `edited`, with the old codes for the rows that have not changed."""
    if edited.shape[1:] != coded.shape[1:] or edited.dtype != coded.dtype:
        return edited
    old = TieredRows.of(coded)
    plain_tier = len(old.coded)
    tier_of = np.full(len(edited), plain_tier, np.uint8)
    for span in _spans(min(len(old), len(edited))):
        is_same = (coded[span] == edited[span]).all(axis=1)
        tier_of[span] = np.where(is_same, old.tier_of[span], plain_tier)
    is_plain = tier_of == plain_tier
    if is_plain.all():
        return edited
    if not is_plain.any():
        return rows_at(coded, slice(len(edited)))
    return TieredRows(old.chosen(np.flatnonzero(~is_plain)).coded, edited[is_plain], tier_of)
