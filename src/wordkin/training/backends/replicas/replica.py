"""One replica: a private copy of the model, and the stretch of the corpus that it trains."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from wordkin.core.types import Floats
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import aligned_zeros, padded_width
from wordkin.training.backends.replicas.plan import Plan, part_of


def stacked(weights: Weights) -> Floats:
    """The input rows above the output rows, padded for the kernels: the matrix that is merged."""
    words, dimension = weights.inputs.shape
    stack = aligned_zeros(words + len(weights.output.matrix), padded_width(dimension))
    stack[:words, :dimension], stack[words:, :dimension] = weights.inputs, weights.output.matrix
    return stack


def unstack(stack: Floats, weights: Weights) -> None:
    words, dimension = weights.inputs.shape
    weights.inputs[:] = stack[:words, :dimension]
    if weights.output.matrix.flags.writeable:
        weights.output.matrix[:] = stack[words:, :dimension]
    else:  # it is mapped from a file
        weights.output.matrix = stack[words:, :dimension].copy()


def living_in(stack: Floats, weights: Weights) -> Weights:
    """Weights that a back end trains in place, in `stack`."""
    words = len(weights.counts)
    output = replace(weights.output, matrix=stack[words:])
    return replace(weights, inputs=stack[:words], output=output)


def largest_in(stack: Floats, words: int, rows: int | None) -> float:
    parts = stack[:words][:rows], stack[words:][:rows]
    return float(np.max([(part.max(), -part.min()) for part in parts]))


def total_of(outcomes: Iterable[Outcome]) -> Outcome:
    return Outcome(*map(sum, zip(Outcome(0.0, 0, 0), *outcomes, strict=True)))


def chunks_in(share: Chunk, length: int) -> Iterator[Chunk]:
    for start in range(share.start, share.stop, length):
        yield part_of(share, start, min(start + length, share.stop))


def has_pairs(backend: CpuBackend, share: Chunk) -> bool:
    return backend.has_pairs(chunks_in(share, backend.chunk_length))


def train_share(
    backend: CpuBackend, share: Chunk, is_wanted: Callable[[], bool] = lambda: True
) -> Outcome:
    chunks = itertools.takewhile(lambda _: is_wanted(), chunks_in(share, backend.chunk_length))
    return total_of(backend.train(chunks, math.inf))


def train_rounds(
    plan: Plan, chunks: Iterator[Chunk], seconds: float, train_round: Callable[[Chunk], Outcome]
) -> list[Outcome]:
    outcomes, deadline = [], time.monotonic() + seconds
    for chunk in chunks:
        outcomes.append(total_of(map(train_round, plan.rounds(chunk))))
        if time.monotonic() > deadline:
            break
    return outcomes
