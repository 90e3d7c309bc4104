"""Shards with a text on each line."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO

from wordkin.filtering.line_files import LineFile
from wordkin.filtering.records import RecordBlock, RecordWriter, checked_text
from wordkin.sources.tables.rows import Content


class PlainLinesReader:
    """An empty line is a text with no known word."""

    def __init__(self, file: LineFile) -> None:
        self._file = file
        self.share_read = file.share_read

    def _text_of(self, line: bytes) -> Content:
        return checked_text([self._file.decode(line.rstrip(b"\r\n"))])

    def blocks(self) -> Iterator[RecordBlock]:
        return self._file.record_blocks(self._text_of)

    def writing(self, stream: IO[bytes], has_scores: bool) -> AbstractContextManager[RecordWriter]:
        return self._file.writing(stream)
