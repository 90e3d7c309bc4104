"""2-D maps for the page. Slow ones of one size take turns, so that all else stays quick."""

import threading
from collections.abc import Callable

from wordkin.core.types import Key
from wordkin.explorer.answers import Explored, Json
from wordkin.vectors.projection import ProjectionMethod, project

MOST_WORDS = 1000
_REMEMBERED = 64


class Maps:
    def __init__(self, explored: Explored) -> None:
        self._explored = explored
        self._turns = {bits: threading.Lock() for bits in range(1 + MOST_WORDS.bit_length())}
        self._remembered: dict[tuple[Key | None, int, ProjectionMethod], Json] = {}
        self._remembering = threading.Lock()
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
        answer = {"words": list(map(str, keys)), "x": x, "y": y, "scores": scores}
        return self._explored.titled(answer, keys)

    def around(
        self, centre: Key | None, size: int, method: ProjectionMethod, abandoned: Callable[[], bool]
    ) -> Json | None:
        """A word with its neighbours, or the most frequent words. None once nobody waits for it."""
        question, turn = (centre, size, method), self._turns[size.bit_length()]
        while (answer := self._remembered.get(question)) is None:
            if method == "pca":
                return self._remember(question)
            if turn.acquire(timeout=0.1):
                try:
                    return self._remembered.get(question) or self._remember(question)
                finally:
                    turn.release()
            if abandoned():
                return None
        return answer

    def _remember(self, question: tuple[Key | None, int, ProjectionMethod]) -> Json:
        answer = self._computed(*question)
        with self._remembering:
            self._remembered[question] = answer
            if len(self._remembered) > _REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
        return answer
