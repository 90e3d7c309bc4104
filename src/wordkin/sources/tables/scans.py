"""A file or a frame as a query that gives the wanted cells as text, so that ids stay as written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from wordkin.errors import CorpusError
from wordkin.sources.tables.database import Database, raise_if_full, summary_of

MAX_ROW_BYTES = 32_000_000


@dataclass(frozen=True)
class Cell:
    """SQL for one column: its text, its list of texts, and whether it is neither."""

    text: str = "NULL"
    items: str = "NULL"
    is_nested: str = "false"
    keys: str = "NULL"  # of a nested value


@dataclass(frozen=True)
class Scan:
    """A relation and its wanted cells. Names and paths travel as parameters, never as SQL."""

    origin: str
    relation: str
    parameters: Sequence[object]
    cells: list[Cell]
    is_blank: str = "false"
    is_header: str = "false"
    remedy: str = ""
    lines: int | None = None  # below the header, in a text file
    spans_lines: bool = False  # some quoted cell does
    # Another way to read the same file, should this one fail.
    alternative: "Scan | None" = None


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


def json_pointer(keys: Sequence[str]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def json_cell(value: str) -> Cell:
    def text(scalar: str) -> str:
        return f"""CASE json_type({scalar}) WHEN 'DOUBLE' THEN {_float_text(f"{scalar}::DOUBLE")}
            WHEN 'ARRAY' THEN NULL ELSE json_extract_string({scalar}, '$') END"""

    def integer_or_text(scalar: str) -> str:  # a float cannot hold the longest ids
        return f"if(regexp_full_match({scalar}, '-?[0-9]+'), {scalar}::VARCHAR, {text(scalar)})"

    elements = f"[{integer_or_text('x')} FOR x IN json_extract({value}, '$[*]')]"
    return Cell(
        text=f"CASE json_type({value}) WHEN 'DOUBLE' THEN {integer_or_text(value)} "
        f"ELSE {text(value)} END",
        items=f"CASE json_type({value}) WHEN 'ARRAY' THEN {elements} END",
        is_nested=f"""CASE json_type({value}) WHEN 'OBJECT' THEN true
            WHEN 'ARRAY' THEN list_has_any(json_type({value}, '$[*]'), ['ARRAY', 'OBJECT']) END""",
        keys=f"json_keys({value})",
    )


def typed_cell(value: str, sql_type: str) -> Cell:
    element_type = re.sub(r"\[\d*\]$", "", sql_type)
    if element_type.endswith("]") or element_type.startswith(("STRUCT", "MAP", "UNION")):
        return Cell(is_nested=f"{value} IS NOT NULL", keys=f"json_keys(to_json({value}))")
    if element_type != sql_type:
        return Cell(items=f"[{_as_text('x', element_type)} FOR x IN {value}]")
    return Cell(_as_text(value, sql_type))


def _as_text(value: str, sql_type: str) -> str:
    if sql_type in ("FLOAT", "DOUBLE"):
        return _float_text(value)
    return f"decode({value})" if sql_type == "BLOB" else f"{value}::VARCHAR"


def _float_text(value: str) -> str:
    """As CSV would have it, and never with an exponent for a whole number."""
    return f"""CASE WHEN isnan({value}) THEN NULL
        WHEN {value} = trunc({value}) AND abs({value}) < 1e18 THEN {value}::BIGINT || '.0'
        ELSE {value}::VARCHAR END"""
