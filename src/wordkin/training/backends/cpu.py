"""Training on the CPU: plain threads run the kernels on shared matrices, with no locks."""

import copy
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordkin.core.types import Ids
from wordkin.corpus.paging import release
from wordkin.kernels import hot_rows
from wordkin.kernels.bags import BagTable
from wordkin.kernels.windows import SIZE, cut_windows, subsample
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, fixed_sample, is_short, total_of
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded, padded_width
from wordkin.training.backends.schemes import choose_scheme
from wordkin.training.backends.tables import build_tables, kept_tables

LONGEST_CHUNK = 16_384  # words
CHUNK_WORK = 100_000_000  # products of two numbers: some tens of milliseconds
HOT_USES = 60  # a row used this often in a chunk is worth a private copy
# Copies are averaged, so their row learns as if it had only one thread's uses. For each further
# thread it needs so many uses in the run, to settle all the same.
SETTLING_USES = 100_000


class CpuBackend:
    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        self._task, self._ids, settings = task, ids, task.settings
        self._dimension, self._width = settings.vector_size, padded_width(settings.vector_size)
        work = self._width * task.work(len(weights.counts))
        self.chunk_length = max(1, min(LONGEST_CHUNK, CHUNK_WORK // work))
        chunks = -(-len(ids) // self.chunk_length)
        self._threads = max(1, min(settings.workers, chunks))
        self._used: Ids | slice = slice(None)  # words
        self._used_inputs: Ids | slice = slice(None)
        if is_short(len(ids) * settings.epochs, len(weights.counts)):
            self._used, self.tables = np.unique(ids[ids >= 0]), kept_tables(task, weights)
            self._used_inputs = weights.input.rows_of(self._used)
            if task.documents:
                self._used_inputs = np.union1d(self._used_inputs, task.documents.tags.rows)
        else:
            settles = SETTLING_USES * (self._threads - 1) / max(len(ids) * settings.epochs, 1)
            hot = max(HOT_USES / self.chunk_length, settles) if self._threads > 1 else np.inf
            self.tables = build_tables(task, weights, hot)
        self.scheme = choose_scheme(task, self.tables, self._width)
        paces = self.tables.output_paces  # a thread's own rows count backwards from its spare
        self._output_paces = np.concatenate(
            [paces[self.tables.hot_outputs[::-1]], paces[:1], paces]
        )

        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="wordkin")
        self.load(weights)
        self._work(iter([Chunk(0, 0, 0.0, 0.0, 0)]), np.inf)  # compile where Ctrl-C is heard

    def twin(self, weights: Weights, ids: Ids, part: slice) -> "CpuBackend":
        """A back end for other matrices and a part of the corpus, with the same tables."""
        twin = copy.copy(self)
        twin._ids = ids[part]
        if documents := self._task.documents:
            twin._task = self._task._replace(documents=documents._replace(offset=part.start))
        twin.load(weights)
        return twin

    def load(self, weights: Weights) -> None:
        self._inputs = aligned_zeros(0, self._width)  # let the old copy go first
        self._outputs = padded(weights.output.matrix)
        weights.output.matrix = self._outputs[:, : self._dimension]
        self._inputs = padded(weights.input.matrix, self._used_inputs)
        self._input_paces, locks = self.tables.input_paces, weights.input.locks
        if (locks != 1).any():
            self._input_paces = np.multiply(self._input_paces, locks, dtype=np.float32)
        self._bags = None
        if (bags := weights.input.bags) and (rows := self.tables.bag_rows) is not None:
            paces = self._input_paces[bags.rows]
            self._bags = BagTable(bags.starts, rows, paces, self._task.reach)

    def store(self, weights: Weights) -> None:
        if not np.may_share_memory(weights.input.matrix, self._inputs):
            rows = self._used_inputs
            weights.input.matrix[rows] = self._inputs[rows, : self._dimension]

    def largest_value(self, rows: int | None = None) -> float:
        if isinstance(self._used, slice):
            return largest_of(self._inputs[:rows], self._outputs[:rows])
        return largest_of(self._inputs[self._used_inputs], self._outputs[self._used])

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(len(self.examples(chunk)[1]) for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        queue = SharedIterator(chunks)
        outcomes = share_out(self._pool, self._threads, self._work, queue, seconds)
        release(self._ids[queue.taken])
        return outcomes

    def measure(self, parts: int = 1) -> Outcome:
        sample = fixed_sample(len(self._ids), self.chunk_length, parts)
        return total_of(self.train(iter(sample), np.inf))

    def close(self) -> None:
        self._pool.shutdown()

    def examples(self, chunk: Chunk) -> tuple[Ids, Ids, int]:
        """The chunk's words after subsampling, its windows, and how many words are its own."""
        reach, widest, keep = self._task.reach, self._task.widest, self.tables.keep
        words, first, last = subsample(self._ids, *chunk[:2], reach, keep, chunk.stream(0))
        kept, stop = int(np.count_nonzero(words[first:last] >= 0)), last if reach else 0
        examples = cut_windows(
            words, min(first, stop), stop, reach, widest, self.scheme.batch, chunk.stream(1)
        )
        if documents := self._task.documents:
            tags = documents.between(chunk.start, max(chunk.stop, chunk.start + 1))
            examples = self.scheme.add_tags(words, first, last, examples, len(words) + tags.starts)
            words = np.concatenate([words, tags.rows])
        return words, examples, kept

    def _work(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        hot_inputs, hot_outputs = self.tables.hot_inputs, self.tables.hot_outputs
        scratch = aligned_zeros(self.scheme.scratch_rows, self._width)
        own_inputs = aligned_zeros(len(hot_inputs), self._width)
        own_outputs = aligned_zeros(1 + len(hot_outputs), self._width)  # the first is the spare
        parts = (
            (self._inputs, hot_inputs, own_inputs),
            (self._outputs, hot_outputs, own_outputs[1:]),
        )
        loans = [(shared, hot, own, np.empty_like(own)) for shared, hot, own in parts if len(hot)]
        inputs = self._inputs, self._input_paces, own_inputs
        outputs = self._outputs, self._output_paces, own_outputs

        outcomes = []
        for chunk in chunks:
            words, examples, kept = self.examples(chunk)
            for loan in loans:
                hot_rows.borrow(*loan)
            loss = self.scheme.train(chunk, words, examples, *inputs, *outputs, scratch, self._bags)
            for loan in loans:
                hot_rows.give_back(*loan, np.float32(1 / self._threads))
            predictions = (
                len(examples) if self._task.architecture.pools else int(examples[:, SIZE].sum())
            )
            outcomes.append(Outcome(loss, predictions, kept))
            if time.monotonic() > deadline:
                break
        return outcomes


def share_out(
    pool: ThreadPoolExecutor,
    threads: int,
    work: Callable[[Iterator[Chunk], float], list[Outcome]],
    queue: Iterator[Chunk],
    seconds: float,
) -> list[Outcome]:
    """Each thread works on chunks from the queue until a deadline."""
    deadline = time.monotonic() + seconds
    if threads == 1:
        return work(queue, deadline)
    jobs = [pool.submit(work, queue, deadline) for _ in range(threads)]
    return [outcome for job in jobs for outcome in job.result()]


class SharedIterator(Iterator[Chunk]):
    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks, self._lock = chunks, threading.Lock()
        self.taken = slice(0, 0)  # the stretch of the corpus that has been handed out

    def __next__(self) -> Chunk:
        with self._lock:
            chunk = next(self._chunks)
            self.taken = slice(self.taken.start if self.taken.stop else chunk.start, chunk.stop)
            return chunk
