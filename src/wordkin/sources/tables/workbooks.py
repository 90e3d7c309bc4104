"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import io
from collections.abc import Iterator, Sequence
from datetime import date, time
from pathlib import Path
from typing import Any

from wordkin.core.keys import as_id
from wordkin.errors import CorpusError, import_extra
from wordkin.sources.tables.account import Account, shown_names
from wordkin.sources.tables.columns import folded
from wordkin.sources.tables.copies import TextCopy, copy_rows
from wordkin.sources.tables.options import TableSource, suffix_of
from wordkin.sources.tables.separators import SAMPLE_LINES
from wordkin.text.lines import name_of, open_source


def copy_sheets(
    path: str, source: TableSource, names: Sequence[str], folder: Path, read: Account
) -> Iterator[TextCopy]:
    """The sheets that were asked for, or else the only one that has the columns of these names."""
    calamine, origin = import_extra("python_calamine", "tables"), name_of(path)
    with open_source(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        book = calamine.CalamineWorkbook.from_filelike(content)
        shown = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        asked = [_sheet_called(each, book.sheet_names, origin) for each in source.sheets]
        has_merges = suffix_of(path) != "ods"  # the library cannot tell those of OpenDocument
        sheets = {name: _rows_of(book, name, has_merges) for name in asked or shown}
    except calamine.CalamineError as error:
        raise CorpusError(
            f"{origin}: not a readable workbook ({error}). Save it again with no password, or "
            "give it the suffix of what it really holds."
        ) from error

    filled = [name for name, rows in sheets.items() if any(map(any, rows))]
    if not filled:
        raise CorpusError(f"{origin} is empty")
    chosen = filled if asked else _only_sheet(filled, sheets, names, origin)
    read.skip("other sheet(s)", len(book.sheet_names) - len(chosen))
    for name in chosen:
        place = origin if len(book.sheet_names) == 1 else f"{origin}, sheet {name!r}"
        yield copy_rows(sheets[name], place, folder / "text")


def _sheet_called(sheet: str | int, names: list[str], origin: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {folded(name): name for name in names}
    if folded(str(sheet)) not in known:
        listed = shown_names(names, 100)
        raise CorpusError(f"{origin} has no sheet {sheet!r}. Its sheets are: {listed}")
    return known[folded(str(sheet))]


def _only_sheet(
    filled: list[str], sheets: dict[str, list[list[str]]], names: Sequence[str], origin: str
) -> list[str]:
    """Several sheets may be the months of one log, or texts to train on and texts to test on."""
    wanted = set(map(folded, names))
    fitting = [
        sheet
        for sheet in filled
        if any(wanted <= set(map(folded, row)) for row in sheets[sheet][:SAMPLE_LINES])
    ]
    if len(fitting) == 1:
        return fitting
    if len(filled) == 1:
        return filled
    meant = fitting or filled
    cause = "could be meant" if fitting else f"lack a column of {shown_names(names, 20)}"
    raise CorpusError(
        f"{origin}: {len(meant)} sheets {cause}. Name one, or all with sheet={meant}."
    )


def _rows_of(book: Any, name: str, has_merges: bool) -> list[list[str]]:
    """From the sheet's first row on, so that a line's number is the row's."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged downward, as an order's id beside its items, holds for each row.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right and left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(as_id(value))
