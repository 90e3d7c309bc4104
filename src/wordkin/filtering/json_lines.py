"""Shards with a JSON object on each line. A record is parsed to be read, and never written anew."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, Any

import orjson

from wordkin.errors import CorpusError
from wordkin.filtering.line_files import LineFile
from wordkin.filtering.records import (
    BadRecord,
    RecordBlock,
    RecordWriter,
    checked_text,
    content_of_value,
    score_field_clash,
)
from wordkin.filtering.settings import FilterSettings
from wordkin.sources.labelled import MAX_TEXT
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.columns import folded, split_nested
from wordkin.sources.tables.rows import Content

_REMEDY = "Write one JSON object a line."
_NAMES_SHOWN = 20


class JsonLinesReader:
    def __init__(self, file: LineFile, settings: FilterSettings) -> None:
        if file.sample.lstrip().startswith(b"["):
            raise CorpusError(
                f"{file.origin} starts with a JSON array, and only JSON Lines can be filtered. "
                f"{_REMEDY} For one array of objects, jq -c '.[]' does that."
            )
        self._file, self._columns = file, settings.columns
        self._score_field = settings.score_field
        self._score_key = b',"%b":' % file.encoded_name(settings.score_field or "")
        self._is_utf8 = file.encoding == "utf-8"
        self._only_column = settings.columns[0] if len(settings.columns) == 1 else None
        self.share_read = file.share_read

    def blocks(self) -> Iterator[RecordBlock]:
        return self._file.record_blocks(self._text_of)

    def _text_of(self, line: bytes) -> Content | None:
        try:
            record = orjson.loads(line if self._is_utf8 else self._file.decode(line))
        except orjson.JSONDecodeError:
            text = self._file.decode(line)
            if not text.strip(" \t\r\n"):
                return None
            record = _parse_leniently(text)
        if type(record) is not dict:
            raise BadRecord(f"it is not an object. {_REMEDY}")
        if self._score_field is not None and self._score_field in record:
            raise score_field_clash(f"a record of {self._file.origin}", self._score_field)
        value = record.get(self._only_column)
        if type(value) is str and len(value) <= MAX_TEXT:  # nearly every record ends here
            return value
        cells = [content_of_value(_field(record, name), name) for name in self._columns]
        return checked_text(cells)

    def _with_score(self, line: bytes, number: bytes) -> bytes:
        end = line.rindex(b"}")
        return b"".join((line[:end], self._score_key, number, line[end:]))

    def writing(self, stream: IO[bytes], has_scores: bool) -> AbstractContextManager[RecordWriter]:
        return self._file.writing(stream, with_score=self._with_score)


def _parse_leniently(text: str) -> Any:
    """Python's json writes what orjson refuses: NaN, lone surrogates and numbers of any length."""
    try:
        return json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith(("{'", "{u'")):
            raise BadRecord(
                "this is a Python dict, not JSON. Write each as JSON, with "
                "json.dumps(ast.literal_eval(line))."
            ) from error
        raise BadRecord(f"not JSON ({error.msg}: character {error.pos + 1}). {_REMEDY}") from error
    except RecursionError as error:
        raise BadRecord("it is nested too deeply to be read.") from error


def _field(record: dict[str, Any], name: str) -> Any:
    """As in any table: `a.b` may be nested, and the outermost name may be in any letter case."""
    if name in record:
        return record[name]
    outer, *keys = name.split(".")
    if outer not in record:
        column, keys = split_nested(name, list(record))
        outer = next((key for key in record if folded(key) == folded(str(column))), outer)
    value: Any = record
    for key in [outer, *keys]:
        if value is None:
            break
        if not isinstance(value, dict) or key not in value:
            names = shown_names(list(value) if isinstance(value, dict) else [], _NAMES_SHOWN)
            raise BadRecord(f"it has no field {name!r}. The fields in that place are: {names}.")
        value = value[key]
    return value
