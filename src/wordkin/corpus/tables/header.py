"""Finding the wanted columns by name, and the header and separator of a CSV or TSV file."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wordkin.errors import CorpusError, warn

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 100
# The csv module refuses a longer field, and no column name is that long.
_MAX_HEADER_CHARACTERS = 1 << 17


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def spellings_of(wanted: str, names: Sequence[str], origin: str) -> list[int]:
    """The positions of the name itself or, failing that, of the name in any letter case."""
    matches = [index for index, name in enumerate(names) if _key(name) == _key(wanted)]
    if not matches:
        listed = ", ".join(repr(name[:60]) for name in names[:200])
        raise CorpusError(f"{origin} has no column {wanted!r}. Its columns are: {listed or 'none'}")
    return sorted(matches, key=lambda index: names[index] != wanted)


def position_of(wanted: str, names: Sequence[str], origin: str) -> int:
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


def find_header(file: Path, wanted: Sequence[str], usual_separator: str) -> Header:
    """The first line that names the wanted columns; without one, the line most like a header."""
    with file.open(encoding="utf-8") as text:
        lines = [text.readline(_MAX_HEADER_CHARACTERS) for _ in range(_MAX_TITLE_LINES)]
    separators = sorted(_SEPARATORS, key=lambda separator: separator != usual_separator)
    keys = set(map(_key, wanted))

    def matches(header: Header) -> int:
        return len(keys & set(map(_key, header.names)))

    def split_best(number: int) -> Header:
        splits = [Header(_cells(lines[number], mark), mark, number) for mark in separators]
        return max(splits, key=lambda header: (matches(header), len(header.names)))

    rows = [split_best(number) for number, line in enumerate(lines) if line.strip()]
    if not rows:
        return Header([], usual_separator, 0)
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
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]
