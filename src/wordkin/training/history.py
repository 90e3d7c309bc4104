"""What a model remembers of its training. Most of the names are gensim's."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, Self

_LOSSES = ("loss_history", "fixed_sample_losses")


@dataclass
class History:
    loss_history: list[float] = field(default_factory=list)  # each epoch's, as it was met
    fixed_sample_losses: list[float] = field(default_factory=list)  # after each epoch
    running_training_loss: float = 0.0  # summed over the latest run
    min_alpha_yet_reached: float = 0.0
    total_train_time: float = 0.0
    train_count: int = 0  # the runs that have ended
    passes_trained: int = 0  # the epochs of all runs
    corpus_count: int = 0  # the sequences of the latest corpus
    corpus_total_words: int = 0
    effective_min_count: int = 0

    def to_json(self) -> dict[str, Any]:
        """An epoch with no word pair has a loss of NaN, which JSON lacks."""
        stored = dict(vars(self))
        for name in _LOSSES:
            stored[name] = [None if math.isnan(loss) else loss for loss in stored[name]]
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        values = {name: stored[name] for name in HISTORY_NAMES}
        for name in _LOSSES:
            values[name] = [math.nan if loss is None else loss for loss in values[name]]
        return cls(**values)


HISTORY_NAMES = tuple(each.name for each in dataclasses.fields(History))
