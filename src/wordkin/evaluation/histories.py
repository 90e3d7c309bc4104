"""Sequences of items held in memory, and parting them into a past and a future to test on."""

import copy
import math
import numbers
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.corpus.lexicon import BATCH
from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.numbered import Numbered
from wordkin.sources.source import Iterated, Source
from wordkin.sources.tables import EventLog
from wordkin.sources.tables.conditions import microseconds_at
from wordkin.sources.tables.events import microseconds_of

MAX_CASES = 20_000  # enough to know a hit rate within 0.003
ASKED_OF_SHORT = 0.2  # the share of the sequences that are asked about, if most are very short
_SEQUENCES_AT_ONCE = BATCH // 16


class Holdout(NamedTuple):
    """Which events are held out. The kinds are:

    - "last": each sequence's last item;
    - "share": the latest events, `amount` being their share of all;
    - "span": the events of the last `amount` microseconds;
    - "from": all events from the moment `amount` on.
    """

    kind: str = "last"
    amount: float = 0.0

    @classmethod
    def of(cls, given: Any) -> Self:
        text = str(given).strip()
        if given is True or text.lower() == "last":
            return cls()
        moment = microseconds_at(text)
        if moment is not None:
            return cls("from", moment)
        is_number = isinstance(given, numbers.Real) or text.replace(".", "", 1).isdigit()
        if not is_number:
            with suppress(SettingsError):  # the error below names every form
                return cls("span", microseconds_of(given, "holdout"))
        elif 0 < float(given) < 1:
            return cls("share", float(given))
        raise SettingsError(
            f"cannot read holdout={given!r}: give last, for each sequence's last item; or the "
            "latest events as a share (0.1), a duration (7d) or a first date (2024-01-31)"
        )


class Cases(NamedTuple):
    """Test cases. Each asks for `items[place]`, given the history `items[start:place]`."""

    keys: NDArray[np.object_]
    items: Ids
    starts: Counts
    places: Counts

    def histories(self) -> Iterator[list[Key]]:
        spans = zip(self.starts.tolist(), self.places.tolist(), strict=True)
        return (self.keys[self.items[start:place]].tolist() for start, place in spans)

    def answers(self) -> list[Key]:
        return self.keys[self.items[self.places]].tolist()


def _sequences_noting_moments(
    log: EventLog, holdout: Holdout, moments: "array[float]"
) -> Iterable[list[str]]:
    """The log's sequences. The times of their events are added to `moments` as they are read."""
    for items, their_moments in log.with_moments(needs_unit=holdout.kind in ("span", "from")):
        moments.extend(their_moments)
        yield items


class Histories(Numbered):
    """Sequence s is `items[starts[s] : starts[s + 1]]`, as places in `keys`."""

    items: Ids
    starts: Counts
    moments: Doubles | None = None  # the time of each event, if the source is a log with times

    def __init__(self, source: Source, holdout: Holdout, encoding: str = "utf-8") -> None:
        """Read the source, once."""
        from wordkin.corpus.reading import Reader  # Numba takes a second to import

        self.holds_ids = source.holds_ids
        self.table_options = source.table_options
        reader = Reader(encoding=encoding)
        if isinstance(source, EventLog) and source.has_times:
            moments = array("d")
            counted = reader.read(Iterated(_sequences_noting_moments(source, holdout, moments)))
            self.moments = np.frombuffer(moments)
        elif holdout.kind == "last":
            counted = reader.read(source)
        else:
            raise SettingsError("a split in time needs an event log with order_by=")

        self.keys = [word for part in counted.entries(1) for word in part.words]
        ids = counted.into_rows({key: row for row, key in enumerate(self.keys)}).ids
        breaks = np.flatnonzero(ids < 0)  # one follows each sequence
        self.items = ids[ids >= 0]
        self.starts = np.union1d([0], breaks - np.arange(len(breaks)))

    def id_blocks(self, workers: int | None = None) -> Iterator[Ids]:
        for first in range(0, len(self.starts) - 1, _SEQUENCES_AT_ONCE):
            starts = self.starts[first : first + _SEQUENCES_AT_ONCE + 1]
            ids = self.items[starts[0] : starts[-1]] + 1  # 0 is the end of a sequence
            yield np.insert(ids, starts[1:] - starts[0], 0)

    def _sequence_of_each_event(self) -> Counts:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def has_pairs(self, min_count: float) -> bool:
        """Whether any sequence has two events of items that occur at least `min_count` times."""
        is_common = np.bincount(self.items)[self.items] >= min_count
        common_in_each = np.bincount(self._sequence_of_each_event()[is_common])
        return bool(common_in_each.max(initial=0) > 1)

    def _with_events(self, events: Counts) -> Self:
        """A copy with only these events, whose order must keep each sequence together."""
        part = copy.copy(self)
        # The items are numbered anew as they first appear, so that other events leave no trace.
        used, firsts, items = np.unique(self.items[events], return_index=True, return_inverse=True)
        order = firsts.argsort()
        part.keys = [self.keys[item] for item in used[order].tolist()]
        part.items = order.argsort().astype(np.int32)[items]
        lengths = np.bincount(self._sequence_of_each_event()[events])
        part.starts = np.append(0, lengths[lengths > 0].cumsum())
        part.moments = None if self.moments is None else self.moments[events]
        return part

    def shuffled_ties(self, are_baskets: bool, seed: int) -> Self:
        """With the events of one moment, or of one basket, in random order.

        An export often sorts them by id, which would give the last one away.
        """
        if self.moments is None and not are_baskets:
            return self
        tie_breakers = np.random.default_rng(seed).random(len(self.items))
        moments = np.zeros(len(self.items)) if self.moments is None else self.moments
        order = np.lexsort((tie_breakers, moments, self._sequence_of_each_event()))
        return self._with_events(order)

    def as_before(self, holdout: Holdout) -> Holdout:
        """The split that takes as much again from the past that `holdout` leaves."""
        if holdout.kind != "from" or self.moments is None:
            return holdout
        return Holdout("span", float(self.moments.max()) - holdout.amount)

    def _is_among_last(self, depth: int, seed: int) -> NDArray[np.bool_]:
        """Marks the last tenth of each sequence of two or more: from 1 to `depth` events."""
        lengths = np.diff(self.starts)
        held = np.where(lengths > 1, np.clip(lengths // 10, 1, depth), 0)
        if 2 * held.sum() > (lengths - 1).sum():  # most pairs of neighbours would be lost
            candidates = np.random.default_rng(seed).permutation(np.flatnonzero(held))
            asked = math.ceil(ASKED_OF_SHORT * len(candidates))
            held[candidates[asked:]] = 0
        first_held = self.starts[1:] - held
        return np.arange(len(self.items)) >= np.repeat(first_held, lengths)

    def _is_future(self, holdout: Holdout, depth: int, seed: int) -> NDArray[np.bool_]:
        if holdout.kind == "last" or self.moments is None:
            return self._is_among_last(depth, seed)
        if holdout.kind == "share":
            return self.moments >= np.quantile(self.moments, 1 - holdout.amount, method="higher")
        if holdout.kind == "span":
            return self.moments > self.moments.max() - holdout.amount
        return self.moments >= holdout.amount

    def split(self, holdout: Holdout, seed: int, depth: int = 1) -> tuple[Self, Cases]:
        """The past, and a case for each held-out event among its sequence's last `depth`."""
        is_future = self._is_future(holdout, depth, seed)
        sequences = self._sequence_of_each_event()
        places = np.arange(len(self.items))
        has_history = places > self.starts[sequences]
        is_near_end = places >= self.starts[sequences + 1] - depth
        asked = np.flatnonzero(is_future & has_history & is_near_end)
        if not len(asked) or is_future.all():
            raise CorpusError(
                f"{np.count_nonzero(is_future):,} of {len(places):,} events are held out, which "
                f"leaves nothing to {'learn from' if is_future.all() else 'ask'}. A question needs "
                "a sequence of two items or more, whose last is held out."
            )
        if len(asked) > MAX_CASES:
            asked = np.random.default_rng(seed).choice(asked, MAX_CASES, replace=False)
        cases = Cases(
            keys=np.array(self.keys, object),
            items=self.items,
            starts=self.starts[sequences[asked]],
            places=asked,
        )
        return self._with_events(np.flatnonzero(~is_future)), cases
