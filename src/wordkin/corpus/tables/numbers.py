"""The one rule for what a cell says as a number, in Python and in SQL.

The decimal mark is a point or a comma. NaN is no number, and nor is 1,250, whose comma could as
well mark thousands. The patterns serve DuckDB as well as Python.
"""

import re

NUMBER = r"(?i)[-+]?(([0-9]+([.,][0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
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
    return f"""CASE WHEN regexp_full_match({cell}, '{NUMBER}')
        AND NOT regexp_full_match({cell}, '{AMBIGUOUS}')
        THEN try_cast(replace({cell}, ',', '.') AS DOUBLE) END"""
