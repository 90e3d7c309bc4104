"""Keeping a mapped corpus out of the process's resident size, by which schedulers kill jobs."""

import mmap

import numpy as np

from wordkin.core.types import Ids


def release(ids: Ids) -> None:
    """Unmap the pages under `ids`. They stay in the file's cache, and come back when read."""
    whole = ids
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    is_shared = isinstance(whole, np.memmap) and whole.mode == "r+" and not whole.offset
    if (
        is_shared
        and len(ids)
        and isinstance(whole.base, mmap.mmap)
        and hasattr(mmap, "MADV_DONTNEED")
    ):
        page, inside = divmod(ids.ctypes.data - whole.ctypes.data, mmap.PAGESIZE)
        whole.base.madvise(mmap.MADV_DONTNEED, page * mmap.PAGESIZE, inside + ids.nbytes)
