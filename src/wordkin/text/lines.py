"""Text files as blocks of text that never end inside a token."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO

import numpy as np

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError, DecodingError, warn
from wordkin.storage.decoding import BAD_BYTE, BAD_BYTES_ADVICE, decoded_blocks
from wordkin.storage.files import compression_of, list_files, open_read
from wordkin.text.tokenizers import Tokenizer, looks_unsegmented

STDIN = "-"
BLOCK = 1 << 19  # characters
MAX_TOKEN = 1_000_000  # characters
_AT_SPACES = Tokenizer()


def text_files(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """Every file that the paths stand for. A missing one is an error before any is read."""
    if isinstance(paths, io.IOBase):
        raise CorpusError("an open file is not a path: pass LineSentence(file) as the sentences")
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    files = []
    for path in paths:
        # `list_files` imports fsspec, which is slow. Unlike Path's, this test never raises.
        is_plain = path == STDIN or (os.path.isfile(path) and not compression_of(path))  # noqa: PTH113
        found = [os.fspath(path)] if is_plain else list_files(path)
        if not found:
            raise CorpusError(f"{path}: there are no files in it")
        files += found
    return files


def open_source(source: PathLike | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    if source == STDIN:
        if sys.stdin is None:
            raise CorpusError("standard input is closed")
        return nullcontext(sys.stdin.buffer)
    return open_read(source) if isinstance(source, str | os.PathLike) else nullcontext(source)


def name_of(source: PathLike | IO[bytes]) -> str:
    if source == STDIN:
        return "standard input"
    return str(source if isinstance(source, os.PathLike) else getattr(source, "name", source))


def _count_newlines(text: str) -> int:
    """On English, three times as fast as `str.count`."""
    codes = np.frombuffer(text.encode("ascii", "ignore"), np.uint8)
    return int(np.count_nonzero(codes == ord("\n")))


def _looks_binary(text: str) -> bool:
    start = text[:1000]
    return start.count("\0") > len(start) / 10


def _blocks_of(
    source: PathLike | IO[bytes], encoding: str, tokenizer: Tokenizer, if_empty: str = "\n"
) -> Iterator[str]:
    """Each block ends at a line's end, or else between tokens. An empty file gives `if_empty`."""
    name = name_of(source)
    text = ""  # what has been decoded and is being looked at
    line = 1  # where `text` starts
    pending = ""  # the end of `text`, which waits for the next block

    def place(position: int = 0) -> str:
        lines_before = text.count("\n", 0, position)
        return f"{name}, line {line + lines_before}"

    not_text = (
        f"this is not {encoding} text. Name its encoding with encoding=, as in gbk, utf-16 or "
        "cp1252."
    )
    with open_source(source) as stream:
        try:
            for number, more in enumerate(decoded_blocks(stream, encoding, BLOCK)):
                text = pending + more
                if BAD_BYTE in text:
                    raise DecodingError(
                        f"{place(text.index(BAD_BYTE))}: {not_text} {BAD_BYTES_ADVICE}"
                    )
                if number == 0 and _looks_binary(text):
                    raise DecodingError(
                        f"{place()}: {not_text} Unpack it first if it is an archive."
                    )
                if len(text) > MAX_TOKEN and tokenizer.cut_point(text[: MAX_TOKEN + 1]) == 0:
                    raise CorpusError(
                        f"{place()}: a token is longer than the limit of {MAX_TOKEN:,} characters. "
                        "Separate the words, or choose a tokenizer=."
                    )
                cut = text.rfind("\n") + 1
                if cut == 0:
                    cut = tokenizer.cut_point(text)
                yield text[:cut]
                line += _count_newlines(more)
                pending = text[cut:]
        except DecodingError:
            raise
        except UnicodeError as error:  # UTF-16 without a BOM
            raise DecodingError(f"{place()}: {not_text} ({error})", error) from error
    if not text:
        yield if_empty
    elif not text.endswith("\n"):
        yield pending + "\n"


def read_blocks(
    sources: Iterable[PathLike | IO[bytes]], encoding: str, tokenizer: Tokenizer = _AT_SPACES
) -> Iterator[str]:
    """The files' text, with "\\n" for any line end and after each last line, and with no BOM."""
    return (block for source in sources for block in _blocks_of(source, encoding, tokenizer))


def advising(blocks: Iterable[str], tokenizer: Tokenizer) -> Iterator[str]:
    """The same blocks, with one warning if they need the Chinese tokenizer."""
    may_warn = tokenizer.name != "chinese"
    for block in blocks:
        yield block
        if may_warn and looks_unsegmented(block[:2000]):
            warn(
                'this looks like Chinese with no spaces between its words: add tokenizer="chinese"'
            )
            may_warn = False


def read_lines(
    source: PathLike | IO[bytes], encoding: str, longest: int | None = None
) -> Iterator[str]:
    """The file's lines, without their ends. A line of over `longest` characters is refused.

    An empty file has one empty line, or none if `longest` is given.
    """
    pieces: list[str] = []  # of a line that earlier blocks began
    number = 1
    for block in _blocks_of(source, encoding, _AT_SPACES, if_empty="" if longest else "\n"):
        *whole_lines, rest = block.split("\n")
        first_piece = whole_lines[0] if whole_lines else rest
        if longest and sum(map(len, pieces)) + len(first_piece) > longest:
            cause = f"it is longer than the limit of {longest:,} characters. Cut it."
            raise CorpusError(f"{name_of(source)}, line {number}: {cause}")
        if whole_lines:
            whole_lines[0] = "".join([*pieces, first_piece])
            pieces = []
        yield from whole_lines
        pieces.append(rest)
        number += len(whole_lines)
