"""The actors of one run: starting them, waiting for them, and replacing those that are lost."""

import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import ray
from ray.exceptions import (
    GetTimeoutError,
    NodeDiedError,
    ObjectLostError,
    OutOfMemoryError,
    RayActorError,
    RayError,
    RayTaskError,
)

from wordkin.core.types import Result
from wordkin.errors import SettingsError, TrainingError, WordkinError
from wordkin.training.backends.ray.actor import Actor
from wordkin.training.backends.ray.embedded import embedded_ray

logger = logging.getLogger(__name__)

PATIENCE = 120.0  # seconds for which an actor may wait for a place
CONNECT_SECONDS = 10.0
MAX_ATTEMPTS = 4  # at one step
_LOSSES = RayActorError, ObjectLostError, NodeDiedError, OutOfMemoryError

Step = Callable[[Sequence[int]], None]  # takes the numbers of the actors that need it


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2] or type(error).__name__


def _cause_of(error: BaseException) -> BaseException:
    while isinstance(error, RayTaskError):
        error = error.cause
    return error


def _check_head(address: str) -> None:
    """Ray would try a dead address for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16) or "/" in host:
        raise SettingsError(
            f"ray must be 'local', 'auto' or a head node's HOST:PORT, not {address!r}"
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except OSError as error:
        raise TrainingError(
            f"no Ray cluster answers at {address}: {error.strerror or error}. Give the address "
            "that `ray start --head` printed."
        ) from None


@contextmanager
def _connection(address: str, cpus: int) -> Iterator[None]:
    """A connection that the program has made itself is used as it is, and left open."""
    if ray.is_initialized():
        yield
        return
    if address not in ("local", "auto"):
        _check_head(address)
    handler = signal.getsignal(signal.SIGTERM)
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with ExitStack() as stack:
        try:
            if address == "local":
                stack.enter_context(embedded_ray(num_cpus=cpus, **quiet))
            else:
                stack.callback(ray.shutdown)
                ray.init(address, **quiet)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise TrainingError(f"cannot use Ray at {address!r}: {error}") from error
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)  # Ray has put its own there
        yield


@contextmanager
def start_actors(address: str, size: int, threads: int) -> Iterator["ActorGroup"]:
    with _connection(address, size * threads):
        cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        places = sum(count // threads for count in cpus)
        if places < size:
            raise TrainingError(
                f"the cluster's {sum(cpus)} CPUs have room for {places} replicas with "
                f"workers={threads}, not for {size}: use fewer replicas or workers, or add nodes"
            )
        group = ActorGroup(size, threads)
        try:
            yield group
        finally:
            for actor in group.actors:
                ray.kill(actor)


class ActorGroup:
    def __init__(self, size: int, threads: int) -> None:
        self.threads = threads
        self.failures = 0  # after one, the actors may hold different states of the model
        self.newest_version = -1
        self._actor_class = ray.remote(num_cpus=threads, scheduling_strategy="SPREAD")(Actor)
        self.actors = [self._actor_class.remote(number) for number in range(size)]
        self._steps: list[Step] = [self._wait_for_places]
        self._steps_done = [0] * size

    def prepare(self, step: Step) -> None:
        """Take every actor through a step, and in future each replacement too."""
        self._steps.append(step)
        self.attempt(lambda: None)

    def attempt(self, action: Callable[[], Result]) -> Result:
        """Repeat an action until no actor is lost during it."""
        attempts = 0
        while True:
            attempts += 1
            try:
                self._catch_up()
                return action()
            except RayError as error:
                self.failures += 1
                cause = _cause_of(error)
                if isinstance(cause, WordkinError | OSError) and not isinstance(cause, RayError):
                    raise cause from None
                if not isinstance(cause, _LOSSES):
                    raise TrainingError(f"a replica failed: {_last_line(cause)}") from error
                if attempts == MAX_ATTEMPTS:
                    raise TrainingError(
                        f"replicas were lost {attempts} times in a row. Check the nodes' memory, "
                        f"and that each has wordkin installed. Ray says: {_last_line(cause)}"
                    ) from error
                self._replace_lost()
            except KeyboardInterrupt:
                self.failures += 1
                raise

    def _catch_up(self) -> None:
        """Take each actor through the steps that it has not done."""
        for done, step in enumerate(self._steps):
            behind = [number for number, count in enumerate(self._steps_done) if count == done]
            if behind:
                step(behind)
            for number in behind:
                self._steps_done[number] += 1

    def _replace_lost(self) -> None:
        for number, answer in enumerate([actor.version.remote() for actor in self.actors]):
            if not self._steps_done[number] and not ray.wait([answer], timeout=1)[0]:
                continue  # it still waits for a place
            try:
                ray.get(answer)
            except RayError:
                logger.warning("Replica %d was lost. Another takes its place.", number)
                ray.kill(self.actors[number])
                self.actors[number] = self._actor_class.remote(number)
                self._steps_done[number] = 0

    def _wait_for_places(self, numbers: Sequence[int]) -> None:
        try:
            ray.get([self.actors[number].version.remote() for number in numbers], timeout=PATIENCE)
        except GetTimeoutError:
            raise TrainingError(
                f"the cluster had no room for {len(self.actors)} replicas with workers="
                f"{self.threads} for {PATIENCE:.0f} seconds: free some CPUs or add nodes. With a "
                "checkpoint, resume=True then goes on."
            ) from None
