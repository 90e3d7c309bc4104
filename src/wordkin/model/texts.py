"""Treating new text as the training text was treated."""

import dataclasses
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from wordkin.corpus.lexicon import Key
from wordkin.corpus.tables import is_table_object
from wordkin.corpus.tokenizers import Splitter, Tokenizer, read_stopwords, read_user_dict
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.files import PathLike
from wordkin.model.state import ModelState
from wordkin.weights import Floats


def make_tokenizer(
    given: str | Splitter | None,
    stopwords: Collection[str] | PathLike,
    user_dict: Collection[Any] | PathLike,
) -> tuple[Splitter | None, Tokenizer]:
    """What splits raw text, and the part of it that can be stored, with the stop words."""
    if not (given is None or isinstance(given, str) or callable(given)):
        raise SettingsError(f"tokenizer must be a name or a function, not {given!r}")
    if isinstance(stopwords, str | os.PathLike):
        stopwords = read_stopwords(stopwords)
    if isinstance(user_dict, str | os.PathLike):
        user_dict = read_user_dict(user_dict)
    base = given if isinstance(given, Tokenizer) else Tokenizer()
    added = Tokenizer(given if isinstance(given, str) else base.name, stopwords, user_dict)  # type: ignore[arg-type]
    stored = dataclasses.replace(
        added,
        stopwords=base.stopwords | added.stopwords,
        user_dict=base.user_dict + added.user_dict,
    )
    if stored.name == "words":
        pieces = {word: stored.separate(word).split() for word in sorted(stored.stopwords)}
        if unmatched := [word for word, parts in pieces.items() if parts not in ([], [word])]:
            warn(
                f"these stop words are not single tokens, so they drop nothing: {unmatched!r:.200}"
            )
    return (stored if isinstance(given, str | Tokenizer) else given), stored


def _tokens_of(model: ModelState, text: str | Sequence[Key]) -> list[Any]:
    if isinstance(text, str):
        model._check_tokenizer()
        tokens: Any = (model.tokenizer or str.split)(text)
    elif isinstance(text, Iterable) and not isinstance(text, bytes):
        tokens = text
    else:
        raise CorpusError(f"cannot embed {text!r:.60}: a text is a string or a list of tokens")
    stopwords = model._stopwords()
    kept = [token for token in tokens if token not in stopwords]
    return kept if model.phrases is None else list(model.phrases[kept])


def embed_texts(model: ModelState, texts: Iterable[str | Sequence[Key]]) -> Floats:
    if is_table_object(texts):
        raise CorpusError("cannot embed a whole table: pass its column of texts")
    vectors, means, unknown = model.wv._vectors, [], 0
    for text in texts:
        rows = model._known_rows(_tokens_of(model, text))
        unknown += not rows
        means.append(vectors[rows].sum(axis=0, dtype=np.float32) / max(len(rows), 1))
    if unknown:
        warn(f"{unknown:,} of {len(means):,} texts have no known word, and get a zero vector")
    return np.array(means, np.float32).reshape(len(means), model.wv.vector_size)
