"""2-D maps for the page. Slow ones take turns, so that the other requests stay quick."""

import functools
import threading
from collections.abc import Callable

from wordkin.core.types import Key
from wordkin.explorer.explored import Explored, Json
from wordkin.vectors.projection import ProjectionMethod, project


class Maps:
    def __init__(self, explored: Explored) -> None:
        self._explored = explored
        self._tsne_turn = threading.Lock()
        self._remembered = functools.lru_cache(maxsize=64)(self._computed)
        self._computed(None, 10, "pca")  # so that no request waits for scikit-learn's import

    def _computed(self, centre: Key | None, size: int, method: ProjectionMethod) -> Json:
        vectors = self._explored.vectors
        if centre is None:
            keys, scores = self._explored.frequent[:size], None
        else:
            near = vectors.most_similar([centre], topn=size - 1)
            keys = [centre, *(key for key, _ in near)]
            scores = [1.0, *(round(score, 6) for _, score in near)]
        x, y = project(vectors[keys], method).T.tolist()
        return {"words": list(map(str, keys)), "x": x, "y": y, "scores": scores}

    def around(
        self, centre: Key | None, size: int, method: ProjectionMethod, abandoned: Callable[[], bool]
    ) -> Json | None:
        """A word with its neighbours, or the most frequent words. None once nobody waits for it."""
        if method == "pca":
            return self._remembered(centre, size, method)
        while not self._tsne_turn.acquire(timeout=0.1):
            if abandoned():
                return None
        try:
            return self._remembered(centre, size, method)
        finally:
            self._tsne_turn.release()
