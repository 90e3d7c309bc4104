"""A table's texts with their labels."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Unpack

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.formats.layout import is_number
from wordkin.sources.label_names import parted, refuse_joined, without_prefix
from wordkin.sources.labelled import PREFIX, LabelledTexts, LabelLists, StoredRows
from wordkin.sources.tables import account, ids
from wordkin.sources.tables.columns import checked_names, folded
from wordkin.sources.tables.options import TableOptions, TableSource
from wordkin.sources.tables.rows import Content, as_one_text, read_rows

NO_FLAG = "none"  # the label of a row in which no flag is set

_SET = {"1", "true", "yes", "y"}
_UNSET = {"0", "false", "no", "n"}
_MISSING = {"na", "n/a", "nan", "null"}
_MOSTLY = 0.75  # a column with such a share of flags is meant to hold nothing else
_SLIPS = 0.1  # so few rows may name a label twice by mistake

_Cell = str | tuple[str, ...]
_Column = list[list[str]]  # the labels that it gives to each distinct row


class _RowMarks(NamedTuple):
    label_cells: tuple[_Cell, ...]
    has_text: bool


class _LabelledRows:
    """Gives the text and the label cells of each row that is not blank, and counts all rows."""

    def __init__(self, table: TableSource, of_texts: list[str], of_labels: list[str]) -> None:
        self._table = table
        self._wanted = [*of_texts, *of_labels]
        self._first_label = len(of_texts)
        self.count = 0
        self.origin = ""  # the table's name, for messages

    def __iter__(self) -> Iterator[tuple[Content, _RowMarks]]:
        places, first_label = range(len(self._wanted)), self._first_label
        needed = [places[:first_label], places[first_label:]]
        for row in read_rows(self._table, self._wanted, may_be_lists=places, needed=needed):
            self.count += 1
            self.origin = self.origin or str(row.origins)
            if not row.is_blank:
                text = as_one_text(row.cells[:first_label])
                cells = tuple(map(_hashable, row.cells[first_label:]))
                yield text, _RowMarks(cells, has_text=bool(text))


def _hashable(cell: Content) -> _Cell:
    return cell if isinstance(cell, str) else tuple(cell)


class LabelledTable(NamedTuple):
    data: LabelledTexts
    skipped_rows: int


def read_labelled(
    source: Any,
    text: str | Sequence[str],
    label: str | Sequence[str],
    encoding: str = "utf-8",
    *,
    label_separator: str | None = None,
    prefix: str = PREFIX,
    known: Collection[Key] = (),
    **options: Unpack[TableOptions],
) -> LabelledTable:
    """The rows that have a text and a label, in file order. The others are counted in a warning.

    Of several `label` columns, one of flags gives its own name where it is set, and any other
    gives its cell. `known` are the labels of a classifier that is to be scored or to go on.
    """
    of_texts = checked_names("column", text)
    of_labels = list({folded(name): name for name in checked_names("label", label)}.values())
    for name in of_labels:
        if folded(name) in map(folded, of_texts):
            raise SettingsError(f"the texts and the labels cannot be the same column, {name!r}")

    table = _LabelledRows(TableSource(source, encoding, **options), of_texts, of_labels)
    rows = StoredRows(table)
    origin = table.origin
    sizes = np.bincount(rows.numbers, minlength=len(rows.distinct)).tolist()
    columns: dict[str, _Column] = {}
    for place, name in enumerate(of_labels):
        cells = [row.label_cells[place] for row in rows.distinct]
        column = [_labels_in(cell, label_separator, prefix) for cell in cells]
        _refuse_one_hot(column, f"{origin}, column {name!r}")
        columns[name] = _in_one_spelling(column)
        if label_separator is None:
            refuse_joined(_distinct(columns[name]), f"{origin}, column {name!r}", known)
    if len(columns) == 1:
        labels = columns[of_labels[0]]
    else:
        labels = _combined(columns, sizes, origin, known)

    every_row = LabelledTexts(rows.texts, LabelLists(labels, rows.numbers))
    data = every_row.relabelled(
        [own if row.has_text else [] for row, own in zip(rows.distinct, labels, strict=True)]
    )
    if skipped := len(every_row) - len(data):
        if not data.texts:
            raise CorpusError(f"{origin}: no row has both a text and a label")
        warn(f"{origin}: skipped {skipped:,} row(s) with no text or no label")
    return LabelledTable(data, table.count - len(data))


def _refuse_one_hot(column: _Column, origin: str) -> None:
    """Read as lists of labels, [0, 1, 0] and [1, 0, 0] would both be the labels 0 and 1."""
    filled = [labels for labels in column if labels]
    lengths = set(map(len, filled))
    values = {label.lower().removesuffix(".0") for label in _distinct(filled)}
    if len(lengths) == 1 and lengths != {1} and values <= {"0", "1", "false", "true"}:
        raise CorpusError(
            f"{origin} holds lists of zeros and ones, such as [{', '.join(filled[0]):.60}], which "
            "name no label. Write the labels' names, or a column of flags for each label."
        )


def _labels_in(cell: _Cell, separator: str | None, prefix: str) -> list[str]:
    parts = parted(cell, separator) if isinstance(cell, str) else cell
    return [name for part in parts for name in without_prefix(part, prefix)]


def _distinct(column: _Column) -> list[str]:
    return list(dict.fromkeys(label for labels in column for label in labels))


def _in_one_spelling(column: _Column) -> _Column:
    """The table's reader respells whole cells, and these may be parts of cells."""
    names = _distinct(column)
    spelt = dict(zip(names, ids.one_spelling(names), strict=True))
    return [list(dict.fromkeys(spelt[label] for label in labels)) for labels in column]


def _as_flags(column: _Column, sizes: list[int], origin: str) -> list[bool | None] | None:
    """None if it holds labels. One stray cell must not turn its zeros and ones into classes."""
    cells = [" ".join(labels) for labels in column]
    meanings = dict.fromkeys(_SET, True) | dict.fromkeys(_UNSET, False)
    flags = 0
    strays: Counter[str] = Counter()
    for cell, size in zip(cells, sizes, strict=True):
        if cell.lower() in meanings:
            flags += size
        elif cell and cell.lower() not in _MISSING:
            strays[cell] += size
    if not strays:
        return [meanings.get(cell.lower()) for cell in cells]
    if flags < _MOSTLY * (flags + strays.total()):
        return None
    raise CorpusError(
        f"{origin} holds flags, but also {strays.total():,} other value(s), such as "
        f"{next(iter(strays))!r:.60}. Write 0 or 1 there, or leave those rows out with where=."
    )


def _combined(
    columns: dict[str, _Column], sizes: list[int], origin: str, known: Collection[Key]
) -> _Column:
    """A row with no flag set shows what the labels are not, so it is kept, as a class.

    `sizes` says how often each distinct row occurs.
    """
    known_names = {folded(str(label)): str(label) for label in known}
    flags, others = {}, {}
    for name, column in columns.items():
        found = _as_flags(column, sizes, f"{origin}, column {name!r}")
        if found is None:
            others[name] = column
        else:
            flags[known_names.get(folded(name), name)] = found
    _refuse_ratings(others, sizes, origin)
    combined, unflagged = [], 0
    for row, size in enumerate(sizes):
        labels = [name for name, own in flags.items() if own[row]]
        labels += [label for own in others.values() for label in own[row]]
        if not labels and any(own[row] is False for own in flags.values()):
            labels = [NO_FLAG]
            unflagged += size
        combined.append(list(dict.fromkeys(labels)))
    if unflagged:
        message = "%s: %s row(s) have no flag set, and get the label %r."
        account.logger.info(message, origin, f"{unflagged:,}", NO_FLAG)
    return combined


def _refuse_ratings(columns: dict[str, _Column], sizes: list[int], origin: str) -> None:
    """Columns such as tag1 and tag2 share their labels. A 3 for food is not a 3 for service."""
    remedy = "Write 0 or 1 in each column, or train a classifier for each, with one label=."
    values = {name: set(_distinct(column)) for name, column in columns.items()}
    for name, own in values.items():
        if all(map(is_number, own)) and not ids.are_all_whole(own):
            raise CorpusError(f"{origin}: {name!r} holds scores, and not flags or labels. {remedy}")
    for first, second in combinations(columns, 2):
        shared = values[first] & values[second]
        rows = zip(columns[first], columns[second], sizes, strict=True)
        repeats = sum(size for one, other, size in rows if not set(one).isdisjoint(other))
        if shared and (all(map(is_number, shared)) or repeats > _SLIPS * sum(sizes)):
            raise CorpusError(
                f"{origin}: {first!r} and {second!r} both hold {min(shared)!r:.60}, so that label "
                f"would not tell which is meant. {remedy}"
            )
