"""Counting the words and the candidate phrases of a corpus."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.corpus.lexicon import with_room
from wordkin.corpus.phrases.packed import PackedCounts
from wordkin.corpus.phrases.tokens import StringSet, Tokens
from wordkin.corpus.text_lexicon import Scanned, Strings, TextLexicon
from wordkin.kernels.phrases import END


class PhraseCounts(NamedTuple):
    counts: PackedCounts
    words: int  # connectors included
    min_reduce: int  # the count that the next pruning would demand


class _Candidates(NamedTuple):
    """A block's words and candidate phrases, ready to be counted."""

    strings: Scanned
    is_word: NDArray[np.bool_]
    sentence_stops: NDArray[np.intp]  # in `strings`
    words: int


class _Counter(TextLexicon):
    """Id 0 is the lexicon's own, and is left out of all that this class hands over."""

    def __init__(self, max_size: float) -> None:
        super().__init__()
        self._is_word = np.zeros(1, bool)
        self._max_size = max_size
        self.min_reduce = 1

    @property
    def _size(self) -> int:
        return len(self) - 1

    def add(self, block: _Candidates) -> None:
        """Count a block. Prune after each sentence that leaves more than `max_size` strings."""
        starts, cells, hashes = block.strings
        stops = block.sentence_stops
        sentences_done = 0
        start = 0
        while sentences_done < len(stops):
            # Take as many sentences as would fit if all their strings were new, and at least one.
            room = self._max_size - self._size
            fitting = int(np.searchsorted(stops, start + room, "right"))
            sentences_done = max(fitting, sentences_done + 1)
            stop = stops[sentences_done - 1]
            ids = self.encode((starts[start : stop + 1], cells, hashes[start:stop]))
            self._is_word = with_room(self._is_word, len(self))
            self._is_word[ids.compress(block.is_word[start:stop])] = True
            start = stop
            if self._size > self._max_size:
                self._prune()

    def counts(self, first_id: int = 1) -> PackedCounts:
        starts = self._starts[first_id : len(self) + 1]
        return PackedCounts(
            starts=starts - starts[0],
            cells=self._cells[starts[0] : starts[-1]],
            counts=self._counts[first_id : len(self)],
            is_word=self._is_word[first_id : len(self)],
        )

    def _prune(self) -> None:
        """Forget the strings that are rarer than `min_reduce`, and demand more next time."""
        everything = self.counts(first_id=0)
        is_kept = everything.counts >= self.min_reduce
        is_kept[0] = True
        self.min_reduce += 1
        if not is_kept.all():
            kept = everything.select(is_kept)
            self._starts = kept.starts
            self._cells = kept.cells
            self._counts = kept.counts
            self._is_word = kept.is_word
            self._known = len(kept)
            self._slots.fill(0)
            self._fill_slots()


def _candidates_in(tokens: Tokens, delimiter: str) -> _Candidates:
    strings, firsts, lasts = tokens.spans(delimiter, with_words=True)
    ends = np.flatnonzero(tokens.kinds == END).astype(np.uint32)
    words = len(tokens.kinds) - len(ends)
    if tokens.repeats_first:  # that word was counted with the block before
        strings = Strings(strings.text, strings.edges[2:])
        firsts, lasts = firsts[1:], lasts[1:]
        words -= 1
    stops = np.searchsorted(lasts, ends)
    if len(tokens.kinds) and tokens.kinds[-1] != END:  # the block ends inside a sentence
        stops = np.append(stops, len(lasts))
    return _Candidates(strings.packed(), is_word=firsts == lasts, sentence_stops=stops, words=words)


def count_blocks(
    blocks: Iterable[Any],
    to_tokens: Callable[[Any, StringSet], Tokens],
    *,
    delimiter: str,
    connector_words: Iterable[str],
    max_size: float,
) -> PhraseCounts:
    """Count words and candidate phrases. `to_tokens` is given each block, and the connectors."""
    connectors = StringSet(connector_words)

    def prepare(block: Any) -> _Candidates:
        return _candidates_in(to_tokens(block, connectors), delimiter)

    counter = _Counter(max_size)
    words = 0
    for candidates in map_ahead(prepare, blocks):
        counter.add(candidates)
        words += candidates.words
    return PhraseCounts(counter.counts(), words, counter.min_reduce)
