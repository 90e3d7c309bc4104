import math

import duckdb
import pytest

from wordkin.sources.tables.numbers import number_of, number_sql

NUMBERS = {"4": 4, "-4.5": -4.5, "4,5": 4.5, "0,125": 0.125, "1234,567": 1234.567, ".5": 0.5}
NUMBERS |= {"+1,5E-3": 0.0015, "007": 7, "1.250": 1.25, "-Inf": -math.inf}
OTHERS = ["1,250", "-12,345", "1,234.5", "NaN", "1_000", "0x10", "\u0663", "true", ",", ""]


@pytest.mark.parametrize("cell", [*NUMBERS, *OTHERS])
def test_python_and_sql_read_the_same_number(cell):
    query = f"SELECT {number_sql('cell')} FROM (SELECT ? AS cell)"
    assert duckdb.execute(query, [cell]).fetchone() == (NUMBERS.get(cell),)
    assert number_of(cell) == NUMBERS.get(cell)
