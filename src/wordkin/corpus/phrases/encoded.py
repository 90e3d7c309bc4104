"""Counting and joining phrases in a corpus that is already ids."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Ids
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.phrases import sources
from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.learning import Phrases
from wordkin.corpus.phrases.matching import Matcher, Matches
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
        """Learn phrases with the default settings, which have no connector words."""
        ids = self._ids
        spellings = Strings.of([*self._words, ""])  # BREAK is -1, and so takes the last

        def tokens_from(start: int, _connectors: StringSet) -> Tokens:
            # A block that starts inside a sentence takes the token before, for the pair they make.
            is_inside_sentence = bool(start > 0 and ids[start - 1] != BREAK)
            first = start - 1 if is_inside_sentence else start
            block = ids[first : start + sources.BATCH]
            kinds = np.where(block == BREAK, np.uint8(END), np.uint8(WORD))
            return Tokens(spellings.take(block), kinds, repeats_first=is_inside_sentence)

        learner = Phrases()
        learner.add_counts(learner.count_blocks(range(0, len(ids), sources.BATCH), tokens_from))
        return learner.freeze()

    def join(self, matcher: Matcher) -> CountedCorpus:
        # The words, the phrases, and a newline for BREAK, which is -1 and so takes the last.
        spellings = Strings.of(self._words + matcher.phrases.strings, then=b"\n ")
        blocks = self._joined(matcher, Tokens.of(spellings, matcher.connectors))
        packed = map_ahead(lambda ids: spellings.take(ids).packed(), blocks)
        return CountedCorpus(packed, TextLexicon, None)

    def _joined(self, matcher: Matcher, table: Tokens) -> Iterator[Ids]:
        """The corpus in blocks, with one id for each phrase. `table` has a token for each id."""
        start, size = 0, sources.BATCH
        while start < len(self._ids):
            ids = self._ids[start : start + size].copy()
            tokens = Tokens(table.strings.take(ids), table.kinds.take(ids))
            matches = matcher.match(tokens)
            is_last_block = start + size >= len(self._ids)
            done = len(ids) if is_last_block else _settled_length(tokens, matches)
            ids[matches.firsts] = len(self._words) + matches.phrases
            yield np.delete(ids[:done], matches.absorbed())
            start += done
            # Nothing is settled in a block of one word and then only connectors. Try a longer one.
            size = sources.BATCH if done else 2 * size


def _settled_length(tokens: Tokens, matches: Matches) -> int:
    """How much of a block is final. Its last word may yet join one in the next block."""
    length = len(tokens.kinds)
    connectors_at_end = int(np.argmax(tokens.kinds[::-1] != CONNECTOR))
    last = length - 1 - connectors_at_end
    is_joined = len(matches.lasts) > 0 and matches.lasts[-1] == last
    return last if tokens.kinds[last] == WORD and not is_joined else length
