"""A classifier's confusion matrix and ROC curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.plots.figures import add_legend, make_labels_plain, new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_COUNTED_CLASSES, _MAX_NAMED_CLASSES = 25, 60
_MAX_CURVES = 10  # as many as there are colours


class RocCurve(NamedTuple):
    label: object
    auc: float
    false_positive_rates: NDArray[np.float64]
    true_positive_rates: NDArray[np.float64]


def _draw_confusion(axes: "Axes", classes: Sequence[object], confusion: NDArray[Any]) -> None:
    # Shading by counts would leave the small classes blank.
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.figure.colorbar(image, ax=axes, shrink=0.7, label="share of the true class")
    axes.set(title="Confusion matrix", xlabel="predicted class", ylabel="true class")
    names = [shortened(label, 20) for label in classes if len(classes) <= _MAX_NAMED_CLASSES]
    is_crowded = len(names) * max(map(len, names), default=0) > 24
    slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    size = 10 if len(classes) <= 10 else 8
    axes.set_xticks(range(len(names)), names, fontsize=size, **slant)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    if len(classes) <= _MAX_COUNTED_CLASSES:
        for (true, predicted), count in np.ndenumerate(confusion):
            colour = "white" if shares[true, predicted] > 0.55 else "black" if count else "0.7"
            axes.text(predicted, true, str(count), ha="center", va="center", c=colour, size=size)


def _draw_curves(axes: "Axes", curves: Sequence[RocCurve]) -> None:
    shown = curves[:_MAX_CURVES]
    title = "ROC" if len(curves) == len(shown) else f"ROC of the {len(shown)} largest classes"
    axes.set(title=title, xlabel="false positive rate", ylabel="true positive rate", aspect=1)
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=1)
    lines = [axes.plot(curve.false_positive_rates, curve.true_positive_rates)[0] for curve in shown]
    names = [f"{shortened(curve.label, 20)} (AUC {curve.auc:.3f})" for curve in shown]
    if shown:
        add_legend(axes, lines, names, loc="lower right", fontsize=9)


def classes_figure(
    classes: Sequence[object], confusion: NDArray[Any], curves: Sequence[RocCurve]
) -> "Figure":
    """The heat map, with true classes in its rows, beside the first of the curves."""
    side = float(np.clip(2.5 + 0.35 * len(classes), 5, 12))
    figure = new_figure(1.15 * side + 5, side)
    left, right = figure.subplots(1, 2, width_ratios=[side, 5])
    _draw_confusion(left, classes, confusion)
    _draw_curves(right, curves)
    make_labels_plain(figure)
    return figure
