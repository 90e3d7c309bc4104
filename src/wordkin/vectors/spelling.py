"""From a typed word to a key, or to the spellings that may have been meant."""

import difflib
import re
from collections.abc import Iterable

from wordkin.core.types import Key
from wordkin.errors import SettingsError
from wordkin.vectors.store import VectorStore

# Spellings are compared one by one, so only with the words at the top, which are the frequent ones.
_CANDIDATES = 200_000
UNSEEN = " (unseen)"


class UnknownWordError(SettingsError):
    """A typed word has no vector. The words in `close` have one, and are spelled much like it."""

    def __init__(self, word: str, close: list[str]) -> None:
        super().__init__(word, close)
        self.word, self.close = word, close

    def __str__(self) -> str:
        advice = f" Did you mean {', '.join(map(repr, self.close))}?" if self.close else ""
        return f"{self.word!r} is not in the vocabulary.{advice}"


def _close_spellings(vectors: VectorStore, word: str) -> list[str]:
    cased = [
        form for form in (word.lower(), word.title(), word.upper()) if vectors.has_index_for(form)
    ]
    # Of the words that differ only in letter case, the most frequent is kept.
    spelt = {key.lower(): key for key in map(str, vectors.index_to_key[:_CANDIDATES][::-1])}
    close = difflib.get_close_matches(word.lower(), spelt, n=3, cutoff=0.7)
    return list(dict.fromkeys(cased + [spelt[each] for each in close]))


def key_of(vectors: VectorStore, word: str) -> Key:
    """The key that was typed. Digits may name an integer key, but never a row.

    With subwords it may be an unseen word, unless its vector is zero.
    """
    if vectors.has_index_for(word):
        return word
    if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", word) and int(word) in vectors.key_to_index:
        return int(word)
    if vectors.can_infer(word) and vectors.infer_vectors([word]).any():
        return word
    raise UnknownWordError(word, _close_spellings(vectors, word))


def as_stored(vectors: VectorStore, key: Key) -> Key:
    """The key as the vocabulary spells it. An unseen word that has a vector stays as it is."""
    is_unseen = not vectors.has_index_for(key) and key in vectors
    return key if is_unseen else vectors.index_to_key[vectors.get_index(key)]


def marked(vectors: VectorStore, key: Key) -> str:
    """A key for a person to read, who should know if its vector is only inferred."""
    return str(key) if vectors.has_index_for(key) else f"{key}{UNSEEN}"


def unseen_of(vectors: VectorStore, keys: Iterable[Key]) -> list[Key]:
    return [key for key in dict.fromkeys(keys) if not vectors.has_index_for(key)]
