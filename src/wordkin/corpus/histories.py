"""Sequences of items held in memory, and parting them into a past and a future to test on."""

import copy
import math
import numbers
from array import array
from collections.abc import Iterable, Iterator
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


class Holdout(NamedTuple):
    """Each sequence's "last" item; or the latest "share" of events, or "span", or all "from" on."""

    kind: str = "last"
    amount: float = 0.0

    @classmethod
    def of(cls, given: Any) -> Self:
        text = str(given).strip()
        if given is True or text.lower() == "last":
            return cls()
        if (moment := microseconds_at(text)) is not None:
            return cls("from", moment)
        try:
            if not (isinstance(given, numbers.Real) or text.replace(".", "", 1).isdigit()):
                return cls("span", microseconds_of(given, "holdout"))
            if 0 < float(given) < 1:
                return cls("share", float(given))
        except SettingsError:
            pass
        raise SettingsError(
            f"holdout is {given!r}: give last, for each sequence's last item; or the latest events "
            "as a share (0.1), a duration (7d) or a first date (2024-01-31)"
        )


class Cases(NamedTuple):
    """Each asks for `items[place]`, given `items[start:place]`."""

    keys: NDArray[np.object_]
    items: Ids
    starts: Counts
    places: Counts

    def histories(self) -> Iterator[list[Key]]:
        spans = zip(self.starts.tolist(), self.places.tolist(), strict=True)
        return (self.keys[self.items[start:place]].tolist() for start, place in spans)

    def answers(self) -> list[Key]:
        return self.keys[self.items[self.places]].tolist()


class Histories(Numbered):
    """Sequence s is `items[starts[s] : starts[s + 1]]`, as places in `keys`."""

    items: Ids
    starts: Counts
    moments: Doubles | None = None

    def __init__(self, source: Source, holdout: Holdout, encoding: str = "utf-8") -> None:
        """Read the source, once."""
        from wordkin.corpus.reading import Reader  # Numba takes a second to import

        self.holds_ids, self.table_options = source.holds_ids, source.table_options
        log = source if isinstance(source, EventLog) and source.has_times else None
        if holdout.kind != "last" and log is None:
            raise SettingsError("a split in time needs an event log with --order-by (order_by=)")
        moments = array("d")

        def timed(log: EventLog) -> Iterable[list[str]]:
            for items, own in log.with_moments(needs_unit=holdout.kind in ("span", "from")):
                moments.extend(own)
                yield items

        counted = Reader(encoding=encoding).read(source if log is None else Iterated(timed(log)))
        self.keys = [word for part in counted.entries(1) for word in part.words]
        ids = counted.into_rows({key: row for row, key in enumerate(self.keys)}).ids
        ends = np.flatnonzero(ids < 0)
        self.items, self.starts = ids[ids >= 0], np.union1d([0], ends - np.arange(len(ends)))
        self.moments = None if log is None else np.frombuffer(moments)

    def id_blocks(self, workers: int | None = None) -> Iterator[Ids]:
        for first in range(0, len(self.starts) - 1, step := BATCH // 16):
            starts = self.starts[first : first + step + 1]
            yield np.insert(self.items[starts[0] : starts[-1]] + 1, starts[1:] - starts[0], 0)

    def _owners(self) -> Counts:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def has_pairs(self, min_count: float) -> bool:
        """Whether any sequence has two events of items that are at least so common."""
        is_common = np.bincount(self.items)[self.items] >= min_count
        return bool(np.bincount(self._owners()[is_common]).max(initial=0) > 1)

    def _taken(self, events: Counts) -> Self:
        """Of these events alone, which must keep each sequence together."""
        part, lengths = copy.copy(self), np.bincount(self._owners()[events])
        used, firsts, items = np.unique(self.items[events], return_index=True, return_inverse=True)
        order = firsts.argsort()  # numbered anew, so that the other events leave no trace
        part.keys = [self.keys[item] for item in used[order].tolist()]
        part.items = order.argsort().astype(np.int32)[items]
        part.starts = np.append(0, lengths[lengths > 0].cumsum())
        part.moments = None if self.moments is None else self.moments[events]
        return part

    def shuffled_ties(self, are_baskets: bool, seed: int) -> Self:
        """An export often sorts the items of one moment by id, which would give the last away."""
        if self.moments is None and not are_baskets:
            return self
        chance = np.random.default_rng(seed).random(len(self.items))
        moments = np.zeros(len(chance)) if self.moments is None else self.moments
        return self._taken(np.lexsort((chance, moments, self._owners())))

    def as_before(self, holdout: Holdout) -> Holdout:
        """The split that takes as much again from the past that `holdout` leaves."""
        if holdout.kind != "from" or self.moments is None:
            return holdout
        return Holdout("span", float(self.moments.max()) - holdout.amount)

    def _is_future(self, holdout: Holdout, depth: int, seed: int) -> Any:
        lengths = np.diff(self.starts)
        if holdout.kind == "last" or self.moments is None:
            held = np.where(lengths > 1, np.clip(lengths // 10, 1, depth), 0)
            if 2 * held.sum() > (lengths - 1).sum():  # most pairs of neighbours would be lost
                candidates = np.random.default_rng(seed).permutation(np.flatnonzero(held))
                held[candidates[math.ceil(ASKED_OF_SHORT * len(candidates)) :]] = 0
            return np.arange(len(self.items)) >= np.repeat(self.starts[1:] - held, lengths)
        if holdout.kind == "share":
            return self.moments >= np.quantile(self.moments, 1 - holdout.amount, method="higher")
        if holdout.kind == "span":
            return self.moments > self.moments.max() - holdout.amount
        return self.moments >= holdout.amount

    def split(self, holdout: Holdout, seed: int, depth: int = 1) -> tuple[Self, Cases]:
        """The past, and a question for each of a sequence's last `depth` items after it."""
        is_future, owners = self._is_future(holdout, depth, seed), self._owners()
        places = np.arange(len(self.items))
        is_asked = (places > self.starts[owners]) & (places >= self.starts[owners + 1] - depth)
        asked = np.flatnonzero(is_future & is_asked)
        if not len(asked) or is_future.all():
            raise CorpusError(
                f"{np.count_nonzero(is_future):,} of {len(places):,} events are held out, which "
                f"leaves nothing to {'learn from' if is_future.all() else 'ask'}. A question needs "
                "a sequence of two items or more, whose last is held out."
            )
        if len(asked) > MAX_CASES:
            asked = np.random.default_rng(seed).choice(asked, MAX_CASES, replace=False)
        cases = Cases(np.array(self.keys, object), self.items, self.starts[owners[asked]], asked)
        return self._taken(np.flatnonzero(~is_future)), cases
