"""The files of a job, each with the name that its outputs get."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordkin.errors import SettingsError
from wordkin.sources.tables.options import table_files
from wordkin.storage.folders import Stamp, stamp_of
from wordkin.storage.names import compression_of, is_stream, is_web, local_path
from wordkin.text.lines import STDIN, text_files


class Shard(NamedTuple):
    path: str
    name: str  # inside an output folder, with / between its parts
    stamp: Stamp | None  # None for a pipe

    @property
    def size(self) -> int:
        return self.stamp.size if self.stamp else 0


def find_shards(inputs: Sequence[str], are_tables: bool) -> list[Shard]:
    """A shard's name is its path from the innermost folder that holds all inputs."""
    paths: dict[tuple[str, ...], str] = {}  # a file that is named twice is taken once
    folders = []
    for given in inputs:
        files = _files_in(given, are_tables)
        for file in files:
            _refuse_twins(paths.setdefault(_parts_of(file), file), file)
        folders.append(_parts_of(given)[:-1] if files == [given] else _parts_of(given))
    shared = _count_shared(folders)
    shards: dict[str, Shard] = {}
    for parts, path in paths.items():
        stamp = None if _is_pipe(path) else stamp_of(path)
        shard = Shard(path, "/".join(parts[shared:]), stamp)
        # On some drives, names that differ in their letter case are one file.
        other = shards.setdefault(shard.name.casefold(), shard)
        if other is not shard:
            raise _collision(other.path, path)
    return list(shards.values())


def _is_pipe(path: str) -> bool:
    return path == STDIN or is_stream(path)


def _files_in(path: str, are_tables: bool) -> list[str]:
    if _is_pipe(path):
        return [path]
    return table_files(path) if are_tables else text_files(path)


def _count_shared(folders: list[tuple[str, ...]]) -> int:
    """The number of leading parts that are the same in all."""
    count = 0
    for parts in zip(*folders, strict=False):
        if len(set(parts)) > 1:
            break
        count += 1
    return count


def _refuse_twins(first: str, second: str) -> None:
    """Two spellings of a local name are one file. Two addresses, or an archive, may be another."""
    are_plain = local_path(first) is not None and local_path(second) is not None
    if first != second and not are_plain:
        raise _collision(first, second)


def _collision(first: str, second: str) -> SettingsError:
    return SettingsError(
        f"{first} and {second} would get outputs of the same name: rename one of them, or filter "
        "them into different folders"
    )


def _parts_of(path: str) -> tuple[str, ...]:
    """Its folders from the root, and then its name. The archive `a.zip` counts as a folder `a`."""
    inner, _, outer = path.partition("::")
    if inner.startswith("zip://") and outer:
        return (*_parts_of(outer), *_plain_parts(inner.removeprefix("zip://")))
    file = local_path(path)
    if file is None:
        address = path.partition("?")[0] if is_web(path) else path
        parts = _plain_parts(address.rpartition("://")[2])
    else:
        # Unlike `resolve`, this keeps the name of a link, such as those in a cache of downloads.
        absolute = Path(os.path.abspath(file))  # noqa: PTH100
        parts = _plain_parts(absolute.drive.rstrip(":").replace("\\", "/")) + absolute.parts[1:]
    if compression_of(path) == "zip":
        return (*parts[:-1], parts[-1][: -len(".zip")])
    return parts


def _plain_parts(name: str) -> tuple[str, ...]:
    """None of them leads out of a folder."""
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))
