"""Keeping the arrays that have an entry for each key in step with keys that a script has moved.

A script reorders or cuts vectors by assigning `index_to_key`, `key_to_index` and `vectors`. Some
scripts go on to reorder the counts too, so nothing can be moved at the assignment. It is moved at
the next use, unless the script has done so by then.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import RowNumbers
from wordkin.errors import SettingsError

NamedArrays = Mapping[str, NDArray[Any]]
NEW = -1  # in the place of a key's earlier row, if it had none


def _are_equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """By their bytes, so that NaN equals NaN, and an object only itself."""
    return first.shape == second.shape and first.tobytes() == second.tobytes()


def taken(array: NDArray[Any], rows: RowNumbers, fill: int = 0) -> NDArray[Any]:
    """These rows of the array, with `fill` for those that it lacks."""
    is_there = (rows != NEW) & (rows < len(array))
    result = np.full((len(rows), *array.shape[1:]), fill, array.dtype)
    result[is_there] = array[rows[is_there]]
    return result


def check_moved(keys: list[Any], rows: RowNumbers, key_to_index: Mapping[Any, int]) -> None:
    """Refuse a reordering that is half done. `rows` has the row that each key had."""
    for row in np.flatnonzero((rows != NEW) & (rows != np.arange(len(rows)))).tolist():
        if keys[row] is not None and key_to_index.get(keys[row]) != row:
            raise SettingsError(
                f"index_to_key has {keys[row]!r:.60} in row {row}, and key_to_index has not: to "
                "reorder the keys, assign index_to_key, key_to_index and vectors, all three"
            )


class RowOrder:
    """The keys in the order that the arrays are in, and the arrays as they were last seen."""

    def __init__(self, keys: Iterable[Any], arrays: NamedArrays) -> None:
        self.keys = list(keys)
        self.arrays = arrays
        self._before_assignment: NamedArrays | None = None

    def note_assignment(self, arrays: NamedArrays) -> None:
        """The script is assigning other keys. An array that changes from here on is its own."""
        self._before_assignment = {name: np.array(array) for name, array in arrays.items()}

    def holds_at(self, keys: list[Any], rows: Iterable[int]) -> bool:
        """Whether these rows still have their keys. It takes no pass over all the keys."""
        if self._before_assignment is not None or len(keys) != len(self.keys):
            return False
        return all(keys[row] == self.keys[row] for row in rows)

    def holds(self, keys: list[Any]) -> bool:
        return self._before_assignment is None and self.keys == keys

    def earlier_rows(self, keys: list[Any]) -> RowNumbers | None:
        """The row that each key had. None if they stayed in place, though perhaps renamed."""
        row_of = {key: row for row, key in enumerate(self.keys)}
        rows = np.array([row_of.get(key, NEW) for key in keys], np.intp)
        if len(keys) == len(self.keys):
            is_renamed = (rows == NEW).any() or len(np.unique(rows)) < len(rows)
            if is_renamed or (rows == np.arange(len(rows))).all():
                return None
        return rows

    def lags(self, name: str, array: NDArray[Any], rows: RowNumbers) -> bool:
        """Whether this array is still in the earlier order, and not moved by the script."""
        before = self._before_assignment
        seen = self.arrays.get(name)
        if before is not None and not (name in before and _are_equal(array, before[name])):
            return False  # it has changed since the keys were assigned
        if seen is array:
            return True
        if len(array) == len(rows) != len(self.keys):
            return False  # it has the new keys' length already
        return seen is None or not _are_equal(array, taken(np.asarray(seen), rows))
