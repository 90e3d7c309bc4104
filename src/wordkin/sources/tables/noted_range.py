"""pandas' note on a Parquet file, about its index. One such as 10, 11, 12 is stored only there."""

import json
from typing import Any, NamedTuple, Self

UNNAMED_INDEX = "__index_level_"  # starts the name of the column of an index that had none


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


def index_names(note: bytes) -> list[str]:
    """Those of the index's columns that have one, unless it only counts from 0."""
    try:
        names = json.loads(note)["index_columns"]
        if isinstance(names[0], dict):
            is_numbering = (names[0]["start"], names[0]["step"]) == (0, 1)
            names = [] if is_numbering else [names[0]["name"]]
    except (LookupError, TypeError, ValueError):
        return []
    return [name for name in names if isinstance(name, str) and not name.startswith(UNNAMED_INDEX)]
