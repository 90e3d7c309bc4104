"""pandas stores an index such as 10, 11, 12 only as a note on the whole Parquet file."""

import json
from typing import Any, NamedTuple, Self


class NotedRange(NamedTuple):
    name: Any
    start: int
    step: int

    @classmethod
    def of(cls, note: bytes) -> Self | None:
        """None also for the plain numbering from 0, which every table has and which is no id."""
        try:
            (index,) = json.loads(note)["index_columns"]
            found = cls(index["name"], int(index["start"]), int(index["step"]))
        except (KeyError, TypeError, ValueError):
            return None
        return None if found == (None, 0, 1) else found
