"""What the reader of each format does, and what the formats have in common."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import IO, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.errors import SettingsError
from wordkin.sources.labelled import MAX_TEXT
from wordkin.sources.tables.rows import Content, as_one_text

# A block is small enough to stay in the cache, and its probabilities to fit in memory.
BLOCK_BYTES = 1 << 19
BLOCK_RECORDS = 4096


class BadRecord(Exception):
    """The cause and the remedy. The reader that catches it adds the place."""


class RecordBlock(NamedTuple):
    """Records that follow each other in a shard. Blank lines are none."""

    records: Any  # the good ones, as the format holds them
    texts: list[Content]  # one for each of those
    bad_records: Any
    problems: list[str]  # for each bad record: its file, its line and the cause


class RecordWriter(Protocol):
    def write(self, records: Any, is_chosen: NDArray[np.bool_], scores: Floats | None) -> None:
        """Write the chosen ones unchanged. `scores`, if given, has one for every record."""


class RecordReader(Protocol):
    """Reads one shard, once and in bounded memory, and writes its records in the same format."""

    def blocks(self) -> Iterator[RecordBlock]: ...

    def share_read(self) -> float:
        """From 0 to 1, or 0 if that is not known."""

    def writing(self, stream: IO[bytes], has_scores: bool) -> AbstractContextManager[RecordWriter]:
        """With no records written, the stream still becomes a whole file of this format."""


TextFinder = Callable[[bytes], Content | None]  # None for a blank line; raises BadRecord


def content_of_value(value: Any, column: str) -> Content:
    """A field of JSON or Parquet as a text, or as a list of tokens."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes NaN for a missing text
        return ""
    if isinstance(value, dict):
        example = f"{column}.{next(iter(value), 'text')}"
        raise BadRecord(
            f"{column!r} holds a nested value. Name one of its parts, as in {example!r:.80}."
        )
    if not isinstance(value, list):
        return str(value)
    if any(isinstance(member, dict | list | tuple) for member in value):
        raise BadRecord(f"{column!r} holds a nested value. It must hold text, or a flat list.")
    return [str(member) for member in value if member is not None]


def checked_text(cells: list[Content]) -> Content:
    text = as_one_text(cells)
    if len(text) > MAX_TEXT:
        raise BadRecord(f"its text is longer than the limit of {MAX_TEXT:,} characters. Cut it.")
    return text


def score_field_clash(place: str, name: str) -> SettingsError:
    return SettingsError(f"{place} has a field {name!r} already: choose another score_field=")
