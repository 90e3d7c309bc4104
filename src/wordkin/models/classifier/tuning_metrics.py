"""The scores that tuning can raise, and how uncertain the difference of two of them is.

The metrics have fastText's names, and count as it does: over each text's `topn` likeliest labels.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Doubles, Ids, Key
from wordkin.errors import SettingsError
from wordkin.models.classifier.thresholds import precision_recall_curve
from wordkin.sources.label_names import find_label
from wordkin.sources.labelled import LabelledTexts, some_of

GROUPS = 20  # of the validation texts, for the jackknife

_METRIC = re.compile(
    r"(?P<macro>macroF1)"
    r"|(?:f1|(?P<curve>precisionAtRecall|recallAtPrecision):(?P<percent>\d+\.?\d*)%?)"
    r"(?::(?P<label>.+))?",
    re.IGNORECASE,
)


class Metric(NamedTuple):
    kind: str  # "f1", "macrof1", "precisionatrecall" or "recallatprecision"
    level: float  # the recall or the precision that must be reached
    label: Key | None  # the only one that counts
    topn: int


def parse_metric(name: str, topn: int, labels: Sequence[Key], prefix: str) -> Metric:
    """`name` is such as "f1:spam" or "precisionAtRecall:30". A `topn` of -1 means all labels."""
    found = _METRIC.fullmatch(name) if isinstance(name, str) else None
    if found is None or float(found["percent"] or 0) > 100:
        raise SettingsError(
            f"metric={name!r} is unknown. Give f1, macroF1, precisionAtRecall:N or "
            "recallAtPrecision:N, with N from 0 to 100. All but macroF1 may end in :LABEL."
        )
    if not isinstance(topn, int | np.integer) or (topn < 1 and topn != -1):
        raise SettingsError(f"topn={topn!r} is out of range: give 1 or more, or -1 for all labels")
    label = None
    if found["label"] is not None:
        place = find_label(found["label"], labels, prefix)
        if place is None:
            raise SettingsError(
                f"metric={name!r} names a label that no training text has. They have "
                f"{some_of(labels)}."
            )
        label = labels[place]
    if 0 < float(found["percent"] or 0) < 1:
        raise SettingsError(f"metric={name!r} takes a percentage: write 95, and not 0.95")
    return Metric(
        kind=(found["macro"] or found["curve"] or "f1").lower(),
        level=float(found["percent"] or 0) / 100,
        label=label,
        topn=len(labels) if topn == -1 else int(topn),
    )


class _Given(NamedTuple):
    """The labels that a classifier gave, with an entry for each."""

    rows: Ids
    chances: Doubles
    is_hit: NDArray[np.bool_]

    def only(self, is_kept: NDArray[np.bool_]) -> "_Given":
        return _Given(self.rows[is_kept], self.chances[is_kept], self.is_hit[is_kept])


class Measurement(NamedTuple):
    score: float
    partial_scores: Doubles  # each without one group of the texts


def measure(
    metric: Metric,
    labels: Sequence[Key],
    rows: Ids,
    chances: NDArray[np.floating],
    truth: LabelledTexts,
) -> Measurement:
    """Text t of `truth` was given the `labels` in `rows[t]`, with the chances in `chances[t]`."""
    row_of = {label: row for row, label in enumerate(labels)}
    for label in truth.counts():  # one that the model lacks counts as missed
        row_of.setdefault(label, len(row_of))
    pairs = [(text, row_of[label]) for text, own in enumerate(truth.labels) for label in own]
    true_texts, true_rows = np.array(pairs).T

    given_texts = np.arange(len(rows)).repeat(rows.shape[1])
    is_hit = np.isin(given_texts * len(row_of) + rows.ravel(), true_texts * len(row_of) + true_rows)
    given = _Given(rows.ravel(), chances.ravel().astype(np.float64), is_hit)
    if metric.label is not None:
        row = row_of[metric.label]
        given_texts, given = given_texts[given.rows == row], given.only(given.rows == row)
        true_texts, true_rows = true_texts[true_rows == row], true_rows[true_rows == row]

    given_groups, true_groups = given_texts % GROUPS, true_texts % GROUPS
    partial_scores = [
        _score(metric, given.only(given_groups != group), true_rows[true_groups != group])
        for group in range(GROUPS)
    ]
    return Measurement(_score(metric, given, true_rows), np.array(partial_scores))


def _score(metric: Metric, given: _Given, true_rows: Ids) -> float:
    if not given.is_hit.any():
        return 0.0
    if metric.kind == "f1":
        return 2 * int(given.is_hit.sum()) / (len(given.rows) + len(true_rows))
    if metric.kind == "macrof1":
        sizes = np.bincount(np.concatenate([given.rows, true_rows]))
        hits = np.bincount(given.rows[given.is_hit], minlength=len(sizes))
        present = np.unique(true_rows)
        return float(np.mean(2 * hits[present] / sizes[present]))
    curve = precision_recall_curve(given.chances, given.is_hit, true_count=len(true_rows))
    if metric.kind == "precisionatrecall":
        point = curve.best_at_recall(metric.level)
        return 0.0 if point is None else point.precision
    point = curve.best_at_precision(metric.level)
    return 0.0 if point is None else point.recall


def gain_and_noise(new: Sequence[Measurement], old: Sequence[Measurement]) -> tuple[float, float]:
    """The mean gain over some folds, and its standard error, by the jackknife.

    Both were measured on the same texts, so a text that is hard for both adds no noise.
    """
    gains, variances = [], []
    for after, before in zip(new, old, strict=True):
        gains.append(after.score - before.score)
        variances.append((GROUPS - 1) * np.var(after.partial_scores - before.partial_scores))
    return float(np.mean(gains)), math.sqrt(sum(variances)) / len(gains)
