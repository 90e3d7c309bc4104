"""What a command checks before its work, so that writing the result destroys nothing."""

import errno
import os
import sys
from collections.abc import Callable, Iterable

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, SettingsError
from wordkin.formats import model2vec, projector, tables
from wordkin.formats.identify import possible_kinds
from wordkin.formats.kinds import Kind, describe, kind_of_format
from wordkin.storage.names import is_stream, local_path
from wordkin.storage.overlap import is_same_file, lies_in
from wordkin.storage.replacing import check_writable

__all__ = ["Kind", "check_output", "kind_of_format"]

_ANOTHER_NAME = "choose another name for the output"
# The kinds that are folders, with what names their files.
_FOLDERS: dict[Kind, Callable[[PathLike], projector.ProjectorFiles | model2vec.Model2VecFiles]] = {
    "projector": projector.files_in,
    "model2vec": model2vec.files_in,
}


def check_output(
    path: PathLike,
    inputs: Iterable[PathLike | None],
    *,
    kind: Kind,
    force: bool,
    other_outputs: Iterable[PathLike | None] = (),
) -> None:
    """Raise unless a file of this kind, and any that go with it, can be written without a loss.

    `force` allows a file of another kind to be replaced, but never an input or a write-protected
    file. Among the inputs "-" is standard input, and None is skipped.
    """
    if path == "-":
        advice = "" if sys.platform == "win32" else ": for standard output, name /dev/stdout"
        raise SettingsError(f"the output must be a file{advice}")
    files = _files_written(path, kind)
    sources = [source for source in inputs if source]
    others = [other for other in other_outputs if other]
    for file in files:
        _check_unread(file, sources)
        if any(is_same_file(file, other) for other in others):
            raise SettingsError(f"{file} would be written twice: give each output its own name")
    if kind in _FOLDERS and _is_new_folder(path):
        return
    for file in files:
        check_writable(file)
    if force or (kind in _FOLDERS and _is_folder_of(kind, path)):
        return
    for file, own_kind in files.items():
        _check_kind(file, own_kind)


def _files_written(path: PathLike, kind: Kind) -> dict[PathLike, Kind]:
    if kind in _FOLDERS:
        return dict.fromkeys(_FOLDERS[kind](path), kind)
    if kind == "npy" and not is_stream(path):
        return {path: kind, tables.keys_file_of(path): "keys"}
    return {path: kind}


def _check_unread(path: PathLike, sources: list[PathLike]) -> None:
    for source in sources:
        if is_same_file(path, source):
            alias = "standard input" if source == "-" else os.fspath(source)
            other_name = "" if alias == os.fspath(path) else f", as {alias}"
            raise SettingsError(f"{path} is being read{other_name}: {_ANOTHER_NAME}")
        if lies_in(path, source):
            raise SettingsError(f"{path} lies in {source}, which is being read: {_ANOTHER_NAME}")


def _is_new_folder(path: PathLike) -> bool:
    """Whether this local folder is still to be made. Raises if it cannot be."""
    folder = local_path(path)
    if folder is None or folder.is_dir():
        return False
    if folder.exists():
        raise NotADirectoryError(errno.ENOTDIR, "This is a file; name a folder", os.fspath(path))
    while not folder.parent.exists():
        folder = folder.parent
    check_writable(folder)
    return True


def _is_folder_of(kind: Kind, path: PathLike) -> bool:
    """Of such a folder's files, only the configuration has a mark."""
    found = _kinds_in(_FOLDERS[kind](path).config)
    return found is not None and kind in found


def _kinds_in(path: PathLike) -> set[Kind] | None:
    """None if there is nothing to lose."""
    file = local_path(path)
    try:
        if is_stream(path) or (file is not None and not file.stat().st_size):
            return None
        return possible_kinds(path)
    except FileNotFoundError:
        return None
    except (FormatError, PermissionError):
        return set()


def _check_kind(path: PathLike, kind: Kind) -> None:
    found = _kinds_in(path)
    if found is None or kind in found:
        return
    if found:
        cause = f"holds {describe(min(found))}, and this command writes {describe(kind)}"
    elif kind == "corpus":
        cause = "exists, and may be the only copy of a text"
    else:
        cause = f"exists, and does not look like {describe(kind)}"
    raise SettingsError(f"{path} {cause}: {_ANOTHER_NAME}, or add force=True to replace it")
