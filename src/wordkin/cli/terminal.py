"""The standard streams, and showing users' words there as text, whatever characters they hold."""

import codecs
import io
import json
import os
import re
import socket
import sys
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from wordkin.core.streams import Closed, Forgiving

WINDOWS = sys.platform == "win32"

# Controls, line separators, marks that reverse the writing direction, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def prepare_streams() -> None:
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if stream is None and not WINDOWS:
            # Fill its number with what cannot be opened, or /dev/stdout would name our next file.
            socket.socket().detach()
        if WINDOWS and isinstance(stream, io.TextIOWrapper) and not os.getenv("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # not the ANSI code page
    sys.stdin = sys.stdin or Closed("standard input")
    sys.stdout = sys.stdout or Closed("standard output")
    sys.stderr = Forgiving(sys.stderr)


def finish_output() -> None:
    """Flush while an error can still be told in one line."""
    try:
        sys.stdout.flush()
    except OSError as error:
        sys.stdout = Forgiving(sys.stdout)  # Python would try again at its exit
        if isinstance(error, BrokenPipeError):  # `head` has seen enough
            sys.exit(1)
        raise OSError(error.errno, error.strerror, "standard output") from error


def end_of_input_keys() -> str:
    return "Ctrl-Z, then Enter," if WINDOWS else "Ctrl-D"


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey. Print the result without Rich markup."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode("ascii"), text)


def print_text(text: str) -> None:
    """Print one line, escaping also the characters that the output's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def as_json(result: object) -> str:
    """One line, with escapes only for the characters that a terminal would obey."""
    text = json.dumps(result, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def print_json(result: object) -> None:
    """JSON is UTF-8, so an output in another encoding gets ASCII, which means the same in both."""
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    print(as_json(result) if is_utf8 else json.dumps(result), flush=True)


def _width(text: str) -> int:
    """In a terminal's columns. An accent takes none, and a Chinese character two."""
    width = 0
    for char in text:
        if not unicodedata.combining(char):
            width += 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
    return width


def print_table(
    rows: Sequence[Sequence[object]], indent: str = "", notes: Sequence[str | None] = ()
) -> None:
    """Aligned columns, the first to the left and the others to the right; then a row's note.

    Importing Rich for this would take as long as a whole query does.
    """
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row, note in zip_longest(cells, notes):
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        others = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        line = "  ".join([row[0] + gaps[0], *others])
        print_text(f"{indent}{line}  {note}" if note else f"{indent}{line}")
