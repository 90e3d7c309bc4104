"""One spelling for an id or a label, whichever program wrote it in whichever format.

pandas writes 7.0 for 7 as soon as one value of a column is missing, and True where JSON has true.
The patterns serve DuckDB as well as Python.
"""

import re
from collections.abc import Iterable

# 007.0 is no number that a program would write, and the comma in 1,000 may mark thousands.
WHOLE_FLOAT = r"(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)"
FRACTION = r"[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*"
EXPONENT = r"-?[0-9](?:\.[0-9]+)?e\+(?:0[0-9]|1[0-4])"  # as R and np.savetxt write whole numbers
ROUNDED_BY_EXCEL = r"[1-9](?:[.,][0-9]{1,5})?E\+[12][0-9]"
BOOLEANS = ("true", "false")
MISSING = ("NA", "NULL", "\\N")  # among numbers, as R and databases write an empty cell

_WHOLE_FLOAT, _FRACTION, _EXPONENT = map(re.compile, (WHOLE_FLOAT, FRACTION, EXPONENT))


def _is_fraction(cell: str) -> bool:
    if "e+" in cell and _EXPONENT.fullmatch(cell):
        return not float(cell).is_integer()
    return ("." in cell or "," in cell) and bool(_FRACTION.fullmatch(cell))


def are_all_whole(cells: Iterable[str]) -> bool:
    """Whether no cell is a number such as 7.5. Beside one, 7.0 is a name of its own."""
    return not any(map(_is_fraction, cells))


def as_whole(cell: str) -> str:
    """7 for 7.0 or 7e+00. Anything else stays as it is."""
    if "e+" in cell and _EXPONENT.fullmatch(cell):
        return str(int(float(cell)))
    found = _WHOLE_FLOAT.fullmatch(cell) if cell.endswith("0") else None
    return found[1] if found else cell


def one_spelling(column: list[str]) -> list[str]:
    """Each cell of a column, as every reader gives it."""
    if all(cell.lower() in BOOLEANS for cell in column):
        return [cell.lower() for cell in column]
    if are_all_whole(column):
        return [as_whole(cell) for cell in column]
    return column
