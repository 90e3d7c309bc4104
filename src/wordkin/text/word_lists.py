"""Reading stop lists and user dictionaries."""

import re
from typing import Any

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError, warn
from wordkin.storage.decoding import numbered_lines
from wordkin.storage.files import open_read

MAX_FREQUENCY = 10**12  # jieba adds the frequencies up in 64 bits

# The forms of a dictionary's line. Each gives the word and its frequency.
# jieba's, as in "new york 3 ns". It matches any line.
_ENTRY = re.compile(r"(.+?)(?: ([-+]?[0-9][0-9.,]*))?(?: [a-z]+|(?<=[0-9]) [A-Za-z]+)?$")
# A Chinese word may have commas or semicolons after it, as in "贾政,3,nr".
_CHINESE_ENTRY = re.compile(r"([^\x00-\x7f]+)[ ,;]([0-9]+)(?:[ ,;][^ ]+)?$")
# HanLP's, as in "贾政 nr 3".
_TAGS_FIRST = re.compile(r"([^ ]+) (?:[a-z]{1,5}|[A-Z]g) ([0-9]+)(?: [A-Za-z]+ [0-9]+)*$")

# A sign that stands alone or among other signs may be a stop word itself, and so may hashtags.
_COMMENT = re.compile(r"(?:^|\s)(?:[|#]+|//)(?:\s+(?:[^\w\s]+\s*)?\w|\w\S*\s+[^#\s]).*")


def _numbered_lines(path: PathLike, encoding: str) -> list[tuple[int, str]]:
    cause = f"not {encoding} text. Save the file as UTF-8; encoding= is for the corpus alone."
    with open_read(path) as stream:
        data = stream.read()
    return numbered_lines(data, encoding, lambda line: f"{path}, line {line}: {cause}")


def read_stopwords(path: PathLike, encoding: str = "utf-8") -> frozenset[str]:
    """The words of a file, between any whitespace. Text after `|`, `#` or `//` is a comment."""
    lines = (_COMMENT.sub("", line) for _, line in _numbered_lines(path, encoding))
    words = frozenset(word for line in lines for word in line.split())
    if not words:
        warn(f"the stop list has no effect: {path} holds no word")
    return words


def _has_tags_first(lines: list[str]) -> bool:
    """Whether a file is in HanLP's form. "new york 1" fits it too, so Chinese entries decide."""
    chinese = [line for line in lines if not line.isascii()]
    fitting = [line for line in chinese if _TAGS_FIRST.match(line)]
    return len(fitting) > len(chinese) / 2


def _word_and_frequency(line: str, has_tags_first: bool) -> tuple[str, str | None]:
    found = _TAGS_FIRST.match(line) if has_tags_first else None
    found = found or _CHINESE_ENTRY.match(line) or _ENTRY.match(line)
    assert found is not None  # the last form matches any line that is not empty
    return found[1], found[2]


def _is_frequency(text: str) -> bool:
    return text.lstrip("+").isdigit() and float(text) <= MAX_FREQUENCY


def read_user_dict(path: PathLike, encoding: str = "utf-8") -> tuple[tuple[str, Any], ...]:
    """The entries of a dictionary in jieba's format: `word [frequency] [tag]` on each line."""
    lines = [(number, " ".join(line.split())) for number, line in _numbered_lines(path, encoding)]
    has_tags_first = _has_tags_first([line for _, line in lines])
    entries = []
    for number, line in lines:
        word, frequency = _word_and_frequency(line, has_tags_first)
        if frequency and not _is_frequency(frequency):
            raise CorpusError(
                f"{path}, line {number}: cannot read {line[:80]!r}. Write one entry a "
                f"line, as 'word [frequency] [tag]', with a whole frequency from 0 to "
                f"{MAX_FREQUENCY:,}."
            )
        entries.append((word, int(frequency) if frequency else None))
    return tuple(entries)
