"""gensim's corpus classes. Iterating gives lists of tokens; training reads their files directly."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError
from wordkin.storage.decoding import without_bom
from wordkin.text.lines import read_blocks, read_lines, text_files

# gensim cuts sentences here because it cannot train longer ones. wordkin trains them whole.
DEFAULT_LENGTH = 10_000


def _checked_length(length: int) -> int:
    if length < 1:
        raise SettingsError(f"max_sentence_length must be at least 1, not {length}")
    return length


class LineSentence:
    """One sentence a line, split at whitespace. `source` is a path or an open file.

    >>> model = Word2Vec(LineSentence("corpus.txt.gz"))

    `limit` reads only the first lines.
    """

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = DEFAULT_LENGTH,
        limit: int | None = None,
        *,
        encoding: str | None = None,
    ) -> None:
        self.limit = limit
        self.encoding = encoding
        self.max_sentence_length = _checked_length(max_sentence_length)
        self._set_source(source)

    def _set_source(self, source: Any) -> None:
        self.source = source

    def _sources(self) -> list[Any]:
        return [self.source]

    def lines_of(self, source: Any) -> Iterable[str]:
        if not isinstance(source, str | os.PathLike):
            if source.seekable():
                source.seek(0)
            if isinstance(source.read(0), str):  # it was opened as text, and decodes by itself
                return source
        return read_lines(source, self.encoding or "utf-8")

    def __iter__(self) -> Iterator[list[str]]:
        for source in self._sources():
            for line in itertools.islice(self.lines_of(source), self.limit):
                tokens = without_bom(line).split()
                for start in range(0, len(tokens), self.max_sentence_length):
                    yield tokens[start : start + self.max_sentence_length]


class PathLineSentences(LineSentence):
    """Like LineSentence, for every file in a folder, by name. `limit` holds for each file."""

    def _set_source(self, source: Any) -> None:
        self.source = source
        self.input_files = text_files(source)

    def _sources(self) -> list[Any]:
        return self.input_files


class Text8Corpus:
    """A file as one stream of words, whatever its lines, in pieces of `max_sentence_length`."""

    def __init__(
        self,
        fname: PathLike,
        max_sentence_length: int = DEFAULT_LENGTH,
        *,
        encoding: str | None = None,
    ) -> None:
        self.fname = fname
        self.encoding = encoding
        self.max_sentence_length = _checked_length(max_sentence_length)

    def __iter__(self) -> Iterator[list[str]]:
        blocks = read_blocks([self.fname], self.encoding or "utf-8")
        tokens = itertools.chain.from_iterable(map(str.split, blocks))
        while piece := list(itertools.islice(tokens, self.max_sentence_length)):
            yield piece


def plain_files(corpus: object) -> list[str] | None:
    """The files to read in place of iterating over `corpus`, if that gives the same words."""
    if type(corpus) is Text8Corpus and corpus.max_sentence_length == DEFAULT_LENGTH:
        return text_files(corpus.fname)
    # A user's subclass may iterate in a way of its own.
    if isinstance(corpus, LineSentence) and type(corpus) in (LineSentence, PathLineSentences):
        is_whole = corpus.max_sentence_length == DEFAULT_LENGTH and corpus.limit is None
        if is_whole and isinstance(corpus.source, str | os.PathLike):
            return text_files(corpus._sources())
    return None
