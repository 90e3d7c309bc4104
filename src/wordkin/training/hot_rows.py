"""Which rows are *hot*: used so often that each thread trains a copy of its own.

The copies are merged after every chunk, by the `damping` that also merges replicas. It needs the
curvature of each row's loss, which here is taken to follow from the row's uses alone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.kernels.merging import damping
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Task

# Each write to a shared row makes the other cores fetch it again. A row that a chunk uses this
# often loses more time to that than it takes to merge the row.
HOT_USES = 5.0
# The loss is taken to curve by this much, times the rate, in each step that a row takes part in.
# A few threads overshoot little, so they make do with less: with 2 threads, the full figure cost
# 0.01 on English analogies after one epoch with the tree.
CURVATURE, CURVATURE_FOR_A_THREAD = 0.67, 0.1
# Damping slows a row's learning. So a row is hot only if this share of its change is left, or if
# what is left still amounts to so many uses in the run. With a sixth of that, 16 threads of
# skip-gram lost 0.01 more on English analogies, in one run of each.
HARDLY_DAMPED, SETTLING_USES = 0.7, 25_000
# The first holds only if each thread merges so often. With fewer merges the copies drift apart: 15
# lost 0.01 in hits at 10 on MovieLens, and 120 lost 0.04 on English analogies with subwords.
FEWEST_MERGES = 300


class HotRows(NamedTuple):
    rows: Counts = np.zeros(0, np.int64)
    curvatures: Floats = np.zeros(0, np.float32)  # of each, for one position at a rate of 1

    @classmethod
    def settling_at_once(cls, count: int) -> "HotRows":
        """The first rows, whose copies are simply averaged."""
        return cls(np.arange(count), np.full(count, 1e9, np.float32))


class Sharing(NamedTuple):
    """How a run is shared out among threads. A row's `uses` are those for one position."""

    task: Task
    threads: int
    chunk_length: int
    positions: int  # of the whole run

    def hot_inputs(self, weights: Weights, uses: Doubles, paces: Floats) -> HotRows:
        is_hot = self._is_hot(uses, paces)
        if weights.input.bags is None:
            rows = _leading(is_hot[: len(weights.counts)])
        else:
            rows = np.flatnonzero(is_hot)
        return HotRows(rows, self._curvatures(uses[rows], paces[rows]))

    def hot_outputs(self, weights: Weights, uses: Doubles, paces: Floats) -> HotRows:
        """The hot words' rows, and then those of the tree's hot nodes."""
        is_hot, words = self._is_hot(uses, paces), len(weights.output.word_rows)
        rows = np.concatenate([_leading(is_hot[:words]), words + np.flatnonzero(is_hot[words:-1])])
        return HotRows(rows, self._curvatures(uses[rows], paces[rows]))

    def _curvatures(self, uses: Doubles, paces: Floats) -> Floats:
        """In skip-gram, a word takes a step with each word of its context."""
        steps = uses if self.task.architecture.pools else uses * (self.task.reach + 1)
        of_a_step = min(CURVATURE_FOR_A_THREAD * self.threads, CURVATURE)
        return (of_a_step * steps * paces).astype(np.float32)

    def _is_hot(self, uses: Doubles, paces: Floats) -> NDArray[np.bool_]:
        is_hot = uses * self.chunk_length >= HOT_USES  # worth copying
        is_hot[is_hot] = self._can_settle(uses[is_hot], paces[is_hot])
        return is_hot

    def _can_settle(self, uses: Doubles, paces: Floats) -> NDArray[np.bool_]:
        exposure = self.chunk_length * self.task.settings.alpha / 2  # at the run's mean rate
        curvatures = self._curvatures(uses, paces) * exposure
        left: Doubles = damping.py_func(curvatures, self.threads)  # type: ignore[attr-defined]
        can_settle = left * uses * self.positions >= SETTLING_USES
        if self.positions >= FEWEST_MERGES * self.threads * self.chunk_length:
            can_settle |= left >= HARDLY_DAMPED
        return can_settle


def _leading(is_hot: NDArray[np.bool_]) -> Counts:
    """The kernels tell a hot word by its low row, so the first cold word ends them."""
    return np.arange(np.append(is_hot, False).argmin())
