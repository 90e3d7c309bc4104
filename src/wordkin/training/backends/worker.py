"""One thread's part in training: its own rows, and the chunks that it takes."""

import itertools
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from wordkin.core.types import Floats
from wordkin.training import precision
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.backends.hot_copies import HotCopies, MergeCounter
from wordkin.training.backends.layout import aligned_zeros
from wordkin.training.backends.matrices import Matrices
from wordkin.training.backends.scheme import Scheme, ThreadRows

_EMPTY = Chunk(start=0, stop=0, first_rate=0.0, last_rate=0.0, seed=0)


class Worker:
    def __init__(self, scheme: Scheme, merges: MergeCounter, peaks: Floats) -> None:
        """`merges` and `peaks` are those of all threads."""
        self._scheme = scheme
        self._merges = merges
        self._peaks = peaks
        # A chunk that stopped for a wider range, where it stopped, and its loss until then.
        self._unfinished: list[Chunk] = []
        self._stopped_at = 0
        self._loss_so_far = 0.0

    def take(self, matrices: Matrices) -> None:
        plan = self._scheme.plan
        width, dtype = matrices.inputs.shape[1], matrices.inputs.dtype
        self._rows = ThreadRows(
            inputs=matrices.inputs,
            outputs=matrices.outputs,
            own_inputs=aligned_zeros(len(plan.rows.hot_inputs.rows), width, dtype),
            own_outputs=aligned_zeros(1 + len(plan.rows.hot_outputs.rows), width, dtype),
            scratch=aligned_zeros(self._scheme.scratch_rows, width, dtype),
            units_at=matrices.units_at,
            peaks=self._peaks,
            stopped_at=self._stopped_at,
        )
        self._hot_copies = HotCopies(self._rows, plan, self._merges)

    def let_go(self) -> None:
        vars(self).pop("_rows", None)
        vars(self).pop("_hot_copies", None)

    def compile(self) -> None:
        self._hot_copies.refresh()
        self._scheme.train(_EMPTY, replace(self._rows, stopped_at=0))

    def work(
        self, chunks: Iterator[Chunk], deadline: float, must_pause: threading.Event
    ) -> list[Outcome]:
        """Train chunks until none is left or the time is up.

        If a range is crowded, this sets `must_pause`, and the range is to be widened.
        """
        rows, outcomes = self._rows, []
        unfinished, self._unfinished = self._unfinished, []
        for number, chunk in enumerate(itertools.chain(unfinished, chunks)):
            if number == 0:
                self._hot_copies.refresh()
            outcome = self._scheme.train(chunk, rows)
            self._hot_copies.merge(chunk)
            self._loss_so_far += outcome.loss
            self._stopped_at = rows.stopped_at
            if rows.stopped_at:
                self._unfinished = [chunk]
            else:
                outcomes.append(outcome._replace(loss=self._loss_so_far))
                self._loss_so_far = 0.0
            if rows.stopped_at or precision.is_crowded(rows.peaks):
                must_pause.set()
            if must_pause.is_set() or time.monotonic() > deadline:
                break
        return outcomes
