"""Writing the word2vec text and binary formats, GloVe's, and the lists that go with them."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from wordkin.core.types import Key, PathLike
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.layout import CONTROL_BYTE, looks_binary
from wordkin.storage.decoding import without_bom
from wordkin.storage.files import is_stream, open_read, open_write

_BLOCK_VALUES = 1 << 16
_UNWRITABLE = re.compile("[ \t\r\n\ud800-\udfff]")


def encode_keys(keys: Iterable[Key], prefix: str = "") -> list[bytes]:
    """The keys as word2vec files spell them. Raises FormatError if one would not read back."""
    words = [f"{prefix}{key}" for key in keys]
    remedy = "or save in the native format, which takes any key (a name such as vectors.wordkin)"
    if _UNWRITABLE.search("".join(words)):
        word = next(filter(_UNWRITABLE.search, words))
        raise FormatError(
            f"the key {word!r} holds a space, a tab, a line break or an invalid character, which "
            f"word2vec files cannot store. Replace it (with _, say), {remedy}."
        )
    if len(set(words)) < len(words):
        word = Counter(words).most_common(1)[0][0]
        raise FormatError(f"two keys would both be written as {word!r}. Rename one, {remedy}.")
    return [word.encode() for word in words]


def check_shape(keys: Sequence[Any], vectors: NDArray[Any]) -> None:
    if vectors.ndim != 2 or len(vectors) != len(keys) or vectors.shape[1] < 1:
        raise FormatError(f"cannot write {len(keys)} keys with vectors of shape {vectors.shape}")


def finite_blocks(
    words: Sequence[Any], vectors: NDArray[Any], order: NDArray[np.intp] | None, dtype: Any
) -> Iterator[tuple[list[Any], NDArray[Any]]]:
    """The words and their vectors, a few rows at a time. Raises FormatError at NaN or infinity."""
    rows = np.arange(len(words)) if order is None else order
    step = max(1, _BLOCK_VALUES // vectors.shape[1])
    for start in range(0, len(rows), step):
        chosen = rows[start : start + step]
        with np.errstate(over="ignore"):
            block = np.ascontiguousarray(vectors[chosen], dtype)
        if not np.isfinite(block).all():
            row = chosen[np.isfinite(block).all(axis=1).argmin()]
            word = words[row].decode() if isinstance(words[row], bytes) else words[row]
            raise FormatError(
                f"the vector of {word!r} holds NaN or infinity, so the file could not be read back"
            )
        yield [words[row] for row in chosen.tolist()], block


def format_rows(block: NDArray[Any], separator: bytes) -> list[bytes]:
    """Each row as the shortest decimals that read back as the same numbers."""
    nested = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)
    return nested[2:-2].replace(b",", separator).split(b"]" + separator + b"[")


def _encode_values(block: NDArray[Any], binary: bool, c_layout: bool) -> Iterable[bytes]:
    if binary:
        return [row.tobytes() for row in block]
    if c_layout:
        template = b"%.6f " * block.shape[1]
        return [template % tuple(row) for row in block.tolist()]
    return format_rows(block, b" ")


def _copy_old_rows(path: PathLike, stream: IO[bytes]) -> bool:
    """Start the new file with the old one's content, and tell whether there was any."""
    if not is_stream(path):
        with suppress(FileNotFoundError), open_read(path) as old:
            first = old.read(1)
            stream.write(first)
            shutil.copyfileobj(old, stream)
            return bool(first)
    return False


def _check_looks_binary(data: bytes, block: NDArray[Any]) -> None:
    if not looks_binary(data, whole=True, count=len(block), dimension=block.shape[1]):
        raise FormatError(
            "by chance these vectors' bytes spell rows of text, so a binary file would be "
            "misread. Save them as text or in the native format."
        )


def write_word2vec(
    path: PathLike,
    keys: Sequence[Key],
    vectors: NDArray[Any],
    *,
    binary: bool = False,
    c_layout: bool = False,
    header: bool = True,
    declared_count: int | None = None,
    prefix: str = "",
    append: bool = False,
    order: NDArray[np.intp] | None = None,
) -> None:
    """Write one row for each key, in the given `order` of rows. Text with no header is GloVe's.

    `c_layout` is word2vec.c's: 6 decimals and a space after each, or LF after each binary row.
    """
    words = encode_keys(keys, prefix)
    check_shape(words, vectors)
    if declared_count is not None and declared_count < len(words):
        raise SettingsError(f"total_vec={declared_count} is fewer than the {len(words)} vectors")
    dtype = "<f4" if binary else np.promote_types(vectors.dtype, np.float32)
    # A control byte in a key looks like binary rows out of step, unless a line end precedes it.
    ends_lines = not binary or c_layout or CONTROL_BYTE.search(b"".join(words))
    row = b"%b %b\n" if ends_lines else b"%b %b"
    with open_write(path) as stream:
        continues = append and _copy_old_rows(path, stream)
        if header and continues:
            raise SettingsError(f"{path}: pass write_header=False to append to this file")
        if header:
            stream.write(b"%d %d\n" % (declared_count or len(words), vectors.shape[1]))
        elif not continues and (binary or not words):
            raise SettingsError("a binary or empty file with no header could not be read back")
        elif not continues:
            first = words[0 if order is None else order[0]]
            if without_bom(first) != first:
                raise FormatError(
                    "the first key starts with a byte-order mark, so it needs a header"
                )
        for number, (block_words, block) in enumerate(finite_blocks(words, vectors, order, dtype)):
            values = _encode_values(block, binary, c_layout)
            data = b"".join([row % pair for pair in zip(block_words, values, strict=True)])
            if binary and header and number == 0:
                _check_looks_binary(data, block)
            stream.write(data)


def write_word_numbers(
    path: PathLike,
    keys: Iterable[Key],
    numbers: Iterable[Any],
    *,
    prefix: str = "",
    append: bool = False,
) -> None:
    """Write `word number` lines: a vocabulary with its counts, or words with their classes."""
    words = encode_keys(keys, prefix)
    with open_write(path) as stream:
        if append:
            _copy_old_rows(path, stream)
        for word, number in zip(words, numbers, strict=True):
            stream.write(b"%b %b\n" % (word, str(number).encode()))
