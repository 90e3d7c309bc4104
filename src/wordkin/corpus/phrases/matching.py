"""Finding known phrases in a block of sentences, and joining them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import Batch
from wordkin.core.types import Ids
from wordkin.corpus.packed import ranges
from wordkin.corpus.phrases.tokens import StringSet, Tokens
from wordkin.kernels.phrases import END


class Matches(NamedTuple):
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    phrases: Ids

    def absorbed(self) -> NDArray[np.int64]:
        """The position of every token that joins the one before it."""
        return ranges(self.firsts + 1, self.lasts - self.firsts)


class Matcher:
    def __init__(
        self, phrases: Iterable[str], connector_words: Iterable[str], delimiter: str
    ) -> None:
        self.phrases, self.connectors = StringSet(phrases), StringSet(connector_words)
        self._delimiter = delimiter

    def match(self, tokens: Tokens) -> Matches:
        strings, starts, stops = tokens.spans(self._delimiter, with_words=False)
        phrases = self.phrases.find(strings)
        hits = np.flatnonzero(phrases >= 0)
        firsts, lasts = starts[hits].astype(np.int64), stops[hits].astype(np.int64)
        # A word joins once, from the left: of hits that overlap in a chain, every other one wins.
        places = np.arange(len(hits))
        chain_starts = np.maximum.accumulate(np.where(firsts == np.roll(lasts, 1), 0, places))
        wins = (places - chain_starts) % 2 == 0
        return Matches(firsts[wins], lasts[wins], phrases[hits[wins]])

    def join_text(self, text: str) -> bytes:
        """The lines as UTF-8, with one space between tokens. An unfinished line ends in a space."""
        tokens = Tokens.of_text(text, self.connectors)
        if not len(tokens.kinds):
            return b""
        is_end = tokens.kinds == END
        gaps = (~(is_end | np.append(is_end[1:], False))).view(np.uint8)
        gaps[self.match(tokens).absorbed() - 1] = 2
        delimiter = self._delimiter.encode("utf-8", "surrogatepass")
        joined, edges = tokens.spelled(gaps, b"", b" ", delimiter)
        return joined[: int(edges[-1]) + int(gaps[-1])].tobytes()

    def join_batch(self, batch: Batch) -> Batch:
        matches = self.match(Tokens.of_batch(batch, self.connectors))
        words = np.fromiter(batch.words, object, len(batch.words))
        words[matches.firsts] = [self.phrases.strings[i] for i in matches.phrases.tolist()]
        absorbed = matches.absorbed()
        ends = batch.ends - np.searchsorted(absorbed, batch.ends)
        return Batch(np.delete(words, absorbed).tolist(), ends.tolist())
