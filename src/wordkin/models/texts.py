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
    'If the texts are raw and the model\'s corpus was split beforehand, add tokenizer="words" '
    'or tokenizer="chinese".'
)


def listed_words(words: Iterable[Any]) -> list[Any]:
    if isinstance(words, str):
        raise CorpusError(f"{words!r:.60} is a string: pass a list of tokens")
    return list(words)


def known_rows(wv: KeyedVectors, words: Iterable[Any]) -> list[int]:
    """The rows of those that have one. An integer is never taken for a row's number."""
    rows = (wv.find_row(word, by_number=False) for word in listed_words(words))
    return [row for row in rows if row is not None]


class _TextVectors(NamedTuple):
    vectors: Floats  # of a text's known words, and then of the unseen ones that n-grams give one
    tokens: int
    unseen: int  # how many of the vectors come from n-grams alone


def _vectors_in(wv: KeyedVectors, texts: Iterable[Iterable[Any]]) -> Iterator[_TextVectors]:
    """The unseen words of a batch of texts get their vectors together, which is much faster."""
    matrix = wv.peek_vectors()
    can_infer = cache(wv.has_trained_ngram)
    remaining = map(listed_words, texts)
    while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
        unseen: dict[str, int] = {}  # each unseen word, with its row in `inferred`
        looked_up = []
        for words in batch:
            known, inferred_rows = [], []
            for word in words:
                row = wv.find_row(word, by_number=False)
                if row is not None:
                    known.append(row)
                elif can_infer(word):
                    inferred_rows.append(unseen.setdefault(word, len(unseen)))
            looked_up.append((known, inferred_rows, len(words)))
        inferred = wv.infer_vectors(list(unseen))
        for known, inferred_rows, tokens in looked_up:
            vectors = matrix[known]
            if inferred_rows:
                vectors = np.concatenate([vectors, inferred[inferred_rows]])
            yield _TextVectors(vectors, tokens, unseen=len(inferred_rows))


class Embedded(NamedTuple):
    means: Floats
    tokens: int
    known_tokens: int
    unknown_texts: int  # those with no known word, whose mean is zero
    unseen_tokens: int  # that are not known, but have a vector from their n-grams

    def check_coverage(self, chose_tokenizer: bool) -> None:
        """For vectors learned elsewhere, whose corpus may have been split another way."""
        advice = "" if chose_tokenizer else f" {_TOKENIZER_ADVICE}"
        if self.known_tokens == 0 and self.unseen_tokens == 0:
            raise CorpusError(f"the model knows no word of these texts.{advice}")
        coverage = self.known_tokens / self.tokens
        if coverage < _LOW_COVERAGE:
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
            wv, pipeline = source, TextPipeline(source.tokenizer, stored=source.tokenizer)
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
        reader = TextReader(self.wv, self.pipeline)
        means = []
        tokens = known_tokens = unseen_tokens = unknown_texts = 0
        for text in _vectors_in(self.wv, map(reader.tokens, texts)):
            count = len(text.vectors)
            means.append(text.vectors.sum(axis=0, dtype=np.float32) / max(count, 1))
            tokens += text.tokens
            known_tokens += count - text.unseen
            unseen_tokens += text.unseen
            if count == 0:
                unknown_texts += 1
        return Embedded(
            means=np.array(means, np.float32).reshape(len(means), self.wv.vector_size),
            tokens=tokens,
            known_tokens=known_tokens,
            unknown_texts=unknown_texts,
            unseen_tokens=unseen_tokens,
        )

    def embed(self, texts: Iterable[str | Sequence[Key]]) -> Floats:
        embedded = self.mean_vectors(texts)
        embedded.warn_of_unknown_texts()
        return embedded.means
