"""Raw text finds its words in a model of cleaned text, and a string is no list of words."""

import json

import numpy as np
import pytest
from helpers import small

from wordkin import Doc2Vec, FastText, KeyedVectors, TaggedDocument
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import SettingsError
from wordkin.vectors.raw_text import TextReader

LOWER = "where is paris oil price opec don't c c++ c# 3 5 u.s. café"
SENTENCES = [["where", "is", "paris"], ["opec", "cuts", "crude", "oil", "output"]] * 50


def vectors_of(words):
    vectors = KeyedVectors(2)
    vectors.add_vectors(words.split(), np.ones((len(words.split()), 2)))
    return vectors


@pytest.mark.parametrize(
    ("vocabulary", "text", "expected"),
    [
        (LOWER, "Where is Paris?", "where is paris"),
        (LOWER, "«PARIS», (oil-price)...", "paris oil price"),
        (LOWER, "OPEC's Don’t", "opec s don't"),
        (LOWER, "C++, C#; C. U.S.", "c++ c# c u.s."),
        (LOWER, "3.5 Zürich! ? ＯＩＬ CAFE\u0301", "3.5 zürich ? oil café"),
        (
            "Bush bush Paris US us",
            "Bush bush, Bush, PARIS paris US.",
            "Bush bush Bush Paris Paris US",
        ),
        ("oak oak, Oak", "oak, Oak Elm,", "oak, Oak Elm"),
    ],
)
def test_an_unknown_token_is_changed_as_little_as_makes_it_known(vocabulary, text, expected):
    assert TextReader(vectors_of(vocabulary), TextPipeline()).tokens(text) == expected.split()


def test_ids_are_never_respelt():
    vectors = vectors_of("12 sku-7")
    vectors.keys_are_ids = True
    assert TextReader(vectors, TextPipeline()).words_used("SKU-7 sku-12").known == []


@pytest.mark.parametrize(
    "options", [{}, {"kind": FastText, "bucket": 1000}], ids=["words", "ngrams"]
)
def test_a_string_is_tried_again_and_a_list_is_exact(options):
    model = small(SENTENCES, **options)
    found = model.embed("Where is Paris?")
    np.testing.assert_allclose(found, model.wv[SENTENCES[0]].mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(model.embed([["WHERE", "is"]])[0], model.wv["is"])


def test_the_new_spellings_meet_the_stop_words_and_phrases(topics):
    sentences = [
        [*words, *["the", "new", "york"][: 3 * (n % 20 == 0)]] for n, words in enumerate(topics)
    ]
    model = small(sentences, phrases=True, stopwords=["the"], epochs=1)
    used = TextReader(model.wv, model.text_pipeline).words_used("The New York, 0_1 Oak")
    assert (used.known, str(used)) == (["new_york", "0_1"], "Used 2 of 3 words; unknown: 'oak'")


def test_a_headline_finds_its_documents_and_the_command_counts_its_words(wordkin):
    documents = [TaggedDocument(words, [n]) for n, words in enumerate(SENTENCES)]
    model, headline = small(documents, kind=Doc2Vec, dm=0, epochs=30), "OPEC Cuts Crude Oil Output"
    np.testing.assert_array_equal(model.infer_vector(headline), model.infer_vector(SENTENCES[1]))
    model.save("model")
    answer = json.loads(wordkin(f"similar model --text '{headline} Again' --json")[1])
    assert (answer["used"], answer["unknown"]) == (SENTENCES[1], ["again"])
    assert {found["tag"] % 2 for found in answer["results"]} == {1}
    assert "Used 5 of 6 words" in wordkin(f"similar model --text '{headline} Again'")[1]


@pytest.mark.parametrize(
    "call",
    [
        lambda wv, text: wv.get_mean_vector(text),
        lambda wv, text: wv.n_similarity(["oak"], text),
        lambda wv, text: wv.n_similarity(text, ["oak"]),
        lambda wv, text: wv.wmdistance(["oak"], text),
        lambda wv, text: wv.wmdistance(text, ["oak"]),
        lambda wv, text: wv.doesnt_match(text),
        lambda wv, text: wv.rank_by_centrality(text),
        lambda wv, text: wv.most_similar_to_given("oak", text),
        lambda wv, text: wv.distances("oak", text),
        lambda wv, text: wv.vectors_for_all(text),
    ],
)
def test_a_string_is_not_taken_letter_by_letter(call):
    with pytest.raises(SettingsError, match=r"such as \['oak', 'tree'\]"):
        call(vectors_of("oak tree o a k t r e"), "oak tree")
