"""Data that is written once and read many times: in memory if small, else in a temporary file."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.storage.room import needing_room

IN_MEMORY_BYTES = 1 << 22

Stored = TypeVar("Stored")


class _TemporaryData:
    def __init__(self, need: str) -> None:
        """`need` says what is kept, for the error when the disk is full."""
        self._need = need
        self._file: Any = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._close = weakref.finalize(self, self._file.close)


class BlockSpool(_TemporaryData, Generic[Stored]):
    """Python objects, of which a reader holds one at a time."""

    def __init__(self, need: str, blocks: Iterable[Stored] = ()) -> None:
        super().__init__(need)
        self._starts: list[int] = []
        for block in blocks:
            self.append(block)

    def append(self, block: Stored) -> None:
        self._starts.append(self._file.seek(0, 2))
        with needing_room(self._need, self._file):
            self._file.write(pickle.dumps(block, pickle.HIGHEST_PROTOCOL))

    def __iter__(self) -> Iterator[Stored]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)  # the file has no name, and only `append` writes to it


class ArraySpool(_TemporaryData):
    """An array that is written piece by piece, and then mapped."""

    def __init__(self, need: str, dtype: DTypeLike) -> None:
        super().__init__(need)
        self._dtype = np.dtype(dtype)
        self.length = 0

    def append(self, values: NDArray[Any]) -> None:
        with needing_room(self._need, self._file):
            self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self.length += len(values)

    def finish(self) -> NDArray[Any]:
        """The whole array. Nothing can be appended afterwards."""
        self._file.seek(0)
        if self.length * self._dtype.itemsize > IN_MEMORY_BYTES:
            array = np.asarray(np.memmap(self._file, self._dtype, "r+", shape=self.length))
        else:
            array = np.frombuffer(bytearray(self._file.read()), self._dtype)
        self._close()
        return array
