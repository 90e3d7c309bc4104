"""A classifier's confusion matrix and ROC curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from wordkin.models.roc import RocCurve
from wordkin.plots.figures import add_legend, make_labels_plain, new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_COUNTED_CLASSES = 25  # with more, the cells show no numbers
_MAX_NAMED_CLASSES = 60  # with more, the axes show no names
_MAX_DRAWN_CLASSES = 1000
_MAX_CURVES = 10  # as many as there are colours


def _colour_of_count(count: int, share: float) -> str:
    if share > 0.55:  # a dark cell
        return "white"
    return "black" if count else "0.7"


def _draw_confusion(axes: "Axes", classes: Sequence[object], counts: Any) -> None:
    sizes = counts.sum(axis=1)
    title = "Confusion matrix"
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_DRAWN_CLASSES])
    if len(shown) < len(classes):
        title += f" of the {len(shown):,} largest classes"
    confusion = counts[shown][:, shown].toarray()
    # Shading by counts would leave the small classes blank.
    shares = confusion / np.maximum(sizes[shown, None], 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.figure.colorbar(image, ax=axes, shrink=0.7, label="share of the true class")
    axes.set(title=title, xlabel="predicted class", ylabel="true class")
    names = []
    if len(classes) <= _MAX_NAMED_CLASSES:
        names = [shortened(label, 20) for label in classes]
    is_crowded = len(names) * max(map(len, names), default=0) > 24
    slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    size = 10 if len(classes) <= 10 else 8
    axes.set_xticks(range(len(names)), names, fontsize=size, **slant)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    if len(classes) <= _MAX_COUNTED_CLASSES:
        for (true, predicted), count in np.ndenumerate(confusion):
            colour = _colour_of_count(count, shares[true, predicted])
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
    classes: Sequence[object], confusion: Any, curves: Sequence[RocCurve]
) -> "Figure":
    """The heat map, with true classes in its rows, beside the first of the curves.

    `confusion` may be a sparse matrix.
    """
    side = float(np.clip(2.5 + 0.35 * len(classes), 5, 12))
    figure = new_figure(1.15 * side + 5, side)
    left, right = figure.subplots(1, 2, width_ratios=[side, 5])
    _draw_confusion(left, classes, csr_array(confusion))
    _draw_curves(right, curves)
    make_labels_plain(figure)
    return figure
