"""A set of vectors, and its answers to the page as JSON values.

Keys leave as text, since JavaScript would round a large integer.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import FormatError
from wordkin.explorer.completion import Completer, TitleCompleter
from wordkin.explorer.openings import first_number
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.models.recommending import Recommender
from wordkin.models.state import ModelState
from wordkin.vectors import KeyedVectors
from wordkin.vectors.queries import Neighbours
from wordkin.vectors.spelling import Speller, as_stored, unseen_of

Json = dict[str, Any]

_NEXT_ITEMS = 10


def scores_json(neighbours: Neighbours) -> list[Json]:
    return [{"word": str(key), "score": round(score, 6)} for key, score in neighbours]


def _losses(losses: Iterable[float]) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [loss if math.isfinite(loss) else None for loss in losses]


def _training_of(model: ModelState) -> Json:
    return {
        "model": model.get_architecture().name,
        "hs": bool(model.settings.hs),
        "negative": model.settings.negative,
        "loss": _losses(model.training_history.loss_history),
        "fixed_sample_loss": _losses(model.training_history.fixed_sample_losses),
    }


def _check_explorable(name: str, vectors: KeyedVectors) -> None:
    if not len(vectors):
        raise FormatError(f"{name} holds no vectors, so there is nothing to explore")
    # This also caches the lengths, and brings a mapped file into memory.
    broken = np.flatnonzero(~np.isfinite(vectors.norms))
    if len(broken):
        raise FormatError(
            f"{name}: {len(broken):,} vector(s) hold NaN or infinity, such as that of "
            f"{vectors.index_to_key[broken[0]]!r}. Train or fetch the model again."
        )


class Explored:
    """All that takes a pass over the vocabulary is done here once, before the first request."""

    def __init__(
        self,
        name: str,
        vectors: KeyedVectors,
        model: ModelState | None = None,
        *,
        are_tags: bool = False,
        openings: dict[str, str] | None = None,
    ) -> None:
        _check_explorable(name, vectors)
        self.name = name
        self.vectors = vectors
        speller = Speller(vectors)
        self._speller = speller
        self._openings = openings or {}
        # The keys, the most frequent first. fastText's mark for a line's end is no word.
        self.frequent = [key for key in speller.frequent if key != END_OF_LINE] or speller.frequent
        # Each row's place among all of them, from 1.
        self._ranks = np.argsort([vectors.key_to_index[key] for key in speller.frequent]) + 1
        self._completers = [Completer(speller.spellings)]
        if speller.titles:
            self._completers.append(TitleCompleter(speller.titles))
        are_ids = vectors.keys_are_ids or speller.titles or type(self.frequent[0]) is int
        if are_tags:
            self.noun = "document"
        elif are_ids:
            self.noun = "item"
        else:
            self.noun = "word"

        self._counts = None
        if not are_tags and (model is not None or vectors.has_real_counts()):
            self._counts = vectors.expandos.get("count")
        self._first_number = first_number(vectors) if are_tags else None

        # The rest is known only of the words of a whole model.
        self._training = None if model is None else _training_of(model)
        self._paths = self._words_after = self._recommender = None
        if model is None or are_tags:
            return
        if model.get_architecture().name == "classifier":  # its outputs are labels
            return
        tree = model.get_output_layer().tree
        if tree is not None:
            self._paths = tree.paths()
            # How many words lie below each branch of the tree. A branch is 2 * node + bit.
            self._words_after = np.bincount(self._paths.steps)
        if are_ids and model.training_history.train_count:
            among = None if vectors is model.wv else self.frequent  # a limit hides the others
            self._recommender = Recommender(model, _NEXT_ITEMS, among=among)

    def key(self, typed: str) -> Key:
        """The key as the vocabulary spells it."""
        word = typed if self.vectors.has_index_for(typed) else typed.strip()
        return as_stored(self.vectors, self._speller.key_of(word, folds=True))

    def summary(self) -> Json:
        answer: Json = {
            "name": self.name,
            "words": len(self.vectors),
            "dimensions": self.vectors.vector_size,
            "training": self._training,
            "has_counts": self._counts is not None,
        }
        if self.noun != "word" and not self._speller.titles:
            answer["untitled"] = {"first_number": self._first_number}
        if self.noun != "word":
            answer["noun"] = self.noun
        return answer

    def titled(self, answer: Json, keys: Iterable[Key]) -> Json:
        """The answer, with the titles of those keys that have one."""
        titles = {}
        for key in keys:
            title = self.vectors.title_of(key)
            if title:
                titles[str(key)] = title
        return answer | {"titles": titles} if titles else answer

    def scored(self, neighbours: Neighbours) -> Json:
        return self.titled({"results": scores_json(neighbours)}, (key for key, _ in neighbours))

    def search(self, typed: str, count: int) -> Json:
        places = []
        for completer in self._completers:  # of the keys, and then of their titles
            places += completer.find(typed, count + 1)
        found = (self._speller.frequent[place] for place in dict.fromkeys(places))
        keys = [key for key in found if key != END_OF_LINE][:count]
        return self.titled({"words": list(map(str, keys))}, keys)

    def nearest(self, positive: list[Any], count: int, negative: Sequence[Key] = ()) -> Neighbours:
        if not self.vectors[[*positive, *negative]].any():  # all cosines would be 0
            return []
        found = self.vectors.most_similar(positive, list(negative), topn=count + 1)
        return [pair for pair in found if pair[0] != END_OF_LINE][:count]

    def _path(self, row: int) -> list[Json] | None:
        if self._paths is None or self._words_after is None:
            return None
        nodes, bits = self._paths.of(row)
        return [
            {"node": node, "bit": bit, "words": int(self._words_after[2 * node + bit])}
            for node, bit in zip(nodes.tolist(), bits.tolist(), strict=True)
        ]

    def _unseen(self, *keys: Key) -> Json:
        unseen = unseen_of(self.vectors, keys)
        return {"unseen": unseen} if unseen else {}

    def word(self, key: Key, count: int) -> Json:
        row = self.vectors.find_row(key)
        neighbours = self.nearest([key], count)
        answer = self._unseen(key) | {
            "word": str(key),
            "rank": None,
            "count": None,
            "results": scores_json(neighbours),
            "path": None,
        }
        if not self.vectors[key].any():
            answer["is_zero"] = True
        if self._openings.get(str(key)) not in (None, self.vectors.title_of(key)):
            answer["opening"] = self._openings[str(key)]
        shown = [key, *(other for other, _ in neighbours)]
        if row is not None:  # else its vector comes from its n-grams alone
            answer["rank"] = int(self._ranks[row])
            answer["path"] = self._path(row)
            if self._counts is not None:
                answer["count"] = int(self._counts[row])
            if self._recommender is not None:
                (following,) = self._recommender.answers([key])
                answer["next"] = scores_json(following)
                shown += [item for item, _ in following]
        return self.titled(answer, shown)

    def analogy(self, a: Key, b: Key, c: Key, count: int) -> Json:
        found = self.nearest([b, c], count, negative=[a])
        answer = self._unseen(a, b, c) | {"results": scores_json(found)}
        return self.titled(answer, [a, b, c, *(key for key, _ in found)])
