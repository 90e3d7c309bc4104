"""An opened file, and its answers to the page as JSON values.

Keys leave as text, since JavaScript would round a large integer.
"""

import copy
import math
import warnings
from pathlib import PurePath
from typing import Any

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import FormatError
from wordkin.explorer.completion import Completer
from wordkin.models import Word2Vec
from wordkin.models.opening import holds_model
from wordkin.storage.formats import native
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.queries import Neighbours
from wordkin.vectors.spelling import as_stored, key_of, unseen_of

Json = dict[str, Any]


def _scored(neighbours: Neighbours) -> list[Json]:
    return [{"word": str(key), "score": round(score, 6)} for key, score in neighbours]


def _training_of(model: Word2Vec) -> Json:
    return {
        "model": model.get_architecture().name,
        "hs": bool(model.hs),
        "negative": model.negative,
        "loss": [loss if math.isfinite(loss) else None for loss in model.loss_history],
        "fixed_sample_loss": [x if math.isfinite(x) else None for x in model.fixed_sample_losses],
    }


class Explored:
    """All that takes a pass over the vocabulary is done here once, before the first request."""

    def __init__(self, name: str, vectors: KeyedVectors, model: Word2Vec | None = None) -> None:
        if not len(vectors):
            raise FormatError(f"{name} holds no vectors, so there is nothing to explore")
        self.name, self.vectors = name, vectors
        # This also caches the lengths, and brings a mapped file into memory.
        if len(broken := np.flatnonzero(~np.isfinite(vectors.norms))):
            raise FormatError(
                f"{name}: {len(broken):,} vector(s) hold NaN or infinity, such as that of "
                f"{vectors.index_to_key[broken[0]]!r}. Train or fetch the model again."
            )
        counts = np.asarray(vectors.expandos.get("count", np.zeros(len(vectors))), np.float64)
        by_count = np.argsort(-counts, kind="stable")
        self._ranks = np.argsort(by_count) + 1
        self.frequent: list[Key] = [vectors.index_to_key[row] for row in by_count.tolist()]
        self._completer = Completer(list(map(str, self.frequent)))

        # The counts that come with bare vectors may only stand for the order of the rows.
        self._counts = None if model is None else counts
        self._training = None if model is None else _training_of(model)
        tree = None if model is None else model.get_output_layer().tree
        self._paths = None if tree is None else tree.paths()
        self._words_after = None if self._paths is None else np.bincount(self._paths.steps)

    def key(self, typed: str) -> Key:
        """The key as the vocabulary spells it."""
        is_word = self.vectors.has_index_for(typed)
        return as_stored(self.vectors, key_of(self.vectors, typed if is_word else typed.strip()))

    def summary(self) -> Json:
        return {
            "name": self.name,
            "words": len(self.vectors),
            "dimensions": self.vectors.vector_size,
            "training": self._training,
        }

    def search(self, typed: str, count: int) -> Json:
        return {"words": [str(self.frequent[at]) for at in self._completer.find(typed, count)]}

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
        is_blind = not all(map(self.vectors.has_clues, unseen))
        return {"unseen": unseen, "is_blind": is_blind} if unseen else {}

    def word(self, key: Key, count: int) -> Json:
        row = self.vectors.find_row(key)
        return self._unseen(key) | {
            "word": str(key),
            "rank": None if row is None else int(self._ranks[row]),
            "count": None if row is None or self._counts is None else int(self._counts[row]),
            "results": _scored(self.vectors.most_similar([key], topn=count)),
            "path": None if row is None else self._path(row),
        }

    def analogy(self, a: Key, b: Key, c: Key, count: int) -> Json:
        results = _scored(self.vectors.most_similar([b, c], [a], count))
        return self._unseen(a, b, c) | {"results": results}


def open_explored(path: str, *, encoding: str = "utf-8", limit: int | None = None) -> Explored:
    """Open a whole model where the file holds one, and otherwise its vectors."""
    name = PurePath(path).name
    if not holds_model(path):
        return Explored(name, load_vectors(path, encoding=encoding, limit=limit, lasting=True))
    if mmap := None if native.fits_in_memory(path) else "r":
        native.verify_archive(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was trained with a tokenizer function")  # not needed
        model = Word2Vec.load(path, mmap)
    vectors = model.wv
    if limit is not None:
        vectors = copy.copy(vectors)
        vectors.keep_rows(np.arange(min(limit, len(vectors))))
    return Explored(name, vectors, model)
