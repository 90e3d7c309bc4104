"""Reading word2vec text and binary, GloVe and fastText .vec files."""

import codecs
import sys
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.core.types import PathLike
from wordkin.errors import DecodingError, FormatError, SettingsError, TruncatedError, warn
from wordkin.formats.layout import VectorLayout, detect_layout, excerpt
from wordkin.formats.rows import SPACE_ADVICE, BinaryRows, RowBlock, RowReader, TextRows
from wordkin.storage.decoding import checked_encoding, errors_of, without_bom
from wordkin.storage.files import open_read, plain_size

_CHUNK_BYTES = 1 << 18
_HEAD_BYTES = 1 << 16
_MAX_HEAD_BYTES = 1 << 24
# word2vec.c cuts words at 98 bytes. A short word that ends oddly is in another encoding instead.
_SHORTEST_CUT_WORD = 48


class VectorTable(NamedTuple):
    keys: list[str]
    vectors: NDArray[Any]
    layout: VectorLayout


class _WordDecoder:
    def __init__(self, path: PathLike, encoding: str, errors: str | None) -> None:
        errors = errors or errors_of(encoding)
        try:
            codecs.lookup_error(errors or "strict")
        except LookupError as error:
            raise SettingsError(f"{error}: check unicode_errors") from error
        if b"1 2\n".decode(checked_encoding(encoding), "replace") != "1 2\n":
            raise SettingsError(f"{path}: vector files cannot be in {encoding}. Save it as UTF-8.")
        self._path = path
        self._encoding = checked_encoding(encoding)
        self._errors = errors
        self.cut_words = 0

    def decode_all(self, block: RowBlock, place: str) -> list[str]:
        encoding, errors = self._encoding, self._errors or "strict"
        try:
            return [word.decode(encoding, errors) for word in block.words]
        except UnicodeDecodeError:
            rows = zip(block.words, block.places, strict=True)
            return [self.decode(word, place, number) for word, number in rows]

    def decode(self, word: bytes, place: str, number: int) -> str:
        try:
            return word.decode(self._encoding, self._errors or "strict")
        except UnicodeDecodeError as error:
            is_cut = error.reason == "unexpected end of data" and len(word) >= _SHORTEST_CUT_WORD
            if is_cut and self._errors is None:
                self.cut_words += 1
                return word.decode(self._encoding, "replace")
            other_cause = f" Or the rows are out of step. {SPACE_ADVICE}." if place == "row" else ""
            raise DecodingError(
                f"{self._path}: {place} {number}: the word {word[:50]!r} is not valid "
                f"{error.encoding}. Name the file's encoding, as with encoding='gbk', or add "
                f"unicode_errors='replace'.{other_cause}",
                error,
            ) from error


def _read_head(stream: IO[bytes]) -> tuple[bytes, bool]:
    """Enough of the file to hold a header and a row, and whether that is all of it."""
    head, wanted = b"", _HEAD_BYTES
    while chunk := stream.read(wanted - len(head)):
        head += chunk
        if len(head) == wanted:
            if head.strip().count(b"\n") >= 3 or wanted >= _MAX_HEAD_BYTES:
                return head, False
            wanted *= 2
    return head, True


def _chunks(stream: IO[bytes], start: bytes) -> Iterator[bytes]:
    return chain([start], iter(lambda: stream.read(_CHUNK_BYTES), b""))


def _count_error(path: PathLike, layout: VectorLayout, found: int) -> FormatError:
    return TruncatedError(
        f"{path}: the header says {layout.count} rows, but the file has {found}. It is truncated: "
        f"fetch it again, or read what is there with limit={found}."
    )


def _fits_file(layout: VectorLayout, rows: int, size: int) -> bool:
    shortest_row = 4 * layout.dimension + 1 if layout.binary else 2 * layout.dimension
    return rows * shortest_row <= max(size - layout.offset, 0)


def _check_finite(path: PathLike, rows: RowReader, block: RowBlock, stored: NDArray[Any]) -> None:
    if not np.isfinite(stored).all():
        bad = int(np.isfinite(stored).all(axis=1).argmin())
        raise FormatError(
            f"{path}: {rows.place} {block.places[bad]}: the vector of {excerpt(block.words[bad])} "
            f"is not finite: it holds NaN, infinity or a value too large for {stored.dtype}. "
            "The training that wrote it may have diverged; train again at a lower rate."
        )


def _without_duplicates(
    path: PathLike, keys: list[str], vectors: NDArray[Any]
) -> tuple[list[str], NDArray[Any]]:
    if len(set(keys)) == len(keys):
        return keys, vectors
    first_rows: dict[str, int] = {}
    repeats = []
    for row, key in enumerate(keys):
        if key in first_rows:
            repeats.append(key)
        else:
            first_rows[key] = row
    warn(f"{path}: duplicate word {repeats[0]!r} ({len(repeats)} in all); the first row is kept")
    return list(first_rows), vectors[list(first_rows.values())]


def read_word2vec(
    path: PathLike,
    *,
    binary: bool | None = None,
    no_header: bool | None = None,
    encoding: str = "utf-8",
    unicode_errors: str | None = None,
    limit: int | None = None,
    dtype: DTypeLike = np.float32,
) -> VectorTable:
    """Read a file's first `limit` rows, in one pass. What is None is told from the content."""
    if limit is not None and limit < 0:
        raise SettingsError(f"limit must not be negative, but is {limit}")
    if np.dtype(dtype).kind != "f":
        raise SettingsError(f"vectors need a floating-point type, not {np.dtype(dtype)}")
    decoder = _WordDecoder(path, encoding, unicode_errors)
    with open_read(path) as stream:
        head, whole = _read_head(stream)
        layout = detect_layout(path, head, whole, binary, no_header)
        wanted = limit or sys.maxsize
        if layout.count is not None:
            wanted = min(wanted, layout.count)
        reader_type = BinaryRows if layout.binary else TextRows
        rows = reader_type(path, layout, wanted)
        blocks = rows.blocks(_chunks(stream, head[layout.offset :]))
        # The header is trusted with memory only if the file's size bears it out.
        size = None if layout.count is None else plain_size(path)
        if size is not None and not _fits_file(layout, wanted, size):
            raise _count_error(path, layout, sum(len(block.words) for block in blocks))
        vectors = np.empty((0 if size is None else wanted, layout.dimension), dtype)
        keys: list[str] = []
        for block in blocks:
            if rows.count > len(vectors):
                capacity = min(wanted, rows.count + rows.count // 4)
                vectors.resize((capacity, layout.dimension), refcheck=False)
            filled = slice(len(keys), rows.count)
            keys += decoder.decode_all(block, rows.place)
            with np.errstate(over="ignore", invalid="ignore"):
                vectors[filled] = block.vectors
            _check_finite(path, rows, block, vectors[filled])
    if layout.count is not None and rows.count < wanted:
        raise _count_error(path, layout, rows.count)
    if rows.has_more and wanted == layout.count and wanted != limit:
        warn(f"{path}: there is data after the {wanted} rows the header declares; it is not read")
    if decoder.cut_words:
        subject = "1 word ends" if decoder.cut_words == 1 else f"{decoder.cut_words} words end"
        warn(f"{path}: {subject} in a cut UTF-8 character, which is read as U+FFFD")
    vectors.resize((rows.count, layout.dimension), refcheck=False)
    keys, vectors = _without_duplicates(path, keys, vectors)
    return VectorTable(keys, vectors, layout)


def read_word_counts(
    path: PathLike, encoding: str = "utf-8", unicode_errors: str | None = None
) -> dict[str, int]:
    """Read a vocabulary file of `word count` lines. Of a repeated word the first line counts."""
    decoder = _WordDecoder(path, encoding, unicode_errors)
    counts: dict[str, int] = {}
    with open_read(path) as stream:
        lines = without_bom(stream.read()).splitlines()
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        if not line:
            continue
        count = line.rsplit(None, 1)[-1]
        if not count.isdigit() or len(count) > 18 or count == line:
            raise FormatError(f"{path}: line {number} is not a word and its count: {excerpt(line)}")
        word = line.removesuffix(count).strip(b" \t")
        counts.setdefault(decoder.decode(word, "line", number), int(count))
    return counts
