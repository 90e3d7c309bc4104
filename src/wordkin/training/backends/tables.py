"""The look-up tables that the kernels choose words and rows by."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.kernels.objectives import OVERSHOOT, PADDING, Objective
from wordkin.layers import sampling
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Task

NOISE_USES = 8


class Tables(NamedTuple):
    keep: NDArray[np.uint32]
    objective: Objective
    hot_inputs: NDArray[np.int64]  # the rows that threads keep copies of
    hot_outputs: NDArray[np.int64]


def _leading(is_hot: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The kernels tell a hot word by its low row, so the first cold word ends them."""
    return np.arange(np.append(is_hot, False).argmin())


def build_tables(task: Task, weights: Weights, hot_threshold: float = np.inf) -> Tables:
    """A row is hot if the uses expected of it at one position of the corpus reach the threshold."""
    settings, counts, tree = task.settings, weights.counts, weights.output.tree
    keep = sampling.keep_probabilities(counts, settings.sample)
    as_target = keep * counts / max(counts.sum(), 1)
    hot_inputs = _leading(as_target * min(task.reach, 5) >= hot_threshold)

    noise, hot = np.zeros((0, 4), np.uint32), np.zeros(0, np.int64)
    if settings.negative:
        as_noise = sampling.noise_probabilities(counts, settings.ns_exponent)
        noise = sampling.noise_table(as_noise)
        hot = _leading(as_target + settings.negative * as_target.sum() * as_noise >= hot_threshold)
    hot_words = len(hot)

    starts, decisions = np.zeros(2, np.int64), np.zeros(0, np.int32)
    if tree is not None:
        rows = len(weights.output.word_rows) + np.arange(len(tree.children))
        if np.isfinite(hot_threshold):
            is_hot = tree.node_weights(as_target) >= hot_threshold
            hot = np.concatenate([hot, rows[is_hot]])
            rows[is_hot] = ~(1 + np.arange(hot_words, len(hot)))
        decision_of_step = (2 * rows[:, None] + [0, 1]).astype(np.int32).ravel()
        paths = tree.paths()
        starts, decisions = paths.starts, decision_of_step[paths.steps]
    longest = int(np.diff(starts).max())
    decisions = np.append(decisions, np.full(longest + OVERSHOOT, PADDING, np.int32))

    noise_uses = 1 if settings.batching == "pair" else NOISE_USES
    objective = Objective(
        starts, decisions, longest, noise, hot_words, settings.negative, noise_uses
    )
    return Tables(sampling.keep_table(keep), objective, hot_inputs, hot)
