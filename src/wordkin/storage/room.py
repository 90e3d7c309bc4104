"""Saying so when it is the temporary folder that is full."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def needing_room(need: str, file: IO[bytes] | None = None) -> Iterator[None]:
    """Around writes to the temporary folder. `need` says what is kept there."""
    try:
        yield
        if file:
            file.flush()
    except OSError as error:
        if file:
            with suppress(OSError):  # closing writes again, and later it would hide this error
                file.close()
        elif error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = f"{error.strerror}. {need} here; set TMPDIR to a folder with more room"
        raise OSError(error.errno, cause, tempfile.gettempdir()) from error
