"""Search as you type."""

from collections.abc import Iterator, Sequence

import numpy as np

from wordkin.vectors.spelling import folded, folded_title

_EDGE = "A"  # stands between words: they are in lower case, so none has it


class Completer:
    """All words in one string, which `str.find` scans far faster than a loop visits them."""

    def __init__(self, words: Sequence[str]) -> None:
        spelt = [folded(word) for word in words]
        self._text = _EDGE + _EDGE.join(spelt) + _EDGE
        self._starts = np.cumsum([0, *(len(word) + 1 for word in spelt)])

    def _words_with(self, pattern: str) -> Iterator[int]:
        """For each place where the pattern starts, the position of the word there."""
        offset = self._text.find(pattern)
        while 0 <= offset < self._starts[-1]:
            yield int(np.searchsorted(self._starts, offset, side="right")) - 1
            offset = self._text.find(pattern, offset + 1)

    def find(self, typed: str, count: int) -> list[int]:
        """The positions of the words that equal the text, then start with it, then contain it."""
        text = folded(typed).strip()
        spellings = dict.fromkeys([text, "_".join(text.split())])
        equal = [_EDGE + spelling + _EDGE for spelling in spellings]
        starting = [_EDGE + spelling for spelling in spellings]
        found: dict[int, None] = {}  # a set that keeps its order
        for pattern in [*equal, *starting, *spellings]:
            for position in self._words_with(pattern):
                found[position] = None
                if len(found) == count:
                    return list(found)
        return list(found)


class TitleCompleter(Completer):
    """For titles as `folded_title` has them. "the godf" also finds "Godfather, The"."""

    def find(self, typed: str, count: int) -> list[int]:
        text = folded_title(typed)
        found = dict.fromkeys(super().find(text, count))
        words = text.split()
        if len(words) > 1:
            for position in self._words_with(max(words, key=len)):
                if len(found) == count:
                    break
                title = self._text[self._starts[position] + 1 : self._starts[position + 1]]
                if all(word in title for word in words):
                    found[position] = None
        return list(found)
