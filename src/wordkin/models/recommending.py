"""What comes next: the model's own prediction from a history's latest items.

Cosines between input vectors tell which items are alike, and that is another question.
"""

import operator
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from wordkin.core.types import Floats, Key
from wordkin.errors import SettingsError, TrainingError
from wordkin.layers import prediction
from wordkin.layers.sampling import keep_probabilities
from wordkin.models.state import ModelState
from wordkin.vectors import search
from wordkin.vectors.store import KEY_TYPES

_SCORES_AT_ONCE = 1 << 21


class Recommendations(list[tuple[Key, float]]):
    """Items with their chances of coming next, the likeliest first."""

    is_popular = False
    """True if no item of the history is known. The chances are then shares of all events."""
    unknown: tuple[Any, ...] = ()
    """The history's items that were skipped."""


def _listed(items: Any) -> list[Any]:
    if isinstance(items, KEY_TYPES):
        return [items]
    if not isinstance(items, Iterable):
        raise SettingsError(f"expected an item or a list of items, not {items!r:.60}")
    listed = list(items)
    for item in listed:
        if not isinstance(item, Hashable):
            raise SettingsError(f"{item!r:.60} is no item: for many histories, use recommend_batch")
    return listed


class Recommender:
    """Holds what all histories share. Make a new one after the model has changed."""

    def __init__(
        self,
        model: ModelState,
        topn: int = 10,
        exclude: Any = (),
        among: Any = None,
        include_seen: bool = False,
        recent: int | None = None,
    ) -> None:
        topn = operator.index(topn)  # a small NumPy integer would overflow
        recent = None if recent is None else operator.index(recent)
        settings = model.settings
        counts = model.get_counts()
        self._wv = model.wv
        self._output = model.get_fitting_output(settings)
        self._architecture = model.get_architecture()
        self._topn = max(topn, 0)
        self._include_seen = include_seen
        if not (model.training_history.train_count or self._output.matrix.any()):
            raise TrainingError("the model is not trained yet, so it can recommend nothing")
        self._wv.check_trained()
        if recent is not None and recent < 1:
            raise SettingsError(f"recent must be at least 1, not {recent}")

        # A history's last `_recent` items count, each `_fade` times as much as the one after it.
        self._recent = recent
        self._fade = 1.0
        if recent is None and settings.window != "all":  # a moving average with the window's span
            self._recent = 2 * settings.window
            self._fade = 1 - 2 / (settings.window + 1)

        self._log_counts = np.log(np.maximum(counts, 1), dtype=np.float32)
        self._noise = np.float32(settings.ns_exponent) * self._log_counts
        keep = keep_probabilities(np.maximum(counts, 1), settings.sample)
        self._log_keep = np.log(keep, dtype=np.float32)

        self._is_barred = np.zeros(len(counts), bool)  # from being recommended
        if among is not None:
            self._is_barred[:] = True
            self._is_barred[self._wv.rows_among(among)] = False
        if exclude is not None:
            excluded, _ = self._rows_of(_listed(exclude))
            self._is_barred[excluded] = True

    def _rows_of(self, items: list[Any]) -> tuple[list[int], tuple[Any, ...]]:
        """The rows of the known items, and the items that are not known."""
        rows = [self._wv.find_row(item, by_number=False) for item in items]
        unknown = tuple(item for item, row in zip(items, rows, strict=True) if row is None)
        return [row for row in rows if row is not None], unknown

    def _hidden(self, rows: list[int]) -> Floats:
        """The one vector from which a history predicts."""
        latest = rows[-self._recent :] if self._recent else rows
        ages = np.arange(len(latest))[::-1]
        weights = self._fade**ages
        architecture = self._architecture
        if not architecture.pools:  # each item predicts alone, so their mean is taken
            architecture = architecture._replace(pools=True, averages=True)
        else:
            sizes = self._wv.bag_sizes([self._wv.index_to_key[row] for row in latest])
            if sizes is not None:  # with subwords, an item weighs as much as it has rows
                weights *= sizes
        vectors = self._wv.peek_vectors()[latest]
        return prediction.hidden_vector(vectors, architecture, weights.astype(np.float32))

    def _log_chances(self, h: Floats) -> Floats:
        """The model has seen only the share of each item's events that subsampling kept."""
        seen = prediction.log_chances(h, self._output, self._noise)
        return prediction.normalised(seen - self._log_keep) if self._log_keep.any() else seen

    def _best(self, log_chances: Any, seen: list[int]) -> Recommendations:
        """Writes over `log_chances`."""
        log_chances[self._is_barred] = np.nan
        if not self._include_seen:
            log_chances[seen] = np.nan
        rows = search.best_rows(log_chances, self._topn) if self._topn else np.zeros(0, int)
        items = [self._wv.index_to_key[row] for row in rows.tolist()]
        return Recommendations(zip(items, np.exp(log_chances[rows]).tolist(), strict=True))

    def popular(self, history: Any) -> Recommendations:
        """The commonest items, less those that `answers` would leave out for this history."""
        seen, unknown = self._rows_of(_listed(history))
        found = self._best(prediction.normalised(self._log_counts), seen)
        found.is_popular = True
        found.unknown = unknown
        return found

    def answers(self, histories: Iterable[Any]) -> Iterator[Recommendations]:
        """The recommendations for each history. They are worked out a batch at a time."""
        remaining = map(_listed, histories)
        batch_size = max(1, _SCORES_AT_ONCE // len(self._is_barred))
        while batch := list(islice(remaining, batch_size)):
            looked_up = [self._rows_of(history) for history in batch]
            hidden = np.array([self._hidden(rows) for rows, _ in looked_up if rows], np.float32)
            # One for each history that has a known item.
            log_chances = iter(self._log_chances(hidden.reshape(-1, self._wv.vector_size)))
            for history, (rows, unknown) in zip(batch, looked_up, strict=True):
                found = self._best(next(log_chances), rows) if rows else self.popular(history)
                found.unknown = unknown
                yield found
