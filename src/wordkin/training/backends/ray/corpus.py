"""A corpus that lies with the actors. The driver sees its word counts, never its text or ids."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import ray

from wordkin.core.types import Key
from wordkin.corpus.lexicon import Entries
from wordkin.corpus.reading import Reader
from wordkin.corpus.spill import SpilledLexicons
from wordkin.errors import CorpusError, warn
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Task
from wordkin.training.backends.ray.actor import Part, ReadSummary, Ref
from wordkin.training.backends.ray.backend import ActorReplicas
from wordkin.training.backends.ray.group import ActorGroup
from wordkin.training.backends.ray.pieces import Piece

IDS_AT_ONCE = 1 << 24


class _TheirLexicon:
    """One actor's counts, fetched a batch at a time."""

    def __init__(self, batches: list[Ref]) -> None:
        self._batches, self._size = batches, 1

    def __len__(self) -> int:
        return self._size

    def entries(self, min_count: int) -> Iterator[Entries]:
        for entries in map(ray.get, self._batches):
            self._size = max(self._size, int(entries.ids.max(initial=0)) + 1)
            yield entries


class ClusterCorpus:
    """First a counted corpus, and after `into_rows` one to train. The actors' parts, end to end,
    are the ids that one process would have made of the same files."""

    ids = None  # they lie with the actors
    documents = None
    new_scheme = None

    def __init__(self, group: ActorGroup, assignments: list[list[Piece]], reader: Reader) -> None:
        self._group = group
        self._counts: SpilledLexicons | None = None
        self._parts: dict[int, Part] = {}
        summaries: dict[int, ReadSummary] = {}

        def read(numbers: Sequence[int]) -> None:
            answers = [group.actors[n].read.remote(assignments[n], reader) for n in numbers]
            summaries.update(zip(numbers, ray.get(answers), strict=True))

        group.prepare(read)
        self.words = sum(summary.words for summary in summaries.values())
        self.lone_words = sum(summary.lone_words for summary in summaries.values())
        self.sentences = sum(summary.sentences for summary in summaries.values())
        for message in dict.fromkeys(
            text for summary in summaries.values() for text in summary.warnings
        ):
            warn(message)

    def entries(self, min_count: int) -> Iterator[Entries]:
        if self._counts is None:
            counts, actors = SpilledLexicons(), self._group.actors

            def add_the_next() -> None:
                counts.add(_TheirLexicon(ray.get(actors[len(counts.sizes)].entries.remote())))

            for _ in actors:
                self._group.attempt(add_the_next)
            self._counts = counts
        return self._counts.merged(min_count)

    def into_rows(self, row_of: Mapping[Key, int], min_count: int = 1) -> "ClusterCorpus":
        vocabulary, self._counts = ray.put(dict(row_of)), None

        def encode(numbers: Sequence[int]) -> None:
            parts = ray.get([self._group.actors[n].encode.remote(vocabulary) for n in numbers])
            for number, part in zip(numbers, parts, strict=True):
                if self._parts.setdefault(number, part) != part:
                    raise CorpusError("the corpus's files have changed since the run began")

        self._group.prepare(encode)
        lengths = [self._parts[number].length for number in range(len(self._parts))]
        self._edges = [0, *itertools.accumulate(lengths)]
        self.length = self._edges[-1]
        self.longest_sentence = max(part.longest_sentence for part in self._parts.values())
        return self

    def shuffle_sentences(self, longer_than: int, seed: int) -> None:
        raise CorpusError(
            f"on Ray, window='all' takes baskets of up to {longer_than:,} items, and one has "
            f"{self.longest_sentence:,}: leave it out, or train on one machine"
        )

    def checksum(self, before: int = 0) -> int:
        def chain() -> int:
            checksum = before
            for actor in self._group.actors:
                checksum = actor.checksum.remote(checksum)
            return ray.get(checksum)

        return self._group.attempt(chain)

    def open_backend(self, task: Task, weights: Weights) -> ActorReplicas:
        return ActorReplicas(self._group, task, weights, self.length, self._distribute)

    def _distribute(self, stretches: Mapping[int, slice]) -> None:
        """Actors fetch their stretches from those that read them, which evens out the files."""
        actors = self._group.actors
        lacks = ray.get([actors[n].make_room.remote(wanted) for n, wanted in stretches.items()])
        moves = [self._moves(n, stretches[n]) for n in itertools.compress(stretches, lacks)]
        for wave in itertools.zip_longest(*moves):  # one move for each actor at a time
            ray.get([move for move in wave if move is not None])

    def _moves(self, number: int, stretch: slice) -> Iterator[Ref]:
        actors = self._group.actors
        for lender, (begin, end) in zip(actors, itertools.pairwise(self._edges), strict=True):
            stop = min(end, stretch.stop)
            for start in range(max(begin, stretch.start), stop, IDS_AT_ONCE):
                lent = lender.lend.remote(start - begin, min(start + IDS_AT_ONCE, stop) - begin)
                yield actors[number].take.remote(start - stretch.start, lent)
