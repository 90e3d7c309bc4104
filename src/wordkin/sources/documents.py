"""Sources of documents. Their words go to the one reader, and their tags are kept beside them."""

import operator
import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import IO, Any, NamedTuple, Unpack

import numpy as np

from wordkin.core.keys import plain_token
from wordkin.core.types import Counts, Ids, Key, PathLike
from wordkin.errors import CorpusError
from wordkin.sources.sentences import LineSentence
from wordkin.sources.source import Iterated, Source, TextFiles
from wordkin.sources.tables.column import TableColumn
from wordkin.sources.tables.options import TableOptions, TableSource
from wordkin.sources.tables.tagged import tagged_cells
from wordkin.storage.decoding import without_bom
from wordkin.text.lines import name_of, read_lines, text_files


class TaggedDocument(NamedTuple):
    """A document: a list of words, or raw text for a model with a tokenizer, and a list of tags.

    >>> TaggedDocument(["the", "oak", "is", "tall"], ["trees", 7])
    """

    words: Any
    tags: Sequence[Key]

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """Each line of a file is a document, and its number is its tag. Blank lines count.

    The numbers begin at `start`, or at 0. `source` is a path, a list of them, or an open file.
    """

    def __init__(
        self,
        source: PathLike | Sequence[PathLike] | IO[Any],
        start: int | None = None,
        *,
        encoding: str | None = None,
    ) -> None:
        self.source = source
        self.encoding = encoding
        self.start = None if start is None else operator.index(start)

    @property
    def has_paths(self) -> bool:
        return isinstance(self.source, str | os.PathLike | Sequence)

    def lines(self, encoding: str) -> Iterator[str]:
        given: Any = self.source
        sources = text_files(given) if self.has_paths else [given]
        for source in sources:
            lines = LineSentence(source, encoding=self.encoding or encoding).lines_of(source)
            yield from map(without_bom, lines)

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, line in enumerate(self.lines("utf-8"), self.start or 0):
            yield TaggedDocument(line.split(), [number])


class TaggedFiles:
    """Each file is a document of raw text, and its path is its tag. Folders give all they hold."""

    def __init__(self, paths: PathLike | Iterable[PathLike], *, encoding: str = "utf-8") -> None:
        self.files = text_files(paths)
        self.encoding = encoding

    def __iter__(self) -> Iterator[TaggedDocument]:
        for file in self.files:
            yield TaggedDocument(" ".join(read_lines(file, self.encoding)), [name_of(file)])


class TaggedTable:
    """Each row of a table is a document, with its words in `column`, or in a list of columns.

    Its tags are its cells in the columns `tags`. With none, its tag is its number among the rows
    that are not blank, from `start` or 0. `source` and the `options` are as for
    [TableColumn][wordkin.TableColumn].

    >>> model = Doc2Vec(TaggedTable("papers.csv", "abstract", "id"), tokenizer="words")
    """

    def __init__(
        self,
        source: Any,
        column: str | int | Sequence[str | int],
        tags: str | int | Sequence[str | int] = (),
        start: int | None = None,
        *,
        encoding: str = "utf-8",
        **options: Unpack[TableOptions],
    ) -> None:
        self.source = source
        self.column = column
        self.encoding = encoding
        self.options = options
        self.tags = [tags] if isinstance(tags, str | int) else list(tags)
        self.start = None if start is None else operator.index(start)

    def __iter__(self) -> Iterator[TaggedDocument]:
        table = TableSource(self.source, self.encoding, **self.options)
        rows = tagged_cells(table, self.column, self.tags)
        for number, (words, tags) in enumerate(rows, self.start or 0):
            yield TaggedDocument(words, tags or [number])


def _documents_in(source: Source) -> object:
    return source.items if isinstance(source, Iterated) else source


def first_number(source: Source) -> int | None:
    """The `start` that was given for documents that are tagged by their numbers."""
    documents = _documents_in(source)
    return documents.start if isinstance(documents, TaggedTable | TaggedLineDocument) else None


def table_options_of(source: Source) -> dict[str, Any] | None:
    """Those that read another table like this source, if it is one."""
    table = _documents_in(source)
    if not isinstance(table, TaggedTable):
        return None
    column = TableColumn(table.source, table.column, **table.options)
    tags = {"tag": [str(tag) for tag in table.tags]} if table.tags else {}
    return {**(column.table_options or {}), **tags}


def has_ids_as_tags(source: Source) -> bool:
    documents = _documents_in(source)
    return isinstance(documents, TaggedTable) and bool(documents.tags)


def is_numbered_from_nowhere(source: Source) -> bool:
    """Whether the tags are numbers that begin at 0 only because nothing else was said."""
    is_numbered = isinstance(_documents_in(source), TextFiles | TaggedTable | TaggedLineDocument)
    return is_numbered and not has_ids_as_tags(source) and first_number(source) is None


class Tags:
    """The tags of a corpus, gathered while its words are read."""

    def __init__(self) -> None:
        # Looking up a new tag gives it the next place, with no Python code run for it.
        self._place_of: dict[Any, int] = defaultdict(count().__next__)
        self._places = array("i")
        self._sizes = array("q")
        self.keys: Sequence[Key] = []  # each once, as they first appear

    @classmethod
    def numbering(cls, start: int, documents: int) -> "Tags":
        """One tag for each document: its number, from `start` on."""
        tags = cls()
        tags.keys = range(start, start + documents)
        tags._places.frombytes(np.arange(documents, dtype=np.int32).tobytes())
        tags._sizes = array("q", [1]) * documents
        return tags

    @property
    def places(self) -> Ids:
        """The tags of one document after another, as positions in `keys`."""
        return np.frombuffer(self._places, np.int32)

    @property
    def sizes(self) -> Counts:
        """How many tags each document has."""
        return np.frombuffer(self._sizes, np.int64)

    def words_of(self, documents: Iterable[Any]) -> Iterator[Any]:
        """Each document's words. Its tags are noted meanwhile, and `keys` is set at the end."""
        place_of = self._place_of.__getitem__
        for number, document in enumerate(documents, 1):
            try:
                words, tags = document.words, document.tags
            except AttributeError:
                raise CorpusError(
                    f"document {number} is {document!r:.60}, which has no tags: pass "
                    "TaggedDocument(words, [tag]), or a file as corpus_file="
                ) from None
            if type(tags) is not list or not tags:
                tags = _listed(tags, number)
            try:
                self._places.extend(map(place_of, tags))
            except TypeError:
                _plain(tags)  # raises an error that names the tag which cannot be hashed
                raise
            self._sizes.append(len(tags))
            yield words
        self.keys = _plain(self._place_of)


def _listed(tags: Any, number: int) -> list[Any]:
    if isinstance(tags, str | bytes) or not np.iterable(tags):
        raise CorpusError(f"document {number}: its tags must be a list, as in [{tags!r:.60}]")
    listed = list(tags)
    if not listed:
        raise CorpusError(f"document {number} has no tag, so it would have no vector")
    return listed


def _plain(tags: Iterable[Any]) -> list[Key]:
    return [tag if type(tag) in (int, str) else plain_token(tag, "tag") for tag in tags]
