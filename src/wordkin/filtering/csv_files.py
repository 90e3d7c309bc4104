"""Shards of CSV or TSV. Their separator and header are found as for any table."""

import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, NamedTuple

from wordkin.errors import CorpusError, DecodingError
from wordkin.filtering.csv_rows import CsvRow, RowCutter
from wordkin.filtering.line_files import LineFile
from wordkin.filtering.records import (
    BLOCK_BYTES,
    BLOCK_RECORDS,
    BadRecord,
    RecordBlock,
    RecordWriter,
    checked_text,
    score_field_clash,
)
from wordkin.filtering.settings import FilterSettings
from wordkin.sources.tables import lists
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.columns import folded, position_of
from wordkin.sources.tables.copies import HEAD_CHARACTERS
from wordkin.sources.tables.layout import find_layout
from wordkin.sources.tables.rows import Content
from wordkin.sources.tables.separators import SAMPLE_LINES


class _Start(NamedTuple):
    """A file's first lines, as `find_layout` takes them."""

    origin: str
    suffix: str | None
    lines: list[str]
    separator: str | None = None

    def head(self, count: int) -> list[str]:
        return self.lines[:count]


class CsvReader:
    """Each output starts with the header, and with whatever stands above it."""

    def __init__(self, file: LineFile, suffix: str | None, settings: FilterSettings) -> None:
        self._file, self._score_field = file, settings.score_field
        self.share_read = file.share_read
        source, origin = settings.source, file.origin
        lines = file.first_lines(source.skip + SAMPLE_LINES)
        start = _Start(origin, suffix, [self._readable(line) for line in lines])
        try:
            layout = find_layout(start, settings.columns, source, Account())
            self._places = [position_of(name, layout.names, origin) for name in settings.columns]
        except CorpusError:
            self._refuse_other_encoding(lines[: source.skip + 1])
            raise
        if self._score_field and folded(self._score_field) in map(folded, layout.names):
            raise score_field_clash(origin, self._score_field)
        self._layout = layout
        self._separator = layout.separator.encode(file.encoding)
        self._top = lines[: layout.lines_above + int(layout.has_header)]
        # Files that were joined repeat their header. A single cell could equal it by chance.
        may_repeat = layout.has_header and len(layout.names) > 1
        self._repeated = layout.names if may_repeat else None

        self._cutter = RowCutter(layout.separator, len(layout.names), source.quotes, file.decode)
        sample = list(self._cutter.rows(lines[len(self._top) :]))
        if source.quotes is None:
            self._refuse_doubtful_quote(sample)
        self._list_places = [
            place for place in self._places if self._holds_lists(place, sample, source.lists)
        ]

    def _readable(self, line: bytes) -> str:
        try:
            text = self._file.decode(line)
        except BadRecord:  # it is reported when its row is read
            text = line.decode(self._file.encoding, "replace")
        text = text.rstrip("\r\n").replace("\r", " ")
        return text[:HEAD_CHARACTERS] if text.strip(" \t") else ""

    def _refuse_other_encoding(self, lines: list[bytes]) -> None:
        for number, line in enumerate(lines, 1):
            try:
                self._file.decode(line)
            except BadRecord as cause:
                raise DecodingError(f"{self._file.origin}, line {number}: {cause}") from cause

    def _refuse_doubtful_quote(self, sample: list[CsvRow]) -> None:
        lines = (line for row in sample for line in row.data.splitlines())
        if not all(map(self._cutter.is_row_alone, lines)):
            return
        for number, row in enumerate(sample, len(self._top) + 1):
            if self._cutter.joins_whole_rows(row):
                raise CorpusError(
                    f"{self._file.origin}, line {number}: a quote here joins several lines, which "
                    "could also be rows of their own. Add quotes=True if a cell spans lines, or "
                    "quotes=False if quotes are ordinary characters."
                )

    def _holds_lists(self, place: int, sample: list[CsvRow], is_given: bool | None) -> bool:
        if is_given is not None:
            return is_given
        cells = (row.cells[place].strip() for row in sample if self._is_record(row))
        watched = list(itertools.islice(filter(None, cells), lists.WATCHED_ROWS))
        return lists.are_lists(watched, f"{self._file.origin}: {self._layout.names[place]!r}")

    def _is_record(self, row: CsvRow) -> bool:
        if row.problem or row.cells == self._repeated:
            return False
        if len(self._layout.names) == 1:  # pandas writes "" for an empty cell, which is a row
            return bool(row.data.strip()) and len(row.cells) == 1
        return any(row.cells)

    def _cell(self, row: CsvRow, place: int) -> Content:
        text = row.cells[place].strip()
        if text and place in self._list_places and lists.is_meant_as_list(text):
            try:
                return lists.elements_of(text)
            except ValueError as error:
                raise BadRecord(f"the list {text[:60]!r} {error}.") from error
        return text

    def blocks(self) -> Iterator[RecordBlock]:
        block, size, count = RecordBlock([], [], [], []), 0, 0
        number = len(self._top) + 1
        for row in self._cutter.rows(itertools.islice(self._file.lines(), len(self._top), None)):
            try:
                if row.problem:
                    raise BadRecord(row.problem)
                if self._is_record(row):
                    block.texts.append(checked_text([self._cell(row, at) for at in self._places]))
                    block.records.append(row.data)
            except BadRecord as cause:
                block.bad_records.append(row.data)
                block.problems.append(f"{self._file.origin}, line {number}: {cause}")
            number += row.lines
            size += len(row.data)
            count += 1
            if size >= BLOCK_BYTES or count == BLOCK_RECORDS:
                yield block
                block, size, count = RecordBlock([], [], [], []), 0, 0
        yield block

    def _with_cell(self, row: bytes, cell: bytes) -> bytes:
        end = len(row.rstrip(b"\r\n"))
        return b"".join((row[:end], self._separator, cell, row[end:]))

    def _with_score(self, row: bytes, number: bytes) -> bytes:
        return self._with_cell(row, b"" if number == b"null" else number)

    def writing(self, stream: IO[bytes], has_scores: bool) -> AbstractContextManager[RecordWriter]:
        top = list(self._top)
        if has_scores and self._score_field and self._layout.has_header:
            top[-1] = self._with_cell(top[-1], self._file.encoded_name(self._score_field))
        return self._file.writing(stream, b"".join(top), self._with_score)
