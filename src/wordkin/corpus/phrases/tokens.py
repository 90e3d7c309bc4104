"""A block of sentences as bytes and positions: what the compiled code works on."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from wordkin.core.batches import SentenceBatch
from wordkin.core.types import Bytes, Ids, Index
from wordkin.corpus.packed import escape
from wordkin.corpus.phrases.sources import check_strings
from wordkin.corpus.text_lexicon import SLACK, Strings, TextLexicon, overlapping, with_slack
from wordkin.kernels.phrases import CONNECTOR, END, list_spans, look_up, spell


class StringSet(TextLexicon):
    """Fixed strings, which threads can look up side by side."""

    def __init__(self, strings: Iterable[str]) -> None:
        super().__init__()
        self.strings = list(strings)
        # Most lookups fail, and in a sparse table they fail at the first slot.
        self._make_room(tokens=4 * len(self.strings) + 256, new_cells=0)
        self.encode(Strings.of(self.strings).packed())

    def find(self, strings: Strings) -> Ids:
        """The position of each in `self.strings`, or a negative number."""
        starts, cells, hashes = strings.packed()
        return look_up(starts, cells, hashes, self._slots, self._cells) - 1  # ids start at 1


class Tokens(NamedTuple):
    strings: Strings
    kinds: Bytes  # WORD, CONNECTOR or END, for each token
    repeats_first: bool = False  # the first token was the last of the block before

    @classmethod
    def of(cls, strings: Strings, connectors: StringSet, ends: list[int] | None = None) -> Self:
        """Sentences end at `ends`, and at newlines, which no escaped string starts with."""
        is_end = strings.text.take(strings.edges[::2]) == ord("\n")
        if ends:
            is_end[ends] = True
        # WORD is 0, so each mask times its kind gives the kinds, with no branch to mispredict.
        kinds = is_end * np.uint8(END)
        if connectors.strings:
            is_connector = (connectors.find(strings) >= 0) & ~is_end
            kinds += is_connector * np.uint8(CONNECTOR)
        return cls(strings, kinds)

    @classmethod
    def of_text(cls, text: str, connectors: StringSet) -> Self:
        return cls.of(Strings.of_text(text), connectors)

    @classmethod
    def of_batch(cls, batch: SentenceBatch, connectors: StringSet) -> Self:
        try:
            return cls.of(Strings.of(batch.words), connectors, batch.ends)
        except TypeError:
            check_strings(batch.words)
            raise

    def spelled(self, gaps: Bytes, fillers: list[bytes]) -> Strings:
        """The tokens in a row, with `fillers[gaps[i]]` after token i."""
        text, edges = self.strings
        token_bytes = int((edges[1::2] - edges[::2]).sum(dtype=np.int64))
        most_filler_bytes = len(gaps) * max(map(len, fillers))
        target = np.empty(token_bytes + most_filler_bytes + SLACK, np.uint8)
        filler_text = overlapping(with_slack(b"".join(fillers)))
        filler_edges = np.cumsum([0, *map(len, fillers)], dtype=np.uint32)
        written = overlapping(target, writeable=True)
        new_edges = spell(overlapping(text), edges, gaps, filler_text, filler_edges, written)
        return Strings(target, new_edges)

    def spans(self, delimiter: str, with_words: bool) -> tuple[Strings, Index, Index]:
        """Candidate phrases, spelled with the delimiter, and their first and last tokens."""
        text, edges = self.spelled(np.zeros_like(self.kinds), fillers=[escape(delimiter)])
        span_edges, firsts, lasts = list_spans(edges, self.kinds, with_words)
        return Strings(text, span_edges), firsts, lasts
