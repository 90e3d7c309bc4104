"""Once rows are left out, pandas' note of an index no longer fits, so it has to become a column."""

import json
from typing import Any, NamedTuple, Self

import numpy as np

from wordkin.errors import import_extra
from wordkin.sources.tables.noted_range import NotedRange

arrow: Any = import_extra("pyarrow", "tables")

_NOTE = b"pandas"
_UNNAMED = "__index_level_0__"  # what pandas calls the column of an index that has no name


class RangeIndex(NamedTuple):
    start: int
    step: int
    schema: Any  # the file's, with a last column for the index

    @classmethod
    def of(cls, schema: Any) -> Self | None:
        stored = (schema.metadata or {}).get(_NOTE, b"")
        if (index := NotedRange.of(stored)) is None:
            return None
        note, (name, start, step) = json.loads(stored), index
        columns = note.get("columns", [])
        field = name if isinstance(name, str) and name not in schema.names else _UNNAMED
        about = {"name": name, "field_name": field, "pandas_type": "int64", "numpy_type": "int64"}
        note |= {"index_columns": [field], "columns": [*columns, about | {"metadata": None}]}
        notes = schema.metadata | {_NOTE: json.dumps(note)}
        return cls(
            start, step, schema.append(arrow.field(field, arrow.int64())).with_metadata(notes)
        )

    def added_to(self, batch: Any, first_row: int) -> Any:
        values = self.start + self.step * np.arange(first_row, first_row + len(batch))
        return arrow.RecordBatch.from_arrays([*batch.columns, values], schema=self.schema)
