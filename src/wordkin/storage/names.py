"""What a file's name says: where the file is, how it is packed, and what it holds."""

import os
from pathlib import Path, PurePosixPath
from typing import IO

from wordkin.core.types import PathLike
from wordkin.storage import hub

# fsspec's own table lacks a codec whose package is missing, and would pass its files for plain.
_CODECS = {
    ".gz": "gzip",
    ".zst": "zstd",
    ".bz2": "bz2",
    ".xz": "xz",
    ".lzma": "lzma",
    ".zip": "zip",
    ".lz4": "lz4",
}


def is_local(path: PathLike) -> bool:
    return "://" not in os.fspath(path)


def local_path(path: PathLike) -> Path | None:
    """The file on this machine that a plain name or a file:// address stands for."""
    name = os.fspath(path)
    if name.startswith(("file://", "local://")):
        name = name.partition("://")[2]
    return Path(name).expanduser() if is_local(name) else None


def file_to_read(path: PathLike) -> Path | None:
    """The file that can be read or mapped for a plain name, or for a published model's address."""
    if hub.is_published(path):
        return hub.download(path)
    return Path(path).expanduser() if is_local(path) else None


def outermost(path: PathLike) -> str:
    """The file that holds the bytes: `a.zip` for `zip://b.txt::a.zip`."""
    name = os.fspath(path)
    while "::" in name and not is_local(name) and not is_web(name):
        name = name.partition("::")[2]
    return name


def is_web(path: PathLike) -> bool:
    return os.fspath(path).startswith(("http://", "https://"))


def base_name(path: PathLike) -> PurePosixPath:
    """The last part of the name, without an outer archive or a web address's query."""
    name = os.fspath(path)
    if not is_local(name):
        name = name.split("::")[0]
    if is_web(name):
        name = name.split("?")[0]
    return PurePosixPath(Path(name).name)


def compression_of(path: PathLike) -> str | None:
    """The codec that the name's suffix stands for."""
    return _CODECS.get(base_name(path).suffix.lower())


def content_suffix(path: PathLike) -> str:
    """The lower-cased suffix under any compression suffix: `.vec` for `wiki.VEC.gz`."""
    name = base_name(path)
    return PurePosixPath(name.stem if compression_of(path) else name).suffix.lower()


def plain_size(path: PathLike) -> int | None:
    """The size of an uncompressed file on this machine. No other's is known before reading."""
    file = None if compression_of(path) else file_to_read(path)
    return file.stat().st_size if file is not None and file.is_file() else None


def open_plain(path: PathLike, mode: str = "rb") -> IO[bytes]:
    """Open a file that has a `plain_size`, so as to map it."""
    return (file_to_read(path) or Path(path)).open(mode)


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    file = local_path(path)
    if file is None:
        return False
    is_descriptor = file.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return is_descriptor or (file.exists() and not file.is_file() and not file.is_dir())
