"""A text file, or each sheet of a workbook, as a copy that can be read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wordkin.errors import CorpusError
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy, copy_text
from wordkin.sources.tables.options import WORKBOOK_SUFFIXES, TableSource, suffix_of
from wordkin.sources.tables.workbooks import copy_sheets
from wordkin.text.lines import name_of


def copies_of(
    path: str, source: TableSource, names: Sequence[str], folder: Path, read: Account
) -> Iterator[TextCopy]:
    """`names` are those of the wanted columns. Each copy lasts until the next is made."""
    if suffix_of(path) in WORKBOOK_SUFFIXES:
        yield from copy_sheets(path, source, names, folder, read)
    elif source.sheets:
        raise CorpusError(f"{name_of(path)} is not named like a workbook, so it has no sheets")
    else:
        copy = copy_text(path, source.encoding, folder)
        if copy.first_character():
            yield copy
        elif source.is_in_folder(path):  # Spark writes a file for each part, with rows or not
            read.files.append(copy.origin)
            read.skip("empty file(s)")
        else:
            raise CorpusError(f"{copy.origin} is empty")
