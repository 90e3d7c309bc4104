"""Stand-ins for standard streams that are closed, full, or no longer read."""

import errno
import io
from contextlib import suppress
from typing import Any, NoReturn, TextIO


class Forgiving:
    """A stream for messages, which are worth less than the run that they are about."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class Closed(io.TextIOBase):
    """Python gives None for a closed stream, and `print` then drops its text without a word."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self, *_: object) -> NoReturn:
        raise OSError(errno.EBADF, "it is closed", self.name)

    read = readline = write = _refuse
    buffer = property(_refuse)
