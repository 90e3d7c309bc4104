"""Training a classifier on the CPU. A position is a text, in an order that each epoch draws."""

import time
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats, Ids
from wordkin.kernels import hot_rows
from wordkin.kernels.architectures import TILE, half_of
from wordkin.kernels.bags import BagTable
from wordkin.kernels.labels import label_kernel
from wordkin.kernels.objectives import choose_outputs
from wordkin.layers.bags import Bags
from wordkin.layers.weights import InputLayer, Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, fixed_sample, total_of
from wordkin.training.backends.cpu import SharedIterator, share_out
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded, padded_width
from wordkin.training.backends.tables import build_tables
from wordkin.training.plan import CHUNK_WORK, SETTLING_USES

LONGEST_CHUNK = 512  # texts


class Examples(NamedTuple):
    """A labelled corpus, as the trainer takes it."""

    bags: Bags  # each text's input rows; none is empty
    paces: Floats  # beside `bags.rows`: the share of the text's error that the row takes
    labels: Bags
    weights: Floats  # multiply each text's rate
    loss: str
    words: int
    longest_sentence: int = 2  # a text and its label

    @property
    def length(self) -> int:
        return len(self.weights)

    def checksum(self) -> int:
        checksum = zlib.crc32(self.loss.encode())
        for array in *self.bags, *self.labels, self.weights:
            checksum = zlib.crc32(array.data, checksum)
        return checksum

    def open_backend(self, task: Task, weights: Weights) -> "LabelBackend":
        return LabelBackend(task, weights, self)


class LabelBackend:
    def __init__(self, task: Task, weights: Weights, examples: Examples) -> None:
        self._examples, self._dimension = examples, task.settings.vector_size
        self._bags, labels = BagTable(*examples.bags, examples.paces, 0), len(weights.counts)
        self._meets_all, self._width = (
            examples.loss in ("softmax", "ova"),
            padded_width(self._dimension),
        )
        self._kernel = label_kernel(self._width, self._meets_all, examples.loss == "softmax")
        if not self._meets_all:  # the labels stand where words do, as targets alone
            unread = InputLayer(weights.output.matrix, weights.input.locks[:1])
            self._objective = build_tables(task, weights._replace(input=unread)).objective
        rows = len(examples.bags.rows) // examples.length + (labels if self._meets_all else 20)
        self.chunk_length = max(1, min(LONGEST_CHUNK, CHUNK_WORK // (rows * self._width)))
        self._threads = min(task.settings.workers, -(-examples.length // self.chunk_length))
        if self._meets_all:  # the threads' copies of the labels' rows are averaged
            uses = examples.length * task.settings.epochs // labels
            self._threads = min(self._threads, 1 + uses // SETTLING_USES)
        self._takes_all = examples.loss == "ova" or (
            self._meets_all and task.settings.rate_rule == "frequency"
        )
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="wordkin")
        self._order = lru_cache(2)(
            lambda seed: np.random.default_rng(seed).permutation(examples.length).astype(np.int32)
        )
        self.load(weights)
        self._work(iter([Chunk(0, 0, 0.0, 0.0, 0)]), np.inf)  # compile where Ctrl-C is heard

    def load(self, weights: Weights) -> None:
        self._inputs, self._outputs = padded(weights.input.matrix), padded(weights.output.matrix)
        weights.output.matrix = self._outputs[:, : self._dimension]

    def store(self, weights: Weights) -> None:
        if not np.may_share_memory(weights.input.matrix, self._inputs):
            weights.input.matrix[:] = self._inputs[:, : self._dimension]

    def largest_value(self, rows: int | None = None) -> float:
        return largest_of(self._inputs[:rows], self._outputs[:rows])

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return True

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        return share_out(self._pool, self._threads, self._work, SharedIterator(chunks), seconds)

    def measure(self) -> Outcome:
        sample = fixed_sample(self._examples.length, min(self.chunk_length, 32))
        return total_of(self.train(iter(sample), np.inf))

    def close(self) -> None:
        self._pool.shutdown()

    def choose(self, chunk: Chunk) -> tuple[Ids, Floats, Ids, Ids]:
        """The chunk's texts, their rates, and their labels or their decisions on one of those."""
        texts = self._order(chunk.seed)[chunk.start : chunk.stop]
        rates = np.linspace(chunk.first_rate, chunk.last_rate, len(texts), False, dtype=np.float32)
        own, rates = self._examples.labels.chosen(texts), rates * self._examples.weights[texts]
        if self._takes_all:
            return texts, rates, own.rows, own.starts.astype(np.int32)
        draws = np.random.default_rng(chunk.stream(1)).integers(own.sizes)
        drawn = own.rows[own.starts[:-1] + draws]
        if self._meets_all:
            return texts, rates, drawn, np.arange(len(texts) + 1, dtype=np.int32)
        places = np.arange(len(texts), dtype=np.int32).repeat(3).reshape(-1, 3)
        how = self._objective, half_of(TILE), chunk.stream(2)
        return texts, rates, *choose_outputs(drawn, places, *how)

    def _work(self, chunks: Iterator[Chunk], deadline: float) -> list[Outcome]:
        """Where each text writes every label's row, threads train their own copies of those."""
        spare, outputs, loans = aligned_zeros(1, self._width), self._outputs, []
        if self._meets_all and self._threads > 1:
            outputs = aligned_zeros(*outputs.shape)
            loans = [(self._outputs, np.arange(len(outputs)), outputs, np.empty_like(outputs))]
        decisions, outcomes = len(outputs) if self._examples.loss == "ova" else 1, []
        for chunk in chunks:
            for loan in loans:
                hot_rows.borrow(*loan)
            loss = self._kernel(*self.choose(chunk), self._bags, self._inputs, outputs, spare)
            for loan in loans:
                hot_rows.give_back(*loan, np.float32(1 / self._threads))
            texts = chunk.stop - chunk.start
            outcomes.append(Outcome(loss, texts * decisions, texts))
            if time.monotonic() > deadline:
                break
        return outcomes
