import math
import re

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from wordkin import TextClassifier
from wordkin.errors import SettingsError
from wordkin.models.classifier.thresholds import (
    calibration_error,
    keep_scores,
    precision_recall_curve,
)

# Ties, neighbours in float32, and scores that are too small for a few decimals.
NEAR_ONE = float(np.nextafter(np.float32(1), np.float32(0)))
SCORES = st.sampled_from([0, 1e-30, 2e-30, 0.5, NEAR_ONE, 1]) | st.floats(0, 1, width=32)
TEXTS = st.lists(st.tuples(SCORES, st.booleans()), max_size=12)
SHARES = st.sampled_from([0, 0.3, 0.5, 2 / 3, 0.9, 1])


def curve_of(texts):
    return precision_recall_curve([score for score, _ in texts], [flag for _, flag in texts])


def counted(texts, threshold):
    """The texts kept, and the true ones among them."""
    flags = [flag for score, flag in texts if score >= threshold]
    return len(flags), sum(flags)


def test_the_curve_is_scikit_learns():
    from sklearn import metrics

    rng = np.random.default_rng(0)
    scores = rng.random(500).round(2)
    is_true = rng.random(500) < scores
    precisions, recalls, thresholds = metrics.precision_recall_curve(is_true, scores)
    curve = precision_recall_curve(scores, is_true)
    np.testing.assert_array_equal(curve.thresholds[::-1], thresholds)
    np.testing.assert_allclose(curve.precisions[::-1], precisions[:-1])
    np.testing.assert_allclose(curve.recalls[::-1], recalls[:-1])


@given(TEXTS, SHARES)
def test_no_threshold_has_more_recall_at_the_precision(texts, precision):
    counts = [counted(texts, score) for score, _ in texts]
    good = [(kept, hits) for kept, hits in counts if hits and hits / kept >= precision]
    point = curve_of(texts).best_at_precision(precision)
    assert (point is None) == (not good)
    if point:
        best = max(good, key=lambda count: (count[1], -count[0]))
        assert (point.kept, point.hits) == counted(texts, point.threshold) == best


@given(TEXTS, SHARES)
def test_no_threshold_has_more_precision_at_the_recall(texts, recall):
    true = sum(flag for _, flag in texts)
    counts = [counted(texts, score) for score, _ in texts]
    good = [(kept, hits) for kept, hits in counts if hits and hits / true >= recall]
    point = curve_of(texts).best_at_recall(recall)
    assert (point is None) == (not good)
    if point:
        best = max(good, key=lambda count: (count[1] / count[0], count[1]))
        assert (point.kept, point.hits) == counted(texts, point.threshold) == best


@pytest.mark.parametrize(
    ("kept", "dropped", "threshold"),
    [(0.87654, 0.1, 0.876), (0.87654, 0.876, 0.8765), (1, NEAR_ONE, 1), (2e-30, 1e-30, 2e-30)],
)
def test_a_threshold_has_only_the_decimals_that_it_needs(kept, dropped, threshold):
    curve = precision_recall_curve([kept, dropped], [True, False])
    assert curve.best_at_precision(1) == (threshold, 1, 1, 1, 1)


def test_a_threshold_also_holds_in_float32():
    scores = np.float32([0.90041, 0.9])  # the second is just under 0.9, and equal to it in float32
    threshold = precision_recall_curve(scores, [True, False]).best_at_precision(1).threshold
    assert (scores >= np.float32(threshold)).tolist() == [True, False]


def test_true_texts_with_no_score_lower_the_recall():
    curve = precision_recall_curve([0.9, 0.6, 0.2], [True, False, True], true_count=4)
    assert curve.at_threshold(0.6) == (0.6, 2, 1, 0.5, 0.25)
    assert curve.best_at_recall(0.75) is None
    nothing = curve.at_threshold(0.95)
    assert (nothing.kept, nothing.recall, math.isnan(nothing.precision)) == (0, 0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0.5], [True, False]), "one score and one flag"),
        (([math.nan], [True]), "NaN"),
        (([0.5], [True], 0), "true_count must be at least 1"),
    ],
)
def test_scores_that_make_no_curve_are_refused(arguments, cause):
    with pytest.raises(SettingsError, match=cause):
        precision_recall_curve(*arguments)


def test_exclusive_labels_add_up_and_others_do_not():
    chances = np.float32([[0.25, 0.125, 0.5], [0.75, 0, 0.2500001]])
    assert keep_scores(chances, [2, 0, 2], are_exclusive=True).tolist() == [0.75, 1]
    assert keep_scores(chances, [2, 0], are_exclusive=False).tolist() == [0.5, 0.75]


def test_a_score_that_is_written_as_the_threshold_reaches_it():
    scores = keep_scores(np.float32([[0.9]]), [0], are_exclusive=True)  # it is 0.89999998
    assert precision_recall_curve(scores, [True]).at_threshold(np.float64(0.9)).kept == 1


def test_gaps_cancel_within_a_bin_and_not_between_bins():
    # From 0.9 to 1: a mean of 0.96, with half right. From 0.6 to 0.7: 0.64, with all right.
    error = calibration_error([0.92, 1, 0.64], [True, False, True])
    assert error == pytest.approx(2 / 3 * 0.46 + 1 / 3 * 0.36)
    assert calibration_error([0.75] * 4, [True, True, True, False]) == 0
    assert math.isnan(calibration_error([], []))


def test_the_manuals_program(labelled):
    page = (ROOT / "docs" / "thresholds.md").read_text("utf-8")
    texts, labels = labelled[0], ["hq" if label == "oak" else "lq" for label in labelled[1]]
    classifier = TextClassifier(holdout=0).fit(texts, labels)
    names = {"classifier": classifier, "texts": [*texts, "zzz"], "labels": [*labels, "hq"]}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["curve"].best_at_precision(0.95)[1:] == (100, 100, 1, 100 / 101)
