"""Reading stop lists and user dictionaries."""

import re
from typing import Any

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError, warn
from wordkin.storage.decoding import numbered_lines
from wordkin.storage.files import open_read

MAX_FREQUENCY = 10**12  # jieba adds the frequencies up in 64 bits

_ENTRY = re.compile(r"(.+?)(?: ([-+]?[0-9][0-9.,]*))?(?: [a-z]+|(?<=[0-9]) [A-Za-z]+)?$")
_CHINESE_ENTRY = re.compile(r"([^\x00-\x7f]+)[ ,;]([0-9]+)(?:[ ,;][^ ]+)?$")
_TAGS_FIRST = re.compile(
    r"([^ ]+) (?:[a-z]{1,5}|[A-Z]g) ([0-9]+)(?: [A-Za-z]+ [0-9]+)*$"
)  # HanLP's
# A sign that stands alone or among other signs may be a stop word itself, and so may hashtags.
_COMMENT = re.compile(r"(?:^|\s)(?:[|#]+|//)(?:\s+(?:[^\w\s]+\s*)?\w|\w\S*\s+[^#\s]).*")


def _numbered_lines(path: PathLike, encoding: str) -> list[tuple[int, str]]:
    cause = f"not {encoding} text. Save the file as UTF-8; --encoding is for the corpus alone."
    with open_read(path) as stream:
        data = stream.read()
    return numbered_lines(data, encoding, lambda line: f"{path}, line {line}: {cause}")


def read_stopwords(path: PathLike, encoding: str = "utf-8") -> frozenset[str]:
    """The words of a file, between any whitespace. Text after `|`, `#` or `//` is a comment."""
    lines = (_COMMENT.sub("", line) for _, line in _numbered_lines(path, encoding))
    if not (words := frozenset(word for line in lines for word in line.split())):
        warn(f"the stop list has no effect: {path} holds no word")
    return words


def read_user_dict(path: PathLike, encoding: str = "utf-8") -> tuple[tuple[str, Any], ...]:
    """The entries of a dictionary in jieba's format: `word [frequency] [tag]` on each line."""
    entries, forms = [], [_CHINESE_ENTRY, _ENTRY]
    lines = [(number, " ".join(line.split())) for number, line in _numbered_lines(path, encoding)]
    # "new york 1" has that form too, so the file's Chinese entries decide.
    chinese = [line for _, line in lines if not line.isascii()]
    if 2 * sum(bool(_TAGS_FIRST.match(line)) for line in chinese) > len(chinese):
        forms.insert(0, _TAGS_FIRST)
    for number, line in lines:
        word, frequency = next(filter(None, (form.match(line) for form in forms))).groups()
        if frequency and not (
            frequency.lstrip("+").isdigit() and float(frequency) <= MAX_FREQUENCY
        ):
            raise CorpusError(
                f"{path}, line {number}: cannot read {line[:80]!r}. Write one entry a "
                f"line, as 'word [frequency] [tag]', with a whole frequency from 0 to "
                f"{MAX_FREQUENCY:,}."
            )
        entries.append((word, int(frequency) if frequency else None))
    return tuple(entries)
