"""What a corpus is. Whatever a user passes becomes a `Source` at once, by `as_source`."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from wordkin.core.types import Key, PathLike
from wordkin.errors import SettingsError
from wordkin.sources.sentences import LineSentence
from wordkin.storage.names import is_stream
from wordkin.text.lines import STDIN


class Source:
    """Sequences of tokens, or raw texts. A subclass says what is particular to it."""

    holds_ids = False  # the tokens are items' ids as text, so the integer 7 can mean "7"
    holds_text = False  # with no tokenizer, it is split at whitespace
    is_read_once = False  # as a pipe or a generator is
    table_options: Mapping[str, Any] | None = None  # that read another like it, as JSON data

    @property
    def edge_count(self) -> int:
        """Of the graph, if the sequences are walks on one."""
        return 0

    def check_vocabulary(self, vocabulary: Container[Key], min_count: int) -> None:
        """A source that knows all its keys warns of those that got no vector."""

    def is_same(self, other: "Source") -> bool:
        return self is other

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError


class TextFiles(Source):
    """Lines of text. They are read in blocks, and never iterated over."""

    holds_text = True

    def __init__(self, paths: PathLike | Sequence[PathLike]) -> None:
        self.paths = paths
        listed = paths if isinstance(paths, list | tuple) else [paths]
        named = [path for path in listed if isinstance(path, str | os.PathLike)]
        self.is_read_once = any(path == STDIN or is_stream(path) for path in named)

    def is_same(self, other: Source) -> bool:
        return isinstance(other, TextFiles) and self.paths == other.paths


class Iterated(Source):
    """A user's own list, generator or other iterable."""

    def __init__(self, items: Any) -> None:
        self.items = items
        self.holds_text = isinstance(items, LineSentence)
        self.is_read_once = isinstance(items, Iterator)

    def is_same(self, other: Source) -> bool:
        return isinstance(other, Iterated) and self.items is other.items

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)


def as_source(corpus: Any) -> Source:
    """From a path, or from sentences of any kind."""
    if isinstance(corpus, Source):
        return corpus
    return TextFiles(corpus) if isinstance(corpus, str | os.PathLike) else Iterated(corpus)


def either_source(sentences: Any, corpus_file: PathLike | Sequence[PathLike] | None) -> Source:
    """From gensim's two arguments. A string among the sentences' is no path."""
    if (sentences is None) == (corpus_file is None):
        raise SettingsError("give either sentences or corpus_file, and not both")
    if corpus_file is not None:
        return TextFiles(corpus_file)
    return sentences if isinstance(sentences, Source) else Iterated(sentences)
