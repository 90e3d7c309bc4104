"""Getting a file to where it can be read more than once, in the one form that DuckDB takes."""

import csv
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from wordkin.errors import DecodingError
from wordkin.sources.tables.options import suffix_of
from wordkin.sources.tables.separators import SPACES, split_line
from wordkin.storage.decoding import BAD_BYTE, BAD_BYTES_ADVICE, decoded_blocks
from wordkin.storage.files import compression_of, is_local
from wordkin.text.lines import name_of, open_source

_BLOCK_CHARACTERS = 1 << 20
HEAD_CHARACTERS = 1 << 16  # of a line. The csv module refuses a cell of twice as many
_SPACES_ONLY_LINE = re.compile(rb"\n[ \t]+(?=\n)")


@dataclass(frozen=True)
class TextCopy:
    """UTF-8 with an LF after each line. A line of spaces is empty."""

    path: Path
    origin: str  # the user's name for it
    suffix: str | None
    lines: int
    has_open_quote: bool = False  # in some line, so a cell may go on in the next
    separator: str | None = None  # where we have parted the cells ourselves

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        with self.path.open(encoding="utf-8", newline="\n") as text:
            for number, line in enumerate(text, 1):
                yield number, line[:-1]

    def head(self, count: int) -> list[str]:
        """The start of the first lines."""
        return [line[:HEAD_CHARACTERS] for _, line in islice(self.numbered_lines(), count)]

    def first_character(self) -> str:
        with self.path.open(encoding="utf-8") as text:
            return text.read(HEAD_CHARACTERS).lstrip()[:1]


@contextmanager
def local_bytes(path: str, folder: Path) -> Iterator[Path]:
    """The file itself if it is local and not compressed, or else a copy in `folder` that is."""
    if is_local(path) and compression_of(path) is None:
        yield Path(path).expanduser().absolute()
        return
    copy = folder / "bytes"
    with open_source(path) as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    yield copy
    copy.unlink()  # after an error it goes with the folder


def copy_text(path: str, encoding: str, folder: Path) -> TextCopy:
    """It takes the place of the folder's last copy."""
    origin, lines, has_open_quote = name_of(path), 0, False
    advice = f"Name its encoding with encoding=, such as cp1252, gbk or utf-16. {BAD_BYTES_ADVICE}"
    with open_source(path) as stream, (folder / "text").open("wb") as target:
        try:
            for text in _whole_lines(decoded_blocks(stream, encoding, _BLOCK_CHARACTERS)):
                if BAD_BYTE in text:
                    line = lines + 1 + text.count("\n", 0, text.index(BAD_BYTE))
                    raise DecodingError(f"{origin}, line {line}: not {encoding} text. {advice}")
                block = _SPACES_ONLY_LINE.sub(b"\n", b"\n" + text.encode())[1:]
                target.write(block)
                ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
                lines += len(ends)
                if not has_open_quote and b'"' in block:
                    quotes = np.flatnonzero(np.frombuffer(block, np.uint8) == ord('"'))
                    has_open_quote = bool((np.searchsorted(quotes, ends) % 2).any())
        except DecodingError:
            raise
        except UnicodeError as error:  # UTF-16 without a BOM
            raise DecodingError(f"{origin}: not {encoding} text. {advice}", error) from error
    return TextCopy(folder / "text", origin, suffix_of(path), lines, has_open_quote)


def _whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    for block in blocks:
        whole, end, rest = block.rpartition("\n")
        if end:
            yield "".join([*pending, whole, end])
            pending = []
        pending.append(rest)
    if any(pending):
        yield "".join([*pending, "\n"])


def copy_rows(rows: Iterable[list[str]], origin: str, path: Path) -> TextCopy:
    """As CSV, with a line for each row."""
    lines = 0
    with path.open("w", encoding="utf-8", newline="") as target:
        writer = csv.writer(target, lineterminator="\n")
        for row in rows:
            cells = [cell.replace("\r", " ").replace("\n", " ") for cell in row]
            writer.writerow(cells if any(cells) or len(cells) > 1 else [])
            lines += 1
    return TextCopy(path, origin, "csv", lines, separator=",")


def without_runs_of_spaces(copy: TextCopy, quotes: bool | None) -> TextCopy:
    """DuckDB would see an empty cell between two spaces, as in aligned columns."""
    quotes = False if quotes is False else None
    rows = (split_line(line, SPACES, quotes) for _, line in copy.numbered_lines())
    return replace(copy_rows(rows, copy.origin, copy.path.with_name("cells")), suffix=copy.suffix)
