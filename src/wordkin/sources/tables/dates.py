"""The spellings of dates and times that need no `time_format`, as patterns for `strptime`."""

import re
from functools import cache

ORDERS = ("day-first", "month-first", "year-first")

_WEEKDAYS = ["", "%a ", "%a, ", "%A ", "%A, "]
_NUMERIC = ["%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"]
_NAMED = ["%d %b %Y", "%d %b, %Y", "%b %d %Y", "%b %d, %Y", "%d %b %y", "%Y %b %d"]
_DATES = [
    *(date.replace("-", mark) for date in _NUMERIC for mark in ("-", "/", ".", ". ", " ")),
    *(
        date.replace("%b", month).replace("%d", day)
        for date in _NAMED
        for month in ("%b", "%B", "%b.", "%bt")  # the last is for Sept
        for day in ("%d", "%dst", "%dnd", "%drd", "%dth")
    ),
    *("%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y", "%d/%b/%Y", "%d/%b/%y", "%d%b%Y"),
    *("%b-%d-%Y", "%Y-%b-%d", "%Y年%m月%d日", "%Y%m%d"),
]
_JOINS = [" ", "T", ", ", " at ", ":", "_"]
_CLOCKS = [
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f", "%H:%M:%S.%n"),
    *(
        f"{clock}{space}%p"
        for clock in ("%I:%M", "%I:%M:%S", "%I:%M:%S.%f")
        for space in (" ", "", "\u202f", "\u00a0")
    ),
]
# UTC's offset is also spelt out, because DuckDB reads %z several times more slowly.
_ZONES = ["", "Z", " UTC", " GMT", "+00", "+00:00", "%z", " %z", " UTC%z", " GMT%z"]
# A pattern takes one choice from each list of a layout.
_LAYOUTS = [
    [_WEEKDAYS, _DATES],
    [_WEEKDAYS, _DATES, _JOINS, _CLOCKS, _ZONES],
    [_WEEKDAYS, ["%b %d "], _CLOCKS, _ZONES, [" %Y"]],
    [_CLOCKS, _ZONES],
]

_SHAPES = {
    "%Y%m%d": "[0-9]{8}",
    "%Y": "[0-9]{4}",
    **dict.fromkeys(["%y", "%M", "%S"], "[0-9]{2}"),
    **dict.fromkeys(["%m", "%d", "%H", "%I"], "[0-9]{1,2}"),
    **dict.fromkeys(["%a", "%b"], "[A-Za-z]{3}"),
    **dict.fromkeys(["%A", "%B"], "[A-Za-z]{4,9}"),
    "%f": "[0-9]{1,6}",
    "%n": "[0-9]{7,9}",
    "%p": "[AaPp][Mm]",
    "%z": "[-+](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?",
    " ": " +",
}


@cache
def shape_of(pattern: str) -> str:
    """A regular expression that a text must match before `strptime` sees it.

    By itself that takes 1/2/24 to be in the year 24, +99 for an offset, and "epoch" for any time.
    """
    parts = re.findall("%Y%m%d|%.|.", pattern)
    return "".join(_SHAPES.get(part, re.escape(part)) for part in parts)


def patterns_like(text: str) -> list[str]:
    """Those that have the text's shape. DuckDB tells whether its numbers are in range."""
    found = []
    for layout in _LAYOUTS:
        begun = [("", text)]  # the start of a pattern, and the text that it leaves
        for choices in layout:
            begun = [
                (pattern + choice, rest[match.end() :])
                for pattern, rest in begun
                for choice in choices
                if (match := re.match(shape_of(choice), rest))
            ]
        found += [pattern for pattern, rest in begun if not rest]
    return found


def suits(pattern: str, order: str) -> bool:
    """A year of four digits in front, or a month's name, leaves no doubt in any order."""
    letters = "".join(re.findall("%([dmyY])", pattern))
    if letters in ("dmY", "dmy"):
        return order == "day-first"
    if letters in ("mdY", "mdy"):
        return order == "month-first"
    if letters == "ymd":
        return order == "year-first"
    return "y" not in letters or order != "year-first"
