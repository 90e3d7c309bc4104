"""Turning bytes into text. Unknown encodings and byte-order marks are dealt with here alone."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, AnyStr

from wordkin.errors import DecodingError, SettingsError

_BOM = "\ufeff"
_SAMPLE = 1 << 16  # characters, from which the kind of line end is told
_CRS_PER_LF = 20
# No decoder yields a lone surrogate, so one can mark a bad byte until its line is known.
BAD_BYTE = "\udcff"
codecs.register_error("wordkin.mark", lambda error: (BAD_BYTE, error.end))
BAD_BYTES_ADVICE = 'If only a few bytes are damaged, add encoding="utf-8:replace".'


def _parts_of(encoding: str) -> tuple[str, str | None]:
    """A name may end in what to do with bad bytes, as in PYTHONIOENCODING: "utf-8:replace"."""
    name, colon, errors = (encoding or "").rpartition(":")
    return (name, errors) if colon and errors.isalpha() else (encoding, None)


def with_errors(encoding: str, errors: str | None) -> str:
    if errors is not None and not errors.isalpha():
        raise SettingsError(f"unknown way {errors!r} with bad bytes: choose replace or ignore")
    return encoding if errors is None else f"{_parts_of(encoding)[0]}:{errors.lower()}"


def errors_of(encoding: str) -> str | None:
    errors = _parts_of(encoding)[1]
    if errors not in (None, "strict", "replace", "ignore", "backslashreplace"):
        raise SettingsError(
            f"unknown way {errors!r} with bad bytes: choose strict, replace or ignore"
        )
    return errors


def checked_encoding(encoding: str) -> str:
    """The standard name of a text encoding."""
    errors_of(encoding)
    try:
        return codecs.lookup(io.TextIOWrapper(io.BytesIO(), _parts_of(encoding)[0]).encoding).name
    except LookupError as error:
        raise SettingsError(f"unknown encoding {encoding!r}") from error


def without_bom(text: AnyStr) -> AnyStr:
    return text.removeprefix(_BOM if isinstance(text, str) else codecs.BOM_UTF8)


@contextmanager
def open_text(
    stream: IO[bytes], encoding: str, if_strict: str = "strict", newline: str | None = None
) -> Iterator[IO[str]]:
    """The stream's text; `newline` is as for `open`. The stream is its opener's to close."""
    errors = if_strict if errors_of(encoding) in (None, "strict") else errors_of(encoding)
    text = io.TextIOWrapper(stream, checked_encoding(encoding), errors, newline)
    try:
        yield text
    finally:
        if not stream.closed:
            text.detach()


def has_cr_line_ends(crs: int, lfs: int) -> bool:
    """By the counts of lone CRs and of LFs. A file of CR lines may have gained an LF at its end."""
    return crs > _CRS_PER_LF * lfs


def _with_lf(text: IO[str], size: int) -> Iterator[str]:
    """Blocks with LF for each line end. In a file of LF or CRLF lines, a lone CR is a space.

    Otherwise one stray CR would put every later line out of step with its number.
    """
    lone_cr = None  # what a CR without an LF becomes, once the first line ends have shown it
    held = ""
    while True:
        more = text.read(size if lone_cr else max(size, _SAMPLE))
        block = held + more
        if not block:
            return
        held = ""
        if more.endswith("\r"):  # an LF may follow
            block, held = block[:-1], "\r"
        if "\r" in block:
            block = block.replace("\r\n", "\n")
        if lone_cr is None and ("\r" in block or "\n" in block):
            lone_cr = "\n" if has_cr_line_ends(block.count("\r"), block.count("\n")) else " "
        if lone_cr is not None:
            block = block.replace("\r", lone_cr)
        for start in range(0, len(block), size):  # the sample may be longer than a block
            yield block[start : start + size]


def decoded_blocks(stream: IO[bytes], encoding: str, size: int) -> Iterator[str]:
    """The text, with BAD_BYTE for bad bytes. Joined files may have a BOM at any line's start."""
    starts_line = True
    with open_text(stream, encoding, "wordkin.mark", newline="\n") as text:
        for block in _with_lf(text, size):
            clean = without_bom(block) if starts_line else block
            clean = clean.replace("\n" + _BOM, "\n")
            if clean:
                yield clean
            starts_line = block.endswith("\n")


def numbered_lines(
    data: bytes, encoding: str, refusal: Callable[[int], str]
) -> list[tuple[int, str]]:
    """The lines that are not blank. `refusal` gives the message for a bad line's number."""
    try:
        text = data.decode(checked_encoding(encoding), errors_of(encoding) or "strict")
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(checked_encoding(encoding), "replace")
        raise DecodingError(refusal(before.count("\n") + 1), error) from error
    lines = (without_bom(line).removesuffix("\n") for line in io.StringIO(text, newline=None))
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
