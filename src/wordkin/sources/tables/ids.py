"""One spelling for an id or a label, whichever program wrote it in whichever format.

pandas writes 7.0 for 7 as soon as one value of a column is missing, and True where JSON has true.
The patterns serve DuckDB as well as Python.
"""

import re
from collections.abc import Iterable

WHOLE_FLOAT = r"(-?(?:0|[1-9][0-9]*))\.0+"  # 007.0 is no number that a program would write
FRACTION = r"[-+]?[0-9]*\.[0-9]*[1-9][0-9]*"
BOOLEANS = ("true", "false")

_WHOLE_FLOAT, _FRACTION = re.compile(WHOLE_FLOAT), re.compile(FRACTION)


def are_all_whole(cells: Iterable[str]) -> bool:
    """Whether no cell is a number such as 7.5. Beside one, 7.0 is a name of its own."""
    return not any("." in cell and _FRACTION.fullmatch(cell) for cell in cells)


def as_whole(cell: str) -> str:
    """7 for 7.0. Anything else stays as it is."""
    found = _WHOLE_FLOAT.fullmatch(cell) if cell.endswith("0") else None
    return found[1] if found else cell


def one_spelling(column: list[str]) -> list[str]:
    """Each cell of a column, as every reader gives it."""
    if all(cell.lower() in BOOLEANS for cell in column):
        return [cell.lower() for cell in column]
    if are_all_whole(column):
        return [as_whole(cell) for cell in column]
    return column
