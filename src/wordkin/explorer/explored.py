"""Opening a file for the page: its sets of vectors, and what else its kind of model can answer."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from wordkin.comparing.result import Comparison
from wordkin.errors import SettingsError
from wordkin.explorer import texts
from wordkin.explorer.answers import Explored, Json
from wordkin.explorer.changes import ExploredComparison
from wordkin.explorer.openings import TITLE_LENGTH, shortened
from wordkin.formats import native
from wordkin.formats.identify import identify
from wordkin.models import Doc2Vec, Word2Vec
from wordkin.models.classifier import TextClassifier
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.titles import TITLE, check_not_shifted, titles_of


class Opened(NamedTuple):
    main: Explored
    documents: Explored | None = None  # they may be the main ones too
    answer_text: Callable[[str, int], Json] | None = None
    comparison: ExploredComparison | None = None


class Names(NamedTuple):
    """Titles and texts that the user gave for this run. The file stays as it is."""

    titles: dict[str, str] | None = None
    # It takes the documents' vectors, and the options with which the model's table was read.
    openings_for: Callable[[KeyedVectors, dict[str, Any]], dict[str, str]] | None = None


_NO_NAMES = Names()


def _first(vectors: KeyedVectors, limit: int | None) -> KeyedVectors:
    if limit is not None and limit < len(vectors):
        vectors = copy.copy(vectors)
        vectors.keep_rows(np.arange(limit))
    return vectors


def _name(
    vectors: KeyedVectors, names: Names, *, table: dict[str, Any], are_tags: bool
) -> dict[str, str]:
    """Gives the keys their titles, or else the start of their texts. Returns the openings."""
    if names.titles is not None:
        if are_tags:
            check_not_shifted(names.titles, vectors.index_to_key)
        vectors.set_titles(names.titles)
    if names.openings_for is None:
        return {}
    openings = names.openings_for(vectors, table)
    titles = titles_of(vectors) or [""] * len(vectors)
    starts = (shortened(openings.get(str(key), ""), TITLE_LENGTH) for key in vectors.index_to_key)
    named = [title or start for title, start in zip(titles, starts, strict=True)]
    vectors.expandos[TITLE] = np.array(named, object)
    return openings


def _open_model(path: str, name: str, limit: int | None, names: Names) -> Opened:
    if native.fits_in_memory(path):
        model = Word2Vec.load(path)
    else:
        native.verify_archive(path)  # mapping a file does not check it
        model = Word2Vec.load(path, mmap="r")
    if not isinstance(model, Doc2Vec):
        if names.openings_for is not None:
            raise SettingsError(f"{path} has no documents, and so no texts to show")
        _name(model.wv, names, table={}, are_tags=False)
        return Opened(Explored(name, _first(model.wv, limit), model))
    openings = _name(model.dv, names, table=dict(model.table_options or {}), are_tags=True)
    tags = Explored(name, _first(model.dv, limit), model, are_tags=True, openings=openings)
    main = tags if model.wv.is_untrained else Explored(name, _first(model.wv, limit), model)
    return Opened(main, documents=tags, answer_text=partial(texts.nearest_documents, model, tags))


def _open_vectors(path: str, name: str, encoding: str, limit: int | None, names: Names) -> Opened:
    has_texts = names.openings_for is not None  # which are checked against all the keys
    rows = None if has_texts else limit
    vectors = load_vectors(path, encoding=encoding, limit=rows, lasting=True)
    are_tags = has_texts or vectors.holds_compressed_documents()
    openings = _name(vectors, names, table={}, are_tags=are_tags)
    return Opened(Explored(name, _first(vectors, limit), are_tags=are_tags, openings=openings))


def open_file(
    path: str, *, encoding: str = "utf-8", limit: int | None = None, names: Names = _NO_NAMES
) -> Opened:
    """A whole model or a comparison where the file holds one, and otherwise its vectors."""
    name, identity = PurePath(path).name, identify(path)
    if identity.kind in ("classifier", "comparison") and names != _NO_NAMES:
        raise SettingsError(f"{path} is a {identity.kind}, and so takes no titles or texts")
    if identity.kind == "comparison":
        comparison = ExploredComparison(name, Comparison.load(path))
        return Opened(main=comparison.vocabulary, comparison=comparison)
    with warnings.catch_warnings():
        # The page says so if a text is ever typed.
        warnings.filterwarnings("ignore", ".* was trained with a tokenizer function")
        if identity.kind == "classifier":
            classifier = TextClassifier.load(path)
            classifier.get_predictor()  # so that no request waits for a compilation
            words = Explored(name, _first(classifier.model_.wv, limit), classifier.model_)
            return Opened(main=words, answer_text=partial(texts.labels_of, classifier))
        if identity.is_native and identity.kind == "model":
            return _open_model(path, name, limit, names)
        return _open_vectors(path, name, encoding, limit, names)


def open_explored(path: str, *, encoding: str = "utf-8", limit: int | None = None) -> Explored:
    """The main vectors of a file."""
    return open_file(path, encoding=encoding, limit=limit).main
