"""Finding known phrases in a block of sentences, and joining them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import SentenceBatch
from wordkin.core.types import Ids
from wordkin.corpus.packed import ranges
from wordkin.corpus.phrases.tokens import StringSet, Tokens
from wordkin.kernels.phrases import END

# What follows a token in joined text.
_NOTHING, _SPACE, _DELIMITER = range(3)


class Matches(NamedTuple):
    """For each phrase found, the positions of its first and last token, and its number."""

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
        self.phrases = StringSet(phrases)
        self.connectors = StringSet(connector_words)
        self._delimiter = delimiter

    def match(self, tokens: Tokens) -> Matches:
        candidates, all_firsts, all_lasts = tokens.spans(self._delimiter, with_words=False)
        phrases = self.phrases.find(candidates)
        hits = np.flatnonzero(phrases >= 0)
        firsts = all_firsts[hits].astype(np.int64)
        lasts = all_lasts[hits].astype(np.int64)
        # A word joins only once, from the left. So where hits overlap in a chain, as "a b", "b c"
        # and "c d" do, every other one wins.
        places = np.arange(len(hits))
        overlaps_previous = firsts == np.roll(lasts, 1)
        chain_starts = np.maximum.accumulate(np.where(overlaps_previous, 0, places))
        wins = (places - chain_starts) % 2 == 0
        return Matches(firsts[wins], lasts[wins], phrases[hits[wins]])

    def join_text(self, text: str) -> bytes:
        """The lines as UTF-8, with one space between tokens. An unfinished line ends in a space."""
        tokens = Tokens.of_text(text, self.connectors)
        if not len(tokens.kinds):
            return b""
        is_end = tokens.kinds == END
        is_before_end = np.append(is_end[1:], False)
        needs_space = ~(is_end | is_before_end)
        gaps = needs_space.view(np.uint8)  # False is _NOTHING, and True is _SPACE
        gaps[self.match(tokens).absorbed() - 1] = _DELIMITER
        delimiter = self._delimiter.encode("utf-8", "surrogatepass")
        joined, edges = tokens.spelled(gaps, fillers=[b"", b" ", delimiter])
        length = int(edges[-1])
        if gaps[-1] == _SPACE:
            length += 1
        return joined[:length].tobytes()

    def join_batch(self, batch: SentenceBatch) -> SentenceBatch:
        matches = self.match(Tokens.of_batch(batch, self.connectors))
        words = np.fromiter(batch.words, object, len(batch.words))
        words[matches.firsts] = [self.phrases.strings[i] for i in matches.phrases.tolist()]
        absorbed = matches.absorbed()
        ends = batch.ends - np.searchsorted(absorbed, batch.ends)
        return SentenceBatch(np.delete(words, absorbed).tolist(), ends.tolist())
