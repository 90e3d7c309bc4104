"""One sheet of an Excel or OpenDocument workbook, as rows of text."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from pathlib import Path
from typing import Any

from wordkin.corpus.lexicon import as_id
from wordkin.corpus.text import name_of, open_source
from wordkin.errors import CorpusError, import_extra, warn

SUFFIXES = ("xlsx", "xlsm", "xlsb", "xls", "ods")


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(as_id(value))


def _choose(names: list[str], sheet: str | int | None, origin: str) -> str:
    listed = ", ".join(map(repr, names))
    if sheet is None:
        return names[0]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    known = by_number | {name.strip().casefold(): name for name in names}
    if (name := known.get(str(sheet).strip().casefold())) is None:
        raise CorpusError(f"{origin} has no sheet {sheet!r}. Its sheets are: {listed}")
    return name


def sheet_rows(path: str, sheet: str | int | None) -> Iterator[list[str]]:
    """From the sheet's first row on, so that a line's number is the row's."""
    calamine, origin = import_extra("python_calamine", "tables"), name_of(path)
    with open_source(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        book = calamine.CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if sheet is None and len(names) > 1:
            visible = calamine.SheetVisibleEnum.Visible
            shown = [each.name for each in book.sheets_metadata if each.visible == visible]
            names = [name for name in shown if book.get_sheet_by_name(name).height] or names[:1]
        chosen = _choose(names, sheet, origin)
        rows = book.get_sheet_by_name(chosen).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise CorpusError(
            f"{origin}: not a readable workbook ({error}). Save it again with no password, or "
            "give it the suffix of what it really holds."
        ) from error
    if sheet is None and len(names) > 1:
        warn(f"{origin}: only the sheet {chosen!r} is read. --sheet (sheet=) chooses from {names}")
    return (list(map(_as_text, row)) for row in rows)


@contextmanager
def sheet_as_csv(path: str, sheet: str | int | None, folder: Path) -> Iterator[Path]:
    copy = folder / "sheet"
    with copy.open("w", encoding="utf-8", newline="") as target:
        writer = csv.writer(target, lineterminator="\n")
        for row in sheet_rows(path, sheet):
            writer.writerow(cell.replace("\r", " ").replace("\n", " ") for cell in row)
    yield copy
    copy.unlink()
