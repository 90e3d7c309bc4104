"""Errors and warnings as single lines on standard error, with no traceback."""

import atexit
import gc
import logging
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from wordkin.cli.terminal import finish_output, prepare_streams, printable
from wordkin.cli.wording import with_flags
from wordkin.errors import WordkinError

_LIBRARY = logging.getLogger("wordkin")
_ACCOUNTS = logging.getLogger("wordkin.sources.tables.account")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _LogLines(logging.Handler):
    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        self._tell(with_flags(record.getMessage()))


@contextmanager
def _printing(logger: logging.Logger, tell: Callable[[str], None]) -> Iterator[None]:
    handler = _LogLines(tell)
    level, propagates = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.propagate = False  # the root's handler would print users' text unescaped
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates


def hide_what_is_read() -> None:
    _ACCOUNTS.setLevel(logging.WARNING)


def prepare_for_training(quiet: bool) -> None:
    # An exit unwinds, so that no half-written file and no hidden cursor is left behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if quiet:
        hide_what_is_read()
        logging.getLogger("wordkin.kernels.jit").setLevel(logging.ERROR)
    else:
        for name in "wordkin.models", "wordkin.sources.graphs", "wordkin.comparing":
            logging.getLogger(name).setLevel(logging.INFO)


def run(program: Callable[[], object]) -> None:
    prepare_streams()
    # Searching the libraries' objects for cycles, as they load and at the end, takes 0.3 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    say_once = cache(say)
    warnings.showwarning = lambda message, *_, **__: say_once(
        f"warning: {with_flags(str(message))}"
    )
    try:
        try:
            # A source that is read twice gives the same account twice.
            with _printing(_LIBRARY, say), _printing(_ACCOUNTS, say_once):
                _ACCOUNTS.setLevel(logging.INFO)
                program()
        finally:
            finish_output()
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
    except (WordkinError, MemoryError) as error:
        say(f"error: {with_flags(str(error)) or 'out of memory'}")
        sys.exit(1)
    except RuntimeError as error:
        if str(error) != "can't start new thread":  # Python has no class for this one
            raise
        say(
            "error: the system has no room for another thread: ask for fewer workers, or raise "
            "the limits on processes and memory"
        )
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
