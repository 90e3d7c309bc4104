"""Treating new text as the training text was treated."""

import copy
import dataclasses
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.tables import is_table_object
from wordkin.corpus.tokenizers import Splitter, Tokenizer, read_stopwords, read_user_dict
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.models.state import ModelState
from wordkin.vectors import KeyedVectors

_LOW_COVERAGE = 0.8
_TOKENIZER_ADVICE = (
    "If the texts are raw and the model's corpus was split beforehand, add --tokenizer words "
    "or --tokenizer chinese (tokenizer= in Python)."
)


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


def text_model(source: ModelState | KeyedVectors, tokenizer: str | Splitter | None) -> ModelState:
    """What embeds texts as `source` does, or with another tokenizer. `source` is not changed."""
    if isinstance(source, ModelState):
        model = copy.copy(source)
    elif isinstance(source, KeyedVectors):
        model = ModelState(Settings())
        model.wv, model.tokenizer = source, source.tokenizer
    else:
        raise SettingsError(f"expected a wordkin Word2Vec or KeyedVectors, not {source!r:.60}")
    # Naming the model's own tokenizer must not lose its user dictionary.
    if tokenizer is not None and tokenizer != getattr(model.tokenizer, "name", None):
        model.tokenizer, _ = make_tokenizer(tokenizer, (), ())
    return model


class Embedded(NamedTuple):
    means: Floats
    tokens: int
    known_tokens: int
    unknown_texts: int  # those with no known word, whose mean is zero

    def check_coverage(self, chose_tokenizer: bool) -> None:
        """For vectors learned elsewhere, whose corpus may have been split another way."""
        advice = "" if chose_tokenizer else f" {_TOKENIZER_ADVICE}"
        if not self.known_tokens:
            raise CorpusError(f"the model knows no word of these texts.{advice}")
        if (coverage := self.known_tokens / self.tokens) < _LOW_COVERAGE:
            warn(f"the model knows only {coverage:.0%} of the texts' tokens.{advice}")

    def warn_of_unknown_texts(self) -> None:
        if self.unknown_texts:
            share = f"{self.unknown_texts:,} of {len(self.means):,}"
            warn(f"{share} texts have no known word, and get a zero vector")


def mean_vectors(model: ModelState, texts: Iterable[str | Sequence[Key]]) -> Embedded:
    if is_table_object(texts):
        raise CorpusError("cannot embed a whole table: pass its column of texts")
    vectors, means = model.wv.peek_vectors(), []
    seen = known = unknown_texts = 0
    for text in texts:
        tokens = _tokens_of(model, text)
        rows = model._known_rows(tokens)
        seen += len(tokens)
        known += len(rows)
        unknown_texts += not rows
        means.append(vectors[rows].sum(axis=0, dtype=np.float32) / max(len(rows), 1))
    matrix = np.array(means, np.float32).reshape(len(means), model.wv.vector_size)
    return Embedded(matrix, seen, known, unknown_texts)


def embed_texts(model: ModelState, texts: Iterable[str | Sequence[Key]]) -> Floats:
    embedded = mean_vectors(model, texts)
    embedded.warn_of_unknown_texts()
    return embedded.means
