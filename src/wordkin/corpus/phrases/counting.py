"""Counting the words and the candidate phrases of a corpus."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.corpus.lexicon import with_room
from wordkin.corpus.phrases.packed import PackedCounts
from wordkin.corpus.phrases.tokens import StringSet, Tokens
from wordkin.corpus.text_lexicon import Scanned, TextLexicon
from wordkin.kernels.phrases import END

if TYPE_CHECKING:
    from wordkin.corpus.phrases.learning import Phrases


class Tally(NamedTuple):
    counts: PackedCounts
    words: int  # connectors included
    min_reduce: int  # the count that the next pruning would demand


class _Block(NamedTuple):
    strings: Scanned
    is_word: NDArray[np.bool_]
    sentence_stops: NDArray[np.intp]  # in `strings`
    words: int


class _Counter(TextLexicon):
    """Id 0 is the lexicon's own, and is left out of all that this class hands over."""

    def __init__(self, max_size: float) -> None:
        super().__init__()
        self._is_word = np.zeros(1, bool)
        self._max_size, self.min_reduce = max_size, 1

    def add(self, block: _Block) -> None:
        """Count a block. Prune after each sentence that leaves more than `max_size` strings."""
        (starts, cells, hashes), stops, done = block.strings, block.sentence_stops, 0
        sentences = 0
        while sentences < len(stops):
            room = self._max_size - (len(self) - 1)
            sentences = max(int(np.searchsorted(stops, done + room, "right")), sentences + 1)
            stop = stops[sentences - 1]
            ids = self.encode((starts[done : stop + 1], cells, hashes[done:stop]))
            self._is_word = with_room(self._is_word, len(self))
            self._is_word[ids.compress(block.is_word[done:stop])] = True
            done = stop
            if len(self) - 1 > self._max_size:
                self._prune()

    def counts(self, first: int = 1) -> PackedCounts:
        ids, starts = slice(first, len(self)), self._starts[first : len(self) + 1]
        cells = self._cells[starts[0] : starts[-1]]
        return PackedCounts(starts - starts[0], cells, self._counts[ids], self._is_word[ids])

    def _prune(self) -> None:
        everything = self.counts(0)
        is_kept = everything.counts >= self.min_reduce
        is_kept[0] = True
        self.min_reduce += 1
        if not is_kept.all():
            kept = everything.select(is_kept)
            self._starts, self._cells, self._known = kept.starts, kept.cells, len(kept)
            self._counts, self._is_word = kept.counts, kept.is_word
            self._slots.fill(0)
            self._fill_slots()


def _prepare(tokens: Tokens, delimiter: str) -> _Block:
    strings, firsts, lasts = tokens.spans(delimiter, with_words=True)
    skipped = int(tokens.repeats_first)
    strings = strings._replace(edges=strings.edges[2 * skipped :])
    firsts, lasts = firsts[skipped:], lasts[skipped:]
    ends = np.flatnonzero(tokens.kinds == END).astype(np.uint32)
    stops = np.searchsorted(lasts, ends)
    if len(tokens.kinds) and tokens.kinds[-1] != END:
        stops = np.append(stops, len(lasts))
    return _Block(strings.packed(), firsts == lasts, stops, len(tokens.kinds) - len(ends) - skipped)


def count_blocks(
    blocks: Iterable[Any], to_tokens: Callable[[Any, StringSet], Tokens], learner: "Phrases"
) -> Tally:
    """Count with the learner's settings, and leave the learner as it is."""
    counter, words, connectors = _Counter(learner.max_size), 0, StringSet(learner.connector_words)
    for block in map_ahead(lambda b: _prepare(to_tokens(b, connectors), learner.delimiter), blocks):
        counter.add(block)
        words += block.words
    return Tally(counter.counts(), words, counter.min_reduce)
