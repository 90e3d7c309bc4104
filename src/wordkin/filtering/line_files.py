"""A text file as the bytes of its lines, so that a record is written just as it was read."""

import codecs
import io
import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import orjson
from numpy.typing import NDArray

from wordkin.core.batches import peek
from wordkin.core.types import Floats
from wordkin.errors import CorpusError, DecodingError, SettingsError
from wordkin.filtering.records import (
    BLOCK_BYTES,
    BLOCK_RECORDS,
    BadRecord,
    RecordBlock,
    RecordWriter,
    TextFinder,
)
from wordkin.storage.decoding import (
    BAD_BYTES_ADVICE,
    checked_encoding,
    errors_of,
    has_cr_line_ends,
    without_bom,
)

# A text at its limit of length fits, even if each character is one of JSON's escapes.
MAX_LINE_BYTES = 128_000_000
_SAMPLE_BYTES = 1 << 16
_QUOTED_CELL = re.compile(rb'(?<![^,;\t|\r])"(?:[^"]|"")*+"(?![^,;\t|\r])')
_CR_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

ScoreSplicer = Callable[[bytes, bytes], bytes]  # takes a record and a number, or null


class LineFile:
    def __init__(self, stream: IO[bytes], origin: str, encoding: str) -> None:
        self.origin = origin
        self._stream = stream
        self._errors = errors_of(encoding) or "strict"
        self._file_encoding = checked_encoding(encoding).removesuffix("-sig")
        # In UTF-16 and UTF-32 a line's end is no single byte, so their lines are held in UTF-8.
        self._is_recoded = "\n".encode(self._file_encoding) != b"\n"
        self.encoding = "utf-8" if self._is_recoded else self._file_encoding  # of the lines
        self._not_text = (
            f"this is not {self._file_encoding} text. Name its encoding with encoding=, as in "
            "gbk, utf-16 or cp1252."
        )

        self._chunks = self._recoded_chunks() if self._is_recoded else self._raw_chunks()
        first = next(self._chunks, b"")
        self.sample = without_bom(first[:_SAMPLE_BYTES])
        self._bom = codecs.BOM_UTF8 if first.startswith(codecs.BOM_UTF8) else b""
        self._chunks = itertools.chain([without_bom(first)], self._chunks)
        start = self.sample[:1000]
        if start.count(b"\0") > len(start) / 10:
            raise DecodingError(
                f"{origin}, line 1: {self._not_text} Unpack it first if it is an archive."
            )
        self._blocks = self._line_blocks()

    # Reading

    def _raw_chunks(self) -> Iterator[bytes]:
        while chunk := self._stream.read(BLOCK_BYTES):
            yield chunk

    def _recoded_chunks(self) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(self._raw_chunks(), self._file_encoding, self._errors):
                yield text.encode()
        except UnicodeError as error:
            raise DecodingError(f"{self.origin}: {self._not_text} ({error})", error) from error

    def _line_blocks(self) -> Iterator[list[bytes]]:
        ends_with_cr = _has_cr_lines(self.sample)
        unfinished, count = b"", 0
        for chunk in self._chunks:
            if ends_with_cr:
                lines = _CR_LINE.findall(unfinished + chunk)
            else:
                lines = io.BytesIO(chunk).readlines() or [b""]  # far quicker than `split`
                lines[0] = unfinished + lines[0]
            if len(lines[0]) > MAX_LINE_BYTES:
                raise CorpusError(
                    f"{self.origin}, line {count + 1}: it is longer than the limit of "
                    f"{MAX_LINE_BYTES:,} bytes. Write one record a line."
                )
            unfinished = b"" if lines[-1].endswith(b"\n") else lines.pop()
            count += len(lines)
            for start in range(0, len(lines), BLOCK_RECORDS):
                yield lines[start : start + BLOCK_RECORDS]
        if unfinished:
            yield [unfinished]

    def first_lines(self, count: int) -> list[bytes]:
        """At least so many, if the file has them. They will still be read."""
        lines: list[bytes] = []
        blocks = 0
        while len(lines) < count:
            blocks += 1
            head, self._blocks = peek(self._blocks, blocks)
            if len(head) < blocks:
                break
            lines += head[-1]
        return lines

    def lines(self) -> Iterator[bytes]:
        """Each with its end."""
        return itertools.chain.from_iterable(self._blocks)

    def record_blocks(self, text_of: TextFinder) -> Iterator[RecordBlock]:
        """For the formats in which a line is a record."""
        lines_before = 0
        for lines in self._blocks:
            records, texts, bad_records, problems = [], [], [], []
            for number, line in enumerate(lines, lines_before + 1):
                try:
                    text = text_of(line)
                except BadRecord as cause:
                    bad_records.append(line)
                    problems.append(f"{self.origin}, line {number}: {cause}")
                    continue
                if text is not None:
                    records.append(line)
                    texts.append(text)
            lines_before += len(lines)
            yield RecordBlock(records, texts, bad_records, problems)

    def decode(self, line: bytes) -> str:
        """Files that were joined may have a byte-order mark at any line's start."""
        try:
            return without_bom(line.decode(self.encoding, self._errors))
        except UnicodeError as error:
            raise BadRecord(f"{self._not_text} {BAD_BYTES_ADVICE}") from error

    def share_read(self) -> float:
        """By the position in the file itself, which serves a compressed one too."""
        try:
            descriptor = self._stream.fileno()
            return os.lseek(descriptor, 0, os.SEEK_CUR) / os.fstat(descriptor).st_size
        except (OSError, AttributeError, ZeroDivisionError):  # a pipe, an archive or a store
            return 0.0

    # Writing

    def encoded_name(self, name: str) -> bytes:
        try:
            return name.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise SettingsError(
                f"{self.encoding} cannot spell {name!r}: choose another score_field="
            ) from error

    @contextmanager
    def writing(
        self, stream: IO[bytes], header: bytes = b"", with_score: ScoreSplicer | None = None
    ) -> Iterator[RecordWriter]:
        encoder = codecs.getincrementalencoder(self._file_encoding)()

        def write(data: bytes) -> None:
            stream.write(encoder.encode(data.decode()) if self._is_recoded else data)

        write(self._bom + header)
        yield _LineWriter(write, with_score)


def _has_cr_lines(sample: bytes) -> bool:
    """Excel on a Mac ends rows with CR, and the lines inside a quoted cell with LF."""
    sample = sample.replace(b"\r\n", b"\n")
    if b"\r" in sample.partition(b"\n")[0]:
        sample = _QUOTED_CELL.sub(b"", sample)
    return has_cr_line_ends(sample.count(b"\r"), sample.count(b"\n"))


class _LineWriter:
    def __init__(self, write: Callable[[bytes], None], with_score: ScoreSplicer | None) -> None:
        self._write, self._with_score = write, with_score

    def write(
        self, records: list[bytes], is_chosen: NDArray[np.bool_], scores: Floats | None
    ) -> None:
        chosen = list(itertools.compress(records, is_chosen.tolist()))
        if chosen and scores is not None and self._with_score is not None:
            # The shortest decimals that read back as the same numbers, and null for NaN.
            numbers = orjson.dumps(scores[is_chosen], option=orjson.OPT_SERIALIZE_NUMPY)
            chosen = list(map(self._with_score, chosen, numbers[1:-1].split(b",")))
        self._write(b"".join(chosen))
