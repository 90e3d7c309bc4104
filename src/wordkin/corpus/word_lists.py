"""Reading stop lists and user dictionaries."""

import re
from typing import Any

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError
from wordkin.storage.decoding import numbered_lines
from wordkin.storage.files import open_read

MAX_FREQUENCY = 10**12  # jieba adds the frequencies up in 64 bits

_ENTRY = re.compile(r"(.+?)(?: ([-+]?[0-9][0-9.,]*))?(?: [a-z]+|(?<=[0-9]) [A-Za-z]+)?$")
_TAGS_FIRST = re.compile(
    r"([^ ]*[^\x00-\x7f]) [A-Za-z]+ ([0-9]+)(?: [A-Za-z]+ [0-9]+)*$"
)  # HanLP's
# A sign that stands alone, or among other signs, may be a stop word itself.
_COMMENT = re.compile(r"([\w'’\s-]*?)(?:^|\s)(?:[|#]+|//)\s.*\w.*|()#\w\S*\s+[^#\s].*")


def _numbered_lines(path: PathLike, encoding: str) -> list[tuple[int, str]]:
    cause = f"not {encoding} text. Save the file as UTF-8; --encoding is for the corpus alone."
    with open_read(path) as stream:
        data = stream.read()
    return numbered_lines(data, encoding, lambda line: f"{path}, line {line}: {cause}")


def read_stopwords(path: PathLike, encoding: str = "utf-8") -> frozenset[str]:
    """The words of a file, between any whitespace. Text after `|`, `#` or `//` is a comment."""
    lines = (line for _, line in _numbered_lines(path, encoding))
    kept = ((found[1] or "") if (found := _COMMENT.fullmatch(line)) else line for line in lines)
    return frozenset(word for line in kept for word in line.split())


def read_user_dict(path: PathLike, encoding: str = "utf-8") -> tuple[tuple[str, Any], ...]:
    """The entries of a dictionary in jieba's format: `word [frequency] [tag]` on each line."""
    entries = []
    for number, line in _numbered_lines(path, encoding):
        text = " ".join(line.split())
        word, frequency = (_TAGS_FIRST.findall(text) or _ENTRY.findall(text))[0]
        if frequency and not (
            frequency.lstrip("+").isdigit() and float(frequency) <= MAX_FREQUENCY
        ):
            raise CorpusError(
                f"{path}, line {number}: cannot read {line.strip()[:80]!r}. Write one entry a "
                f"line, as 'word [frequency] [tag]', with a whole frequency from 0 to "
                f"{MAX_FREQUENCY:,}."
            )
        entries.append((word, int(frequency) if frequency else None))
    return tuple(entries)
