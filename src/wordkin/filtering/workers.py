"""Processes that each take one shard after another.

The standard pools do not serve here: theirs outlive a killed parent, and either wait for running
tasks after an error, or wait for ever for a worker that was killed.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from wordkin.errors import WordkinError
from wordkin.filtering.counts import RecordCounts
from wordkin.filtering.shards import Shard
from wordkin.filtering.sifting import Reporter, ShardFilter

_REPORT_SECONDS = 0.1
_GRACE_SECONDS = 2  # in which a worker that is told to end can remove its unfinished files


class _Step(NamedTuple):
    """A worker's report of progress. It also sends a shard's counts, or an error."""

    size: int
    records: int


def start_method() -> str:
    """A forked worker shares the model as it is. Forking is safe only on Linux, with one thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def filter_in_processes(
    work: ShardFilter, shards: list[Shard], count: int, report: Reporter
) -> Generator[tuple[Shard, RecordCounts], None, None]:
    """Each shard as it is finished. When this ends, in whatever way, so have the workers."""
    context: Any = multiprocessing.get_context(start_method())
    waiting = sorted(shards, key=lambda shard: shard.size)  # the largest is taken first
    processes: dict[Any, Any] = {}  # by their connections
    busy: dict[Any, Shard] = {}

    def hand_out(connection: Connection) -> None:
        if waiting:
            busy[connection] = waiting.pop()
            with suppress(ConnectionError):  # it has died, which reading from it will show
                connection.send(busy[connection])

    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(work, theirs), daemon=True)
            process.start()
            processes[ours] = process
            theirs.close()
            hand_out(ours)
        while busy:
            ready: list[Any] = wait(list(busy))
            for connection in ready:
                message = _receive(connection, processes[connection], busy[connection])
                if isinstance(message, _Step):
                    report(message.size, message.records)
                else:
                    shard = busy.pop(connection)
                    hand_out(connection)
                    yield shard, message
    finally:
        _end_all(processes)


def _receive(connection: Connection, process: Any, shard: Shard) -> _Step | RecordCounts:
    try:
        message = connection.recv()
    except (EOFError, ConnectionError):
        process.join(_GRACE_SECONDS)
        raise WordkinError(
            f"the worker for {shard.path} ended suddenly, with the code {process.exitcode}. If "
            "memory ran out, ask for fewer workers=. The same command goes on with what is left."
        ) from None
    if isinstance(message, BaseException):
        raise message
    return message


def _end_all(processes: dict[Any, Any]) -> None:
    for process in processes.values():
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for connection, process in processes.items():
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()
        connection.close()


# In a worker


def _leave(*_: object) -> None:
    """An exit unwinds, which removes unfinished files. A second signal must not cut that short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(128 + signal.SIGTERM)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


class _StepSender:
    """Gathers the reports, so that many workers do not keep the parent busy."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._unsent = _Step(0, 0)
        self._sent_at = time.monotonic()

    def report(self, size: int, records: int) -> None:
        self._unsent = _Step(self._unsent.size + size, self._unsent.records + records)
        if time.monotonic() - self._sent_at >= _REPORT_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._connection.send(self._unsent)
        self._unsent, self._sent_at = _Step(0, 0), time.monotonic()


def _serve(work: ShardFilter, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends us
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    steps = _StepSender(connection)
    try:
        while True:
            counts = work.run(connection.recv(), steps.report)
            steps.flush()
            connection.send(counts)
    except Exception as error:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        with suppress(OSError):  # the parent is gone
            connection.send(error)
