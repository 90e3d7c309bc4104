"""The plan of a run: the rate of each row, and how the work is cut up and shared out.

A row is trained at the product of these:

    the chunk's rate    falls from `alpha` to `min_alpha` over the run
    its pace            higher for a rare word and lower for a frequent one: see `layers/paces.py`
    its crowding        below 1 for an n-gram that many words share
    its lock            the user's own factor, of which 0 freezes the row
    the replicas' boost makes up for what merging takes away

A thread trains its own copy of each *hot* row, and the copies are averaged after every chunk.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Floats, Ids
from wordkin.kernels.block_plan import INPUTS
from wordkin.layers import paces, sampling
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import PIECE_LENGTH, Task, is_short
from wordkin.training.backends.layout import padded_width

# A thread takes one chunk at a time, and Ctrl-C and checkpoints wait for it. So a chunk has at most
# so many words, and at most so many multiplications, which take some tens of milliseconds.
LONGEST_CHUNK = 16_384
CHUNK_WORK = 100_000_000

# Each write to a shared row makes the other cores fetch it again. A row that a chunk uses this
# often loses more time to that than it takes to copy the row.
HOT_USES = 60
# The threads' copies are averaged, so a hot row learns only as fast as one thread would teach it.
# To end up as well trained, it needs so many uses in the run for each thread after the first.
SETTLING_USES = 100_000
# A word is an input of each window that it lies in. A wider window than this keeps the row in one
# core's cache for longer, and makes it travel no more often.
HOT_REACH = 5

# Words that are trained in the same step do not see each other's changes. An n-gram that all of
# them hold, as "item0001" and "item0002" both hold "ite", would take the same step many times over.
# So a row is slowed down once more than this many of those words are expected to hold it.
MAX_SHARED = 2

# Merging shortens the replicas' steps, and with negative sampling a higher rate wins that back.
REPLICA_BOOST = 1.5


class RowPlan(NamedTuple):
    """By default every row takes the whole rate, and none is hot."""

    input_paces: Floats = np.ones(1, np.float32)  # with the crowding; one entry stands for all
    output_paces: Floats = np.ones(1, np.float32)
    hot_inputs: Counts = np.zeros(0, np.int64)
    hot_outputs: Counts = np.zeros(0, np.int64)

    def with_locks(self, locks: Floats) -> Floats:
        """The input rows' paces times their locks, which a callback may change between epochs."""
        if (locks == 1).all():
            return self.input_paces
        return np.multiply(self.input_paces, locks, dtype=np.float32)


@dataclass(frozen=True)
class Plan:
    dimension: int
    chunk_length: int  # positions
    threads: int
    rows: RowPlan = field(default_factory=RowPlan)
    # If it is known that the run touches only these rows, no others are copied or checked.
    used_inputs: Ids | None = None
    used_outputs: Ids | None = None
    sample_piece: int = PIECE_LENGTH  # the loss is measured on pieces of up to so many positions

    @property
    def width(self) -> int:
        """Of a row as the kernels hold it."""
        return padded_width(self.dimension)


def chunk_length_for(rows_a_position: int, dimension: int, longest: int) -> int:
    """For a corpus in which each position takes about so many operations on rows."""
    work = rows_a_position * padded_width(dimension)
    return max(1, min(longest, CHUNK_WORK // work))


def threads_for(workers: int, length: int, chunk_length: int) -> int:
    """No more than an epoch has chunks."""
    return max(1, min(workers, math.ceil(length / chunk_length)))


def plan_shape(task: Task, weights: Weights, ids: Ids) -> Plan:
    """The plan for sentences of words, as yet without its `rows`."""
    settings, words = task.settings, len(weights.counts)
    chunk_length = chunk_length_for(task.work(words), settings.vector_size, LONGEST_CHUNK)
    threads = threads_for(settings.workers, len(ids), chunk_length)
    if not is_short(len(ids) * settings.epochs, words):
        return Plan(settings.vector_size, chunk_length, threads)
    used_words = np.unique(ids[ids >= 0])
    used_inputs = weights.input.rows_of(used_words)
    if task.documents:
        used_inputs = np.union1d(used_inputs, task.documents.tags.rows)
    return Plan(
        settings.vector_size,
        chunk_length,
        threads,
        used_inputs=used_inputs,
        used_outputs=used_words,
    )


def hot_threshold(plan: Plan, positions: int) -> float:
    """The uses for each position that make a row hot, in a run of so many positions in all."""
    if plan.threads == 1:
        return math.inf
    worth_copying = HOT_USES / plan.chunk_length
    able_to_settle = SETTLING_USES * (plan.threads - 1) / max(positions, 1)
    return max(worth_copying, able_to_settle)


def plan_rows(task: Task, weights: Weights, hot_from: float = math.inf) -> RowPlan:
    """From the words' counts. `hot_from` is the `hot_threshold`."""
    settings, counts = task.settings, weights.counts
    kept = sampling.keep_probabilities(counts, settings.sample) * counts
    as_input = task.input_uses(weights.input, kept)
    as_target = weights.output.uses(kept)

    input_curve, output_curve = paces.curves(settings, task.architecture, task.reach)
    input_paces = input_curve.paces(as_input, task.passes)
    output_paces = output_curve.paces(as_target, task.passes)
    if weights.input.bags is not None:
        input_paces = input_paces * _crowding(task, shares=as_input / max(kept.sum(), 1))
    if hot_from == math.inf:
        return RowPlan(input_paces, output_paces)

    hot_uses = hot_from * max(counts.sum(), 1)
    return RowPlan(
        input_paces,
        output_paces,
        hot_inputs=_hot_inputs(task, weights, as_input, hot_uses),
        hot_outputs=_hot_outputs(task, weights, as_target, hot_uses),
    )


def words_in_a_step(task: Task) -> int:
    """How many words' bags are read before any of them is written."""
    if task.in_blocks:
        return INPUTS
    return min(2 * task.reach + 1, task.longest_sentence)


def _crowding(task: Task, shares: Doubles) -> Floats:
    """A factor on the pace of each row, given the share of a text's words that hold it."""
    holders = words_in_a_step(task) * shares
    return (MAX_SHARED / np.maximum(holders, MAX_SHARED)).astype(np.float32)


def _hot_inputs(task: Task, weights: Weights, as_input: Doubles, hot_uses: float) -> Counts:
    if weights.input.bags is not None:  # a bag is written once for its word, not for each window
        return np.flatnonzero(as_input >= hot_uses)
    of_words = as_input[: len(weights.counts)] * min(task.reach, HOT_REACH)
    return _leading(of_words >= hot_uses)


def _hot_outputs(task: Task, weights: Weights, as_target: Doubles, hot_uses: float) -> Counts:
    """The hot words' rows, and then those of the tree's hot nodes."""
    settings, words = task.settings, len(weights.output.word_rows)
    hot = np.zeros(0, np.int64)
    if settings.negative:
        noise_draws = settings.negative * as_target[:words].sum()
        as_noise = noise_draws * sampling.noise_probabilities(weights.counts, settings.ns_exponent)
        hot = _leading(as_target[:words] + as_noise >= hot_uses)
    if weights.output.tree is not None:
        hot_nodes = words + np.flatnonzero(as_target[words:-1] >= hot_uses)
        hot = np.concatenate([hot, hot_nodes])
    return hot


def _leading(is_hot: NDArray[np.bool_]) -> Counts:
    """The kernels tell a hot word by its low row, so the first cold word ends them."""
    return np.arange(np.append(is_hot, False).argmin())


def replica_boost(task: Task) -> float:
    """The factor on the rate. A tree, and CBOW with paces, learn fast enough without one."""
    settings = task.settings
    if (settings.replicas or 1) == 1 or settings.hs:
        return 1.0
    is_paced = settings.rate_rule == "frequency" and task.passes < paces.LONG_RUN
    is_cbow = task.architecture.pools and task.documents is None
    if is_cbow and is_paced:
        return 1.0
    return REPLICA_BOOST
