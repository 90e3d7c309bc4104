"""Replicas on this machine's threads. No two write the same memory, so every run is the same."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from wordkin.core.types import Ids
from wordkin.kernels.merging import merge_rows
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, total_of
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import aligned_zeros
from wordkin.training.backends.replicas import replica
from wordkin.training.backends.replicas.rounds import RoundPlan
from wordkin.training.backends.replicas.rule import MergeRule
from wordkin.training.backends.word_schemes import word_scheme

VALUES_AT_ONCE = 1 << 22  # that one thread merges before it looks for more


class ThreadReplicas:
    ranges: tuple[float, float] | None = None  # its rows are floats

    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        self._plan = plan = RoundPlan.of(task, len(weights.counts), len(ids))
        settings = task.settings
        self.chunk_length = plan.full_round
        self._inputs = len(weights.input.matrix)
        self._merged = replica.stacked(weights)
        rows, width = self._merged.shape
        self._copies = aligned_zeros(plan.replicas * rows, width).reshape(-1, rows, width)
        self._copies[:] = self._merged

        on_one_thread = task._replace(settings=replace(settings, workers=1))
        scheme = word_scheme(on_one_thread, replica.living_in(self._copies[0], weights), ids)
        self._rule = MergeRule(task, weights, scheme.plan.rows)
        self._backends = [
            CpuBackend(scheme.for_part(plan.stretch(number)), replica.living_in(copy, weights))
            for number, copy in enumerate(self._copies)
        ]
        self._pool = ThreadPoolExecutor(settings.workers, thread_name_prefix="wordkin")
        self._is_open = True

    def load(self, weights: Weights) -> None:
        del self._merged  # let the old one go first
        self._copies[:] = self._merged = replica.stacked(weights)
        for backend, copy in zip(self._backends, self._copies, strict=True):
            backend.load(replica.living_in(copy, weights))

    def store(self, weights: Weights) -> None:
        replica.unstack(self._merged, weights)

    def largest_value(self, rows: int | None = None) -> float:
        return replica.largest_in(self._merged, self._inputs, rows)

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(
            replica.has_pairs(backend, self._plan.share(chunk, number))
            for chunk in chunks
            for number, backend in enumerate(self._backends)
        )

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        return replica.train_rounds(self._plan, chunks, seconds, self._train_round)

    def measure(self) -> Outcome:
        parts = self._plan.replicas
        return total_of(self._pool.map(lambda each: each.measure(parts), self._backends))

    def close(self) -> None:
        self._is_open = False
        self._pool.shutdown(cancel_futures=True)

    def _train_round(self, round_: Chunk) -> Outcome:
        def train(number: int) -> Outcome:
            share = self._plan.share(round_, number)
            return replica.train_share(self._backends[number], share, lambda: self._is_open)

        outcome = total_of(self._pool.map(train, range(self._plan.replicas)))
        curvature = self._rule.curvature(self._merged, round_, outcome.loss)
        step = max(1, VALUES_AT_ONCE // self._copies[:, 0].size)

        def merge(start: int) -> None:
            rows = np.arange(start, min(start + step, len(self._merged)))
            merge_rows(self._merged, self._copies, rows, rows, curvature)

        list(self._pool.map(merge, range(0, len(self._merged), step)))
        return outcome
