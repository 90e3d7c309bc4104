import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.corpus.phrases import Phrases, join_in_corpus, sources
from wordkin.corpus.reading import Reader
from wordkin.errors import CorpusError
from wordkin.sources.source import Iterated


def contents(corpus):
    """The counts in order of first appearance, and the sentences."""
    entries = sorted(entry for part in corpus.entries(1) for entry in zip(*part, strict=True))
    words = [word for _, word, _ in entries]
    sentences = [[]]
    for row in corpus.into_rows({word: row for row, word in enumerate(words)}).ids:
        sentences[-1].append(words[row]) if row >= 0 else sentences.append([])
    return [(word, count) for _, word, count in entries], sentences[:-1]


def assert_joined(corpus, frozen, sentences):
    expected = [frozen[sentence] for sentence in sentences]
    counts = Counter(token for sentence in expected for token in sentence)
    assert (corpus.words, corpus.sentences) == (counts.total(), sum(map(bool, expected)))
    assert contents(corpus) == (list(counts.items()), expected)


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "a_b", "of", "the", "x y", "stop"]), max_size=14)),
    st.integers(1, 9),
)
def test_given_phrases_join_as_in_each_sentence_at_any_block_size(sentences, batch):
    frozen = Phrases(connector_words=["of", "the"]).freeze()
    frozen.phrasegrams = dict.fromkeys(["a_b", "b_a", "a_a", "a_of_the_b", "x y_a", "a_b_a"], 99)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BATCH", batch)
        same, corpus = join_in_corpus(Reader().read(Iterated(sentences)), frozen, {"stop"})
    assert same is frozen
    assert_joined(corpus, frozen, [[t for t in tokens if t != "stop"] for tokens in sentences])


@pytest.mark.parametrize("max_tokens", [None, 50])
def test_phrases_are_learned_without_the_stop_words(monkeypatch, max_tokens):
    monkeypatch.setattr(sources, "BATCH", 97)
    monkeypatch.setattr("wordkin.corpus.reading.BATCH", 500)
    monkeypatch.setattr("wordkin.corpus.encoded._SMALLEST_SPILL", 1)
    choose = random.Random(1).choices
    pieces = [*map(str, range(300)), "new york", "hong the kong", "new_york", "the"]
    sentences = [" ".join(choose(pieces, k=length)).split() for length in range(130)]
    kept = [[token for token in sentence if token != "the"] for sentence in sentences]

    read = Reader(max_tokens=max_tokens).read(Iterated(sentences))
    assert bool(read._spilled) == bool(max_tokens)
    frozen, corpus = join_in_corpus(read, None, ["the"])
    assert {"new_york", "hong_kong"} <= frozen.phrasegrams.keys()
    assert frozen.phrasegrams == Phrases(kept).export_phrases()
    assert_joined(corpus, frozen, kept)


def test_integer_tokens_are_refused():
    with pytest.raises(CorpusError, match="only strings can be joined"):
        join_in_corpus(Reader().read(Iterated([np.arange(3)])), None)


def test_a_corpus_of_stop_words_is_refused():
    with pytest.raises(CorpusError, match="no words"):
        join_in_corpus(Reader().read(Iterated([["the"]])), None, ["the"])
