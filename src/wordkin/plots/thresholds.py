"""A label's precision and recall, by threshold and against each other."""

from typing import TYPE_CHECKING

import numpy as np

from wordkin.models.classifier.thresholds import OperatingPoint, PrecisionRecallCurve
from wordkin.plots.figures import make_labels_plain, new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LIMITS = (-0.02, 1.02)  # so that a line along 0 or 1 is not hidden by the frame


def _draw_by_threshold(axes: "Axes", curve: PrecisionRecallCurve, texts: int) -> None:
    lines = {
        "precision": curve.precisions,
        "recall": curve.recalls,
        "share kept": curve.kept / texts,
    }
    # A score's figures hold for every threshold down to the next score, and the last one's to 0.
    thresholds = np.append(curve.thresholds, 0) if len(curve.thresholds) else curve.thresholds
    for name, values in lines.items():
        axes.step(thresholds, np.append(values, values[-1:]), where="post", label=name)
    axes.set(xlabel="threshold")


def thresholds_figure(
    name: str, curve: PrecisionRecallCurve, texts: int, chosen: OperatingPoint | None = None
) -> "Figure":
    """`texts` counts all of the test set, and `chosen` is a threshold to mark."""
    figure = new_figure(10, 4.5)
    figure.suptitle(f"Keeping {shortened(name, 60)}")
    left, right = figure.subplots(1, 2)
    _draw_by_threshold(left, curve, texts)
    right.plot(curve.recalls, curve.precisions)
    right.set(xlabel="recall", ylabel="precision")
    if chosen:
        left.axvline(
            chosen.threshold, color="black", linestyle=":", label=f"threshold {chosen.threshold!r}"
        )
        right.plot(chosen.recall, chosen.precision, "o", color="black")
    figure.legend(loc="outside lower left", ncols=4, frameon=False)
    for axes in left, right:
        axes.set(xlim=_LIMITS, ylim=_LIMITS)
        axes.grid(alpha=0.3)
    make_labels_plain(figure)
    return figure
