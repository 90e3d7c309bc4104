"""What the trainer asks of a device."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from wordkin.layers.weights import Weights


class Chunk(NamedTuple):
    """A stretch of the encoded corpus. The rate falls linearly along it."""

    start: int
    stop: int
    first_rate: float
    last_rate: float
    seed: int  # the epoch's: the same for all of its chunks
    done: int = 0  # how much the run has trained before it, in positions


class Outcome(NamedTuple):
    loss: float
    predictions: int  # windows in CBOW, pairs in skip-gram
    words: int  # those that subsampling kept


class Backend(Protocol):
    chunk_length: int

    def load(self, weights: Weights) -> None:
        """Take the matrices to the device. The output matrix may be replaced by an equal one."""

    def store(self, weights: Weights) -> None:
        """Write the device's matrices into `weights`."""

    def largest_value(self, rows: int | None = None) -> float:
        """The greatest magnitude in both matrices, or in their first rows; NaN if there is one."""

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        """Would training these chunks update anything?"""

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        """Train chunks until none is left or the time is up. Each one taken is finished."""

    def close(self) -> None: ...
