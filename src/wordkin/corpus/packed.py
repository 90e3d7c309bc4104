"""Strings as bytes, so that millions of them need no Python object each.

String i of a table is `cells[starts[i] : starts[i + 1]]`, as in `kernels.text`. The tables reserve
the space and the newline. Inside a string, each is replaced by a byte that UTF-8 never uses.
"""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Cells, Index

_ESCAPE = bytes.maketrans(b" \n", b"\xff\xfe")
_UNESCAPE = bytes.maketrans(b"\xff\xfe", b" \n")
SPACE = ord(" ")


def escape(string: str) -> bytes:
    return string.encode("utf-8", "surrogatepass").translate(_ESCAPE)


def to_bytes(strings: list[str]) -> bytes:
    """Each string, escaped, and a space after it."""
    text = " ".join([*strings, ""])
    if "\n" in text or text.count(" ") != len(strings):
        return b" ".join([*map(escape, strings), b""])
    return text.encode("utf-8", "surrogatepass")


def unpack(starts: Index, cells: Cells) -> list[str]:
    """The strings of a table. Each is filled up with spaces to whole cells of 8 bytes."""
    padded = cells.view(np.uint8)
    is_kept = padded != SPACE
    last_bytes = 8 * starts[1:].astype(np.int64) - 1
    is_kept[last_bytes] = True  # one space stays after each string, to split at
    data = padded[is_kept].tobytes()
    try:
        return data.decode("utf-8", "surrogatepass").split(" ")[:-1]
    except UnicodeDecodeError:  # something is escaped
        parts = data.split(b" ")[:-1]
        return [part.translate(_UNESCAPE).decode("utf-8", "surrogatepass") for part in parts]


def ranges(firsts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(first, first + length)` of each, end to end."""
    shifts = np.repeat(firsts + lengths - np.cumsum(lengths), lengths)
    return shifts + np.arange(len(shifts))


def take(starts: Index, cells: Cells, chosen: NDArray[np.int64]) -> tuple[Index, Cells]:
    """The starts and the cells of a table that has only the chosen strings."""
    firsts = starts[chosen].astype(np.int64)
    lengths = starts[chosen + 1] - firsts
    new_starts = np.append(0, np.cumsum(lengths)).astype(np.uint32)
    return new_starts, cells[ranges(firsts, lengths)]
