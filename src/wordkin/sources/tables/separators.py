"""What parts the cells of a line. Every reader of text decides that here."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from wordkin.errors import CorpusError

SPACES = " "  # any run of spaces or tabs
# Names and decimal numbers hold commas, so of two marks that fit equally well the first is taken.
MARKS = ("\t", "::", ";", "|", ",")
MARK_OF_SUFFIX = {"csv": ",", "tsv": "\t"}
SAMPLE_LINES = 100

_CHINESE_MARKS = ("，", "、")
_QUOTED = re.compile('"[^"]*"')
_STRAY_SHARE = 0.1  # a mark on so few lines is part of a name


def declared_separator(first_line: str) -> str | None:
    """Excel's `sep=;`."""
    found = re.fullmatch("sep=(.)", first_line)
    return found[1] if found else None


def choose_separator(
    lines: Sequence[str], origin: str, *, suffix: str | None, is_ragged: bool
) -> str:
    """The mark that parts the most of these lines, or else SPACES. A close call is refused.

    The rows of a table are equally long. Those of baskets or of neighbours are ragged.
    """
    bare = [_QUOTED.sub("x", line).strip(" ") for line in lines if line.strip()]
    usual = MARK_OF_SUFFIX.get(suffix or "")
    parted = {mark: _lines_parted_by(mark, bare, is_ragged) for mark in MARKS}
    best = max(MARKS, key=parted.__getitem__)
    if usual == "\t" and 2 * parted[usual] >= parted[best] > 0:
        return usual
    if not parted[best]:
        for mark in _CHINESE_MARKS if is_ragged else ():
            if 2 * _lines_parted_by(mark, bare, is_ragged) > len(bare):
                return mark
        return usual or SPACES

    is_even = _lines_parted_by(best, bare, is_ragged=False) == len(bare)
    rivals = [mark for mark in MARKS[:-1] if best == "," and 2 * parted[mark] >= parted[best]]
    if rivals and is_ragged and not is_even:
        return _settle(rivals[0], best, bare, origin)
    if best == "|" and parted[","] == parted[best]:  # as in "1,Drama|Comedy"
        return _settle(best, ",", bare, origin)

    unparted = [line for line in bare if best not in line]
    spaced = sum(len(line.split()) > 1 for line in unparted)
    if parted[best] >= spaced:
        return best
    if best != usual and parted[best] <= max(1, _STRAY_SHARE * len(bare)):
        return usual or SPACES
    raise _doubt(best, SPACES, origin)


def _lines_parted_by(mark: str, lines: Sequence[str], is_ragged: bool) -> int:
    lines_by_marks = Counter(line.count(mark) for line in lines if mark in line)
    return lines_by_marks.total() if is_ragged else max(lines_by_marks.values(), default=0)


def _settle(mark: str, comma: str, lines: Sequence[str], origin: str) -> str:
    """Commas that all stand before a space, or between digits, are punctuation."""
    if any(re.search(r"(?<![0-9]),(?! )|,(?![ 0-9])", line) for line in lines):
        raise _doubt(mark, comma, origin)
    if mark == "|" and any(re.search(",[0-9]", line) for line in lines):
        raise _doubt(mark, comma, origin)
    return mark


def _doubt(first: str, second: str, origin: str) -> CorpusError:
    names = {"\t": "tab", SPACES: "space", ",": "comma", ";": "semicolon"}
    one, other = (names.get(mark, mark) for mark in (first, second))
    return CorpusError(
        f"{origin}: it is not plain what parts the cells. Add separator={one!r} or "
        f"separator={other!r}."
    )


def split_line(line: str, separator: str, quotes: bool | None = None) -> list[str]:
    """The cells, without the spaces around them. Raises `csv.Error` for a broken quote."""
    if '"' in line and quotes is not False and len(separator) == 1:
        try:
            return _quoted_cells(line, separator)
        except csv.Error:
            if quotes or separator in ",;":  # elsewhere a quote may be just a character
                raise
    if separator == SPACES:
        return line.split()
    return [cell.strip() for cell in line.split(separator)]


def _quoted_cells(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ").strip() if separator == SPACES else line.strip(" ")
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    return [cell.strip() for cell in next(reader)]
