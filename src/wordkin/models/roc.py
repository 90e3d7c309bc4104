"""Each class's ROC curve, from chances that come in batches and are never all in memory.

A curve bends only at the chances of the class's own rows. So a first pass collects those, and a
second counts the other rows that lie at each of them and between each two.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles

_CHANCES_AT_ONCE = 1 << 22


class RocCurve(NamedTuple):
    label: object
    auc: float
    false_positive_rates: Doubles
    true_positive_rates: Doubles


def rows_by_class(classes_of_rows: Counts, classes: int) -> list[Counts]:
    """For each class its rows, in their order."""
    sizes = np.bincount(classes_of_rows, minlength=classes)
    return np.split(np.argsort(classes_of_rows, kind="stable"), np.cumsum(sizes)[:-1])


def _bins(levels: Doubles, chances: Doubles) -> Counts:
    """2i + 1 for a chance that equals level i, and 2i for one in the gap below that level."""
    return np.searchsorted(levels, chances, "left") + np.searchsorted(levels, chances, "right")


def _shares_from_the_top(counts: Counts) -> Doubles:
    return np.append(0, np.cumsum(counts[::-1])) / counts.sum()


def roc_curves(
    labels: list[Any], truth: Counts, chances_of: Callable[[slice], NDArray[Any]]
) -> list[RocCurve]:
    """Those of the classes that hold some of the rows, but not all.

    `truth` has each row's place in `labels`. `chances_of(rows)` has a column for each label.
    """

    def batches() -> Iterator[tuple[slice, NDArray[Any]]]:
        step = max(_CHANCES_AT_ONCE // len(labels), 1)
        for start in range(0, len(truth), step):
            rows = slice(start, start + step)
            yield rows, chances_of(rows)

    own = np.empty(len(truth))
    for rows, chances in batches():
        own[rows] = chances[np.arange(len(chances)), truth[rows]]

    members = rows_by_class(truth, len(labels))
    levels = {
        column: np.unique(own[rows])
        for column, rows in enumerate(members)
        if 0 < len(rows) < len(truth)
    }
    others = {column: np.zeros(2 * len(each) + 1, np.int64) for column, each in levels.items()}
    for rows, chances in batches():
        for column, counts in others.items():
            np.add.at(counts, _bins(levels[column], chances[truth[rows] != column, column]), 1)

    curves = []
    for column, counts in others.items():
        hits = np.bincount(_bins(levels[column], own[members[column]]), minlength=len(counts))
        false_rates, true_rates = _shares_from_the_top(counts), _shares_from_the_top(hits)
        area = np.sum(np.diff(false_rates) * (true_rates[1:] + true_rates[:-1])) / 2
        curves.append(RocCurve(labels[column], float(area), false_rates, true_rates))
    return curves
