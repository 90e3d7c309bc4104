"""Training on the CPU: plain threads run a scheme on shared matrices, with no locks."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordkin.kernels.fixed_point import PEAKS
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, fixed_sample, total_of
from wordkin.training.backends.hot_copies import MergeCounter
from wordkin.training.backends.matrices import IntegerMatrices, Matrices, open_matrices
from wordkin.training.backends.scheme import Scheme
from wordkin.training.backends.worker import Worker


class CpuBackend:
    def __init__(
        self, scheme: Scheme, weights: Weights, ranges: tuple[float, float] | None = None
    ) -> None:
        """`ranges` are those that the run had reached, if this goes on with one."""
        self.scheme = scheme
        self.plan = scheme.plan
        self.chunk_length = self.plan.chunk_length
        self.ranges = ranges
        self._pool = ThreadPoolExecutor(self.plan.threads, thread_name_prefix="wordkin")
        merges = MergeCounter()
        self._peaks = np.zeros(PEAKS, np.float32)
        self._workers = [Worker(scheme, merges, self._peaks) for _ in range(self.plan.threads)]
        self._must_pause = threading.Event()
        self._is_open = True
        self._samples: dict[int, list[Chunk]] = {}  # by the number of parts
        self.load(weights)

    def load(self, weights: Weights) -> None:
        self._weights = weights
        self._peaks[:] = 0
        self.scheme.load(weights)
        self._matrices: Matrices | None = None  # the old copies go first
        for worker in self._workers:
            worker.let_go()
        self._matrices = open_matrices(weights, self.plan, self.ranges)
        self.ranges = self._matrices.ranges
        for worker in self._workers:
            worker.take(self._matrices)
        self._workers[0].compile()  # in this thread, where Ctrl-C is heard

    def store(self, weights: Weights) -> None:
        if self._matrices is not None:  # Ctrl-C may have ended a `load`
            self._matrices.store(weights, is_last=not self._is_open)

    def largest_value(self, rows: int | None = None) -> float:
        assert self._matrices is not None
        return self._matrices.largest_value(rows)

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(self.scheme.has_examples(chunk) for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        queue = SharedIterator(chunks)
        deadline = time.monotonic() + seconds
        outcomes = self._run_workers(queue, deadline)
        while self._must_pause.is_set():
            self._make_room()
            outcomes += self._run_workers(queue, deadline)
        self.scheme.release(queue.taken)
        return outcomes

    def measure(self, parts: int = 1) -> Outcome:
        if parts not in self._samples:
            piece = min(self.plan.sample_piece, self.chunk_length)
            self._samples[parts] = fixed_sample(self.scheme.length, piece, parts)
        return total_of(self.train(iter(self._samples[parts]), math.inf))

    def close(self) -> None:
        self._must_pause.set()  # after Ctrl-C, the threads may still be at work
        self._pool.shutdown()
        self._is_open = False
        for worker in self._workers:
            worker.let_go()

    def _run_workers(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        self._must_pause.clear()
        if self.plan.threads == 1:
            return self._workers[0].work(chunks, deadline, self._must_pause)
        jobs = [
            self._pool.submit(worker.work, chunks, deadline, self._must_pause)
            for worker in self._workers
        ]
        return [outcome for job in jobs for outcome in job.result()]

    def _make_room(self) -> None:
        """Widen the integers' ranges, or go over to floats."""
        assert isinstance(self._matrices, IntegerMatrices)
        self.ranges = ranges = self._matrices.ranges_after(self._peaks)
        self._peaks[:] = 0
        if ranges.are_floats:
            self._matrices.store(self._weights)
            self.load(self._weights)
        else:
            self._matrices.widen(ranges, self._weights)


class SharedIterator(Iterator[Chunk]):
    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._lock = threading.Lock()
        self.taken = slice(0, 0)  # the stretch of the corpus that has been handed out

    def __next__(self) -> Chunk:
        with self._lock:
            chunk = next(self._chunks)
            is_first = self.taken.stop == 0
            self.taken = slice(chunk.start if is_first else self.taken.start, chunk.stop)
            return chunk
