"""A time by which the runs of one thread must end."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Once the time is up, a run inside the block raises TimeoutError at its next pause."""
    token = _DEADLINE.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_deadline() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise TimeoutError("training was cut off at its time limit")
