"""Loading the wanted columns of a source, in file order, into the scratch table `cells`."""

import numbers
from collections.abc import Sequence

from wordkin.corpus.tables.database import Database
from wordkin.corpus.tables.filtering import keep_rows
from wordkin.corpus.tables.formats import Scan, naming_failure, scan_file, scan_frame
from wordkin.corpus.tables.header import Column
from wordkin.corpus.tables.sources import RowIndex, Source
from wordkin.errors import CorpusError, SettingsError, warn


def checked_name(option: str, name: object) -> str:
    """A number names a column too: in a DataFrame, or in a file with no header."""
    if isinstance(name, bool) or not isinstance(name, str | numbers.Integral):
        raise SettingsError(f"{option} must be the name of one column, not {name!r}")
    return str(name)


def load_cells(
    database: Database,
    source: Source,
    columns: Sequence[Column],
    *,
    allow_lists: bool,
    skips: bool = True,
) -> RowIndex:
    """Fill `cells` with text0, text1... for the wanted columns, and `items` if the first is a list.

    A cell with nothing in it is NULL. Such cells are reported here, if the caller `skips` them.
    A row that fails a condition `is_blank`.
    """
    wanted = [*columns, *(condition.column for condition in source.conditions)]
    texts = ", ".join(f"text{index} VARCHAR" for index in range(len(wanted)))
    database.run(f"CREATE TABLE cells ({texts}, items VARCHAR[], misfit INT, is_blank BOOL)")
    index = RowIndex()
    if source.frame is not None:
        scan = scan_frame(database, source, wanted)
        index.files.append((scan.origin, _insert(database, scan, allow_lists)))
    for path in source.files():
        with scan_file(database, path, wanted, source) as scan:
            index.files.append((scan.origin, _insert(database, scan, allow_lists)))
    if found := database.first("SELECT rowid, misfit FROM cells WHERE misfit IS NOT NULL LIMIT 1"):
        remedy = (
            "It must hold text, or a flat list of tokens."
            if allow_lists
            else "An event has one value in each column; to train on lists, use --column."
        )
        if allow_lists and found[1]:
            remedy = "It must hold one value in each row."
        where, name = index.locate(found[0]), wanted[found[1]]
        raise CorpusError(f"{where}: column {name!r} holds a nested value. {remedy}")
    keep_rows(database, source, len(columns), index)
    if skips:
        _report_empty_cells(database, columns, index)
    return index


def _insert(database: Database, scan: Scan, allow_lists: bool) -> int:
    texts = ", ".join(f"trimmed(({cell.text})::VARCHAR)" for cell in scan.cells)
    items = f"[trimmed(item) FOR item IN ({scan.cells[0].items})::VARCHAR[]]"
    misfits = " ".join(
        f"WHEN ({cell.is_nested}) "
        f"OR ({'NULL' if allow_lists and position == 0 else cell.items}) IS NOT NULL "
        f"THEN {position}"
        for position, cell in enumerate(scan.cells)
    )
    query = f"""INSERT INTO cells SELECT {texts}, {items if allow_lists else "NULL"},
        CASE {misfits} END, {scan.is_blank} FROM {scan.relation}"""
    try:
        with naming_failure(database, scan.origin, scan.remedy):
            return int(database.first(query, *scan.parameters)[0])
    except CorpusError:
        if scan.alternative is None:
            raise
    return _insert(database, scan.alternative, allow_lists)


def _report_empty_cells(database: Database, wanted: Sequence[Column], index: RowIndex) -> None:
    empty = [f"text{n} IS NULL" for n in range(len(wanted))]
    empty[0] += " AND coalesce(list_count(items), 0) = 0"
    rows, skipped, gaps, *counts = database.first(f"""
        SELECT count(*), count_if({" OR ".join(empty)}),
            sum(len(items) - list_count(items)) FILTER (list_count(items) > 0),
            {", ".join(f"count_if({condition})" for condition in empty)}
        FROM cells WHERE NOT is_blank""")
    if not rows:
        raise CorpusError(f"{index}: there are no rows of data")
    by_column = dict(zip(wanted, counts, strict=True))
    columns = ", ".join(f"{count:,} in {name!r}" for name, count in by_column.items() if count)
    if skipped == rows:
        raise CorpusError(f"{index}: every row has an empty cell ({columns}), so nothing is left")
    reports = [f"{skipped:,} of {rows:,} rows for an empty cell ({columns})"] if skipped else []
    if gaps:
        reports.append(f"{gaps:,} empty value(s) inside the lists of {wanted[0]!r}")
    if reports:
        warn(f"{index}: skipped {' and '.join(reports)}")
