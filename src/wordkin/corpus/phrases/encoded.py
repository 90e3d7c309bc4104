"""Counting and joining phrases in a corpus that is already ids."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Ids
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.phrases import sources
from wordkin.corpus.phrases.counting import count_blocks
from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.learning import Phrases
from wordkin.corpus.phrases.matching import Matcher
from wordkin.corpus.phrases.tokens import StringSet, Tokens
from wordkin.corpus.text_lexicon import Strings, TextLexicon
from wordkin.kernels.phrases import CONNECTOR, END, WORD
from wordkin.kernels.windows import BREAK


class EncodedSentences:
    """A corpus without its stop words. A sentence may be longer than a block."""

    def __init__(self, corpus: CountedCorpus, stopwords: Collection[str]) -> None:
        dropped = frozenset(stopwords)
        words: list[Any] = [
            word for part in corpus.entries(1) for word in part.words if word not in dropped
        ]
        sources.check_strings(words)
        self._words = words
        self._ids = corpus.into_rows({word: row for row, word in enumerate(words)}).ids

    def learn(self) -> FrozenPhrases:
        """With the default settings. With no connector words, a pair reaches back one token."""
        ids, spellings, learner = self._ids, Strings.of([*self._words, ""]), Phrases()

        def to_tokens(start: int, _: StringSet) -> Tokens:
            goes_on = bool(start and ids[start - 1] != BREAK)
            block = ids[start - goes_on : start + sources.BATCH]
            return Tokens(spellings.take(block), (block == BREAK) * np.uint8(END), goes_on)

        learner.add_tally(count_blocks(range(0, len(ids), sources.BATCH), to_tokens, learner))
        return learner.freeze()

    def join(self, matcher: Matcher) -> CountedCorpus:
        spellings = Strings.of(self._words + matcher.phrases.strings, b"\n ")  # BREAK is the last
        blocks = self._joined(matcher, Tokens.of(spellings, matcher.connectors))
        packed = map_ahead(lambda ids: spellings.take(ids).packed(), blocks)
        return CountedCorpus(packed, TextLexicon, None)

    def _joined(self, matcher: Matcher, table: Tokens) -> Iterator[Ids]:
        start, size = 0, sources.BATCH
        while start < len(self._ids):
            ids = self._ids[start : start + size].copy()
            tokens = Tokens(table.strings.take(ids), table.kinds.take(ids))
            matches = matcher.match(tokens)
            # A last word that is still free may join one that follows, so it waits for its block.
            last = len(ids) - 1 - int(np.argmax(tokens.kinds[::-1] != CONNECTOR))
            is_free = tokens.kinds[last] == WORD and last not in matches.lasts[-1:]
            done = last if is_free and start + size < len(self._ids) else len(ids)
            ids[matches.firsts] = len(self._words) + matches.phrases
            yield np.delete(ids[:done], matches.absorbed())
            start, size = start + done, sources.BATCH if done else 2 * size
