"""Training on the CPU: plain threads run the kernels on shared matrices, with no locks."""

import copy
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordkin.core.types import Ids
from wordkin.corpus.paging import release
from wordkin.kernels import hot_rows
from wordkin.kernels.architectures import MAX_BATCH, SCRATCH_ROWS, TILE, half_of, training_kernel
from wordkin.kernels.objectives import choose_outputs
from wordkin.kernels.windows import SIZE, cut_windows, subsample
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, fixed_sample, total_of
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded, padded_width
from wordkin.training.backends.tables import Tables, build_tables

LONGEST_CHUNK = 16_384  # words
CHUNK_WORK = 100_000_000  # products of two numbers: some tens of milliseconds
HOT_USES = 60  # a row used this often in a chunk is worth a private copy
HOT_ROUNDS = 100  # copies are averaged, which slows their learning unless it happens this often


def _stream(seed: int, purpose: int, start: int = 0) -> np.uint64:
    """The random stream of one purpose in one chunk. The factors are arbitrary odd numbers."""
    return np.uint64((seed + purpose * 0xA0761D6478BD642F + start * 0xE7037ED1A0B428DB) % 2**64)


class CpuBackend:
    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        settings, (_, pools, averages) = task.settings, task.architecture
        self._task, self._settings, self._ids = task, settings, ids
        self._width, self._reach = padded_width(settings.vector_size), task.reach
        by_pair = settings.batching == "pair"
        self._tile = 1 if by_pair else TILE
        self._batch = max(2 * self._reach, 1) if pools else 1 if by_pair else MAX_BATCH
        self._kernel = training_kernel(self._width, not pools, averages or not pools, self._tile)

        work = self._width * task.work(len(weights.counts))
        self.chunk_length = max(1, min(LONGEST_CHUNK, CHUNK_WORK // work))
        chunks = -(-len(ids) // self.chunk_length)
        self._threads = max(1, min(settings.workers, chunks))
        wants_copies = self._threads > 1 and chunks * settings.epochs >= HOT_ROUNDS * self._threads
        hot_threshold = HOT_USES / self.chunk_length if wants_copies else np.inf
        self.tables: Tables = build_tables(task, weights, hot_threshold)

        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="wordkin")
        self.load(weights)
        self._work(iter([Chunk(0, 0, 0.0, 0.0, 0)]), np.inf)  # compile where Ctrl-C is heard

    def twin(self, weights: Weights, ids: Ids) -> "CpuBackend":
        """A back end for other matrices and another part of the corpus, with the same tables."""
        twin = copy.copy(self)
        twin._ids = ids
        twin.load(weights)
        return twin

    def load(self, weights: Weights) -> None:
        self._inputs = aligned_zeros(0, self._width)  # let the old copy go first
        self._outputs = padded(weights.output.matrix)
        weights.output.matrix = self._outputs[:, : self._settings.vector_size]
        self._inputs = padded(weights.input.matrix)
        self._locks = np.array(weights.input.locks, np.float32)

    def store(self, weights: Weights) -> None:
        if not np.may_share_memory(weights.input.matrix, self._inputs):
            weights.input.matrix[:] = self._inputs[:, : self._settings.vector_size]

    def largest_value(self, rows: int | None = None) -> float:
        return largest_of(self._inputs[:rows], self._outputs[:rows])

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(len(self.examples(chunk)[1]) for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        queue, deadline = _SharedIterator(chunks), time.monotonic() + seconds
        if self._threads == 1:
            outcomes = self._work(queue, deadline)
        else:
            jobs = [self._pool.submit(self._work, queue, deadline) for _ in range(self._threads)]
            outcomes = [outcome for job in jobs for outcome in job.result()]
        release(self._ids[queue.taken])
        return outcomes

    def measure(self, parts: int = 1) -> Outcome:
        sample = fixed_sample(len(self._ids), self.chunk_length, parts)
        return total_of(self.train(iter(sample), np.inf))

    def close(self) -> None:
        self._pool.shutdown()

    def examples(self, chunk: Chunk) -> tuple[Ids, Ids, int]:
        """The chunk's words after subsampling, its windows, and how many words are its own."""
        words, first, last = subsample(
            self._ids,
            chunk.start,
            chunk.stop,
            self._reach,
            self.tables.keep,
            _stream(chunk.seed, 0),
        )
        stream = _stream(chunk.seed, 1, chunk.start)
        examples = cut_windows(
            words, first, last, self._reach, self._task.widest, self._batch, stream
        )
        return words, examples, int(np.count_nonzero(words[first:last] >= 0))

    def decisions(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, Ids]:
        stream = _stream(chunk.seed, 2, chunk.start)
        return choose_outputs(words, examples, self.tables.objective, half_of(self._tile), stream)

    def _work(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        hot_inputs, hot_outputs = self.tables.hot_inputs, self.tables.hot_outputs
        scratch = aligned_zeros(SCRATCH_ROWS, self._width)
        own_inputs = aligned_zeros(len(hot_inputs), self._width)
        own_outputs = aligned_zeros(1 + len(hot_outputs), self._width)  # the first is the spare
        parts = (
            (self._inputs, hot_inputs, own_inputs),
            (self._outputs, hot_outputs, own_outputs[1:]),
        )
        loans = [(shared, hot, own, np.empty_like(own)) for shared, hot, own in parts if len(hot)]
        matrices = self._inputs, self._locks, self._outputs, own_inputs, own_outputs, scratch

        outcomes = []
        for chunk in chunks:
            words, examples, kept = self.examples(chunk)
            decisions = self.decisions(chunk, words, examples)
            for loan in loans:
                hot_rows.borrow(*loan)
            rates = chunk.first_rate, chunk.last_rate
            loss = self._kernel(words, examples, *decisions, *rates, *matrices)
            for loan in loans:
                hot_rows.give_back(*loan, np.float32(1 / self._threads))
            predictions = (
                len(examples) if self._task.architecture.pools else int(examples[:, SIZE].sum())
            )
            outcomes.append(Outcome(loss, predictions, kept))
            if time.monotonic() > deadline:
                break
        return outcomes


class _SharedIterator(Iterator[Chunk]):
    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks, self._lock = chunks, threading.Lock()
        self.taken = slice(0, 0)  # the stretch of the corpus that has been handed out

    def __next__(self) -> Chunk:
        with self._lock:
            chunk = next(self._chunks)
            self.taken = slice(self.taken.start if self.taken.stop else chunk.start, chunk.stop)
            return chunk
