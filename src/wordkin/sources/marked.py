"""Files that mark each line's labels as fastText's do: `__label__spam buy now`."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from wordkin.core.types import Key, PathLike
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.sources.label_names import without_list_marks
from wordkin.sources.labelled import MAX_TEXT, PREFIX, LabelledTexts, LabelLists, StoredRows
from wordkin.sources.tables import looks_like_table
from wordkin.text.lines import name_of, read_lines, text_files


@cache
def marks(prefix: str, spaces: str = r"\s") -> re.Pattern[str]:
    """Matches a token that starts with the prefix, and captures the rest. `spaces` part tokens."""
    start = re.escape(prefix)
    return re.compile(rf"{start}(?<![^{spaces}]{start})([^{spaces}]*)")


def without_marks(text: Any, prefix: str = PREFIX, spaces: str = r"\s") -> Any:
    """A string less its labels. Any other text, such as a list of tokens, stays as it is."""
    if not (isinstance(text, str) and prefix):
        return text
    # The search for one character is several times as fast, and often settles it.
    has_marks = prefix[0] in text and prefix in text
    return marks(prefix, spaces).sub("", text) if has_marks else text


def check_prefix(prefix: str) -> None:
    if not prefix or prefix.split() != [prefix]:
        raise SettingsError(f"the labels' prefix must be some letters or signs, not {prefix!r}")


class _MarkedLines:
    """Gives each line's text and labels, and counts the lines that have no label."""

    def __init__(self, files: list[str], prefix: str, encoding: str, spaces: str) -> None:
        self._files = files
        self._prefix = prefix
        self._encoding = encoding
        self._split = marks(prefix, spaces).split
        self.skipped = 0
        self.first_skipped = ""  # its file and line

    def __iter__(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        for file in self._files:
            may_be_table = looks_like_table(file)
            for number, line in enumerate(read_lines(file, self._encoding, MAX_TEXT), 1):
                parts = self._split(line)  # text and labels by turns
                labels = tuple(parts[1::2])
                if may_be_table and line.strip():  # its first line tells
                    _refuse_table(file, labels)
                    may_be_table = False
                if "" in labels:
                    raise CorpusError(
                        f"{name_of(file)}, line {number}: {self._prefix} has no label after it. "
                        f"Write {self._prefix}NAME, with no space."
                    )
                if labels:
                    yield "".join(parts[::2]).strip(" "), labels
                elif line.strip():
                    self.skipped += 1
                    self.first_skipped = self.first_skipped or f"{name_of(file)}, line {number}"


def _refuse_table(file: str, first_labels: tuple[str, ...]) -> None:
    if not first_labels or re.search('[,;"]', first_labels[0]):
        raise CorpusError(
            f"{file} is a table: read it with pandas, and pass its texts and labels to fit."
        )


def read_marked(
    paths: PathLike | Sequence[PathLike],
    prefix: str = PREFIX,
    encoding: str = "utf-8",
    spaces: str | None = None,
    known: Collection[Key] = (),
) -> LabelledTexts:
    """Lines without a label are skipped, with a warning.

    A comma between labels is dropped, unless it is part of a `known` label. With `spaces`, those
    alone part tokens, and labels stay exactly as they are written, as in fastText.
    """
    check_prefix(prefix)
    files = text_files(paths)
    lines = _MarkedLines(files, prefix, encoding, spaces or r"\s")
    rows = StoredRows(lines)
    if not rows.texts:
        cause = f"{', '.join(map(name_of, files))} is empty"
        if lines.skipped:
            cause = f"{lines.first_skipped}: none of the {lines.skipped:,} lines has a label"
        raise CorpusError(
            f"{cause}. Put {prefix}NAME before each text, or name the labels' own prefix with "
            "label_prefix=."
        )
    if lines.skipped:
        warn(
            f"skipped {lines.skipped:,} line(s) with no {prefix}, the first at "
            f"{lines.first_skipped}"
        )
    distinct = [list(dict.fromkeys(labels)) for labels in rows.distinct]
    if spaces is None:
        distinct = without_list_marks(distinct, prefix, known)
    return LabelledTexts(rows.texts, LabelLists(distinct, rows.numbers))
