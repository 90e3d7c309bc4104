"""The layout of a table in a text file: its separator, its header, and what stands above that."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from wordkin.errors import CorpusError
from wordkin.formats.layout import is_number
from wordkin.sources.tables import account
from wordkin.sources.tables.account import Account, shown_names
from wordkin.sources.tables.columns import NO_HEADER, Column, folded, numbered
from wordkin.sources.tables.headers import FirstRow, header_doubt, is_title, judge_first_row
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.separators import (
    MARK_OF_SUFFIX,
    MARKS,
    SAMPLE_LINES,
    SPACES,
    choose_separator,
    declared_separator,
    split_line,
)

_CELL = r'(?:"(?:[^"]|"")*+"|[^",;\t]*+)'
_QUOTED_ROW = re.compile(f"{_CELL}(?:[,;]{_CELL})++")


class TableText(Protocol):
    """What the layout is told from: a `TextCopy`, or the start of a file that is read only once."""

    @property
    def origin(self) -> str: ...

    @property
    def suffix(self) -> str | None: ...

    @property
    def separator(self) -> str | None: ...

    def head(self, count: int) -> list[str]: ...


@dataclass(frozen=True)
class TableLayout:
    separator: str
    names: list[str]  # 1, 2, 3... where there is no header
    has_header: bool
    lines_above: int  # the header, or else the first row


class _Line(NamedTuple):
    above: int  # the number of lines before it
    text: str

    def cells(self, separator: str) -> list[str]:
        try:
            cells = split_line(self.text, separator)
        except csv.Error:  # reading the rows will tell whether the quote goes on in the next line
            cells = split_line(self.text, separator, quotes=False)
        return [cell.strip('"') for cell in cells]


def find_layout(
    table: TableText, wanted: Sequence[Column], source: TableSource, read: Account
) -> TableLayout:
    """The lines above the table are counted in the account."""
    head = table.head(source.skip + SAMPLE_LINES)
    declared = declared_separator(head[0])
    skip = max(source.skip, 1 if declared else 0)
    lines = [_Line(above, text) for above, text in enumerate(head) if above >= skip and text]
    if not lines:
        raise CorpusError(f"{table.origin} has no rows below line {skip}")

    separator = table.separator or source.separator or declared
    if source.quotes is not False and separator in (None, ",", ";") and table.suffix != "tsv":
        lines = _whole_rows(lines)
    names = [name for name in wanted if isinstance(name, str)]
    layout = None
    if names and source.header is not False:
        layout = _by_names(lines, names, separator, table, source.header)
    if layout is None:
        separator = separator or _separator_of(lines, table)
        has_header = True if names and source.header is None else source.header
        layout = _by_shape(lines, separator, has_header, source, table.origin)

    if layout.has_header and _lacks_name_of_index(layout, lines):
        layout = replace(layout, names=["", *layout.names])
    for text in head[: layout.lines_above]:
        if not text:
            read.skip(account.BLANK)
        else:
            read.skip(account.COMMENT if text.startswith("#") else account.TITLE)
    if layout.has_header:
        read.add_header(layout.names)
    return layout


def _whole_rows(lines: list[_Line]) -> list[_Line]:
    """A quoted cell may hold line breaks. The lines of such a row are joined into one."""
    is_odd = [line.text.count('"') % 2 == 1 for line in lines]
    rows, place = [], 0
    while place < len(lines):
        stop = place + 1
        if is_odd[place] and True in is_odd[stop:]:
            stop = is_odd.index(True, stop) + 1  # the next such line closes the quote
        text = " ".join(line.text for line in lines[place:stop])
        if stop > place + 1 and not _QUOTED_ROW.fullmatch(text):  # a stray quote
            text, stop = lines[place].text, place + 1
        rows.append(_Line(lines[place].above, text))
        place = stop
    return rows


def _lacks_name_of_index(header: TableLayout, lines: list[_Line]) -> bool:
    """R's write.table numbers the rows in a column that the header leaves out."""
    rows = [line.cells(header.separator) for line in lines if line.above > header.lines_above]
    is_longer = all(len(row) == len(header.names) + 1 and row[-1] for row in rows)
    return bool(rows) and is_longer and [row[0] for row in rows] == numbered(len(rows))


def _separator_of(lines: list[_Line], table: TableText) -> str:
    """With no mark, spaces part the cells only if they give every line as many."""
    texts = [line.text for line in lines]
    separator = choose_separator(texts, table.origin, suffix=table.suffix, is_ragged=False)
    if separator == SPACES and len({len(line.cells(SPACES)) for line in lines}) > 1:
        return "\t"
    return separator


def _by_names(
    lines: list[_Line],
    names: list[str],
    separator: str | None,
    table: TableText,
    has_header: bool | None,
) -> TableLayout | None:
    """The header is the first line that names the wanted columns, if any does."""
    wanted = set(map(folded, names))
    marks = [separator] if separator else [MARK_OF_SUFFIX.get(table.suffix or "", ","), *MARKS]
    if separator is None and table.suffix is None and len(wanted) > 1:
        marks.append(SPACES)

    def as_header(line: _Line) -> TableLayout | None:
        layouts = [TableLayout(mark, line.cells(mark), True, line.above) for mark in marks]
        fitting = [each for each in layouts if wanted <= set(map(folded, each.names))]
        return max(fitting, key=lambda layout: len(layout.names), default=None)

    for place, line in enumerate(lines):
        header = as_header(line)
        if header is None:
            continue
        # A title may be a column's name too, as in "Text" above "id,text".
        below = as_header(lines[place + 1]) if place + 1 < len(lines) else None
        if below and any(below.names[1:]) and not any(header.names[1:]):
            continue
        if has_header is None:
            _refuse_numbers(header, table.origin)
        _refuse_rows_above(header, lines[:place], names, table.origin)
        return header
    return None


def _refuse_numbers(header: TableLayout, origin: str) -> None:
    names = [name for name in header.names if name]
    counts_up = names in (numbered(len(names)), ["0", *numbered(len(names) - 1)])
    if len(names) > 1 and all(map(is_number, names)) and not counts_up:
        raise CorpusError(
            f"{origin}, line {header.lines_above + 1}: these numbers look like data, not like the "
            f"columns' names. {NO_HEADER}. Otherwise add header=True."
        )


def _refuse_rows_above(
    header: TableLayout, above: list[_Line], names: list[str], origin: str
) -> None:
    """A row of data may hold a column's name by chance, and then the rows above are no title."""
    rows = [
        line
        for line in above
        if not line.text.startswith("#")
        and not is_title(line.cells(header.separator), len(header.names))
    ]
    is_set_apart = len(rows) == 1 and above[-1].above + 1 < header.lines_above  # by a blank line
    if not rows or is_set_apart:
        return
    advice = f" {NO_HEADER}." if all(map(str.isdigit, names)) else ""
    raise CorpusError(
        f"{origin}, line {rows[0].above + 1} has the columns "
        f"{shown_names(rows[0].cells(header.separator), 20)}, and only line "
        f"{header.lines_above + 1} names {shown_names(names, 20)}. If that one is the header, add "
        f"skip={header.lines_above}. Otherwise choose among the first.{advice}"
    )


def _by_shape(
    lines: list[_Line], separator: str, has_header: bool | None, source: TableSource, origin: str
) -> TableLayout:
    """The table begins at the first line that has as many cells as most have."""
    rows = [line.cells(separator) for line in lines]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each], each))
    first = 0
    if has_header is not False:  # with no header, a short first row would be lost as a title
        filled = (at for at, row in enumerate(rows) if len(row) == width and any(row[1:]))
        first = next(filled, 0)
    if has_header is None:
        verdict = judge_first_row(rows[first], rows[first + 1 :])
        if verdict in (FirstRow.UNKNOWN, FirstRow.BOTH) and not source.keeps_doubtful_row:
            raise header_doubt(f"{origin}, line {lines[first].above + 1}", rows[first])
        has_header = verdict is FirstRow.HEADER
        if not has_header and any(len(row) > 1 and row[1] for row in rows[:first]):
            first = 0  # those are rows with too few cells, or too many
    names = rows[first] if has_header else numbered(width)
    return TableLayout(separator, names, has_header, lines[first].above)
