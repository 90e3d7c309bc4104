"""Looking up the tokens of a long block of text with NumPy, without making a string of each.

The compiled table of `corpus/text_lexicon.py` is faster still. But Numba takes a second to start,
and would have to compile in a fresh container.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Cells, Ids

MISSED = np.iinfo(np.int32).min

_KEY_BYTES = 16  # a token that is longer is not kept
_SLOT_BITS = 20
_SPACE = ord(" ")
_OTHER_SPACES = [c for c in map(chr, range(0x3001)) if c.isspace() and c not in " \n"]
_ASCII_SPACES = [c for c in _OTHER_SPACES if c.isascii()]
# By a token's length, the bits of its first and of its second eight bytes.
_LOW_MASKS = np.array([256 ** min(n, 8) - 1 for n in range(_KEY_BYTES + 1)], "<u8")
_HIGH_MASKS = np.array([256 ** max(n - 8, 0) - 1 for n in range(_KEY_BYTES + 1)], "<u8")
_LOW_FACTOR, _HIGH_FACTOR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)

Places = NDArray[np.intp]


class TokenBlock(NamedTuple):
    """The tokens of `text.split()`. Threads can make these side by side."""

    data: bytes
    starts: Places
    lengths: Places
    line_starts: Places  # each line's first token, and then the number of tokens
    # A token's first 16 bytes, each XOR a space. So zeros fill a short one, and stand for spaces.
    low: Cells
    high: Cells
    slots: Places

    @classmethod
    def of(cls, text: str) -> Self:
        for space in _ASCII_SPACES if text.isascii() else _OTHER_SPACES:
            if space in text:
                text = text.replace(space, " ")
        data = f"\n{text}\n{' ' * _KEY_BYTES}".encode("utf-8", "surrogatepass")
        codes = np.frombuffer(data, np.uint8) ^ np.uint8(_SPACE)
        newlines = np.flatnonzero(codes == ord("\n") ^ _SPACE)
        codes[newlines] = 0
        in_token = codes != 0
        edges = np.flatnonzero(in_token[1:] != in_token[:-1])
        starts, lengths = edges[::2] + 1, edges[1::2] - edges[::2]

        # Item i of this view is the 16 bytes that start at byte i.
        windows: NDArray[np.void] = np.ndarray(len(codes) - 15, "V16", codes, strides=(1,))
        cells = windows[starts].view("<u8")
        low = cells[::2] & _LOW_MASKS.take(lengths, mode="clip")
        high = cells[1::2] & _HIGH_MASKS.take(lengths, mode="clip")
        slots = low * _LOW_FACTOR
        slots += high * _HIGH_FACTOR
        slots >>= np.uint64(64 - _SLOT_BITS)
        line_starts = np.searchsorted(starts, newlines)
        return cls(data, starts, lengths, line_starts, low, high, slots.view(np.int64))

    def tokens(self, places: Places) -> list[str]:
        cells = np.zeros((len(places), 3), "<u8")  # the third gives the spaces between them
        cells[:, 0], cells[:, 1] = self.low[places], self.high[places]
        long = np.flatnonzero(self.lengths[places] > _KEY_BYTES)
        cells[long, :2] = 1, 0  # a stand-in, since a character may have been cut in half
        spaced = (cells.view(np.uint8) ^ np.uint8(_SPACE)).tobytes()
        tokens = spaced.decode("utf-8", "surrogatepass").split()
        starts, lengths = self.starts[places[long]].tolist(), self.lengths[places[long]].tolist()
        for number, start, length in zip(long.tolist(), starts, lengths, strict=True):
            tokens[number] = self.data[start : start + length].decode("utf-8", "surrogatepass")
        return tokens


class TokenCache:
    """A hash table in which the first token to come keeps its slot. That is mostly a common one."""

    def __init__(self, values_of: Callable[[list[str]], Ids]) -> None:
        self._values_of = values_of
        # A slot holds an entry's number, or 0. Entries lie in the order in which they came, so
        # those of the common tokens share a few lines of the processor's cache.
        self._entries = np.zeros(1 << _SLOT_BITS, np.int32)
        self._count = 1
        size = len(self._entries) + 1
        self._low, self._high = np.zeros(size, "<u8"), np.zeros(size, "<u8")
        self._values = np.zeros(size, np.int32)

    def _find(self, low: Cells, high: Cells, slots: Places) -> tuple[Ids, NDArray[np.bool_]]:
        """The values in these slots, and which of them are not these tokens'."""
        entries = self._entries.take(slots).astype(np.intp)
        is_other = (self._low.take(entries) != low) | (self._high.take(entries) != high)
        return self._values.take(entries), is_other

    def _add(self, block: TokenBlock, places: Places) -> None:
        places = places[self._entries.take(block.slots[places]) == 0]
        slots, firsts = np.unique(block.slots[places], return_index=True)
        added, entries = places[firsts], np.arange(self._count, self._count + len(slots))
        self._values[entries] = self._values_of(block.tokens(added))
        self._low[entries], self._high[entries] = block.low[added], block.high[added]
        self._entries[slots] = entries
        self._count += len(slots)

    def look_up(self, block: TokenBlock) -> Ids:
        """Each token's value, or `MISSED` if it is too long or another token has its slot."""
        values, is_new = self._find(block.low, block.high, block.slots)
        is_long = block.lengths > _KEY_BYTES
        new = np.flatnonzero(is_new & ~is_long)
        self._add(block, new)
        found, is_other = self._find(block.low[new], block.high[new], block.slots[new])
        values[new] = np.where(is_other, MISSED, found)
        values[is_long] = MISSED
        return values
