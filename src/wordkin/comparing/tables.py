"""Writing a comparison's rows for spreadsheets and data frames."""

import json
from collections.abc import Sequence
from typing import Any

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError, import_extra
from wordkin.formats.tables import SEPARATORS, text_cell
from wordkin.storage.files import content_suffix, open_write

FORMATS = (*SEPARATORS, "jsonl", "parquet")


def format_of(path: PathLike) -> str:
    """Raises now what writing would raise later."""
    suffix = content_suffix(path)[1:]
    if suffix not in FORMATS:
        raise SettingsError(f"{path}: a table's name must end in .{', .'.join(FORMATS)}")
    if suffix == "parquet":
        import_extra("pyarrow.parquet", "tables")
    return suffix


def _cell(value: Any) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, float):
        return b"%.4g" % value
    if isinstance(value, list):
        return text_cell(" ".join(map(str, value))) if value else b""
    return text_cell(str(value))


def write_rows(path: PathLike, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    chosen = format_of(path)
    with open_write(path) as stream:
        if chosen == "parquet":
            columns = {name: [row[at] for row in rows] for at, name in enumerate(names)}
            arrow = import_extra("pyarrow", "tables")
            sink = arrow.BufferOutputStream()
            import_extra("pyarrow.parquet", "tables").write_table(arrow.table(columns), sink)
            stream.write(sink.getvalue())
        elif chosen == "jsonl":
            for row in rows:
                line = json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False)
                stream.write(f"{line}\n".encode())
        else:
            separator = SEPARATORS[chosen]
            stream.write(f"{separator.join(names)}\n".encode("utf-8-sig"))  # the mark is for Excel
            for row in rows:
                stream.write(separator.encode().join(map(_cell, row)) + b"\n")
