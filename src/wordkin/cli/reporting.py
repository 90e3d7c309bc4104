"""Errors and warnings as single lines on standard error, with no traceback."""

import atexit
import gc
import logging
import sys
import warnings
from collections.abc import Callable
from functools import cache

from wordkin.cli.terminal import finish_output, prepare_streams, printable
from wordkin.errors import WordkinError


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def run(program: Callable[[], object]) -> None:
    prepare_streams()
    # Searching the libraries' objects for cycles, as they load and at the end, takes 0.3 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    say_once = cache(say)
    warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
    try:
        try:
            program()
        finally:
            finish_output()
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
    except (WordkinError, MemoryError) as error:
        say(f"error: {str(error) or 'out of memory'}")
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
