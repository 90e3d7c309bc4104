"""The merge rule: from N replicas' changes to a row, the change that one machine would have made.

Along a direction in which the loss curves by c over a replica's round, rate included, the replica
covers 1 - exp(-c) of the way to the row's best value. One machine that trained all N shares in turn
would cover 1 - exp(-N c). So the sum of the changes is scaled by

    (1 - exp(-N c)) / (N (1 - exp(-c)))

which sums them where c is small, as for a rare word, and averages them where it is large.

A logistic step curves an input row's loss by p (1 - p) u uᵀ, and an output row's by p (1 - p) h hᵀ.
So c is the row's share of the round's sum of p (1 - p), times an eigenvalue of the other layer's
second moment. Word vectors have a large common component, and one eigenvalue is tens of times the
rest: a single factor for the whole row would overshoot along it, or waste the other directions.

The estimate is rough, so the result is never longer than orthogonal changes would add up to.

Skip-gram with negative sampling is the exception. Damped like this, its first epochs go to fitting
each window's own noise words, so it takes the plain sum s of the changes d, scaled by
min(1, Σ |d|² / |s|²).
"""

import math

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.kernels.architectures import MAX_REPEATS
from wordkin.kernels.merging import Curvature, principal_axes
from wordkin.layers import sampling
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Task
from wordkin.training.plan import RowPlan

AXES = 12  # directions with a curvature of their own
SAMPLE = 1024  # draws of rows that stand for a layer
# A decision's p (1 - p) is about this times its loss. At p = 1/2 it is exactly so.
CURVATURE_OF_LOSS = 1 / (4 * math.log(2))
# Both layers mend the same error, which doubles the curvature. It is doubled again, since too much
# only slows the frequent rows, and too little makes the whole model swing.
CAUTION = 4
# The usual p (1 - p) of a target, or of all its noise words, against that of one node on its path.
NOISE_TO_NODE = 1.75
CONTEXT_WORDS = 3  # a context's mean varies like that of so many independent words


def _evenly_drawn(shares: Doubles) -> tuple[Counts, Floats]:
    """Some rows, and a column of their weights, which sum to 1."""
    draws = np.searchsorted(np.cumsum(shares), (np.arange(SAMPLE) + 0.5) / SAMPLE)
    rows, times = np.unique(draws, return_counts=True)
    return rows, (times[:, None] / SAMPLE).astype(np.float32)


class MergeRule:
    def __init__(self, task: Task, weights: Weights, rows: RowPlan) -> None:
        self._task = task
        self._context = task.reach + 1  # the words of an average window
        settings, counts = task.settings, np.maximum(weights.counts, 1)

        # Each word's share of the training, and then each row's.
        words = counts * sampling.keep_probabilities(counts, settings.sample) + 1e-9
        words /= words.sum()
        inputs = task.input_uses(weights.input, words)
        noise = sampling.noise_probabilities(counts, settings.ns_exponent)
        outputs = weights.output.uses(words, as_noise=noise)
        outputs[: len(weights.output.word_rows)] *= NOISE_TO_NODE
        outputs /= outputs.sum()
        shares = np.append(inputs * rows.input_paces, outputs * rows.output_paces)
        self._shares = shares.astype(np.float32)

        self._inputs = len(inputs)
        self._layer = weights.input._replace(matrix=np.empty((0, 0), np.float32))
        self._input_sample = _evenly_drawn(inputs / inputs.sum() if task.documents else words)
        self._output_sample = _evenly_drawn(outputs)

    def curvature(self, model: Floats, round_: Chunk, loss: float) -> Curvature:
        """For a round that began at the stacked `model`, and whose replicas had `loss` in all."""
        settings, pools = self._task.settings, self._task.architecture.pools
        if not (pools or settings.hs):
            no_axes = np.zeros((2, 0, model.shape[1]), np.float32)
            return Curvature(no_axes, np.zeros((2, 1)), self._shares, self._inputs, shortening=1.0)

        # The output vectors curve the input rows' loss, and the other way round.
        input_axes, of_inputs = self._spectrum(self._sampled_outputs(model))
        output_axes, of_outputs = self._spectrum(self._sampled_inputs(model))
        if pools:  # along the common axes a context's words all move together
            of_inputs[:-1] *= min(self._context, MAX_REPEATS)
        rate = (round_.first_rate + round_.last_rate) / 2
        scale = rate * CAUTION * CURVATURE_OF_LOSS * loss / (settings.replicas or 1)
        return Curvature(
            directions=np.stack([input_axes, output_axes]),
            values=scale * np.stack([of_inputs, of_outputs]),
            shares=self._shares,
            inputs=self._inputs,
        )

    def _sampled_inputs(self, model: Floats) -> Floats:
        """Vectors h as the logistic step meets them, each times the root of its weight."""
        words, weights = self._input_sample
        h = self._layer._replace(matrix=model).vectors_of(words)
        if self._task.architecture.pools:
            mean = (weights * h).sum(axis=0)
            h = mean + (h - mean) / math.sqrt(min(CONTEXT_WORDS, self._context))
            if not self._task.architecture.averages:
                h *= self._context
        return h * np.sqrt(weights)

    def _sampled_outputs(self, model: Floats) -> Floats:
        rows, weights = self._output_sample
        return model[self._inputs + rows] * np.sqrt(weights)

    def _spectrum(self, sample: Floats) -> tuple[Floats, Doubles]:
        """The leading axes, and the second moments along each, and last along any other."""
        dimension = self._task.settings.vector_size
        count = max(1, min(AXES, dimension - 1))
        axes, moments = principal_axes(sample, count)
        rest = np.maximum(moments[-1] - moments[:-1].sum(), 0)
        # Early on the vectors span few dimensions, and the mean of the rest would be far too low.
        moments[-1] = np.maximum(rest / max(dimension - count, 1), moments[-2] / 2)
        return axes, moments
