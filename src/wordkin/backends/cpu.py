"""Training on the CPU: plain threads run the kernels on shared matrices, with no locks."""

import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from wordkin import sampling
from wordkin.backends.base import Chunk, Outcome
from wordkin.backends.layout import aligned_zeros, padded, padded_width
from wordkin.kernels import hot_rows
from wordkin.kernels.architectures import MAX_BATCH, SCRATCH_ROWS, TILE, half_of, training_kernel
from wordkin.kernels.objectives import OVERSHOOT, PADDING, Objective, choose_outputs
from wordkin.kernels.windows import SIZE, Ids, cut_windows, subsample
from wordkin.settings import Settings
from wordkin.weights import Weights

LONGEST_CHUNK = 8192  # words
CHUNK_WORK = 100_000_000  # products of two numbers: some tens of milliseconds
HOT_USES = 50  # a row used this often in a chunk is worth a private copy
HOT_ROUNDS = 100  # copies are averaged, which slows their learning unless it happens this often


def _stream(seed: int, purpose: int, start: int = 0) -> np.uint64:
    """The random stream of one purpose in one chunk. The factors are arbitrary odd numbers."""
    return np.uint64((seed + purpose * 0xA0761D6478BD642F + start * 0xE7037ED1A0B428DB) % 2**64)


class CpuBackend:
    def __init__(self, settings: Settings, weights: Weights, ids: Ids, longest_sentence: int):
        self._settings, self._ids = settings, ids
        self._width = padded_width(settings.vector_size)
        self._reach = settings.reach(longest_sentence)
        by_pair = settings.batching == "pair"
        self._tile = 1 if by_pair else TILE
        self._batch = (1 if by_pair else MAX_BATCH) if settings.sg else max(2 * self._reach, 1)
        self._kernel = training_kernel(
            self._width, bool(settings.sg), bool(settings.sg or settings.cbow_mean), self._tile
        )

        outputs = (settings.negative + 1) + settings.hs * len(weights.counts).bit_length()
        work = self._width * (self._reach * outputs if settings.sg else self._reach + outputs)
        self.chunk_length = max(1, min(LONGEST_CHUNK, CHUNK_WORK // max(work, 1)))
        chunks = -(-len(ids) // self.chunk_length)
        self._threads = max(1, min(settings.workers, chunks))

        keep = sampling.keep_probabilities(weights.counts, settings.sample)
        self._keep = sampling.keep_table(keep)
        as_target = keep * weights.counts / max(weights.counts.sum(), 1)
        wants_copies = self._threads > 1 and chunks * settings.epochs >= HOT_ROUNDS * self._threads
        threshold = HOT_USES / self.chunk_length if wants_copies else np.inf
        self._objective, self._hot = _plan_objective(settings, weights, as_target, threshold)

        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="wordkin")
        self.load(weights)
        self._work(iter([Chunk(0, 0, 0.0, 0.0, 0)]), np.inf)  # compile where Ctrl-C is heard

    def load(self, weights: Weights) -> None:
        self._inputs = None  # type: ignore[assignment]  # let the old copy go first
        self._outputs = padded(weights.output.matrix)
        weights.output.matrix = self._outputs[:, : self._settings.vector_size]
        self._inputs = padded(weights.inputs)
        self._locks = np.array(weights.locks, np.float32)

    def store(self, weights: Weights) -> None:
        if not np.may_share_memory(weights.inputs, self._inputs):
            weights.inputs[:] = self._inputs[:, : self._settings.vector_size]

    def largest_value(self, rows: int | None = None) -> float:
        parts = self._inputs[:rows], self._outputs[:rows]
        return float(np.max([(part.max(), -part.min()) for part in parts]))

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(len(self._examples(chunk)[1]) for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        queue, deadline = _SharedIterator(chunks), time.monotonic() + seconds
        if self._threads == 1:
            return self._work(queue, deadline)
        jobs = [self._pool.submit(self._work, queue, deadline) for _ in range(self._threads)]
        return [outcome for job in jobs for outcome in job.result()]

    def close(self) -> None:
        self._pool.shutdown()

    def _examples(self, chunk: Chunk) -> tuple[Ids, Ids, int]:
        words, first, last = subsample(
            self._ids, chunk.start, chunk.stop, self._reach, self._keep, _stream(chunk.seed, 0)
        )
        window = self._settings.window
        shrinks = self._settings.shrink_windows and window != "all"
        widest = min(int(window), 2**32 - 1) if shrinks else 0
        stream = _stream(chunk.seed, 1, chunk.start)
        examples = cut_windows(words, first, last, self._reach, widest, self._batch, stream)
        return words, examples, int(np.count_nonzero(words[first:last] >= 0))

    def _work(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        scratch = aligned_zeros(SCRATCH_ROWS, self._width)
        private = aligned_zeros(1 + len(self._hot), self._width)
        hot = self._outputs, self._hot, private[1:], np.empty_like(private[1:])
        outcomes = []
        for chunk in chunks:
            words, examples, kept = self._examples(chunk)
            stream = _stream(chunk.seed, 2, chunk.start)
            chosen = choose_outputs(words, examples, self._objective, half_of(self._tile), stream)
            if len(self._hot):
                hot_rows.borrow(*hot)
            loss = self._kernel(
                *(words, examples, *chosen, chunk.first_rate, chunk.last_rate),
                *(self._inputs, self._locks, self._outputs, private, scratch),
            )
            if len(self._hot):
                hot_rows.give_back(*hot, np.float32(1 / self._threads))
            predictions = int(examples[:, SIZE].sum()) if self._settings.sg else len(examples)
            outcomes.append(Outcome(loss, predictions, kept))
            if time.monotonic() > deadline:
                break
        return outcomes


class _SharedIterator(Iterator[Chunk]):
    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks, self._lock = chunks, threading.Lock()

    def __next__(self) -> Chunk:
        with self._lock:
            return next(self._chunks)


def _plan_objective(
    settings: Settings, weights: Weights, as_target: NDArray[np.float64], hot_threshold: float
) -> tuple[Objective, NDArray[np.int64]]:
    """The tables that choose outputs, and the rows that threads keep copies of.

    `as_target` is each word's chance of being the target at one position of the corpus. A row is
    hot if its chance of being chosen there reaches the threshold.
    """
    noise, hot = np.zeros((0, 4), np.uint32), np.zeros(0, np.int64)
    if settings.negative:
        as_noise = sampling.noise_probabilities(weights.counts, settings.ns_exponent)
        noise = sampling.noise_table(as_noise)
        uses = as_target + settings.negative * as_target.sum() * as_noise
        hot = np.arange(np.append(uses >= hot_threshold, False).argmin())
    hot_words = len(hot)

    starts, decisions = np.zeros(2, np.int64), np.zeros(0, np.int32)
    if (tree := weights.output.tree) is not None:
        rows = np.arange(len(tree.children)) + (len(as_target) if settings.negative else 0)
        is_hot = tree.node_weights(as_target) >= hot_threshold
        hot = np.concatenate([hot, rows[is_hot]])
        rows[is_hot] = ~(1 + np.arange(hot_words, len(hot)))
        decision_of_step = (2 * rows[:, None] + [0, 1]).astype(np.int32).ravel()
        paths = tree.paths()
        starts, decisions = paths.starts, decision_of_step[paths.steps]
    longest = int(np.diff(starts).max())
    decisions = np.append(decisions, np.full(longest + OVERSHOOT, PADDING, np.int32))
    return Objective(starts, decisions, longest, noise, hot_words, settings.negative), hot
