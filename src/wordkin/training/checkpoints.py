"""Saving a run as it goes, and taking it up again."""

import dataclasses
import errno
import logging
import math
import signal
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import PathLike
from wordkin.errors import SettingsError, warn
from wordkin.formats.native import (
    Archive,
    pack_keys,
    read_archive,
    unfinished_epochs,
    verify_archive,
    write_archive,
)
from wordkin.layers.weights import Weights
from wordkin.storage.files import check_writable, list_files

logger = logging.getLogger(__name__)

DEFAULT_INTERVAL = 600.0


@dataclass
class RunPosition:
    """How far a run has come. With the weights, it is all that the rest of the run depends on."""

    epoch: int = 0
    offset: int = 0  # into the encoded corpus
    loss: float = 0.0  # of this epoch
    predictions: int = 0  # of this epoch
    words: int = 0  # trained in all epochs
    ranges: tuple[float, float] | None = None  # of the back end's 16-bit rows

    @property
    def mean_loss(self) -> float:
        return self.loss / self.predictions if self.predictions else math.nan


def _checksum(*arrays: NDArray[Any], checksum: int = 0) -> int:
    for array in arrays:
        rows = max(1, (1 << 22) // max(array[:1].size, 1))
        for start in range(0, len(array), rows):
            checksum = zlib.crc32(np.ascontiguousarray(array[start : start + rows]).data, checksum)
    return checksum


def _checksum_of(weights: Weights) -> int:
    inputs, outputs, counts = weights
    return _checksum(inputs.matrix, inputs.locks, counts, outputs.matrix)


def describe_run(
    settings: Settings, corpus_length: int, corpus_checksum: int, weights: Weights
) -> dict[str, Any]:
    """All that makes two runs the same run. The number of workers does not."""
    words = pack_keys(weights.output.words)  # type: ignore[arg-type]
    return {
        "settings": {k: v for k, v in dataclasses.asdict(settings).items() if k != "workers"},
        "corpus": [corpus_length, _checksum(words, checksum=corpus_checksum)],
        "start": _checksum_of(weights),
    }


def _difference(saved: dict[str, Any], now: dict[str, Any]) -> str | None:
    """A run from before `rate_rule` names none, and goes on under the one that its model has."""
    changed = [
        f"{name}={value!r}, not {now['settings'][name]!r}"
        for name, value in ({"replicas": None} | saved["settings"]).items()  # older files lack it
        if now["settings"][name] != value
    ]
    if changed:
        return f"other settings ({'; '.join(changed)})"
    if saved["corpus"] != now["corpus"]:
        return "another corpus, or the same one tokenized in another way"
    if saved["start"] != now["start"]:
        return "other starting vectors, word counts, n-grams or frozen words"
    return None


class Checkpoints:
    def __init__(
        self, path: PathLike, every: float = DEFAULT_INTERVAL, resume: bool = False
    ) -> None:
        if not every >= 0:
            raise SettingsError(f"checkpoint_every must be 0 seconds or more, not {every!r}")
        check_writable(path)
        self.path = path
        self._every = every
        self._saved = self._read(resume)
        self._run: dict[str, Any] = {}
        self._last = time.monotonic()
        self._signal: int | None = None

    def _read(self, resume: bool) -> Archive | None:
        try:
            list_files(self.path)
        except FileNotFoundError:
            return None
        archive = read_archive(self.path, mmap="r")
        if "checkpoint" not in archive.metadata:
            raise FileExistsError(errno.EEXIST, "Not a checkpoint; name another file", self.path)
        done = unfinished_epochs(archive)
        if done and not resume:
            raise SettingsError(
                f"{self.path} holds an unfinished run ({done}): add resume=True to "
                "go on with it, or delete the file to start afresh"
            )
        if not resume:
            return None
        verify_archive(self.path)  # mapping it checks nothing
        return archive

    def saved_seed(self, default: int) -> int:
        if self._saved is None:
            return default
        return self._saved.metadata["checkpoint"]["run"]["settings"]["seed"]

    def saved_metadata(self) -> dict[str, Any]:
        """That of the checkpoint to go on from. It is empty if there is none."""
        return self._saved.metadata if self._saved else {}

    def begin(
        self, run: dict[str, Any], weights_in: Callable[[Archive], Weights]
    ) -> tuple[Archive, RunPosition] | None:
        """The saved state to go on from, if there is one."""
        archive = self._saved
        self._saved = None
        self._run = run
        self._last = time.monotonic()
        if archive is None:
            return None
        saved = archive.metadata["checkpoint"]
        if not unfinished_epochs(archive):
            if saved["run"]["corpus"] != run["corpus"]:  # as on the next night of a nightly job
                logger.info("%s holds a finished run on other data: starting afresh", self.path)
                return None
            if difference := _difference(saved["run"], run):
                raise SettingsError(
                    f"{self.path} holds a finished run on this same corpus, but with {difference}. "
                    "If that run's result was saved, the model has learned this corpus already. "
                    "To train on it again, leave out resume=True."
                )
        # After Ctrl-C in a notebook, the model in hand is the checkpoint's own.
        may_be_own = run["start"] != saved["run"]["start"] and unfinished_epochs(archive)
        if may_be_own and _checksum_of(weights_in(archive)) == run["start"]:
            run["start"] = saved["run"]["start"]
        if difference := _difference(saved["run"], run):
            raise SettingsError(
                f"cannot resume: {self.path} holds an unfinished run with {difference}. Finish it "
                "by repeating its command exactly, or delete the file to give it up, or name "
                "another checkpoint."
            )
        self._run = saved["run"]
        return archive, RunPosition(**saved["position"])

    def is_due(self) -> bool:
        return self._signal is not None or time.monotonic() - self._last >= self._every

    def write(self, archive: Archive, position: RunPosition) -> None:
        archive.metadata["checkpoint"] = {
            "run": self._run,
            "position": dataclasses.asdict(position),
        }
        epochs = archive.metadata["model"]["settings"]["epochs"]
        if position.epoch < epochs:
            archive.metadata["unfinished"] = f"{position.epoch} of {epochs} epochs"
        try:
            write_archive(self.path, archive)
        except OSError as error:  # the run in memory is still worth finishing
            warn(f"the checkpoint {self.path} was not renewed, and the last one stands: {error}")
        else:
            if self._signal is not None:
                logger.warning("Saved %s. Go on with resume=True.", self.path)
        self._last = time.monotonic()

    @contextmanager
    def holding_signals(self) -> Iterator[Callable[[], None]]:
        """Hold Ctrl-C or SIGTERM until the function yielded is called, or a second one comes."""
        handlers = {}
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                handler = signal.getsignal(number)
                if handler is not None and handler != signal.SIG_IGN:
                    handlers[number] = handler

        def hold(kind: int, _: object) -> None:
            is_second = self._signal is not None
            self._signal = kind
            if is_second:
                deliver()

        def deliver() -> None:
            kind = self._signal
            if kind is not None:
                self._signal = None
                current = signal.signal(kind, handlers[signal.Signals(kind)])
                signal.raise_signal(kind)
                signal.signal(kind, current)  # the program's own handler let it go on

        for kind in handlers:
            signal.signal(kind, hold)
        try:
            yield deliver
        finally:
            for kind, old in handlers.items():
                signal.signal(kind, old)
        deliver()


def open_checkpoints(path: PathLike | None, every: float, resume: bool) -> Checkpoints | None:
    if path is None and (resume or every != DEFAULT_INTERVAL):
        raise SettingsError("resume and checkpoint_every need a file: name it with checkpoint=")
    return None if path is None else Checkpoints(path, every, resume)
