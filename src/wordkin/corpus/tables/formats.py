"""Each format as a query that gives the wanted cells as text, so that ids stay as written."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wordkin.corpus.tables import workbooks
from wordkin.corpus.tables.database import Database, raise_if_full, summary_of
from wordkin.corpus.tables.header import (
    Column,
    Position,
    find_header,
    numbered,
    position_of,
    spellings_of,
)
from wordkin.corpus.tables.sources import Source, local_bytes, local_text, suffix_of
from wordkin.corpus.text import name_of
from wordkin.errors import CorpusError
from wordkin.storage.formats.tables import literal

MAX_ROW_BYTES = 32_000_000


@dataclass(frozen=True)
class Cell:
    """SQL for one column: its text, its list of texts, and whether it is neither."""

    text: str = "NULL"
    items: str = "NULL"
    is_nested: str = "false"


@dataclass(frozen=True)
class Scan:
    """A relation and its wanted cells. Names and paths travel as parameters, never as SQL."""

    origin: str
    relation: str
    parameters: Sequence[object]
    cells: list[Cell]
    is_blank: str = "false"
    remedy: str = ""
    # Another way to read the same file, should this one fail.
    alternative: "Scan | None" = None


@contextmanager
def scan_file(
    database: Database, path: str, wanted: Sequence[Column], source: Source
) -> Iterator[Scan]:
    origin, suffix = name_of(path), suffix_of(path)
    if source.sheet is not None and suffix not in workbooks.SUFFIXES:
        raise CorpusError(f"{origin} is not named like a workbook, so it has no sheet to choose")
    if suffix in workbooks.SUFFIXES:
        with workbooks.sheet_as_csv(path, source.sheet, database.folder) as file:
            yield _scan_csv(file, wanted, origin, ",", source.header)
        return
    if suffix == "parquet":
        with local_bytes(path, database.folder) as file:
            yield _scan_parquet(database, file, wanted, origin, source.header)
        return
    with local_text(path, source.encoding, database.folder) as file:
        with file.open(encoding="utf-8") as text:
            opening = text.read(1 << 16).lstrip()[:1]
        if not opening:
            raise CorpusError(f"{origin} is empty")
        if suffix in ("csv", "tsv") or (not suffix and (source.separator or opening not in "[{")):
            usual = "\t,;|" if suffix == "tsv" else ",;\t|"
            separators = [source.separator] if source.separator else usual
            yield _scan_csv(file, wanted, origin, separators, source.header)
        else:
            yield _scan_json(database, file, wanted, origin, is_array=opening == "[")


@contextmanager
def naming_failure(database: Database, origin: str, remedy: str) -> Iterator[None]:
    """Turn DuckDB's report on a file into one that names the user's file and not its copy."""
    try:
        yield
    except database.error as error:
        raise_if_full(error)
        cause = re.sub(r""" in file "[^"]*",?""", "", summary_of(error))
        if line := re.match(r"CSV Error on Line: (\d+)", cause):
            origin = f"{origin}, line {line[1]}"
            found = re.search(r"^(Expected Number|Value with|Maximum line).*", str(error), re.M)
            cause = found[0].rstrip(". ") if found else "malformed row"
        raise CorpusError(f"{origin}: {cause}. {remedy}".rstrip()) from error


def _scan_csv(
    file: Path,
    wanted: Sequence[Column],
    origin: str,
    separators: Sequence[str],
    has_header: bool | None,
) -> Scan:
    header = find_header(file, wanted, separators, has_header, origin)
    columns = [f"c{index}" for index in range(len(header.names))]
    # The dialect is spelled out because DuckDB's sniffer takes a ragged row for a late header.
    relation = f"""read_csv($1, delim = $2, skip = $3, quote = $4, escape = $4,
        header = {has_header is not False}, columns = {dict.fromkeys(columns, "VARCHAR")},
        auto_detect = false, strict_mode = true, hive_partitioning = false,
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES})"""
    dialect = [literal(file), header.separator, header.lines_above]
    scan = Scan(
        origin,
        relation,
        [*dialect, '"'],
        [Cell(columns[position_of(name, header.names, origin)]) for name in wanted],
        is_blank=" AND ".join(f"trimmed({column}) IS NULL" for column in columns),
        remedy=f"Every row needs the first one's {len(columns)} cell(s). Put a cell that holds "
        f"{header.separator!r} or a quote in double quotes, and write its own quotes twice.",
    )
    if header.separator in (",", ";"):
        return scan
    # Spreadsheets quote TSV as they do CSV, but elsewhere a quote is just a character.
    return replace(scan, alternative=replace(scan, parameters=[*dialect, ""]))


def _scan_json(
    database: Database, file: Path, wanted: Sequence[Column], origin: str, *, is_array: bool
) -> Scan:
    remedy = "Write one JSON object a line, or one array of objects."
    relation = f"""read_json_objects($1, format = '{"array" if is_array else "newline_delimited"}',
        hive_partitioning = false, maximum_object_size = {MAX_ROW_BYTES})"""
    parameters = [literal(file)]
    keys = "CASE json_type(json) WHEN 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    query = f"SELECT DISTINCT unnest({keys}) FROM {relation} ORDER BY 1"
    with naming_failure(database, origin, remedy):
        try:
            names = [name for (name,) in database.run(query, *parameters).fetchall()]
        except database.error:
            if not is_array:
                _name_bad_line(file, origin, remedy)
            raise
    if None in names:
        query = f"SELECT json FROM {relation} WHERE json_type(json) <> 'OBJECT' LIMIT 1"
        (value,) = database.first(query, *parameters)
        raise CorpusError(f"{origin}: the row {value[:60]} is not an object. {remedy}")
    values: list[str] = []
    for name in wanted:
        if isinstance(name, Position):
            raise CorpusError(f"{origin}: JSON has no {name}, so name each of its columns {names}")
        lookups = []
        for index in spellings_of(name, names, origin):
            parameters.append("/" + names[index].replace("~", "~0").replace("/", "~1"))
            lookups.append(f"json_extract(json, ${len(parameters)}::VARCHAR)")
        values.append(f"coalesce({', '.join(lookups)}) AS c{len(values)}")
    cells = [_json_cell(f"c{index}") for index in range(len(wanted))]
    return Scan(origin, f"(SELECT {', '.join(values)} FROM {relation})", parameters, cells)


def _name_bad_line(file: Path, origin: str, remedy: str) -> None:
    """DuckDB's own line numbers are not exact."""
    with file.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                json.loads(line.strip() or "{}")
            except json.JSONDecodeError as error:
                raise CorpusError(
                    f"{origin}, line {number}: not JSON ({error.msg}). {remedy}"
                ) from error


def _json_cell(value: str) -> Cell:
    def text(scalar: str) -> str:
        return f"""CASE json_type({scalar})
            WHEN 'DOUBLE' THEN nullif(regexp_replace({scalar}::VARCHAR, '\\.0$', ''), 'NaN')
            WHEN 'ARRAY' THEN NULL ELSE json_extract_string({scalar}, '$') END"""

    elements = f"json_extract({value}, '$[*]')"
    return Cell(
        text(value),
        f"CASE json_type({value}) WHEN 'ARRAY' THEN [{text('x')} FOR x IN {elements}] END",
        f"""CASE json_type({value}) WHEN 'OBJECT' THEN true
            WHEN 'ARRAY' THEN list_has_any(json_type({value}, '$[*]'), ['ARRAY', 'OBJECT']) END""",
    )


def _scan_parquet(
    database: Database, file: Path, wanted: Sequence[Column], origin: str, has_header: bool | None
) -> Scan:
    relation, parameters = "read_parquet($1, hive_partitioning = false)", [literal(file)]
    with naming_failure(database, origin, "Check that it is a whole Parquet file."):
        schema = database.run(f"DESCRIBE FROM {relation}", *parameters).fetchall()
    names = numbered(len(schema)) if has_header is False else [column[0] for column in schema]
    positions = [position_of(name, names, origin) for name in wanted]
    chosen = ", ".join(f"#{position + 1} AS c{position}" for position in sorted(set(positions)))
    cells = [_typed_cell(f"c{position}", schema[position][1]) for position in positions]
    return Scan(origin, f"(SELECT {chosen} FROM {relation})", parameters, cells)


def scan_frame(database: Database, source: Source, wanted: Sequence[Column]) -> Scan:
    frame: Any = source.frame
    origin, is_pandas = "the table", hasattr(frame, "iloc")
    names = list(map(str, frame.columns if is_pandas else frame.schema.names))
    names = numbered(len(names)) if source.header is False else names
    positions = [position_of(name, names, origin) for name in wanted]
    columns = [f"c{index}" for index in range(len(wanted))]
    # Only these go to DuckDB, which may not know the types of the others. The copy is for older
    # versions, which cannot read a reversed view.
    if is_pandas:
        chosen = frame.iloc[:, positions].set_axis(columns, axis=1).copy()
        # DuckDB would turn a column of mixed Python objects into their printed form. JSON
        # keeps lists apart from text.
        infer_type = sys.modules["pandas"].api.types.infer_dtype
        mixed = [column for column in columns if infer_type(chosen[column]).startswith("mixed")]
        encoder = json.JSONEncoder(default=_as_json_value)
        for column in mixed:
            chosen[column] = [encoder.encode(value) for value in chosen[column]]
    else:
        chosen = frame.select(positions).rename_columns(columns)
        mixed = []
    remedy = "Convert the column to strings."
    with naming_failure(database, origin, remedy):
        database.connection.register("frame", chosen)
        schema = database.run("DESCRIBE frame").fetchall()
    cells = [
        _json_cell(column) if column in mixed else _typed_cell(column, sql_type)
        for column, sql_type, *_ in schema
    ]
    return Scan(origin, "frame", [], cells, remedy=remedy)


def _as_json_value(value: Any) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "tolist"):
        return value.tolist()
    if sys.modules["pandas"].isna(value):
        return None
    return value.decode() if isinstance(value, bytes) else str(value)


def _typed_cell(value: str, sql_type: str) -> Cell:
    element_type = re.sub(r"\[\d*\]$", "", sql_type)
    if element_type.endswith("]") or element_type.startswith(("STRUCT", "MAP", "UNION")):
        return Cell(is_nested=f"{value} IS NOT NULL")
    if element_type != sql_type:
        return Cell(items=f"[{_as_text('x', element_type)} FOR x IN {value}]")
    return Cell(_as_text(value, sql_type))


def _as_text(value: str, sql_type: str) -> str:
    if sql_type in ("FLOAT", "DOUBLE"):
        # pandas turns whole numbers into floats as soon as one is missing.
        return f"""CASE WHEN isnan({value}) THEN NULL
            WHEN {value} = trunc({value}) AND abs({value}) < 1e18 THEN {value}::BIGINT::VARCHAR
            ELSE {value}::VARCHAR END"""
    return f"decode({value})" if sql_type == "BLOB" else f"{value}::VARCHAR"
