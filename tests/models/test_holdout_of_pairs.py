"""Held-out scores on logs whose sequences are very short."""

import pandas as pd
import pytest

from wordkin import EventLog, evaluate_recommendations, tune_recommendations
from wordkin.errors import NoPairsError

SMALL = {"vector_size": 16, "workers": 1, "sg": 1, "sample": 0, "epochs": 10}


def runs(length):
    return [[(user + step) % 50 for step in range(length)] for user in range(1000)]


def test_of_pairs_only_some_are_asked_about():
    report = evaluate_recommendations(runs(2), topn=2, **SMALL)
    assert (report.cases, report.model.hit_rate) == (200, 1)


def test_triples_can_be_tuned_beside_a_holdout():
    tuning = tune_recommendations(runs(3), "last", window=2, **SMALL)
    assert tuning.report.cases == 1000
    assert tuning.report.model.hit_rate > 0.9


def test_a_split_that_leaves_no_pairs_is_named():
    rows = [
        (user, item, time) for user, pair in enumerate(runs(2)) for time, item in enumerate(pair)
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    log = EventLog(frame, item="item", group_by="user", order_by="time")
    with pytest.raises(NoPairsError, match=r"1,000 of 2,000 events are held out.*hold less out"):
        evaluate_recommendations(log, 0.4, **SMALL)


def test_items_that_the_split_leaves_too_rare_are_named():
    log = [["a", "b"]] * 5
    with pytest.raises(NoPairsError, match=r"1 of 10 events are held out.*lower min_count="):
        evaluate_recommendations(log, **SMALL)
    assert evaluate_recommendations(log, min_count=4, **SMALL).cases == 1
