"""2-D maps for the page.

t-SNE is slow, so maps of about the same size are made one at a time, and other requests stay quick.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

from wordkin.core.types import Key
from wordkin.explorer.answers import Explored, Json
from wordkin.vectors.projection import ProjectionMethod, project

MOST_WORDS = 1000
_CACHED_MAPS = 64


class _MapRequest(NamedTuple):
    centre: Key | None
    size: int
    method: ProjectionMethod


class Maps:
    def __init__(self, explored: Explored) -> None:
        self._explored = explored
        # One lock for the sizes from each power of two to the next.
        self._size_locks = [threading.Lock() for _ in range(1 + MOST_WORDS.bit_length())]
        self._cached_maps: dict[_MapRequest, Json] = {}
        self._cache_lock = threading.Lock()
        # So that no request waits for scikit-learn's import.
        self._compute(_MapRequest(centre=None, size=10, method="pca"))

    def _compute(self, asked: _MapRequest) -> Json:
        centre, size, method = asked
        vectors = self._explored.vectors
        if centre is None:
            keys = self._explored.frequent[:size]
            scores = None
        else:
            near = self._explored.nearest([centre], size - 1)
            keys = [centre, *(key for key, _ in near)]
            scores = [1.0, *(round(score, 6) for _, score in near)]
        x, y = project(vectors[keys], method).T.tolist()
        answer = {"words": list(map(str, keys)), "x": x, "y": y, "scores": scores}
        return self._explored.titled(answer, keys)

    def around(
        self, centre: Key | None, size: int, method: ProjectionMethod, abandoned: Callable[[], bool]
    ) -> Json | None:
        """A word with its neighbours, or the most frequent words. None once nobody waits for it."""
        asked = _MapRequest(centre, size, method)
        lock = self._size_locks[size.bit_length()]
        while method != "pca" and asked not in self._cached_maps:
            if lock.acquire(timeout=0.1):
                try:
                    return self._cached_or_computed(asked)
                finally:
                    lock.release()
            if abandoned():
                return None
        return self._cached_or_computed(asked)

    def _cached_or_computed(self, asked: _MapRequest) -> Json:
        answer = self._cached_maps.get(asked)
        if answer is not None:
            return answer
        answer = self._compute(asked)
        with self._cache_lock:
            self._cached_maps[asked] = answer
            if len(self._cached_maps) > _CACHED_MAPS:
                oldest = next(iter(self._cached_maps))
                del self._cached_maps[oldest]
        return answer
