"""The texts of the two sides, each with the document that it belongs to."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wordkin.core.batches import peek
from wordkin.core.keys import is_missing
from wordkin.errors import CorpusError, warn
from wordkin.sources.label_names import spelling_of
from wordkin.sources.sentences import plain_files
from wordkin.sources.tables import is_table_object, looks_like_table
from wordkin.sources.tables.columns import checked_name, checked_names
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.rows import as_one_text, read_rows
from wordkin.text.lines import read_lines, text_files
from wordkin.vectors.spelling import folded

_TABLE_ADVICE = "Pass a TableColumn that names its column of texts."


class GroupedDocument(NamedTuple):
    group: str  # the name of its side, or its cell in the column that parts a table
    sentences: Iterable[Any]  # each is a line of raw text, or a list of tokens


def group_key(name: object) -> str:
    """The same for "Whig", "whig " and "WHIG", and for 1990 and "1990.0"."""
    return folded(spelling_of(str(name)))


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _names_a_file(item: object) -> bool:
    return isinstance(item, str) and os.path.isfile(item)  # noqa: PTH113, since it takes any text


def _in_files(files: list[str], encoding: str) -> Iterator[Iterable[str]]:
    for file in files:
        if looks_like_table(file):
            raise CorpusError(f"{file} is a table. {_TABLE_ADVICE}")
    if len(files) == 1:
        return ([line] for line in read_lines(files[0], encoding))
    return (read_lines(file, encoding) for file in files)


def _sentences_of(document: Any) -> Iterable[Any]:
    document = getattr(document, "words", document)  # of a TaggedDocument
    if isinstance(document, str):
        return document.splitlines()
    if is_missing(document):
        return []
    is_nested = isinstance(document, list) and document and isinstance(document[0], list | tuple)
    return document if is_nested else [document]


def _documents_in(source: Any, encoding: str) -> Iterator[Iterable[Any]]:
    if isinstance(source, Mapping):
        raise CorpusError("a mapping is no corpus: pass its values()")
    if isinstance(source, Iterator):  # such as Path.glob gives
        head, source = peek(source)
        if head and isinstance(head[0], os.PathLike):
            source = sorted(source)
    is_listed = isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike)
    if isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        raise CorpusError(
            f"{source[0]!r} names a file. Pass a list of files as pathlib.Path objects."
        )
    if _is_path(source) or is_listed:
        return _in_files(text_files(source), encoding)
    if is_table_object(source):
        raise CorpusError(f"this {type(source).__name__} is a table. {_TABLE_ADVICE}")
    if not isinstance(source, Iterable):
        raise CorpusError(f"cannot iterate over the corpus {source!r:.60}")
    files = plain_files(source)
    if files is not None and len(files) > 1:  # a PathLineSentences
        lines = _in_files(files, getattr(source, "encoding", None) or encoding)
        return (map(str.split, of_file) for of_file in lines)
    return map(_sentences_of, source)


def side_documents(source: Any, name: str, encoding: str) -> Iterator[GroupedDocument]:
    """A document is a file of a folder, a line of a single file, or an item of anything else."""
    return (GroupedDocument(name, sentences) for sentences in _documents_in(source, encoding))


def table_documents(
    table: TableSource, column: str | int | Sequence[str | int], by: str | int
) -> Iterator[GroupedDocument]:
    """Each row, in the group that its cell in the column `by` names."""
    columns = checked_names("column", column)
    wanted = [*columns, checked_name("by", by)]
    ungrouped = 0
    for row in read_rows(table, wanted, may_be_lists=range(len(columns))):
        *texts, group = row.cells
        if group:
            yield GroupedDocument(str(group).strip(), _sentences_of(as_one_text(texts)))
        elif not row.is_blank:
            ungrouped += 1
    if ungrouped:
        warn(f"{ungrouped:,} row(s) have nothing in the column {by!r}, and are on neither side")
