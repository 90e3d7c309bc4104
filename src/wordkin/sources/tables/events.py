"""An event log as a corpus: one sequence of items for each group, or for each session of one."""

import math
import numbers
import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any, Unpack

from wordkin.errors import SettingsError
from wordkin.sources.source import Source
from wordkin.sources.tables.columns import checked_name
from wordkin.sources.tables.database import scratch_database
from wordkin.sources.tables.loading import load_cells
from wordkin.sources.tables.options import LayoutOptions, TableSource
from wordkin.sources.tables.times import SortKeys, TimeColumn

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) *(s|m|min|h|d|w|)")


class EventLog(Source):
    """The `item` of every row, as one list for each value of `group_by`, sorted by `order_by`.

    `source` is a file, a folder, a list of those, a pandas DataFrame or an Arrow table. A pause
    longer than `session_gap` ("30m", a timedelta, or seconds) starts a new list. Rows that tie
    keep their file order. `time_format` is needed only where the times are ambiguous or unusual.
    Each iteration reads and sorts the source again, on disk where it is large. The `options`
    are those of [TableColumn][wordkin.TableColumn].
    """

    holds_ids = True

    def __init__(
        self,
        source: Any,
        *,
        item: str | int,
        group_by: str | int,
        order_by: str | int | None = None,
        session_gap: str | float | timedelta | None = None,
        time_format: str | None = None,
        encoding: str = "utf-8",
        **options: Unpack[LayoutOptions],
    ) -> None:
        self._source = TableSource(source, encoding, **options)
        self._source.time_format = time_format
        self._columns = [checked_name("item", item), checked_name("group_by", group_by)]
        if order_by is not None:
            self._columns.append(checked_name("order_by", order_by))
        elif session_gap is not None or (self._source.time_format and not self._source.conditions):
            option = "session_gap=" if session_gap is not None else "time_format="
            raise SettingsError(f"{option} needs a column of times: name it with order_by=")
        self._order_by = None if order_by is None else str(order_by)
        self._gap = math.inf if session_gap is None else microseconds_of(session_gap, "session_gap")
        self.table_options = self._options()

    def _options(self) -> dict[str, Any]:
        options = self._source.options
        options |= zip(("item", "group_by", "order_by"), self._columns, strict=False)
        options |= {"session_gap": f"{self._gap / 1e6:f}s"} if self._gap < math.inf else {}
        return options

    @property
    def has_times(self) -> bool:
        return self._order_by is not None

    def __iter__(self) -> Iterator[list[str]]:
        return (items for items, _ in self.with_moments(needs_unit=False))

    def with_moments(self, *, needs_unit: bool) -> Iterator[tuple[list[str], list[float]]]:
        """Each sequence's items and their times, which are microseconds if a unit is needed."""
        with scratch_database() as database:
            needed = [[number] for number in range(len(self._columns))]
            index = load_cells(database, self._source, self._columns, needed=needed).origins
            keys = SortKeys(moment="0")
            if self._order_by is not None:
                times = TimeColumn(
                    database, index, self._order_by, "text2", self._source.time_format
                )
                keys = times.keys(needs_unit=needs_unit or self._gap < math.inf)
            # The digest shuffles the groups, which suits SGD, and is the same on every machine.
            # A sort can spill to disk, which gathering lists in SQL cannot.
            query = f"""SELECT text1, {keys.moment} AS moment, text0 FROM cells WHERE NOT is_blank
                ORDER BY md5_number(text1), moment, {keys.exact}, rowid"""
            yield from _sequences(database.stream(query), self._gap)


def _sequences(
    events: Iterable[tuple[str, float, str]], gap: float
) -> Iterator[tuple[list[str], list[float]]]:
    items: list[str] = []
    moments: list[float] = []
    last_owner = ""
    for owner, moment, item in events:
        if items and (owner != last_owner or moment - moments[-1] > gap):
            yield items, moments
            items, moments = [], []
        items.append(item)
        moments.append(moment)
        last_owner = owner
    yield items, moments


def microseconds_of(gap: object, name: str) -> float:
    seconds = math.nan
    if isinstance(gap, timedelta):
        seconds = gap.total_seconds()
    elif isinstance(gap, numbers.Real) and not isinstance(gap, bool):
        seconds = float(gap)
    elif isinstance(gap, str) and (found := _DURATION.fullmatch(gap.strip())):
        seconds = float(found[1]) * _SECONDS[found[2]]
    if not 0 < seconds < math.inf:
        raise SettingsError(
            f"{name} is {gap!r}: give a positive duration such as 90s, 30m, 2h or 1d"
        )
    return round(seconds * 1e6, 3)
