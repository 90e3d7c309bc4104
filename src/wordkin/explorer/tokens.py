"""The secret that tells the user's browser from the other users of the machine."""

import os
import re
import secrets
import sys
from contextlib import suppress
from pathlib import Path

from wordkin.errors import warn


def new_token() -> str:
    return secrets.token_hex(24)


def _private_token_in(file: Path) -> str | None:
    """None unless the file holds a token that no other user could have read or written."""
    with suppress(OSError), file.open("rb") as stream:
        status = os.fstat(stream.fileno())
        if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
            return None
        token = stream.read(100).strip()
        if re.fullmatch(rb"[0-9a-f]{48}", token):
            return token.decode()
    return None


def lasting_token(file: Path) -> str:
    """The token in this file, which is made at the first call. So bookmarks outlive a restart."""
    token = _private_token_in(file)
    if token is not None:
        return token
    token = new_token()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        with open(file, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(token)
    except OSError as error:
        warn(
            f"cannot keep the token in {file} ({error.strerror}), so after a restart bookmarks "
            "work only once you have opened the new address"
        )
    return token
