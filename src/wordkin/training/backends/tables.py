"""The look-up tables that the kernels choose words and output rows by."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Ids
from wordkin.kernels.objectives import OVERSHOOT, PADDING, Objective
from wordkin.layers import sampling
from wordkin.layers.bags import Bags
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.training.backends.base import Task
from wordkin.training.plan import RowPlan

# A set of noise words serves so many windows before it is drawn anew, while its rows are in cache.
NOISE_USES = 8
# By Zipf's law, the mean count of a few hundred words of text is over so many times the median.
TAIL = 3


class Tables(NamedTuple):
    keep: NDArray[np.uint32]  # each word's chance to survive subsampling
    objective: Objective
    noise_collision: float  # the chance that two noise words are the same
    has_long_tail: bool  # a few words are frequent and most are rare, as in text
    bag_rows: Ids | None  # those of the input layer's bags, with ~k for the hot row k


def build_tables(task: Task, weights: Weights, rows: RowPlan | None = None) -> Tables:
    """Where they name one of the plan's hot `rows`, they name the thread's own copy of it."""
    settings, counts = task.settings, weights.counts
    if rows is None:
        rows = RowPlan()

    noise = np.zeros((0, 4), np.uint32)
    noise_collision = 0.0
    if settings.negative:
        chances = sampling.noise_probabilities(counts, settings.ns_exponent)
        noise = sampling.noise_table(chances)
        noise_collision = float(np.square(chances).sum())

    hot_words = int(np.count_nonzero(rows.hot_outputs.rows < len(weights.output.word_rows)))
    starts, decisions = _paths(weights.output, rows.hot_outputs.rows, hot_words)
    longest_path = int(np.diff(starts).max())
    objective = Objective(
        path_starts=starts,
        path_decisions=np.append(decisions, np.full(longest_path + OVERSHOOT, PADDING, np.int32)),
        longest_path=longest_path,
        noise=noise,
        hot_words=hot_words,
        negative=settings.negative,
        noise_uses=1 if settings.batching == "pair" else NOISE_USES,
    )
    bags, bag_rows = weights.input.bags, None
    if bags is not None:
        bag_rows = _bag_rows(bags, len(weights.input.matrix), rows.hot_inputs.rows)
    return Tables(
        keep=sampling.keep_table(sampling.keep_probabilities(counts, settings.sample)),
        objective=objective,
        noise_collision=noise_collision,
        has_long_tail=bool(counts.mean() > TAIL * np.median(counts)),
        bag_rows=bag_rows,
    )


def _paths(output: OutputLayer, hot: Counts, hot_words: int) -> tuple[Counts, Ids]:
    """Where each word's path through the tree starts, and the decisions along all of them."""
    if output.tree is None:
        return np.zeros(2, np.int64), np.zeros(0, np.int32)
    first_node = len(output.word_rows)
    node_rows = np.arange(first_node, len(output.matrix) - 1)
    node_rows[hot[hot_words:] - first_node] = ~(1 + np.arange(hot_words, len(hot)))
    decision_of_step = (2 * node_rows[:, None] + [0, 1]).astype(np.int32).ravel()
    paths = output.tree.paths()
    return paths.starts, decision_of_step[paths.steps]


def _bag_rows(bags: Bags, input_rows: int, hot: Counts) -> Ids:
    if not len(hot):
        return bags.rows
    places = np.arange(input_rows, dtype=np.int32)
    places[hot] = ~np.arange(len(hot))
    return places[bags.rows]
