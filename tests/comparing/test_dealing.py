import numpy as np
import pytest
from helpers import planted_side

from wordkin.comparing.dealing import deal, keep_chances
from wordkin.comparing.sides import PASSAGE_LENGTH, read_sides
from wordkin.comparing.spread import effective_documents
from wordkin.comparing.texts import side_documents
from wordkin.core.settings import Settings
from wordkin.corpus.pipeline import TextPipeline


def read(first, second):
    documents = [*side_documents(first, "a", "utf-8"), *side_documents(second, "b", "utf-8")]
    return read_sides(documents, ["a", "b"], TextPipeline.from_options("words"), Settings())


def documents_of(side, passages):
    return set(side.documents[np.searchsorted(side.passages.starts, passages.starts)].tolist())


def test_no_document_is_in_both_halves_and_all_halves_are_equally_large():
    _, sides = read(planted_side(0, 0), planted_side(1, 0, documents=200))
    for side, documents in zip(sides, (20, 20), strict=True):
        halves = [deal(side, size=12_000, seed=[1], half=half) for half in range(2)]
        first, second = (documents_of(side, half) for half in halves)
        assert (len(first), len(second), first & second) == (documents, documents, set())
        assert [half.lengths.sum() for half in halves] == [12_000, 12_000]
        assert (np.diff(halves[0].starts) < 0).mean() > 0.4  # shuffled
    assert documents_of(side, deal(side, size=12_000, seed=[2], half=0)) != first


def test_a_long_line_is_cut_into_passages_that_lose_no_word():
    texts = [text.replace("\n", " ") for text in planted_side(0, 0)]
    words, (side, _) = read(texts, texts)
    assert side.passages.lengths.tolist() == [PASSAGE_LENGTH, 600 - PASSAGE_LENGTH] * 40
    ids = np.concatenate(list(side.passages.blocks()))
    assert [words[at] for at in ids if at >= 0] == " ".join(texts).split()


def test_a_word_is_thinned_where_it_is_much_more_common():
    counts = np.array([[600, 100, 300], [100, 600, 300]])
    chances = keep_chances(counts, is_compared=np.array([True, False, True]))
    assert np.minimum(chances, 1).tolist() == [[pytest.approx(0.25), 1, 1], [1, 1, 1]]


def test_a_word_is_spread_over_the_documents_that_share_it(monkeypatch):
    monkeypatch.setattr("wordkin.comparing.spread._PASSAGES_AT_ONCE", 100)
    texts = planted_side(0, 0), planted_side(1, 0)
    words, sides = read(*texts)
    counts = np.array([text.split().count("mouse") for side in texts for text in side])
    expected = counts.sum() ** 2 / np.square(counts).sum()
    assert effective_documents(sides)[words.index("mouse")] == pytest.approx(expected)
