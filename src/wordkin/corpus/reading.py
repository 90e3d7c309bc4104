"""Any source in, one counted corpus out."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from wordkin.core.batches import batches, map_ahead, peek
from wordkin.core.keys import is_missing, refuse_missing
from wordkin.core.types import PathLike
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.lexicon import BATCH, END, KeyLexicon, NumberedLexicon
from wordkin.corpus.summary import warn_of_whole_sentences
from wordkin.corpus.text_lexicon import Strings, TextLexicon
from wordkin.errors import CorpusError, warn
from wordkin.sources.numbered import Numbered
from wordkin.sources.sentences import Text8Corpus, plain_files
from wordkin.sources.source import Iterated, Source, TextFiles
from wordkin.sources.tables import TableColumn, is_table_object, looks_like_rows, looks_like_table
from wordkin.text.lines import BLOCK, advising, read_blocks, read_lines, text_files
from wordkin.text.tokenizers import Splitter, Tokenizer, looks_unsegmented

_TABLE_ADVICE = "Pass it as a TableColumn, an EventLog, Baskets or RandomWalks."
# So much of a corpus's start is looked at for signs that it is being misread.
_WATCHED_TOKENS = 20_000
_WATCHED_CHARACTERS = 100_000


@dataclass(frozen=True)
class Reader:
    tokenizer: Splitter | None = None  # None: files are split at whitespace, and strings refused
    encoding: str = "utf-8"
    workers: int = 1
    max_tokens: int | None = None
    takes_tokens: bool = False  # a sentence that is a list is taken as tokenized already

    @property
    def _splits_by_default(self) -> bool:
        """Whether text is split at spaces only because nothing else was said."""
        return self.tokenizer is None and not self.takes_tokens

    def read(self, source: Source) -> CountedCorpus:
        if isinstance(source, TextFiles):
            files = text_files(source.paths)
            for file in files:
                if looks_like_table(file):
                    raise CorpusError(
                        f"{file} is a table. {_TABLE_ADVICE} If it is text, rename it."
                    )
            return self.read_files(files, self.encoding)
        if isinstance(source, Numbered):
            lexicon = partial(NumberedLexicon, source.keys)
            return CountedCorpus(source.id_blocks(self.workers), lexicon, None)
        if isinstance(source, Iterated):
            its_files = plain_files(source.items)
            if its_files is not None:
                return self.read_files(
                    its_files,
                    encoding=source.items.encoding or self.encoding,
                    has_lines=type(source.items) is not Text8Corpus,
                )
            _check_iterable(source.items)
        return self._read_iterable(source)

    def read_files(
        self, files: Iterable[PathLike | IO[bytes]], encoding: str, has_lines: bool = True
    ) -> CountedCorpus:
        tokenizer = self.tokenizer or Tokenizer()
        if not isinstance(tokenizer, Tokenizer):  # a function, which is called for each line
            lines = (line for file in files for line in read_lines(file, encoding))
            return self._count_sequences(map(tokenizer, lines))
        blocks = read_blocks(files, encoding, tokenizer)
        if not has_lines:
            blocks = (block.replace("\n", " ") for block in blocks)
        head, blocks = peek(blocks)
        if looks_like_rows("".join(head)[:_WATCHED_CHARACTERS]):
            if self._splits_by_default:
                raise CorpusError(
                    f"the text looks like a table. {_TABLE_ADVICE} If it is prose, say so with "
                    'tokenizer="whitespace".'
                )
            warn(f"the text looks like a table, and is trained as prose. {_TABLE_ADVICE}")
        return self._count_text(blocks, tokenizer)

    def _read_iterable(self, source: Source) -> CountedCorpus:
        if isinstance(source, TableColumn) and source.may_mix_lists_and_texts:
            split = self.tokenizer or str.split
            return self._count_sequences(
                split(cell) if isinstance(cell, str) else cell for cell in source
            )
        head, items = peek(source)
        are_strings = bool(head) and isinstance(head[0], str)
        tokenizer = self.tokenizer
        if tokenizer is None and are_strings and source.holds_text:
            tokenizer = Tokenizer()
        only_splits = isinstance(tokenizer, Tokenizer) and tokenizer.name == "whitespace"
        accepts_lists = self.takes_tokens or only_splits
        if tokenizer is None or (accepts_lists and not are_strings):
            are_words = not source.holds_ids and not self.takes_tokens
            return self._count_sequences(items, are_words=are_words)
        if isinstance(tokenizer, Tokenizer):
            return self._count_text(_text_blocks(_texts(items)), tokenizer)
        return self._count_sequences(map(tokenizer, _texts(items)))

    def _count_sequences(self, sentences: Iterable[Any], are_words: bool = False) -> CountedCorpus:
        """With `are_words`, it warns if the tokens look like whole sentences."""
        batched = batches(sentences, size=BATCH, mark=END, tokens_of=_tokens_of)
        head, blocks = peek(batch.words for batch in batched)
        if head and are_words:
            warn_of_whole_sentences(head[0][:_WATCHED_TOKENS])
        del head  # so that the first block is freed once it is counted
        corpus = CountedCorpus(blocks, KeyLexicon, self.max_tokens)
        corpus.sentences = corpus.breaks  # gensim counts empty lists, though not empty lines
        return corpus

    def _count_text(self, blocks: Iterator[str], tokenizer: Tokenizer) -> CountedCorpus:
        if self._splits_by_default:
            head, blocks = peek(blocks)
            refuse_unsegmented("".join(head))
        scanned = map_ahead(
            lambda block: Strings.of_text(tokenizer.separate(block)).packed(),
            advising(blocks, tokenizer),
            self.workers,
        )
        return CountedCorpus(scanned, TextLexicon, self.max_tokens)


def _check_iterable(sentences: Any) -> None:
    if isinstance(sentences, str | bytes | os.PathLike):
        raise CorpusError(
            "the corpus is a single string or path: pass a file as corpus_file=, "
            "or sentences as lists of tokens"
        )
    if is_table_object(sentences):
        raise CorpusError(f"this {type(sentences).__name__} is a table. {_TABLE_ADVICE}")
    if not hasattr(sentences, "__iter__") and not np.iterable(sentences):
        raise CorpusError(f"cannot iterate over the corpus {sentences!r:.60}")
    refuse_missing(sentences)


def refuse_unsegmented(text: str) -> None:
    """Split at spaces, each clause would be a word of its own."""
    if looks_unsegmented(text[:_WATCHED_CHARACTERS]):
        raise CorpusError(
            'this is Chinese with no spaces between its words: add tokenizer="chinese". If the '
            'spaces are right, as between long names, say so with tokenizer="whitespace".'
        )


def _refuse_if_missing(sentence: Any, name: str) -> None:
    if is_missing(sentence):
        raise CorpusError(f"{name} is missing ({sentence!r}): drop such rows, as with dropna()")


def _texts(items: Iterable[Any]) -> Iterator[str]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, str):
            _refuse_if_missing(item, f"sentence {number}")
            raise CorpusError(
                f"sentence {number} is a {type(item).__name__}, but a tokenizer takes strings: "
                "pass raw texts, or leave the tokenizer out"
            )
        yield item


def _text_blocks(texts: Iterable[str]) -> Iterator[str]:
    """The texts in blocks, one text a line."""
    block, size = [], 0
    for text in texts:
        block.append(text.replace("\n", " "))
        size += len(text) + 1
        if size >= BLOCK:
            yield "\n".join([*block, ""])
            block, size = [], 0
    yield "\n".join([*block, ""])


def _tokens_of(sentence: Any, name: str) -> Iterable[Any]:
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return sentence.tolist()
    if isinstance(sentence, str | bytes):
        raise CorpusError(
            f"{name} is a string, {sentence!r:.60}, and would be read letter by letter. "
            'Pass lists of tokens, or name a tokenizer, as in tokenizer="words".'
        )
    _refuse_if_missing(sentence, name)
    if not isinstance(sentence, Iterable):
        raise CorpusError(f"{name} is {sentence!r:.60}, not a list of tokens")
    return sentence
