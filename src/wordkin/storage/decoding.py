"""Turning bytes into text. Unknown encodings and byte-order marks are dealt with here alone."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, AnyStr

from wordkin.errors import SettingsError

_BOM = "\ufeff"
# No decoder yields a lone surrogate, so one can mark a bad byte until its line is known.
BAD_BYTE = "\udcff"
codecs.register_error("wordkin.mark", lambda error: (BAD_BYTE, error.end))


def checked_encoding(encoding: str) -> str:
    """The standard name of a text encoding."""
    try:
        return codecs.lookup(io.TextIOWrapper(io.BytesIO(), encoding).encoding).name
    except LookupError as error:
        raise SettingsError(f"unknown encoding {encoding!r}") from error


def without_bom(text: AnyStr) -> AnyStr:
    return text.removeprefix(_BOM if isinstance(text, str) else codecs.BOM_UTF8)


@contextmanager
def open_text(stream: IO[bytes], encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    """The stream's text, with "\\n" for any line end. The stream is its opener's to close."""
    text = io.TextIOWrapper(stream, checked_encoding(encoding), errors)
    try:
        yield text
    finally:
        if not stream.closed:
            text.detach()


def decoded_blocks(stream: IO[bytes], encoding: str, size: int) -> Iterator[str]:
    """The text, with BAD_BYTE for bad bytes. Joined files may have a BOM at any line's start."""
    starts_line = True
    with open_text(stream, encoding, "wordkin.mark") as text:
        while block := text.read(size):
            if clean := (without_bom(block) if starts_line else block).replace("\n" + _BOM, "\n"):
                yield clean
            starts_line = block.endswith("\n")


def numbered_lines(
    data: bytes, encoding: str, refusal: Callable[[int], Exception]
) -> list[tuple[int, str]]:
    """The lines that are not blank. `refusal` makes the error for a bad line's number."""
    try:
        text = data.decode(checked_encoding(encoding))
    except UnicodeDecodeError as error:
        raise refusal(data[: error.start].decode(encoding, "replace").count("\n") + 1) from error
    lines = (without_bom(line).removesuffix("\n") for line in io.StringIO(text, newline=None))
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
