"""The two ways in which a thread trains a chunk's windows: one by one, or in blocks."""

import math
from typing import Any

import numpy as np

from wordkin.core.types import Counts, Ids
from wordkin.kernels import architectures, block_plan, blocks, tags
from wordkin.kernels.objectives import choose_outputs
from wordkin.kernels.windows import SIZE
from wordkin.training.backends.base import Chunk, Task
from wordkin.training.backends.tables import Tables

NOISE_SHARE = 0.8  # a block's noise words, for each that the textbook gives one of its inputs
# In one step, the rate times: how often a word is an input, its context words, its noise words.
MAX_REPEATED, MAX_PULLED, MAX_PUSHED = 0.1, 0.6, 2.4
# A corpus is taken for walks if it lacks the long tail of a text's words, or often steps back.
WALK_RETURNS = 0.04  # the share of words that come again two places on: about 0.01 in text


class ByWindows:
    def __init__(self, task: Task, tables: Tables, width: int) -> None:
        (_, pools, averages), by_pair = task.architecture, task.settings.batching == "pair"
        self._objective, self._tile = tables.objective, 1 if by_pair else architectures.TILE
        self.batch = max(2 * task.reach, 1) if pools else 1 if by_pair else architectures.MAX_BATCH
        ring = 0 if tables.bag_rows is None else 1 << (2 * task.reach + 1).bit_length()
        self.scratch_rows = architectures.SCRATCH_ROWS + 2 * ring
        self._pools, tagged = pools, pools and task.documents is not None
        self._kernel = architectures.training_kernel(
            width, not pools, averages or not pools, self._tile, not task.settings.negative, tagged
        )

    def add_tags(self, words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
        if self._pools:
            return tags.pool_tags(words, first, last, windows, places)
        return tags.tags_as_contexts(words, first, last, windows, places, self.batch)

    def choose(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, ...]:
        multiple, stream = architectures.half_of(self._tile), chunk.stream(2)
        return choose_outputs(words, examples, self._objective, multiple, stream)

    def train(self, chunk: Chunk, words: Ids, examples: Ids, *rows: Any) -> float:
        chosen, rates = self.choose(chunk, words, examples), (chunk.first_rate, chunk.last_rate)
        return self._kernel(words, examples, *chosen, *rates, *rows)


class ByBlocks:
    scratch_rows = blocks.SCRATCH_ROWS
    add_tags = staticmethod(tags.tags_as_centres)

    def __init__(self, task: Task, tables: Tables, width: int) -> None:
        self._tables, self._negative = tables, task.settings.negative
        self.batch, self._kernel = max(2 * task.reach, 1), blocks.block_kernel(width)

    def _noise_for(self, context: float, rate: float) -> tuple[int, int]:
        """How many steps a block takes, and how many noise words each."""
        wanted = max(NOISE_SHARE * self._negative * context, 1)
        steps = math.ceil(wanted / min(max(MAX_PUSHED / rate, 1), blocks.MAX_NOISE))
        return steps, blocks.NOISE_TILE * math.ceil(wanted / steps / blocks.NOISE_TILE)

    def choose(self, chunk: Chunk, words: Ids, examples: Ids) -> tuple[Ids, ...]:
        """The blocks, the decisions on their context words, and the noise words of each step."""
        inputs, pairs = block_plan.INPUTS, int(examples[:, SIZE].sum())
        rate = max(chunk.first_rate, MAX_REPEATED / inputs)
        repeats, context = MAX_REPEATED / rate, min(MAX_PULLED / rate, block_plan.MAX_CONTEXT)
        _, each = self._noise_for(min(pairs / max(len(examples), 1), context), rate)
        room = inputs * repeats / (1 + each * self._tables.noise_collision)  # noise repeats too
        limits = (max(1, round(limit)) for limit in (min(room, inputs), repeats, context))
        returns = np.count_nonzero((words[2:] == words[:-2]) & (words[2:] >= 0))
        is_walk = not self._tables.has_long_tail or returns > WALK_RETURNS * len(words)
        formed = block_plan.form_blocks(words, examples, inputs if is_walk else 1, *limits)
        steps, each = self._noise_for(
            pairs / max(int(np.count_nonzero(formed[..., SIZE])), 1), rate
        )
        shape, objective = (len(formed) * steps, each), self._tables.objective
        outputs = np.minimum(words, len(self._tables.output_paces) - 1)  # a tag has no such row
        return formed, *block_plan.choose_rows(outputs, objective, shape, chunk.stream(2))

    def train(self, chunk: Chunk, words: Ids, examples: Ids, *rows: Any) -> float:
        chosen, rates = self.choose(chunk, words, examples), (chunk.first_rate, chunk.last_rate)
        return self._kernel(words, *chosen, self._negative, *rates, *rows)


def choose_scheme(task: Task, tables: Tables, width: int) -> ByWindows | ByBlocks:
    return (ByBlocks if task.in_blocks else ByWindows)(task, tables, width)
