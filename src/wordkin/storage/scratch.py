"""Temporary files. A killed process cannot remove its own, so the next one does."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def hold(file: IO[bytes]) -> bool:
    """Mark an open file as in use. False if another has it, or its file system has no locks."""
    if sys.platform != "win32":  # there, a file that is open cannot be removed
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def remove_if_abandoned(path: Path) -> bool:
    with suppress(OSError):
        with path.open("rb") as file:
            if not hold(file):
                return False
        path.unlink()
        return True
    return False


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. Those of killed processes are removed first."""
    for mark in Path(tempfile.gettempdir()).glob("wordkin-*/in-use"):
        if remove_if_abandoned(mark):
            shutil.rmtree(mark.parent, ignore_errors=True)
    # The mark must be held before others can find it, but Windows renames no open file.
    first_name = "in-use" if sys.platform == "win32" else "new"
    with (
        tempfile.TemporaryDirectory(prefix="wordkin-") as folder,
        Path(folder, first_name).open("wb") as own,
    ):
        if first_name == "new" and hold(own):
            Path(folder, "new").rename(Path(folder, "in-use"))
        yield Path(folder)
