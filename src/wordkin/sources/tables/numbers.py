"""The one rule for what a cell says as a number, in Python and in SQL.

The decimal mark is a point or a comma. NaN is no number, and nor is 1,250, whose comma could as
well mark thousands. The patterns serve DuckDB as well as Python.
"""

import re

_FINITE = r"[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
NUMBER = f"{_FINITE}|[-+]?(?i:inf|infinity)"
AMBIGUOUS = r"[-+]?[1-9][0-9]{0,2},[0-9]{3}"

_NUMBER, _AMBIGUOUS = re.compile(NUMBER, re.ASCII), re.compile(AMBIGUOUS)


def number_of(cell: str) -> float | None:
    """None if the cell is no number."""
    cell = cell.strip()
    if not _NUMBER.fullmatch(cell) or is_ambiguous(cell):
        return None
    return float(cell.replace(",", "."))


def is_ambiguous(cell: str) -> bool:
    """Whether the cell could be either of two numbers, as 1,250 could."""
    return _AMBIGUOUS.fullmatch(cell.strip()) is not None


def number_sql(cell: str) -> str:
    """SQL for `number_of` a column of trimmed text: a DOUBLE, or NULL."""
    return f"if({_is_number_sql(cell, NUMBER)}, {value_sql(cell)}, NULL)"


def value_sql(cell: str) -> str:
    """SQL for the value of a cell that is known to be a number."""
    return f"try_cast(if(contains({cell}, ','), replace({cell}, ',', '.'), {cell}) AS DOUBLE)"


def is_finite_sql(cell: str) -> str:
    """SQL for whether a cell is a number other than infinity, without the cost of reading it."""
    return _is_number_sql(cell, _FINITE)


def _is_number_sql(cell: str, pattern: str) -> str:
    return f"""CASE WHEN contains({cell}, ',') AND regexp_full_match({cell}, '{AMBIGUOUS}')
        THEN false ELSE regexp_full_match({cell}, '{pattern}') END"""
