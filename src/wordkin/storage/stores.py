"""File systems through fsspec. Whatever a store's client raises leaves here as an OSError."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, MissingExtraError, WordkinError
from wordkin.storage import hub
from wordkin.storage.names import is_local, is_web, outermost

_ERRNO_OF_STATUS = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT, 410: errno.ENOENT}
_ERRNO_OF_CLASS = {FileNotFoundError: errno.ENOENT, PermissionError: errno.EACCES}
_SILENT_SECONDS = 300


def _describe(path: PathLike, error: Any) -> tuple[int, str]:
    if is_web(path) and isinstance(error, FileNotFoundError):
        error = error.__cause__ or error  # to fsspec, every failed request is a missing file
    if is_web(path) and (status := getattr(error, "status", None)):
        answer = f"The server answered {status} {error.message}"
        return _ERRNO_OF_STATUS.get(status, errno.EIO), answer
    if isinstance(error, NotImplementedError):
        return errno.EROFS, "This kind of address can only be read: write a local file"
    number = _ERRNO_OF_CLASS.get(type(error), errno.EIO)
    if number == errno.ENOENT:
        return number, os.strerror(number)
    if is_local(path) and isinstance(error, OSError):
        return error.errno or number, error.strerror or str(error)
    return number, f"The store failed ({str(error) or type(error).__name__})"


@contextmanager
def _as_os_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (WordkinError, MemoryError):
        raise
    except Exception as error:
        number, cause = _describe(path, error)
        raise OSError(number, cause, os.fspath(path)) from error


def _locate(path: PathLike, **options: Any) -> tuple[Any, str]:
    """The file system that holds `path`, and the name there. A local name is never a pattern."""
    import fsspec  # 50 ms that reading a plain local file does not need

    name = os.fspath(path)
    if is_local(name):
        return fsspec.filesystem("file"), Path(name).expanduser().absolute().as_posix()
    try:
        filesystem, inner = fsspec.core.url_to_fs(name, **options)
    except ImportError as error:
        raise MissingExtraError(f"{name}: {error}") from error
    except ValueError as error:
        raise FormatError(f"{name}: cannot open this address ({error})") from error
    filesystem.invalidate_cache()  # a remembered listing would hide what was written since
    return filesystem, inner


def full_name(path: PathLike) -> str:
    """One spelling for all of a file's addresses, such as s3:// and s3a://."""
    if is_web(path) or hub.is_published(path):  # it is only read, perhaps with no package yet
        return os.fspath(path)
    with _as_os_errors(path):
        filesystem, name = _locate(path)
        return filesystem.unstrip_protocol(name.rstrip("/"))


def list_folder(path: str) -> list[str] | None:
    """The sorted names in a folder, or None for a file."""
    with _as_os_errors(path):
        if not path:
            raise FileNotFoundError
        if is_local(path):  # it needs no fsspec, which is slow to import
            folder = Path(path).expanduser()
            if not stat.S_ISDIR(folder.stat().st_mode):
                return None
            return sorted(entry.name for entry in folder.iterdir())
        filesystem, name = _locate(path)
        # `isdir` and `exists` would take an outage for a missing file.
        if filesystem.info(name)["type"] != "directory":
            return None
        entries = {entry.rstrip("/") for entry in filesystem.ls(name, detail=False)}
    # S3's console makes a folder as an empty object of the folder's own name.
    return sorted(PurePosixPath(entry).name for entry in entries - {name.rstrip("/")})


def details_of(path: PathLike) -> dict[str, Any]:
    """What the store says of a file: its size, and more under names of the store's own."""
    with _as_os_errors(path):
        filesystem, name = _locate(path)
        return filesystem.info(name)


def remove(path: PathLike) -> None:
    hub.refuse_as_output(outermost(path))
    with _as_os_errors(path):
        filesystem, name = _locate(path)
        filesystem.rm_file(name)


class _StoreFile(io.RawIOBase):
    def __init__(self, path: PathLike, file: Any, can_seek: bool) -> None:
        self._path = path
        self._file = file
        self._can_seek = can_seek
        self.name = os.fspath(path)

    def _call(self, method: str, *arguments: Any) -> Any:
        with _as_os_errors(self._path):
            return getattr(self._file, method)(*arguments)

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._can_seek

    def readinto(self, buffer: Any) -> int:
        data = self._call("read", len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        self._call("write", data)
        return memoryview(data).nbytes

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._call("seek", offset, whence)
        return self.tell()

    def tell(self) -> int:
        return self._call("tell")


def _serves_ranges(filesystem: Any, name: str) -> bool:
    with suppress(ValueError), filesystem.open(name, "rb", cache_type="none") as probe:
        probe.seek(1)
        return bool(probe.read(1))
    return False


@contextmanager
def open_read(path: PathLike) -> Iterator[IO[bytes]]:
    options: dict[str, Any] = {}
    with _as_os_errors(path):
        filesystem, name = _locate(path)
        if is_web(path) and not _serves_ranges(filesystem, name):
            from aiohttp import ClientTimeout

            # One long request, which aiohttp would cut off after five minutes.
            patience = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
            filesystem, _ = _locate(path, timeout=patience)
            options = {"block_size": 0}
        file = filesystem.open(name, "rb", **options)
    with file:  # the buffer joins the short reads of a chunked reply
        yield io.BufferedReader(_StoreFile(path, file, can_seek=not options), 1 << 16)


@contextmanager
def open_replacing(path: PathLike) -> Iterator[Any]:
    """The old file stays unless the block ends without an error."""
    from fsspec.spec import AbstractBufferedFile

    hub.refuse_as_output(outermost(path))
    with _as_os_errors(path):
        # A file system has one transaction at a time, so each writer takes its own.
        filesystem, name = _locate(path, skip_instance_cache=True)
        transaction = filesystem.start_transaction()
        file = filesystem.open(name, "wb")
    is_upload = isinstance(file, AbstractBufferedFile)
    try:
        yield _StoreFile(path, file, can_seek=not is_upload)
        with _as_os_errors(path):
            file.close()
            transaction.complete()
    except BaseException:
        with suppress(Exception):
            if is_upload:
                file.closed = True  # closing it would commit it on adlfs, transaction or not
            file.close()
            transaction.complete(commit=False)
        raise


def check_writable(path: PathLike) -> None:
    hub.refuse_as_output(outermost(path))
    with _as_os_errors(path):
        filesystem, name = _locate(path)
        probe = f"{name}.{os.urandom(4).hex()}.partial"
        filesystem.touch(probe)
        filesystem.rm(probe)
