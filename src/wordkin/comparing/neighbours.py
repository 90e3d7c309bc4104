"""The neighbours that words have gained and lost between two sets of vectors."""

from collections.abc import Iterator, Sequence

from wordkin.core.types import Key
from wordkin.vectors import KeyedVectors

# A neighbour is gained if it is among the NEAR nearest, and was not even among the FAR nearest.
NEAR, FAR = 10, 30
SHOWN = 5
_WORDS_AT_ONCE = 4096


def _only_near(near: list[tuple[Key, float]], other: list[tuple[Key, float]]) -> list[Key]:
    others = {str(word) for word, _ in other}
    return [word for word, _ in near[:NEAR] if str(word) not in others][:SHOWN]


def gained_and_lost(
    first: KeyedVectors, second: KeyedVectors, words: Sequence[Key]
) -> Iterator[tuple[list[Key], list[Key]]]:
    """For each word, from the first side to the second, and the nearest first."""
    far = min(FAR, max(NEAR, len(first) // 10))  # in a tiny vocabulary, every word is near
    for start in range(0, len(words), _WORDS_AT_ONCE):
        some = words[start : start + _WORDS_AT_ONCE]
        before, after = (side.most_similar_batch(some, topn=far) for side in (first, second))
        for old, new in zip(before, after, strict=True):
            yield _only_near(new, old), _only_near(old, new)
