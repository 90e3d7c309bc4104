"""The lexicon of text: tokens stay bytes in a compiled hash table, with no Python object each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Ids
from wordkin.corpus.lexicon import BATCH, Entries, frequent_ids, with_room
from wordkin.errors import CorpusError
from wordkin.kernels.text import Cells, Index, fill_slots, find_tokens, number_tokens, pack_tokens

_WIDE_SPACES = [char for char in map(chr, range(128, 0x3001)) if char.isspace()]
_MAX_TOKENS = 2**30


class Scanned(NamedTuple):
    starts: Index
    cells: Cells
    hashes: Index


def scan(text: str) -> Scanned:
    """Find the tokens of `text.split()`, and its newlines. Threads can do this side by side."""
    if not text.isascii():
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
    data = text.encode("utf-8", "surrogatepass").replace(b"\n", b" \n ") + b" " * 16
    overlapping: Cells = np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))
    return Scanned(*pack_tokens(overlapping, find_tokens(np.frombuffer(data, np.uint8))))


class TextLexicon:
    def __init__(self) -> None:
        self._slots, self._starts = np.zeros((1, 2), np.uint32), np.zeros(1, np.uint32)
        self._cells, self._counts = np.zeros(0, np.uint64), np.zeros(0, np.int64)
        self._known = 0
        self.encode(scan("\n"))

    def __len__(self) -> int:
        return self._known

    def encode(self, block: Scanned) -> Ids:
        self._make_room(len(block.hashes), len(block.cells))
        ids, self._known = number_tokens(
            *block, self._slots, self._starts, self._cells, self._counts, self._known
        )
        return ids

    def _make_room(self, tokens: int, new_cells: int) -> None:
        most, cells = self._known + tokens, int(self._starts[self._known]) + new_cells
        if most >= _MAX_TOKENS or cells >= 2**32:
            raise CorpusError(
                f"the corpus has over {self._known:,} distinct tokens: set max_vocab_size "
                "(--max-vocab-size), so that they are counted on disk"
            )
        self._starts, self._counts = (
            with_room(self._starts, most + 1),
            with_room(self._counts, most),
        )
        self._cells = with_room(self._cells, cells)
        if len(self._slots) < 2 * most:
            self._slots = np.zeros((1 << (2 * most).bit_length(), 2), np.uint32)
            for first in range(0, self._known, BATCH):  # in pieces, so that Ctrl-C is heard
                last = min(first + BATCH, self._known)
                fill_slots(self._slots, self._starts, self._cells, first, last)

    def entries(self, min_count: int) -> Iterator[Entries]:
        for ids in frequent_ids(self._counts[: self._known], min_count):
            starts = self._starts[ids].astype(np.int64)
            lengths = self._starts[ids + 1] - starts
            shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
            spelled = self._cells[shifts + np.arange(len(shifts))].tobytes()
            yield Entries(
                ids, [*spelled.decode("utf-8", "surrogatepass").split()], self._counts[ids]
            )
