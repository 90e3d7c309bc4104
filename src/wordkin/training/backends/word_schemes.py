"""The two schemes for sentences of words: their windows are trained one by one, or in blocks."""

import copy
import math
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from wordkin.core.types import Counts, Ids
from wordkin.corpus.paging import release
from wordkin.kernels import architectures, block_plan, blocks, tags
from wordkin.kernels.bags import BagTable
from wordkin.kernels.objectives import choose_outputs
from wordkin.kernels.targets import TILE, half_of
from wordkin.kernels.windows import cut_windows, sizes_of, subsample
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task
from wordkin.training.backends.layout import columns_of
from wordkin.training.backends.scheme import Scheme, ThreadRows
from wordkin.training.backends.short_runs import kept_tables
from wordkin.training.backends.tables import build_tables
from wordkin.training.hot_rows import Sharing
from wordkin.training.plan import integer_factors, is_long, plan_rows, plan_shape

# The textbook draws `negative` noise words for each context word: 30 for an input that has six. A
# block draws this share of that number, 24, and all its inputs meet them, each with more weight.
NOISE_SHARE = 0.8
# Where short windows are the rule, a block still draws so many that for the widest, none counts
# more often than this.
MAX_NOISE_WEIGHT = 5.0

# Within a step no row sees its own change, so the changes add up and can overshoot. Each limit is
# on the rate times a count. At a rate of 0.05 they allow 2, 12 and 48.
MAX_REPEATED = 0.1  # the times that one word is an input of a block
MAX_PULLED = 0.6  # the context words of one input
MAX_PUSHED = 2.4  # the noise words of one step

# In a long run of CBOW, 16 neighbouring windows draw one radius, so that the processor foresees
# their loops.
POOLED_RADIUS_BITS = 4

# In text about 1 word in 100 comes again two places on. A walk on a graph steps back more often.
WALK_RETURNS = 0.04


class Windows(NamedTuple):
    """The examples of one chunk."""

    words: Ids  # after subsampling, with some context on both sides, and then the rows of its tags
    examples: Ids  # as `kernels/windows.py` describes them
    kept: int  # the chunk's own words that subsampling kept


def word_scheme(task: Task, weights: Weights, ids: Ids) -> "WordScheme":
    if task.in_blocks:
        return ByBlocks(task, weights, ids)
    return ByWindows(task, weights, ids)


class WordScheme(Scheme):
    """Subsamples a chunk, and cuts a window round each word that is left."""

    longest_context: int  # of one example; a window with more words makes several
    radius_bits = 0  # as for `cut_windows`
    heaviest_decision = 1.0  # the most times that one counts

    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        self._task = task
        self._ids = ids
        self.length = len(ids)
        shape = plan_shape(task, weights, ids)
        if shape.used_outputs is not None:
            rows, self.tables = kept_tables(task, weights)
        else:
            positions = len(ids) * task.settings.epochs
            sharing = Sharing(task, shape.threads, shape.chunk_length, positions)
            rows = plan_rows(task, weights, sharing)
            self.tables = build_tables(task, weights, rows)
        factors = integer_factors(task, weights, rows, len(ids), self.heaviest_decision)
        self.plan = replace(shape, rows=rows, factors=factors)
        # A thread's own output rows have the numbers below 0: first the spare, then the hot rows.
        paces = rows.output_paces
        self._output_paces = np.concatenate([paces[rows.hot_outputs.rows[::-1]], paces[:1], paces])

    def for_part(self, part: slice) -> Self:
        """The scheme for a part of the corpus, with the same plan and tables."""
        scheme = copy.copy(self)
        scheme._ids = self._ids[part]
        scheme.length = len(scheme._ids)
        if self._task.documents:
            documents = self._task.documents._replace(offset=part.start)
            scheme._task = self._task._replace(documents=documents)
        return scheme

    def load(self, weights: Weights) -> None:
        self._input_paces = self.plan.rows.with_locks(weights.input.locks)
        self._bags = None
        bags, rows = weights.input.bags, self.tables.bag_rows
        if bags is not None and rows is not None:
            self._bags = BagTable(bags.starts, rows, self._input_paces[bags.rows], self._task.reach)

    def release(self, positions: slice) -> None:
        release(self._ids[positions])

    def has_examples(self, chunk: Chunk) -> bool:
        return len(self.examples(chunk).examples) > 0

    def train(self, chunk: Chunk, rows: ThreadRows) -> Outcome:
        words, examples, kept = self.examples(chunk)
        loss, rows.stopped_at = self.run_kernel(chunk, words, examples, rows)
        if self._task.architecture.pools:
            return Outcome(loss, predictions=len(examples), words=kept)
        _, pairs, _ = sizes_of(examples)
        return Outcome(loss, predictions=pairs, words=kept)

    def examples(self, chunk: Chunk) -> Windows:
        task = self._task
        words, first, last = subsample(
            self._ids, chunk.start, chunk.stop, task.reach, self.tables.keep, chunk.stream(0)
        )
        kept = int(np.count_nonzero(words[first:last] >= 0))
        start, stop = (first, last) if task.reach else (0, 0)  # a tag alone needs no windows
        examples = cut_windows(
            words,
            start,
            stop,
            task.reach,
            task.widest,
            self.longest_context,
            chunk.stream(1),
            self.radius_bits,
        )
        if task.documents:
            own_tags = task.documents.between(chunk.start, max(chunk.stop, chunk.start + 1))
            examples = self.add_tags(words, first, last, examples, len(words) + own_tags.starts)
            words = np.concatenate([words, own_tags.rows])
        return Windows(words, examples, kept)

    def rates_and_rows(self, chunk: Chunk, rows: ThreadRows) -> dict[str, Any]:
        """The arguments that both schemes' kernels take."""
        return {
            "first_rate": chunk.first_rate,
            "last_rate": chunk.last_rate,
            "input_rows": rows.inputs,
            "input_paces": self._input_paces,
            "private_inputs": rows.own_inputs,
            "output_rows": rows.outputs,
            "output_paces": self._output_paces,
            "private_outputs": rows.own_outputs,
            "scratch": rows.scratch,
            "bags": self._bags,
            "units": rows.units_at(max(chunk.first_rate, chunk.last_rate)),
            "peak_shares": rows.peaks,
            "first_step": rows.stopped_at,
        }

    @abstractmethod
    def add_tags(self, words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
        """The examples with those of the documents' tags: see `kernels/tags.py`."""

    @abstractmethod
    def choose(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, ...]:
        """The output rows that the examples meet."""

    @abstractmethod
    def run_kernel(
        self, chunk: Chunk, words: Ids, examples: Ids, rows: ThreadRows
    ) -> tuple[float, int]:
        """Train the examples, and return their loss, and `ThreadRows.stopped_at`."""


class ByWindows(WordScheme):
    """Each window meets output rows of its own."""

    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        super().__init__(task, weights, ids)
        architecture = task.architecture
        by_pair = task.settings.batching == "pair"
        self._tile = 1 if by_pair else TILE
        if architecture.pools:
            self.longest_context = max(2 * task.reach, 1)
            if is_long(task, len(ids)) and not by_pair:
                self.radius_bits = POOLED_RADIUS_BITS
        elif by_pair:
            self.longest_context = 1
        else:
            self.longest_context = architectures.MAX_BATCH

        self.scratch_rows = architectures.SCRATCH_ROWS
        if weights.input.bags is not None:  # the ring of `kernels/bags.py` has two rows a slot
            slots = 2 ** (2 * task.reach + 1).bit_length()
            self.scratch_rows += 2 * slots
        self._kernel_for = partial(
            architectures.training_kernel,
            skipgram=not architecture.pools,
            mean=architecture.averages or not architecture.pools,
            tile=self._tile,
            rows_differ=not task.settings.negative,
            tagged=architecture.pools and task.documents is not None,
        )

    def add_tags(self, words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
        if self._task.architecture.pools:
            return tags.pool_tags(words, first, last, windows, places)
        return tags.tags_as_contexts(words, first, last, windows, places, self.longest_context)

    def choose(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, Ids]:
        """The decisions, and where each example's start."""
        multiple = half_of(self._tile)
        return choose_outputs(words, examples, self.tables.objective, multiple, chunk.stream(2))

    def run_kernel(
        self, chunk: Chunk, words: Ids, examples: Ids, rows: ThreadRows
    ) -> tuple[float, int]:
        decisions, starts = self.choose(chunk, words, examples)
        return self._kernel_for(columns_of(rows.inputs))(
            words=words,
            examples=examples,
            decisions=decisions,
            starts=starts,
            **self.rates_and_rows(chunk, rows),
        )


class ByBlocks(WordScheme):
    """Skip-gram with negative sampling: up to 16 windows share their noise words."""

    scratch_rows = blocks.SCRATCH_ROWS
    heaviest_decision = MAX_NOISE_WEIGHT

    def __init__(self, task: Task, weights: Weights, ids: Ids) -> None:
        super().__init__(task, weights, ids)
        self.longest_context = max(2 * task.reach, 1)

    def add_tags(self, words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
        return tags.tags_as_centres(words, first, last, windows, places)

    def choose(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, Ids]:
        """The blocks, and the noise words of each step."""
        rate = max(chunk.first_rate, MAX_REPEATED / block_plan.INPUTS)  # no limit binds below this
        _, pairs, _ = sizes_of(examples)
        formed = self._form_blocks(words, examples, pairs / max(len(examples), 1), rate)
        inputs, _, widest = sizes_of(formed.reshape(-1, formed.shape[-1]))
        steps, noise_words = self._noise_for(pairs / max(inputs, 1), rate, widest)
        noise = block_plan.draw_noise_words(
            self.tables.objective.noise, len(formed) * steps, noise_words, chunk.stream(2)
        )
        return formed, noise

    def run_kernel(
        self, chunk: Chunk, words: Ids, examples: Ids, rows: ThreadRows
    ) -> tuple[float, int]:
        formed, noise = self.choose(chunk, words, examples)
        return blocks.block_kernel(columns_of(rows.inputs))(
            words=words,
            blocks=formed,
            noise_words=noise,
            negative=self._task.settings.negative,
            columns=columns_of(rows.inputs, self.plan.dimension),
            **self.rates_and_rows(chunk, rows),
        )

    def _form_blocks(self, words: Ids, examples: Ids, mean_context: float, rate: float) -> Ids:
        max_repeats = MAX_REPEATED / rate
        max_context = min(MAX_PULLED / rate, block_plan.MAX_CONTEXT)
        # In a small vocabulary a noise word is drawn several times, and each input pushes each of
        # those copies. So a block has room for fewer inputs.
        _, noise_words = self._noise_for(min(mean_context, max_context), rate)
        copies = 1 + noise_words * self.tables.noise_collision
        room = min(block_plan.INPUTS * max_repeats / copies, block_plan.INPUTS)
        return block_plan.form_blocks(
            words,
            examples,
            lanes=block_plan.INPUTS if self._looks_like_walks(words) else 1,
            room=max(1, round(room)),
            max_repeats=max(1, round(max_repeats)),
            max_context=max(1, round(max_context)),
        )

    def _looks_like_walks(self, words: Ids) -> bool:
        """By the data and not by its source, so that walks train the same when read from a file."""
        if not self.tables.has_long_tail:
            return True
        returns = np.count_nonzero((words[2:] == words[:-2]) & (words[2:] >= 0))
        return bool(returns > WALK_RETURNS * len(words))

    def _noise_for(self, context: float, rate: float, widest: int = 0) -> tuple[int, int]:
        """The steps of a block whose inputs have so many context words, and each step's noise."""
        for_each_negative = max(NOISE_SHARE * context, widest / MAX_NOISE_WEIGHT)
        wanted = max(self._task.settings.negative * for_each_negative, 1)
        most_in_a_step = min(max(MAX_PUSHED / rate, 1), blocks.MAX_NOISE)
        steps = math.ceil(wanted / most_in_a_step)
        tiles = math.ceil(wanted / steps / blocks.NOISE_TILE)
        return steps, tiles * blocks.NOISE_TILE
