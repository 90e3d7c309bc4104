"""Reading the calendar dates of a column, whose order of day and month only all of them show."""

import re
from datetime import date

DATE_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
_FILLER = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of)\b|(?<=\d)(?:st|nd|rd|th)\b|[-/.,年月日]"
)
_EPOCH = date(1970, 1, 1)


def days_since_epoch(text: str, order: str) -> int | None:
    """The day that lower-case `text` means, with `order` deciding what the text leaves open."""
    if re.fullmatch(r"[0-9]{8}", text):
        text = f"{text[:4]} {text[4:6]} {text[6:]}"
    parts = re.findall(r"[0-9]+|[^\s0-9]+", _FILLER.sub(" ", text))
    if len(parts) != 3:
        return None
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1].isalpha():
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    named = [n for n, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    if len(year) not in (2, 4):
        return None
    try:
        # Two digits mean 1969 to 2068, as in POSIX.
        full_year = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
        return (date(full_year, named[0] if named else int(month), int(day)) - _EPOCH).days
    except (ValueError, OverflowError):
        return None
