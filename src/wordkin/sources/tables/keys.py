"""A list of keys, such as the items in stock: a line for each, or a table's first column."""

from collections.abc import Sequence

from wordkin.sources.tables.account import Account
from wordkin.sources.tables.columns import DefaultColumn
from wordkin.sources.tables.headers import has_index_column
from wordkin.sources.tables.options import (
    WORKBOOK_SUFFIXES,
    TableSource,
    looks_like_table,
    suffix_of,
)
from wordkin.sources.tables.ragged import ragged_rows
from wordkin.sources.tables.rows import read_rows
from wordkin.sources.tables.text_files import copies_of
from wordkin.storage.files import scratch_folder


def first_cells(path: str) -> list[str]:
    """A header comes with them, since it is no key. A column that numbers the rows is passed by."""
    source = TableSource(path, "utf-8", separator=None if looks_like_table(path) else "tab")
    if suffix_of(path) not in (None, "csv", "tsv", *WORKBOOK_SUFFIXES):
        table = read_rows(source, [DefaultColumn(0, _only_column)], needed=[[0]])
        return [str(row.cells[0]) for row in table if not row.is_blank]
    read = Account()
    with scratch_folder() as folder:
        copies = copies_of(path, source, [], folder, read)
        rows = [cells for copy in copies for _, cells in ragged_rows(copy, source, read)]
    first = 1 if rows and has_index_column(rows[0]) else 0
    return [cells[first] for cells in rows if len(cells) > first and cells[first]]


def _only_column(names: Sequence[str]) -> int | None:
    return 0 if len(names) == 1 else None
