"""Opening files, local or remote, plain or compressed, and replacing them atomically."""

import errno
import glob
import lzma
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wordkin.errors import FormatError

PathLike = str | os.PathLike[str]


def _locate(path: PathLike) -> tuple[Any, str]:
    """The file system that holds `path`, and the name there. A local name is never a pattern."""
    import fsspec  # 50 ms that a query on a native model does not need

    name = os.fspath(path)
    if is_local(name):
        return fsspec.filesystem("file"), str(Path(name).expanduser().absolute())
    filesystem, inner = fsspec.core.url_to_fs(name)
    return filesystem, inner


def is_local(path: PathLike) -> bool:
    return "://" not in os.fspath(path)


def compression_of(path: PathLike) -> str | None:
    """The codec that the name's suffix stands for."""
    from fsspec.utils import infer_compression

    codec: str | None = infer_compression(os.fspath(path).split("::")[0])
    return codec


def _zip_members(path: PathLike) -> list[str]:
    filesystem, name = _locate(path)
    with filesystem.open(name, "rb") as raw, _naming_damage(path), zipfile.ZipFile(raw) as archive:
        return sorted(
            member
            for member in archive.namelist()
            if not member.endswith("/") and not _is_hidden(member)
        )


def _is_hidden(relative_name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in relative_name.split("/"))


def list_files(path: PathLike) -> list[str]:
    """The file itself, or the files in a folder or zip archive, by name and without hidden ones."""
    filesystem, name = _locate(path)
    if filesystem.isdir(name):
        inside = sorted(found[len(name) :].lstrip("/") for found in filesystem.find(name))
        folder = os.fspath(path).rstrip("/")
        visible = [f"{folder}/{found}" for found in inside if not _is_hidden(found)]
        return [member for file in visible for member in list_files(file)]
    if not filesystem.exists(name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    if compression_of(path) == "zip":
        return [f"zip://{member}::{os.fspath(path)}" for member in _zip_members(path)]
    return [os.fspath(path)]


@contextmanager
def _naming_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        # The gzip and bz2 modules report bad data as an OSError that has no number.
        if compression_of(path) is None or getattr(error, "errno", None) is not None:
            raise
        raise FormatError(
            f"{path}: not whole {compression_of(path)} data ({error}). "
            "Fetch the file again, or give it the suffix of what it really holds."
        ) from error


@contextmanager
def open_read(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes, unpacked according to its suffix."""
    if compression_of(path) == "zip":
        members = list_files(path)
        if len(members) != 1:
            raise FormatError(
                f"{path}: the archive holds {len(members)} files, not one. "
                f"Name the one to read: {', '.join(members[:10])}"
            )
        path = members[0]
    filesystem, name = _locate(path)
    with _naming_damage(path), filesystem.open(name, "rb", compression="infer") as stream:
        yield stream


def _partial_name(target: Path, tag: str) -> str:
    return f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}.{tag}.partial"


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a new local file that takes `path`'s place only if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    # A killed writer cannot clean up after itself, so the next one does.
    for leftover in target.parent.glob(glob.escape(_partial_name(target, "\0")).replace("\0", "*")):
        leftover.unlink(missing_ok=True)
    partial = target.with_name(_partial_name(target, secrets.token_hex(4)))
    try:
        partial.touch(exist_ok=False)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def _is_stream(path: PathLike) -> bool:
    """A pipe or a device is written to, never replaced."""
    target = Path(path)
    return target.exists() and not target.is_file()


@contextmanager
def open_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for writing bytes, packed according to its suffix: all of it lands, or none."""
    filesystem, name = _locate(path)
    codec = compression_of(path)
    if not is_local(path):
        with filesystem.transaction, filesystem.open(name, "wb", compression=codec) as stream:
            yield stream
    elif _is_stream(name):
        with filesystem.open(name, "wb", compression=codec) as stream:
            yield stream
    else:
        with (
            atomic_path(path) as partial,
            filesystem.open(str(partial), "wb", compression=codec) as stream,
        ):
            yield stream


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing `path` would raise after hours of work."""
    if not is_local(path):
        filesystem, name = _locate(path)
        probe = f"{name}.{secrets.token_hex(4)}.partial"
        filesystem.touch(probe)
        filesystem.rm(probe)
        return
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file", os.fspath(path))
    if _is_stream(target):
        return
    probe_file = target.with_name(_partial_name(target, secrets.token_hex(4)))
    try:
        probe_file.touch()
    except OSError as error:
        cause = f"Cannot write in the folder {target.parent}: {error.strerror}"
        raise OSError(error.errno, cause, os.fspath(path)) from error
    probe_file.unlink()
