"""Keeping large data on disk, and reading it as if it were in memory."""

import mmap
import os
import tempfile
from collections.abc import Iterable
from typing import IO, Any

from wordkin.core.machine import usable_memory
from wordkin.core.types import PathLike
from wordkin.storage.names import open_plain, plain_size
from wordkin.storage.opening import open_read
from wordkin.storage.room import needing_room

SMALL = 1 << 28  # bytes, which are simply kept in memory
_BLOCK_BYTES = 1 << 20

Buffer = bytearray | mmap.mmap


def _mapped(file: IO[bytes], size: int) -> mmap.mmap:
    """Edits stay in memory. The system refuses that where it could not hold them all."""
    access = mmap.ACCESS_COPY if size <= usable_memory() // 2 else mmap.ACCESS_READ
    return mmap.mmap(file.fileno(), 0, access=access)


def spooled(blocks: Iterable[Any], need: str) -> Buffer:
    """These bytes: in memory if they are few, or else in a temporary file that has no name."""
    remaining = iter(blocks)
    held = bytearray()
    for block in remaining:
        held.extend(block)
        if len(held) > SMALL:
            break
    if len(held) <= SMALL:
        return held
    with tempfile.TemporaryFile() as file:
        with needing_room(need, file):
            file.write(held)
        held.clear()
        for block in remaining:
            with needing_room(need, file):
                file.write(block)
        return _mapped(file, file.tell())


def is_worth_sharing(path: PathLike) -> bool:
    """A smaller file is read at once, and may then be written over."""
    return (plain_size(path) or 0) > SMALL // 16


def content_of(path: PathLike, lasting: bool = False, shared: bool = False) -> Buffer:
    """A file's unpacked bytes. For a `lasting` use, they outlive its being written over.

    If they are to be `shared` among processes, smaller files are mapped too.
    """
    is_large = is_worth_sharing(path) if shared else (plain_size(path) or 0) > SMALL
    if is_large and not lasting:
        with open_plain(path) as file:
            return _mapped(file, os.fstat(file.fileno()).st_size)
    with open_read(path) as stream:
        return spooled(iter(lambda: stream.read(_BLOCK_BYTES), b""), f"A copy of {path} is kept")
