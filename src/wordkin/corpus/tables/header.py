"""Finding the wanted columns by name, and the header and separator of a CSV or TSV file."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordkin.errors import CorpusError, warn
from wordkin.storage.formats.layout import is_number

_MAX_TITLE_LINES = 100
# The csv module refuses a longer field, and no column name is that long.
_MAX_HEADER_CHARACTERS = 1 << 17
_NO_HEADER = "If it has no header, add --no-header (header=False), and count its columns from 1"
_SEPARATOR = "If something else parts its cells, name that with --separator (separator=)"


@dataclass(frozen=True)
class Position:
    """A column by its place, from 0, whatever it is called; or the one that `find` chooses."""

    index: int
    find: Callable[[Sequence[str]], int] | None = None  # given the columns' names

    def __repr__(self) -> str:
        return f"column {self.index + 1}"


Column = str | Position


def numbered(count: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number + 1) for number in range(count)]


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def spellings_of(wanted: Column, names: Sequence[str], origin: str) -> list[int]:
    """The positions of the name itself or, failing that, of the name in any letter case."""
    listed = ", ".join(repr(name[:60]) for name in names[:200]) or "none"
    if isinstance(wanted, Position):
        if (index := wanted.find(names) if wanted.find else wanted.index) >= len(names):
            raise CorpusError(f"{origin} has no {wanted}. Its columns are: {listed}")
        return [index]
    matches = [index for index, name in enumerate(names) if _key(name) == _key(wanted)]
    if not matches:
        advice = f". {_NO_HEADER}" if wanted.isdigit() and names != numbered(len(names)) else ""
        advice += f". {_SEPARATOR}" if len(names) == 1 else ""
        raise CorpusError(f"{origin} has no column {wanted!r}. Its columns are: {listed}{advice}")
    return sorted(matches, key=lambda index: names[index] != wanted)


def position_of(wanted: Column, names: Sequence[str], origin: str) -> int:
    best, *others = spellings_of(wanted, names, origin)
    if others and (names[best] != wanted or names[others[0]] == wanted):
        raise CorpusError(
            f"{origin}: columns {best + 1} and {others[0] + 1} are both called {wanted!r}. "
            "Rename one of them."
        )
    return best


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    lines_above: int


def find_header(
    file: Path,
    wanted: Sequence[Column],
    separators: Sequence[str],
    has_one: bool | None,
    origin: str,
) -> Header:
    """Of separators that fit equally well, the first is taken."""
    with file.open(encoding="utf-8") as text:
        lines = [text.readline(_MAX_HEADER_CHARACTERS) for _ in range(_MAX_TITLE_LINES)]
    if has_one is False:
        return _without_header(lines, separators)
    header = _best_header(lines, [name for name in wanted if isinstance(name, str)], separators)
    names = [name for name in header.names if name]
    counts_up = names in (numbered(len(names)), ["0", *numbered(len(names) - 1)])
    if has_one is None and len(names) > 1 and all(map(is_number, names)) and not counts_up:
        raise CorpusError(
            f"{origin}, line {header.lines_above + 1}: these numbers look like data, not like the "
            f"columns' names. {_NO_HEADER}. Otherwise add --header (header=True)."
        )
    return header


def _without_header(lines: list[str], separators: Sequence[str]) -> Header:
    """The separator is the one that parts the most lines into equally many cells."""

    def commonest_width(mark: str) -> tuple[int, int]:
        widths = Counter(len(_cells(line, mark)) for line in lines if line.strip())
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))

    filled = sum(bool(line.strip()) for line in lines)
    best = max(separators, key=lambda mark: commonest_width(mark)[0])
    count, width = commonest_width(best)
    return Header(numbered(width if 2 * count > filled else 1), best, 0)


def _best_header(lines: list[str], wanted: Sequence[str], separators: Sequence[str]) -> Header:
    """The first line that names the wanted columns; without one, the line most like a header."""
    keys = set(map(_key, wanted))

    def matches(header: Header) -> int:
        return len(keys & set(map(_key, header.names)))

    def split_best(number: int) -> Header:
        splits = [Header(_cells(lines[number], mark), mark, number) for mark in separators]
        return max(splits, key=lambda header: (matches(header), len(header.names)))

    rows = [split_best(number) for number, line in enumerate(lines) if line.strip()]
    if not rows:
        return Header([], separators[0], 0)
    best = max(rows, key=matches)
    if not matches(best):
        widths = Counter(len(row.names) for row in rows if len(row.names) > 1)
        width = max(widths, key=widths.__getitem__, default=1)
        return next(
            (row for row in rows if len(row.names) == width and any(row.names[1:])), rows[0]
        )
    above = [row for row in rows if row.lines_above < best.lines_above and all(row.names)]
    if sum(len(row.names) == len(best.names) for row in above) > 2:
        warn(
            f"line {best.lines_above + 1} names the columns asked for, so the lines above it are "
            f"skipped as a title. If they are data, the columns are: {above[0].names!r:.200}"
        )
    # A title may be a column's name too, as in "Text" above "id,text".
    below = next((row for row in rows if row.lines_above > best.lines_above), best)
    is_title = not any(best.names[1:]) and any(below.names[1:]) and matches(below) == matches(best)
    return below if is_title else best


def _cells(line: str, separator: str) -> list[str]:
    if len(separator) > 1:
        return [cell.strip().strip('"') for cell in line.split(separator)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
    return [cell.strip() for cell in cells]
