"""Labelling the points of a map so that no label covers another, or a point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

# Lengths are in points, 72 to the inch.
_DOT_RADIUS, _PADDING = 2.5, 1.0
_GAPS = (3, 12, 22, 34, 48, 64)
_LINE_POINTS = 12  # at which a line is tested
_WAYS = (1, 0), (0, 1), (1, 0.5), (0.5, 1), (1, 1)  # each is mirrored both ways
_SIDES = np.array(
    list(dict.fromkeys((x * i, y * j) for x, y in _WAYS for i in (1, -1) for j in (1, -1)))
)


def _touch(centres: NDArray[Any], half: Any, boxes: NDArray[Any]) -> NDArray[Any]:
    """Whether a box at each centre overlaps any of `boxes`. A box is a centre and half a size."""
    return (abs(centres[:, None] - boxes[:, 0]) < half + boxes[:, 1]).all(axis=2).any(axis=1)


def place_labels(axes: "Axes", labels: Sequence["Annotation"]) -> int:
    """Move each label, in order, to the nearest free place. Returns how many found none.

    The labels are centred, with offsets in points. One that moves far gets a line to its point.
    """
    figure = axes.figure
    to_points = 72 / figure.dpi
    low, high = axes.bbox.get_points() * to_points
    dots: NDArray[np.float64] = axes.transData.transform([label.xy for label in labels]) * to_points
    boxes = np.stack([dots, np.full_like(dots, _DOT_RADIUS)], axis=1)  # then the labels' boxes
    under_lines = boxes[:0]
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
        # A line that runs through another label would seem to belong to that one.
        lines = np.linspace(dot, np.clip(dot, places - half, places + half), _LINE_POINTS, axis=1)
        clear = (
            at
            for at in free
            if not _touch(lines[at], 0, boxes[len(dots) :]).any()
            and not _touch(places[[at]], half, under_lines).any()
        )
        chosen = next(clear, free[0])
        label.set_position(tuple(places[chosen] - dot))
        boxes = np.concatenate([boxes, [[places[chosen], half]]])
        if chosen >= len(_SIDES):
            line = lines[chosen]
            under_lines = np.concatenate([under_lines, np.stack([line, 0 * line], axis=1)])
            ends = axes.transData.inverted().transform(line[[0, -1]] / to_points)
            axes.plot(*ends.T, color="0.6", linewidth=0.5, zorder=0, scalex=False, scaley=False)
    return left_out
