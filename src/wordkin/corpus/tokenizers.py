"""Turning raw text into tokens: at whitespace, at word boundaries, or by a Chinese dictionary."""

import re
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError, SettingsError, import_extra
from wordkin.storage.decoding import numbered_lines
from wordkin.storage.files import open_read

TOKENIZER_NAMES = ("whitespace", "words", "chinese")

UserDict = tuple[tuple[str, int | None], ...]

# jieba adds the frequencies up in 64 bits.
_MAX_FREQUENCY = 10**12
_LONG_TEXT = 1000
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
# Part of a word only in its middle: apostrophe, underscore, Catalan dot, Hebrew gershayim, and the
# zero-width joiners of Persian and the Indic scripts.
_WORD_JOINERS = "'_\u00b7\u05f4\u200c\u200d"
_DIGIT_JOINERS = ".,\u066b\u066c"
_JOINERS = _WORD_JOINERS + _DIGIT_JOINERS
# Where NFKC alone would cut a word in two, or glue two together.
_FOLDED_BY_USE = {"’": "'", "ʼ": "'", "´": "'", "，": "、", "™": "®", "℠": "®", "\u200b": " "}

# Each pattern starts with a character set, which lets the engine skip ahead quickly.
_LOOSE_JOINER = re.compile(
    rf"[{_JOINERS}](?!(?<=[^\s{_JOINERS}][{_WORD_JOINERS}])[^\s{_JOINERS}]"
    rf"|(?<=\d[{_DIGIT_JOINERS}])\d)"
)
_MARK_WITHOUT_LETTER = re.compile(r"[^\w\s](?<!\S.)(?:[^\w\s]|_)*")
_FOREIGN_TO_JIEBA = re.compile(rf"([^{_HAN}a-z0-9 \n][^{_HAN} \n]*)")
_PIECE = re.compile(r".{1,4000}[^ \n]*", re.DOTALL)
_JIEBA_WORD = re.compile(rf"[{_HAN}a-z0-9]+")
_HAN_RUN = re.compile(rf"[{_HAN}]+")
_DICTIONARY_LINE = re.compile(r"(.+?)(?: ([-+]?[0-9][0-9.,]*))?(?: [a-z]+|(?<=[0-9]) [A-Za-z]+)?$")


class _Translation(dict[int, str]):
    """A table for `str.translate` that applies a rule once to each character it meets."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule
        # The same table as an array of code points, with 0 where it is not filled in.
        self._codes = np.zeros(sys.maxunicode + 1, "<u4")

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]

    def apply(self, text: str) -> str:
        if text.isascii() or len(text) < _LONG_TEXT:
            return text.translate(self)
        # Beyond ASCII `translate` is slow and holds the GIL. NumPy is neither.
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        resizing = []
        for code in np.unique(codes[self._codes.take(codes) == 0]).tolist():
            if len(self[code]) == 1:
                self._codes[code] = ord(self[code])
            else:
                resizing.append(code)
        mapped = self._codes.take(codes)
        text = np.where(mapped, mapped, codes).tobytes().decode("utf-32-le", "surrogatepass")
        for code in resizing:
            text = text.replace(chr(code), self[code])
        return text


def _fold(character: str) -> str:
    if character in _FOLDED_BY_USE:
        return _FOLDED_BY_USE[character]
    is_invisible = unicodedata.category(character) == "Cf" and character not in _JOINERS
    if is_invisible or unicodedata.name(character, "").startswith("VARIATION SELECTOR"):
        return ""
    return unicodedata.normalize("NFKC", character)


def _fold_and_blank_punctuation(character: str) -> str:
    return "".join(
        part if unicodedata.category(part)[0] in "LMN" or part in _JOINERS + "\n" else " "
        for part in _fold(character)
    )


_FOLD = _Translation(_fold)
_FOLD_AND_BLANK = _Translation(_fold_and_blank_punctuation)


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFC", _FOLD.apply(text).lower())


def _separate_words(text: str) -> str:
    text = _LOOSE_JOINER.sub(" ", _FOLD_AND_BLANK.apply(text))
    if not text.isascii():
        text = _MARK_WITHOUT_LETTER.sub("", text)
    # Lower case comes late because a Greek sigma depends on where its word ends.
    return unicodedata.normalize("NFC", text.lower())


def _whole_word_pattern(word: str) -> str:
    """Match `word`, but not as the start or the end of a longer Latin word."""
    before = "(?<![a-z0-9].)" if word[0].isascii() and word[0].isalnum() else ""
    after = "(?![a-z0-9])" if word[-1].isascii() and word[-1].isalnum() else ""
    return re.escape(word[0]) + before + re.escape(word[1:]) + after


class _Segmenter:
    """jieba with one user dictionary. It never changes once built, so threads can share it."""

    def __init__(self, user_dict: UserDict) -> None:
        self._jieba = import_extra("rjieba", "chinese").Jieba()
        # jieba cannot find entries like "c++", so those are taken out of the text beforehand.
        literals = []
        for spelling, frequency in user_dict:
            word = _normalize(spelling)
            if _JIEBA_WORD.fullmatch(word):
                self._jieba.add_word(word.upper(), frequency, None)
            elif frequency != 0:
                literals.append(word)
        longest_first = map(_whole_word_pattern, sorted(literals, key=len, reverse=True))
        self._literal = re.compile(f"({'|'.join(longest_first)})") if literals else None
        self.literal_characters = frozenset("".join(literals))

    def separate(self, text: str) -> str:
        if self._literal is None:
            return self._segment(text)
        parts = self._literal.split(_normalize(text))
        parts[::2] = map(self._segment, parts[::2])
        parts[1::2] = ("_".join(literal.split()) for literal in parts[1::2])
        return " ".join(parts)

    def _segment(self, text: str) -> str:
        # jieba would spell out "café" or "привет" letter by letter, so it sees only the rest.
        parts = _FOREIGN_TO_JIEBA.split(_separate_words(text))
        for index in range(1, len(parts), 2):
            before = parts[index - 1].rstrip("abcdefghijklmnopqrstuvwxyz0123456789")
            foreign = parts[index - 1][len(before) :] + parts[index]
            parts[index - 1 : index + 1] = before, foreign.strip(_JOINERS)
        parts[::2] = map(self._cut, parts[::2])
        return " ".join(parts)

    def _cut(self, text: str) -> str:
        # The dictionary spells words like "T恤" in capitals. Bytes change case fastest.
        capitals = text.encode().upper().decode()
        # jieba holds the GIL only to build its list, and short lists let threads take turns.
        pieces = (" ".join(self._jieba.cut(piece)) for piece in _PIECE.findall(capitals))
        return " ".join(pieces).encode().lower().decode()


# Threads that start together wait for one dictionary instead of loading one each.
_loading = threading.Lock()
_load_segmenter = lru_cache(maxsize=1)(_Segmenter)


def _checked_entry(entry: Any) -> tuple[str, int | None]:
    match (entry, None) if isinstance(entry, str) else entry:
        case (str(word), None | int() as frequency) if (
            _normalize(word).strip()
            and "\n" not in word
            and 0 <= (frequency or 0) <= _MAX_FREQUENCY
        ):
            return word.strip(), frequency
    raise SettingsError(
        f"user_dict holds {entry!r}: an entry is a word, or a pair of a word and a whole "
        f"frequency from 0 to {_MAX_FREQUENCY:,}"
    )


def _entries_of(name: str, collection: Any) -> list[Any]:
    if isinstance(collection, str | bytes) or not isinstance(collection, Iterable):
        raise SettingsError(f"{name} must be a collection of words, not {collection!r}")
    return list(collection.items() if isinstance(collection, dict) else collection)


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into tokens. A model stores it, so that queries are treated as training was.

    >>> Tokenizer("words", stopwords=frozenset({"the"}))("The café’s open, isn't it?")
    ["café's", 'open', "isn't", 'it']
    """

    name: str = "whitespace"
    stopwords: frozenset[str] = frozenset()
    user_dict: UserDict = ()

    def __post_init__(self) -> None:
        if self.name not in TOKENIZER_NAMES:
            raise SettingsError(
                f"unknown tokenizer {self.name!r}: choose one of {', '.join(TOKENIZER_NAMES)}"
            )
        stopwords = _entries_of("stopwords", self.stopwords)
        for word in stopwords:
            if not isinstance(word, str):
                raise SettingsError(f"stopwords holds {word!r}, which is not a string")
        user_dict = tuple(map(_checked_entry, _entries_of("user_dict", self.user_dict)))
        if user_dict and self.name != "chinese":
            raise SettingsError(
                "a user dictionary needs the Chinese tokenizer: "
                'add --tokenizer chinese (tokenizer="chinese" in Python)'
            )
        object.__setattr__(self, "stopwords", frozenset(map(self.normalize, stopwords)))
        object.__setattr__(self, "user_dict", user_dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.stopwords, self.user_dict)

    def __repr__(self) -> str:
        sizes = f"{len(self.stopwords)} stop words, {len(self.user_dict)} dictionary entries"
        return f"<Tokenizer {self.name!r}: {sizes}>"

    @cached_property
    def _segmenter(self) -> _Segmenter:
        with _loading:
            return _load_segmenter(self.user_dict)

    def __call__(self, text: str) -> list[str]:
        """The tokens of one text, without the stop words."""
        return [token for token in self.separate(text).split() if token not in self.stopwords]

    def separate(self, block: str) -> str:
        """`block` with whitespace between its tokens. Stop words and every newline stay."""
        if self.name == "whitespace":
            return block
        return _separate_words(block) if self.name == "words" else self._segmenter.separate(block)

    def cut_point(self, block: str) -> int:
        """The last position where `block` can be cut, whatever text follows it; 0 if none."""
        for position in range(len(block), 0, -1):
            if self._ends_token(block[position - 1]):
                return position
        return 0

    def _ends_token(self, character: str) -> bool:
        if self.name == "whitespace":
            return character.isspace()
        return _FOLD_AND_BLANK[ord(character)].isspace() and (
            self.name == "words"
            or self._segmenter.literal_characters.isdisjoint(_FOLD[ord(character)])
        )

    def normalize(self, word: str) -> str:
        """One word, spelled as training would have spelled it."""
        return word if self.name == "whitespace" else _normalize(word)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "stopwords": sorted(self.stopwords),
            "user_dict": [list(entry) for entry in self.user_dict],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["name"], stored["stopwords"], stored["user_dict"])


Splitter = Tokenizer | Callable[[str], Iterable[Any]]


def _numbered_lines(path: PathLike, encoding: str) -> list[tuple[int, str]]:
    cause = f"not {encoding} text. Save the file as UTF-8; --encoding is for the corpus alone."
    with open_read(path) as stream:
        data = stream.read()
    return numbered_lines(data, encoding, lambda line: CorpusError(f"{path}, line {line}: {cause}"))


def read_stopwords(path: PathLike, encoding: str = "utf-8") -> frozenset[str]:
    """The words of a file, separated by line ends or other whitespace."""
    return frozenset(word for _, line in _numbered_lines(path, encoding) for word in line.split())


def read_user_dict(path: PathLike, encoding: str = "utf-8") -> UserDict:
    """The entries of a dictionary in jieba's format: `word [frequency] [tag]` on each line."""
    entries = []
    for number, line in _numbered_lines(path, encoding):
        word, frequency = _DICTIONARY_LINE.findall(" ".join(line.split()))[0]
        try:
            entries.append(_checked_entry((word, int(frequency) if frequency else None)))
        except ValueError as error:
            raise CorpusError(
                f"{path}, line {number}: cannot read {line.strip()[:80]!r}. Write one entry a "
                f"line, as 'word [frequency] [tag]', with a whole frequency from 0 to "
                f"{_MAX_FREQUENCY:,}."
            ) from error
    return tuple(entries)


def looks_unsegmented(sample: str) -> bool:
    """Whether `sample` is Chinese text with no spaces between its words."""
    runs = [len(run) for run in _HAN_RUN.findall(sample)]
    is_chinese = sum(runs) > 0.3 * len("".join(sample.split()))
    # Few words are longer than four characters, and most clauses are.
    return is_chinese and sum(length for length in runs if length > 4) > sum(runs) / 2
