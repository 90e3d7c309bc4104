"""Turning raw text into tokens: at whitespace, at word boundaries, or by a Chinese dictionary."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from wordkin.errors import SettingsError
from wordkin.formats.legacy import take_pickled_rules
from wordkin.text.chinese import NEWEST_RULES, OLD_RULES, Segmenter, looks_unsegmented, token_of
from wordkin.text.cleaning import FOLD, FOLD_AND_BLANK, normalize, separate_words
from wordkin.text.symbols import normalize_symbols, separate_symbols
from wordkin.text.word_lists import MAX_FREQUENCY, read_stopwords, read_user_dict

__all__ = [
    "TOKENIZER_NAMES",
    "Splitter",
    "Tokenizer",
    "UserDict",
    "looks_unsegmented",
    "read_stopwords",
    "read_user_dict",
]

TOKENIZER_NAMES = ("whitespace", "words", "symbols", "chinese")

UserDict = tuple[tuple[str, int | None], ...]

# Threads that start together wait for one dictionary instead of loading one each.
_loading = threading.Lock()
_load_segmenter = lru_cache(maxsize=1)(Segmenter)


def _checked_entry(entry: Any) -> tuple[str, int | None]:
    """An entry of a user dictionary, as a word and its frequency."""
    pair = (entry, None) if isinstance(entry, str) else entry
    match pair:
        case (str(word), None | int() as frequency):
            is_word = normalize(word).strip() != "" and "\n" not in word
            if is_word and (frequency is None or 0 <= frequency <= MAX_FREQUENCY):
                return word.strip(), frequency
    raise SettingsError(
        f"user_dict holds {entry!r}: an entry is a word, or a pair of a word and a whole "
        f"frequency from 0 to {MAX_FREQUENCY:,}"
    )


def _entries_of(name: str, collection: Any, read: Callable[[Any], Any]) -> list[Any]:
    """The items of the argument `name`, which is a collection, or a file that `read` reads."""
    if isinstance(collection, str) and collection.isalpha() and not Path(collection).exists():
        raise SettingsError(
            f"{name} must be a collection of words or a path: no file is {collection!r}"
        )
    if isinstance(collection, str | os.PathLike):
        return list(read(collection))
    if isinstance(collection, bytes) or not isinstance(collection, Iterable):
        raise SettingsError(f"{name} must be a collection of words or a path, not {collection!r}")
    return list(collection.items() if isinstance(collection, dict) else collection)


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into tokens. A model stores it, so that queries are treated as training was.

    >>> Tokenizer("words", stopwords=frozenset({"the"}))("The café’s open, isn't it?")
    ["café's", 'open', "isn't", 'it']

    `stopwords` and `user_dict` may also be the paths of files.
    """

    name: str = "whitespace"
    stopwords: frozenset[str] = frozenset()
    user_dict: UserDict = ()
    # The version of the rules for cutting Chinese. A stored tokenizer keeps the one that it had.
    rules: int = field(default=NEWEST_RULES, init=False, compare=False)

    def __post_init__(self) -> None:
        if self.name not in TOKENIZER_NAMES:
            raise SettingsError(
                f"unknown tokenizer {self.name!r}: choose one of {', '.join(TOKENIZER_NAMES)}"
            )
        stopwords = _entries_of("stopwords", self.stopwords, read_stopwords)
        for word in stopwords:
            if not isinstance(word, str):
                raise SettingsError(f"stopwords holds {word!r}, which is not a string")
        entries = _entries_of("user_dict", self.user_dict, read_user_dict)
        user_dict = tuple(map(_checked_entry, entries))
        if user_dict and self.name != "chinese":
            raise SettingsError(
                'a user dictionary needs the Chinese tokenizer: add tokenizer="chinese"'
            )
        # The class is frozen, so plain assignment would be refused.
        object.__setattr__(self, "stopwords", frozenset(map(self.normalize, stopwords)))
        object.__setattr__(self, "user_dict", user_dict)

    def __init_subclass__(cls) -> None:
        if cls.__init__ is Tokenizer.__init__:
            take_pickled_rules(cls)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

    def __repr__(self) -> str:
        sizes = f"{len(self.stopwords)} stop words, {len(self.user_dict)} dictionary entries"
        return f"<Tokenizer {self.name!r}: {sizes}>"

    @cached_property
    def _segmenter(self) -> Segmenter:
        with _loading:
            return _load_segmenter(self.user_dict, self.rules)

    def __call__(self, text: str) -> list[str]:
        """The tokens of one text, without the stop words."""
        return [token for token in self.separate(text).split() if token not in self.stopwords]

    def separate(self, block: str) -> str:
        """`block` with whitespace between its tokens. Stop words and every newline stay."""
        if self.name == "whitespace":
            return block
        if self.name == "symbols":
            return separate_symbols(block)
        if self.name == "words":
            return separate_words(block)
        return self._segmenter.separate(block)

    def cut_point(self, block: str) -> int:
        """The last position where `block` can be cut, whatever text follows it; 0 if none."""
        for position in range(len(block), 0, -1):
            if self._ends_token(block[position - 1]):
                return position
        return 0

    def _ends_token(self, character: str) -> bool:
        if self.name == "whitespace":
            return character.isspace()
        if self.name == "symbols":
            return character.isspace() or character == "。"
        if not FOLD_AND_BLANK[ord(character)].isspace():  # it is no space or punctuation
            return False
        if self.name == "words":
            return True
        # Punctuation may be part of a dictionary's entry, as in "C++".
        return self._segmenter.entry_characters.isdisjoint(FOLD[ord(character)])

    def normalize(self, word: str) -> str:
        """One word, spelled as training would have spelled it."""
        if self.name == "symbols":
            return normalize_symbols(word)
        return word if self.name == "whitespace" else normalize(word)

    def dictionary_tokens(self) -> frozenset[str]:
        """What the dictionary's entries become. A frequency of 0 removes a word, and adds none."""
        words = (word for word, frequency in self.user_dict if frequency != 0)
        return frozenset(token_of(normalize(word)) for word in words)

    def with_lists(self, stopwords: Any = (), user_dict: Any = ()) -> "Tokenizer":
        """A copy with more stop words and more entries in its dictionary."""
        added = Tokenizer(self.name, stopwords, user_dict)
        both = Tokenizer(
            self.name, self.stopwords | added.stopwords, self.user_dict + added.user_dict
        )
        object.__setattr__(both, "rules", self.rules)
        return both

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {
            "name": self.name,
            "stopwords": sorted(self.stopwords),
            "user_dict": [list(entry) for entry in self.user_dict],
        }
        if self.name == "chinese":
            stored["rules"] = self.rules
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        tokenizer = cls(stored["name"], stored["stopwords"], stored["user_dict"])
        if tokenizer.name == "chinese":  # the oldest files name no rules
            object.__setattr__(tokenizer, "rules", stored.get("rules", OLD_RULES))
        return tokenizer


Splitter = Tokenizer | Callable[[str], Iterable[Any]]
