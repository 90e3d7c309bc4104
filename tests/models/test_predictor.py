"""The likeliest labels are found without ranking them all, and rows without a slot a bucket."""

import numpy as np
import pytest
from helpers import small, topic_purity
from peaks import measured_peak

from wordkin import FastText, TextClassifier
from wordkin.layers.ngrams import MAX_BUCKETS, NGrams
from wordkin.layers.subwords import Subwords


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
def test_the_likeliest_labels_are_the_first_of_all_in_order(loss):
    texts, labels = [f"k{n % 70} a b" for n in range(210)], [n % 70 for n in range(210)]
    classifier = TextClassifier(loss=loss, vector_size=16, holdout=0, epochs=20).fit(texts, labels)
    if loss != "hs":
        outputs = classifier.model_.get_output_layer().matrix
        outputs[50:] = outputs[:20]  # ties
    predictor = classifier.get_predictor()
    chances = predictor.answer(texts, 0).chances
    order = np.argsort(-chances, axis=1, kind="stable")
    for count in 1, 2, 7, 30, 64, 65, 70:
        expected = np.take_along_axis(chances, order[:, :count], axis=1)
        for threshold in 0, 0.02:
            found, reached = predictor.answer(texts, count, threshold), expected >= threshold
            np.testing.assert_array_equal(found.chances >= threshold, reached)
            np.testing.assert_array_equal(found.chances[reached], expected[reached])
            np.testing.assert_array_equal(found.labels[reached], order[:, :count][reached])


@pytest.mark.parametrize("size", [1, 1000, 2**21, 2**21 + 1, 10**8, MAX_BUCKETS])
def test_a_bucket_finds_its_row_however_many_are_unused(size):
    rng = np.random.default_rng(0)
    crowded = rng.integers(0, min(size, 3000), 500)
    buckets = np.unique([*rng.integers(0, size, 500), *crowded]).astype(np.int32)
    index = Subwords(NGrams(bucket=size), buckets, np.zeros((len(buckets), 1))).bucket_index()
    wanted = np.concatenate([buckets, np.maximum(buckets - 1, 0), [size - 1]]).astype(np.int32)
    row_of = {bucket: row for row, bucket in enumerate(buckets.tolist())}
    assert index.rows_of(wanted).tolist() == [row_of.get(each, -1) for each in wanted.tolist()]
    assert index.first_rows.nbytes <= 2**23


def test_a_classifier_takes_no_memory_for_unused_buckets(labelled):
    def trained(bucket):
        settings = {"bucket": bucket, "word_ngrams": 1, "min_n": 2, "max_n": 3, "holdout": 0}
        classifier = TextClassifier(**settings).fit(*labelled)
        assert classifier.score(*labelled) == 1
        return classifier

    trained(999)  # compiling takes memory too
    with measured_peak() as peak:
        classifier = trained(MAX_BUCKETS)
    wv, words = classifier.model_.wv, ["oak33", "</s>"]  # only some n-grams of the first have rows
    expected = np.average(wv[words], axis=0, weights=wv.bag_sizes(words))
    np.testing.assert_allclose(classifier.get_predictor().means(["oak33"])[0], expected, atol=1e-5)
    assert peak.bytes < 50e6


def test_subwords_take_no_memory_for_unused_buckets(topics):
    small(topics, kind=FastText, bucket=999)  # compiling takes memory too
    with measured_peak() as peak:
        model = small(topics, kind=FastText, bucket=MAX_BUCKETS)
    assert topic_purity(model.wv) == 1
    assert peak.bytes < 50e6


@pytest.mark.parametrize("tokenizer", ["symbols", None])
def test_a_list_of_sentences_is_read_as_their_text(labelled, tokenizer):
    classifier = TextClassifier(tokenizer=tokenizer, holdout=0, epochs=3).fit(*labelled)
    words = [text.split() for text in labelled[0][:20]]
    expected = classifier.predict_proba(labelled[0][:20])
    sentences = [[" ".join(own[:2]), " ".join(own[2:])] for own in words]
    np.testing.assert_array_equal(classifier.predict_proba(sentences), expected)
    if tokenizer:
        capitals = [[word.upper() for word in own] for own in words]
        np.testing.assert_array_equal(classifier.predict_proba(capitals), expected)


def test_the_names_in_a_list_of_tokens_stay_whole():
    texts = [["new york", "pizza"], ["york", "new", "tea"]] * 30
    classifier = TextClassifier(holdout=0).fit(texts, ["us", "uk"] * 30)
    asked = [["new york"], ["pizza", "new york city"], ["new", "york"]]
    assert classifier.predict(asked).tolist() == ["us", "us", "uk"]
