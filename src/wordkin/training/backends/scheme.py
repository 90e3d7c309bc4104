"""A scheme is all that differs between models on the CPU: which rows a chunk trains, and how."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from wordkin.core.types import Floats
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.plan import Plan


class ThreadRows(NamedTuple):
    """The matrices that one thread trains, each with rows of `plan.width`."""

    inputs: Floats  # shared by all threads
    outputs: Floats
    own_inputs: Floats  # this thread's copies of the plan's hot inputs, in their order
    own_outputs: Floats  # a spare row that takes the padding's writes, and then the hot outputs
    scratch: Floats


class Scheme(ABC):
    """It forms a chunk's examples, chooses their output rows, and runs a kernel on them.

    `CpuBackend` does the rest: it lays the matrices out, runs the threads, and lends each of them
    its copies of the hot rows.
    """

    plan: Plan
    length: int  # the positions of one epoch
    scratch_rows = 0  # that each thread needs

    @abstractmethod
    def train(self, chunk: Chunk, rows: ThreadRows) -> Outcome:
        """Train the positions from `chunk.start` to `chunk.stop`.

        Several threads call this at once. All random choices must follow from the chunk's seed and
        streams. A hot row is read and written in the thread's own copy. A chunk whose rates are 0
        only measures the loss. The first chunk is empty, and is the time to compile.
        """

    def has_examples(self, chunk: Chunk) -> bool:
        """Would training this chunk update anything?"""
        return chunk.start < chunk.stop

    def load(self, weights: Weights) -> None:  # noqa: B027
        """Called before training, and again whenever a callback may have changed the locks."""

    def release(self, positions: slice) -> None:  # noqa: B027
        """These positions are trained, so the memory that holds them may be given back."""
