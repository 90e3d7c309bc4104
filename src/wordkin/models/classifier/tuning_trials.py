"""The runs that tuning makes: which texts each learns from, what it scores, and what it costs."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.errors import CorpusError, TrainingError, WordkinWarning
from wordkin.models.classifier.estimator import TextClassifier
from wordkin.models.classifier.held_out import FEWEST_HELD, MOST_HELD, choose_held_out
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.predictor import Predictor
from wordkin.models.classifier.tuning_metrics import Measurement, Metric, measure
from wordkin.sources.labelled import LabelledTexts
from wordkin.training.checkpoints import DEFAULT_INTERVAL
from wordkin.training.deadline import time_limit
from wordkin.vectors import KeyedVectors

FOLDS = 5
WARM_UP_TEXTS = 100
_OF_A_TRIAL = {"checkpoint": None, "checkpoint_every": DEFAULT_INTERVAL, "verbose": 0}


class Fold(NamedTuple):
    training: LabelledTexts
    validation: LabelledTexts


class FoldResult(NamedTuple):
    measurement: Measurement
    seconds: float  # of training and scoring
    seconds_a_text: float  # of training alone


@contextmanager
def _without_warnings() -> Iterator[None]:
    """The last training gives them all."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WordkinWarning)
        yield


class _Learner(TextClassifier):
    """The steps of `fit`, without its held-out scores and its checks of the result."""

    def start(self) -> KeyedVectors | None:
        return self._start()

    def weighted(self, data: LabelledTexts, sample_weight: ArrayLike | None) -> LabelledTexts:
        return self._weighted(data, sample_weight, known=())

    def untrained(self, data: LabelledTexts) -> LabelModel:
        return self._new_model(data, self._start())

    def trained(self, data: LabelledTexts) -> LabelModel:
        model = self.untrained(data)
        self._train(model, data, self._new_run(self._start()))
        self._weigh(model)
        return model


def random_part(data: LabelledTexts, count: int) -> LabelledTexts:
    if count >= len(data):
        return data
    is_kept = np.zeros(len(data), bool)
    is_kept[np.random.default_rng(0).choice(len(data), count, replace=False)] = True
    return data.only(is_kept)


def _in_memory(data: LabelledTexts) -> LabelledTexts:
    """Each pass over a part of a file's texts would take as long as one over all of them."""
    return replace(data, texts=list(data.texts))


class TrialRunner:
    """Trains with the user's arguments, and some settings in the place of theirs."""

    def __init__(
        self, arguments: dict[str, Any], data: LabelledTexts, sample_weight: ArrayLike | None
    ) -> None:
        self._arguments: dict[str, Any] = arguments | _OF_A_TRIAL
        self.start = self._arguments["init"] = self._learner({}).start()  # a file is read once
        with _without_warnings():
            weighted = self._learner({}).weighted(data, sample_weight)
        # Any part of the texts then gives a model with all the labels.
        self._data = replace(weighted, classes=sorted(data.counts()))
        self._few_texts = _in_memory(random_part(self._data, WARM_UP_TEXTS))
        self._blank = self._learner({}).untrained(data)  # it refuses bad settings
        self.seed = self._arguments["seed"] = self._blank.settings.seed
        self.vector_size = self._blank.settings.vector_size

    def _learner(self, settings: dict[str, Any]) -> _Learner:
        return _Learner(**self._arguments | settings)

    # Timing

    def warm_up(self, settings: dict[str, Any]) -> None:
        """Load or compile the kernels, so that no run's time includes that."""
        learner = self._learner(settings | {"epochs": 1, "min_count": 1})
        with _without_warnings(), suppress(CorpusError, TrainingError):
            Predictor(learner.trained(self._few_texts)).answer(self._few_texts.first_texts(1), 1)

    def seconds_for(self, settings: dict[str, Any], texts: int, limit: float) -> float:
        """How long training on so many of the texts takes. Past `limit` it raises TimeoutError."""
        part = random_part(self._data, texts)
        if part is not self._data:
            part = _in_memory(part)
        learner = self._learner(settings | {"min_count": 1})  # in a few texts, all words are rare
        started = time.monotonic()
        with _without_warnings(), suppress(CorpusError, TrainingError), time_limit(limit):
            learner.trained(part)
        return time.monotonic() - started

    # Validation

    def folds(self, validation: LabelledTexts | None, share: float) -> list[Fold]:
        """They are made from this share of the texts, and from none that `fit` will hold out."""
        data = self._data.only(~self._held_out(self._data, self._arguments["holdout"]))
        data = random_part(data, round(share * len(data)))
        if validation is not None:
            return [Fold(data, validation)]

        folds: list[Fold] = []
        is_unused = np.ones(len(data), bool)
        while len(folds) < FOLDS and np.count_nonzero(~is_unused) < MOST_HELD:
            is_in_fold, folds_left = is_unused.copy(), FOLDS - len(folds)
            if folds_left > 1:
                is_in_fold[is_unused] = self._held_out(data.only(is_unused), 1 / folds_left)
            if not is_in_fold.any():
                break
            folds.append(Fold(data.only(~is_in_fold), data.only(is_in_fold)))
            is_unused &= ~is_in_fold
        if not folds:
            raise CorpusError(
                f"tuning needs {FOLDS * FEWEST_HELD} different texts beside the held-out ones, to "
                "validate on. Add texts, give some with validation=, or train without tuning."
            )
        return folds

    def _held_out(self, data: LabelledTexts, share: float) -> NDArray[np.bool_]:
        return choose_held_out(self._blank, data, share)

    def run(self, settings: dict[str, Any], fold: Fold, metric: Metric, limit: float) -> FoldResult:
        """Training raises TimeoutError after `limit` seconds."""
        started = time.monotonic()
        with _without_warnings(), time_limit(limit):
            model = self._learner(settings).trained(fold.training)
        training_seconds = time.monotonic() - started
        answers = Predictor(model).answer_all(fold.validation.texts, metric.topn)
        measurement = measure(
            metric, model.labels, answers.labels, answers.chances, truth=fold.validation
        )
        return FoldResult(
            measurement,
            seconds=time.monotonic() - started,
            seconds_a_text=training_seconds / len(fold.training),
        )
