"""Labelling the points of a map so that no label covers another, or a point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

# Lengths are in points, 72 to the inch.
_DOT_RADIUS = 2.5
_PADDING = 1.0
_GAPS = (3, 12, 22, 34, 48, 64)  # between a dot and its label, in the order that they are tried
_LINE_POINTS = 12  # a line is tested for overlaps at so many places
# The directions in which a label may lie from its dot, the best first.
_SIDES = np.concatenate(
    [
        [(1, 0), (-1, 0), (0, 1), (0, -1)],
        [(1, 0.5), (1, -0.5), (-1, 0.5), (-1, -0.5)],
        [(0.5, 1), (0.5, -1), (-0.5, 1), (-0.5, -1)],
        [(1, 1), (1, -1), (-1, 1), (-1, -1)],
    ]
)


def _touch(centres: NDArray[Any], half: Any, boxes: NDArray[Any]) -> NDArray[Any]:
    """Whether a box at each centre overlaps any of `boxes`. A box is a centre and half a size."""
    distances = abs(centres[:, None] - boxes[:, 0])  # by centre, box and axis
    overlaps = (distances < half + boxes[:, 1]).all(axis=2)
    return overlaps.any(axis=1)


def place_labels(axes: "Axes", labels: Sequence["Annotation"]) -> int:
    """Move each label, in order, to the nearest free place. Returns how many found none.

    The labels are centred, with offsets in points. One that moves far gets a line to its point.
    """
    figure = axes.figure
    to_points = 72 / figure.dpi
    low, high = axes.bbox.get_points() * to_points
    dots: NDArray[np.float64] = axes.transData.transform([label.xy for label in labels]) * to_points
    # What is in the way: a box for each dot, and then one for each label that is placed.
    boxes = np.stack([dots, np.full_like(dots, _DOT_RADIUS)], axis=1)
    under_lines = boxes[:0]  # boxes of no size, along the lines that are drawn
    left_out = 0
    for label, dot in zip(labels, dots, strict=True):
        half = np.array(label.get_window_extent().size) * to_points / 2
        places = np.concatenate([dot + _SIDES * (half + _PADDING + gap) for gap in _GAPS])
        is_inside = ((low <= places - half) & (places + half <= high)).all(axis=1)
        free = np.flatnonzero(is_inside & ~_touch(places, half + _PADDING, boxes))
        if not len(free):
            label.remove()
            left_out += 1
            continue
        nearest_edges = np.clip(dot, places - half, places + half)
        lines = np.linspace(dot, nearest_edges, _LINE_POINTS, axis=1)
        # A line that runs through another label would seem to belong to that one.
        chosen = free[0]  # if every place has that fault
        for at in free:
            crosses_label = _touch(lines[at], 0, boxes[len(dots) :]).any()
            if not crosses_label and not _touch(places[[at]], half, under_lines).any():
                chosen = at
                break
        label.set_position(tuple(places[chosen] - dot))
        boxes = np.concatenate([boxes, [[places[chosen], half]]])
        if chosen >= len(_SIDES):  # beyond the first gap
            line = lines[chosen]
            under_line = np.stack([line, np.zeros_like(line)], axis=1)
            under_lines = np.concatenate([under_lines, under_line])
            x, y = axes.transData.inverted().transform(line[[0, -1]] / to_points).T
            axes.plot(x, y, color="0.6", linewidth=0.5, zorder=0, scalex=False, scaley=False)
    return left_out
