"""Counting and joining phrases in a corpus that is already ids."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from wordkin.core.types import Ids
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.lexicon import Entries, frequent_ids
from wordkin.corpus.phrases import sources
from wordkin.corpus.phrases.counting import Tally, count_blocks
from wordkin.corpus.phrases.matching import Matcher
from wordkin.corpus.phrases.tokens import Strings, StringSet, Tokens
from wordkin.kernels.phrases import CONNECTOR, WORD, Bytes
from wordkin.kernels.windows import BREAK


class _RowLexicon:
    """For blocks of positions in a list of words, with BREAK after each sentence."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._ids = np.append(np.full(len(words), -1, np.int32), np.int32(0))  # BREAK is the last
        self._rows, self._counts = np.zeros((2, len(words) + 1), np.int64)
        self._known = 1

    def __len__(self) -> int:
        return self._known

    def encode(self, block: Ids) -> Ids:
        ids = self._ids.take(block)
        places = np.flatnonzero(ids < 0)
        rows, first_places = np.unique(block[places], return_index=True)
        new_ids = np.arange(self._known, self._known + len(rows))
        self._rows[new_ids] = rows[first_places.argsort()]
        self._ids[self._rows[new_ids]] = new_ids
        self._known += len(rows)
        ids[places] = self._ids[block[places]]
        np.add.at(self._counts, ids, 1)
        return ids

    def entries(self, min_count: int) -> Iterator[Entries]:
        for ids in frequent_ids(self._counts[: self._known], min_count):
            yield Entries(ids, [self._words[row] for row in self._rows[ids]], self._counts[ids])


class EncodedSentences:
    """A corpus without its stop words. A sentence may be longer than a block."""

    def __init__(self, corpus: CountedCorpus, stopwords: Collection[str]) -> None:
        dropped = frozenset(stopwords)
        words: list[Any] = [
            word for part in corpus.entries(1) for word in part.words if word not in dropped
        ]
        sources.check_strings(words)
        self._row_of: dict[Any, int] = {word: row for row, word in enumerate(words)}
        self._ids = corpus.into_rows(self._row_of).ids
        self._spellings = Strings.of([*words, ""])  # BREAK is the last

    def _kinds(self, connectors: StringSet) -> Bytes:
        is_end = np.zeros(len(self._row_of) + 1, bool)
        is_end[BREAK] = True
        return Tokens.of(self._spellings, is_end, connectors).kinds

    def _tokens(self, ids: Ids, kinds: Bytes) -> Tokens:
        return Tokens(self._spellings.take(ids), kinds.take(ids))

    def count(self, delimiter: str, max_size: float) -> Tally:
        """With no connector words, a pair reaches back one token at most."""
        ids, kinds = self._ids, self._kinds(StringSet(()))

        def to_tokens(start: int) -> tuple[Tokens, bool]:
            goes_on = bool(start and ids[start - 1] != BREAK)
            return self._tokens(ids[start - goes_on : start + sources.BATCH], kinds), goes_on

        return count_blocks(range(0, len(ids), sources.BATCH), to_tokens, delimiter, max_size)

    def join(self, matcher: Matcher) -> CountedCorpus:
        kinds, row_of = self._kinds(matcher.connectors), self._row_of.copy()
        # A phrase that is spelled like a word of the corpus is that word.
        rows = [row_of.setdefault(phrase, len(row_of)) for phrase in matcher.phrases.strings]
        blocks = self._joined(matcher, kinds, np.array(rows, np.int32))
        return CountedCorpus(blocks, lambda: _RowLexicon(list(row_of)), None)

    def _joined(self, matcher: Matcher, kinds: Bytes, phrase_rows: Ids) -> Iterator[Ids]:
        start, size = 0, sources.BATCH
        while start < len(self._ids):
            ids = self._ids[start : start + size].copy()
            tokens = self._tokens(ids, kinds)
            matches = matcher.match(tokens)
            # A last word that is still free may join one that follows, so it waits for its block.
            last = len(ids) - 1 - int(np.argmax(tokens.kinds[::-1] != CONNECTOR))
            is_free = tokens.kinds[last] == WORD and last not in matches.lasts[-1:]
            done = last if is_free and start + size < len(self._ids) else len(ids)
            ids[matches.firsts] = phrase_rows[matches.phrases]
            yield np.delete(ids[:done], matches.absorbed())
            start, size = start + done, sources.BATCH if done else 2 * size
