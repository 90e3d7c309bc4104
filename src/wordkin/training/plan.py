"""The plan of a run: the rate of each row, and how the work is cut up and shared out.

A row is trained at the product of these:

    the chunk's rate    falls from `alpha` to `min_alpha` over the run
    its pace            higher for a rare word and lower for a frequent one: see `layers/paces.py`
    its crowding        below 1 for an n-gram that many words share
    its lock            the user's own factor, of which 0 freezes the row
    the replicas' boost makes up for what merging takes away

A thread trains its own copy of each *hot* row: see `hot_rows.py`.
Rows are 16-bit integers wherever `integer_factors` finds that those serve.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Doubles, Floats, Ids
from wordkin.kernels.block_plan import INPUTS
from wordkin.kernels.simd import HAS_FAST_INTEGERS
from wordkin.kernels.text_bags import count_repeats
from wordkin.layers import paces, sampling
from wordkin.layers.bags import Bags
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import PIECE_LENGTH, Task, is_short
from wordkin.training.backends.layout import padded_width
from wordkin.training.hot_rows import FEWEST_MERGES, HotRows, Sharing
from wordkin.training.memory import has_room_for_integers
from wordkin.training.precision import Factors

# A thread takes one chunk at a time, and Ctrl-C and checkpoints wait for it. So a chunk has at most
# so many words, and at most so many multiplications, which take some tens of milliseconds.
LONGEST_CHUNK = 16_384
CHUNK_WORK = 100_000_000
# A chunk costs some time in Python, and ends in a merge of the hot rows. So a long run's chunks are
# up to four times as long, as far as that leaves each thread `FEWEST_MERGES` of them.
MOST_STRETCH = 4

# Where 16-bit rows serve. Converting a row is repaid by so many positions.
POSITIONS_FOR_A_ROW = 10
# Young vectors are only a few units long, so a run that is short or slow is much shaped by their
# rounding. With subwords on item ids, 1.5 million positions lost 0.05 in neighbours from the right
# group, and 10 million lost 0.006. A rate of 0.003 lost up to 0.3, and 0.01 nothing.
FEWEST_POSITIONS, SLOWEST_RATE = 10_000_000, 0.01
LONGEST_ROW = 512  # a longer one starts with values of only a few units
LARGEST_POOL = 40  # words and tags. Each one's share of their mean is rounded by itself
# An error sums six outputs, or in a block ten context words, each times its g. For the sum to fit
# in 16 bits, g must stay below 1 over these.
LEAST_WEIGHT, LEAST_BLOCK_WEIGHT = 4.0, 10.0

# Words that are trained in the same step do not see each other's changes. An n-gram that all of
# them hold, as "item0001" and "item0002" both hold "ite", would take the same step many times over.
# So a row is slowed down once more than this many of those words are expected to hold it, or
# once a single word holds it more often, as "zzzzzzzz" does "zzz".
MAX_SHARED = 2

# Merging shortens the replicas' steps, and with negative sampling a higher rate wins that back.
REPLICA_BOOST = 1.5


class RowPlan(NamedTuple):
    """By default every row takes the whole rate, and none is hot."""

    input_paces: Floats = np.ones(1, np.float32)  # with the crowding; one entry stands for all
    output_paces: Floats = np.ones(1, np.float32)
    hot_inputs: HotRows = HotRows()
    hot_outputs: HotRows = HotRows()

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
    factors: Factors | None = None  # without them, the rows are floats

    def factors_with(self, locks: Floats) -> Factors | None:
        if self.factors is None:
            return None
        pace = float(np.abs(self.rows.with_locks(locks)).max())
        return self.factors._replace(pace=max(pace, 1.0)) if math.isfinite(pace) else None

    @property
    def width(self) -> int:
        """Of a row of floats, as the kernels hold it."""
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
        own_chunks = len(ids) * settings.epochs // (threads * chunk_length)
        in_an_epoch = len(ids) // (threads * chunk_length)
        stretch = max(1, min(own_chunks // FEWEST_MERGES, in_an_epoch // 8, MOST_STRETCH))
        return Plan(settings.vector_size, stretch * chunk_length, threads)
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


def is_long(task: Task, length: int) -> bool:
    """Whether a run on so many positions takes more than a second or two."""
    return length * task.settings.epochs >= FEWEST_POSITIONS


def integer_factors(
    task: Task, weights: Weights, rows: RowPlan, length: int, heaviest_decision: float
) -> Factors | None:
    """The largest factors of a run that 16-bit rows serve, and None for one that needs floats.

    `training/precision.py` may still find the rate or the values too large.
    """
    settings, architecture = task.settings, task.architecture
    if settings.precision == "float32" or not HAS_FAST_INTEGERS:
        return None
    if settings.batching == "pair" or settings.replicas:
        return None
    rate = max(settings.alpha, settings.min_alpha)
    if rate < SLOWEST_RATE or settings.vector_size > LONGEST_ROW:
        return None
    if architecture.pools:
        tags = task.documents.tags_of_a_word() if task.documents else 0
        if 2 * task.reach + tags > LARGEST_POOL or not architecture.averages:
            return None
    words, inputs = len(weights.counts), len(weights.input.matrix)
    if weights.input.bags is not None and not has_room_for_integers(
        settings, words, inputs - words
    ):
        return None
    if not is_long(task, length) or length * settings.epochs < POSITIONS_FOR_A_ROW * inputs:
        return None
    least = LEAST_BLOCK_WEIGHT if task.in_blocks else LEAST_WEIGHT
    weight = max(heaviest_decision * float(rows.output_paces.max()), least)
    return Factors(rate=rate, weight=weight, pace=1.0)


def plan_rows(task: Task, weights: Weights, sharing: Sharing | None = None) -> RowPlan:
    """From the words' counts. Rows are hot only where threads are `sharing` them."""
    settings, counts = task.settings, weights.counts
    kept = sampling.keep_probabilities(counts, settings.sample) * counts
    as_input = task.input_uses(weights.input, kept)
    as_target = weights.output.uses(kept)

    input_curve, output_curve = paces.curves(settings, task.architecture, task.reach)
    input_paces = input_curve.paces(as_input, task.passes)
    output_paces = output_curve.paces(as_target, task.passes)
    if weights.input.bags is not None:
        shares = as_input / max(kept.sum(), 1)
        input_paces = input_paces * _crowding(task, weights.input.bags, shares)
    if sharing is None or sharing.threads == 1:
        return RowPlan(input_paces, output_paces)

    words = max(counts.sum(), 1)
    return RowPlan(
        input_paces,
        output_paces,
        hot_inputs=sharing.hot_inputs(weights, as_input / words, input_paces),
        hot_outputs=sharing.hot_outputs(weights, as_target / words, output_paces),
    )


def words_in_a_step(task: Task) -> int:
    """How many words' bags are read before any of them is written."""
    if task.in_blocks:
        return INPUTS
    return min(2 * task.reach + 1, task.longest_sentence)


def _crowding(task: Task, bags: Bags, shares: Doubles) -> Floats:
    """A factor on the pace of each row, given the share of a text's words that hold it."""
    holders = words_in_a_step(task) * shares
    repeats = count_repeats(bags.starts, bags.rows, np.zeros(len(shares), np.int32))
    is_repeated = repeats > MAX_SHARED
    np.maximum.at(holders, bags.rows[is_repeated], repeats[is_repeated])
    return (MAX_SHARED / np.maximum(holders, MAX_SHARED)).astype(np.float32)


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
