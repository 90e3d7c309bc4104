"""What a condition means for its column: a comparison of truths, numbers, times or texts.

Every format gives its cells as text, so the values decide, and never a type that one format has.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from wordkin.errors import CorpusError
from wordkin.sources.tables import ids
from wordkin.sources.tables.conditions import Condition, microseconds_at
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.dates import patterns_like
from wordkin.sources.tables.numbers import AMBIGUOUS, number_sql
from wordkin.sources.tables.options import RowIndex
from wordkin.sources.tables.times import MICROSECONDS, TimeColumn

_TRUTHS = [("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("0", "1")]
_TRUTH_OF = {word: number for pair in _TRUTHS for number, word in enumerate(pair)}
_MISSING = ["na", "n/a", "#n/a", "<na>", "null", "none", r"\n"]  # or ids: only the user knows
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_EXACT_DIGITS = 15  # a float holds no longer number exactly


class Test(NamedTuple):
    """SQL with one parameter, which is NULL for a cell that counts as empty."""

    sql: str
    value: object


@dataclass(frozen=True)
class CellComparison:
    """A condition on the column `cell` of the table `cells`."""

    database: Database
    index: RowIndex
    condition: Condition
    cell: str
    time_format: str | None

    def test(self) -> Test:
        condition = self.condition
        if truths := self._of_truths():
            return truths
        if condition.is_number:
            return self._of_numbers()
        if condition.orders or self._is_about_times():
            return self._of_times()
        return self._of_texts()

    def _of_truths(self) -> Test | None:
        """true, t, yes and 1 are the same, in a column that holds only one such pair of words."""
        condition, word = self.condition, self.condition.value.lower()
        value = float(word) if condition.is_number else _TRUTH_OF.get(word)
        if value is None or (condition.is_quoted and word not in ids.BOOLEANS):
            return None
        # Of the pairs, only true and false lose their letter case when they are read.
        for pair in [ids.BOOLEANS[::-1]] if condition.is_quoted else _TRUTHS:
            if self._first(f"lower({self.cell}) NOT IN {pair}") is None:
                return Test(f"(lower({self.cell}) = '{pair[1]}')::INT {self._sign} ?", value)
        return None

    def _of_numbers(self) -> Test:
        condition, cell = self.condition, self.cell
        number, is_nan = number_sql(cell), f"lower({cell}) IN ('nan', '-nan')"
        is_long = len(condition.value) > _EXACT_DIGITS and condition.value.lstrip("+-").isdigit()
        if is_long:
            whole = f"if(regexp_full_match({cell}, '[-+]?[0-9]+'), {cell}, NULL)"
            exact = f"try_cast({whole} AS HUGEINT) {self._sign} try_cast($1 AS HUGEINT)"
            meets = f"coalesce({exact}, {number} {self._sign} $1::DOUBLE)"
        else:
            meets = f"{number} {self._sign} $1::DOUBLE"
        if condition.orders:
            if found := self._first(f"{number} IS NULL AND NOT {is_nan}"):
                self._fail(
                    found,
                    f"is no number, so it cannot meet {condition}. Mend the cell, or "
                    f"{self._dropping(found)}. For times, give a date such as 2024-01-31",
                )
            return Test(meets, condition.value)
        is_padded = f"regexp_matches({cell}, '^[-+]?0[0-9]')"  # 007 is an id, and not 7
        self._check_equality(number, is_padded, is_nan)
        return Test(
            f"""CASE WHEN {cell} IS NULL OR {is_nan} THEN NULL
                WHEN {is_padded} OR {number} IS NULL THEN {self._sign == "!="} ELSE {meets} END""",
            condition.value,
        )

    def _check_equality(self, number: str, is_padded: str, is_nan: str) -> None:
        """Refuse a cell that the user may or may not take for the condition's number."""
        cell, value = self.cell, float(self.condition.value)
        readings = ", ".join(f"try_cast(replace({cell}, ',', '{m}') AS DOUBLE)" for m in ("", "."))
        found = self._first(
            f"regexp_full_match({cell}, '{AMBIGUOUS}') AND ? IN ({readings})", value
        )
        if not found and not self._first(f"NOT {is_padded} AND {number} = ?", value):
            found = self._first(f"{is_padded} AND {number} = ?", value)
        if found:
            self._fail(
                found,
                f"may or may not be {self.condition.value}. To compare text, give the value in "
                f"quotes, as the table spells it: {self._as_text(found[1])}",
            )
        if self._sign == "=":
            return
        found = self._first(f"list_contains(?, lower({cell}))", _MISSING)
        if not self._first(f"{number} IS NOT NULL"):
            found = self._first(f"NOT {is_nan}")
        if found:
            self._fail(
                found,
                f"is no number, so {self.condition} may not mean to keep it. To keep it, compare "
                f"text: {self._as_text(self.condition.value)}. Or {self._dropping(found)}",
            )

    def _is_about_times(self) -> bool:
        value = self.condition.value
        if self.condition.is_quoted:
            return False
        if re.fullmatch(_ISO_DATE, value) and not self._first(
            f"regexp_matches({self.cell}, '[0-9]') "
            f"AND NOT regexp_full_match({self.cell}, '{_ISO_DATE}')"
        ):
            return False  # plain dates compare as well as text, and may stand beside words
        if re.match(_ISO_DATE, value) and microseconds_at(value) is not None:
            return True
        if patterns_like(value) and not self._first(f"lower({self.cell}) = lower(?)", value):
            found = self._first("true")
            if found and patterns_like(found[1]):
                self._fail(
                    found,
                    f"is a time, and no cell is spelt as {value!r}. Give a date in ISO 8601, such "
                    "as 2024-01-31. Or compare text: give the value in quotes, spelt as the cells "
                    f"are, as in {self._as_text(found[1])}",
                )
        return False

    def _of_times(self) -> Test:
        condition, value = self.condition, self.condition.value
        advice = "" if condition.orders else f" Or compare text: {self._as_text(value)}."
        times = TimeColumn(
            self.database, self.index, condition.column, self.cell, self.time_format, advice
        )
        moment, given = times.keys(needs_unit=True).moment, microseconds_at(value)
        if not condition.orders and re.fullmatch(_ISO_DATE, value):
            is_later_that_day = f"({moment} - ?) BETWEEN 1 AND {MICROSECONDS['days'] - 1}"
            if found := self._first(is_later_that_day, given):
                after = np.datetime64(value) + 1
                self._fail(
                    found,
                    f"is on {value}, but not at its midnight. For that moment, write {value}T00:00."
                    f" For whole days, give their bounds, as in >= {value} and < {after}, each "
                    "as a condition of its own in where=",
                )
        return Test(f"{moment} {self._sign} ?", given)

    def _of_texts(self) -> Test:
        value = self.condition.value
        if not self.condition.is_quoted:
            return Test(f"lower({self.cell}) {self._sign} lower(?)", value)
        whole = ids.as_whole(value)
        if whole != value and not self._first(
            f"regexp_full_match({self.cell}, ?)", ids.WHOLE_FLOAT
        ):
            value = whole  # the column's 7.0 has been read as 7
        return Test(f"{self.cell} {self._sign} ?", value)

    @property
    def _sign(self) -> str:
        return self.condition.comparison

    def _as_text(self, value: str) -> str:
        return _as_argument(self.condition._replace(value=value, is_quoted=True))

    def _dropping(self, found: tuple[int, str]) -> str:
        other = Condition(self.condition.column, "!=", found[1][:80], is_quoted=True)
        return f"drop such rows first, with {_as_argument(other)} before this condition"

    def _first(self, test: str, *parameters: object) -> tuple[int, str] | None:
        """The place and the cell of the first row in use that meets the test."""
        query = f"""SELECT rowid, {self.cell} FROM cells
            WHERE if(is_blank OR {self.cell} IS NULL, false, {test}) LIMIT 1"""
        return self.database.first(query, *parameters)

    def _fail(self, found: tuple[int, str], complaint: str) -> NoReturn:
        raise CorpusError(f"{self.index.locate(found[0])}: {found[1][:80]!r} {complaint}.")


def _as_argument(condition: Condition) -> str:
    return f"where={str(condition)!r}"
