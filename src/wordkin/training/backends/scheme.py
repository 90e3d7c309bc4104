"""A scheme is all that differs between models on the CPU: which rows a chunk trains, and how."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from wordkin.core.types import Floats, Values
from wordkin.kernels.fixed_point import Units
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.plan import Plan


@dataclass
class ThreadRows:
    """The matrices that one thread trains. They are integers only if the plan has `factors`."""

    inputs: Values  # shared by all threads
    outputs: Values
    own_inputs: Values  # this thread's copies of the plan's hot inputs, in their order
    own_outputs: Values  # a spare row that takes the padding's writes, and then the hot outputs
    scratch: Values
    units_at: Callable[[float], Units]  # for a chunk whose rate is at most this
    peaks: Floats  # where all threads report how near the integers came to overflowing
    # The step at which it then stopped, or 0. It is given the same chunk again, to go on there.
    stopped_at: int = 0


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
