"""Rounds on a cluster: every actor trains, merges one shard of the rows, and takes all shards.

The model's states are numbered. A round changes an actor only in its last step, all at once. So
after a loss, the newest state that any actor holds is whole. If none is left, the driver's own
copy serves, and the rounds since then are trained again.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import ray

from wordkin.core.types import Result
from wordkin.errors import TrainingError
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Chunk, Outcome, Task, total_of
from wordkin.training.backends.ray.actor import ReplicaSetup
from wordkin.training.backends.ray.group import ActorGroup
from wordkin.training.backends.replicas import replica
from wordkin.training.backends.replicas.rounds import RoundPlan

logger = logging.getLogger(__name__)


class ActorReplicas:
    ranges: tuple[float, float] | None = None  # its rows are floats

    def __init__(
        self,
        group: ActorGroup,
        task: Task,
        weights: Weights,
        length: int,
        distribute: Callable[[Mapping[int, slice]], None],
    ) -> None:
        if (task.settings.replicas, task.settings.workers) != (len(group.actors), group.threads):
            raise TrainingError("replicas and workers cannot change during a run on Ray")
        self._group = group
        self._task = task
        self._distribute = distribute
        self._plan = RoundPlan.of(task, len(weights.counts), length)
        self.chunk_length = self._plan.full_round
        self.load(weights)

    def load(self, weights: Weights) -> None:
        self._group.newest_version += 1
        self._keep(weights)
        self._synchronized_at = -1  # the number of failures when all actors last held one state
        self._attempt(lambda: None)  # which sends them the weights

    def store(self, weights: Weights) -> None:
        model = self._attempt(lambda: ray.get(ray.get(self._group.actors[0].model.remote())[0]))
        replica.unstack(model, weights)
        self._keep(weights)

    def largest_value(self, rows: int | None = None) -> float:
        return self._attempt(lambda: ray.get(self._group.actors[0].largest_value.remote(rows)))

    def has_pairs(self, chunks: Iterable[Chunk]) -> bool:
        def ask(chunk: Chunk) -> bool:
            return self._attempt(lambda: any(self._ask_all("has_pairs", chunk)))

        return any(map(ask, chunks))

    def train(self, chunks: Iterator[Chunk], seconds: float) -> list[Outcome]:
        return replica.train_rounds(self._plan, chunks, seconds, self._train_round)

    def measure(self) -> Outcome:
        return total_of(self._attempt(lambda: self._ask_all("measure")))

    def close(self) -> None:
        """The actors outlive a back end, since they hold the corpus."""

    def _keep(self, weights: Weights) -> None:
        self._weights = weights
        self._kept_version = self._group.newest_version
        self._rounds: list[Chunk] = []  # since then

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        return ray.get([getattr(actor, method).remote(*arguments) for actor in self._group.actors])

    def _train_round(self, round_: Chunk) -> Outcome:
        self._rounds.append(round_)
        self._group.newest_version += 1
        return self._attempt(lambda: self._outcome)

    def _attempt(self, action: Callable[[], Result]) -> Result:
        """Act when every actor holds the newest state."""

        def catch_up_and_act() -> Result:
            if self._synchronized_at != self._group.failures:
                self._version = self._synchronize()
                self._synchronized_at = self._group.failures
            for round_ in self._rounds[self._version - self._kept_version :]:
                self._exchange(round_)
                self._version += 1
            return action()

        return self._group.attempt(catch_up_and_act)

    def _synchronize(self) -> int:
        """Give all actors the newest state that there is, and return its number."""
        actors, versions = self._group.actors, self._ask_all("version")
        newest = max(*versions, self._kept_version)
        behind = [number for number, version in enumerate(versions) if version != newest]
        if not behind:
            return newest
        self._distribute({number: self._plan.stretch(number) for number in behind})
        weights = self._weights
        if newest in versions:
            model = actors[versions.index(newest)].model.remote()
        else:
            model = [ray.put(np.concatenate([weights.input.matrix, weights.output.matrix]))]
        words: Any = range(len(weights.counts))  # actors need only their number
        output = replace(weights.output, words=words, matrix=weights.output.matrix[:, :0])
        inputs = weights.input._replace(matrix=weights.input.matrix[:, :0])
        setup = ray.put(
            ReplicaSetup(self._task, Weights(inputs, output, weights.counts), self._plan)
        )
        ray.get([actors[number].load.remote(setup, model, newest) for number in behind])
        return newest

    def _exchange(self, round_: Chunk) -> None:
        started = time.perf_counter()
        outcomes, updates = zip(*self._ask_all("train", round_), strict=True)
        self._outcome = total_of(outcomes)
        trained = time.perf_counter()
        merges = [
            actor.merge.remote(round_, self._outcome.loss, [update.ref for update in shard])
            for actor, shard in zip(self._group.actors, zip(*updates, strict=True), strict=True)
        ]
        shards = ray.get(merges)
        self._ask_all("advance", [shard.ref for shard in shards])
        logger.debug(
            "A round of %d words: %.3f s of training and %.3f s of merging; a replica's rows took "
            "%d bytes, and the merged rows %d",
            round_.stop - round_.start,
            trained - started,
            time.perf_counter() - trained,
            sum(update.size for sent in updates for update in sent) // len(updates),
            sum(shard.size for shard in shards),
        )
