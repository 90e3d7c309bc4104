"""Phrases as a step between reading a corpus and training on it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.learning import Phrases

if TYPE_CHECKING:
    from wordkin.corpus.encoded import CountedCorpus


def join_in_corpus(
    corpus: "CountedCorpus", phrases: FrozenPhrases | None, stopwords: Collection[str] = ()
) -> tuple[FrozenPhrases, "CountedCorpus"]:
    """Drop the stop words and join phrases, learned here if none are given. Uses `corpus` up."""
    from wordkin.corpus.phrases.encoded import EncodedSentences  # imports Numba

    sentences = EncodedSentences(corpus, stopwords)
    if phrases is None:
        learned = Phrases()
        learned._add(sentences.count(learned.delimiter, learned._max_size))
        phrases = learned.freeze()
        del learned  # the counts are large
    return phrases, sentences.join(phrases._matcher())
