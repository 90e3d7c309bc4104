"""Splitting text so that nothing is lost: words, symbols, and the letters of unspaced scripts."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from wordkin.text.cleaning import DIGIT_JOINERS, FOLD, WORD_JOINERS, Translation, composed

LONGEST_RUN = 3  # of one symbol: a line of 80 dashes would outweigh the words around it

# Thai and Lao, Burmese, Khmer, the iteration marks, kana, and the blocks of Chinese characters.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_TAG = "[\U000e0020-\U000e007f]"  # invisible letters, which spell a region after a black flag
_TONE = "[\U0001f3fb-\U0001f3ff]"
_PICTURE = "[\u2190-\u2bff\U0001f300-\U0001faff]"
_JOINED = f"{_PICTURE}{_TONE}?(?:\u200d{_PICTURE}{_TONE}?)+"
# An emoji of several characters: a country's flag, a region's, a keycap, or joined pictures.
_SEQUENCE = re.compile(
    f"[\U0001f1e6-\U0001f1ff]{{2}}|\U0001f3f4{_TAG}+|[0-9#*]\u20e3|{_PICTURE}(?:\u200d{_PICTURE})+"
)
# Tags that follow no black flag.
_STRAY_TAGS = re.compile(f"{_TAG}(?<!\U0001f3f4.)(?<!{_TAG}.){_TAG}*")
# The kinds of characters. Their order lets one comparison pick out several.
_SPACE, _LETTER, _DIGIT, _MARK, _UNSPACED_LETTER, _SYMBOL, _WORD_JOINER, _DIGIT_JOINER = b"01234567"


def _kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return _SPACE
    if character in WORD_JOINERS:
        return _WORD_JOINER
    if character in DIGIT_JOINERS:
        return _DIGIT_JOINER
    if category == "Nd":
        return _DIGIT
    if category[0] in "LN":
        return _UNSPACED_LETTER if _UNSPACED.match(character) else _LETTER
    return _MARK if category[0] == "M" else _SYMBOL


_KINDS = Translation(lambda character: chr(_kind_of(character)))


def _fold(character: str) -> str:
    if character in "™℠" or re.match(_TAG, character):
        return character
    return FOLD[ord(character)]


_FOLD = Translation(_fold)


def normalize_symbols(text: str) -> str:
    """As `cleaning.normalize`, but trademark signs and the flags of regions stay what they are."""
    text = _FOLD.apply(text)
    if not text.isascii():
        text = _STRAY_TAGS.sub("", text)
    return composed(text.lower())


def _with_tones_last(joined: re.Match[str]) -> str:
    """A skin tone is a token of its own, so that what is learnt of an emoji holds in any tone."""
    return re.sub(_TONE, "", joined[0]) + "".join(re.findall(_TONE, joined[0]))


def _keep_sequences_whole(
    text: str, codes: NDArray[np.uint32], needs_space: NDArray[np.bool_]
) -> None:
    """Mend both arrays, so that an emoji of several characters is treated as one symbol."""
    previous, previous_stop = "", 0
    run = 0  # the number of equal emoji in a row
    for found in _SEQUENCE.finditer(text):
        emoji = found[0]
        start, stop = found.span()
        run = run + 1 if emoji == previous and start == previous_stop else 1
        previous, previous_stop = emoji, stop
        codes[start:stop] = list(map(ord, emoji)) if run <= LONGEST_RUN else ord(" ")
        needs_space[start + 1 : stop] = False
        needs_space[start] = needs_space[stop] = True


def _lone_characters(kinds: NDArray[np.uint8]) -> NDArray[np.intp]:
    """The positions of the characters that are tokens by themselves.

    Those are symbols, letters of unspaced scripts, and joiners that join nothing.
    """
    places = np.flatnonzero(kinds >= _UNSPACED_LETTER)
    own, before, after = kinds[places], kinds[places - 1], kinds[places + 1]
    in_word = (before >= _LETTER) & (before <= _MARK) & (after >= _LETTER) & (after <= _MARK)
    in_number = (before == _DIGIT) & (after == _DIGIT)
    joins = ((own == _WORD_JOINER) & in_word) | ((own == _DIGIT_JOINER) & in_number)
    return places[~joins]


def _shorten_runs(codes: NDArray[np.uint32], symbols: NDArray[np.intp]) -> None:
    """Blank each of the symbols that follows `LONGEST_RUN` of its like."""
    is_surplus = np.ones(len(symbols), bool)
    for back in range(1, LONGEST_RUN + 1):
        is_surplus &= codes[symbols] == codes[np.maximum(symbols - back, 0)]
    codes[symbols[is_surplus]] = ord(" ")


def separate_symbols(text: str) -> str:
    """The normalised text, with spaces around each symbol and each letter of an unspaced script.

    It works on arrays, which is several times faster than a pattern and lets other threads run.
    """
    text = f" {normalize_symbols(text)} "  # so that every character has two neighbours
    if "\u200d" in text:
        text = re.sub(_JOINED, _with_tones_last, text)
    kinds = np.frombuffer(_KINDS.apply(text).encode(), np.uint8)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").copy()

    starts = _lone_characters(kinds)
    if not len(starts) and "\u20e3" not in text:  # a keycap's digit is no symbol
        return text[1:-1]
    _shorten_runs(codes, symbols=starts[kinds[starts] >= _SYMBOL])

    stops = starts + 1
    if (kinds[stops] == _MARK).any():  # a mark, such as a Thai vowel, stays with its letter
        unmarked = np.flatnonzero(kinds != _MARK)
        stops = unmarked[np.searchsorted(unmarked, stops)]
    needs_space = np.zeros(len(codes), bool)
    needs_space[starts] = needs_space[stops] = True
    if not text.isascii():
        _keep_sequences_whole(text, codes, needs_space)
    spaced = np.insert(codes, np.flatnonzero(needs_space), ord(" "))
    return spaced[1:-1].tobytes().decode("utf-32-le", "surrogatepass")
