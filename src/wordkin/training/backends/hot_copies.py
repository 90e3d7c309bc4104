"""One thread's copies of the hot rows, and when they are merged into the shared ones."""

import numpy as np

from wordkin.kernels.hot_rows import merge_kernel
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.layout import columns_of
from wordkin.training.backends.scheme import ThreadRows
from wordkin.training.plan import Plan


class MergeCounter:
    """Of all threads. One that is lost in a race makes no difference."""

    total = 0


class HotCopies:
    def __init__(self, rows: ThreadRows, plan: Plan, merges: MergeCounter) -> None:
        self._threads = plan.threads
        self._merges = merges
        layers = [
            (rows.inputs, plan.rows.hot_inputs, rows.own_inputs),
            (rows.outputs, plan.rows.hot_outputs, rows.own_outputs[1:]),
        ]
        self._layers = [
            (shared, hot, copies, np.zeros_like(copies))
            for shared, hot, copies in layers
            if len(hot.rows)
        ]
        self._merges_before = 0  # when the copies were last brought up to date

    def refresh(self) -> None:
        """Bring copies that have no changes up to date."""
        self._merge(exposure=0.0)

    def merge(self, chunk: Chunk) -> None:
        """This chunk has been trained."""
        mean_rate = (chunk.first_rate + chunk.last_rate) / 2
        if mean_rate:
            self._merge(exposure=(chunk.stop - chunk.start) * mean_rate)
            self._merges.total += 1

    def _merge(self, exposure: float) -> None:
        """A thread that was kept waiting has fallen behind more merges than there are threads."""
        threads = max(self._threads, self._merges.total - self._merges_before)
        self._merges_before = self._merges.total
        for shared, hot, copies, originals in self._layers:
            kernel = merge_kernel(columns_of(shared))
            kernel(shared, hot.rows, copies, originals, hot.curvatures, exposure, threads)
