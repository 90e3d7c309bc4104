"""An analogy to try, in the model's own words."""

from collections.abc import Sequence

from wordkin.core.types import Key
from wordkin.vectors import KeyedVectors

_CLASSICS = [
    ("man", "king", "woman"),
    ("中国", "北京", "日本"),
    ("he", "his", "she"),
    ("男", "父亲", "女"),
]
_CONTENT_RANK = 300  # commoner words mostly serve grammar


def analogy_example(vectors: KeyedVectors, frequent: Sequence[Key]) -> list[Key]:
    """A classic, or else a common word and two of its neighbours. Empty if there is none."""
    for words in _CLASSICS:
        if all(word in vectors.key_to_index for word in words):
            return list(words)
    if len(frequent) < 4:  # the answer must be a fourth word
        return []
    word = frequent[min(_CONTENT_RANK, len(frequent) // 4)]
    if not vectors[word].any():
        return []
    return [word, *(near for near, _ in vectors.most_similar([word], topn=2))]
