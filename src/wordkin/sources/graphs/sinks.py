"""Walks for the sinks of a directed graph: the nodes that edges lead to, and none from.

No walk starts at a sink, so one that the walks happen to miss would get no vector.
"""

import numpy as np

from wordkin.core.types import Counts, Doubles, Ids


class Sinks:
    """Sees to it that after n rounds of walks, each sink is in at least n walks.

    The graph is given as in `kernels.walks.Edges`. In walks, node k is k + 1, and 0 is an end.
    """

    def __init__(self, starts: Counts, targets: Ids, totals: Doubles, seed: int) -> None:
        self._rng, self._rounds = np.random.default_rng([seed, 1]), 0
        has_no_way_out = np.diff(starts) == 0
        self._is_sink_id = np.append(False, has_no_way_out)
        ways_in = np.flatnonzero(has_no_way_out[targets] if has_no_way_out.any() else [])
        ways_in = ways_in[np.argsort(targets[ways_in], kind="stable")]
        self._sinks, firsts = np.unique(targets[ways_in], return_index=True)
        self._bounds = np.append(firsts, len(ways_in))  # of each sink's ways in
        self._sources = np.searchsorted(starts, ways_in, side="right") - 1
        self._visits = np.zeros(len(self._sinks), np.int64)

        # A way in is drawn by the chance that a walk at its source takes it.
        first, stop = starts[self._sources], starts[self._sources + 1]
        if len(totals):
            before = np.where(ways_in > first, totals[ways_in - 1], 0)
            chances = (totals[ways_in] - before) / totals[stop - 1]
        else:
            chances = 1 / (stop - first)
        self._chances_before = np.append(0, np.cumsum(chances))

    def count(self, walks: Ids) -> None:
        if len(self._sinks):
            reached = walks[self._is_sink_id[walks]] - 1
            np.add.at(self._visits, np.searchsorted(self._sinks, reached), 1)

    def end_round(self) -> Ids:
        """A walk of one step to each sink that is behind."""
        self._rounds += 1
        behind = self._rng.permutation(np.flatnonzero(self._visits < self._rounds))
        self._visits[behind] += 1
        first, stop = self._bounds[behind], self._bounds[behind + 1]
        heights = self._rng.uniform(self._chances_before[first], self._chances_before[stop])
        ways = (np.searchsorted(self._chances_before, heights, "right") - 1).clip(first, stop - 1)
        walks = np.zeros((len(behind), 3), np.int32)
        walks[:, 0], walks[:, 1] = self._sources[ways] + 1, self._sinks[behind] + 1
        return walks.ravel()
