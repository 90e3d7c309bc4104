import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import cpu_backend, small, task_of
from scipy.sparse import csr_matrix
from sklearn import metrics
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from wordkin.classification import classify, classify_texts
from wordkin.core.settings import Settings
from wordkin.errors import CorpusError, SettingsError, WordkinWarning
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "logistic_regression.py")
SURVEY_AUC = 0.758


def test_the_example_gives_the_known_result(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "report.png")])
    runpy.run_path(EXAMPLE, run_name="__main__")
    printed = capsys.readouterr().out
    assert "[[1139, 136], [391, 244]]" in printed
    assert f"accuracy 0.724  AUC {SURVEY_AUC}" in printed
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


def regression_by_the_kernel(features, answers, epochs=5):
    """The weights of a tree's root, which has "yes" on one side and every other word on the other.

    Each row of features is the frozen vector of a word, in one sentence with its answer. The
    answers' own vectors are frozen at zero, so they teach the root nothing.
    """
    rows, dimension = features.shape
    settings = Settings(
        vector_size=dimension, hs=1, negative=0, window=1, sample=0, workers=1, rate_rule="flat"
    )
    yes, no = 0, 1
    counts = np.array([4 * rows, 2 * rows, *[1] * rows])
    tree = Tree.from_counts(counts)
    (root,), (yes_bit,) = tree.paths().of(yes)
    inputs = np.vstack([np.zeros((2, dimension)), features]).astype(np.float32)
    output = OutputLayer.zeros(range(len(counts)), dimension, False, tree)
    weights = Weights(InputLayer(inputs, np.zeros(1, np.float32)), output, counts)
    sentences = np.column_stack([2 + np.arange(rows), np.where(answers, yes, no), [-1] * rows])
    ids = np.random.default_rng(0).permutation(np.tile(sentences, (epochs, 1))).ravel()
    backend = cpu_backend(task_of(settings, 2), weights, ids.astype(np.int32))
    backend.train(iter([Chunk(0, len(ids), 0.01, 0.0001, seed=0)]), 60)
    backend.store(weights)
    return (1 - 2 * yes_bit) * weights.output.node_rows[root]


def test_the_training_kernel_is_as_good_a_logistic_regression():
    features, labels = runpy.run_path(EXAMPLE)["load_survey"]()
    train, test, answers, truth = train_test_split(features, labels, test_size=0.3, random_state=42)
    scale = StandardScaler().fit(train).transform
    train, test = (np.column_stack([scale(x), np.ones(len(x))]) for x in (train, test))
    logits = test @ regression_by_the_kernel(train, answers)
    assert metrics.roc_auc_score(truth, logits) == pytest.approx(SURVEY_AUC, abs=0.01)
    assert np.mean((logits > 0) == truth) == pytest.approx(0.724, abs=0.01)


def blobs(labels, noise=0.7):
    classes, of_row = np.unique(labels, return_inverse=True)
    jitter = np.random.default_rng(0).normal(0, noise, (len(labels), len(classes)))
    return np.eye(len(classes))[of_row] + jitter


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_the_scores_are_those_of_the_held_out_rows(classes):
    labels = np.array([*classes] * 60 + ["a"] * 80)
    features = blobs(labels)
    report = classify(features, labels, stratify=False, seed=5)
    _, test, _, truth = train_test_split(features, labels, test_size=0.3, random_state=5)
    predicted, chances = report.classifier.predict(test), report.classifier.predict_proba(test)
    chances = chances[:, 1] if len(classes) == 2 else chances
    assert 0.5 < report.accuracy == metrics.accuracy_score(truth, predicted) < 1
    assert report.baseline == np.mean(truth == "a")
    assert report.auc == pytest.approx(metrics.roc_auc_score(truth, chances, multi_class="ovr"))
    means = metrics.precision_recall_fscore_support(truth, predicted, average="macro")
    assert report.mean[:3] == pytest.approx(means[:3])
    np.testing.assert_array_equal(report.confusion, metrics.confusion_matrix(truth, predicted))

    matrix, curves, _ = report.plot().axes
    assert [int(text.get_text()) for text in matrix.texts] == report.confusion.ravel().tolist()
    drawn = "b" if len(classes) == 2 else classes
    legend = {text.get_text() for text in curves.get_legend().get_texts()}
    assert legend == {f"{each} (AUC {report.classes[each].auc:.3f})" for each in drawn}


def test_held_out_rows_are_not_learned():
    noise = np.random.default_rng(0).normal(size=(200, 300))
    assert classify(noise, [0, 1] * 100).accuracy < 0.7


def test_numbered_classes_keep_their_order_and_their_scores():
    labels = ["10"] * 100 + ["2"] * 50 + ["1"] * 20
    report = classify(csr_matrix(blobs(labels, 0.01)), labels)
    assert list(report.classes) == ["1", "2", "10"]
    np.testing.assert_array_equal(report.confusion, np.diag([6, 15, 30]))
    assert [each.auc for each in report.classes.values()] == [1, 1, 1]


def test_a_class_of_one_row_is_named_and_left_out_of_the_means():
    labels = ["a", "b"] * 30 + ["lone"]
    with pytest.warns(WordkinWarning, match="fewer than 5 held-out rows.*'lone'"):
        report = classify(blobs(labels, 0.01), labels)
    assert math.isnan(report.classes["lone"].recall)
    assert report.mean == (1, 1, 1, 1, 18)


def test_labels_spelt_two_ways_get_a_warning():
    for labels in (["Good", "good", "bad"] * 30, ["1", "1.0", "0"] * 30):
        with pytest.warns(WordkinWarning, match=f"separate classes: {labels[0]!r}, {labels[1]!r}"):
            classify(blobs(labels), labels)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"labels": ["a"] * 40}, "every label is 'a'"),
        ({"labels": range(40)}, "occur only once"),
        ({"labels": [0, 1] * 19 + [1, math.nan]}, "label 40 is nan"),
        ({"labels": [0, 1] * 30}, "40 rows but 60 labels"),
        ({"labels": np.zeros((40, 2))}, "one label a row"),
        ({"features": np.full((40, 2), np.nan)}, "finite numbers"),
        ({"features": [["oak"]] * 40}, "finite numbers"),
        ({"test_size": 30}, "between 0 and 1"),
        ({"seed": -1}, "seed"),
        ({"classifier": LinearSVC()}, "predict_proba"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises((CorpusError, SettingsError), match=message):
        classify(**{"features": np.eye(40), "labels": [0, 1] * 20} | given)


def test_texts_are_classified_by_models_and_by_vectors(topics):
    model, labels = small(topics), [sentence[0][0] for sentence in topics]
    assert classify_texts(model, topics, labels).accuracy == 1
    assert classify_texts(model.wv, map(" ".join, topics), labels).accuracy == 1


def test_texts_that_the_model_cannot_read_are_not_passed_over():
    model, labels = small([["oak", "elm", "cod", "eel"]] * 9), ["tree", "fish"] * 20
    texts = ["Oak, Elm!", "Cod, Eel!"] * 20
    assert classify_texts(model, texts, labels).accuracy == 1
    with pytest.raises(CorpusError, match="no word"):
        classify_texts(model, ["ash", "ray"] * 20, labels)
    with pytest.warns(WordkinWarning, match="only 50% of the texts' tokens"):
        classify_texts(model, ["ash elm", "ray eel"] * 20, labels)
    with pytest.warns(WordkinWarning, match="1 of 40 texts have no known word"):
        report = classify_texts(model, ["ash", *texts[1:]], labels, tokenizer="words")
    assert (report.unknown_texts, model.tokenizer) == (1, None)
