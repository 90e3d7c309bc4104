"""Joining only those phrases that have a vector.

One that has none, as after `compress` has dropped it, would take both its words with it.
"""

import copy
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any

from wordkin.corpus.pipeline import TextPipeline
from wordkin.vectors.store import VectorStore


class _KnownScores(Mapping[str, float]):
    """A view, so that embedding one text takes no pass over all the phrases."""

    def __init__(self, scores: Mapping[str, float], known: Container[str]) -> None:
        self._scores, self._known = scores, known

    def __getitem__(self, phrase: str) -> float:
        if phrase not in self._known:
            raise KeyError(phrase)
        return self._scores[phrase]

    def get(self, phrase: str, default: Any = None) -> Any:  # most pairs miss, and raising is slow
        return self._scores.get(phrase, default) if phrase in self._known else default

    def __iter__(self) -> Iterator[str]:
        return filter(self._known.__contains__, self._scores)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def with_known_phrases(pipeline: TextPipeline, wv: VectorStore) -> TextPipeline:
    if not hasattr(pipeline.phrases, "phrasegrams"):
        return pipeline
    phrases: Any = copy.copy(pipeline.phrases)
    phrases.phrasegrams = _KnownScores(phrases.phrasegrams, wv.key_to_index)
    return replace(pipeline, phrases=phrases)
