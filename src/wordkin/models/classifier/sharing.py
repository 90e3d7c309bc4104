"""A classifier that is mapped from a file goes to worker processes as the name of that file."""

from pathlib import Path
from typing import NamedTuple, Self

from wordkin.core.types import PathLike
from wordkin.storage.names import file_to_read, plain_size


class MappedFile(NamedTuple):
    """A file as it was when it was mapped."""

    path: Path
    size: int
    changed_at: int
    inode: int

    @classmethod
    def at(cls, path: PathLike) -> Self | None:
        """None for a file that is gone, or that cannot be mapped."""
        file = file_to_read(path)
        if file is None or plain_size(path) is None:
            return None
        file = file.resolve()
        status = file.stat()
        return cls(file, status.st_size, status.st_mtime_ns, status.st_ino)

    def is_unchanged(self) -> bool:
        return self == self.at(self.path)
