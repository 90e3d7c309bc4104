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
    files = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        # Listing would import fsspec. Unlike Path's, this test never raises.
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
    return int(np.count_nonzero(np.frombuffer(text.encode("ascii", "ignore"), np.uint8) == 10))


def _blocks_of(
    source: PathLike | IO[bytes], encoding: str, tokenizer: Tokenizer, if_empty: str = "\n"
) -> Iterator[str]:
    name, line, text, pending = name_of(source), 1, "", ""

    def at(position: int = 0) -> str:
        return f"{name}, line {line + text.count(chr(10), 0, position)}"

    not_text = (
        f"this is not {encoding} text. Name its encoding with --encoding (encoding= in Python), "
        "as in gbk, utf-16 or cp1252."
    )
    with open_source(source) as stream:
        try:
            for number, more in enumerate(decoded_blocks(stream, encoding, BLOCK)):
                text = pending + more
                if BAD_BYTE in text:
                    raise DecodingError(
                        f"{at(text.index(BAD_BYTE))}: {not_text} {BAD_BYTES_ADVICE}"
                    )
                if not number and text.count("\0", 0, 1000) > len(text[:1000]) / 10:
                    raise DecodingError(f"{at()}: {not_text} Unpack it first if it is an archive.")
                cut = text.rfind("\n") + 1 or tokenizer.cut_point(text)
                if len(text) > MAX_TOKEN and not tokenizer.cut_point(text[: MAX_TOKEN + 1]):
                    raise CorpusError(
                        f"{at()}: a token is longer than the limit of {MAX_TOKEN:,} characters. "
                        "Separate the words, or choose a --tokenizer."
                    )
                yield text[:cut]
                line, pending = line + _count_newlines(more), text[cut:]
        except DecodingError:
            raise
        except UnicodeError as error:  # UTF-16 without a BOM
            raise DecodingError(f"{at()}: {not_text} ({error})", error) from error
    if not text.endswith("\n"):
        yield pending + ("\n" if text else if_empty)


def read_blocks(
    sources: Iterable[PathLike | IO[bytes]], encoding: str, tokenizer: Tokenizer = _AT_SPACES
) -> Iterator[str]:
    """The files' text, with "\\n" for any line end and after each last line, and with no BOM."""
    return (block for source in sources for block in _blocks_of(source, encoding, tokenizer))


def advising(blocks: Iterator[str], tokenizer: Tokenizer) -> Iterator[str]:
    """The same blocks, with one warning if they need the Chinese tokenizer."""
    for block in blocks:
        yield block
        if tokenizer.name != "chinese" and looks_unsegmented(block[:2000]):
            warn(
                "this looks like Chinese with no spaces between its words: add "
                '--tokenizer chinese (tokenizer="chinese" in Python)'
            )
            yield from blocks


def read_lines(
    source: PathLike | IO[bytes], encoding: str, longest: int | None = None
) -> Iterator[str]:
    """The file's lines, without their ends. With a `longest` line, an empty file has none."""
    pieces: list[str] = []
    number = 1
    for block in _blocks_of(source, encoding, _AT_SPACES, "" if longest else "\n"):
        *whole, rest = block.split("\n")
        if longest and sum(map(len, pieces)) + len(whole[0] if whole else rest) > longest:
            cause = f"it is longer than the limit of {longest:,} characters. Cut it."
            raise CorpusError(f"{name_of(source)}, line {number}: {cause}")
        if whole:
            whole[0], pieces = "".join([*pieces, whole[0]]), []
        yield from whole
        pieces.append(rest)
        number += len(whole)
