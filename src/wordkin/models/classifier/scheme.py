"""Encoded texts, and how the CPU trains them. A position is a text, in an order that is drawn."""

import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Floats, Ids
from wordkin.corpus.paging import release
from wordkin.kernels import text_bags
from wordkin.kernels.bags import BagTable
from wordkin.kernels.labels import label_kernel
from wordkin.kernels.objectives import choose_outputs
from wordkin.kernels.targets import TILE, half_of
from wordkin.layers.bags import Bags
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task
from wordkin.training.backends.scheme import Scheme, ThreadRows
from wordkin.training.backends.tables import build_tables
from wordkin.training.encoded import ExampleCorpus
from wordkin.training.hot_rows import HotRows
from wordkin.training.plan import Plan, RowPlan, chunk_length_for, threads_for

LONGEST_CHUNK = 512  # texts
SAMPLE_PIECE = 32  # texts
MOST_KEPT_ROWS = 1 << 14  # of one such piece, from one epoch to the next
TYPICAL_DECISIONS = 20  # for one text, under a tree or with noise labels
# The threads' copies of a label's row are averaged, so it learns only as fast as one thread would
# teach it. To end up as well trained, it needs so many uses for each thread after the first.
USES_FOR_A_THREAD = 100_000

_IDS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class TextBags:
    """Text t has the input rows `ids[starts[t] : starts[t + 1]]`. Large arrays are mapped files."""

    starts: Counts
    ids: Ids
    of_words: Bags | None = None  # with character n-grams, each word stands for several rows

    def __len__(self) -> int:
        return len(self.starts) - 1

    def bags(self, texts: Ids) -> Bags:
        """All the rows that each of these texts stands for."""
        bags = Bags(*text_bags.gather_lists(texts, self.starts, self.ids))
        if self.of_words is None:
            return bags
        words = self.of_words
        return Bags(*text_bags.with_subwords(bags.starts, bags.rows, words.starts, words.rows))

    def batches(self) -> Iterator[Bags]:
        """The bags of all texts in order, a few at a time."""
        first = 0
        while first < len(self):
            stop = int(np.searchsorted(self.starts, self.starts[first] + _IDS_AT_ONCE))
            stop = min(stop, len(self))
            yield self.bags(np.arange(first, stop, dtype=np.int32))
            release(self.ids[self.starts[first] : self.starts[stop]])
            first = stop


@dataclass(frozen=True, kw_only=True)
class EncodedTexts(ExampleCorpus):
    """Labelled texts, as the trainer takes them."""

    texts: TextBags
    trained: Ids  # the numbers of an epoch's texts; a heavy one is there several times
    weights: Floats  # multiply each text's rate
    # The share of a text's error that a row takes is the row's pace over the text's divisor.
    row_paces: Floats
    divisors: Floats
    labels: Bags  # the rows of each distinct list of labels
    label_numbers: Ids  # which of those each text has
    loss: str
    words: int

    @property
    def length(self) -> int:
        return len(self.trained)

    def labels_of(self, texts: Ids) -> Bags:
        numbers = self.label_numbers[texts]
        return Bags(*text_bags.gather_lists(numbers, self.labels.starts, self.labels.rows))

    def checksum(self) -> int:
        """Of an epoch's bags, labels and weights, as if each were one array."""
        pieces = np.split(self.trained, range(LONGEST_CHUNK, self.length, LONGEST_CHUNK))
        checksum = zlib.crc32(self.loss.encode())
        for bags_of in self.texts.bags, self.labels_of:
            end = np.zeros(1, np.int64)
            checksum = zlib.crc32(end.data, checksum)
            for piece in pieces:
                ends = end + bags_of(piece).starts[1:]
                checksum = zlib.crc32(ends.data, checksum)
                end = ends[-1:]
            for piece in pieces:
                checksum = zlib.crc32(bags_of(piece).rows.data, checksum)
        return zlib.crc32(self.weights[self.trained].data, checksum)

    def new_scheme(self, task: Task, weights: Weights) -> "ByLabels":
        return ByLabels(task, weights, self)


class Choice(NamedTuple):
    """Text `texts[i]` is trained at `rates[i]` on `targets[starts[i] : starts[i + 1]]`.

    The targets are its labels if it meets all labels, and otherwise the decisions on one of them.
    """

    texts: Ids
    rates: Floats
    targets: Ids
    starts: Ids


class ByLabels(Scheme):
    def __init__(self, task: Task, weights: Weights, corpus: EncodedTexts) -> None:
        self._corpus = corpus
        self.length = corpus.length
        # Under these two losses, each text is trained against the row of every label.
        self._meets_all = corpus.loss in ("softmax", "ova")
        # Otherwise, as in fastText, each step takes one of the text's labels at random.
        self._takes_all = corpus.loss == "ova" or (
            corpus.loss == "softmax" and task.settings.rate_rule == "frequency"
        )
        self._labels = len(weights.counts)
        self.plan = self._new_plan(task)
        self._kernel = label_kernel(self.plan.width, self._meets_all, corpus.loss == "softmax")
        if not self._meets_all:
            without_bags = weights._replace(input=weights.input._replace(bags=None))
            self._objective = build_tables(task, without_bags).objective
        self._order_lock = threading.Lock()
        self._order_seed: int | None = None
        self._order = corpus.trained
        self._measured: dict[Chunk, Choice] = {}
        self._measured_bags: dict[Chunk, BagTable] = {}

    def _new_plan(self, task: Task) -> Plan:
        settings, texts = task.settings, self._corpus.texts
        input_rows = len(texts.ids)
        if texts.of_words is not None:
            input_rows = sum(len(bags.rows) for bags in texts.batches())
        output_rows = self._labels if self._meets_all else TYPICAL_DECISIONS
        rows_a_text = input_rows // len(texts) + output_rows
        chunk_length = chunk_length_for(rows_a_text, settings.vector_size, LONGEST_CHUNK)
        threads = threads_for(settings.workers, self.length, chunk_length)
        rows = RowPlan()
        if self._meets_all:  # each text writes all the labels' rows, so all of them are hot
            uses = self.length * settings.epochs // self._labels
            threads = min(threads, 1 + uses // USES_FOR_A_THREAD)
            if threads > 1:
                rows = RowPlan(hot_outputs=HotRows.settling_at_once(self._labels))
        return Plan(settings.vector_size, chunk_length, threads, rows, sample_piece=SAMPLE_PIECE)

    def _texts_of(self, chunk: Chunk) -> Ids:
        """All chunks of an epoch have one seed, and so one order."""
        if chunk.start == chunk.stop:
            return np.zeros(0, np.int32)
        with self._order_lock:
            if chunk.seed != self._order_seed:
                self._order = np.random.default_rng(chunk.seed).permutation(self._corpus.trained)
                self._order_seed = chunk.seed
            return self._order[chunk.start : chunk.stop]

    def choose(self, chunk: Chunk) -> Choice:
        """The chunks that only measure the loss come again after each epoch, so theirs is kept."""
        if chunk.first_rate or chunk.seed:
            return self._draw(chunk)
        if chunk not in self._measured:
            choice = self._draw(chunk)
            # A view would hold on to the order of all texts.
            self._measured[chunk] = choice._replace(texts=choice.texts.copy())
        return self._measured[chunk]

    def _draw(self, chunk: Chunk) -> Choice:
        texts = self._texts_of(chunk)
        step = (chunk.last_rate - chunk.first_rate) / max(len(texts), 1)
        rates = (np.arange(len(texts)) * step + chunk.first_rate).astype(np.float32)
        rates *= self._corpus.weights[texts]
        own = self._corpus.labels_of(texts)
        if self._takes_all:
            return Choice(texts, rates, own.rows, own.starts.astype(np.int32))
        drawn = own.rows
        if len(drawn) != len(texts):  # else each text has one label, and there is nothing to draw
            draws = np.random.default_rng(chunk.stream(1)).integers(own.sizes)
            drawn = own.rows[own.starts[:-1] + draws]
        if self._meets_all:
            return Choice(texts, rates, drawn, np.arange(len(texts) + 1, dtype=np.int32))
        # `choose_outputs` takes windows, and each drawn label is the centre of one.
        windows = np.arange(len(texts), dtype=np.int32).repeat(3).reshape(-1, 3)
        decisions, starts = choose_outputs(
            drawn, windows, self._objective, half_of(TILE), chunk.stream(2)
        )
        return Choice(texts, rates, decisions, starts)

    def _bags_of(self, chunk: Chunk, texts: Ids) -> BagTable:
        if chunk in self._measured_bags:
            return self._measured_bags[chunk]
        corpus = self._corpus
        starts, rows = corpus.texts.bags(texts)
        paces = text_bags.paces_in_bags(starts, rows, corpus.row_paces, corpus.divisors[texts])
        bags = BagTable(starts, rows, paces, reach=0)
        if chunk in self._measured and len(rows) <= MOST_KEPT_ROWS:
            self._measured_bags[chunk] = bags
        return bags

    def train(self, chunk: Chunk, rows: ThreadRows) -> Outcome:
        corpus, choice = self._corpus, self.choose(chunk)
        spare, own_outputs = rows.own_outputs[:1], rows.own_outputs[1:]
        texts = len(choice.texts)
        loss = self._kernel(
            choice.rates,
            choice.targets,
            choice.starts,
            self._bags_of(chunk, choice.texts),
            rows.inputs,
            own_outputs if len(own_outputs) else rows.outputs,
            spare,
        )
        predictions = texts * self._labels if corpus.loss == "ova" else texts
        return Outcome(loss, predictions, words=texts)
