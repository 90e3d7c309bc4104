"""From a typed word or title to a key, or to the spellings that may have been meant."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from wordkin.core.keys import as_integer
from wordkin.core.types import Key
from wordkin.errors import SettingsError
from wordkin.vectors.store import VectorStore
from wordkin.vectors.titles import title_of, titles_of

UNSEEN = " (unseen)"
_SUGGESTIONS = 5
_ACCENT = re.compile("[\u0300-\u036f]")
_SHORT_WORD = 4  # up to so many characters, two slips make another word


class UnknownWordError(SettingsError):
    """A typed word has no vector. The words in `close` have one, and are spelled much like it."""

    fault = "is not in the vocabulary"

    def __init__(self, word: str, close: list[str], titles: Sequence[str | None] = ()) -> None:
        super().__init__(word, close, titles)
        self.word = word
        self.close = close
        self.titles = titles or [None] * len(close)

    def __str__(self) -> str:
        pairs = list(zip(self.close, self.titles, strict=True))[:_SUGGESTIONS]
        names = ", ".join(f"{key!r} ({title})" if title else repr(key) for key, title in pairs)
        if len(self.close) > len(pairs):
            names += f", or one of {len(self.close) - len(pairs):,} more"
        advice = f" Did you mean {names}?" if self.close else ""
        return f"{self.word!r} {self.fault}.{advice}"


class AmbiguousTitleError(UnknownWordError):
    """The typed words are in several titles. `close` has those keys, the commonest first."""

    fault = "is no key, and fits several titles"


def folded(text: str) -> str:
    """The same for any letter case, and for full-width letters and digits."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def folded_title(text: str) -> str:
    """Also the same with or without accents, which people leave out when they search."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", folded(text))))


def _as_whole_words(text: str) -> str:
    return rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])"


def _most_slips(text: str) -> int:
    if len(text) < 2:
        return 0
    return 1 if len(text) <= _SHORT_WORD else 2


class Speller:
    """What it prepares for one unknown word serves the next. Keys of equal merit go by count."""

    def __init__(self, vectors: VectorStore) -> None:
        self._vectors = vectors

    @cached_property
    def _rows(self) -> list[int]:
        rows = self._vectors.filled_rows()
        counts = self._vectors.attributes().get("count", np.zeros(rows))[:rows]
        return np.argsort(-np.asarray(counts, np.float64), kind="stable").tolist()

    @cached_property
    def frequent(self) -> list[Key]:
        """All the keys, the commonest first. A place is a position in this list."""
        return [self._vectors.index_to_key[row] for row in self._rows]

    @cached_property
    def spellings(self) -> list[str]:
        """The keys of `frequent`, in one letter case."""
        return [folded(str(key)) for key in self.frequent]

    @cached_property
    def titles(self) -> list[str]:
        """The titles of `frequent`, as `folded_title` has them. Empty if there are none."""
        titles = titles_of(self._vectors)
        return [folded_title(titles[row]) for row in self._rows] if titles else []

    def _titled(self, text: str) -> list[int]:
        """The places of the titles that are the text, or start with it, or hold it or its words."""
        text = folded_title(text)
        words = text.split()
        longest = max(words, key=len, default="\n")
        holding = [(at, title) for at, title in enumerate(self.titles) if longest in title]
        patterns = [
            f"^{re.escape(text)}$",
            rf"^{re.escape(text)}\s*\(",  # before a year, as in Toy Story (1995)
            _as_whole_words(text),
            "^" + "".join(f"(?=.*{_as_whole_words(word)})" for word in words),  # in any order
        ]
        for pattern in patterns:
            places = [at for at, title in holding if re.search(pattern, title)]
            if places:
                return places
        return []

    def _close(self, text: str) -> list[int]:
        """One slip is a character that is missing, added, wrong, or swapped with the next."""
        from rapidfuzz import distance, process

        ranked = []
        for spellings in (self.spellings, self.titles):
            matches = process.extract(
                text,
                spellings,
                scorer=distance.OSA.distance,
                score_cutoff=_most_slips(text),
                limit=None,
            )
            ranked += [(float(slips), at) for _, slips, at in matches]
        if text:
            # Some files mark their words. /c/en/oak ranks before one slip, and oak_NOUN after.
            marked_text = re.compile(rf"(.*[/:|])?{re.escape(text)}([_/:|%#].*)?", re.DOTALL)
            for at, key in enumerate(self.spellings):
                if text in key and marked_text.fullmatch(key):
                    ranked.append((0.5 if "/" in key else 1.5, at))
        return list(dict.fromkeys(at for _, at in sorted(ranked)))

    def is_name(self, text: str) -> bool:
        """Whether the text is one key or title, and not several words."""
        if self._vectors.has_index_for(text):
            return True
        if "title" not in self._vectors.expandos:
            return False
        are_keys = all(part.isdigit() or self._vectors.has_index_for(part) for part in text.split())
        return not are_keys and bool(self._titled(text))

    def key_of(self, word: str, *, folds: bool = False, infers: bool = True) -> Key:
        """The key that was typed. Digits may name an integer key, but never a row.

        It may be named by its title; if `folds`, by any spelling that fits only it; and if it
        `infers`, it may be an unseen word that has a trained n-gram.
        """
        vectors = self._vectors
        text = folded(word)
        if vectors.has_index_for(word):
            return word
        number = as_integer(word)
        if number is not None and number in vectors.key_to_index:
            return number
        if folds and self.spellings.count(text) == 1:
            return self.frequent[self.spellings.index(text)]
        # An id that is unknown must not pass for a part of some title.
        titled = self._titled(text) if "title" in vectors.expandos else []
        if len(titled) == 1 and not word.isdigit():
            return self.frequent[titled[0]]
        may_infer = infers and not titled and vectors.has_trained_ngram(word)
        if may_infer and vectors.infer_vectors([word]).any():
            return word
        close = [self.frequent[at] for at in titled or self._close(text)[:_SUGGESTIONS]]
        error = AmbiguousTitleError if len(titled) > 1 else UnknownWordError
        raise error(word, [*map(str, close)], [title_of(vectors, key) for key in close])


def key_of(vectors: VectorStore, word: str) -> Key:
    return Speller(vectors).key_of(word)


def as_stored(vectors: VectorStore, key: Key) -> Key:
    """The key as the vocabulary spells it. An unseen word that has a vector stays as it is."""
    is_unseen = not vectors.has_index_for(key) and key in vectors
    return key if is_unseen else vectors.index_to_key[vectors.get_index(key)]


def marked(vectors: VectorStore, key: Key) -> str:
    """A key for a person to read, who should know its title, or that its vector is inferred."""
    title = title_of(vectors, key)
    if title:
        return f"{key}  {title}"
    return str(key) if vectors.has_index_for(key) else f"{key}{UNSEEN}"


def unseen_of(vectors: VectorStore, keys: Iterable[Key]) -> list[Key]:
    return [key for key in dict.fromkeys(keys) if not vectors.has_index_for(key)]
