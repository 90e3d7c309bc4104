"""Choosing a table's rows by conditions such as `rating >= 4`."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from wordkin.errors import SettingsError

# The first comparison counts, so a value may hold such signs, and so may a column in quotes.
# =<, => and !== are slips, and must not pass for a comparison and the start of a value.
_CONDITION = re.compile(
    r"""\s*(".+?"|'.+?'|[^<>=]+?)\s*((?><=|>=|!=|<>|(?<!!)==?(?![<>])|<|>))"""
    r"\s*([^=\s].*?)\s*",
    re.S,
)
_SPELLINGS = {"==": "=", "<>": "!="}
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")  # 007 is an id
_SEVERAL = re.compile(r"[-\d.]+(,\s*[-\d.]+)+|[\[({].*,.*[\])}]|\[.*\]")
_SECOND_CONDITION = re.compile(r"(?i)\s(and|or|&&?|\|\|?)\s.*[<>=]")


class Condition(NamedTuple):
    column: str
    comparison: str
    value: str
    is_quoted: bool = False  # so it is text, and its letter case counts

    def __str__(self) -> str:
        quote = '"' if self.is_quoted else ""
        return f'"{self.column}" {self.comparison} {quote}{self.value}{quote}'

    @property
    def is_number(self) -> bool:
        return not self.is_quoted and bool(_NUMBER.fullmatch(self.value))

    @property
    def orders(self) -> bool:
        return self.comparison not in ("=", "!=")


def microseconds_at(text: str) -> float | None:
    """The moment that an ISO 8601 date or time stands for. Without an offset it is in UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _condition(given: Any) -> Condition:
    text = given
    if isinstance(given, Sequence) and not isinstance(given, str) and len(given) == 3:
        text = f'"{_unquoted(str(given[0]))}" {given[1]} {given[2]}'
    if not (found := isinstance(text, str) and _CONDITION.fullmatch(text)):
        raise SettingsError(
            f"cannot read the condition {given!r:.80}: give a column, one of = != < <= > >=, and "
            "a value, as in where='rating >= 4'. In a shell it needs the quotes. A column or a "
            "value that holds one of those signs goes in quotes of its own."
        )
    column, comparison, value = _unquoted(found[1]), found[2], _unquoted(found[3])
    if value == found[3] and _SECOND_CONDITION.search(value):
        raise SettingsError(f"{text!r:.80} is two conditions: give each by itself to where=")
    if value == found[3] and _SEVERAL.fullmatch(value):
        raise SettingsError(
            f"in {text!r:.80}, give one value: a number with a point, or else text in quotes"
        )
    condition = Condition(column, _SPELLINGS.get(comparison, comparison), value, value != found[3])
    if condition.orders and not condition.is_number and microseconds_at(value) is None:
        raise SettingsError(
            f"in {text!r:.80}, {comparison} needs a number, or a date such as 2024-01-31. If "
            f"the {comparison} is part of the column's name, put that name in quotes."
        )
    return condition


def conditions_of(where: Any) -> list[Condition]:
    """`where` is a condition's text, a (column, comparison, value), or a list of those."""
    if not where:
        return []
    is_many = isinstance(where, Iterable) and not isinstance(where, str)
    listed = list(where) if is_many else [where]
    is_triple = len(listed) == 3 and re.fullmatch("[<>=!]+", str(listed[1]))
    return list(map(_condition, [listed] if is_triple else listed))
