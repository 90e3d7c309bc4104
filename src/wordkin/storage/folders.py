"""Looking after the files of a folder that several runs write to, here or in a store."""

from contextlib import suppress
from typing import NamedTuple

from wordkin.core.types import PathLike
from wordkin.storage import stores
from wordkin.storage.names import file_to_read, local_path, outermost
from wordkin.storage.permissions import check_unprotected

# What the stores call the marks that change when a file is written again.
_VERSION_KEYS = (
    "etag",
    "generation",
    "lastmodified",
    "last_modified",
    "mtime",
    "created",
    "sha256",
)


class Stamp(NamedTuple):
    """Tells that a file has changed, without reading it."""

    size: int
    version: str


def stamp_of(path: PathLike) -> Stamp:
    """A member of an archive has the archive's."""
    outer = outermost(path)
    file = local_path(outer) or file_to_read(outer)
    if file is not None:
        status = file.stat()
        return Stamp(status.st_size, str(status.st_mtime_ns))
    details = {key.lower(): value for key, value in stores.details_of(outer).items()}
    version = next((details[key] for key in _VERSION_KEYS if details.get(key)), "")
    return Stamp(details.get("size") or 0, str(version))


def size_of(path: PathLike) -> int | None:
    """The bytes as they are stored, or None if there is no such file."""
    try:
        return stamp_of(path).size
    except FileNotFoundError:
        return None


def make_folder_for(path: PathLike) -> None:
    """A store of objects needs none."""
    file = local_path(path)
    if file is not None:
        file.parent.mkdir(parents=True, exist_ok=True)


def remove_file(path: PathLike) -> None:
    """It may be absent. A write-protected file is an error."""
    file = local_path(path)
    with suppress(FileNotFoundError):
        if file is None:
            stores.remove(path)
        else:
            check_unprotected(file, path)
            file.unlink()
