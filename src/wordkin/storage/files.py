"""Opening files, local or remote, plain or compressed, and replacing them atomically."""

import errno
import glob
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, MissingExtraError, SettingsError

_CODECS = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "xz",
    ".lzma": "lzma",
    ".zip": "zip",
    ".zst": "zstd",
    ".lz4": "lz4",
}


def is_local(path: PathLike) -> bool:
    return "://" not in os.fspath(path)


def _locate(path: PathLike) -> tuple[Any, str]:
    """The file system that holds `path`, and the name there. A local name is never a pattern."""
    import fsspec  # 50 ms that reading a plain local file does not need

    name = os.fspath(path)
    if is_local(name):
        return fsspec.filesystem("file"), Path(name).expanduser().absolute().as_posix()
    try:
        filesystem, inner = fsspec.core.url_to_fs(name)
    except ImportError as error:
        raise MissingExtraError(f"{name}: {error}") from error
    except ValueError as error:
        raise FormatError(f"{name}: cannot open this address ({error})") from error
    return filesystem, inner


def _base_name(path: PathLike) -> PurePosixPath:
    """The last part of the name, without an outer archive or a web address's query."""
    name = os.fspath(path)
    if not is_local(name):
        name = name.split("::")[0]
    if name.startswith(("http://", "https://")):
        name = name.split("?")[0]
    return PurePosixPath(Path(name).name)


def compression_of(path: PathLike) -> str | None:
    """The codec that the name's suffix stands for."""
    return _CODECS.get(_base_name(path).suffix.lower())


def content_suffix(path: PathLike) -> str:
    """The lower-cased suffix under any compression suffix: `.vec` for `wiki.VEC.gz`."""
    name = _base_name(path)
    return PurePosixPath(name.stem if compression_of(path) else name).suffix.lower()


def plain_size(path: PathLike) -> int | None:
    """The size of an uncompressed local file. Of any other it is not known before reading."""
    if not is_local(path) or compression_of(path):
        return None
    file = Path(path).expanduser()
    return file.stat().st_size if file.is_file() else None


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    if not is_local(path):
        return False
    file = Path(path).expanduser()
    is_descriptor = file.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return is_descriptor or (file.exists() and not file.is_file() and not file.is_dir())


def is_within(path: PathLike, other: PathLike) -> bool:
    """Whether `path` is the file `other`, or lies in that folder."""
    if is_local(path) and is_local(other):
        return Path(path).expanduser().resolve().is_relative_to(Path(other).expanduser().resolve())
    return f"{os.fspath(path)}/".startswith(f"{os.fspath(other).rstrip('/')}/")


@contextmanager
def _open_raw(path: PathLike) -> Iterator[IO[bytes]]:
    inner, _, outer = os.fspath(path).partition("::")
    if is_local(path):
        with Path(path).expanduser().open("rb") as stream:
            yield stream
    elif inner.startswith("zip://") and outer:
        with (
            _open_zip(outer) as archive,
            _open_member(outer, archive, inner.removeprefix("zip://")) as member,
        ):
            yield member
    else:
        filesystem, name = _locate(path)
        with filesystem.open(name, "rb") as stream:
            yield stream


@contextmanager
def _open_zip(path: PathLike) -> Iterator[zipfile.ZipFile]:
    with _open_raw(path) as raw, _naming_damage(path), zipfile.ZipFile(raw) as archive:
        yield archive


def _open_member(path: PathLike, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except KeyError:
        raise FileNotFoundError(errno.ENOENT, f"The archive has no {name}", str(path)) from None
    except RuntimeError as error:  # a password, or a packing method that zipfile lacks
        raise FormatError(f"{path}: {error}. Unpack the archive first.") from error


def _is_hidden(relative_name: str) -> bool:
    parts = PurePosixPath(relative_name).parts
    return any(part.startswith((".", "__MACOSX")) for part in parts)


def _zip_members(archive: zipfile.ZipFile) -> list[str]:
    names = archive.namelist()
    return sorted(name for name in names if not name.endswith("/") and not _is_hidden(name))


def list_files(path: PathLike) -> list[str]:
    """The file itself, or the files in a folder or zip archive, by name and without hidden ones."""
    filesystem, name = _locate(path)
    given = os.fspath(path)
    # To fsspec every web page is a folder of links.
    if not given.startswith(("http://", "https://")) and filesystem.isdir(name):
        entries = filesystem.ls(name, detail=False)
        inside = sorted(PurePosixPath(entry).name for entry in entries)
        visible = [f"{given.rstrip('/')}/{entry}" for entry in inside if not _is_hidden(entry)]
        return [file for entry in visible for file in list_files(entry)]
    if not given or not filesystem.exists(name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), given)
    if compression_of(path) == "zip":
        with _open_zip(path) as archive:
            return [f"zip://{member}::{given}" for member in _zip_members(archive)]
    return [given]


@contextmanager
def _naming_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        codec = "zip" if isinstance(error, zipfile.BadZipFile) else compression_of(path)
        # The gzip and bz2 modules report bad data as an OSError that has no number.
        if codec is None or getattr(error, "errno", None) is not None:
            raise
        raise FormatError(
            f"{path}: not whole {codec} data ({error}). "
            "Fetch the file again, or give it the suffix of what it really holds."
        ) from error


def _open_only_member(path: PathLike, archive: zipfile.ZipFile) -> IO[bytes]:
    members = _zip_members(archive)
    if len(members) != 1:
        choices = ", ".join(f"zip://{member}::{path}" for member in members[:10])
        remedy = f" Name the one to read: {choices}" if members else ""
        raise FormatError(f"{path}: the archive holds {len(members)} files, not one.{remedy}")
    return _open_member(path, archive, members[0])


def _codec_opener(path: PathLike) -> Any:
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
        stream = stack.enter_context(_open_raw(path))
        stack.enter_context(_naming_damage(path))
        if codec == "zip":
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream = stack.enter_context(_open_only_member(path, archive))
        elif codec:
            stream = stack.enter_context(_codec_opener(path)(stream, mode="r"))
        yield stream


def _partial_prefix(target: Path) -> str:
    return f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}."


def _new_partial(target: Path) -> Path:
    return target.with_name(f"{_partial_prefix(target)}{os.urandom(4).hex()}.partial")


def _lock(file: IO[bytes]) -> bool:
    """Mark a file as in use, or raise BlockingIOError. Returns False where there are no locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # some network file systems have no locks
            return False
    return sys.platform != "win32"  # which protects open files by itself


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. Those of killed processes are removed first."""
    for mark in Path(tempfile.gettempdir()).glob("wordkin-*/in-use"):
        with suppress(OSError), mark.open("rb") as file:
            if _lock(file):
                shutil.rmtree(mark.parent)
    with (
        tempfile.TemporaryDirectory(prefix="wordkin-") as folder,
        Path(folder, "new").open("wb") as own,
    ):
        if _lock(own):
            Path(folder, "new").rename(Path(folder, "in-use"))
        yield Path(folder)


def _remove_abandoned_partials(target: Path) -> None:
    """A killed writer cannot clean up after itself, so the next one does."""
    for partial in target.parent.glob(f"{glob.escape(_partial_prefix(target))}*.partial"):
        with suppress(OSError):
            with partial.open("rb") as file:
                _lock(file)
            partial.unlink()


def _writable_target(path: PathLike) -> Path:
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file", os.fspath(path))
    return target


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a new local file that takes `path`'s place only if the block ends without an error."""
    target = _writable_target(path)
    _remove_abandoned_partials(target)
    partial = _new_partial(target)
    try:
        with partial.open("xb") as held:
            with suppress(BlockingIOError):
                _lock(held)
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            if sys.platform == "win32":
                held.close()
            partial.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _open_raw_replacing(path: PathLike) -> Iterator[IO[bytes]]:
    if not is_local(path):
        filesystem, name = _locate(path)
        with filesystem.transaction, filesystem.open(name, "wb") as stream:
            yield stream
    elif is_stream(path):
        with Path(path).expanduser().open("ab") as stream:
            yield stream
    else:
        with atomic_path(path) as partial, partial.open("wb") as stream:
            yield stream


@contextmanager
def open_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for writing bytes, packed according to its suffix: all of it lands, or none."""
    codec = compression_of(path)
    with ExitStack() as stack:
        stream: Any = stack.enter_context(_open_raw_replacing(path))
        if codec == "zip":
            archive = stack.enter_context(zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED))
            stream = stack.enter_context(archive.open(_base_name(path).stem, "w", force_zip64=True))
        elif codec == "gzip":
            # With no name and no time in the header, equal data gives equal files.
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        elif codec:
            stream = stack.enter_context(_codec_opener(path)(stream, mode="w"))
        yield stream


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing `path` would raise after hours of work."""
    if compression_of(path):
        _codec_opener(path)
    if not is_local(path):
        filesystem, name = _locate(path)
        probe = f"{name}.{os.urandom(4).hex()}.partial"
        filesystem.touch(probe)
        filesystem.rm(probe)
    elif not is_stream(path):
        target = _writable_target(path)
        probe_file = _new_partial(target)
        try:
            probe_file.touch()
        except OSError as error:
            cause = f"Cannot write in the folder {target.parent}: {error.strerror}"
            raise OSError(error.errno, cause, os.fspath(path)) from error
        probe_file.unlink(missing_ok=True)


def check_output(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Like `check_writable`, and refuse to replace an input or to add to a folder of inputs."""
    if path == "-":
        raise SettingsError("the output must be a file: for standard output, name /dev/stdout")
    for source in filter(None, inputs):
        if is_within(path, source):
            place = "is" if is_within(source, path) else f"lies in {source}, which is"
            raise SettingsError(f"{path} {place} being read: choose another name for the output")
    check_writable(path)
