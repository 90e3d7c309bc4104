"""Search as you type."""

from collections.abc import Iterator, Sequence

import numpy as np

from wordkin.vectors.spelling import folded

_EDGE = "A"  # case folding leaves none in any word


class Completer:
    """All words in one string, which `str.find` scans far faster than a loop visits them."""

    def __init__(self, words: Sequence[str]) -> None:
        spelt = [folded(word) for word in words]
        self._text = _EDGE + _EDGE.join(spelt) + _EDGE
        self._starts = np.cumsum([0, *(len(word) + 1 for word in spelt)])

    def _holding(self, pattern: str) -> Iterator[int]:
        at = -1
        while 0 <= (at := self._text.find(pattern, at + 1)) < self._starts[-1]:
            yield int(np.searchsorted(self._starts, at, side="right")) - 1

    def find(self, typed: str, count: int) -> list[int]:
        """The positions of the words that equal the text, then start with it, then contain it."""
        text = folded(typed).strip()
        spellings = dict.fromkeys([text, "_".join(text.split())])
        found: dict[int, None] = {}
        for before, after in ((_EDGE, _EDGE), (_EDGE, ""), ("", "")):
            for spelling in spellings:
                for position in self._holding(before + spelling + after):
                    found[position] = None
                    if len(found) == count:
                        return list(found)
        return list(found)
