"""One replica: a private copy of the model, and the stretch of the corpus that it trains."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from wordkin.core.types import Floats
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, total_of
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import aligned_zeros, largest_of, padded_width
from wordkin.training.backends.replicas.rounds import RoundPlan, part_of


def stacked(weights: Weights) -> Floats:
    """The input rows above the output rows, padded for the kernels: the matrix that is merged."""
    inputs, dimension = weights.input.matrix.shape
    stack = aligned_zeros(inputs + len(weights.output.matrix), padded_width(dimension))
    stack[:inputs, :dimension] = weights.input.matrix
    stack[inputs:, :dimension] = weights.output.matrix
    return stack


def unstack(stack: Floats, weights: Weights) -> None:
    inputs, dimension = weights.input.matrix.shape
    weights.input.matrix[:] = stack[:inputs, :dimension]
    if weights.output.matrix.flags.writeable:
        weights.output.matrix[:] = stack[inputs:, :dimension]
    else:  # it is mapped from a file
        weights.output.matrix = stack[inputs:, :dimension].copy()


def living_in(stack: Floats, weights: Weights) -> Weights:
    """Weights that a back end trains in place, in `stack`."""
    inputs = len(weights.input.matrix)
    output = replace(weights.output, matrix=stack[inputs:])
    return Weights(weights.input._replace(matrix=stack[:inputs]), output, weights.counts)


def largest_in(stack: Floats, inputs: int, rows: int | None) -> float:
    return largest_of(stack[:inputs][:rows], stack[inputs:][:rows])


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
    plan: RoundPlan,
    chunks: Iterator[Chunk],
    seconds: float,
    train_round: Callable[[Chunk], Outcome],
) -> list[Outcome]:
    outcomes, deadline = [], time.monotonic() + seconds
    for chunk in chunks:
        outcomes.append(total_of(map(train_round, plan.rounds(chunk))))
        if time.monotonic() > deadline:
            break
    return outcomes
