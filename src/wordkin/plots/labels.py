"""Labelling the points of a map so that no label covers another, or a point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

# Lengths are in points, 72 to the inch.
_DOT_RADIUS, _PADDING = 2.5, 1.0
_GAPS = (3, 12, 22, 34, 48, 64)
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def place_labels(axes: "Axes", labels: Sequence["Annotation"]) -> int:
    """Move each label, in order, to the nearest free place. Returns how many found none.

    The labels are centred, with offsets in points. One that moves far gets a line to its point.
    """
    figure = axes.figure
    to_points = 72 / figure.dpi
    low, high = axes.bbox.get_points() * to_points
    dots: NDArray[np.float64] = axes.transData.transform([label.xy for label in labels]) * to_points
    # Each box is a centre and half a size.
    centres, halves = dots, np.full_like(dots, _DOT_RADIUS)
    left_out = 0
    for label, dot in zip(labels, dots, strict=True):
        half = np.array(label.get_window_extent().size) * to_points / 2
        places = np.concatenate([dot + _SIDES * (half + _PADDING + gap) for gap in _GAPS])
        overlaps = (abs(places[:, None] - centres) < half + _PADDING + halves).all(axis=2)
        is_inside = ((low <= places - half) & (places + half <= high)).all(axis=1)
        free = np.flatnonzero(is_inside & ~overlaps.any(axis=1))
        if not len(free):
            label.remove()
            left_out += 1
            continue
        place = places[free[0]]
        label.set_position(tuple(place - dot))
        centres, halves = np.vstack([centres, place]), np.vstack([halves, half])
        if free[0] >= len(_SIDES):
            edge = np.clip(dot, place - half, place + half)
            line = axes.transData.inverted().transform(np.array([dot, edge]) / to_points)
            axes.plot(*line.T, color="0.7", linewidth=0.5, zorder=0, scalex=False, scaley=False)
    return left_out
