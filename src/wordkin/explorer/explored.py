"""Opening a file for the page: its sets of vectors, and what else its kind of model can answer."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from wordkin.explorer import texts
from wordkin.explorer.answers import Explored, Json
from wordkin.formats import native
from wordkin.formats.identify import identify
from wordkin.models import Doc2Vec, Word2Vec
from wordkin.models.classifier import TextClassifier
from wordkin.vectors import KeyedVectors, load_vectors


class Opened(NamedTuple):
    main: Explored
    documents: Explored | None = None  # they may be the main ones too
    answer_text: Callable[[str, int], Json] | None = None


def _first(vectors: KeyedVectors, limit: int | None) -> KeyedVectors:
    if limit is not None:
        vectors = copy.copy(vectors)
        vectors.keep_rows(np.arange(min(limit, len(vectors))))
    return vectors


def open_file(path: str, *, encoding: str = "utf-8", limit: int | None = None) -> Opened:
    """A whole model where the file holds one, and otherwise its vectors."""
    name = PurePath(path).name
    with warnings.catch_warnings():
        # The page says so if a text is ever typed.
        warnings.filterwarnings("ignore", ".* was trained with a tokenizer function")
        identity = identify(path)
        if identity.kind == "classifier":
            classifier = TextClassifier.load(path)
            classifier.get_predictor()  # so that no request waits for a compilation
            words = Explored(name, _first(classifier.model_.wv, limit), classifier.model_)
            return Opened(main=words, answer_text=partial(texts.labels_of, classifier))
        if not (identity.is_native and identity.kind == "model"):
            vectors = load_vectors(path, encoding=encoding, limit=limit, lasting=True)
            return Opened(Explored(name, vectors))
        if native.fits_in_memory(path):
            model = Word2Vec.load(path)
        else:
            native.verify_archive(path)  # mapping a file does not check it
            model = Word2Vec.load(path, mmap="r")
    if not isinstance(model, Doc2Vec):
        return Opened(Explored(name, _first(model.wv, limit), model))
    tags = Explored(name, _first(model.dv, limit), model, are_tags=True)
    main = tags if model.wv.is_untrained else Explored(name, _first(model.wv, limit), model)
    return Opened(main, documents=tags, answer_text=partial(texts.nearest_documents, model, tags))


def open_explored(path: str, *, encoding: str = "utf-8", limit: int | None = None) -> Explored:
    """The main vectors of a file."""
    return open_file(path, encoding=encoding, limit=limit).main
