"""Turning the `order_by` column, whatever its spelling, into numbers that sort as times do."""

from dataclasses import dataclass
from typing import NoReturn

from wordkin.corpus.tables.database import Database, summary_of
from wordkin.corpus.tables.dates import DATE_ORDERS, days_since_epoch
from wordkin.corpus.tables.sources import RowIndex
from wordkin.errors import CorpusError, SettingsError

_MICROSECONDS = {
    "days": 86400e6,
    "seconds": 1e6,
    "milliseconds": 1e3,
    "microseconds": 1.0,
    "nanoseconds": 1e-3,
}
_OPTION = "--time-format (time_format= in Python)"
_UNREADABLE = (
    f"is not a time. Mend it, or give its pattern, such as '%d/%m/%Y %H:%M', with {_OPTION}"
)

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?"
# The usual case, which a cast reads many times faster than the general pattern below.
_ISO_IN_UTC = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?)?"
_CLOCK = (
    r"(?:^|[\st:,_日])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:([-+])(\d\d?):?(\d\d)?)?(?:\s|$)"
)
_CLOCK_PARTS = ["hour", "minute", "second", "half", "sign", "zone_hour", "zone_minute"]
_CLOCK_MACRO = """
    CREATE OR REPLACE MACRO or_zero(part) AS
        coalesce(try_cast(replace(part, ',', '.') AS DOUBLE), 0);
    CREATE OR REPLACE MACRO clock_microseconds(c) AS round(1e6 * (
        3600 * CASE c.half WHEN 'a' THEN or_zero(c.hour) % 12
            WHEN 'p' THEN or_zero(c.hour) % 12 + 12 ELSE or_zero(c.hour) END
        + 60 * or_zero(c.minute) + or_zero(c.second)
        - if(c.sign = '-', -60, 60) * (60 * or_zero(c.zone_hour) + or_zero(c.zone_minute))))
"""
# Digits alone that spell a date, by their length.
_COMPACT = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def check_time_format(database: Database, time_format: str | None) -> None:
    if time_format is None or time_format in (*_MICROSECONDS, *DATE_ORDERS):
        return
    if not isinstance(time_format, str) or "%" not in time_format:
        raise SettingsError(
            f"time_format is {time_format!r}: give a pattern such as '%d/%m/%Y %H:%M', "
            f"or one of {', '.join([*DATE_ORDERS, *_MICROSECONDS])}"
        )
    try:
        database.run("SELECT try_strptime('', ?)", time_format)
    except database.error as error:
        raise SettingsError(f"time_format is {time_format!r}: {summary_of(error)}") from error


@dataclass(frozen=True)
class TimeColumn:
    """The column `stamp` of the view `events`, which the user knows as `name`.

    It was taken from the column `cell` of the table `cells`.
    """

    database: Database
    index: RowIndex
    name: str
    cell: str
    time_format: str | None

    def query(self, *, needs_unit: bool) -> str:
        """SQL for the events with two sort keys: `moment`, and `exact` for what a float rounds off.

        The moment is in microseconds, unless the column is plain numbers and no unit is needed.
        """
        is_number = f"regexp_full_match(stamp, '{_NUMBER}')"
        if self.time_format is not None and "%" in self.time_format:
            return self._by_pattern()
        rows, numbers = self.database.first(f"SELECT count(*), count_if({is_number}) FROM events")
        if numbers == rows:
            moment = self._number_moment("true") if needs_unit else "stamp::DOUBLE"
            return f"SELECT *, {moment} AS moment, try_cast(stamp AS BIGINT) AS exact FROM events"
        if numbers > rows / 2:
            # A word among numbers is the fault to name, rather than the numbers' unit.
            self._refuse(f"events WHERE NOT {is_number} AND stamp NOT SIMILAR TO '.*\\d[-/:].*'")
        return self._by_spelling(is_number, self._number_moment(is_number) if numbers else "NULL")

    def _by_pattern(self) -> str:
        # A file that stores real timestamps gives them in ISO form, whatever the pattern says.
        self.database.run(
            f"""CREATE OR REPLACE TABLE timed AS SELECT *, 0 AS exact, coalesce(
                epoch_us(try_strptime(stamp, ?)), {_iso_moment()}) AS moment FROM events""",
            self.time_format,
        )
        self._refuse("timed WHERE moment IS NULL", f"does not fit the format {self.time_format!r}")
        return "FROM timed"

    def _number_moment(self, is_number: str) -> str:
        """SQL for a number as microseconds. Only one unit gives a date between 1973 and 5138."""
        if self.time_format in _MICROSECONDS:
            return f"round(stamp::DOUBLE * {_MICROSECONDS[self.time_format]}::DOUBLE)"
        numbers = f"events WHERE {is_number}"
        for digits, pattern in _COMPACT.items():
            moment = f"epoch_us(try_strptime(stamp, '{pattern}'))"
            fits = f"length(stamp) = {digits} AND stamp[:2] IN ('19', '20') AND {moment} NOTNULL"
            if not self.database.first(f"FROM {numbers} AND NOT ({fits}) LIMIT 1"):
                return moment
        self._refuse(
            f"{numbers} AND abs(try_cast(stamp AS DOUBLE)) < 1e8",
            f"is a number of unknown unit. Give one of {', '.join(_MICROSECONDS)} with {_OPTION}",
        )
        return """round(stamp::DOUBLE * CASE WHEN abs(stamp::DOUBLE) < 1e11 THEN 1e6
            WHEN abs(stamp::DOUBLE) < 1e14 THEN 1e3 WHEN abs(stamp::DOUBLE) < 1e17 THEN 1
            ELSE 1e-3 END)"""

    def _by_spelling(self, is_number: str, number_moment: str) -> str:
        """Split each time into its clock, read in SQL, and its date, of which there are few."""
        self.database.run(_CLOCK_MACRO)
        self.database.run(rf"""
            CREATE OR REPLACE TABLE timed AS
            WITH quick AS (
                SELECT *,
                    CASE WHEN {is_number} THEN {number_moment} ELSE {_iso_moment()} END AS utc,
                    CASE WHEN utc IS NULL THEN regexp_replace(lower(stamp), '\pZ', ' ', 'g')
                    END AS spelled
                FROM events
            ), split AS (
                SELECT *, regexp_extract(spelled, '{_CLOCK}', {_CLOCK_PARTS}) AS clock FROM quick
            )
            SELECT place, item, owner,
                CASE WHEN utc IS NULL THEN clock_microseconds(clock) ELSE utc END AS microseconds,
                regexp_replace(spelled, '{_CLOCK}', ' ') AS day
            FROM split""")
        days = self._read_days()
        self.database.run(
            """CREATE OR REPLACE TABLE days AS
                SELECT unnest(?::VARCHAR[]) AS day, unnest(?::INT[]) AS number""",
            list(days),
            list(days.values()),
        )
        return f"""SELECT *, 0 AS exact,
            microseconds + coalesce(number, 0) * {_MICROSECONDS["days"]}::DOUBLE AS moment
            FROM timed LEFT JOIN days USING (day)"""

    def _read_days(self) -> dict[str, int]:
        if not self.database.first("FROM timed WHERE day IS DISTINCT FROM ' ' LIMIT 1"):
            return {}  # Times of day alone.
        chosen = [self.time_format] if self.time_format in DATE_ORDERS else DATE_ORDERS
        readings: dict[str, dict[str, int]] = {order: {} for order in chosen}
        places = {}
        query = "SELECT day, min(place) FROM timed WHERE day NOTNULL GROUP BY day ORDER BY 2"
        for day, place in self.database.stream(query):
            places[day] = place
            numbers = {order: days_since_epoch(day, DATE_ORDERS[order]) for order in DATE_ORDERS}
            if all(numbers[order] is None for order in readings):
                clash = (
                    f"is not {' or '.join(readings)}, as the column otherwise is. Spell all its "
                    f"dates one way, or check {_OPTION}"
                )
                self._fail(place, _UNREADABLE if set(numbers.values()) == {None} else clash)
            for order in list(readings):
                if (number := numbers[order]) is None:
                    del readings[order]
                else:
                    readings[order][day] = number
        for day, place in places.items():
            if len({days[day] for days in readings.values()}) > 1:
                readings = {order: readings[order] for order in self._fitting_the_rest([*readings])}
            if len({days[day] for days in readings.values()}) > 1:
                self._fail(place, f"could be {' or '.join(readings)}. Say which with {_OPTION}")
        return next(iter(readings.values()))

    def _fitting_the_rest(self, orders: list[str]) -> list[str]:
        """The rows that a condition left out still tell whether the day comes first."""
        query = f"""SELECT DISTINCT regexp_replace(lower({self.cell}), '{_CLOCK}', ' ') FROM cells
            WHERE is_blank AND {self.cell} NOTNULL"""
        fitting = set(orders)
        for (day,) in self.database.stream(query):
            own = {each for each in orders if days_since_epoch(day, DATE_ORDERS[each]) is not None}
            fitting &= own or fitting
        return [order for order in orders if order in fitting] or orders

    def _refuse(self, rows: str, complaint: str = _UNREADABLE) -> None:
        """Fail at the first of these rows, if there is one."""
        (place,) = self.database.first(f"SELECT min(place) FROM {rows}")
        if place is not None:
            self._fail(place, complaint)

    def _fail(self, place: int, complaint: str) -> NoReturn:
        (stamp,) = self.database.first("SELECT stamp FROM events WHERE place = ?", place)
        raise CorpusError(
            f"{self.index.locate(place)}: {stamp[:80]!r} in column {self.name!r} {complaint}."
        )


def _iso_moment() -> str:
    return f"""CASE WHEN regexp_full_match(stamp, '{_ISO_IN_UTC}')
        THEN epoch_us(try_cast(stamp AS TIMESTAMP)) END"""
