"""What the trainer tells a back end, and what it asks of it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Doubles
from wordkin.layers.architecture import Architecture
from wordkin.layers.documents import Documents
from wordkin.layers.weights import InputLayer, Weights

# The loss after an epoch is measured on so many pieces of the corpus, of so many positions.
SAMPLE_PIECES, PIECE_LENGTH = 32, 1024


class Task(NamedTuple):
    """What is to be trained: the one description that every back end gets."""

    settings: Settings
    architecture: Architecture
    longest_sentence: int
    earlier_epochs: int = 0  # that the model was trained before this run
    documents: Documents | None = None
    ranges: tuple[float, float] | None = None  # the back end's, when the run was last paused

    @property
    def reach(self) -> int:
        return self.settings.reach(self.longest_sentence)

    @property
    def passes(self) -> int:
        return self.earlier_epochs + self.settings.epochs

    @property
    def widest(self) -> int:
        """Each window draws its radius from 1 to this. 0 stands for the whole reach."""
        if self.settings.window == "all" or not self.settings.shrink_windows:
            return 0
        return min(self.settings.window, 2**32 - 1)

    @property
    def in_blocks(self) -> bool:
        """On the CPU, blocks pay where each input needs many noise words, and nothing else."""
        settings = self.settings
        return not (self.architecture.pools or settings.hs or settings.batching == "pair")

    def decisions(self, words: int) -> int:
        """About how many it takes to predict one word of so many."""
        path = words.bit_length() if self.settings.hs else 0
        return self.settings.negative + 1 + path

    def work(self, words: int) -> int:
        """About how many operations on rows one position of the corpus takes."""
        decisions = self.decisions(words)
        inputs = self.reach + (self.documents.tags_of_a_word() if self.documents else 0)
        return max(1, inputs + decisions if self.architecture.pools else inputs * decisions)

    def input_uses(self, inputs: InputLayer, of_words: Doubles) -> Doubles:
        """How often each input row is trained, given how often each word occurs.

        A word is an input for its whole context each time, and a tag for one word.
        """
        uses = inputs.uses(of_words)
        if self.documents is None:
            return uses
        words = self.documents.ends[-1] + 1 - len(self.documents.ends)
        of_tags = self.documents.words_by_row(len(uses)) * (of_words.sum() / max(words, 1))
        if self.reach == 0:  # no word is an input
            return of_tags
        return uses + of_tags / (self.reach + 1)


class Chunk(NamedTuple):
    """A stretch of the encoded corpus. The rate falls linearly along it."""

    start: int
    stop: int
    first_rate: float
    last_rate: float
    seed: int  # the epoch's: the same for all of its chunks
    done: int = 0  # how much the run has trained before it, in positions

    def stream(self, purpose: int) -> np.uint64:
        """Random numbers for one purpose. Those for 0 are the same in all chunks of an epoch."""
        start = self.start if purpose else 0  # the two factors are arbitrary odd numbers
        return np.uint64(
            (self.seed + purpose * 0xA0761D6478BD642F + start * 0xE7037ED1A0B428DB) % 2**64
        )


class Outcome(NamedTuple):
    loss: float
    predictions: int  # windows in CBOW, pairs in skip-gram
    words: int  # those that subsampling kept

    @property
    def mean_loss(self) -> float:
        return self.loss / self.predictions if self.predictions else math.nan


def is_short(positions: int, words: int) -> bool:
    """Such a run must not pay for the whole vocabulary: it copies and checks only its own rows."""
    return positions < words


def total_of(outcomes: Iterable[Outcome]) -> Outcome:
    listed = list(outcomes)
    return Outcome(
        loss=sum((each.loss for each in listed), 0.0),
        predictions=sum(each.predictions for each in listed),
        words=sum(each.words for each in listed),
    )


def fixed_sample(length: int, chunk_length: int, parts: int = 1) -> list[Chunk]:
    """Short chunks, evenly spread over one of so many parts of a corpus, that train nothing."""
    size = min(PIECE_LENGTH, chunk_length, length)
    count = max(1, min(SAMPLE_PIECES // parts, length // (8 * max(size, 1))))
    starts = [(length - size) * (2 * k + 1) // (2 * count) for k in range(count)]
    return [Chunk(start, start + size, first_rate=0.0, last_rate=0.0, seed=0) for start in starts]


class Backend(Protocol):
    chunk_length: int
    # Of its 16-bit rows: see `training/precision.py`. A run needs them to go on exactly.
    ranges: tuple[float, float] | None = None

    def load(self, weights: Weights) -> None:
        """Take the matrices to the device. The output matrix may be replaced by an equal one."""

    def store(self, weights: Weights) -> None:
        """Write the device's matrices into `weights`. After `close`, it may then free them."""

    def largest_value(self, rows: int | None = None) -> float:
        """The greatest magnitude in both matrices, or in their first rows; NaN if there is one.

        A run that is shorter than the vocabulary may look at its own words' rows alone.
        """

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        """Would training these chunks update anything?"""

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        """Train chunks until none is left or the time is up. Each one taken is finished."""

    def measure(self) -> Outcome:
        """The loss on the `fixed_sample`: the same windows and noise words at every call."""

    def close(self) -> None: ...
