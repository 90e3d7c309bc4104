"""What one call of `Model.learn` is told, beside its corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from wordkin.core.types import Counts
from wordkin.corpus.vocabulary import TrimRule
from wordkin.sources.documents import Tags
from wordkin.sources.source import Source
from wordkin.training.checkpoints import Checkpoints
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:  # these import Numba, which takes a second
    from wordkin.corpus.encoded import CountedCorpus
    from wordkin.training.backends.ray.corpus import ClusterCorpus


class Pretrained(NamedTuple):
    vectors: KeyedVectors
    is_frozen: bool


@dataclass(frozen=True)
class ReadCorpus:
    """A corpus that has been read and counted. Training uses it up."""

    source: Source
    counted: "CountedCorpus | ClusterCorpus"
    tags: Tags | None = None  # of documents
    is_final: bool = False  # a second reading would be wasted, or give something else
    # These are known once the model has learned its words.
    rarest_word: int = 1  # a promise that no rarer token is in the vocabulary
    old_counts: Counts | None = None  # of the model's words before, if the run blends


@dataclass(frozen=True)
class Run:
    # For the vocabulary
    update: bool = False  # add to the words that there are
    min_count: float | None = None  # in the place of the model's
    trim_rule: TrimRule | None = None
    pretrained: Pretrained | None = None

    # For training
    blends: bool = False  # move each vector only by the new data's share; it needs `update`
    checkpoints: Checkpoints | None = None
    callbacks: Sequence[Any] = ()
    shows_progress: bool = False
    must_learn: bool = False  # a first run that teaches nothing is an error, and not a warning

    # Called between the two, while the run can still be stopped.
    before_training: Callable[[ReadCorpus], None] | None = None
