"""Text files as blocks of text that never end inside a token."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO

from wordkin.core.types import PathLike
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import CorpusError, SettingsError
from wordkin.storage.files import list_files, open_read

STDIN = "-"
BLOCK = 1 << 19  # characters
MAX_TOKEN = 1_000_000  # characters

# No decoder yields a lone surrogate, so one can mark a bad byte until its line is known.
_BAD_BYTE = "\udcff"
codecs.register_error("wordkin.mark", lambda error: (_BAD_BYTE, error.end))


def text_files(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """Every file that the paths stand for. A missing one is an error before any is read."""
    if isinstance(paths, io.IOBase):
        raise CorpusError("an open file is not a path: pass LineSentence(file) as the sentences")
    files = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        found = [STDIN] if path == STDIN else list_files(path)
        if not found:
            raise CorpusError(f"{path}: there are no files in it")
        files += found
    return files


def _open(source: PathLike | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    if source == STDIN:
        if sys.stdin is None:
            raise CorpusError("standard input is closed")
        return nullcontext(sys.stdin.buffer)
    return open_read(source) if isinstance(source, str | os.PathLike) else nullcontext(source)


def _decoded(stream: IO[bytes], encoding: str) -> Iterator[str]:
    try:
        reader = io.TextIOWrapper(stream, encoding, "wordkin.mark")
    except LookupError as error:
        raise SettingsError(f"unknown encoding {encoding!r}") from error
    try:
        while text := reader.read(BLOCK):
            yield text
    finally:
        if not stream.closed:
            reader.detach()  # the stream is its opener's to close


def read_blocks(source: PathLike | IO[bytes], encoding: str, tokenizer: Tokenizer) -> Iterator[str]:
    """The file's text, with "\\n" for any line end and after the last line, and with no BOM."""
    name = "standard input" if source == STDIN else getattr(source, "name", source)
    name = source if isinstance(source, os.PathLike) else name
    line, pending = 1, ""

    def refuse(text: str, position: int, cause: str) -> CorpusError:
        return CorpusError(f"{name}, line {line + text.count(chr(10), 0, position)}: {cause}")

    not_text = (
        f"this is not {encoding} text. Name its encoding with --encoding (encoding= in Python), "
        "as in gbk, utf-16 or latin-1."
    )
    with _open(source) as stream:
        try:
            for number, more in enumerate(_decoded(stream, encoding)):
                # Joined files have a BOM at the start of each part.
                text = (pending + more).replace("\n\ufeff", "\n")
                text = text if number else text.removeprefix("\ufeff")
                if _BAD_BYTE in text:
                    raise refuse(text, text.index(_BAD_BYTE), not_text)
                if not number and text.count("\0", 0, 1000) > len(text[:1000]) / 10:
                    raise refuse(text, 0, f"{not_text} Unpack it first if it is an archive.")
                cut = text.rfind("\n") + 1 or tokenizer.cut_point(text)
                if len(text) > MAX_TOKEN and not tokenizer.cut_point(text[: MAX_TOKEN + 1]):
                    cause = f"a token is longer than the limit of {MAX_TOKEN:,} characters"
                    raise refuse(text, 0, f"{cause}. Separate the words, or choose a --tokenizer.")
                # The last newline waits too, in case a BOM follows it.
                cut -= cut == len(text) and text.endswith("\n")
                yield text[:cut]
                line, pending = line + text.count("\n", 0, cut), text[cut:]
        except UnicodeError as error:  # UTF-16 without a BOM
            raise refuse("", 0, f"{not_text} ({error})") from error
    yield pending if pending.endswith("\n") else pending + "\n"


def read_lines(source: PathLike | IO[bytes], encoding: str) -> Iterator[str]:
    """The file's lines, without their ends."""
    pieces: list[str] = []
    for block in read_blocks(source, encoding, Tokenizer()):
        *whole, rest = block.split("\n")
        if whole:
            whole[0], pieces = "".join([*pieces, whole[0]]), []
        yield from whole
        pieces.append(rest)
