"""How often a classifier's likeliest labels are the right ones."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from wordkin.sources.labelled import LabelledTexts

if TYPE_CHECKING:  # it imports Numba, which takes a second
    from wordkin.models.classifier.predictor import Predictor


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
    predictor: "Predictor", data: LabelledTexts, topn: int = 1, threshold: float = 0.0
) -> LabelScores:
    scores = LabelScores(len(data), topn, data.counts(), given=Counter(), hits=Counter())
    true_labels = iter(data.labels)
    for _, answers in predictor.stream(data, topn, threshold):
        for best, is_given in zip(answers.labels, answers.chances >= threshold, strict=True):
            own = next(true_labels)
            given = [predictor.labels[row] for row in best[is_given].tolist()]
            scores.given.update(given)
            scores.hits.update(label for label in given if label in own)
    return scores
