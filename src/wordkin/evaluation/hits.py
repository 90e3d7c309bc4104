"""Scoring a model's recommendations by whether they hold the items that came next."""

import math
from collections.abc import Iterable

import numpy as np

from wordkin.errors import SettingsError
from wordkin.evaluation.histories import Cases
from wordkin.models.holdout import HitScores, HoldoutReport
from wordkin.models.recommending import Recommendations, Recommender
from wordkin.models.word2vec import Word2Vec


def hit_scores(recommended: Iterable[Recommendations], cases: Cases, catalogue: int) -> HitScores:
    """`recommended` has a list for each case, and `catalogue` is the number of distinct items."""
    gains = []
    shown = set()
    for recommendations, answer in zip(recommended, cases.answers(), strict=True):
        items = [item for item, _ in recommendations]
        shown.update(items)
        if answer in items:
            place = 1 + items.index(answer)
            gains.append(1 / math.log2(1 + place))
        else:
            gains.append(0.0)
    return HitScores(
        hit_rate=float(np.count_nonzero(gains) / len(gains)),
        ndcg=float(np.mean(gains)),
        coverage=len(shown) / catalogue,
    )


def report_on(model: Word2Vec, cases: Cases, catalogue: int, topn: int = 10) -> HoldoutReport:
    if topn < 1:
        raise SettingsError(f"topn must be at least 1, not {topn}")
    recommender = Recommender(model, topn)
    known = model.wv.key_to_index
    is_unreachable = [
        answer not in known or answer in history
        for history, answer in zip(cases.histories(), cases.answers(), strict=True)
    ]
    return HoldoutReport(
        model=hit_scores(recommender.answers(cases.histories()), cases, catalogue),
        popular=hit_scores(map(recommender.popular, cases.histories()), cases, catalogue),
        topn=topn,
        cases=len(is_unreachable),
        unreachable=float(np.mean(is_unreachable)),
    )
