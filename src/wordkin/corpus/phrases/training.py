"""Phrases as a step between reading a corpus and training on it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from wordkin.corpus.phrases.frozen import FrozenPhrases

if TYPE_CHECKING:
    from wordkin.corpus.encoded import CountedCorpus


def join_in_corpus(
    corpus: "CountedCorpus", phrases: FrozenPhrases | None, stopwords: Collection[str] = ()
) -> tuple[FrozenPhrases, "CountedCorpus"]:
    """Drop the stop words and join phrases, learned here if none are given. Uses `corpus` up."""
    from wordkin.corpus.phrases.encoded import EncodedSentences  # imports Numba

    sentences = EncodedSentences(corpus, stopwords)
    if phrases is None:
        phrases = sentences.learn()
    return phrases, sentences.join(phrases.matcher())
