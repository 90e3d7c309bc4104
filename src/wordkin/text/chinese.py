"""Cutting Chinese into words: by the user's dictionary first, and then by jieba."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

from wordkin.errors import import_extra
from wordkin.text.cleaning import JOINERS, Translation, normalize, separate_words

# The versions of the rules for cutting. Only a tokenizer from an old file has the old ones.
OLD_RULES, NEWEST_RULES = 1, 2

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
# From the first character of a word that is neither Chinese nor plain Latin, to the word's end.
_FOREIGN_TO_JIEBA = re.compile(rf"([^{_HAN}a-z0-9 \n][^{_HAN} \n]*)")
_PIECE = re.compile(r".{1,4000}[^ \n]*", re.DOTALL)  # 4,000 characters, and on to a space
_JIEBA_WORD = re.compile(rf"[{_HAN}a-z0-9]+")
_HAN_RUN = re.compile(rf"[{_HAN}]+")
_LATIN = "abcdefghijklmnopqrstuvwxyz0123456789"
# While jieba cuts the rest of a text, this hieroglyph holds the place of each dictionary entry.
# It is an entry itself, so a text that really has it loses nothing.
_STAND_IN = "\U0001342e"

_LETTER = rf"[^\W_{_HAN}\u3040-\u30ff{_STAND_IN}]"  # of a script with spaces, so no kana
# Matches at a position inside a word or number, where no entry may start or stop.
_INSIDE_WORD = {
    OLD_RULES: re.compile("(?<=[a-z0-9])[a-z0-9]"),
    NEWEST_RULES: re.compile(
        rf"(?<={_LETTER})['_]?{_LETTER}|(?<={_LETTER}['_]){_LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d"
    ),
}
_CLAUSE = re.compile(r"\S+")


def token_of(entry: str) -> str:
    return "_".join(entry.split())


class _EntryFinder:
    """Finds a dictionary's entries in a text, in time that does not grow with their number."""

    def __init__(self, entries: Iterable[str], rules: int) -> None:
        self._is_inside_word = _INSIDE_WORD[rules].match
        self._entries = {*entries, _STAND_IN}
        lengths = defaultdict(set)
        for entry in self._entries:
            lengths[entry[0]].add(len(entry))
        # The lengths of the entries that start with each character, the longest first.
        self._lengths = {first: sorted(own, reverse=True) for first, own in lengths.items()}
        self._first_character = re.compile(f"[{re.escape(''.join(lengths))}]")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Each entry's start and stop. Of two that overlap, the earlier wins, then the longer."""
        stop = 0
        for found in self._first_character.finditer(text):
            start = found.start()
            if start < stop or self._is_inside_word(text, start):
                continue
            for length in self._lengths[found[0]]:
                entry = text[start : start + length]
                if entry in self._entries and not self._is_inside_word(text, start + len(entry)):
                    stop = start + len(entry)
                    yield start, stop
                    break


def _simplified_character(converter: Any, character: str) -> str:
    simplified = converter.convert(character) if _HAN_RUN.match(character) else character
    return simplified if len(simplified) == 1 else character


class Segmenter:
    """It never changes once built, so threads can share it.

    By the old `rules`, jieba weighs the entries that it can hold against its own, and
    traditional characters are cut as they stand.
    """

    def __init__(self, user_dict: Iterable[tuple[str, int | None]], rules: int) -> None:
        self._jieba = import_extra("rjieba", "chinese").Jieba()
        if rules == OLD_RULES:
            self._simplified = Translation(lambda character: character)
        else:
            opencc = import_extra("opencc", "chinese").OpenCC
            self._simplified = Translation(partial(_simplified_character, opencc("t2s")))
            self._by_phrase = opencc("tw2s")  # leaves 乾隆 as it is, and knows 著 for 着
        entries = []
        for spelling, frequency in user_dict:
            word = self._simplified.apply(normalize(spelling))
            is_removal = frequency == 0
            if _JIEBA_WORD.fullmatch(word) and (is_removal or rules == OLD_RULES):
                self._jieba.add_word(word.upper(), frequency, None)
            elif not is_removal:
                entries.append(word)
        self._finder = _EntryFinder(entries, rules) if entries else None
        self.entry_characters = frozenset("".join(entries))

    def separate(self, text: str) -> str:
        """The normalised text, with spaces between its words."""
        if self._finder is None:
            return self._segment(text)
        text = normalize(text)
        spans = self._finder.spans(self._simplified.apply(text))
        edges = [0, *chain.from_iterable(spans), len(text)]
        # Other text and entries take turns: the entries are the parts with odd numbers.
        parts = [text[start:stop] for start, stop in pairwise(edges)]
        other_text = f" {_STAND_IN} ".join(parts[::2])
        parts[::2] = self._segment(other_text).split(_STAND_IN)
        parts[1::2] = map(token_of, parts[1::2])
        return " ".join(parts)

    def _segment(self, text: str) -> str:
        # jieba would spell out "café" or "привет" letter by letter, so it sees only the rest.
        # The foreign words are the parts with odd numbers.
        parts = _FOREIGN_TO_JIEBA.split(separate_words(text))
        for index in range(1, len(parts), 2):
            # The split left the "caf" of "café" in the part before.
            before = parts[index - 1].rstrip(_LATIN)
            foreign = parts[index - 1][len(before) :] + parts[index]
            parts[index - 1] = before
            parts[index] = foreign.strip(JOINERS)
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
        edges = accumulate(map(len, words), initial=0)
        return " ".join(piece[start:stop] for start, stop in pairwise(edges))

    def _simplified_clause(self, clause: re.Match[str]) -> str:
        """Always as long as the clause, so that the cuts can be carried back to it."""
        by_character = self._simplified.apply(clause[0])
        if by_character == clause[0]:
            return by_character
        by_phrase = self._by_phrase.convert(clause[0])
        return by_phrase if len(by_phrase) == len(by_character) else by_character


def looks_unsegmented(sample: str) -> bool:
    """Whether `sample` is Chinese text with no spaces between its words."""
    runs = [len(run) for run in _HAN_RUN.findall(sample)]
    is_chinese = sum(runs) > 0.3 * len("".join(sample.split()))
    # Few words are longer than four characters, and most clauses are.
    return is_chinese and sum(length for length in runs if length > 4) > sum(runs) / 2
