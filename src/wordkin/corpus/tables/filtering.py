"""Marking the rows of `cells` that fail a condition as blank, so that no reader sees them."""

from wordkin.corpus.tables.account import Account
from wordkin.corpus.tables.conditions import Condition, microseconds_at
from wordkin.corpus.tables.database import Database
from wordkin.corpus.tables.sources import RowIndex, Source
from wordkin.corpus.tables.times import TimeColumn
from wordkin.errors import CorpusError, warn

# With three digits after it, a comma could as well mark thousands.
_AS_NUMBER = r"try_cast(regexp_replace({}, '^(-?\d+),(\d\d?)$', '\1.\2') AS DOUBLE)"


def keep_rows(
    database: Database, source: Source, first_cell: int, index: RowIndex, read: Account
) -> None:
    """The conditions' columns are `text{first_cell}` and those after it."""
    for number, condition in enumerate(source.conditions, first_cell):
        cell = f"text{number}"
        rows, empty, values = database.first(f"""SELECT count(*), count(*) - count({cell}),
            min(DISTINCT {cell}[:40], 5) FROM cells WHERE NOT is_blank""")
        test, value = _test_of(database, condition, cell, index, source.time_format)
        query = f"UPDATE cells SET is_blank = true WHERE NOT is_blank AND ({test}) IS NOT TRUE"
        read.skip(f"row(s) dropped by {condition}", database.first(query, value)[0])
        if rows and not database.first("FROM cells WHERE NOT is_blank LIMIT 1"):
            raise CorpusError(
                f"{index}: no row has {condition}. That column holds values such as {values or []}."
            )
        if empty:
            warn(f"{index}: skipped {empty:,} row(s) with an empty cell in {condition.column!r}")


def _test_of(
    database: Database, condition: Condition, cell: str, index: RowIndex, time_format: str | None
) -> tuple[str, object]:
    """SQL with one parameter, and that parameter."""
    comparison, value, number = condition.comparison, condition.value, _AS_NUMBER.format(cell)
    filled = f"cells WHERE NOT is_blank AND {cell} IS NOT NULL"
    if not condition.orders:
        if condition.is_number and len(value) < 16:  # a float holds no longer id exactly
            is_equal = f"({number} IS NOT DISTINCT FROM ?::DOUBLE)"
        else:
            is_equal = f"({cell} = ?)" if condition.is_quoted else f"(lower({cell}) = lower(?))"
        return f"{cell} IS NOT NULL AND {is_equal} = {comparison == '='}", value
    if condition.is_number:
        if found := database.first(f"SELECT rowid, {cell} FROM {filled} AND {number} IS NULL"):
            raise CorpusError(
                f"{index.locate(found[0])}: {found[1][:80]!r} is no number, so it cannot meet "
                f"{condition}. Mend the cell, or for times give a date such as 2024-01-31."
            )
        return f"{number} {comparison} ?::DOUBLE", value
    database.run(f"""CREATE OR REPLACE VIEW events AS
        SELECT rowid AS place, '' AS item, '' AS owner, {cell} AS stamp FROM {filled}""")
    timed = TimeColumn(database, index, condition.column, cell, time_format).query(needs_unit=True)
    meeting = f"SELECT place FROM ({timed}) WHERE moment {comparison} ?"
    return f"rowid IN ({meeting})", microseconds_at(value)
