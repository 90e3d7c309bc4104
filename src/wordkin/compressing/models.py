"""`compress`, which takes a model of any kind."""

import os
from typing import Any

from wordkin.compressing.words import compress_vectors
from wordkin.core.ranges import whole_number
from wordkin.core.sizes import bytes_in
from wordkin.errors import SettingsError
from wordkin.formats.identify import identify
from wordkin.models import Doc2Vec, Word2Vec
from wordkin.models.classifier import TextClassifier
from wordkin.vectors import KeyedVectors, load_vectors


def _vectors_of(model: Any, documents: bool) -> tuple[KeyedVectors, bool]:
    """And whether they are documents'. Those are taken too where the words are untrained."""
    if isinstance(model, str | os.PathLike):
        are_documents = documents or not identify(model).has_trained_words
        return load_vectors(model, documents=documents), are_documents
    if isinstance(model, Doc2Vec) and (documents or model.wv.is_untrained):
        return model.dv, True
    if isinstance(model, KeyedVectors):
        return model, documents
    if documents:
        raise SettingsError("documents=True needs a model of documents, a Doc2Vec")
    if not isinstance(model, Word2Vec):
        raise SettingsError(
            f"a {type(model).__name__} is no model: pass one, its vectors, or its file"
        )
    return model.wv, False


def compress(
    model: Any, *, size: int | str | None = None, documents: bool = False, seed: int = 1
) -> Any:
    """A small copy of a model, of its vectors or of its file. It answers, but cannot train.

    >>> small = compress(model, size="5MB")
    >>> small.save("small.wordkin")

    A classifier gives a `TextClassifier`, and all else gives `KeyedVectors`. The saved file is no
    larger than `size`. With `documents`, a model's documents are taken, and none is dropped.
    """
    limit = None if size is None else bytes_in(size)
    seed = whole_number("seed", seed, 0)
    is_file = isinstance(model, str | os.PathLike)
    if is_file and not documents and identify(model).kind == "classifier":
        model = TextClassifier.load(model)
    if isinstance(model, TextClassifier) and not documents:
        from wordkin.models.classifier.compressing import compress_classifier

        return compress_classifier(model, size=limit, seed=seed)
    vectors, are_documents = _vectors_of(model, documents)
    return compress_vectors(vectors, size=limit, are_documents=are_documents, seed=seed)
