"""Texts as the means of their words' vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.keys import refuse_missing
from wordkin.core.types import Floats, Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.models.raw_text import TextReader
from wordkin.models.state import ModelState
from wordkin.sources.tables import is_table_object
from wordkin.text.tokenizers import Splitter
from wordkin.vectors import KeyedVectors

_LOW_COVERAGE = 0.8
_TEXTS_AT_ONCE = 256
_TOKENIZER_ADVICE = (
    "If the texts are raw and the model's corpus was split beforehand, add --tokenizer words "
    "or --tokenizer chinese (tokenizer= in Python)."
)


def listed_words(words: Iterable[Any]) -> list[Any]:
    if isinstance(words, str):
        raise CorpusError(f"{words!r:.60} is a string: pass a list of tokens")
    return list(words)


def known_rows(wv: KeyedVectors, words: Iterable[Any]) -> list[int]:
    """The rows of those that have one. An integer is never taken for a row's number."""
    rows = (wv.find_row(word, by_number=False) for word in listed_words(words))
    return [row for row in rows if row is not None]


class Text(NamedTuple):
    vectors: Floats  # of its known words, and then of the unseen ones that subwords tell of
    tokens: int
    unseen: int


def _vectors_in(wv: KeyedVectors, texts: Iterable[Iterable[Any]]) -> Iterator[Text]:
    """The unseen words of many texts are composed together, which is much faster."""
    matrix, rest, has_trained_ngram = (
        wv.peek_vectors(),
        map(listed_words, texts),
        cache(wv.has_trained_ngram),
    )
    while some := list(islice(rest, _TEXTS_AT_ONCE)):
        unseen: dict[str, int] = {}
        found = []
        for words in some:
            rows = [wv.find_row(word, by_number=False) for word in words]
            others = (
                w
                for w, row in zip(words, rows, strict=True)
                if row is None and has_trained_ngram(w)
            )
            places = [unseen.setdefault(word, len(unseen)) for word in others]
            found.append(([row for row in rows if row is not None], places, len(words)))
        inferred = wv.infer_vectors(list(unseen))
        for known, places, tokens in found:
            vectors = np.concatenate([matrix[known], inferred[places]]) if places else matrix[known]
            yield Text(vectors, tokens, len(places))


class Embedded(NamedTuple):
    means: Floats
    tokens: int
    known_tokens: int
    unknown_texts: int  # those with no known word, whose mean is zero
    unseen_tokens: int  # that are not known, but have a vector from their n-grams

    def check_coverage(self, chose_tokenizer: bool) -> None:
        """For vectors learned elsewhere, whose corpus may have been split another way."""
        advice = "" if chose_tokenizer else f" {_TOKENIZER_ADVICE}"
        if not self.known_tokens + self.unseen_tokens:
            raise CorpusError(f"the model knows no word of these texts.{advice}")
        if (coverage := self.known_tokens / self.tokens) < _LOW_COVERAGE:
            share = self.unseen_tokens / self.tokens
            unseen = f", and makes vectors for another {share:.0%} from n-grams" if share else ""
            warn(f"the model knows only {coverage:.0%} of the texts' tokens{unseen}.{advice}")

    def warn_of_unknown_texts(self) -> None:
        if self.unknown_texts:
            share = f"{self.unknown_texts:,} of {len(self.means):,}"
            warn(f"{share} texts have no known word, and get a zero vector")


class Embedder(NamedTuple):
    wv: KeyedVectors
    pipeline: TextPipeline

    @classmethod
    def of(cls, source: Any, tokenizer: str | Splitter | None = None) -> "Embedder":
        """What embeds texts as a model or its vectors do, or with another tokenizer."""
        if isinstance(source, ModelState):
            wv, pipeline = source.wv, source.text_pipeline
        elif isinstance(source, KeyedVectors):
            wv, pipeline = source, TextPipeline(source.tokenizer, source.tokenizer)
        else:
            raise SettingsError(f"expected a wordkin Word2Vec or KeyedVectors, not {source!r:.60}")
        # Naming the model's own tokenizer must not lose its user dictionary.
        if tokenizer is not None and tokenizer != getattr(pipeline.tokenizer, "name", None):
            pipeline = replace(pipeline, tokenizer=TextPipeline.from_options(tokenizer).tokenizer)
        return cls(wv, pipeline)

    def mean_vectors(self, texts: Iterable[str | Sequence[Key]]) -> Embedded:
        if is_table_object(texts):
            raise CorpusError("cannot embed a whole table: pass its column of texts")
        refuse_missing(texts)
        self.wv.check_trained()
        means, counts = [], np.zeros(4, int)
        reader = TextReader(self.wv, self.pipeline)
        for vectors, tokens, unseen in _vectors_in(self.wv, map(reader.tokens, texts)):
            counts += tokens, len(vectors) - unseen, not len(vectors), unseen
            means.append(vectors.sum(axis=0, dtype=np.float32) / max(len(vectors), 1))
        matrix = np.array(means, np.float32).reshape(len(means), self.wv.vector_size)
        return Embedded(matrix, *counts.tolist())

    def embed(self, texts: Iterable[str | Sequence[Key]]) -> Floats:
        embedded = self.mean_vectors(texts)
        embedded.warn_of_unknown_texts()
        return embedded.means
