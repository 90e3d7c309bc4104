"""What a threshold on a classifier's probabilities keeps, and whether they can be believed.

A text is kept if its score is at least the threshold. They are compared in the scores' own
precision, so a float32 score that is written as 0.9 reaches 0.9. This file needs only NumPy.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.errors import SettingsError

CALIBRATION_BINS = 10


def keep_scores(chances: NDArray[Any], rows: Sequence[int], are_exclusive: bool) -> Floats:
    """Each text's probability of having one of the labels in `rows`.

    `chances` has a row for each text and a column for each label. The probabilities of labels that
    exclude each other add up. Otherwise the likeliest label stands for them all.
    """
    wanted = chances[:, sorted(set(rows))]
    scores = wanted.sum(axis=1, dtype=np.float64) if are_exclusive else wanted.max(axis=1)
    # Rounding to float32 hides the order of the sum, which NumPy chooses by the batch's shape.
    return np.minimum(scores, 1).astype(np.float32)


class OperatingPoint(NamedTuple):
    """What one threshold keeps."""

    threshold: float
    kept: int
    hits: int  # the kept texts that are true
    precision: float  # NaN if no text is kept
    recall: float  # NaN if no text is true


class PrecisionRecallCurve(NamedTuple):
    """An entry for each distinct score, from the highest down."""

    thresholds: Floats | Doubles
    kept: Counts
    hits: Counts
    true_count: int

    @property
    def precisions(self) -> Doubles:
        return self.hits / self.kept

    @property
    def recalls(self) -> Doubles:
        return self.hits / (self.true_count or math.nan)

    def at_threshold(self, threshold: float) -> OperatingPoint:
        reached = int(np.count_nonzero(self.thresholds >= self.thresholds.dtype.type(threshold)))
        kept = int(self.kept[reached - 1]) if reached else 0
        hits = int(self.hits[reached - 1]) if reached else 0
        return OperatingPoint(
            threshold=threshold,
            kept=kept,
            hits=hits,
            precision=hits / kept if kept else math.nan,
            recall=hits / self.true_count if self.true_count else math.nan,
        )

    def best_at_precision(self, precision: float) -> OperatingPoint | None:
        """The point of highest recall among those with at least this precision, if there is one."""
        entries = np.flatnonzero((self.precisions >= precision) & (self.hits > 0))
        if not len(entries):
            return None
        # Of equal recalls argmax takes the first, which keeps the fewest wrong texts.
        return self._point(entries[np.argmax(self.hits[entries])])

    def best_at_recall(self, recall: float) -> OperatingPoint | None:
        """The point of highest precision among those with at least this recall, if there is one."""
        entries = np.flatnonzero((self.recalls >= recall) & (self.hits > 0))[::-1]
        if not len(entries):
            return None
        # They are reversed, so that of equal precisions argmax takes the one of highest recall.
        return self._point(entries[np.argmax(self.precisions[entries])])

    def _point(self, entry: int) -> OperatingPoint:
        """With a threshold that is short to type, and keeps the same texts as the entry's own."""
        lowest_kept = float(self.thresholds[entry])
        is_last = entry + 1 == len(self.thresholds)
        highest_dropped = -math.inf if is_last else float(self.thresholds[entry + 1])
        for decimals in range(3, 16):
            rounded_down = math.floor(lowest_kept * 10**decimals) / 10**decimals
            # It must hold whether a program compares in float32 or in float64.
            as_float32 = float(np.float32(rounded_down))
            if rounded_down <= lowest_kept and min(rounded_down, as_float32) > highest_dropped:
                return self.at_threshold(rounded_down)
        return self.at_threshold(lowest_kept)


def _paired(numbers: ArrayLike, flags: ArrayLike) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    values, marks = np.asarray(numbers), np.asarray(flags, np.bool_)
    if values.dtype != np.float32:
        values = values.astype(np.float64)
    if values.ndim != 1 or values.shape != marks.shape:
        raise SettingsError(
            "each text needs one score and one flag, but their shapes are "
            f"{values.shape} and {marks.shape}"
        )
    if not np.isfinite(values).all():
        raise SettingsError("some of the scores are NaN or infinite")
    return values, marks


def precision_recall_curve(
    scores: ArrayLike, is_true: ArrayLike, true_count: int | None = None
) -> PrecisionRecallCurve:
    """Precision and recall at every threshold.

    `true_count` is what the recall is a share of. Give it if some true texts have no score, such
    as those with no known word, which no threshold keeps.
    """
    values, marks = _paired(scores, is_true)
    scored_true = int(np.count_nonzero(marks))
    if true_count is None:
        true_count = scored_true
    elif true_count < scored_true:
        raise SettingsError(f"true_count must be at least {scored_true}, not {true_count}")
    distinct, entries, sizes = np.unique(values, return_inverse=True, return_counts=True)
    hits = np.bincount(entries[marks], minlength=len(distinct))
    return PrecisionRecallCurve(
        thresholds=distinct[::-1],
        kept=np.cumsum(sizes[::-1]),
        hits=np.cumsum(hits[::-1]),
        true_count=true_count,
    )


def calibration_error(confidences: ArrayLike, is_right: ArrayLike) -> float:
    """How far the probability of the likeliest label is, on average, from the share that is right.

    Texts go into ten bins of equal width by that probability. Each bin's gap between its mean
    probability and its accuracy counts by the bin's share of the texts. NaN if there are no texts.
    """
    values, marks = _paired(confidences, is_right)
    if not len(values):
        return math.nan
    bins = np.clip((values * CALIBRATION_BINS).astype(np.int64), 0, CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=values - marks)  # each is already times its bin's size
    return float(np.abs(gaps).sum() / len(values))
