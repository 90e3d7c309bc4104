"""Sharing a corpus's files out among readers, in order and in equal amounts."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from wordkin.errors import CorpusError
from wordkin.sources.tables import looks_like_table
from wordkin.storage.decoding import checked_encoding
from wordkin.storage.files import compression_of, is_local, is_stream, open_read
from wordkin.text.lines import STDIN, text_files

ONLY_TEXT_FILES = (
    "on Ray every node reads its own part, so the corpus must be text files that all nodes can "
    "see. For pipes, tables and iterables, use replicas without ray."
)
_PACKING = 3  # about how many bytes of text a compressed byte holds


class Piece(NamedTuple):
    """The lines of a file that begin at byte `start` or later, and before `stop`."""

    file: str
    size: int  # of the file, as the driver sees it
    start: int = 0
    stop: int | None = None  # None: the whole file, which cannot be cut


def size_of(file: str) -> int:
    import fsspec

    if is_local(file):
        return Path(file).stat().st_size
    filesystem, name = fsspec.core.url_to_fs(file)
    return filesystem.size(name) or 0


def _absolute(file: str) -> str:
    """An actor has another working directory."""
    inner, joint, outer = file.rpartition("::")
    if is_local(outer):
        outer = str(Path(outer).expanduser().absolute())
    return inner + joint + outer


def list_corpus(corpus_file: Any) -> list[Piece]:
    files = text_files(corpus_file)
    for file in files:
        if file == STDIN or is_stream(file) or looks_like_table(file):
            raise CorpusError(f"{file}: {ONLY_TEXT_FILES}")
    return [Piece(file, size_of(file)) for file in map(_absolute, files)]


def _divide_up(number: int, divisor: int) -> int:
    return (number + divisor - 1) // divisor


def assign_files(files: list[Piece], readers: int, encoding: str) -> list[list[Piece]]:
    """Plain UTF-8 files are cut where a reader's amount is full. Any other goes to one reader."""
    is_utf8 = checked_encoding(encoding) in ("utf-8", "utf-8-sig", "ascii")
    amounts = [whole.size * (_PACKING if compression_of(whole.file) else 1) for whole in files]
    total = max(sum(amounts), 1)
    assignments: list[list[Piece]] = [[] for _ in range(readers)]
    for whole, amount, end in zip(files, amounts, itertools.accumulate(amounts), strict=True):
        begin = end - amount
        is_packed = compression_of(whole.file) or whole.file.startswith(("zip://", "http"))
        if is_packed or not is_utf8 or not amount:
            assignments[min((begin + amount // 2) * readers // total, readers - 1)].append(whole)
            continue
        for reader in range(begin * readers // total, _divide_up(end * readers, total)):
            start = max(_divide_up(reader * total, readers), begin)
            stop = min(_divide_up((reader + 1) * total, readers), end)
            if start < stop:
                assignments[reader].append(whole._replace(start=start - begin, stop=stop - begin))
    return assignments


class _Range(io.RawIOBase):
    def __init__(self, stream: IO[bytes], start: int, stop: int, file: str) -> None:
        stream.seek(start)
        self._stream, self._left = stream, stop - start
        self.name = f"{file}, counting from byte {start}" if start else file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


def _next_line(stream: IO[bytes], position: int, size: int) -> int:
    """Where the first line at or after `position` begins."""
    if not position:
        return 0
    position -= 1  # the byte before may end a line
    stream.seek(position)
    while block := stream.read(1 << 16):
        if b"\n" in block:
            return position + block.index(b"\n") + 1
        position += len(block)
    return size


def sources_of(pieces: list[Piece]) -> Iterator[str | IO[bytes]]:
    """What `read_blocks` takes. Each stream stays open until the next is asked for."""
    for file, size, start, stop in pieces:
        if stop is None:
            yield file
            continue
        with open_read(file) as stream:
            start, stop = _next_line(stream, start, size), _next_line(stream, stop, size)
            if start < stop:
                yield io.BufferedReader(_Range(stream, start, stop, file), 1 << 20)
