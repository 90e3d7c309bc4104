"""Checking that an argument is a number within its range."""

import numbers
import sys
from typing import Any

import numpy as np

from wordkin.errors import SettingsError

LARGEST_INTEGER = 2**63 - 1


def whole_number(
    name: str, value: Any, low: int, high: int = LARGEST_INTEGER, *, also: str = ""
) -> int:
    """5.0 and NumPy's numbers count too. `also` names what else the argument may be."""
    is_number = isinstance(value, numbers.Real | np.bool_)
    if is_number and low <= _plain(value) <= high and value == int(value):
        return int(value)
    span = f"of at least {low}" if high == LARGEST_INTEGER else f"from {low:,} to {high:,}"
    rule = f"a whole number {span} {also}".strip()
    raise SettingsError(f"{name} must be {rule}, not {value!r}")


def finite_number(name: str, value: Any, low: float, high: float = sys.float_info.max) -> float:
    if isinstance(value, numbers.Real) and low <= _plain(value) <= high:
        return float(value)
    span = f"from {low} up" if high == sys.float_info.max else f"from {low:,} to {high:,.0f}"
    raise SettingsError(f"{name} must be a finite number {span}, not {value!r}")


def _plain(value: Any) -> Any:
    """NumPy would round the bounds to its number's own small type before it compares them."""
    return value.item() if isinstance(value, np.generic) else value
