"""Cutting the lines of a CSV or TSV file into rows, each with the bytes that it came from."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from wordkin.filtering.records import BadRecord
from wordkin.sources.tables.scans import MAX_ROW_BYTES
from wordkin.sources.tables.separators import SPACES, split_line

_MOST_BROKEN_LINES = 200  # that are searched for the end of a cell with a broken quote


class CsvRow(NamedTuple):
    data: bytes
    lines: int  # more than one if a quoted cell holds a line's end
    cells: list[str]
    problem: str | None = None


class RowCutter:
    """The dialects are those of `sources/tables/scan_csv.py`, but are tried for each row."""

    def __init__(
        self, separator: str, width: int, quotes: bool | None, decode: Callable[[bytes], str]
    ) -> None:
        self._separator, self._width, self._quotes, self._decode = separator, width, quotes, decode
        # Spreadsheets quote TSV as they do CSV, but elsewhere a quote is just a character.
        self._may_be_unquoted = quotes is None and separator not in (",", ";")
        self._remedy = (
            f"Put a cell that holds {separator!r} or a quote in double quotes, and write its own "
            "quotes twice. If quotes are ordinary characters in this file, add quotes=False."
        )
        self._lines: Iterator[bytes] = iter(())
        self._ahead: deque[bytes] = deque()  # lines that were looked at, and are in no row yet
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))

    def rows(self, lines: Iterable[bytes]) -> Iterator[CsvRow]:
        self._lines, self._ahead = iter(lines), deque()
        for line in self._lines:
            self._ahead.append(line)
            while self._ahead:
                row = self._next_row()
                for _ in range(row.lines):
                    self._ahead.popleft()
                yield row

    def _coming_lines(self) -> Iterator[bytes]:
        yield from self._ahead
        for line in self._lines:
            self._ahead.append(line)
            yield line

    def _readable(self, line: bytes) -> str:
        """Bad bytes must not hide where a row ends, so they are looked for later."""
        try:
            text = self._decode(line)
        except BadRecord:
            text = line.decode("latin-1")
        return text.rstrip("\r\n").replace("\r", " ") + "\n"

    def _readable_lines(self) -> Iterator[str]:
        size = 0
        for line in self._coming_lines():
            yield self._readable(line)
            size += len(line)
            if size > MAX_ROW_BYTES:  # a quote that is never closed must not fill the memory
                return

    def _quoted_row(self, escape: str | None) -> CsvRow | None:
        reader = csv.reader(
            self._readable_lines(),
            delimiter=self._separator,
            escapechar=escape,
            skipinitialspace=True,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error:
            return None
        return CsvRow(b"".join(islice(self._ahead, reader.line_num)), reader.line_num, cells)

    def _row_of_line(self, quotes: bool | None) -> CsvRow:
        line = self._ahead[0]
        return CsvRow(line, 1, split_line(self._readable(line), self._separator, quotes))

    def _readings(self) -> Iterator[CsvRow | None]:
        """The ways to read the next row, the likeliest first. None for one with a broken quote."""
        if b'"' not in self._ahead[0] or self._quotes is False or len(self._separator) > 1:
            yield self._row_of_line(quotes=False)
        elif self._separator == SPACES:
            yield self._row_of_line(quotes=None)
        else:
            row = self._quoted_row(escape=None)
            if row is None or not (self._may_be_unquoted and self.joins_whole_rows(row)):
                yield row
                yield self._quoted_row(escape="\\")
            if self._may_be_unquoted:
                yield self._row_of_line(quotes=False)

    def is_row_alone(self, line: bytes) -> bool:
        """Whether this line would be a row, or blank, if quotes were ordinary characters."""
        return not line.strip() or line.count(self._separator.encode()) == self._width - 1

    def joins_whole_rows(self, row: CsvRow) -> bool:
        """Whether a quote has joined lines that could also be rows of their own."""
        is_joined = row.lines > 1 and self._width > 1
        return is_joined and all(map(self.is_row_alone, row.data.splitlines()))

    def _lines_of_broken_row(self) -> list[bytes]:
        """Up to the quote that closes its cell, or the middle of that cell would pass for a row.

        In doubt it is one line, so that no good row goes with it.
        """
        separator = re.escape(self._separator.encode())
        opening = re.compile(rb'(?:^|%b)"(?!%b|\s*$)' % (separator, separator))
        closing = re.compile(rb'"(?:%b|\s*$)' % separator)
        lines = [self._ahead[0]]
        if closing.search(opening.split(lines[0])[-1]):
            return lines
        for line in islice(self._coming_lines(), 1, _MOST_BROKEN_LINES):
            lines.append(line)
            if opening.search(line):
                break
            if closing.search(line):
                could_be_rows = all(map(self.is_row_alone, lines))
                return lines[:1] if could_be_rows else lines
        return lines[:1]

    def _next_row(self) -> CsvRow:
        misfit = None
        for row in self._readings():
            if row is not None and (len(row.cells) == self._width or not any(row.cells)):
                return self._checked_for_bad_bytes(row)
            misfit = misfit or row
        if misfit is None:
            cause = "a quote is not closed, or stands inside a cell."
            lines = self._lines_of_broken_row()
            return CsvRow(b"".join(lines), len(lines), [], f"{cause} {self._remedy}")
        cause = f"it has {len(misfit.cells)} cell(s), and the table has {self._width}."
        return misfit._replace(problem=f"{cause} {self._remedy}")

    def _checked_for_bad_bytes(self, row: CsvRow) -> CsvRow:
        try:
            self._decode(row.data)
        except BadRecord as cause:
            return row._replace(problem=str(cause))
        return row
