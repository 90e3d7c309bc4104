"""Training on the CPU: plain threads run a scheme on shared matrices, with no locks."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordkin.core.types import Counts, Floats, Ids
from wordkin.kernels import hot_rows
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, fixed_sample, total_of
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded
from wordkin.training.backends.scheme import Scheme, ThreadRows


class CpuBackend:
    def __init__(self, scheme: Scheme, weights: Weights) -> None:
        self.scheme = scheme
        self.plan = scheme.plan
        self.chunk_length = self.plan.chunk_length
        used = self.plan.used_inputs
        self._used_inputs: Ids | slice = slice(None) if used is None else used
        self._pool = ThreadPoolExecutor(self.plan.threads, thread_name_prefix="wordkin")
        self.load(weights)
        empty = Chunk(start=0, stop=0, first_rate=0.0, last_rate=0.0, seed=0)
        self._work(iter([empty]), math.inf)  # compile in this thread, where Ctrl-C is heard

    def load(self, weights: Weights) -> None:
        self._inputs = aligned_zeros(0, self.plan.width)  # let the old copy go first
        self._outputs = padded(weights.output.matrix)
        weights.output.matrix = self._outputs[:, : self.plan.dimension]
        self._inputs = padded(weights.input.matrix, self._used_inputs)
        self.scheme.load(weights)

    def store(self, weights: Weights) -> None:
        if not np.may_share_memory(weights.input.matrix, self._inputs):
            rows = self._used_inputs
            weights.input.matrix[rows] = self._inputs[rows, : self.plan.dimension]

    def largest_value(self, rows: int | None = None) -> float:
        if self.plan.used_outputs is None:
            return largest_of(self._inputs[:rows], self._outputs[:rows])
        return largest_of(self._inputs[self._used_inputs], self._outputs[self.plan.used_outputs])

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(self.scheme.has_examples(chunk) for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        queue = SharedIterator(chunks)
        deadline = time.monotonic() + seconds
        if self.plan.threads == 1:
            outcomes = self._work(queue, deadline)
        else:
            jobs = [
                self._pool.submit(self._work, queue, deadline) for _ in range(self.plan.threads)
            ]
            outcomes = [outcome for job in jobs for outcome in job.result()]
        self.scheme.release(queue.taken)
        return outcomes

    def measure(self, parts: int = 1) -> Outcome:
        piece = min(self.plan.sample_piece, self.chunk_length)
        sample = fixed_sample(self.scheme.length, piece, parts)
        return total_of(self.train(iter(sample), math.inf))

    def close(self) -> None:
        self._pool.shutdown()

    def _work(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        """One thread trains chunks until none is left or the time is up."""
        plan = self.plan
        rows = ThreadRows(
            inputs=self._inputs,
            outputs=self._outputs,
            own_inputs=aligned_zeros(len(plan.rows.hot_inputs), plan.width),
            own_outputs=aligned_zeros(1 + len(plan.rows.hot_outputs), plan.width),
            scratch=aligned_zeros(self.scheme.scratch_rows, plan.width),
        )
        hot_inputs = HotCopies(rows.inputs, plan.rows.hot_inputs, rows.own_inputs)
        hot_outputs = HotCopies(rows.outputs, plan.rows.hot_outputs, rows.own_outputs[1:])
        outcomes = []
        for chunk in chunks:
            hot_inputs.borrow()
            hot_outputs.borrow()
            outcomes.append(self.scheme.train(chunk, rows))
            hot_inputs.give_back(share=1 / plan.threads)
            hot_outputs.give_back(share=1 / plan.threads)
            if time.monotonic() > deadline:
                break
        return outcomes


class HotCopies:
    """One thread's copies of the hot rows of one matrix."""

    def __init__(self, shared: Floats, hot: Counts, copies: Floats) -> None:
        self._shared = shared
        self._hot = hot
        self._copies = copies
        self._originals = np.empty_like(copies)

    def borrow(self) -> None:
        if len(self._hot):
            hot_rows.borrow(self._shared, self._hot, self._copies, self._originals)

    def give_back(self, share: float) -> None:
        """Add this share of the copies' change to the shared rows."""
        if len(self._hot):
            hot_rows.give_back(
                self._shared, self._hot, self._copies, self._originals, np.float32(share)
            )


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
