"""Finding the rows of many texts' words, with the work on each distinct token done once."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Counts, Ids, Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.raw_text import TextReader
from wordkin.vectors.store import VectorStore
from wordkin.vectors.token_cache import MISSED, TokenBlock, TokenCache

Text = str | Sequence[Key]

_UNKNOWN, _NO_WORD = -1, -2  # in the place of a row; a stop word is no word
_LONG_BLOCK = 20_000  # characters, which repay the arrays of a `TokenCache`
_ROW_BYTES = 4
_REMEMBERED_TOKENS = 500_000


class FoundRows(NamedTuple):
    """The words that have a vector, text after text."""

    rows: Ids  # from `len(wv)` on, they stand for the unseen words
    starts: Counts  # of each text in `rows`, and then the end
    unseen: list[str]  # words that have a vector from their n-grams alone
    tokens: int  # with the unknown ones


class _Memo(dict[Any, bytes]):
    """Each token's rows as bytes, so that one `join` lists a text's, however many a token has."""

    def __init__(self, rows_of: Callable[[Any], bytes]) -> None:
        self._rows_of = rows_of

    def __missing__(self, token: Any) -> bytes:
        rows = self[token] = self._rows_of(token)
        return rows


def _packed(rows: list[int]) -> bytes:
    return array("i", rows).tobytes()


def _unpacked(packed: list[bytes]) -> tuple[Ids, Counts]:
    """All the rows, and how many each item has."""
    sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // _ROW_BYTES
    return np.frombuffer(b"".join(packed), np.int32), sizes


class RowFinder:
    """Make a new one after the vocabulary has changed."""

    def __init__(self, wv: VectorStore, pipeline: TextPipeline) -> None:
        self._wv = wv
        self._pipeline = pipeline
        self._reader = TextReader(wv, pipeline)
        # Phrases depend on a token's neighbours, and a user's tokenizer must see each text apart.
        is_builtin = type(pipeline.tokenizer) is Tokenizer
        splits_at_spaces = pipeline.tokenizer is None and not pipeline.lost_tokenizer
        self._reads_blocks = pipeline.phrases is None and (is_builtin or splits_at_spaces)
        self._forget()

    def _forget(self) -> None:
        self._words = _Memo(lambda word: _packed([self._row_of_word(word)]))
        self._tokens = _Memo(
            lambda token: _packed([*map(self._row_of_word, self._reader.words_for(token))])
        )
        self._token_cache: TokenCache | None = None
        self._unseen: list[str] = []

    def _row_of_word(self, word: Any) -> int:
        row = self._wv.find_row(word, by_number=False)
        if row is not None:
            return row
        if not self._wv.has_trained_ngram(word):
            return _UNKNOWN
        self._unseen.append(word)
        return len(self._wv) + len(self._unseen) - 1

    def _single_row(self, token: str) -> int:
        """`MISSED` for a token that stands for several words."""
        words = self._reader.words_for(token)
        if len(words) == 1:
            return self._row_of_word(words[0])
        return MISSED if words else _NO_WORD

    def _single_rows(self, tokens: list[str]) -> Ids:
        """Most tokens are known as they stand, and need no call of their own."""
        known = map(self._wv.key_to_index.get, tokens, repeat(MISSED))
        rows = np.fromiter(known, np.int32, len(tokens))
        if stopwords := self._reader.stopwords:
            rows[[token in stopwords for token in tokens]] = _NO_WORD
        others = np.flatnonzero(rows == MISSED)
        rows[others] = [self._single_row(tokens[at]) for at in others.tolist()]
        return rows

    def _rows_in_block(self, block: TokenBlock) -> tuple[Ids, Counts]:
        self._token_cache = self._token_cache or TokenCache(self._single_rows)
        rows = self._token_cache.look_up(block)
        missed = np.flatnonzero(rows == MISSED)
        found, sizes = _unpacked([*map(self._tokens.__getitem__, block.tokens(missed))])
        rows[missed] = _NO_WORD
        places = np.repeat(missed, sizes)
        starts = block.line_starts + np.searchsorted(places, block.line_starts)
        return np.insert(rows, places, found), starts

    def _rows_in_texts(self, texts: list[Any]) -> tuple[Ids, Counts]:
        look_up = self._words.__getitem__
        rows, sizes = _unpacked([b"".join(map(look_up, self._reader.tokens(t))) for t in texts])
        return rows, np.append(0, np.cumsum(sizes))

    def _as_block(self, texts: list[Any]) -> TokenBlock | list[Any]:
        """The texts stay as they are if they are short, or cannot be read as one."""
        if not self._reads_blocks or not all(map(isinstance, texts, repeat(str))):
            return texts
        text = "\n".join([text.replace("\n", " ") for text in texts])
        if len(text) < _LONG_BLOCK:
            return texts
        tokenizer = self._pipeline.tokenizer
        return TokenBlock.of(tokenizer.separate(text) if isinstance(tokenizer, Tokenizer) else text)

    def find(self, batches: Iterable[list[Any]]) -> Iterator[FoundRows]:
        for batch in map_ahead(self._as_block, batches):
            if len(self._tokens) + len(self._words) + len(self._unseen) > _REMEMBERED_TOKENS:
                self._forget()
            if isinstance(batch, TokenBlock):
                rows, starts = self._rows_in_block(batch)
            else:
                rows, starts = self._rows_in_texts(batch)
            lacking = np.flatnonzero(rows < 0)
            yield FoundRows(
                rows=np.delete(rows, lacking),
                starts=starts - np.searchsorted(lacking, starts),
                unseen=self._unseen,
                tokens=len(rows) - int(np.count_nonzero(rows[lacking] == _NO_WORD)),
            )
