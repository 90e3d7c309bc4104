"""What a file's name says: where the file is, how it is packed, and what it holds."""

import os
from pathlib import Path, PurePosixPath

from wordkin.core.types import PathLike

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
    """The size of an uncompressed local file. Of any other it is not known before reading."""
    if not is_local(path) or compression_of(path):
        return None
    file = Path(path).expanduser()
    return file.stat().st_size if file.is_file() else None


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    file = local_path(path)
    if file is None:
        return False
    is_descriptor = file.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return is_descriptor or (file.exists() and not file.is_file() and not file.is_dir())
