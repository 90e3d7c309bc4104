"""Published models, at addresses such as hf://OWNER/REPO/FILE, through huggingface_hub's cache.

The Hub's other addresses, such as hf://datasets/..., are left to fsspec, which streams them. A
corpus is read once and may be larger than the disk, whereas a model is opened often, and mapped.
"""

import errno
import os
import re
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError, import_extra

_OTHER_KINDS = ("hf://datasets/", "hf://spaces/", "hf://buckets/", "hf://kernels/")
_ADDRESS = re.compile(
    r"hf://(?:models/)?(?P<repo>[^/@]+/[^/@]+)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?"
    r"/(?P<file>.*[^/])"
)
# Loading a model opens its file several times. A server that loads it again later gets the newest.
_REMEMBERED_SECONDS = 60


class _Download(NamedTuple):
    file: Path
    asked_at: float


_downloads: dict[str, _Download] = {}  # by address


def is_published(path: PathLike) -> bool:
    """Whether this is an address in a repository of models."""
    address = os.fspath(path)
    return address.startswith("hf://") and not address.startswith(_OTHER_KINDS)


def is_published_file(path: PathLike) -> bool:
    """False for a folder of such a repository, and for a file that it lacks."""
    if not is_published(path):
        return False
    try:
        download(path)
    except (FileNotFoundError, IsADirectoryError):
        return False
    return True


def refuse_as_output(path: PathLike) -> None:
    if is_published(path):
        raise SettingsError(
            f"{path} can only be read: write a local file, and publish that with `hf upload`"
        )


def download(path: PathLike) -> Path:
    """The file in the cache, fetched unless it is there. Every failure names the address."""
    address = os.fspath(path)
    last = _downloads.get(address)
    is_recent = last is not None and time.monotonic() - last.asked_at < _REMEMBERED_SECONDS
    if last is None or not is_recent or not last.file.exists():
        last = _downloads[address] = _Download(_ask_hub(address), time.monotonic())
    return last.file


def _ask_hub(address: str) -> Path:
    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        cause = "This names no file: write hf://OWNER/REPO/FILE, or hf://OWNER/REPO@REVISION/FILE"
        raise IsADirectoryError(errno.EISDIR, cause, address)
    client = import_extra("huggingface_hub", "hub")
    repo, file, revision = parts["repo"], parts["file"], unquote(parts["revision"] or "main")
    try:
        return Path(client.hf_hub_download(repo, file, revision=revision, library_name="wordkin"))
    except MemoryError:
        raise
    except Exception as error:  # its HTTP client's errors are no OSErrors
        number, cause = _describe(error, repo, revision)
        raise OSError(number, cause, address) from error


def _describe(error: Exception, repo: str, revision: str) -> tuple[int, str]:
    """An error's number, and its cause and remedy in one line."""
    from huggingface_hub import constants, errors

    log_in = "log in with `hf auth login`, or set HF_TOKEN"
    if isinstance(error, errors.LocalEntryNotFoundError):
        if constants.HF_HUB_OFFLINE:
            return errno.EIO, "It is not in the cache, and HF_HUB_OFFLINE forbids a download"
        reason = _first_line(error.__cause__ or error)
        return errno.EIO, f"It is not in the cache, and the Hub could not be asked ({reason})"
    if isinstance(error, errors.GatedRepoError):
        return errno.EACCES, f"{repo} is gated: ask for access on its page, then {log_in}"
    if isinstance(error, errors.RepositoryNotFoundError):
        return errno.ENOENT, f"There is no repository {repo}. If it is private, {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return errno.ENOENT, f"{repo} has no branch, tag or commit {revision}"
    if isinstance(error, errors.EntryNotFoundError):
        return errno.ENOENT, f"{repo} has no such file at {revision}"
    if isinstance(error, OSError) and error.filename:
        cause = f"The cache cannot take {error.filename} ({error.strerror})"
        return errno.EIO, f"{cause}: set HF_HOME to a writable folder"
    return errno.EIO, f"The download failed ({_first_line(error)})"


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
