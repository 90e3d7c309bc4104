"""Shards of Parquet. An output has its shard's schema and codecs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.errors import CorpusError, import_extra
from wordkin.filtering.range_index import RangeIndex
from wordkin.filtering.records import (
    BLOCK_BYTES,
    BLOCK_RECORDS,
    BadRecord,
    RecordBlock,
    RecordWriter,
    checked_text,
    content_of_value,
    score_field_clash,
)
from wordkin.filtering.settings import FilterSettings
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.columns import folded, position_of, split_nested
from wordkin.sources.tables.rows import Content
from wordkin.storage.decoding import BAD_BYTES_ADVICE, checked_encoding, errors_of

arrow: Any = import_extra("pyarrow", "tables")
parquet: Any = import_extra("pyarrow.parquet", "tables")

ROW_GROUP_BYTES = 1 << 25  # of the rows that a writer holds
# pyarrow writes under these names the codecs that it reads under others.
_CODEC_NAMES = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZ4_HADOOP": "LZ4", "UNKNOWN": "LZ4"}
# Spark trusts this copy of the schema, and would not see a column that it lacks.
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


@contextmanager
def _naming_damage(origin: str) -> Iterator[None]:
    try:
        yield
    except (arrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise CorpusError(f"{origin}: cannot read it as Parquet ({cause}).") from error


class ParquetReader:
    def __init__(self, stream: IO[bytes], origin: str, settings: FilterSettings) -> None:
        self._origin, self._settings, self._rows_read = origin, settings, 0
        with _naming_damage(origin):
            # With a buffer, a large row group is read piece by piece.
            self._file = parquet.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            self._schema = self._file.schema_arrow
        self._index = RangeIndex.of(self._schema)
        if self._index is not None:
            self._schema = self._index.schema
        self._metadata = self._file.metadata
        self._groups = list(map(self._metadata.row_group, range(self._metadata.num_row_groups)))
        self._paths = [self._path_to(name) for name in settings.columns]
        if settings.score_field and folded(settings.score_field) in map(folded, self._schema.names):
            raise score_field_clash(origin, settings.score_field)

    def _path_to(self, name: str) -> tuple[int, list[str]]:
        """The column's place, and the keys inside it."""
        column, keys = split_nested(name, self._schema.names)
        place = position_of(column, self._schema.names, self._origin)
        kind = self._schema.field(place).type
        for key in keys:
            parts = [field.name for field in kind] if arrow.types.is_struct(kind) else []
            if key not in parts:
                raise CorpusError(
                    f"{self._origin} has no column {name!r}. The parts in that place are: "
                    f"{shown_names(parts, 20)}"
                )
            kind = kind.field(key).type
        return place, keys

    def share_read(self) -> float:
        return self._rows_read / max(self._metadata.num_rows, 1)

    def blocks(self) -> Iterator[RecordBlock]:
        with _naming_damage(self._origin):
            for number, group in enumerate(self._groups):
                fitting = BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1)
                size = min(max(fitting, 1), BLOCK_RECORDS)
                for batch in self._file.iter_batches(size, [number], use_threads=False):
                    # Repeated texts are stored once, so a batch may be far larger than its bytes.
                    step = max(BLOCK_BYTES * len(batch) // max(batch.nbytes // 2, 1), 1)
                    for start in range(0, len(batch), step):
                        yield self._block_of(batch.slice(start, step))

    def _block_of(self, batch: Any) -> RecordBlock:
        if self._index is not None:
            batch = self._index.added_to(batch, first_row=self._rows_read)
        columns = [_values_of(batch.column(place), keys) for place, keys in self._paths]
        texts, problems = [], []
        is_good = np.ones(len(batch), np.bool_)
        for row, values in enumerate(zip(*columns, strict=True)):
            try:
                texts.append(checked_text(list(map(self._cell, values, self._settings.columns))))
            except BadRecord as cause:
                is_good[row] = False
                problems.append(f"{self._origin}, data row {self._rows_read + row + 1}: {cause}")
        self._rows_read += len(batch)
        if not problems:
            return RecordBlock(batch, texts, None, [])
        return RecordBlock(_chosen(batch, is_good), texts, _chosen(batch, ~is_good), problems)

    def _cell(self, value: Any, column: str) -> Content:
        if not isinstance(value, bytes):
            return content_of_value(value, column)
        encoding = self._settings.source.encoding
        try:
            return value.decode(checked_encoding(encoding), errors_of(encoding) or "strict")
        except UnicodeError as error:
            raise BadRecord(f"{column!r} is not {encoding} text. {BAD_BYTES_ADVICE}") from error

    def _writer_options(self, score_field: str | None) -> dict[str, Any]:
        leaves = [self._file.schema.column(place) for place in range(self._metadata.num_columns)]
        options: dict[str, Any] = {
            "use_deprecated_int96_timestamps": any(
                each.physical_type == "INT96" for each in leaves
            ),
            "use_compliant_nested_type": not any(".list.item" in each.path for each in leaves),
        }
        if self._groups:
            found = [self._groups[0].column(place).compression for place in range(len(leaves))]
            codecs = [_CODEC_NAMES.get(codec, codec) for codec in found]
            by_path = {leaf.path: codec for leaf, codec in zip(leaves, codecs, strict=True)}
            if score_field:
                by_path[score_field] = codecs[0]
            options["compression"] = codecs[0] if len(set(codecs)) == 1 else by_path
        return options

    @contextmanager
    def writing(self, stream: IO[bytes], has_scores: bool) -> Iterator[RecordWriter]:
        schema, score_field = self._schema, self._settings.score_field if has_scores else None
        if score_field:
            notes = {
                key: note for key, note in (schema.metadata or {}).items() if key != _SPARK_SCHEMA
            }
            schema = schema.append(arrow.field(score_field, arrow.float32())).with_metadata(notes)
        file = parquet.ParquetWriter(stream, schema, **self._writer_options(score_field))
        groups = _RowGroups(file)
        try:
            yield groups
            groups.flush()
        except BaseException:
            with suppress(Exception):  # the first error is the one to tell
                file.close()
            raise
        file.close()


class _RowGroups:
    """Gathers blocks, since a row group for each would make a file that is slow to read."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._batches: list[Any] = []
        self._size = 0

    def write(self, records: Any, is_chosen: NDArray[np.bool_], scores: Floats | None) -> None:
        if not is_chosen.any():
            return
        columns = _chosen(records, is_chosen).columns
        if scores is not None:
            columns.append(arrow.array(scores[is_chosen], mask=np.isnan(scores[is_chosen])))
        self._batches.append(arrow.RecordBatch.from_arrays(columns, schema=self._file.schema))
        self._size += self._batches[-1].get_total_buffer_size()
        if self._size >= ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._batches:
            self._file.write_table(arrow.Table.from_batches(self._batches))
        self._batches, self._size = [], 0


def _chosen(batch: Any, is_chosen: NDArray[np.bool_]) -> Any:
    try:
        return batch.filter(arrow.array(is_chosen))
    except arrow.ArrowNotImplementedError:  # for some types, such as views of strings
        rows = [batch.slice(row, 1) for row in np.flatnonzero(is_chosen).tolist()]
        table = arrow.Table.from_batches(rows, batch.schema)
        return table.combine_chunks().to_batches()[0] if rows else batch.slice(0, 0)


def _values_of(column: Any, keys: list[str]) -> list[Any]:
    for key in keys:
        column = column.flatten()[column.type.get_field_index(key)]  # null where the whole is
    try:
        return column.to_pylist()
    except UnicodeDecodeError:  # each row is then decoded alone, to find the bad ones
        return column.cast(arrow.large_binary()).to_pylist()
