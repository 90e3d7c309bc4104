"""Cutting Chinese into words: by the user's dictionary first, and then by jieba."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from wordkin.errors import import_extra
from wordkin.text.cleaning import JOINERS, Translation, normalize, separate_words

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_FOREIGN_TO_JIEBA = re.compile(rf"([^{_HAN}a-z0-9 \n][^{_HAN} \n]*)")
_PIECE = re.compile(r".{1,4000}[^ \n]*", re.DOTALL)
_JIEBA_WORD = re.compile(rf"[{_HAN}a-z0-9]+")
_HAN_RUN = re.compile(rf"[{_HAN}]+")
_LATIN = "abcdefghijklmnopqrstuvwxyz0123456789"
# While the rest is cut, this letter stands for an entry. It counts as one itself, so none is lost.
_STAND_IN = "\U0001342e"

_LETTER = rf"[^\W_{_HAN}\u3040-\u30ff{_STAND_IN}]"  # of a script with spaces, so no kana
_INSIDE_WORD = {  # by the version of the rules
    1: re.compile("(?<=[a-z0-9])[a-z0-9]"),
    2: re.compile(
        rf"(?<={_LETTER})['_]?{_LETTER}|(?<={_LETTER}['_]){_LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d"
    ),
}
_CLAUSE = re.compile(r"\S+")


def token_of(entry: str) -> str:
    return "_".join(entry.split())


class _Entries:
    """Finds the longest entry at each place, in time that does not grow with their number."""

    def __init__(self, entries: Iterable[str], rules: int) -> None:
        self._is_inside = _INSIDE_WORD[rules].match
        self._entries, lengths = {*entries, _STAND_IN}, defaultdict(set)
        for entry in self._entries:
            lengths[entry[0]].add(len(entry))
        self._lengths = {first: sorted(own, reverse=True) for first, own in lengths.items()}
        self._start = re.compile(f"[{re.escape(''.join(lengths))}]")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        stop = 0
        for found in self._start.finditer(text):
            if (start := found.start()) >= stop and not self._is_inside(text, start):
                for length in self._lengths[found[0]]:
                    entry = text[start : start + length]
                    if entry in self._entries and not self._is_inside(text, start + len(entry)):
                        yield start, (stop := start + len(entry))
                        break


def _simplified_character(converter: Any, character: str) -> str:
    simplified = converter.convert(character) if _HAN_RUN.match(character) else character
    return simplified if len(simplified) == 1 else character


class Segmenter:
    """It never changes once built, so threads can share it.

    By the `rules` of version 1, jieba weighs the entries that it can hold against its own, and
    traditional characters are cut as they stand.
    """

    def __init__(self, user_dict: Iterable[tuple[str, int | None]], rules: int) -> None:
        self._jieba, entries = import_extra("rjieba", "chinese").Jieba(), []
        self._simplified = Translation(str)
        if rules > 1:
            opencc = import_extra("opencc", "chinese").OpenCC
            self._simplified = Translation(partial(_simplified_character, opencc("t2s")))
            self._by_phrase = opencc("tw2s")  # leaves 乾隆 as it is, and knows 著 for 着
        for spelling, frequency in user_dict:
            word = self._simplified.apply(normalize(spelling))
            if _JIEBA_WORD.fullmatch(word) and (rules == 1 or frequency == 0):
                self._jieba.add_word(word.upper(), frequency, None)
            elif frequency != 0:
                entries.append(word)
        self._entries = _Entries(entries, rules) if entries else None
        self.entry_characters = frozenset("".join(entries))

    def separate(self, text: str) -> str:
        if self._entries is None:
            return self._segment(text)
        text = normalize(text)
        spans = self._entries.spans(self._simplified.apply(text))
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        parts = [text[start:stop] for start, stop in pairwise(edges)]
        parts[::2] = self._segment(f" {_STAND_IN} ".join(parts[::2])).split(_STAND_IN)
        parts[1::2] = map(token_of, parts[1::2])
        return " ".join(parts)

    def _segment(self, text: str) -> str:
        # jieba would spell out "café" or "привет" letter by letter, so it sees only the rest.
        parts = _FOREIGN_TO_JIEBA.split(separate_words(text))
        for index in range(1, len(parts), 2):
            before = parts[index - 1].rstrip(_LATIN)
            foreign = parts[index - 1][len(before) :] + parts[index]
            parts[index - 1 : index + 1] = before, foreign.strip(JOINERS)
        parts[::2] = map(self._cut, parts[::2])
        return " ".join(parts)

    def _cut(self, text: str) -> str:
        # The dictionary spells words like "T恤" in capitals. Bytes change case fastest.
        capitals = text.encode().upper().decode()
        # jieba holds the GIL only to build its list, and short lists let threads take turns.
        return " ".join(map(self._cut_piece, _PIECE.findall(capitals))).encode().lower().decode()

    def _cut_piece(self, piece: str) -> str:
        """jieba knows simplified words, so the text is cut where its simplified form is."""
        if self._simplified.apply(piece) == piece:
            return " ".join(self._jieba.cut(piece))
        words = self._jieba.cut(_CLAUSE.sub(self._simplified_clause, piece))
        return " ".join(piece[a:b] for a, b in pairwise(accumulate(map(len, words), initial=0)))

    def _simplified_clause(self, clause: re.Match[str]) -> str:
        if (by_character := self._simplified.apply(clause[0])) == clause[0]:
            return by_character
        by_phrase = self._by_phrase.convert(clause[0])
        return by_phrase if len(by_phrase) == len(by_character) else by_character


def looks_unsegmented(sample: str) -> bool:
    """Whether `sample` is Chinese text with no spaces between its words."""
    runs = [len(run) for run in _HAN_RUN.findall(sample)]
    is_chinese = sum(runs) > 0.3 * len("".join(sample.split()))
    # Few words are longer than four characters, and most clauses are.
    return is_chinese and sum(length for length in runs if length > 4) > sum(runs) / 2
