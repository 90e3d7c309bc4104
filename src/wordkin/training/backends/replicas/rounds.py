"""Which replica trains which words in which round. Threads and nodes have no say in it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from wordkin.training.backends.base import Chunk, Task
from wordkin.training.plan import replica_boost

# A run has ROUNDS times the root of the replicas full rounds, since more replicas drift further
# apart between merges. Past MOST_ROUNDS, further merges cost time and gain little.
ROUNDS, MOST_ROUNDS = 10, 50
# A merge takes time for each word of the vocabulary. A round in which each replica trains so many
# words for each of those has paid for it, and need be no longer.
LONGEST_ROUND = 100
# Untrained vectors change fast, so rounds start short, and grow over the first part of the run.
FIRST_ROUND, GROWING_PART = 1 / 32, 1 / 5
MARGIN = 1_000  # times a window's reach, since subsampling lets it span more of the corpus


def part_of(chunk: Chunk, start: int, stop: int) -> Chunk:
    slope = (chunk.last_rate - chunk.first_rate) / max(chunk.stop - chunk.start, 1)
    return Chunk(
        start=start,
        stop=stop,
        first_rate=chunk.first_rate + slope * (start - chunk.start),
        last_rate=chunk.first_rate + slope * (stop - chunk.start),
        seed=chunk.seed,
        done=chunk.done + start - chunk.start,
    )


class RoundPlan(NamedTuple):
    """The corpus is cut into equal slices. A round is written as a chunk of the whole corpus, and
    stands for the same fraction of every slice."""

    replicas: int
    length: int
    margin: int
    full_round: int
    growth: float  # an early round is this share of the work done before it
    boost: float  # a factor on the rate

    @classmethod
    def of(cls, task: Task, words: int, length: int) -> "RoundPlan":
        settings, replicas = task.settings, task.settings.replicas or 1
        margin = min(task.longest_sentence, MARGIN * task.reach)
        longest = replicas * LONGEST_ROUND * max(words, 10_000)
        rounds = min(round(ROUNDS * math.sqrt(replicas)), MOST_ROUNDS)
        if not (task.architecture.pools or settings.hs):  # its training outweighs the merges
            rounds = MOST_ROUNDS
        full_round = min(length * settings.epochs // rounds, longest, length)
        rounds_in_epoch = math.ceil(length / max(full_round, replicas))
        return cls(
            replicas=replicas,
            length=length,
            margin=margin,
            full_round=math.ceil(length / rounds_in_epoch),
            growth=1 / (GROWING_PART * rounds),
            boost=replica_boost(task),
        )

    def _edge(self, replica: int) -> int:
        return replica * self.length // self.replicas

    def stretch(self, replica: int) -> slice:
        """What a replica holds: its slice, and the context of the sentences that the ends cut."""
        start, stop = self._edge(replica) - self.margin, self._edge(replica + 1) + self.margin
        return slice(max(start, 0), min(stop, self.length))

    def rounds(self, chunk: Chunk) -> Iterator[Chunk]:
        chunk = chunk._replace(
            first_rate=self.boost * chunk.first_rate, last_rate=self.boost * chunk.last_rate
        )
        while chunk.start < chunk.stop:
            size = max(self.growth * chunk.done, FIRST_ROUND * self.full_round, self.replicas)
            length = chunk.stop - chunk.start
            stop = chunk.start + length // max(1, round(length / size))
            yield part_of(chunk, chunk.start, stop)
            chunk = part_of(chunk, stop, chunk.stop)

    def share(self, round_: Chunk, replica: int) -> Chunk:
        """A replica's part of a round, by positions in its stretch, with a seed of its own."""
        edge = self._edge(replica)
        first = edge - self.stretch(replica).start
        size = self._edge(replica + 1) - edge
        start = first + round_.start * size // self.length
        stop = first + round_.stop * size // self.length
        seed = (round_.seed + replica * 0xD1342543DE82EF95) % 2**64  # an arbitrary odd factor
        return round_._replace(start=start, stop=stop, seed=seed)
