"""Texts as the means of their words' vectors."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordkin.core.batches import map_ahead
from wordkin.core.keys import refuse_missing
from wordkin.core.types import Floats, Ids
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.sources.labelled import batched
from wordkin.sources.tables.options import is_table_object
from wordkin.text.tokenizers import Splitter
from wordkin.vectors.known_phrases import with_known_phrases
from wordkin.vectors.store import VectorStore
from wordkin.vectors.text_rows import FoundRows, RowFinder, Text
from wordkin.vectors.weighting import Weighting

_LOW_COVERAGE = 0.8
_TEXTS_AT_ONCE = 4096
_LENGTH_AT_ONCE = 1 << 19  # in characters, or in the tokens of lists
_TOKENIZER_ADVICE = (
    'If the texts are raw and the model\'s corpus was split beforehand, add tokenizer="words" '
    'or tokenizer="chinese".'
)


def warn_of_unknown_texts(unknown: int, count: int) -> None:
    if unknown:
        warn(f"{unknown:,} of {count:,} texts have no known word, and get a zero vector")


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
        warn_of_unknown_texts(self.unknown_texts, len(self.means))


def with_tokenizer(pipeline: TextPipeline, tokenizer: str | Splitter | None) -> TextPipeline:
    # Naming the model's own tokenizer must not lose its user dictionary.
    if tokenizer is None or tokenizer == getattr(pipeline.tokenizer, "name", None):
        return pipeline
    return replace(pipeline, tokenizer=TextPipeline.from_options(tokenizer).tokenizer)


def _copied(text: Any) -> Any:
    """A reader may fill the same list again for its next text."""
    if isinstance(text, (str, bytes)) or not isinstance(text, Iterable):
        return text
    return list(text)


class Embedder:
    """Make a new one after the vectors have changed."""

    def __init__(self, wv: VectorStore, pipeline: TextPipeline, *, weighted: bool = False) -> None:
        wv.check_trained()
        if wv.holds_compressed_documents():
            raise SettingsError(
                "these vectors are of documents, and have no words to embed a text with. Only the "
                "whole model can infer a vector for a new text."
            )
        self.wv = wv
        self._finder = RowFinder(wv, with_known_phrases(pipeline, wv))
        self._weighting = Weighting.of(wv) if weighted else None

    def _table_for(self, found: FoundRows) -> tuple[Floats, Ids]:
        """A matrix that holds the vectors of these words, and each word's row in it."""
        matrix = self.wv.peek_vectors()
        is_plain = isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous
        if is_plain and matrix.dtype == np.float32 and found.rows.max(initial=-1) < len(matrix):
            return matrix, found.rows
        size = len(self.wv)
        distinct, places = np.unique(found.rows, return_inverse=True)
        table = np.asarray(matrix[distinct[distinct < size]], np.float32)
        if unseen := [found.unseen[row - size] for row in distinct[len(table) :].tolist()]:
            table = np.concatenate([table, self.wv.infer_vectors(unseen)], dtype=np.float32)
        return table, places.astype(np.int32)

    def _means(self, found: FoundRows) -> Embedded:
        sizes = np.diff(found.starts)
        is_known = found.rows < len(self.wv)
        weights = np.ones(len(found.rows), np.float32)
        if self._weighting is not None:  # an unseen word is rare, and keeps the weight 1
            weights[is_known] = self._weighting.weights[found.rows[is_known]]
        table, rows = self._table_for(found)
        starts = found.starts.astype(rows.dtype)  # or SciPy would widen the rows to match
        means = csr_array((weights, rows, starts), shape=(len(sizes), len(table))) @ table
        means /= np.maximum(sizes, 1).astype(np.float32)[:, None]
        if self._weighting is not None:
            means = self._weighting.without_direction(means)
        known_tokens = int(np.count_nonzero(is_known))
        return Embedded(
            means=means,
            tokens=found.tokens,
            known_tokens=known_tokens,
            unknown_texts=int(np.count_nonzero(sizes == 0)),
            unseen_tokens=len(found.rows) - known_tokens,
        )

    def stream(self, texts: Iterable[Text]) -> Iterator[Embedded]:
        """A batch at a time, in bounded memory."""
        if is_table_object(texts):
            raise CorpusError("cannot embed a whole table: pass its column of texts")
        if isinstance(texts, bytes | Mapping) or not isinstance(texts, Iterable):
            raise CorpusError(f"cannot embed {texts!r:.60}: pass a string, or a list of texts")
        refuse_missing(texts)
        batches = batched(map(_copied, texts), most_texts=_TEXTS_AT_ONCE, full_size=_LENGTH_AT_ONCE)
        return map_ahead(self._means, self._finder.find(batches))

    def mean_vectors(self, texts: Iterable[Text]) -> Embedded:
        parts = self.stream(texts)
        means = np.empty((length_hint(texts), self.wv.vector_size), np.float32)
        count = tokens = known_tokens = unknown_texts = unseen_tokens = 0
        for part in parts:
            stop = count + len(part.means)
            if stop > len(means):
                means.resize((2 * stop, means.shape[1]), refcheck=False)
            means[count:stop] = part.means
            count = stop
            tokens += part.tokens
            known_tokens += part.known_tokens
            unknown_texts += part.unknown_texts
            unseen_tokens += part.unseen_tokens
        means.resize((count, means.shape[1]), refcheck=False)
        return Embedded(means, tokens, known_tokens, unknown_texts, unseen_tokens)

    def embed(self, texts: str | Iterable[Text]) -> Floats:
        """A row for each text, or one vector for one string."""
        embedded = self.mean_vectors([texts] if isinstance(texts, str) else texts)
        embedded.warn_of_unknown_texts()
        return embedded.means[0] if isinstance(texts, str) else embedded.means
