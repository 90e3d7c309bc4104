"""From a typed word to a key, or to the spellings that may have been meant."""

import difflib
import re

from wordkin.core.types import Key
from wordkin.errors import SettingsError
from wordkin.vectors.store import VectorStore

# Spellings are compared one by one, so only with the words at the top, which are the frequent ones.
_CANDIDATES = 200_000


class UnknownWordError(SettingsError):
    """A typed word has no vector. The words in `close` have one, and are spelled much like it."""

    def __init__(self, word: str, close: list[str]) -> None:
        super().__init__(word, close)
        self.word, self.close = word, close

    def __str__(self) -> str:
        advice = f" Did you mean {', '.join(map(repr, self.close))}?" if self.close else ""
        return f"{self.word!r} is not in the vocabulary.{advice}"


def _close_spellings(vectors: VectorStore, word: str) -> list[str]:
    cased = [form for form in (word.lower(), word.title(), word.upper()) if form in vectors]
    # Of the words that differ only in letter case, the most frequent is kept.
    spelt = {key.lower(): key for key in map(str, vectors.index_to_key[:_CANDIDATES][::-1])}
    close = difflib.get_close_matches(word.lower(), spelt, n=3, cutoff=0.7)
    return list(dict.fromkeys(cased + [spelt[each] for each in close]))


def key_of(vectors: VectorStore, word: str) -> Key:
    """The key that was typed. Digits may name an integer key, but never a row."""
    if word in vectors:
        return word
    if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", word) and int(word) in vectors.key_to_index:
        return int(word)
    raise UnknownWordError(word, _close_spellings(vectors, word))
