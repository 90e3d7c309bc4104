"""Turning a column of times, whatever its spelling, into numbers that sort as times do."""

from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.tables.database import Database, summary_of
from wordkin.sources.tables.dates import ORDERS, patterns_like, shape_of, suits
from wordkin.sources.tables.numbers import is_finite_sql, value_sql
from wordkin.sources.tables.options import RowIndex

MICROSECONDS = {
    "days": 86400e6,
    "seconds": 1e6,
    "milliseconds": 1e3,
    "microseconds": 1.0,
    "nanoseconds": 1e-3,
}
_OPTION = "time_format="
_UNREADABLE = (
    "is not a time in a known spelling. Mend it, or give the column's pattern, such as "
    f"'%d/%m/%Y %H:%M', with {_OPTION}"
)
_ISO_IN_UTC = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?)?"
# Digits alone that spell a date, by their length.
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MOST_PATTERNS = 200  # in one column, since each may be tried on every row


def check_time_format(database: Database, time_format: str | None) -> None:
    if time_format is None or time_format in (*MICROSECONDS, *ORDERS):
        return
    if not isinstance(time_format, str) or "%" not in time_format:
        raise SettingsError(
            f"time_format is {time_format!r}: give a pattern such as '%d/%m/%Y %H:%M', "
            f"or one of {', '.join([*ORDERS, *MICROSECONDS])}"
        )
    try:
        database.run("SELECT try_strptime('', ?)", time_format)
    except database.error as error:
        raise SettingsError(f"time_format is {time_format!r}: {summary_of(error)}") from error


class SortKeys(NamedTuple):
    """SQL for a row's time."""

    moment: str
    exact: str = "0::BIGINT"  # tells apart the long numbers that a float rounds to the same


@dataclass(frozen=True)
class TimeColumn:
    """The column `cell` of the table `cells`, which the user knows as `name`."""

    database: Database
    index: RowIndex
    name: str
    cell: str
    time_format: str | None
    advice: str = ""  # ends every refusal

    def keys(self, *, needs_unit: bool) -> SortKeys:
        """The moment is in microseconds, unless the column is numbers and no unit is needed."""
        if self.time_format is not None and "%" in self.time_format:
            return SortKeys(self._by_given_pattern(self.time_format))
        is_number = is_finite_sql(self.cell)
        number = value_sql(self.cell)
        if self._first(f"NOT ({is_number})") is None:
            moment = self._by_unit(number, "true") if needs_unit else number
            return SortKeys(moment, exact=f"try_cast({self.cell} AS BIGINT)")
        patterns, has_numbers = self._find_patterns(is_number)
        moment = self._by_patterns(patterns, f"NOT ({is_number})" if has_numbers else "true")
        if has_numbers:
            moment = f"if({is_number}, {self._by_unit(number, is_number)}, {moment})"
        return SortKeys(moment)

    def _by_given_pattern(self, pattern: str) -> str:
        self.database.run("SET VARIABLE pattern = ?", pattern)
        parsed = f"try_strptime(nullif({self.cell}, 'epoch'), getvariable('pattern'))"
        # A file that stores real timestamps gives them in ISO form, whatever the pattern says.
        moment = f"""coalesce(
            epoch_us({parsed}{_cast_for(pattern)}),
            if(regexp_full_match({self.cell}, '{_ISO_IN_UTC}'),
                epoch_us(try_cast({self.cell} AS TIMESTAMP)), NULL))"""
        self._refuse(
            f"({moment} >= epoch_us(DATE '1000-01-01')) IS NOT TRUE",
            f"does not fit the format {pattern!r} (%Y is a year of four digits, and %y one of two)",
        )
        return moment

    def _by_unit(self, number: str, is_number: str) -> str:
        """Only one unit makes a number a date between 1973 and 5138."""
        if self.time_format in MICROSECONDS:
            return f"round({number} * {MICROSECONDS[self.time_format]}::DOUBLE)"
        for digits, pattern in _COMPACT.items():
            moment = f"epoch_us(try_strptime({self.cell}, '{pattern}'))"
            fits = f"regexp_full_match({self.cell}, '(19|20)[0-9]{{{digits - 2}}}')"
            if self._first(f"{is_number} AND if({fits}, {moment}, NULL) IS NULL") is None:
                return moment
        self._refuse(
            f"{is_number} AND abs({number}) < 1e8",
            f"is a number of unknown unit. Give one of {', '.join(MICROSECONDS)} with {_OPTION}",
        )
        return f"""round({number} * CASE WHEN abs({number}) < 1e11 THEN 1e6
            WHEN abs({number}) < 1e14 THEN 1e3 WHEN abs({number}) < 1e17 THEN 1 ELSE 1e-3 END)"""

    def _find_patterns(self, is_number: str) -> tuple[list[str], bool]:
        """The few patterns that the column needs, and whether it also holds numbers."""
        patterns: list[str] = []
        has_numbers = False
        while True:
            shapes = "|".join(map(shape_of, patterns))
            is_new = f"NOT regexp_full_match({self.cell}, '{shapes}')"
            place = self._first(f"{is_new} AND NOT ({is_number})" if has_numbers else is_new)
            if place is None:
                break
            if self._value(is_number, place):
                has_numbers = True
                continue
            found = patterns_like(self._value(self.cell, place))
            if not found:
                self._fail(place, _UNREADABLE)
            patterns += found
            if len(patterns) > _MOST_PATTERNS:
                self._fail(place, "is one spelling too many. Spell the column's times one way")
        # Beside dates, a time of day alone cannot be placed.
        dated = [pattern for pattern in patterns if "%d" in pattern]
        return (dated if dated or has_numbers else patterns), has_numbers

    def _by_patterns(self, patterns: list[str], is_spelt: str) -> str:
        """Read the column in the one order of day, month and year that all of it fits."""
        every = {order: self._reading(patterns, order) for order in ORDERS}
        orders = [self.time_format] if self.time_format in ORDERS else list(ORDERS)
        readings = dict.fromkeys(every[order] for order in orders)
        misfits = {each: self._first(f"{is_spelt} AND {each} IS NULL") for each in readings}
        fitting = [order for order in orders if misfits[every[order]] is None]
        is_time = f"coalesce({', '.join(every.values())}) IS NOT NULL"
        if not fitting:
            place = max(place for place in misfits.values() if place is not None)
            if not self._value(is_time, place):
                self._fail(place, _UNREADABLE)
            last = " or ".join(order for order in orders if misfits[every[order]] == place)
            self._fail(
                place,
                f"is not {last}, as the column otherwise is. Spell all its dates one way, or "
                f"check {_OPTION}",
            )
        if len({every[order] for order in fitting}) > 1:
            # The rows that a condition left out still tell whether the day comes first.
            query = f"FROM cells WHERE is_blank AND {is_time} AND "
            fitting = [
                order
                for order in fitting
                if not self.database.first(f"{query} {every[order]} IS NULL LIMIT 1")
            ] or fitting
        chosen = every[fitting[0]]
        for other in {every[order] for order in fitting} - {chosen}:
            doubt = f"could be {' or '.join(fitting)}. Say which with {_OPTION}"
            self._refuse(f"{chosen} != {other}", doubt)
        return chosen

    def _reading(self, patterns: list[str], order: str) -> str:
        tries = []
        for pattern in patterns:
            moment = f"epoch_us(try_strptime({self.cell}, '{pattern}'){_cast_for(pattern)})"
            if len(patterns) > 1:  # a lone pattern's shape was checked when it was found
                has_shape = f"regexp_full_match({self.cell}, '{shape_of(pattern)}')"
                moment = f"if({has_shape}, {moment}, NULL)"
            if suits(pattern, order):
                tries.append(moment)
        return f"coalesce({', '.join(tries)})" if tries else "NULL::BIGINT"

    def _first(self, test: str) -> int | None:
        """The place of the first row in use that meets the test."""
        found = self.database.first(f"""SELECT rowid FROM cells
            WHERE NOT is_blank AND {self.cell} IS NOT NULL AND ({test}) LIMIT 1""")
        return found[0] if found else None

    def _value(self, expression: str, place: int) -> Any:
        return self.database.first(f"SELECT {expression} FROM cells WHERE rowid = ?", place)[0]

    def _refuse(self, test: str, complaint: str) -> None:
        if (place := self._first(test)) is not None:
            self._fail(place, complaint)

    def _fail(self, place: int, complaint: str) -> NoReturn:
        text = self._value(self.cell, place)
        raise CorpusError(
            f"{self.index.locate(place)}: {text[:80]!r} in column {self.name!r} {complaint}."
            f"{self.advice}"
        )


def _cast_for(pattern: str) -> str:
    """Nanoseconds with a zone have a type that `epoch_us` does not take."""
    return "::TIMESTAMPTZ" if "%n" in pattern and "%z" in pattern.lower() else ""
