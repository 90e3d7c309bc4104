"""What the trainer needs to know of a corpus that has been turned into a model's rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from wordkin.core.types import Ids
from wordkin.layers.documents import Documents
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Task

if TYPE_CHECKING:  # it imports Numba, which takes a second
    from wordkin.training.backends.scheme import Scheme


class EncodedCorpus(Protocol):
    """Either sentences of words, or examples of another kind, which bring a scheme of their own."""

    @property
    def length(self) -> int:
        """The positions of one epoch. A position is a word, a sentence's end, or an example."""

    @property
    def words(self) -> int:
        """That were read, known or not. Progress is shown in these."""

    @property
    def longest_sentence(self) -> int: ...

    @property
    def ids(self) -> Ids | None:
        """The sentences' words as rows, if this machine has any."""

    @property
    def documents(self) -> Documents | None:
        """The sentences' tags, if they have any."""

    @property
    def new_scheme(self) -> "Callable[[Task, Weights], Scheme] | None":
        """None for sentences, which every back end can cut into windows."""

    def checksum(self) -> int:
        """A checkpoint is resumed only on a corpus that has the same one."""


class ExampleCorpus:
    """A base for a corpus that is not sentences.

    A subclass adds `length`, `words`, `checksum` and the method `new_scheme(task, weights)`.
    """

    ids = None
    documents = None
    longest_sentence = 2  # an input and its target
