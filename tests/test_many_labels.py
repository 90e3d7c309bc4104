"""A report's time and memory grow with the labels plus the texts, and not with their product."""

import json
import math

import numpy as np
import pytest
from peaks import measured_peak

from wordkin import TextClassifier
from wordkin.classification import report_on
from wordkin.models import roc

pytestmark = pytest.mark.filterwarnings("ignore:these classes have fewer than")

LABELS = 4000


@pytest.fixture(scope="module")
def many():
    labels = [str(n % LABELS) for n in range(2 * LABELS)]
    texts = [f"k{label} a b" for label in labels]
    classifier = TextClassifier(loss="hs", vector_size=16, epochs=10, holdout=0)
    return classifier.fit(texts, labels), texts, labels


def test_curves_from_batches_are_scikit_learns_even_with_ties(monkeypatch):
    metrics = pytest.importorskip("sklearn.metrics")
    monkeypatch.setattr(roc, "_CHANCES_AT_ONCE", 50)
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 300)
    chances = (rng.random((300, 4)) + 0.3 * np.eye(4)[truth]).round(1)
    curves = roc.roc_curves(list("abcd"), truth, chances.__getitem__)
    assert [curve.label for curve in curves] == list("abc")
    for column, curve in enumerate(curves):
        given = truth == column, chances[:, column]
        assert curve.auc == pytest.approx(metrics.roc_auc_score(*given))
        false_rates, true_rates, _ = metrics.roc_curve(*given, drop_intermediate=False)
        ours = set(zip(curve.false_positive_rates, curve.true_positive_rates, strict=True))
        assert ours <= set(zip(false_rates, true_rates, strict=True))


def test_a_report_on_thousands_of_labels_is_small(many):
    classifier, texts, labels = many
    accuracy = classifier.score(texts, labels)
    with measured_peak() as peak:
        report = report_on(classifier, texts, labels)
    assert peak.bytes < LABELS * len(texts) / 2  # half a byte for each chance
    assert report.accuracy == accuracy == report.confusion.diagonal().sum() / len(texts)
    assert report.mean.recall == pytest.approx(accuracy)
    assert math.isnan(report.auc)


def test_evaluate_lists_the_cells_of_a_large_matrix(wordkin, many, tmp_path):
    classifier, texts, labels = many
    classifier.save(tmp_path / "many.wordkin")
    lines = (f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True))
    (tmp_path / "many.txt").write_text("".join(lines))
    _, printed, said = wordkin("evaluate many.wordkin many.txt --json")
    result = json.loads(printed)
    hits = sum(count for true, given, count in result["confusion_cells"] if true == given)
    assert hits / len(texts) == pytest.approx(result["accuracy"], abs=1e-6)
    assert (result["auc"], "add --auc" in said) == (None, True)
    assert json.loads(wordkin("evaluate many.wordkin many.txt --json --auc")[1])["auc"] > 0.99


def test_the_heat_map_has_the_largest_classes(many):
    pytest.importorskip("matplotlib")
    matrix = report_on(*many).plot().axes[0]
    assert matrix.get_title() == "Confusion matrix of the 1,000 largest classes"
    assert matrix.images[0].get_array().shape == (1000, 1000)
