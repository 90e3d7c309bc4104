"""Scanning tables whose columns have types: Parquet files, DataFrames and Arrow tables."""

import json
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from wordkin.formats.tables import literal
from wordkin.sources.tables.columns import Column, numbered, position_of, split_nested
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.noted_range import NotedRange, index_names
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.scans import Scan, json_cell, json_pointer, naming_failure, typed_cell

_Place = tuple[int, list[str]]  # a column's position, and the keys inside it
_PANDAS_NOTE = "SELECT value FROM parquet_kv_metadata($1) WHERE key = 'pandas'::BLOB"


def _places_of(
    wanted: Sequence[Column], names: list[str], source: TableSource, origin: str
) -> list[_Place]:
    if source.header is False:
        names = numbered(len(names))
    nested = [split_nested(name, names) for name in wanted]
    return [(position_of(column, names, origin), keys) for column, keys in nested]


def _scan_of(
    origin: str,
    relation: str,
    parameters: list[object],
    types: Sequence[str],
    places: Sequence[_Place],
    json_texts: Collection[int] = (),
) -> Scan:
    """`types` are those of the relation's columns. Those at `json_texts` hold JSON as text."""
    values, cells = [], []
    for number, (position, keys) in enumerate(places):
        value, name = f"#{position + 1}", f"c{number}"
        if position in json_texts:
            value = f"{value}::JSON"
        if keys:
            parameters = [*parameters, json_pointer(keys)]
            value = f"json_extract(to_json({value}), ${len(parameters)}::VARCHAR)"
        is_json = keys or position in json_texts
        values.append(f"{value} AS {name}")
        cells.append(json_cell(name) if is_json else typed_cell(name, types[position]))
    query = f"(SELECT {', '.join(values)} FROM {relation})"
    return Scan(origin, query, parameters, cells, remedy="Convert the column to strings.")


def scan_parquet(
    database: Database, file: Path, wanted: Sequence[Column], source: TableSource, origin: str
) -> Scan:
    relation = "read_parquet($1, hive_partitioning = false)"
    with naming_failure(database, origin, "Check that it is a whole Parquet file."):
        schema = database.run(f"DESCRIBE FROM {relation}", literal(file)).fetchall()
        notes = database.run(_PANDAS_NOTE, literal(file)).fetchall()
    names, types = [column[0] for column in schema], [column[1] for column in schema]
    index = NotedRange.of(notes[0][0]) if notes else None
    if index is not None and isinstance(index.name, str) and index.name not in names:
        values = f"{index.start} + {index.step} * (row_number() OVER () - 1)"
        relation = f"(SELECT *, {values} FROM {relation})"
        names, types = [*names, index.name], [*types, "BIGINT"]
    if notes and source.header is not False:
        order = _index_first(names, notes[0][0])
        relation = f"(SELECT {', '.join(f'#{place + 1}' for place in order)} FROM {relation})"
        names, types = [names[place] for place in order], [types[place] for place in order]
    places = _places_of(wanted, names, source, origin)
    return _scan_of(origin, relation, [literal(file)], types, places)


def _with_named_index(frame: Any) -> Any:
    """As its first columns, since `set_index` and `groupby` put the ids there.

    One that counts from 0 may only number the rows. So it comes last, where no reader takes it
    unless it knows its name.
    """
    names = list(frame.index.names)
    levels = [n for n in names if n is not None and names.count(n) == 1 and n not in frame.columns]
    if not levels:
        return frame
    if not frame.index.equals(sys.modules["pandas"].RangeIndex(len(frame))):
        return frame.reset_index(levels)
    width = len(frame.columns)
    return frame.reset_index().iloc[:, [*range(1, width + 1), 0]] if width > 1 else frame


def _index_first(names: Sequence[str], note: bytes) -> list[int]:
    """The columns' places. A named index stands first, as it does on the screen and in CSV."""
    leading = index_names(note)
    return sorted(range(len(names)), key=lambda place: names[place] not in leading)


def _pandas_note_of(arrow_table: Any) -> bytes | None:
    return (arrow_table.schema.metadata or {}).get(b"pandas")


def scan_frame(database: Database, source: TableSource, wanted: Sequence[Column]) -> Scan:
    frame: Any = source.frame
    origin, is_pandas = "the table", hasattr(frame, "iloc")
    if is_pandas and source.header is not False:
        frame = _with_named_index(frame)
    elif source.header is not False and (note := _pandas_note_of(frame)):
        frame = frame.select(_index_first(frame.schema.names, note))
    names = list(map(str, frame.columns if is_pandas else frame.schema.names))
    places = _places_of(wanted, names, source, origin)
    positions = [position for position, _ in places]
    columns = [f"c{number}" for number in range(len(wanted))]
    # Only these go to DuckDB, which may not know the types of the others.
    mixed = []
    if is_pandas:
        # The copy is for older versions, which cannot read a reversed view.
        chosen = frame.iloc[:, positions].set_axis(columns, axis=1).copy()
        # DuckDB would turn a column of mixed Python objects into their printed form. JSON
        # keeps lists apart from text.
        infer_type = sys.modules["pandas"].api.types.infer_dtype
        encoder = json.JSONEncoder(default=_as_json_value)
        for number, column in enumerate(columns):
            if infer_type(chosen[column]).startswith("mixed"):
                chosen[column] = [encoder.encode(value) for value in chosen[column]]
                mixed.append(number)
    else:
        chosen = frame.select(positions).rename_columns(columns)
    with naming_failure(database, origin, "Convert the column to strings."):
        database.connection.register("frame", chosen)
        types = [column[1] for column in database.run("DESCRIBE frame").fetchall()]
    places = [(number, keys) for number, (_, keys) in enumerate(places)]
    return _scan_of(origin, "frame", [], types, places, json_texts=mixed)


def _as_json_value(value: Any) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "tolist"):
        return value.tolist()
    if sys.modules["pandas"].isna(value):
        return None
    return value.decode() if isinstance(value, bytes) else str(value)
