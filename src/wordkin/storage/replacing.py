"""Writing a file so that all of it lands, or none."""

import errno
import glob
import gzip
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError
from wordkin.storage import stores
from wordkin.storage.names import (
    base_name,
    compression_of,
    is_stream,
    local_path,
    outermost,
)
from wordkin.storage.opening import codec_opener
from wordkin.storage.permissions import check_unprotected, copy_permissions
from wordkin.storage.scratch import hold, remove_if_abandoned

# One stand-in for each target, so that a run's checkpoints do not fill the disk.
_stand_ins: dict[Path, Path] = {}


def _partial_prefix(target: Path) -> str:
    return f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}."


def _new_partial(target: Path) -> Path:
    return target.with_name(f"{_partial_prefix(target)}{os.urandom(4).hex()}.partial")


def _writable_target(path: PathLike) -> Path:
    target = Path(os.path.realpath(local_path(path) or path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file", os.fspath(path))
    check_unprotected(target, path)
    return target


def _check_not_in_local_file(path: PathLike) -> None:
    """fsspec would write such a file in place, past every care that is taken here."""
    outer = outermost(path)
    if local_path(outer) is not None:
        raise SettingsError(
            f"{path} can only be read: name a file of its own, not a part of {outer}"
        )


def _keep_visible(partial: Path, target: Path) -> Path:
    visible = target.with_name(f"new-{os.urandom(3).hex()}-{target.name[-60:]}")
    try:
        return Path(shutil.move(partial, _stand_ins.setdefault(target, visible)))
    except OSError:
        return partial


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a new local file that takes `path`'s place only if the block ends without an error."""
    target = _writable_target(path)
    for abandoned in target.parent.glob(f"{glob.escape(_partial_prefix(target))}*.partial"):
        remove_if_abandoned(abandoned)
    partial = _new_partial(target)
    is_whole = False
    # Until it is whole, only its writer may read a file that stands in for another.
    mode = 0o600 if os.path.lexists(target) else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as held:
            hold(held)
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            is_whole = True
            copy_permissions(target, held.fileno())
            if sys.platform == "win32":
                held.close()
            partial.replace(target)
    except OSError as error:
        if is_whole:  # as when Windows finds the target open, or mapped
            kept = _keep_visible(partial, target)
            cause = (
                f"Cannot replace this file ({error.strerror}), so the new one is kept as {kept}. "
                "Close whatever has the old one open, then rename the new one"
            )
            raise OSError(error.errno, cause, os.fspath(path)) from error
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if not is_whole:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def _open_raw_replacing(path: PathLike) -> Iterator[IO[bytes]]:
    file = local_path(path)
    if file is None:
        _check_not_in_local_file(path)
        with stores.open_replacing(path) as stream:
            yield stream
    elif is_stream(path):
        with file.open("ab") as stream:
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
            stream = stack.enter_context(archive.open(base_name(path).stem, "w", force_zip64=True))
        elif codec == "gzip":
            # With no name and no time in the header, equal data gives equal files.
            stream = stack.enter_context(
                gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=stream, mtime=0)
            )
        elif codec:
            stream = stack.enter_context(codec_opener(path)(stream, mode="w"))
        yield stream


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing `path` would raise after hours of work."""
    if compression_of(path):
        codec_opener(path)
    if local_path(path) is None:
        _check_not_in_local_file(path)
        stores.check_writable(path)
    elif not is_stream(path):
        target = _writable_target(path)
        probe_file = _new_partial(target)
        try:
            probe_file.touch()
        except OSError as error:
            cause = f"Cannot write in the folder {target.parent}: {error.strerror}"
            raise OSError(error.errno, cause, os.fspath(path)) from error
        probe_file.unlink(missing_ok=True)
