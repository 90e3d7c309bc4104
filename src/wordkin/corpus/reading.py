"""Any source in, one counted corpus out."""

import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from wordkin.core.types import PathLike
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.lexicon import BATCH, END, KeyLexicon
from wordkin.corpus.sentences import Text8Corpus, plain_files
from wordkin.corpus.tables import TableColumn, is_table_object, looks_like_rows, looks_like_table
from wordkin.corpus.text import BLOCK, read_blocks, read_lines, text_files
from wordkin.corpus.text_lexicon import Scanned, TextLexicon, scan
from wordkin.corpus.tokenizers import Splitter, Tokenizer, looks_unsegmented
from wordkin.errors import CorpusError, SettingsError, warn

_TABLE_ADVICE = (
    "Name its text with --column, or an event log's columns with --item and "
    "--group-by (in Python, pass TableColumn(...) or EventLog(...) as the sentences)."
)
_NOTHING = object()


@dataclass(frozen=True)
class Reader:
    tokenizer: Splitter | None = None  # None: files are split at whitespace, and strings refused
    encoding: str = "utf-8"
    workers: int = 1
    max_tokens: int | None = None
    takes_tokens: bool = False  # lists pass the tokenizer by, as tokenized already

    def read(self, sentences: Any = None, corpus_file: Any = None) -> CountedCorpus:
        if (sentences is None) == (corpus_file is None):
            raise SettingsError("give either sentences or corpus_file, and not both")
        if corpus_file is not None:
            named = text_files(corpus_file)
            for file in filter(looks_like_table, named):
                raise CorpusError(f"{file} is a table. {_TABLE_ADVICE} If it is text, rename it.")
            return self.read_files(named, self.encoding)
        if (files := plain_files(sentences)) is not None:
            encoding = sentences.encoding or self.encoding
            return self.read_files(files, encoding, type(sentences) is not Text8Corpus)
        return self._read_iterable(sentences)

    def read_files(
        self, files: Iterable[PathLike | IO[bytes]], encoding: str, has_lines: bool = True
    ) -> CountedCorpus:
        tokenizer = self.tokenizer or Tokenizer()
        if not isinstance(tokenizer, Tokenizer):
            lines = (line for file in files for line in read_lines(file, encoding))
            return self._count_sequences(map(tokenizer, lines))
        blocks = (block for file in files for block in read_blocks(file, encoding, tokenizer))
        if not has_lines:
            blocks = (block.replace("\n", " ") for block in blocks)
        return self._count_text(_warning_of_tables(blocks), tokenizer)

    def _read_iterable(self, sentences: Any) -> CountedCorpus:
        if isinstance(sentences, str | bytes | os.PathLike):
            raise CorpusError(
                "the corpus is a single string or path: pass a file as corpus_file=, "
                "or sentences as lists of tokens"
            )
        if is_table_object(sentences):
            raise CorpusError(f"this {type(sentences).__name__} is a table. {_TABLE_ADVICE}")
        try:
            iterator = iter(sentences)
        except TypeError as error:
            if hasattr(sentences, "__iter__"):
                raise
            raise CorpusError(f"cannot iterate over the corpus {sentences!r:.60}") from error
        first = next(iterator, _NOTHING)
        # Some corpora are their own iterators and rewind in __iter__, so that is called only once.
        rest = _drain(iterator)
        items = itertools.chain(() if first is _NOTHING else [first], rest)

        tokenizer = self.tokenizer
        if isinstance(first, str) and isinstance(sentences, TableColumn):
            tokenizer = tokenizer or Tokenizer()
        takes_tokens = self.takes_tokens or tokenizer is None or _only_splits(tokenizer)
        if tokenizer is None or (takes_tokens and not isinstance(first, str)):
            return self._count_sequences(items)
        if isinstance(tokenizer, Tokenizer):
            return self._count_text(_text_blocks(_texts(items)), tokenizer)
        return self._count_sequences(map(tokenizer, _texts(items)))

    def _count_sequences(self, sentences: Iterable[Any]) -> CountedCorpus:
        corpus = CountedCorpus(_token_blocks(sentences), KeyLexicon, self.max_tokens)
        corpus.sentences = corpus.breaks  # gensim counts empty lists, though not empty lines
        return corpus

    def _count_text(self, blocks: Iterable[str], tokenizer: Tokenizer) -> CountedCorpus:
        return CountedCorpus(self._scanned(blocks, tokenizer), TextLexicon, self.max_tokens)

    def _scanned(self, blocks: Iterable[str], tokenizer: Tokenizer) -> Iterator[Scanned]:
        """Tokenize a few blocks ahead on other threads, while the caller numbers the tokens."""
        needs_advice = tokenizer.name != "chinese"
        ahead: deque[Future[Scanned]] = deque()
        with ThreadPoolExecutor(self.workers) as pool:
            for block in blocks:
                if needs_advice and looks_unsegmented(block[:2000]):
                    needs_advice = False
                    warn(
                        "this looks like Chinese with no spaces between its words: add "
                        '--tokenizer chinese (tokenizer="chinese" in Python)'
                    )
                ahead.append(pool.submit(lambda text: scan(tokenizer.separate(text)), block))
                if len(ahead) > self.workers:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()


def _only_splits(tokenizer: Splitter) -> bool:
    return isinstance(tokenizer, Tokenizer) and tokenizer.name == "whitespace"


def _warning_of_tables(blocks: Iterator[str]) -> Iterator[str]:
    first = next(blocks, "")
    if looks_like_rows(first[:100_000]):
        warn(f"the text looks like a table, and is trained as prose. {_TABLE_ADVICE}")
    yield first
    yield from blocks


def _drain(iterator: Iterator[Any]) -> Iterator[Any]:
    while (item := next(iterator, _NOTHING)) is not _NOTHING:
        yield item


def _texts(items: Iterable[Any]) -> Iterator[str]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, str):
            raise CorpusError(
                f"sentence {number} is a {type(item).__name__}, but a tokenizer takes strings: "
                "pass raw texts, or leave the tokenizer out"
            )
        yield item


def _text_blocks(texts: Iterable[str]) -> Iterator[str]:
    block, size = [], 0
    for text in texts:
        block.append(text.replace("\n", " "))
        size += len(text) + 1
        if size >= BLOCK:
            yield "\n".join([*block, ""])
            block, size = [], 0
    yield "\n".join([*block, ""])


def _token_blocks(sentences: Iterable[Any]) -> Iterator[list[Any]]:
    block: list[Any] = []
    for number, sentence in enumerate(sentences, 1):
        block += sentence if type(sentence) is list else _tokens_of(sentence, number)
        block.append(END)
        if len(block) >= BATCH:
            yield block
            block = []
    yield block


def _tokens_of(sentence: Any, number: int) -> Iterable[Any]:
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return sentence.tolist()
    if isinstance(sentence, str | bytes):
        raise CorpusError(
            f"sentence {number} is a string, {sentence!r:.60}, and would be read letter by letter. "
            'Pass lists of tokens, or name a tokenizer, as in tokenizer="words".'
        )
    if not isinstance(sentence, Iterable):
        raise CorpusError(f"sentence {number} is {sentence!r:.60}, not a list of tokens")
    return list(sentence)
