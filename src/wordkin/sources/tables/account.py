"""What became of every line of a source, so that none is lost without a word."""

import logging
from collections import Counter
from collections.abc import Sequence

logger = logging.getLogger(__name__)

BLANK = "blank line(s)"
COMMENT = "comment line(s)"
TITLE = "title line(s)"
REPEATED_HEADER = "repeat(s) of the header"

_NAMES_SHOWN = 8


class Account:
    """A reader counts its rows here, and calls `report` when it has read them all."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.used = 0
        self._headers: list[Sequence[str]] = []
        self._skipped: Counter[str] = Counter()

    def add_header(self, names: Sequence[str]) -> None:
        self._headers.append(names)

    def skip(self, what: str, count: int = 1) -> None:
        """`what` follows the count in the report, as in "3 comment line(s)"."""
        if count:
            self._skipped[what] += count

    @property
    def origin(self) -> str:
        """The files, for a message."""
        if len(self.files) == 1:
            return self.files[0]
        return f"{self.files[0]} and {len(self.files) - 1:,} more file(s)"

    def report(self) -> None:
        parts = [f"{self.used:,} row(s) used"]
        if len(self._headers) == 1:
            parts.append(f"the header {shown_names(self._headers[0], _NAMES_SHOWN)}")
        elif self._headers:
            parts.append(f"{len(self._headers):,} headers")
        parts += [f"{count:,} {what}" for what, count in self._skipped.items()]
        logger.info("%s: %s.", self.origin, "; ".join(parts))


def shown_names(names: Sequence[str], most: int) -> str:
    shown = [repr(name[:60]) for name in names[:most]]
    if len(names) > most:
        shown.append("...")
    return ", ".join(shown) or "none"
