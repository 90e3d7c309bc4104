"""A run that is shorter than the vocabulary is seldom the last, so its tables are kept."""

from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wordkin.core.types import Counts
from wordkin.layers import paces
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.training.backends import tables
from wordkin.training.backends.base import Task
from wordkin.training.plan import RowPlan, plan_rows, words_in_a_step


class _KeptTables(NamedTuple):
    key: Hashable
    counts: Counts
    rows: RowPlan
    tables: tables.Tables


_KEPT: WeakKeyDictionary[OutputLayer, _KeptTables] = WeakKeyDictionary()


def kept_tables(task: Task, weights: Weights) -> tuple[RowPlan, tables.Tables]:
    """With no hot rows. They are kept while the model lives, and all they depend on is the same."""
    key = _key(task, weights)
    kept = _KEPT.pop(weights.output, None)
    if kept is None or kept.key != key or not np.array_equal(kept.counts, weights.counts):
        del kept  # let the old ones go first
        rows = plan_rows(task, weights)
        kept = _KeptTables(key, weights.counts.copy(), rows, tables.build_tables(task, weights))
    _KEPT[weights.output] = kept
    return kept.rows, kept.tables


def _key(task: Task, weights: Weights) -> Hashable:
    settings = task.settings
    crowding = None
    if weights.input.bags is not None:
        crowding = task.reach, words_in_a_step(task)
    return (
        settings.sample,
        settings.negative,
        settings.ns_exponent,
        settings.batching,
        paces.curves(settings, task.architecture, task.reach),
        min(task.passes, paces.LONG_RUN),
        len(weights.input.matrix),
        crowding,
    )
