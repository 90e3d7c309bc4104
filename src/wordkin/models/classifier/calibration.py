"""Making a classifier's probabilities mean what they say, by one *temperature*.

A classifier learns its texts almost by heart, so it is too sure of new ones, or after a short run
not sure enough. Dividing all logits by one number mends that. The number is the one under which
texts that it has not seen get their own labels with the highest likelihood.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.models.classifier.predictor import Predictor
from wordkin.sources.labelled import LabelledTexts, batched

MOST_CHANCES, FEWEST_TEXTS = 2_000_000, 200  # texts times labels, which each try works out
# The temperature's logarithm moves by these steps, so it ends between 1/12 and 12.
STEPS = (1.28, 0.64, 0.32, 0.16, 0.08, 0.04, 0.02)
# The logarithm is expected within so much of 0. A few texts that all happen to be labelled rightly
# would otherwise make the classifier certain of everything.
SPREAD = 0.5
_LEAST_CHANCE = 1e-7  # in float32, 1 minus anything smaller is 1


def _loss(chances: Floats, is_own: NDArray[np.bool_], are_exclusive: bool) -> float:
    if are_exclusive:
        of_outcomes = np.maximum(chances[is_own], np.finfo(np.float32).tiny)
    else:
        of_outcomes = np.maximum(np.where(is_own, chances, 1 - chances), _LEAST_CHANCE)
    return -float(np.log(of_outcomes).sum(dtype=np.float64))


def fit_temperature(predictor: Predictor, held_out: LabelledTexts) -> float:
    most = max(MOST_CHANCES // len(predictor.labels), FEWEST_TEXTS)
    data = held_out.only(np.random.default_rng(0).permutation(len(held_out)) < most)
    is_own = data.labels.as_flags(predictor.labels)
    batches = list(map(predictor.spell, batched(data)))

    def loss_at(logarithm: float) -> float:
        tried = predictor.at_temperature(math.exp(logarithm))
        chances = np.concatenate([tried.answer_spelt(lines, 0).chances for lines in batches])
        return _loss(chances, is_own, predictor.are_exclusive) + (logarithm / SPREAD) ** 2 / 2

    least_loss, best = loss_at(0.0), 0.0
    for step in STEPS:
        tries = [(loss_at(logarithm), logarithm) for logarithm in (best - step, best + step)]
        least_loss, best = min((least_loss, best), *tries)
    return math.exp(best)
