"""Keeping a mapped corpus out of the process's resident size, by which schedulers kill jobs."""

import mmap
import sys
from contextlib import suppress

import numpy as np

from wordkin.core.types import Ids

_MADV_POPULATE_WRITE = 23


def release(ids: Ids) -> None:
    """Unmap the pages under `ids`. They stay in the file's cache, and come back when read."""
    if hasattr(mmap, "MADV_DONTNEED"):
        _advise(ids, mmap.MADV_DONTNEED)


def map_for_writing(ids: Ids) -> None:
    """Map the pages under `ids` at once, which is far quicker than a fault for each."""
    if sys.platform == "linux":
        with suppress(OSError):  # before Linux 5.14
            _advise(ids, _MADV_POPULATE_WRITE)


def _advise(ids: Ids, advice: int) -> None:
    """Does nothing unless `ids` is part of a file that is mapped for writing from its start."""
    whole = ids
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    is_shared = isinstance(whole, np.memmap) and whole.mode == "r+" and not whole.offset
    if is_shared and len(ids) and isinstance(whole.base, mmap.mmap):
        start = ids.ctypes.data - whole.ctypes.data
        page_start = start - start % mmap.PAGESIZE
        whole.base.madvise(advice, page_start, start + ids.nbytes - page_start)
