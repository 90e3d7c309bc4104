"""Writing a vector for each text, a batch at a time."""

import shutil
from collections.abc import Iterable
from typing import IO, NamedTuple

import numpy as np
import orjson

from wordkin.core.types import Floats, PathLike
from wordkin.errors import SettingsError, import_extra
from wordkin.formats import tables
from wordkin.formats.kinds import Kind
from wordkin.formats.writing import format_rows
from wordkin.storage.files import content_suffix, is_stream, open_write, scratch_folder
from wordkin.storage.folders import remove_file

_SUFFIXES = (".parquet", ".npy", ".csv", ".tsv", ".jsonl")


class VectorBatch(NamedTuple):
    vectors: Floats
    ids: list[str] | None


def kind_for_name(path: PathLike) -> Kind:
    """Raises unless texts' vectors can be written under this name."""
    suffix = content_suffix(path)
    if suffix not in _SUFFIXES:
        raise SettingsError(f"{path}: texts' vectors are written as one of {', '.join(_SUFFIXES)}")
    if suffix == ".parquet":
        import_extra("pyarrow.parquet", "tables")
    return "npy" if suffix == ".npy" else "text_vectors"


def write_json_lines(stream: IO[bytes], batches: Iterable[VectorBatch]) -> None:
    for vectors, ids in batches:
        rows = format_rows(vectors, b",")
        if ids is None:
            lines = [b'{"vector":[%b]}\n' % row for row in rows]
        else:
            pairs = zip(map(orjson.dumps, ids), rows, strict=True)
            lines = [b'{"id":%b,"vector":[%b]}\n' % pair for pair in pairs]
        stream.write(b"".join(lines))
        stream.flush()


def _write_delimited(
    stream: IO[bytes], batches: Iterable[VectorBatch], names: list[str], separator: str
) -> None:
    # Ids may be in any script, and Excel needs a byte-order mark to read them.
    stream.write(f"{separator.join(names)}\n".encode("utf-8-sig" if "id" in names else "ascii"))
    gap = separator.encode()
    for vectors, ids in batches:
        rows = format_rows(vectors, gap)
        if ids is not None:
            rows = [tables.text_cell(own) + gap + row for own, row in zip(ids, rows, strict=True)]
        stream.write(b"\n".join([*rows, b""]))


def _write_parquet(
    stream: IO[bytes], batches: Iterable[VectorBatch], dimension: int, has_ids: bool
) -> None:
    arrow = import_extra("pyarrow", "tables")
    parquet = import_extra("pyarrow.parquet", "tables")
    fields = [("id", arrow.string())] if has_ids else []
    schema = arrow.schema([*fields, ("vector", arrow.list_(arrow.float32(), dimension))])
    # Floats hardly compress and seldom repeat, so trying either would only cost time.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": ["id"]}
    with parquet.ParquetWriter(stream, schema, **options) as writer:
        for vectors, ids in batches:
            lists = arrow.FixedSizeListArray.from_arrays(vectors.ravel(), dimension)
            writer.write_table(arrow.table([ids, lists] if has_ids else [lists], schema=schema))


def _write_npy(
    path: PathLike, batches: Iterable[VectorBatch], dimension: int, has_ids: bool
) -> None:
    """The header comes first and holds the number of rows, so they wait in a temporary file."""
    with (
        scratch_folder() as folder,
        (folder / "rows").open("w+b") as rows,
        (folder / "ids").open("w+b") as listed,
    ):
        count = 0
        for vectors, ids in batches:
            rows.write(np.ascontiguousarray(vectors, "<f4").data)
            if ids is not None:
                listed.write((b"," if count else b"") + orjson.dumps(ids)[1:-1])
            count += len(vectors)
        rows.seek(0)
        listed.seek(0)
        with open_write(path) as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": (count, dimension)}
            np.lib.format.write_array_header_1_0(stream, header)
            shutil.copyfileobj(rows, stream)
            if has_ids:
                with open_write(tables.keys_file_of(path)) as keys:
                    keys.write(b"[")
                    shutil.copyfileobj(listed, keys)
                    keys.write(b"]")
    if not has_ids and not is_stream(path):
        remove_file(tables.keys_file_of(path))  # it named the rows of the matrix that was replaced


def write_text_vectors(
    path: PathLike, batches: Iterable[VectorBatch], *, dimension: int, has_ids: bool
) -> None:
    """In the format that the name stands for. No batch may be empty."""
    suffix = content_suffix(path)[1:]
    if kind_for_name(path) == "npy":
        _write_npy(path, batches, dimension, has_ids)
        return
    with open_write(path) as stream:
        if suffix == "parquet":
            _write_parquet(stream, batches, dimension, has_ids)
        elif suffix == "jsonl":
            write_json_lines(stream, batches)
        else:
            names = [f"d{n}" for n in range(dimension)]
            names = ["id", *names] if has_ids else names
            _write_delimited(stream, batches, names, tables.SEPARATORS[suffix])
