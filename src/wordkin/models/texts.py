"""A model's view of a text: its known words' rows, and what embeds it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from wordkin.errors import CorpusError, SettingsError
from wordkin.models.state import ModelState
from wordkin.text.tokenizers import Splitter
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkin.vectors.embedding import Embedder


def listed_words(words: Iterable[Any]) -> list[Any]:
    if isinstance(words, str):
        raise CorpusError(f"{words!r:.60} is a string: pass a list of tokens")
    return list(words)


def known_rows(wv: KeyedVectors, words: Iterable[Any]) -> list[int]:
    """The rows of those that have one. An integer is never taken for a row's number."""
    rows = (wv.find_row(word, by_number=False) for word in listed_words(words))
    return [row for row in rows if row is not None]


def embedder_of(
    source: Any, tokenizer: str | Splitter | None = None, *, weighted: bool = False
) -> "Embedder":
    """What embeds texts as a model or its vectors do, or with another tokenizer."""
    from wordkin.vectors.embedding import Embedder, with_tokenizer  # SciPy is slow to import

    if isinstance(source, ModelState):  # only the model holds a tokenizer function
        wv, pipeline = source.wv, source.text_pipeline
    elif isinstance(source, KeyedVectors):  # split at spaces if need be: callers check the coverage
        wv, pipeline = source, replace(source.text_pipeline(), lost_tokenizer=False)
    else:
        raise SettingsError(f"expected a wordkin Word2Vec or KeyedVectors, not {source!r:.60}")
    return Embedder(wv, with_tokenizer(pipeline, tokenizer), weighted=weighted)
