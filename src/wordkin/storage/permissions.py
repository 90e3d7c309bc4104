"""Who may read and write a file, and passing that on to the file that takes its place."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from wordkin.core.types import PathLike

_ACL = "system.posix_acl_access"


def check_unprotected(file: Path, name: PathLike) -> None:
    """Raise if the file is write-protected. The system would let root, or a rename, past that."""
    try:
        mode = file.stat().st_mode
    except OSError:  # it is absent, or writing it will name the cause
        return
    if not mode & stat.S_IWUSR or not os.access(file, os.W_OK):
        cause = "This file is write-protected: choose another name, or make it writable first"
        raise PermissionError(errno.EACCES, cause, os.fspath(name))


def _copy_acl(old: Path, descriptor: int) -> bool:
    """Give the new file the old one's access list, or none. False if that fails."""
    if sys.platform != "linux":
        return True
    with suppress(OSError):  # the folder's default list
        os.removexattr(descriptor, _ACL)
    try:
        os.setxattr(descriptor, _ACL, os.getxattr(old, _ACL))
    except OSError as error:
        return error.errno in (errno.ENODATA, errno.ENOTSUP)
    return True


def copy_permissions(old: Path, descriptor: int) -> None:
    """Give an open file the owner, group and mode of `old`, and never any new reader."""
    if sys.platform == "win32":  # there, a new file takes its folder's permissions
        return
    try:
        status = old.stat()
    except OSError:  # there is no old file
        return
    with suppress(OSError):  # only root may give a file away
        os.fchown(descriptor, status.st_uid, -1)
    with suppress(OSError):  # others may choose only among their own groups
        os.fchown(descriptor, -1, status.st_gid)
    mode = status.st_mode & 0o777
    if os.fstat(descriptor).st_gid != status.st_gid:
        # The group has other members, so it gets only what everyone could do before.
        everyone = mode & (mode >> 3) & 0o7
        mode = (mode & 0o700) | (everyone << 3) | everyone
    elif not _copy_acl(old, descriptor):
        mode &= 0o700
    with suppress(OSError):  # some file systems have no modes
        os.fchmod(descriptor, mode)
