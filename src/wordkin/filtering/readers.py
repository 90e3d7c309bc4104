"""Choosing a shard's reader, by its name or else by how it starts."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from wordkin.errors import SettingsError
from wordkin.filtering.csv_files import CsvReader
from wordkin.filtering.json_lines import JsonLinesReader
from wordkin.filtering.line_files import LineFile
from wordkin.filtering.plain_lines import PlainLinesReader
from wordkin.filtering.records import RecordReader
from wordkin.filtering.settings import FilterSettings
from wordkin.sources.tables.copies import local_bytes
from wordkin.sources.tables.options import WORKBOOK_SUFFIXES, suffix_of
from wordkin.storage.files import compression_of, content_suffix, scratch_folder
from wordkin.text.lines import name_of, open_source

_JSON_OBJECT = re.compile(rb'\s*\{\s*"[^"\n]*"\s*:')


def format_of(path: str) -> str | None:
    """The table format that a name stands for: csv, tsv, jsonl, parquet, or a workbook's suffix."""
    suffix = suffix_of(path)
    return "jsonl" if suffix in ("json", "ndjson") else suffix


def check_readable(path: str, settings: FilterSettings) -> None:
    """As far as the name tells."""
    if format_of(path) in WORKBOOK_SUFFIXES:
        raise SettingsError(f"{path} is a workbook, which cannot be filtered: save it as CSV")
    if format_of(path) and not settings.columns:
        raise SettingsError(f"{path} is a table: name its column of texts with column=")


@contextmanager
def open_reader(path: str, settings: FilterSettings) -> Iterator[RecordReader]:
    with ExitStack() as stack:
        stream = stack.enter_context(open_source(path))
        if format_of(path) != "parquet":
            file = LineFile(stream, name_of(path), settings.source.encoding)
            yield _reader_of_lines(file, path, settings)
            return
        from wordkin.filtering.parquet_files import ParquetReader  # pyarrow is slow to import

        if compression_of(path) or path.startswith("zip://") or not stream.seekable():
            # Parquet is read from its end, and then from place to place.
            folder = stack.enter_context(scratch_folder())
            stream = stack.enter_context(stack.enter_context(local_bytes(path, folder)).open("rb"))
        yield ParquetReader(stream, path, settings)


def _reader_of_lines(file: LineFile, path: str, settings: FilterSettings) -> RecordReader:
    if file.sample.startswith(b"PAR1\x15"):
        raise SettingsError(f"{file.origin} holds Parquet, which needs a file named NAME.parquet")
    if not settings.columns:
        if _JSON_OBJECT.match(file.sample) and content_suffix(path) != ".txt":
            raise SettingsError(
                f"{file.origin} looks like JSON Lines: name its field of texts with column="
            )
        return PlainLinesReader(file)
    named, first = format_of(path), file.sample.lstrip()[:1]
    looks_like_json = named is None and first in (b"{", b"[") and not settings.source.separator
    # A shard with no header and no rows has no records, as empty JSON Lines have none.
    if named == "jsonl" or looks_like_json or not first:
        return JsonLinesReader(file, settings)
    return CsvReader(file, named, settings)
