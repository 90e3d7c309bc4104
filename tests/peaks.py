"""Measure the memory that a block of code takes, with the same result on every run and machine."""

import contextlib
import gc
import tracemalloc
from concurrent.futures import Executor, Future
from types import SimpleNamespace
from unittest import mock

from wordkin.core import batches


class _AtOnce(Executor):
    """A pool with no threads: it does each piece of work when it is given."""

    def __init__(self, threads):
        pass

    def submit(self, work, item):
        future = Future()
        future.set_result(work(item))
        return future


@contextlib.contextmanager
def measured_peak():
    """After the block, `.bytes` is the most that it held at one time.

    With real threads, that would depend on how many batches happen to be worked on together.
    """
    peak = SimpleNamespace()
    with mock.patch.multiple(batches, ThreadPoolExecutor=_AtOnce, usable_cores=lambda: 2):
        gc.collect()
        tracemalloc.start()
        try:
            yield peak
            peak.bytes = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
