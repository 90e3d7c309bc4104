"""Telling from its first bytes how a vector file is laid out. Nothing in the formats marks it."""

import re
from dataclasses import dataclass
from itertools import takewhile

from wordkin.core.types import PathLike
from wordkin.errors import FormatError
from wordkin.formats.foreign import describe_foreign
from wordkin.storage.decoding import without_bom

MAX_DIMENSION = 1 << 24
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")

_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})\s*")
_NUMBER_BYTES = re.compile(rb"[-+.,;:\deE\s]*")
_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class VectorLayout:
    binary: bool
    count: int | None  # None without a header
    dimension: int
    offset: int  # of the first row
    line: int  # of the first row, from 1

    @property
    def name(self) -> str:
        if self.count is None:
            return "GloVe text"
        return "word2vec binary" if self.binary else "word2vec text"


def is_number(field: bytes | str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def excerpt(text: bytes) -> str:
    start = text[:50].strip().decode(errors="replace")
    return repr(f"{start}..." if len(text) > 50 else start)


def separator_advice(line: bytes) -> str:
    if b"," in line or b";" in line:
        return " Put spaces or tabs between the values, not commas or semicolons, and write 0.5."
    return ""


def binary_rows(dimension: int) -> re.Pattern[bytes]:
    """Matches each row, capturing its key and space, and then whatever is left, capturing none."""
    return re.compile(rb"([^ ]*+ ).{%d}|.+" % (4 * dimension), re.DOTALL)


def _values_in(line: bytes) -> int:
    """How many numbers end the line, after its key."""
    fields = re.split(rb"[ \t]+", line.rstrip())[1:]
    return sum(1 for _ in takewhile(is_number, reversed(fields)))


def _sample_rows(body: bytes, whole: bool) -> list[bytes]:
    lines = body.split(b"\n")
    return [line for line in (lines if whole else lines[:-1]) if line.strip()][:_SAMPLE_ROWS]


def _is_plainly_text(body: bytes, whole: bool, dimension: int) -> bool:
    fits = [_values_in(row) >= dimension for row in _sample_rows(body, whole)]
    # The bytes of one or two floats can spell a short row by chance.
    return any(fits) if dimension > 2 else bool(fits) and all(fits)


def looks_binary(body: bytes, whole: bool, count: int, dimension: int) -> bool:
    """Whether the bytes after a header are binary rows, and not text, even text with mistakes."""
    if _is_plainly_text(body, whole, dimension):
        return False
    if CONTROL_BYTE.search(body):
        return True
    rows = [row for row in binary_rows(dimension).finditer(body) if row[1]]
    if not rows or (whole and (len(rows) != count or body[rows[-1].end() :].strip())):
        return False
    first_values = rows[0][0][len(rows[0][1]) :]
    first_line = first_values.split(b"\n")[0]
    return not (_NUMBER_BYTES.fullmatch(first_line) and b" " in first_line.strip())


def _is_header(fields: re.Match[bytes], body: bytes, whole: bool) -> bool:
    """Two integers may also be the first of some one-dimensional rows with no header."""
    rows = _sample_rows(body, whole)
    single_values = bool(rows) and all(len(row.split()) == 2 and _values_in(row) for row in rows)
    return int(fields[2]) == 1 or int(fields[1]) == len(rows) or not single_values


def _has_no_keys(rows: list[bytes]) -> bool:
    """Whole numbers may be ids. Fractions hardly are, unless they dwarf the values, as codes do."""
    indented_rows = sum(row[:1] in b" \t" for row in rows)
    indent = b" \t" if indented_rows > 1 else b""  # a single such row may have an empty key
    firsts = [re.split(rb"[ \t]", row.lstrip(indent), maxsplit=1)[0] for row in rows]
    values = (cell for row in rows for cell in row.split()[1:])
    fractions = sum(b"." in first for first in firsts)
    if not all(map(is_number, firsts)) or 2 * fractions <= len(firsts):
        return False
    largest = max((abs(float(value)) for value in values if is_number(value)), default=0)
    return max(abs(float(first)) for first in firsts) <= 10 * largest


def detect_layout(
    path: PathLike, head: bytes, whole: bool, binary: bool | None, no_header: bool | None
) -> VectorLayout:
    """The layout of the file that starts with `head`, which is all of it if `whole`."""
    text = without_bom(head)
    blank = text[: len(text) - len(text.lstrip())]
    offset = len(head) - len(text) + blank.rfind(b"\n") + 1
    line = 1 + blank.count(b"\n")
    first, _, body = head[offset:].partition(b"\n")
    fields = None if no_header else _HEADER.fullmatch(first)

    if fields is None or (no_header is None and not _is_header(fields, body, whole)):
        dimension = _values_in(first)
        _refuse_foreign(path, head, first, dimension)
        if not dimension or no_header is False or binary:
            raise FormatError(f"{path}: {_bad_start(first, line, dimension)}")
        if no_header is None and _has_no_keys(_sample_rows(head[offset:], whole) or [first]):
            raise FormatError(
                f"{path}: the rows have no keys: each starts with a value, like line {line}'s "
                f"{excerpt(first.split()[0])}. Put each row's word before it, or use numpy.loadtxt "
                "and add_vectors. If these are the keys, pass no_header=True, or start the file "
                "with a line of the number of rows and the dimension."
            )
        return VectorLayout(binary=False, count=None, dimension=dimension, offset=offset, line=line)

    count, dimension = int(fields[1]), int(fields[2])
    if not 1 <= dimension <= MAX_DIMENSION:
        raise FormatError(
            f"{path}: the header on line {line} gives the dimension {dimension}, "
            f"which is not from 1 to {MAX_DIMENSION:,}. Mend the header."
        )
    seems_binary = looks_binary(body, whole, count, dimension)
    if binary is False and seems_binary:
        raise FormatError(f"{path}: this file is binary. Leave out binary=False.")
    if binary and dimension > 2 and _is_plainly_text(body, whole, dimension):
        raise FormatError(f"{path}: this file is text. Leave out binary=True.")
    return VectorLayout(
        binary=seems_binary or bool(binary),
        count=count,
        dimension=dimension,
        offset=offset + len(first) + 1,
        line=line + 1,
    )


def _refuse_foreign(path: PathLike, head: bytes, first_line: bytes, values: int) -> None:
    """An archive's first line can end in numbers, and a first word can look like a web page."""
    foreign = describe_foreign(head)
    is_a_row = values and not CONTROL_BYTE.search(first_line) and b"\r" not in first_line.rstrip()
    if foreign and not is_a_row:
        raise FormatError(f"{path}: {foreign}")


def _bad_start(first: bytes, line: int, values: int) -> str:
    if values:
        return (
            f"line {line} is a row of text, not a header. "
            "Leave out binary= and no_header=, or pass no_header=True."
        )
    return (
        f"line {line} is neither a header (the number of rows and the dimension) nor a word with a "
        f"dense vector: {excerpt(first)}. If it is a title, remove it.{separator_advice(first)}"
    )
