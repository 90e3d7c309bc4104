"""The model and the corpus stay on the GPU, and each chunk is one launch of the kernel."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Ids
from wordkin.errors import SettingsError, warn
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, fixed_sample, total_of
from wordkin.training.backends.cuda.gpu import LANES, Gpu, copy_from, copy_to
from wordkin.training.backends.cuda.plan import MAX_IN_FLIGHT, make_plan


def check_cuda(settings: Settings) -> None:
    if settings.batching == "pair":
        raise SettingsError("batching='pair' runs on the CPU only: drop it, or use device='cpu'")
    Gpu(settings.vector_size)


class CudaBackend:
    ranges: tuple[float, float] | None = None  # its rows are floats

    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        warn(
            "the CUDA back end is checked by emulation only, and has not yet run on a real GPU: "
            "`make gpu-check` in wordkin's folder checks it on yours"
        )
        # These import Numba, which takes a second.
        from wordkin.training.backends.tables import build_tables
        from wordkin.training.plan import plan_rows

        settings = task.settings
        self._length = len(ids)
        self._gpu = gpu = Gpu(settings.vector_size)
        self.plan = plan = make_plan(task, weights.counts, len(ids), gpu)
        self.chunk_length = plan.chunk_length
        self._rows = plan_rows(task, weights)

        tables = build_tables(task, weights)
        keep, objective = tables.keep, tables.objective
        path_starts = objective.path_starts
        if not settings.hs:  # every word's path is empty
            path_starts = np.zeros(len(weights.counts) + 1, np.int64)
        arrays: list[NDArray[Any]] = [keep, path_starts, objective.path_decisions, objective.noise]
        matrices = [weights.input.matrix, weights.output.matrix]
        scratch_shape = (plan.warps, plan.stretch + 2 * task.reach)
        numbers = math.prod(scratch_shape) + sum(each.size + 4 * len(each) for each in matrices)
        model_bytes = 4 * numbers + sum(array.nbytes for array in arrays)
        gpu.check_memory(model_bytes, ids.nbytes)

        self._matrices = [gpu.zeros(matrix.shape, np.float32) for matrix in matrices]
        self._totals = gpu.zeros((4,), np.float64)
        self._most = gpu.zeros((1,), np.uint32)
        self._output_paces = gpu.upload(self._rows.output_paces)
        self.load(weights)

        # The last parameters of `train` in kernels.cu, which are the same for every chunk.
        self._arguments: tuple[Any, ...] = (
            gpu.zeros((len(weights.input.matrix),), np.int32),  # how many warps hold each row
            gpu.zeros((len(weights.output.matrix),), np.int32),
            np.float32(MAX_IN_FLIGHT),
            gpu.upload(ids),
            np.int64(len(ids)),
            gpu.upload(keep),
            np.int32(len(keep)),
            gpu.upload(path_starts),
            gpu.upload(objective.path_decisions),
            gpu.upload(objective.noise),
            np.int32(len(objective.noise)),
            np.int32(settings.negative),
            np.int32(not task.architecture.pools),
            np.int32(task.architecture.averages),
            np.int32(task.reach),
            np.uint32(task.widest),
            np.int32(plan.stretch),
            np.int32(plan.slots),
            gpu.zeros(scratch_shape, np.int32),
            self._totals,
        )

    def load(self, weights: Weights) -> None:
        if not weights.output.matrix.flags.writeable:
            weights.output.matrix = np.array(weights.output.matrix)
        inputs, outputs = self._matrices
        copy_to(inputs, weights.input.matrix)
        copy_to(outputs, weights.output.matrix.astype(np.float32, copy=False))
        paces = self._rows.with_locks(weights.input.locks)
        self._input_paces = self._gpu.upload(paces)
        self._has_unstored_changes = False

    def store(self, weights: Weights) -> None:
        if self._has_unstored_changes:
            inputs, outputs = self._matrices
            copy_from(inputs, weights.input.matrix)
            copy_from(outputs, weights.output.matrix)
            self._has_unstored_changes = False

    def largest_value(self, rows: int | None = None) -> float:
        self._most.set(np.zeros(1, np.uint32))
        for matrix in self._matrices:
            part = matrix[:rows]
            warps = min(LANES * self._gpu.multiprocessors, 1 + part.size // LANES**2)
            self._gpu.launch("largest", warps, part, np.int64(part.size), self._most)
        return float(self._most.get().view(np.float32)[0])

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        return any(self._run(chunk, only_counts=True).predictions for chunk in chunks)

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        outcomes, deadline = [], time.monotonic() + seconds
        for chunk in chunks:
            self._has_unstored_changes = True
            outcomes.append(self._run(chunk, only_counts=False))
            if time.monotonic() > deadline:
                break
        return outcomes

    def measure(self) -> Outcome:
        sample = fixed_sample(self._length, self.chunk_length)
        return total_of(self._run(chunk, only_counts=False) for chunk in sample)

    def close(self) -> None:
        """Free the GPU's memory, but for what a `store` after Ctrl-C has yet to fetch."""
        self._arguments = ()
        if not self._has_unstored_changes:
            self._matrices = []

    def _run(self, chunk: Chunk, only_counts: bool) -> Outcome:
        assert self._arguments, "the back end is closed"
        self._totals.set(np.zeros(4))
        inputs, outputs = self._matrices
        self._gpu.launch(
            "train",
            self.plan.warps,
            np.int64(chunk.start),
            np.int64(chunk.stop),
            np.float32(chunk.first_rate),
            np.float32(chunk.last_rate),
            np.uint64(chunk.seed),
            np.int32(only_counts),
            inputs,
            outputs,
            self._input_paces,
            self._output_paces,
            *self._arguments,
            shared_bytes=self.plan.shared_bytes,
        )
        loss, predictions, words, _ = self._totals.get().tolist()  # waits for the kernel
        return Outcome(loss, int(predictions), int(words))
