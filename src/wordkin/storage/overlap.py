"""Whether two names stand for one file, by way of a link, an archive or standard input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from wordkin.core.types import PathLike
from wordkin.storage import stores
from wordkin.storage.names import local_path, outermost


def _status(file: Path) -> os.stat_result | None:
    try:
        return file.stat()
    except (OSError, ValueError):
        return None


def _status_of_stdin() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    except (OSError, ValueError, AttributeError):  # it is closed, or no real file
        return None


def _are_one(first: os.stat_result | None, second: os.stat_result | None) -> bool:
    if first is None or second is None or not first.st_ino:  # some drives number no files
        return False
    return os.path.samestat(first, second)


def _real(file: Path) -> Path:
    return Path(os.path.realpath(file))  # `resolve` raises at a loop of links


def is_same_file(path: PathLike, other: PathLike) -> bool:
    """Whether writing `path` changes `other`, which may be "-" or a member of an archive."""
    path, other = outermost(path), outermost(other)
    file, other_file = local_path(path), local_path(other)
    if file is None or other_file is None:
        both_are_remote = file is None and other_file is None
        return both_are_remote and stores.full_name(path) == stores.full_name(other)
    status = _status(file)
    if status is not None and not stat.S_ISREG(status.st_mode):  # such as a terminal
        return False
    if other == "-":
        return _are_one(status, _status_of_stdin())
    return _real(file) == _real(other_file) or _are_one(status, _status(other_file))


def _places_in(folder: Path) -> Iterator[Path]:
    """The folder, and wherever the links in it lead."""
    waiting = [_real(folder)]
    seen = set()
    while waiting:
        place = waiting.pop()
        if place in seen:
            continue
        seen.add(place)
        yield place
        try:
            with os.scandir(place) as entries:
                for entry in entries:
                    if not entry.name.startswith(".") and (entry.is_symlink() or entry.is_dir()):
                        waiting.append(_real(Path(entry.path)))
        except OSError:  # a file, or a folder whose reader will name the cause
            continue


def lies_in(path: PathLike, folder: PathLike) -> bool:
    """Whether a reader of the whole folder would come to `path`."""
    path = outermost(path)
    file, local_folder = local_path(path), local_path(folder)
    if file is None or local_folder is None:
        both_are_remote = file is None and local_folder is None
        if not both_are_remote or outermost(folder) != os.fspath(folder):
            return False
        return stores.full_name(path).startswith(f"{stores.full_name(folder)}/")
    if not os.path.isdir(local_folder):  # noqa: PTH112 (unlike Path's, this test never raises)
        return False
    real = _real(file)
    return any(real.is_relative_to(place) for place in _places_in(local_folder))


def full_place(path: PathLike) -> str:
    """One spelling for all names of a file or a folder, which need not exist."""
    file = local_path(path)
    return stores.full_name(path) if file is None else _real(file).as_posix()


class ReadPlaces:
    """Like `is_same_file` and `lies_in`, for thousands of outputs: each folder is walked once."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self._inputs: dict[object, str] = {}  # by a place's name, and by its number on its drive
        for given in inputs:
            file = local_path(outermost(given))
            if file is None:
                self._inputs[stores.full_name(outermost(given))] = given
            elif given != "-":
                for place in _places_in(file):
                    self._inputs |= dict.fromkeys(self._keys_of(place), given)

    @staticmethod
    def _keys_of(place: Path) -> list[object]:
        status = _status(place)
        if status is None or not status.st_ino:
            return [place]
        return [place, (status.st_dev, status.st_ino)]

    def input_at(self, path: PathLike) -> str | None:
        """The input that this path is, or lies in."""
        file = local_path(path)
        keys: list[object]
        if file is None:
            parts = stores.full_name(path).split("/")
            keys = ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
        else:
            real = _real(file)
            keys = [key for place in (real, *real.parents) for key in self._keys_of(place)]
        return next((self._inputs[key] for key in keys if key in self._inputs), None)
