"""How often a classifier's likeliest labels are the right ones."""

import math
from collections import Counter
from typing import Any, NamedTuple

from wordkin.models.predictor import Predictor
from wordkin.sources.labelled import LabelledTexts


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


class LabelScores(NamedTuple):
    """Counts for each label, over some texts that each got their `topn` likeliest labels."""

    texts: int
    topn: int
    true: Counter[Any]
    given: Counter[Any]
    hits: Counter[Any]

    @property
    def precision(self) -> float:
        """The share of the given labels that are right. With one label a text, the accuracy."""
        return _share(self.hits.total(), self.given.total())

    @property
    def recall(self) -> float:
        """The share of the true labels that were given."""
        return _share(self.hits.total(), self.true.total())

    def of_label(self, label: Any) -> tuple[float, float, float]:
        """Its precision, recall and F1."""
        hits, given, true = self.hits[label], self.given[label], self.true[label]
        return _share(hits, given), _share(hits, true), _share(2 * hits, given + true)

    def __str__(self) -> str:
        at = f"at {self.topn}"
        scores = f"precision {at} {self.precision:.3f}, recall {at} {self.recall:.3f}"
        return f"{self.texts:,} texts: {scores}"


def score_labels(
    predictor: Predictor, data: LabelledTexts, topn: int = 1, threshold: float = 0.0
) -> LabelScores:
    scores = LabelScores(len(data.texts), topn, data.counts(), Counter(), Counter())
    true_labels = iter(data.labels)
    for _, (rows, chances, _) in predictor.stream(data.texts, topn, threshold):
        for best, reached in zip(rows, chances >= threshold, strict=True):
            own, given = (
                next(true_labels),
                [predictor.labels[row] for row in best[reached].tolist()],
            )
            scores.given.update(given)
            scores.hits.update(label for label in given if label in own)
    return scores
