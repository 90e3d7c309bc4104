"""Normalising text, and putting spaces between its words."""

import re
import sys
import unicodedata
from collections.abc import Callable
from itertools import groupby, islice

import numpy as np

_LONG_TEXT = 1000
_MOST_MARKS = 250  # accents and the like, in a row
_LONG_RUN_OF_SIGNS = re.compile(rf"[^\w\s]{{{_MOST_MARKS},}}")
# Part of a word only in its middle: apostrophe, underscore, Catalan dot, Hebrew gershayim, and the
# zero-width joiners of Persian and the Indic scripts.
WORD_JOINERS = "'_\u00b7\u05f4\u200c\u200d"
DIGIT_JOINERS = ".,\u066b\u066c"
JOINERS = WORD_JOINERS + DIGIT_JOINERS
# Where NFKC alone would cut a word in two, or glue two together.
FOLDED_BY_USE = {"’": "'", "ʼ": "'", "´": "'", "，": "、", "™": "®", "℠": "®", "\u200b": " "}

# Each pattern starts with a character set, which lets the engine skip ahead quickly.
# A joiner that is not between two letters, or two digits.
_LOOSE_JOINER = re.compile(
    rf"[{JOINERS}](?!(?<=[^\s{JOINERS}][{WORD_JOINERS}])[^\s{JOINERS}]"
    rf"|(?<=\d[{DIGIT_JOINERS}])\d)"
)
# An accent or other mark at the start of a word, with no letter to sit on.
_MARK_WITHOUT_LETTER = re.compile(r"[^\w\s](?<!\S.)(?:[^\w\s]|_)*")


class Translation(dict[int, str]):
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
        not_in_array = np.unique(codes[self._codes.take(codes) == 0])
        resizing = []  # the characters that become several, or none, which the array cannot hold
        for code in not_in_array.tolist():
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
    """The usual form of a character, such as A for a full-width A. An invisible one is dropped."""
    if character in FOLDED_BY_USE:
        return FOLDED_BY_USE[character]
    is_invisible = unicodedata.category(character) == "Cf" and character not in JOINERS
    if is_invisible or unicodedata.name(character, "").startswith("VARIATION SELECTOR"):
        return ""
    return unicodedata.normalize("NFKC", character)


def _fold_and_blank_punctuation(character: str) -> str:
    folded = ""
    for part in _fold(character):
        is_letter_mark_or_number = unicodedata.category(part)[0] in "LMN"
        folded += part if is_letter_mark_or_number or part in JOINERS + "\n" else " "
    return folded


FOLD = Translation(_fold)
FOLD_AND_BLANK = Translation(_fold_and_blank_punctuation)


def _without_surplus_marks(run: re.Match[str]) -> str:
    kept: list[str] = []
    for are_marks, characters in groupby(run[0], lambda each: unicodedata.combining(each) > 0):
        kept += islice(characters, _MOST_MARKS if are_marks else None)
    return "".join(kept)


def composed(text: str) -> str:
    """NFC. Its time grows with the square of a letter's marks, so it keeps `_MOST_MARKS`."""
    if any(map(unicodedata.combining, text[::_MOST_MARKS])):  # no longer run can slip between
        text = _LONG_RUN_OF_SIGNS.sub(_without_surplus_marks, text)
    return unicodedata.normalize("NFC", text)


def normalize(text: str) -> str:
    return composed(FOLD.apply(text).lower())


def separate_words(text: str) -> str:
    text = _LOOSE_JOINER.sub(" ", FOLD_AND_BLANK.apply(text))
    if not text.isascii():
        text = _MARK_WITHOUT_LETTER.sub("", text)
    # Lower case comes late because a Greek sigma depends on where its word ends.
    return composed(text.lower())
