"""Marking the rows of `cells` that fail a condition as blank, so that no reader sees them."""

from wordkin.errors import CorpusError, warn
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.comparisons import CellComparison
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.options import RowIndex, TableSource


def keep_rows(
    database: Database, source: TableSource, first_cell: int, index: RowIndex, read: Account
) -> None:
    """The conditions' columns are `text{first_cell}` and those after it."""
    for number, condition in enumerate(source.conditions, first_cell):
        cell = f"text{number}"
        test = CellComparison(database, index, condition, cell, source.time_format).test()
        meets = f"if(is_blank, NULL, {test.sql})"  # a row that is dropped may hold anything
        query = f"""SELECT count(*), count(meets), count(*) FILTER (meets)
            FROM (SELECT {meets} AS meets FROM cells WHERE NOT is_blank)"""
        rows, filled, kept = database.first(query, test.value)
        if rows and not kept:
            query = f"SELECT min(DISTINCT {cell}[:40], 5) FROM cells WHERE NOT is_blank"
            values = database.first(query)[0] or []
            raise CorpusError(
                f"{index}: no row has {condition}. That column holds values such as {values}."
            )
        query = f"UPDATE cells SET is_blank = true WHERE NOT is_blank AND {meets} IS NOT TRUE"
        database.run(query, test.value)
        read.skip(f"row(s) dropped by {condition}", filled - kept)
        if empty := rows - filled:
            read.skip(f"row(s) dropped for an empty cell in {condition.column!r}", empty)
            warn(f"{index}: skipped {empty:,} row(s) with an empty cell in {condition.column!r}")
