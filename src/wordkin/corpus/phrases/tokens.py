"""A block of sentences as bytes and positions: what the compiled code works on."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Ids
from wordkin.corpus.phrases.packed import SPACE, escape, to_bytes
from wordkin.corpus.phrases.sources import check_strings
from wordkin.corpus.text_lexicon import _WIDE_SPACES, Scanned, TextLexicon
from wordkin.kernels.phrases import CONNECTOR, END, Bytes, list_spans, look_up, spell
from wordkin.kernels.text import Cells, Index, find_tokens, pack_tokens

_SLACK = 16  # bytes are read and written eight at a time


def _overlapping(text: Bytes, writeable: bool = False) -> Cells:
    cells: Cells = np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))
    cells.flags.writeable = writeable
    return cells


def _with_slack(data: bytes) -> Bytes:
    return np.frombuffer(data + b" " * _SLACK, np.uint8)


class Strings(NamedTuple):
    """String i is `text[edges[2 * i] : edges[2 * i + 1]]`."""

    text: Bytes
    edges: Index

    @classmethod
    def of(cls, strings: list[str]) -> Self:
        text = _with_slack(to_bytes(strings))
        edges = np.zeros(2 * len(strings), np.uint32)
        edges[1::2] = np.flatnonzero(text[:-_SLACK] == SPACE)
        edges[2::2] = edges[1:-1:2] + 1
        return cls(text, edges)

    def take(self, chosen: NDArray[np.integer]) -> Self:
        return type(self)(self.text, self.edges.view(np.uint64).take(chosen).view(np.uint32))

    def _size(self) -> int:
        return int((self.edges[1::2] - self.edges[::2]).sum(dtype=np.int64))

    def spelled(self, gaps: Bytes, *fillers: bytes) -> Self:
        """The strings in a row, with `fillers[gaps[i]]` after string i."""
        target = np.empty(self._size() + len(gaps) * max(map(len, fillers)) + _SLACK, np.uint8)
        filler_edges = np.cumsum([0, *map(len, fillers)], dtype=np.uint32)
        source, filling = _overlapping(self.text), _overlapping(_with_slack(b"".join(fillers)))
        edges = spell(source, self.edges, gaps, filling, filler_edges, _overlapping(target, True))
        return type(self)(target, edges)

    def packed(self) -> Scanned:
        text = self.text
        # `pack_tokens` sizes its result by the text, and strings that overlap add up to more.
        if (size := self._size() + _SLACK) > len(text):
            text = np.empty(size, np.uint8)
            text[: len(self.text)] = self.text
        return Scanned(*pack_tokens(_overlapping(text), self.edges))


class StringSet(TextLexicon):
    """Fixed strings, which threads can look up side by side."""

    def __init__(self, strings: Iterable[str]) -> None:
        super().__init__()
        self.strings = list(strings)
        # Most lookups fail, and in a sparse table they fail at the first slot.
        self._make_room(4 * len(self.strings) + 256, 0)
        self.encode(Strings.of(self.strings).packed())

    def find(self, strings: Strings) -> Ids:
        """The position of each in `self.strings`, or a negative number."""
        return look_up(*strings.packed(), self._slots, self._cells) - 1


class Spans(NamedTuple):
    """Runs of tokens, spelled with the delimiter."""

    strings: Strings
    firsts: Index
    lasts: Index


class Tokens(NamedTuple):
    strings: Strings
    kinds: Bytes

    @classmethod
    def of(cls, strings: Strings, is_end: NDArray[np.bool_], connectors: StringSet) -> Self:
        kinds = is_end * np.uint8(END)
        if connectors.strings:
            kinds += ((connectors.find(strings) >= 0) & ~is_end) * np.uint8(CONNECTOR)
        return cls(strings, kinds)

    @classmethod
    def of_text(cls, text: str, connectors: StringSet) -> Self:
        """The tokens of `text.split()`. Each newline is a token that ends a sentence."""
        for space in () if text.isascii() else _WIDE_SPACES:
            text = text.replace(space, " ")
        data = _with_slack(text.encode("utf-8", "surrogatepass").replace(b"\n", b" \n "))
        edges = find_tokens(data)
        return cls.of(Strings(data, edges), data.take(edges[::2]) == ord("\n"), connectors)

    @classmethod
    def of_batch(cls, words: list[str], ends: list[int], connectors: StringSet) -> Self:
        is_end = np.zeros(len(words), bool)
        is_end[ends] = True
        try:
            return cls.of(Strings.of(words), is_end, connectors)
        except TypeError:
            check_strings(words)
            raise

    def spans(self, delimiter: str, with_words: bool) -> Spans:
        text, edges = self.strings.spelled(np.zeros_like(self.kinds), escape(delimiter))
        span_edges, firsts, lasts = list_spans(edges, self.kinds, with_words)
        return Spans(Strings(text, span_edges), firsts, lasts)
