"""Reading analogy questions and rated word pairs."""

import csv
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats.foreign import describe_foreign
from wordkin.formats.layout import is_number
from wordkin.storage.decoding import numbered_lines
from wordkin.storage.files import compression_of, content_suffix, list_files, open_read
from wordkin.storage.names import base_name

Question = tuple[str, str, str, str]
Line = tuple[int, str]

_DELIMITERS = ("\t", ";", ",", "|", " ")
# With three digits after it, the comma could as well mark thousands.
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})")
_NO_SECTION = "unnamed"
_QUESTION = "an analogy question of four words"
_PAIR = "two words and then a score"
MAX_RELATION = 1000  # pairs


class Section(NamedTuple):
    name: str
    questions: list[Question]


class Relation(Section):
    """Questions made from a list of pairs, as BATS has them. A / parts the accepted answers."""


class RatedPair(NamedTuple):
    first: str
    second: str
    score: float


def _read_lines(path: PathLike, encoding: str) -> list[Line]:
    """The numbered lines that are neither blank nor comments."""
    with open_read(path) as stream:
        data = stream.read()

    def refusal(line: int) -> str:
        cause = describe_foreign(data[:512]) or (
            f"line {line} is not valid {encoding}. "
            "Name the file's encoding with encoding=, or save it as UTF-8."
        )
        return f"{path}: {cause}"

    lines = numbered_lines(data, encoding, refusal)
    return [(number, line) for number, line in lines if not line.startswith("#")]


def _report_unread(path: PathLike, unread: Sequence[Line], expected: str, found_any: bool) -> None:
    if not unread and not found_any:
        raise FormatError(f"{path}: the file is empty: no line is {expected}")
    if unread:
        number, line = unread[0]
        example = f"line {number} is {line[:60]!r}"
        if not found_any:
            raise FormatError(f"{path}: no line is {expected}; {example}")
        warn(f"{path}: skipped {len(unread)} line(s) that are not {expected}; {example}")


def _parse_analogies(lines: Sequence[Line]) -> tuple[list[Section], list[Line]]:
    sections: list[Section] = []
    unread = []
    for number, line in lines:
        words = line.split()
        if words[0] == ":" or (words[0].startswith(":") and len(words) == 1):
            sections.append(Section(line.strip()[1:].strip(), []))
        elif len(words) == 4:
            if not sections:
                sections.append(Section(_NO_SECTION, []))
            sections[-1].questions.append((words[0], words[1], words[2], words[3]))
        else:
            unread.append((number, line))
    return sections, unread


def _parse_relation(path: PathLike, lines: Sequence[Line]) -> Relation | None:
    """Each pair asks for each other one. Its first answer serves as the example."""
    delimiter = "\t" if 2 * sum("\t" in line for _, line in lines) > len(lines) else " "
    rows = [_cells(line, delimiter) for _, line in lines]
    pairs = [cells for cells in rows if len(cells) == 2]
    fewest = len(lines) if delimiter == " " else len(lines) // 2 + 1
    if len(pairs) < max(fewest, 2) or any(is_number(b) or a == ":" for a, b in pairs):
        return None
    others = [line for line, cells in zip(lines, rows, strict=True) if len(cells) != 2]
    _report_unread(path, others, "a pair of words", found_any=True)
    if len(pairs) > MAX_RELATION:
        raise FormatError(
            f"{path}: {len(pairs):,} pairs with no rating are over the limit of {MAX_RELATION:,}, "
            "since each asks for every other. Part them by relation, into a folder of files."
        )
    questions = [(a, b.split("/")[0], c, d) for (a, b), (c, d) in permutations(pairs, 2)]
    return Relation(base_name(path).stem, questions)


def _read_folder(path: PathLike, encoding: str) -> list[Section]:
    """The sections of all its .txt files. Nothing, for a single file."""
    files = list_files(path)
    is_one_zipped_file = len(files) == 1 and compression_of(path)
    if is_one_zipped_file or files == [os.fspath(path)]:
        return []
    texts = [file for file in files if content_suffix(file) == ".txt"]
    if not texts:
        raise FormatError(f"{path} holds no .txt file of analogies: name the file to read")
    return [section for file in texts for section in read_analogies(file, encoding)]


def read_analogies(path: PathLike, encoding: str = "utf-8") -> list[Section]:
    """Read lines `a b c d`, for "a is to b as c is to d", in sections that start with `: name`.

    A file of pairs `a b` is one section, and a folder gives those of all its files.
    """
    if sections := _read_folder(path, encoding):
        return sections
    lines = _read_lines(path, encoding)
    if relation := _parse_relation(path, lines):
        return [relation]
    sections, unread = _parse_analogies(lines)
    _report_unread(path, unread, _QUESTION, any(section.questions for section in sections))
    return sections


def _cells(line: str, delimiter: str) -> list[str]:
    """The line's cells, without the empty ones at either end."""
    if delimiter == " ":
        cells = line.split()
    elif len(delimiter) == 1 and line.count('"') >= 2 and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    trimmed = "\n".join(cell.strip() for cell in cells).strip("\n")
    return trimmed.split("\n") if trimmed else []


def _score(cell: str) -> float:
    number = cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
    return float(number) if is_number(number) else math.nan


def _is_mostly_text(cells: Sequence[str]) -> bool:
    return 2 * sum(math.isnan(_score(cell)) for cell in cells) > len(cells)


def _columns_of(rows: list[list[str]]) -> tuple[int, int]:
    """Where the two words and the rating stand, in rows that all have more than three cells.

    The rating is the first number after the words, or else the one before them. An index, a tag or
    a part of speech may stand beside them, and is a number or varies less.
    """
    body = rows[1:] or rows  # the first row may be a header
    columns = list(zip(*body, strict=True))
    is_text = [_is_mostly_text(cells) for cells in columns]
    # Each place where two columns of text stand side by side.
    starts = [at for at in range(len(columns) - 2) if is_text[at] and is_text[at + 1]]
    if not starts or all(is_text[starts[0] :]):  # no number follows the words
        first = is_text.index(True) if any(is_text) else 0
        is_rated = first and all(is_text[first : first + 2]) and first + 2 <= len(columns)
        if is_rated and not all(cell.isdigit() for cell in columns[first - 1]):  # not an index
            return first, first - 1
        return 0, len(columns)
    rating = is_text.index(False, starts[0])
    varieties = {at: min(len({*columns[at]}), len({*columns[at + 1]})) for at in starts}
    return max((at for at in starts if at < rating), key=varieties.__getitem__), rating


def _parse_pairs(lines: Sequence[Line], delimiter: str) -> tuple[list[RatedPair], list[Line]]:
    rows = [_cells(line, delimiter) for _, line in lines]
    widths = Counter(len(cells) for cells in rows if len(cells) > 2)
    width = max(sorted(widths), key=widths.__getitem__, default=3)
    if width == 3:
        first, rating = 0, 2
    else:
        first, rating = _columns_of([cells for cells in rows if len(cells) == width])
    may_be_ragged = width > 3 and delimiter != " "
    pairs: list[RatedPair] = []
    unread = []
    in_table = False  # from the header or the first pair on
    for cells, line in zip(rows, lines, strict=True):
        fits = max(rating, first + 1) < len(cells) and (len(cells) == width or may_be_ragged)
        score = _score(cells[rating]) if fits and cells[first + 1] else math.nan
        if math.isfinite(score):
            pairs.append(RatedPair(cells[first], cells[first + 1], score))
        elif cells and (in_table or any(re.match(r"-?\d", cell) for cell in cells[2 : rating + 1])):
            unread.append(line)
        in_table = in_table or len(cells) == width or bool(pairs)
    return pairs, unread if pairs else list(lines)


def _parse_pairs_any(
    lines: Sequence[Line], delimiter: str | None
) -> tuple[list[RatedPair], list[Line]]:
    delimiters = _DELIMITERS if delimiter is None else (delimiter,)
    return max((_parse_pairs(lines, each) for each in delimiters), key=lambda found: len(found[0]))


def read_word_pairs(
    path: PathLike, delimiter: str | None = None, encoding: str = "utf-8"
) -> list[RatedPair]:
    """Read lines of two words and a score. With no delimiter, the one that fits best is taken."""
    if delimiter == "":
        raise SettingsError("the delimiter must not be empty")
    pairs, unread = _parse_pairs_any(_read_lines(path, encoding), delimiter)
    expected = _PAIR if delimiter is None else f"{_PAIR}, separated by {delimiter!r}"
    _report_unread(path, unread, expected, bool(pairs))
    return pairs


def read_test_set(path: PathLike, encoding: str = "utf-8") -> tuple[list[Section], list[RatedPair]]:
    """Read a file of either kind. One of the two lists is empty."""
    if sections := _read_folder(path, encoding):
        return sections, []
    lines = _read_lines(path, encoding)
    sections, unread_questions = _parse_analogies(lines)
    pairs, unread_pairs = _parse_pairs_any(lines, None)
    if not pairs and (relation := _parse_relation(path, lines)):
        return [relation], []
    questions = [question for section in sections for question in section.questions]
    # With no section, rows that hold numbers are more likely pairs with a column too many.
    is_table = [section.name for section in sections] == [_NO_SECTION] and (
        2 * sum(any(map(is_number, question)) for question in questions) >= len(questions)
    )
    if questions and len(questions) >= len(pairs) and not is_table:
        _report_unread(path, unread_questions, _QUESTION, found_any=True)
        return sections, []
    _report_unread(path, unread_pairs, _PAIR if pairs else f"{_QUESTION}, or {_PAIR}", bool(pairs))
    return [], pairs
