"""The look-up tables that the kernels choose words, rows and rates by."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Floats, Ids
from wordkin.kernels.block_plan import INPUTS
from wordkin.kernels.objectives import OVERSHOOT, PADDING, Objective
from wordkin.layers import paces, sampling
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.training.backends.base import Task

NOISE_USES = 8
# Bags that are composed together do not see each other's steps. A row that is in more than so many
# of them, as the n-grams of "item0001" and "item0002" are, is slowed down.
MAX_SHARED = 2
TAIL = 3  # by Zipf's law, the mean of a few hundred counts is over so many times their median


class Tables(NamedTuple):
    keep: NDArray[np.uint32]
    objective: Objective
    noise_collision: float  # the chance that two noise words are the same
    input_paces: Floats  # each row's factor on the rate
    output_paces: Floats
    hot_inputs: Counts  # the rows that threads keep copies of
    hot_outputs: Counts
    has_long_tail: bool
    bag_rows: Ids | None  # those of the input layer's bags, with ~k for the hot row k


def _leading(is_hot: NDArray[np.bool_]) -> Counts:
    """The kernels tell a hot word by its low row, so the first cold word ends them."""
    return np.arange(np.append(is_hot, False).argmin())


def _crowding(task: Task, shares: Doubles) -> Floats:
    """A factor on the pace of each row, given the share of the bags that hold it."""
    together = INPUTS if task.in_blocks else min(2 * task.reach + 1, task.longest_sentence)
    return (MAX_SHARED / np.maximum(together * shares, MAX_SHARED)).astype(np.float32)


def build_tables(task: Task, weights: Weights, hot_threshold: float = np.inf) -> Tables:
    """A row is hot if the uses expected of it at one position of the corpus reach the threshold."""
    settings, (inputs, outputs, counts) = task.settings, weights
    keep, total = sampling.keep_probabilities(counts, settings.sample), max(counts.sum(), 1)
    as_input, as_target = task.input_uses(inputs, keep * counts), outputs.uses(keep * counts)
    of_words = as_input[: len(counts)] * min(task.reach, 5)
    hot_inputs, bag_rows = _leading(of_words >= hot_threshold * total), None
    if inputs.bags is not None:  # a bag is written once for its position, not for each window
        hot_inputs, bag_rows = np.flatnonzero(as_input >= hot_threshold * total), inputs.bags.rows
        if len(hot_inputs):
            places = np.arange(len(as_input), dtype=np.int32)
            places[hot_inputs] = ~np.arange(len(hot_inputs))
            bag_rows = places[bag_rows]

    noise, hot, collision = np.zeros((0, 4), np.uint32), np.zeros(0, np.int64), 0.0
    words = len(outputs.word_rows)
    if settings.negative:
        as_noise = sampling.noise_probabilities(counts, settings.ns_exponent)
        noise, collision = sampling.noise_table(as_noise), float(np.square(as_noise).sum())
        uses = as_target[:words] + settings.negative * as_target[:words].sum() * as_noise
        hot = _leading(uses >= hot_threshold * total)
    hot_words = len(hot)

    starts, decisions = np.zeros(2, np.int64), np.zeros(0, np.int32)
    if outputs.tree is not None:
        rows, is_hot = (
            np.arange(words, len(as_target) - 1),
            as_target[words:-1] >= hot_threshold * total,
        )
        hot = np.concatenate([hot, rows[is_hot]])
        rows[is_hot] = ~(1 + np.arange(hot_words, len(hot)))
        decision_of_step = (2 * rows[:, None] + [0, 1]).astype(np.int32).ravel()
        paths = outputs.tree.paths()
        starts, decisions = paths.starts, decision_of_step[paths.steps]
    longest = int(np.diff(starts).max())
    decisions = np.append(decisions, np.full(longest + OVERSHOOT, PADDING, np.int32))

    noise_uses = 1 if settings.batching == "pair" else NOISE_USES
    objective = Objective(
        starts, decisions, longest, noise, hot_words, settings.negative, noise_uses
    )
    of_inputs, of_outputs = paces.curves(settings, task.architecture, task.reach)
    both = of_inputs.paces(as_input, task.passes), of_outputs.paces(as_target, task.passes)
    if inputs.bags is not None:
        both = both[0] * _crowding(task, as_input / max((keep * counts).sum(), 1)), both[1]
    has_tail, kept = bool(counts.mean() > TAIL * np.median(counts)), sampling.keep_table(keep)
    return Tables(kept, objective, collision, *both, hot_inputs, hot, has_tail, bag_rows)


_KEPT: WeakKeyDictionary[OutputLayer, tuple[Any, Counts, Tables]] = WeakKeyDictionary()


def kept_tables(task: Task, weights: Weights) -> Tables:
    """Tables with no hot rows, kept while the model lives, since a short run is seldom the last."""
    settings = task.settings
    key: Any = settings.sample, settings.negative, settings.ns_exponent, settings.batching
    curves = paces.curves(settings, task.architecture, task.reach)
    key += (curves, min(task.passes, paces.LONG_RUN), len(weights.input.matrix))
    if weights.input.bags is not None:
        key += (task.in_blocks, task.reach, min(2 * task.reach + 1, task.longest_sentence))
    kept = _KEPT.pop(weights.output, None)
    if kept is None or kept[0] != key or not np.array_equal(kept[1], weights.counts):
        del kept  # let the old ones go first
        kept = key, weights.counts.copy(), build_tables(task, weights)
    _KEPT[weights.output] = kept
    return kept[2]
