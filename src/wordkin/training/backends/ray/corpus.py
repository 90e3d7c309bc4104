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
from wordkin.training.backends.ray.actor import Part, Ref, Tally
from wordkin.training.backends.ray.backend import ActorReplicas
from wordkin.training.backends.ray.crew import Crew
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

    def __init__(self, crew: Crew, hands: list[list[Piece]], reader: Reader) -> None:
        self._crew = crew
        self._counts: SpilledLexicons | None = None
        self._parts: dict[int, Part] = {}
        tallies: dict[int, Tally] = {}

        def read(numbers: Sequence[int]) -> None:
            answers = [crew.actors[n].read.remote(hands[n], reader) for n in numbers]
            tallies.update(zip(numbers, ray.get(answers), strict=True))

        crew.prepare(read)
        self.words = sum(tally.words for tally in tallies.values())
        self.lone_words = sum(tally.lone_words for tally in tallies.values())
        self.sentences = sum(tally.sentences for tally in tallies.values())
        for message in dict.fromkeys(text for tally in tallies.values() for text in tally.warnings):
            warn(message)

    def entries(self, min_count: int) -> Iterator[Entries]:
        if self._counts is None:
            counts, actors = SpilledLexicons(), self._crew.actors

            def add_the_next() -> None:
                counts.add(_TheirLexicon(ray.get(actors[len(counts.sizes)].entries.remote())))

            for _ in actors:
                self._crew.attempt(add_the_next)
            self._counts = counts
        return self._counts.merged(min_count)

    def into_rows(self, row_of: Mapping[Key, int], min_count: int = 1) -> "ClusterCorpus":
        vocabulary, self._counts = ray.put(dict(row_of)), None

        def encode(numbers: Sequence[int]) -> None:
            parts = ray.get([self._crew.actors[n].encode.remote(vocabulary) for n in numbers])
            for number, part in zip(numbers, parts, strict=True):
                if self._parts.setdefault(number, part) != part:
                    raise CorpusError("the corpus's files have changed since the run began")

        self._crew.prepare(encode)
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
            for actor in self._crew.actors:
                checksum = actor.checksum.remote(checksum)
            return ray.get(checksum)

        return self._crew.attempt(chain)

    def open_backend(self, task: Task, weights: Weights) -> ActorReplicas:
        return ActorReplicas(self._crew, task, weights, self.length, self._hand_over)

    def _hand_over(self, stretches: Mapping[int, slice]) -> None:
        """Actors fetch their stretches from those that read them, which evens out the files."""
        actors = self._crew.actors
        lacks = ray.get([actors[n].make_room.remote(wanted) for n, wanted in stretches.items()])
        moves = [self._moves(n, stretches[n]) for n in itertools.compress(stretches, lacks)]
        for wave in itertools.zip_longest(*moves):
            ray.get([move for move in wave if move is not None])

    def _moves(self, number: int, stretch: slice) -> Iterator[Ref]:
        actors = self._crew.actors
        for lender, (begin, end) in zip(actors, itertools.pairwise(self._edges), strict=True):
            stop = min(end, stretch.stop)
            for start in range(max(begin, stretch.start), stop, IDS_AT_ONCE):
                lent = lender.lend.remote(start - begin, min(start + IDS_AT_ONCE, stop) - begin)
                yield actors[number].take.remote(start - stretch.start, lent)
