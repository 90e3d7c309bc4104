"""Scanning a table whose cells are parted by a separator."""

from collections.abc import Sequence
from dataclasses import replace

from wordkin.errors import CorpusError
from wordkin.formats.tables import literal
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.columns import Column, position_of
from wordkin.sources.tables.copies import TextCopy, without_runs_of_spaces
from wordkin.sources.tables.database import Database, raise_if_full
from wordkin.sources.tables.layout import TableLayout, find_layout
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.scans import MAX_ROW_BYTES, Cell, Scan
from wordkin.sources.tables.separators import SPACES


def scan_csv(
    database: Database, copy: TextCopy, wanted: Sequence[Column], source: TableSource, read: Account
) -> Scan:
    layout = find_layout(copy, wanted, source, read)
    positions = [position_of(name, layout.names, copy.origin) for name in wanted]
    if layout.separator == SPACES:
        copy = without_runs_of_spaces(copy, source.quotes)
    quoted = _scan(copy, layout, positions, quote='"', escape='"')
    if copy.separator:
        return quoted
    plain = _scan(copy, layout, positions, quote="", escape="")
    if source.quotes is False:
        return plain

    # Spreadsheets quote TSV as they do CSV, but elsewhere a quote is just a character.
    is_csv = layout.separator in (",", ";")
    escaped = _scan(copy, layout, positions, quote='"', escape="\\")
    if source.quotes is None and not is_csv:
        escaped = replace(escaped, alternative=plain)
    quoted = replace(quoted, alternative=escaped)
    if not copy.has_open_quote:
        return quoted

    rows, lines = _count_rows(database, quoted), _count_rows(database, plain)
    if rows is None or rows == lines:
        return quoted
    # A quote joins lines. That is meant if they would not be rows on their own.
    is_one_column = len(layout.names) == 1
    if lines is None or source.quotes or (is_csv and is_one_column):
        return replace(quoted, spans_lines=True)
    if not is_csv and not is_one_column:
        return plain
    raise CorpusError(
        f"{copy.origin}, line {_first_open_quote(copy)}: a quote here joins several lines, which "
        "could also be rows of their own. Add quotes=True if a cell spans lines, or quotes=False "
        "if quotes are ordinary characters."
    )


def _scan(
    copy: TextCopy, layout: TableLayout, positions: list[int], quote: str, escape: str
) -> Scan:
    columns = [f"c{index}" for index in range(len(layout.names))]
    # The dialect is spelled out because DuckDB's sniffer takes a ragged row for a late header.
    relation = f"""read_csv($1, delim = $2, skip = $3, quote = $4, escape = $5,
        header = false, columns = {dict.fromkeys(columns, "VARCHAR")},
        auto_detect = false, allow_quoted_nulls = false,
         strict_mode = true, hive_partitioning = false,
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES})"""
    separator = copy.separator or layout.separator
    above_rows = layout.lines_above + 1 if layout.has_header else layout.lines_above
    parameters: list[object] = [literal(copy.path), separator, above_rows, quote, escape]

    # Files that were joined repeat their header. A single cell could equal it by chance.
    named = [(column, name) for column, name in zip(columns, layout.names, strict=True) if name]
    same = ["false"]
    if layout.has_header and len(named) > 1 and not any(name.isdigit() for _, name in named):
        same = [f"{column} = ${len(parameters) + at}" for at, (column, _) in enumerate(named, 1)]
        parameters += [name for _, name in named]
    relation = f"(SELECT *, coalesce({' AND '.join(same)}, false) AS is_header FROM {relation})"
    is_blank = " AND ".join(f"trimmed({column}) IS NULL" for column in columns)
    if len(columns) == 1:  # pandas writes "" for an empty cell, which is a row
        is_blank = "c0 IS NULL"
    return Scan(
        copy.origin,
        relation,
        parameters,
        [Cell(columns[position]) for position in positions],
        is_blank=is_blank,
        is_header="is_header",
        remedy=f"Every row needs the first one's {len(columns)} cell(s). Put a cell that holds "
        f"{layout.separator!r} or a quote in double quotes, and write its own quotes twice. If "
        "quotes are ordinary characters in this file, add quotes=False.",
        lines=copy.lines - above_rows,
    )


def _count_rows(database: Database, scan: Scan) -> int | None:
    """None if the file cannot be read in this way."""
    query = f"SELECT count_if(NOT ({scan.is_blank})) FROM {scan.relation}"
    try:
        return int(database.first(query, *scan.parameters)[0] or 0)
    except database.error as error:
        raise_if_full(error)
        return None


def _first_open_quote(copy: TextCopy) -> int:
    return next(number for number, line in copy.numbered_lines() if line.count('"') % 2)
