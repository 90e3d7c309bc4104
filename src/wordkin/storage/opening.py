"""Finding and reading files: local or remote, plain, compressed or in a zip archive."""

import errno
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, MissingExtraError, TruncatedError, WordkinError
from wordkin.storage import hub, stores
from wordkin.storage.names import compression_of, file_to_read


def _is_hidden(relative_name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(relative_name).parts)


def _members(archive: zipfile.ZipFile) -> list[str]:
    names = archive.namelist()
    return sorted(name for name in names if not name.endswith("/") and not _is_hidden(name))


def list_files(path: PathLike) -> list[str]:
    """The file itself, or the files in a folder or zip archive, by name and without hidden ones."""
    given = os.fspath(path)
    entries = None if hub.is_published_file(given) else stores.list_folder(given)
    if entries is not None:
        visible = [f"{given.rstrip('/')}/{entry}" for entry in entries if not _is_hidden(entry)]
        return [file for entry in visible for file in list_files(entry)]
    if compression_of(path) == "zip":
        with _open_zip(path) as archive:
            return [f"zip://{member}::{given}" for member in _members(archive)]
    return [given]


def _may_be_damage(error: Exception) -> bool:
    """The packages for zstd and lz4 may be absent, so their errors are known by their words."""
    usual = EOFError | OSError | zlib.error | lzma.LZMAError | zipfile.BadZipFile
    is_lz4s = isinstance(error, RuntimeError) and str(error).startswith("LZ4F_")
    return isinstance(error, usual) or type(error).__name__ == "ZstdError" or is_lz4s


@contextmanager
def _naming_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except WordkinError:
        raise
    except Exception as error:
        codec = "zip" if isinstance(error, zipfile.BadZipFile) else compression_of(path)
        # The gzip and bz2 modules report bad data as an OSError that has no number.
        if codec is None or not _may_be_damage(error) or getattr(error, "errno", None) is not None:
            raise
        error_type = TruncatedError if isinstance(error, EOFError) else FormatError
        raise error_type(
            f"{path}: not whole {codec} data ({error}). "
            "Fetch the file again, or give it the suffix of what it really holds."
        ) from error


@contextmanager
def _open_zip(path: PathLike) -> Iterator[zipfile.ZipFile]:
    with _open_raw(path) as raw, _naming_damage(path), ExitStack() as stack:
        if not raw.seekable():  # an archive's table of contents is at its end
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(raw, copy)
            raw = copy
        yield stack.enter_context(zipfile.ZipFile(raw))


def _only_member(archive: zipfile.ZipFile, path: PathLike) -> str:
    members = _members(archive)
    if len(members) != 1:
        choices = ", ".join(f"zip://{member}::{path}" for member in members[:10])
        remedy = f" Name the one to read: {choices}" if members else ""
        raise FormatError(f"{path}: the archive holds {len(members)} files, not one.{remedy}")
    return members[0]


@contextmanager
def _open_member(path: PathLike, name: str | None = None) -> Iterator[IO[bytes]]:
    """A file in a zip archive, by default the only one."""
    with _open_zip(path) as archive:
        if name is None:
            name = _only_member(archive, path)
        try:
            member = archive.open(name)
        except KeyError:
            raise FileNotFoundError(errno.ENOENT, f"The archive has no {name}", str(path)) from None
        except RuntimeError as error:  # a password, or a packing method that zipfile lacks
            raise FormatError(f"{path}: {error}. Unpack the archive first.") from error
        with member:
            yield member


def _open_raw(path: PathLike) -> Any:
    inner, _, outer = os.fspath(path).partition("::")
    if (file := file_to_read(path)) is not None:
        return file.open("rb")
    if inner.startswith("zip://") and outer:
        return _open_member(outer, inner.removeprefix("zip://"))
    return stores.open_read(path)


def codec_opener(path: PathLike) -> Any:
    from fsspec.compression import compr

    codec = compression_of(path)
    if codec not in compr:
        package = "backports.zstd" if codec == "zstd" else codec
        raise MissingExtraError(f"{path}: {codec} files need a package: pip install {package}")
    return compr[codec]


@contextmanager
def open_read(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes, unpacked according to its suffix."""
    codec = compression_of(path)
    with ExitStack() as stack:
        stream = stack.enter_context(_open_member(path) if codec == "zip" else _open_raw(path))
        if codec and codec != "zip":
            stack.enter_context(_naming_damage(path))
            stream = stack.enter_context(codec_opener(path)(stream, mode="r"))
        yield stream
