"""Reading raw text for a model whose corpus may have been cleaned before it was trained."""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wordkin.core.types import Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.text.cleaning import normalize, separate_words
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.store import VectorStore

_SIGNS_OF_WORDS = "#@%&_"  # Unicode counts them as punctuation, but C# and @name need theirs
_SAMPLED_KEYS = 1000  # enough to tell whether a vocabulary has capitals
_REMEMBERED_TOKENS = 100_000
_SHOWN_WORDS = 10


class WordsUsed(NamedTuple):
    known: list[Any]
    unknown: list[Any]

    def __str__(self) -> str:
        summary = f"Used {len(self.known):,} of {len(self.known) + len(self.unknown):,} words"
        unknown = list(dict.fromkeys(self.unknown))
        shown = [f"{word!r:.40}" for word in unknown[:_SHOWN_WORDS]]
        if len(unknown) > _SHOWN_WORDS:
            shown.append("...")
        return f"{summary}; unknown: {', '.join(shown)}" if shown else summary


def _marks_in(characters: Iterable[str]) -> str:
    marks = {c for c in characters if unicodedata.category(c)[0] == "P"}
    return "".join(marks.difference(_SIGNS_OF_WORDS))


_ASCII_MARKS = _marks_in(string.punctuation)


def _without_outer_punctuation(token: str) -> str:
    if token.isascii():
        return token.strip(_ASCII_MARKS)
    return token.strip(_marks_in(token))


class TextReader:
    """Gives a text's tokens. Make a new one after the vocabulary has changed.

    In a string, an unknown token is tried again without its case and punctuation, so that
    "Paris?" finds "paris". A list of tokens is taken as it is.
    """

    def __init__(self, wv: VectorStore, pipeline: TextPipeline) -> None:
        self._wv = wv
        self._vocabulary = wv.key_to_index
        self._pipeline = pipeline
        self._stop_list = pipeline.stopwords
        self._respelt = lru_cache(_REMEMBERED_TOKENS)(self._respell)
        tokenizer = pipeline.tokenizer
        is_cleaned_as_in_training = (
            isinstance(tokenizer, Tokenizer)
            and tokenizer.name != "whitespace"
            and tokenizer == wv.tokenizer
        )
        self.stopwords = pipeline.stopwords  # with any that another tokenizer drops by itself
        if isinstance(tokenizer, Tokenizer) and tokenizer is not pipeline.stored:
            self.stopwords |= tokenizer.stopwords
        # An id with other case or punctuation is another id.
        self.tries_again = not (is_cleaned_as_in_training or wv.keys_are_ids)

    def tokens(self, text: str | Sequence[Key]) -> list[Any]:
        """After the model's tokenizer, stop words and phrases."""
        tokens = self._pipeline.tokens(text)
        if not (self.tries_again and isinstance(text, str)):
            return tokens
        respelt = []
        for token in tokens:
            if isinstance(token, str) and token not in self._vocabulary:
                respelt += self._respelt(token)
            else:
                respelt.append(token)
        # The new spellings may be stop words, or parts of phrases.
        return tokens if respelt == tokens else self._pipeline.tokens(respelt)

    def words_for(self, token: str) -> list[str]:
        """What `tokens` makes of one token of a string, if there are no phrases to join."""
        if token in self.stopwords:
            return []
        if not self.tries_again or token in self._vocabulary:
            return [token]
        words = self._respell(token)
        return [word for word in words if word not in self._stop_list] if self._stop_list else words

    def words_used(self, text: str | Sequence[Key]) -> WordsUsed:
        """The text's tokens that are in the vocabulary, and the others."""
        tokens = self.tokens(text)
        vocabulary = self._vocabulary
        known = [token for token in tokens if token in vocabulary]
        return WordsUsed(known, [token for token in tokens if token not in vocabulary])

    @cached_property
    def _has_capitals(self) -> bool:
        keys = "".join(map(str, self._wv.index_to_key[:_SAMPLED_KEYS]))
        return keys != keys.lower()

    def _known_spelling(self, word: str) -> str | None:
        lower = word.lower()
        normal = lower if word.isascii() else normalize(word)
        for spelling in word, lower, normal, word.capitalize():
            if spelling in self._vocabulary or spelling in self._stop_list:
                return spelling
        return None

    def _respell(self, token: str) -> list[str]:
        """The known word or words that an unknown token stands for, with the least change."""
        bare = _without_outer_punctuation(token)
        known = self._known_spelling(token) or (bare != token and self._known_spelling(bare))
        if known:
            return [known]
        if not (bare.isascii() and bare.isalnum()):  # which has no other parts
            parts = []
            for part in separate_words(bare).split():  # "oil-price" has two, and "OPEC's" one
                parts += [part] if self._known_spelling(part) else part.split("'")
            if any(map(self._known_spelling, parts)):
                return [self._known_spelling(part) or part for part in parts]
        # It stays unknown, but its n-grams, or a phrase that it is part of, may still be known.
        if not bare:
            return [token]
        return [bare if self._has_capitals else bare.lower()]
