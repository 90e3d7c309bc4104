"""Scanning JSON Lines, or one JSON array of objects."""

import json
from collections.abc import Sequence

from wordkin.errors import CorpusError
from wordkin.formats.tables import literal
from wordkin.sources.tables.columns import Column, spellings_of, split_nested
from wordkin.sources.tables.copies import TextCopy
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.scans import (
    MAX_ROW_BYTES,
    Scan,
    json_cell,
    json_pointer,
    naming_failure,
)

_REMEDY = "Write one JSON object a line, or one array of objects."


def scan_json(database: Database, copy: TextCopy, wanted: Sequence[Column]) -> Scan:
    is_array = copy.first_character() == "["
    relation = f"""read_json_objects($1, format = '{"array" if is_array else "newline_delimited"}',
        hive_partitioning = false, maximum_object_size = {MAX_ROW_BYTES})"""
    names = _names_in(database, copy, relation, is_array)
    parameters, values = [literal(copy.path)], []
    for place, name in enumerate(wanted):
        column, keys = split_nested(name, names)
        lookups = []
        for index in spellings_of(column, names, copy.origin, has_order=False):
            parameters.append(json_pointer([names[index], *keys]))
            lookups.append(f"json_extract(json, ${len(parameters)}::VARCHAR)")
        values.append(f"coalesce({', '.join(lookups)}) AS c{place}")
    return Scan(
        copy.origin,
        f"(SELECT {', '.join(values)} FROM {relation})",
        parameters,
        [json_cell(f"c{place}") for place in range(len(wanted))],
        lines=None if is_array else copy.lines,
    )


def _names_in(database: Database, copy: TextCopy, relation: str, is_array: bool) -> list[str]:
    """The keys of all rows, since one may appear late. The first row's keep their order."""
    keys = "CASE json_type(json) WHEN 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    query = f"SELECT DISTINCT unnest({keys}) FROM {relation} ORDER BY 1"
    with naming_failure(database, copy.origin, _REMEDY):
        try:
            names = [name for (name,) in database.run(query, literal(copy.path)).fetchall()]
        except database.error:
            _name_bad_line(copy, is_array)
            raise
    if None in names:
        query = f"SELECT json FROM {relation} WHERE json_type(json) <> 'OBJECT' LIMIT 1"
        (value,) = database.first(query, literal(copy.path))
        raise CorpusError(f"{copy.origin}: the row {value[:60]} is not an object. {_REMEDY}")
    first_row = database.first(f"SELECT {keys} FROM {relation} LIMIT 1", literal(copy.path))
    first_keys = first_row[0] if first_row else []
    return list(dict.fromkeys([*first_keys, *names]))


def _name_bad_line(copy: TextCopy, is_array: bool) -> None:
    """DuckDB's own line numbers are not exact."""
    for number, line in copy.numbered_lines():
        if line.lstrip("[ ").startswith(("{'", "{u'")):
            raise CorpusError(
                f"{copy.origin}, line {number}: these are Python dicts, not JSON. Write each as "
                "JSON, with json.dumps(ast.literal_eval(line))."
            )
        try:
            if line and not is_array:
                json.loads(line)
        except json.JSONDecodeError as error:
            raise CorpusError(
                f"{copy.origin}, line {number}: not JSON ({error.msg}). {_REMEDY}"
            ) from error
