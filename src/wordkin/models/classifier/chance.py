"""Whether a classifier has learned anything from its own training texts."""

import math
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Doubles, Key
from wordkin.errors import TrainingError, warn
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.predictor import Predictor
from wordkin.sources.labelled import LabelledTexts

SAMPLE = 1000  # texts
LOSS_GAIN = 0.02  # the least share by which a trained model's loss lies under a guess's
_TINY = 1e-30


def _sample_of(data: LabelledTexts) -> tuple[LabelledTexts, Doubles]:
    """Some texts of every label, however rare, with shares that make them stand for all."""
    weights = data.get_weights()
    if len(data) <= SAMPLE:
        return data, weights / weights.sum()
    counts = data.counts()

    def rarity(labels: list[Key]) -> float:
        return 1 / max(min((counts[label] for label in labels), default=1), 1)

    chances = data.labels.for_each_text(rarity)
    chances[weights == 0] = 0
    chances /= chances.sum()
    draws = np.random.default_rng(0).choice(len(data), SAMPLE, p=chances)
    drawn, times = np.unique(draws, return_counts=True)
    shares = times * weights[drawn] / chances[drawn]
    is_drawn = np.zeros(len(data), bool)
    is_drawn[drawn] = True
    return data.only(is_drawn), shares / shares.sum()


class Learned(NamedTuple):
    """In what a classifier does better than a guess from how common the labels are."""

    order: bool  # the right labels come first
    probabilities: bool


def what_is_learned(model: LabelModel, data: LabelledTexts) -> Learned:
    """Either may be learned without the other.

    A short run has the right labels first, with weak probabilities. A rare label may never come
    first, and yet have telling probabilities.
    """
    sample, shares = _sample_of(data)
    is_own = sample.labels.as_flags(model.labels)
    base_rates = np.array([shares[column].sum() for column in is_own.T])
    is_undecided = (base_rates > 0) & ~np.isclose(base_rates, 1)
    if not is_undecided.any():  # the texts all have the same labels
        return Learned(order=True, probabilities=True)

    chances = Predictor(model).answer_all(sample.texts, 0).chances
    accuracy = shares[is_own[np.arange(len(shares)), chances.argmax(axis=1)]].sum()
    halfway_from_a_guess = (1 + base_rates.max()) / 2
    has_order = accuracy >= halfway_from_a_guess or math.isclose(accuracy, halfway_from_a_guess)
    texts, labels = np.nonzero(is_own)
    # The loss of the chances of the texts' own labels, against that of the labels' shares.
    of_own = chances[texts, labels] / np.maximum(chances.sum(axis=1), _TINY)[texts]
    loss = -shares[texts] @ np.log(np.maximum(of_own, _TINY))
    guess_loss = -shares[texts] @ np.log(np.maximum(base_rates[labels] / base_rates.sum(), _TINY))
    return Learned(order=bool(has_order), probabilities=bool(loss <= (1 - LOSS_GAIN) * guess_loss))


def check_learned(model: LabelModel, data: LabelledTexts, is_schedule_given: bool) -> None:
    learned, settings = what_is_learned(model, data), model.settings
    if learned.probabilities:
        return
    # A program that gives fastText's rule and settings expects its result.
    is_as_fasttext = settings.rate_rule == "flat" and is_schedule_given
    if learned.order:
        if is_as_fasttext:
            warn(
                "the classifier has learned almost nothing: its probabilities are no better "
                f"than a guess's. Give it more than epochs={settings.epochs} and "
                f"alpha={settings.alpha:g}, or more texts."
            )
        return
    message = (
        "the classifier has learned nothing: on its own training texts it does no better "
        "than a guess from how common the labels are. Check that the texts differ between "
        f"the labels. If they do, give it more than epochs={settings.epochs}, or another rate "
        f"than alpha={settings.alpha:g}."
    )
    if not is_as_fasttext:
        raise TrainingError(message)
    warn(message)
