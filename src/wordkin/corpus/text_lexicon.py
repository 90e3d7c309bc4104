"""The one table of strings: they stay bytes in a compiled hash table, with no object each."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from wordkin.core.types import Bytes, Cells, Ids, Index
from wordkin.corpus.lexicon import BATCH, Entries, frequent_ids, with_room
from wordkin.corpus.packed import SPACE, take, to_bytes, unpack
from wordkin.errors import CorpusError
from wordkin.kernels.text import fill_slots, find_tokens, number_tokens, pack_tokens

Scanned = tuple[Index, Cells, Index]  # starts, cells and hashes

SLACK = 16  # bytes are read and written eight at a time
_WIDE_SPACES = [char for char in map(chr, range(128, 0x3001)) if char.isspace()]
_MAX_TOKENS = 2**30


def with_slack(data: bytes) -> Bytes:
    """The data and at least `SLACK` spaces, to a length that is a multiple of 64."""
    size = 64 * math.ceil((len(data) + SLACK) / 64)
    return np.frombuffer(data + b" " * (size - len(data)), np.uint8)


def spaced_bytes(text: str) -> Bytes:
    """For `find_tokens`, which knows only ASCII's spaces."""
    if not text.isascii():
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
    return with_slack(text.encode("utf-8", "surrogatepass"))


def overlapping(text: Bytes, writeable: bool = False) -> Cells:
    """A view whose item i is the eight bytes that start at byte i."""
    cells: Cells = np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))
    cells.flags.writeable = writeable
    return cells


class Strings(NamedTuple):
    """String i is `text[edges[2 * i] : edges[2 * i + 1]]`. Threads can make these side by side."""

    text: Bytes
    edges: Index

    @classmethod
    def of(cls, strings: list[str], then: bytes = b"") -> Self:
        """`then` holds more strings, not to be escaped, with a space after each."""
        data = to_bytes(strings) + then
        text = with_slack(data)
        stops = np.flatnonzero(text[: len(data)] == SPACE)
        edges = np.zeros(2 * len(stops), np.uint32)
        edges[1::2] = stops
        edges[2::2] = stops[:-1] + 1  # each string starts after the space of the one before
        return cls(text, edges)

    @classmethod
    def of_text(cls, text: str) -> Self:
        """The tokens of `text.split()`, and its newlines."""
        data = spaced_bytes(text)
        return cls(data, find_tokens(data))

    def take(self, chosen: Ids) -> Self:
        pairs = self.edges.view(np.uint64)  # a string's two edges as one number
        return type(self)(self.text, pairs.take(chosen).view(np.uint32))

    def packed(self) -> Scanned:
        return pack_tokens(self.text, self.edges)


def table_of(block: Scanned) -> tuple[Index, Cells]:
    """The slots and the cells for `kernels.text.find_slot`. A string's id is its position."""
    starts, cells, hashes = block
    slots = _empty_slots(len(hashes))
    _fill(slots, starts, cells, len(hashes))
    return slots, cells


def _empty_slots(tokens: int) -> Index:
    return np.zeros((1 << (2 * tokens).bit_length(), 2), np.uint32)


def _fill(slots: Index, starts: Index, cells: Cells, tokens: int) -> None:
    for first in range(0, tokens, BATCH):  # in pieces, so that Ctrl-C is heard
        fill_slots(slots, starts, cells, first, min(first + BATCH, tokens))


class TextLexicon:
    """The lexicon for text. `kernels.text` describes its arrays."""

    def __init__(self) -> None:
        self._slots = np.zeros((1, 2), np.uint32)
        self._starts = np.zeros(1, np.uint32)
        self._cells = np.zeros(0, np.uint64)
        self._counts = np.zeros(0, np.int64)
        self._known = 0  # the number of ids in use
        self.encode(Strings.of_text("\n").packed())  # id 0 is the end of a sentence

    def __len__(self) -> int:
        return self._known

    def encode(self, block: Scanned) -> Ids:
        starts, cells, hashes = block
        self._make_room(tokens=len(hashes), new_cells=len(cells))
        ids, self._known = number_tokens(
            starts, cells, hashes, self._slots, self._starts, self._cells, self._counts, self._known
        )
        return ids

    def _make_room(self, tokens: int, new_cells: int) -> None:
        """Grow the arrays, so that they suffice even if every token is new."""
        most = self._known + tokens
        cells = int(self._starts[self._known]) + new_cells
        if most >= _MAX_TOKENS or cells >= 2**32:
            raise CorpusError(
                f"the corpus has over {self._known:,} distinct tokens: set max_vocab_size=, "
                "so that they are counted on disk"
            )
        self._starts = with_room(self._starts, most + 1)
        self._counts = with_room(self._counts, most)
        self._cells = with_room(self._cells, cells)
        if len(self._slots) < 2 * most:
            self._slots = _empty_slots(most)
            self._fill_slots()

    def _fill_slots(self) -> None:
        _fill(self._slots, self._starts, self._cells, self._known)

    def entries(self, min_count: int) -> Iterator[Entries]:
        for ids in frequent_ids(self._counts[: self._known], min_count):
            starts, cells = take(self._starts, self._cells, ids)
            yield Entries(ids, list(unpack(starts, cells)), self._counts[ids])
