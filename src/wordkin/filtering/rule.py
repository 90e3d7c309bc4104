"""Which texts pass."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.filtering.settings import FilterSettings
from wordkin.models.classifier.thresholds import keep_scores

if TYPE_CHECKING:
    from wordkin.models.classifier import TextClassifier


class Verdicts(NamedTuple):
    """One value for each text."""

    scores: Floats  # NaN for a text with no known word
    passes: NDArray[np.bool_]


class KeepRule:
    def __init__(self, classifier: "TextClassifier", settings: FilterSettings) -> None:
        self._classifier, self._settings = classifier, settings
        self._predictor = classifier.get_predictor().among(settings.among or None)
        self._kept_rows = sorted(self._predictor.rows_of(settings.keep))
        self._is_kept = np.isin(range(len(self._predictor.labels)), self._kept_rows)
        # The labels in the model's own spelling, however they were typed.
        labels = [str(label) for label in self._predictor.labels]
        self.kept_labels = sorted(labels[row] for row in self._kept_rows)
        self.chosen_labels = sorted(labels) if settings.among else []

    def __reduce__(self) -> tuple[Any, ...]:
        """For a spawned worker. A mapped classifier travels as the name of its file."""
        return KeepRule, (self._classifier, self._settings)

    def judge(self, texts: Sequence[Any]) -> Verdicts:
        _, chances, is_known = self._predictor.answer(texts, 0)
        scores = keep_scores(chances, self._kept_rows, self._predictor.are_exclusive)
        if self._settings.threshold is None:
            passes = self._is_kept[chances.argmax(axis=1)]
        else:
            # In the scores' own precision, so that a score written as 0.9 reaches 0.9.
            passes = scores >= np.float32(self._settings.threshold)
        scores[~is_known] = np.nan
        return Verdicts(scores, passes & is_known)
