"""What runs on a node: a reader of some files, a replica, and the merger of a shard of the rows.

Bulk data leaves an actor as references into Ray's object store, so the driver only passes those on.
"""

import functools
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import ray
from numpy.typing import NDArray

from wordkin.core.types import Floats, Key
from wordkin.corpus.reading import Reader
from wordkin.errors import CorpusError, WordkinWarning
from wordkin.kernels.merging import changed_rows, merge_rows
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import aligned_zeros, padded_width
from wordkin.training.backends.ray.pieces import Piece, size_of, sources_of
from wordkin.training.backends.replicas import replica
from wordkin.training.backends.replicas.rounds import RoundPlan
from wordkin.training.backends.replicas.rule import MergeRule
from wordkin.training.backends.word_schemes import word_scheme
from wordkin.training.memory import check_memory

Ref: TypeAlias = Any  # ray.ObjectRef
VALUES_AT_ONCE = 1 << 22


class ReadSummary(NamedTuple):
    words: int
    lone_words: int
    sentences: int
    warnings: list[str]


class Part(NamedTuple):
    """The encoded files of one actor."""

    length: int
    longest_sentence: int
    checksum: int


class ReplicaSetup(NamedTuple):
    task: Task
    weights: Weights  # their matrices have no columns
    plan: RoundPlan


class RowUpdate(NamedTuple):
    ref: Ref  # to row numbers in rising order, and those rows without their padding
    size: int  # bytes


class Actor:
    def __init__(self, number: int) -> None:
        self._number = number
        self._version = -1
        self._held = slice(0, 0)

    def version(self) -> int:
        """Which state of the model this is: it rises by one with each round."""
        return self._version

    # The corpus

    def read(self, pieces: list[Piece], reader: Reader) -> ReadSummary:
        node = f"the node {ray.util.get_node_ip_address()}"
        remedy = "Keep the corpus in a shared folder or an object store."
        for file, size in dict.fromkeys(piece[:2] for piece in pieces):
            try:
                if size_of(file) != size:
                    raise CorpusError(f"{file} has another size on {node}. {remedy}")
            except OSError as error:
                cause = error.strerror or "it is not there"
                raise CorpusError(f"{node} cannot read {file}: {cause}. {remedy}") from None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", WordkinWarning)
            sources: Any = sources_of(pieces)
            self._counted = counted = reader.read_files(sources, reader.encoding)
        self._encoded: Any = None
        ours = [str(each.message) for each in caught if each.category is WordkinWarning]
        return ReadSummary(counted.words, counted.lone_words, counted.sentences, ours)

    def entries(self) -> list[Ref]:
        return [ray.put(entries) for entries in self._counted.entries(1)]

    def encode(self, row_of: Mapping[Key, int]) -> Part:
        self._encoded = self._encoded or self._counted.into_rows(row_of)
        return Part(self._encoded.length, self._encoded.longest_sentence, self.checksum(0))

    def checksum(self, before: int) -> int:
        return self._encoded.checksum(before)

    def lend(self, start: int, stop: int) -> list[Ref]:
        return [ray.put(self._encoded.ids[start:stop])]

    def make_room(self, stretch: slice) -> bool:
        """Get ready to take a stretch of the corpus. Returns False if it is here already."""
        if stretch == self._held:
            return False
        self._held = slice(0, 0)
        length = stretch.stop - stretch.start
        with tempfile.TemporaryFile() as file:
            for start in range(0, length, VALUES_AT_ONCE):  # a full disk must be an error, here
                file.write(bytes(4 * min(VALUES_AT_ONCE, length - start)))
            file.flush()
            self._ids = np.asarray(np.memmap(file, np.int32, "r+", shape=length))
        return True

    def take(self, start: int, lent: list[Ref]) -> None:
        ids = ray.get(lent[0])
        self._ids[start : start + len(ids)] = ids

    # The model

    def load(self, setup: ReplicaSetup, model: list[Ref], version: int) -> None:
        task, weights, self._plan = setup
        self._inputs = len(weights.input.matrix)
        self._dimension = task.settings.vector_size
        words = len(weights.counts)
        check_memory(replace(task.settings, replicas=1), words, self._inputs - words)
        self._held = self._plan.stretch(self._number)
        source = ray.get(model[0])
        for name in ("_backend", "_merged", "_copy"):  # let the old model go first
            vars(self).pop(name, None)
        self._merged = aligned_zeros(len(source), padded_width(self._dimension))
        self._copy = aligned_zeros(len(source), padded_width(self._dimension))
        self._merged[:, : self._dimension] = self._copy[:, : self._dimension] = source
        own = replica.living_in(self._copy, weights)
        self._backend = CpuBackend(word_scheme(task, own, self._ids), own)
        self._rule = MergeRule(task, own, self._backend.plan.rows)
        self._version = version

    def model(self) -> list[Ref]:
        return [ray.put(self._merged[:, : self._dimension])]

    def largest_value(self, rows: int | None) -> float:
        return replica.largest_in(self._merged, self._inputs, rows)

    def has_pairs(self, chunk: Chunk) -> bool:
        return replica.has_pairs(self._backend, self._plan.share(chunk, self._number))

    def measure(self) -> Outcome:
        return self._backend.measure(self._plan.replicas)

    # A round

    def train(self, round_: Chunk) -> tuple[Outcome, list[RowUpdate]]:
        """Returns the touched rows of each shard. It leaves no trace, so it can be repeated."""
        outcome = replica.train_share(self._backend, self._plan.share(round_, self._number))
        touched, shards = changed_rows(self._merged, self._copy), self._plan.replicas
        updates = []
        for shard in range(shards):
            rows = touched[touched % shards == shard]
            updates.append(self._update(rows, self._copy[rows]))
            self._copy[rows] = self._merged[rows]
        return outcome, updates

    def merge(self, round_: Chunk, loss: float, updates: list[Ref]) -> RowUpdate:
        """This actor's shard after the round, from every replica's rows of it."""
        changes = ray.get(updates)
        rows = functools.reduce(np.union1d, (theirs for theirs, _ in changes))
        merged = self._merged[rows]
        curvature = self._rule.curvature(self._merged, round_, loss)
        step = max(1, VALUES_AT_ONCE // (len(changes) * merged.shape[1]))
        for start in range(0, len(rows), step):
            block, numbers = merged[start : start + step], rows[start : start + step]
            copies = np.repeat(block[None], len(changes), axis=0)
            for copy, (theirs, values) in zip(copies, changes, strict=True):
                first, stop = np.searchsorted(theirs, [numbers[0], numbers[-1] + 1])
                inside = slice(first, stop)
                copy[np.searchsorted(numbers, theirs[inside]), : self._dimension] = values[inside]
            merge_rows(block, copies, np.arange(len(block)), numbers, curvature)
        return self._update(rows, merged)

    def advance(self, shards: list[Ref]) -> None:
        for rows, values in ray.get(shards):  # all are in hand before any is written
            self._merged[rows, : self._dimension] = self._copy[rows, : self._dimension] = values
        self._version += 1

    def _update(self, rows: NDArray[np.int64], padded: Floats) -> RowUpdate:
        values = np.ascontiguousarray(padded[:, : self._dimension])
        return RowUpdate(ray.put((rows, values)), rows.nbytes + values.nbytes)
