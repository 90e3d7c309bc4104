"""The report of `wordkin evaluate --keep`: what `wordkin filter` would keep at each threshold."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordkin.cli.terminal import print_table, print_text
from wordkin.errors import CorpusError, warn
from wordkin.models.classifier.thresholds import (
    OperatingPoint,
    PrecisionRecallCurve,
    keep_scores,
    precision_recall_curve,
)
from wordkin.plots.thresholds import thresholds_figure
from wordkin.sources.labelled import LabelledTexts, some_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wordkin.models.classifier.predictor import Predictor

_LISTED_THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_FEW_KEPT = 50  # with fewer, one wrong text moves the precision by over 0.02


class ThresholdReport(NamedTuple):
    labels: list[Any]
    curve: PrecisionRecallCurve
    texts: int
    unknown_texts: int  # those with no known word
    wanted_precision: float | None
    chosen: OperatingPoint | None  # None also if no threshold reaches that precision

    @property
    def name(self) -> str:
        return " or ".join(map(str, self.labels))

    def _listed(self) -> list[OperatingPoint]:
        return [self.curve.at_threshold(threshold) for threshold in _LISTED_THRESHOLDS]

    def _point_as_json(self, point: OperatingPoint) -> dict[str, Any]:
        precision = point.precision if point.kept else None
        return point._asdict() | {"precision": precision, "share_kept": point.kept / self.texts}

    def as_json(self) -> dict[str, Any]:
        result = {
            "keep": self.labels,
            "true_texts": self.curve.true_count,
            "unknown_texts": self.unknown_texts,
            "thresholds": [self._point_as_json(point) for point in self._listed()],
        }
        if self.wanted_precision is None:
            return result
        chosen = self._point_as_json(self.chosen) if self.chosen else None
        return result | {"wanted_precision": self.wanted_precision, "chosen": chosen}

    def print(self) -> None:
        print_text(f"{self.curve.true_count:,} of {self.texts:,} texts have the label {self.name}")
        if self.unknown_texts:
            print_text(f"{self.unknown_texts:,} text(s) have no known word, and are never kept")
        rows = [["threshold", "precision", "recall", "kept", "share kept"]]
        for point in self._listed():
            precision = f"{point.precision:.3f}" if point.kept else "-"
            kept = [f"{point.kept:,}", f"{point.kept / self.texts:.1%}"]
            rows.append([f"{point.threshold:.2f}", precision, f"{point.recall:.3f}", *kept])
        print()
        print_table(rows)
        print()
        if self.wanted_precision is not None:
            self._print_choice(self.wanted_precision)
            print()

    def _print_choice(self, wanted: float) -> None:
        if self.chosen:
            print_text(f"For a precision of {wanted}, use {self._described(self.chosen)}")
            return
        print_text(f"No threshold reaches a precision of {wanted}.")
        if best := self.curve.best_at_recall(0):
            print_text(f"The most precise is {self._described(best)}")

    def _described(self, point: OperatingPoint) -> str:
        # The threshold has all its digits, since a rounded one may keep other texts. The precision
        # is rounded down, so that one which falls short never reads as the wanted one.
        precision = math.floor(1000 * point.hits / point.kept) / 1000
        return (
            f"--threshold {point.threshold!r}: precision {precision:.3f}, "
            f"recall {point.recall:.3f}, {point.kept:,} kept ({point.kept / self.texts:.1%})"
        )

    def plot(self) -> "Figure":
        return thresholds_figure(self.name, self.curve, self.texts, self.chosen)


def threshold_report(
    predictor: "Predictor",
    file: str,
    data: LabelledTexts,
    keep: list[str],
    precision: float | None,
) -> ThresholdReport:
    """A text is true if it has any of the labels in `keep`."""
    rows = predictor.rows_of(keep)
    labels = [predictor.labels[row] for row in rows]
    is_true = data.labels.for_each_text(lambda own: any(label in labels for label in own))
    if not is_true.any():
        raise CorpusError(
            f"{file}: no text has a label to keep ({some_of(labels)}), so there is nothing to "
            f"measure. Its labels are {some_of(data.counts())}."
        )
    if is_true.all():
        warn(
            f"{file}: every text has a label to keep, so any threshold has a precision of 1. "
            "Add texts that should be dropped."
        )

    score_parts, known_parts = [], []
    for _, answers in predictor.stream(data, 0):
        score_parts.append(keep_scores(answers.chances, rows, predictor.are_exclusive))
        known_parts.append(answers.is_known)
    scores, is_known = np.concatenate(score_parts), np.concatenate(known_parts)
    curve = precision_recall_curve(scores[is_known], is_true[is_known], int(is_true.sum()))

    chosen = None if precision is None else curve.best_at_precision(precision)
    if chosen and chosen.kept < _FEW_KEPT:
        warn(
            f"the threshold keeps only {chosen.kept} test text(s), so its precision on other "
            "texts may be much lower"
        )
    return ThresholdReport(
        labels=labels,
        curve=curve,
        texts=len(data),
        unknown_texts=int(np.count_nonzero(~is_known)),
        wanted_precision=precision,
        chosen=chosen,
    )
