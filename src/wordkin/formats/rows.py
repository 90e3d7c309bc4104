"""Parsing the rows of word2vec text and binary files, a block at a time."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, TruncatedError, warn
from wordkin.formats.layout import (
    CONTROL_BYTE,
    VectorLayout,
    binary_rows,
    excerpt,
    is_number,
    separator_advice,
)

_MAX_KEY_BYTES = 1 << 20
_MAX_NUMBER_BYTES = 64
# Turns a row's values into the inside of a JSON list, and anything but numbers into invalid JSON.
_NOT_IN_NUMBERS = bytes(byte for byte in range(256) if byte not in b"0123456789+-.eE \t")
_TO_JSON = bytes.maketrans(b" \t" + _NOT_IN_NUMBERS, b",," + b"!" * len(_NOT_IN_NUMBERS))
SPACE_ADVICE = "A key with a space in it does that: write the file again as text, or without spaces"


class RowBlock(NamedTuple):
    words: list[bytes]
    vectors: NDArray[Any]
    places: Sequence[int]  # each row's line in a text file, or its number in a binary one


class RowReader:
    """The blocks of a file, up to a number of rows. After them, `has_more` tells if it goes on."""

    place = "line"

    def __init__(self, path: PathLike, layout: VectorLayout, wanted: int) -> None:
        self._path = path
        self._layout = layout
        self._wanted = wanted
        self.count = 0
        self.has_more = False

    def blocks(self, chunks: Iterator[bytes]) -> Iterator[RowBlock]:
        raise NotImplementedError


class TextRows(RowReader):
    def blocks(self, chunks: Iterator[bytes]) -> Iterator[RowBlock]:
        dimension = self._layout.dimension
        pack = struct.Struct(f"{dimension}d").pack
        self._spaced: list[tuple[int, bytes]] = []
        for first, lines in self._lines(chunks):
            words, values, places = [], [], []
            for number, line in enumerate(lines, first):
                line = line.rstrip()
                if not line:
                    continue
                if self.count == self._wanted:
                    self.has_more = True
                    break
                word, _, rest = line.partition(b" ")
                try:
                    # orjson parses numbers several times faster than NumPy or float() do.
                    packed = pack(*orjson.loads(b"[%b]" % rest.translate(_TO_JSON)))
                except (orjson.JSONDecodeError, struct.error):
                    packed = b""
                if not packed or b"\t" in word:
                    word, numbers = self._parse_leniently(line, number)
                    packed = pack(*numbers)
                words.append(word)
                values.append(packed)
                places.append(number)
                self.count += 1
            yield RowBlock(words, np.frombuffer(b"".join(values)).reshape(-1, dimension), places)
            if self.has_more:
                break
        self._report_spaced_keys()

    def _lines(self, chunks: Iterator[bytes]) -> Iterator[tuple[int, list[bytes]]]:
        number, unfinished = self._layout.line, b""
        for chunk in chain(chunks, [b"\n"]):
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield number, lines
            number += len(lines)
            if len(unfinished) > _MAX_KEY_BYTES + _MAX_NUMBER_BYTES * self._layout.dimension:
                raise self._bad_line(number, "it is far too long for one row.")

    def _bad_line(self, number: int, cause: str) -> FormatError:
        return FormatError(f"{self._path}: line {number}: {cause}")

    def _wrong_length(self, number: int, line: bytes, found: str) -> FormatError:
        source = "the header says" if self._layout.count is not None else "the first row has"
        return self._bad_line(
            number,
            f"{found} values where {source} {self._layout.dimension}: {excerpt(line)}. "
            f"The file is truncated or damaged, or starts with a wrong line."
            f"{separator_advice(line)}",
        )

    def _parse_leniently(self, line: bytes, number: int) -> tuple[bytes, list[float]]:
        """Any spacing and any spelling of numbers. The last fields are the vector."""
        word, *fields = line.rsplit(None, self._layout.dimension)
        if len(fields) < self._layout.dimension:
            raise self._wrong_length(number, line, str(len(fields)))
        try:
            numbers = list(map(float, fields))
        except ValueError:
            field = next(field for field in fields if not is_number(field))
            cause = f"{excerpt(field)} is not a number.{separator_advice(field)}"
            raise self._bad_line(number, cause) from None
        word = word.strip(b" \t")
        parts = word.split()
        if len(parts) > 1:
            if is_number(parts[-1]) and not parts[-1].isalnum():
                raise self._wrong_length(number, line, "more")
            self._spaced.append((number, word))
        return word, numbers

    def _report_spaced_keys(self) -> None:
        if not self._spaced:
            return
        number, word = self._spaced[0]
        # "windows 95" is a key, but a number after every key belongs to the vector.
        numbered = sum(is_number(word.split()[-1]) for _, word in self._spaced)
        # Without a header the first row set the dimension, so it cannot be one of them.
        rows = self.count - 1 if self._layout.count is None else self.count
        if numbered >= max(1, rows):
            raise self._wrong_length(number, word, "more")
        warn(
            f"{self._path}: a key contains a space (line {number}: {excerpt(word)}; "
            f"{len(self._spaced)} in all). Such keys are kept whole."
        )


class BinaryRows(RowReader):
    place = "row"

    def blocks(self, chunks: Iterator[bytes]) -> Iterator[RowBlock]:
        size = 4 * self._layout.dimension
        pattern = binary_rows(self._layout.dimension)
        data = previous_values = b""
        for chunk in chunks:
            data += chunk
            heads = pattern.findall(data)  # each row's bytes before its values
            if heads and not heads[-1]:
                heads.pop()
            self.has_more = len(heads) > self._wanted - self.count
            del heads[self._wanted - self.count :]
            if heads:
                ends = np.cumsum(np.fromiter(map(len, heads), np.intp, len(heads)) + size)
                windows = np.ndarray((len(data) - size + 1, size), np.uint8, data, strides=(1, 1))
                values = windows[ends - size]
                words = self._words(heads, values, previous_values)
                places = range(self.count + 1, self.count + len(words) + 1)
                self.count += len(words)
                data = data[ends[-1] :]
                previous_values = values[-1].tobytes()
                yield RowBlock(words, values.view("<f4"), places)
            if self.has_more:
                return
            if len(data) > _MAX_KEY_BYTES + size:
                raise FormatError(f"{self._path}: row {self.count + 1} is damaged: no key ends")
        self._check_end(data)

    def _words(self, heads: list[bytes], values: NDArray[np.uint8], previous: bytes) -> list[bytes]:
        joined = b"".join(heads)
        keys = joined.removeprefix(b"\n").replace(b" \n", b" ")
        if b"\n" not in keys and not CONTROL_BYTE.search(keys):
            return keys.split(b" ")[:-1]
        for row, head in enumerate(heads):
            # After a space, the rest of a key is read as values, and values as the next key.
            before = values[row - 1].tobytes() if row else previous
            shift = before.find(b" ", 0, len(head) - 1) + 1
            shifted = not head.startswith(b"\n") and CONTROL_BYTE.search(head[:shift])
            if b"\n" in head.lstrip(b"\n") or (shifted and not CONTROL_BYTE.search(before[:shift])):
                raise FormatError(
                    f"{self._path}: the rows are out of step at row {self.count + row + 1}. "
                    f"{SPACE_ADVICE}. So does a wrong dimension in the header, or a copy that "
                    "changed the line ends."
                )
        return [head.lstrip(b"\n")[:-1] for head in heads]

    def _check_end(self, rest: bytes) -> None:
        if not rest.strip(b"\r\n"):
            return
        if self.count < self._wanted:
            raise TruncatedError(
                f"{self._path}: the file is truncated: it ends inside row {self.count + 1}, and "
                f"its header says {self._layout.count} rows. Fetch it again."
            )
        if self.count == self._layout.count:
            raise FormatError(
                f"{self._path}: {len(rest)} bytes are left over after the last row, so the rows "
                f"are out of step. {SPACE_ADVICE}."
            )
