"""Giving the cells of a loaded table the one spelling that `ids.py` describes."""

from collections.abc import Collection, Sequence

from wordkin.errors import CorpusError
from wordkin.sources.tables import ids
from wordkin.sources.tables.columns import Column
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.options import RowIndex

_FILLED = "FROM cells WHERE NOT is_blank"


def respell(
    database: Database,
    wanted: Sequence[Column],
    conditions: int,
    printed_lists: Collection[int],
    index: RowIndex,
) -> None:
    """The columns of so many `conditions` come last. An empty list becomes an empty cell."""
    changes = []
    for number, name in enumerate(wanted):
        cell = f"text{number}"
        if number in printed_lists:
            spelt = f"nullif({cell}, '[]')"
        elif _holds_only(database, cell, f"lower({cell}) IN {ids.BOOLEANS}"):
            spelt = f"lower({cell})"
        else:
            spelt = _as_whole(database, cell, name, index)
            # A condition asks the user what such a word means.
            if number < len(wanted) - conditions and _has_missing_numbers(database, cell):
                spelt = f"if({_is_missing(cell)}, NULL, {spelt})"
        if spelt != cell:
            changes.append(f"{spelt} AS {cell}")
    if changes:  # a new table can spill to disk, which an update of text cannot
        database.run(f"""CREATE TABLE respelt AS SELECT * REPLACE ({", ".join(changes)}) FROM cells;
            DROP TABLE cells; ALTER TABLE respelt RENAME TO cells""")


def _holds_only(database: Database, cell: str, test: str) -> bool:
    return database.first(f"{_FILLED} AND {cell} IS NOT NULL AND NOT ({test}) LIMIT 1") is None


def _is_missing(cell: str) -> str:
    return f"""{cell} IN ({", ".join(f"'{word}'" for word in ids.MISSING)})"""


def _has_missing_numbers(database: Database, cell: str) -> bool:
    """Among names, NA may be Namibia."""
    is_number = rf"regexp_full_match({cell}, '-?(0|[1-9][0-9]*)([.,][0-9]+)?')"
    if database.first(f"{_FILLED} AND {_is_missing(cell)} LIMIT 1") is None:
        return False
    has_number = database.first(f"{_FILLED} AND {is_number} LIMIT 1") is not None
    return has_number and _holds_only(database, cell, f"{is_number} OR {_is_missing(cell)}")


def _as_whole(database: Database, cell: str, name: Column, index: RowIndex) -> str:
    """SQL for the cell, with no decimals if all the column's numbers are whole."""
    has_exponent = f"regexp_full_match({cell}, '{ids.EXPONENT}')"
    has_floats, has_fractions, rounded = database.first(f"""SELECT
        bool_or(regexp_full_match({cell}, '{ids.WHOLE_FLOAT}') OR {has_exponent}),
        bool_or(if({has_exponent}, try_cast({cell} AS DOUBLE) % 1 <> 0,
            regexp_full_match({cell}, '{ids.FRACTION}'))),
        min(rowid) FILTER (regexp_full_match({cell}, '{ids.ROUNDED_BY_EXCEL}'))
        {_FILLED} AND (contains({cell}, '.') OR contains({cell}, ',') OR contains({cell}, '+'))""")
    if rounded is not None:
        (value,) = database.first(f"SELECT {cell} FROM cells WHERE rowid = ?", rounded)
        raise CorpusError(
            f"{index.locate(rounded)}: {value!r} in {name!r} is a long number that a spreadsheet "
            "has rounded, so different ids would be one. Export the column again, as text."
        )
    if has_fractions or not has_floats:
        return cell
    return rf"""if({has_exponent}, try_cast(try_cast({cell} AS DOUBLE) AS BIGINT)::VARCHAR,
        regexp_replace({cell}, '^{ids.WHOLE_FLOAT}$', '\1'))"""
