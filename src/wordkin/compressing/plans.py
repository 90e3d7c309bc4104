"""How many rows of a matrix fit into so many bytes, and how finely each is coded.

A plan lists tiers, for the rows from the most important on. Rows beyond the last tier are dropped.
"""

from dataclasses import dataclass
from typing import NamedTuple

from wordkin.formats.quantised import CENTROIDS

PLAIN = 0  # in the place of a part's width, for rows that stay floats
_FLOAT_BYTES = 4


class Tier(NamedTuple):
    part: int  # so many numbers share a byte
    rows: int


Tiers = list[Tier]


@dataclass(frozen=True)
class Planner:
    rows: int
    dimension: int
    mixes: tuple[tuple[int, int], ...]  # each a fine and a coarse width, in order of preference
    fewest_rows: int
    fine_share: float = 0  # of the rows, at least, in any mix but the first
    bytes_beside_row: float = 0  # for its key, its count and the like

    def _row_bytes(self, part: int) -> float:
        if part == PLAIN:
            return _FLOAT_BYTES * self.dimension + self.bytes_beside_row
        codes = -(-self.dimension // part)
        return codes + 1 + self.bytes_beside_row  # one byte is for the length

    def _table_bytes(self, part: int) -> int:
        return 0 if part == PLAIN else _FLOAT_BYTES * CENTROIDS * (self.dimension + 1)

    def bytes_of(self, tiers: Tiers) -> float:
        return sum(self._table_bytes(part) + rows * self._row_bytes(part) for part, rows in tiers)

    def uniform(self, part: int, rows: int) -> Tiers:
        """A few rows take less room as they are than the centroids would."""
        return min([Tier(PLAIN, rows)], [Tier(part, rows)], key=self.bytes_of)

    def smallest(self) -> Tiers:
        return self.uniform(self.mixes[-1][1], min(self.fewest_rows, self.rows))

    def best_within(self, budget: float) -> Tiers:
        """The smallest plan, if none fits."""
        for part in PLAIN, self.mixes[0][0]:
            if self.bytes_of([Tier(part, self.rows)]) <= budget:
                return [Tier(part, self.rows)]
        for number, (fine, coarse) in enumerate(self.mixes):
            tiers = self._mixed(fine, coarse, budget)
            if tiers and (number == 0 or _rows_at(fine, tiers) >= self.fine_share * self.rows):
                return tiers
        tiers = self._pruned(budget)
        return tiers if rows_in(tiers) >= rows_in(self.smallest()) else self.smallest()

    def _mixed(self, fine: int, coarse: int, budget: float) -> Tiers:
        """All rows, and as many of them fine as fit. Empty if they do not fit at all."""
        spare = budget - self.bytes_of([Tier(coarse, self.rows)])
        if spare < 0:
            return []
        dearer = max(self._row_bytes(fine) - self._row_bytes(coarse), 1)
        upgraded = min(int((spare - self._table_bytes(fine)) / dearer), self.rows - 1)
        if upgraded <= 0:
            return [Tier(coarse, self.rows)]
        return [Tier(fine, upgraded), Tier(coarse, self.rows - upgraded)]

    def _pruned(self, budget: float) -> Tiers:
        """As many rows as fit, in the last mix."""
        fine, coarse = self.mixes[-1]
        choices = [self._filled({PLAIN: 1}, budget)]
        if self.fine_share:  # in a small file, a second table of centroids does not pay
            choices.append(self._filled({fine: 1}, budget))
            shares = {fine: self.fine_share, coarse: 1 - self.fine_share}
            choices.append(self._filled(shares, budget))
        if not self.fine_share or max(map(rows_in, choices)) < self.fewest_rows:
            choices.append(self._filled({coarse: 1}, budget))
        return max(choices, key=rows_in)

    def _filled(self, shares: dict[int, float], budget: float) -> Tiers:
        """As many rows as fit, if each width has its share of them."""
        left = budget - sum(map(self._table_bytes, shares))
        mean = sum(share * self._row_bytes(part) for part, share in shares.items())
        rows = min(left / mean, self.rows)
        tiers = [Tier(part, int(share * rows)) for part, share in shares.items()]
        return [tier for tier in tiers if tier.rows > 0]


def rows_in(tiers: Tiers) -> int:
    return sum(tier.rows for tier in tiers)


def _rows_at(part: int, tiers: Tiers) -> int:
    return sum(tier.rows for tier in tiers if tier.part == part)
