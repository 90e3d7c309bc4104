"""Strings as bytes, so that millions of counted pairs need no Python object each.

The tables in `kernels.text` reserve the space and the newline. Inside a string, each is replaced by
a byte that UTF-8 never uses.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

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


def from_bytes(data: bytes) -> list[str]:
    try:
        return data.decode("utf-8", "surrogatepass").split(" ")[:-1]
    except UnicodeDecodeError:  # something is escaped
        parts = data.split(b" ")[:-1]
        return [part.translate(_UNESCAPE).decode("utf-8", "surrogatepass") for part in parts]


@dataclass(frozen=True)
class PackedCounts:
    """Words and joined pairs, as they appeared. String i is `cells[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.uint32]
    cells: NDArray[np.uint64]
    counts: NDArray[np.int64]
    is_word: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.counts)

    def select(self, wanted: NDArray[np.bool_]) -> Self:
        chosen = np.flatnonzero(wanted)
        firsts = self.starts[chosen].astype(np.int64)
        lengths = self.starts[chosen + 1] - firsts
        starts = np.append(0, np.cumsum(lengths))
        cells = self.cells[np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])]
        return type(self)(
            starts.astype(np.uint32), cells, self.counts[chosen], self.is_word[chosen]
        )

    def to_dict(self) -> dict[str, int]:
        data = self.cells.view(np.uint8)
        is_kept = data != SPACE
        is_kept[8 * self.starts[1:].astype(np.int64) - 1] = True  # one space of each one's filling
        return dict(zip(from_bytes(data[is_kept].tobytes()), self.counts.tolist(), strict=True))
