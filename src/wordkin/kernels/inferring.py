"""A vector for a new document: the steps of training, with one new tag and all else frozen.

The loss is convex in that one vector, so it starts at zero. The random choices follow from the
model's seed and the document's words, so the same words always give the same vector.

Each step's error is added one step late. No step then waits for the one before it.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Floats, Ids
from wordkin.kernels.fixed_point import Matrix, Rows, no_rounding
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.logistic import FROZEN, InputBatch
from wordkin.kernels.objectives import Objective, choose_outputs
from wordkin.kernels.rng import random_bits
from wordkin.kernels.rows import add, clear, copy
from wordkin.kernels.simd import FEW, LANES, align_stack, as_matrix, local_matrix
from wordkin.kernels.tags import pool_tags
from wordkin.kernels.targets import TILE, Targets, half_of, predict_targets
from wordkin.kernels.windows import SIZE, Example, context_word, cut_windows, example_at, subsample

PIECE = 4096  # positions whose examples are chosen together
_HALF_TILE = half_of(TILE)


class InferenceSettings(NamedTuple):
    first_rate: float
    last_rate: float
    epochs: int
    reach: int  # 0 leaves the tag to predict alone
    window: int  # as for `cut_windows`
    averages: bool
    seed: np.uint64


@inline
def _pool(
    h: Rows, weight: float, tag: Rows, inputs: Matrix, words: Ids, example: Example, sums: Rows
) -> None:
    """The inputs have no padding, so a row's last register overlaps the one before it."""
    last = inputs[0].width - LANES
    clear(sums)
    for i in range(example[SIZE]):
        row = inputs[context_word(words, example, i)]
        for column in range(0, h.width, LANES):
            sums[column] += row[min(column, last)]
    for column in range(0, h.width, LANES):
        h[min(column, last)] = weight * (tag[min(column, last)] + sums[column])


@cache
def inference_kernel(dimension: int, width: int) -> Callable[..., None]:
    """Compiled for one size of vector. Rows of words that fill a register are read as they lie."""
    stride = max(dimension, LANES)

    @entry_point
    def infer(
        ids: Ids,
        starts: Counts,
        settings: InferenceSettings,
        keep: NDArray[np.uint32],
        objective: Objective,
        word_vectors: Floats,
        output_rows: Floats,
        scratch: Floats,
        found: Floats,
    ) -> None:
        """Document d is `ids[starts[d] : starts[d + 1]]`, with a BREAK at its end."""
        align_stack()
        outputs, room = as_matrix(output_rows, width), as_matrix(scratch, width)
        h, errors = local_matrix(1, width), local_matrix(1, width)
        g, likelihood = local_matrix(1, FEW), local_matrix(2, FEW)
        inputs, sums = as_matrix(word_vectors, stride), local_matrix(1, width)[0]
        vector, error = room[1], errors[0]  # row 0 is the spare
        no_paces, no_tags = scratch[0], np.zeros(3, np.int64)
        batch = InputBatch(0, 1, h, errors, g, g, g, likelihood, FROZEN)
        rounding = no_rounding(g)

        for d in range(len(found)):
            document, stream = ids[starts[d] : starts[d + 1]], settings.seed
            for word in document:
                stream = random_bits(stream, word)
            clear(vector)
            clear(h[0])
            clear(error)
            pieces, share = -(-len(document) // PIECE), 0.0
            fall = (settings.last_rate - settings.first_rate) / (settings.epochs * len(document))
            for turn in range(settings.epochs * pieces):
                epoch, start = turn // pieces, turn % pieces * PIECE
                stop, draws = min(start + PIECE, len(document)), random_bits(stream, turn)
                reach = settings.reach
                words, first, last = subsample(
                    document, start, stop, reach, keep, random_bits(draws, 0)
                )
                if last - first < 2:  # subsampling must not leave a short text untrained
                    words, first, last = subsample(document, start, stop, reach, keep[-1:], draws)
                last_centre = last if reach else 0  # a tag alone needs no windows
                longest = max(2 * reach, 1)
                windows = cut_windows(
                    words,
                    first,
                    last_centre,
                    reach,
                    settings.window,
                    longest,
                    random_bits(draws, 1),
                    0,
                )
                examples = pool_tags(words, first, last, windows, no_tags)
                decisions, bounds = choose_outputs(
                    words, examples, objective, _HALF_TILE, random_bits(draws, 2)
                )
                first_rate = settings.first_rate + fall * (epoch * len(document) + start)
                slope = fall * (stop - start) / max(len(examples), 1)

                for e in range(len(examples)):
                    example = example_at(examples, e)
                    rows = 1 + example[SIZE]
                    if reach:
                        weight = 1 / rows if settings.averages else 1.0
                        _pool(h[0], weight, vector, inputs, words, example, sums)
                    else:
                        copy(h[0], vector)
                    add(vector, share, error)
                    share = 1.0 if settings.averages else 1 / rows
                    clear(error)
                    targets = Targets(
                        shared=outputs,
                        private=room,
                        paces=no_paces,
                        first_pace=0,
                        is_paced=False,
                        decisions=decisions,
                        start=bounds[e],
                        stop=bounds[e + 1],
                    )
                    rate = first_rate + slope * e
                    predict_targets(batch, targets, rate, TILE, _HALF_TILE, rounding)

            add(vector, share, error)
            for column in range(dimension):
                found[d, column] = scratch[1, column]

    return infer
