"""A table's texts with their labels."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Unpack

from wordkin.core.types import Key
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.formats.layout import is_number
from wordkin.sources.label_names import parted, refuse_joined, without_prefix
from wordkin.sources.labelled import PREFIX, LabelledTexts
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

_Column = list[list[str]]  # the labels that it gives to each row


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
    wanted, first_label = [*of_texts, *of_labels], len(of_texts)
    places = range(len(wanted))
    needed = [places[:first_label], places[first_label:]]

    texts: list[Content] = []
    columns: dict[str, _Column] = {name: [] for name in of_labels}
    rows, origin = 0, ""
    table = TableSource(source, encoding, **options)
    for row in read_rows(table, wanted, may_be_lists=places, needed=needed):
        rows, origin = rows + 1, origin or str(row.origins)
        if not row.is_blank:
            texts.append(as_one_text(row.cells[:first_label]))
            for column, cell in zip(columns.values(), row.cells[first_label:], strict=True):
                column.append(_labels_in(cell, label_separator, prefix))

    columns = {name: _in_one_spelling(column) for name, column in columns.items()}
    if label_separator is None:
        for name, column in columns.items():
            refuse_joined(_distinct(column), f"{origin}, column {name!r}", known)
    labels = columns[of_labels[0]] if len(columns) == 1 else _combined(columns, origin, known)
    data = LabelledTexts(texts, [[*own] for own in labels])
    if not (all(texts) and all(labels)):
        data = data.chosen(place for place, own in enumerate(labels) if own and texts[place])
        if not data.texts:
            raise CorpusError(f"{origin}: no row has both a text and a label")
        warn(f"{origin}: skipped {len(texts) - len(data.texts):,} row(s) with no text or no label")
    return LabelledTable(data, rows - len(data.texts))


def _labels_in(cell: Content, separator: str | None, prefix: str) -> list[str]:
    parts = parted(cell, separator) if isinstance(cell, str) else cell
    return [name for part in parts for name in without_prefix(part, prefix)]


def _distinct(column: _Column) -> list[str]:
    return list(dict.fromkeys(label for labels in column for label in labels))


def _in_one_spelling(column: _Column) -> _Column:
    """The table's reader respells whole cells, and these may be parts of cells."""
    names = _distinct(column)
    spelt = dict(zip(names, ids.one_spelling(names), strict=True))
    return [list(dict.fromkeys(spelt[label] for label in labels)) for labels in column]


def _as_flags(column: _Column, origin: str) -> list[bool | None] | None:
    """None if it holds labels. One stray cell must not turn its zeros and ones into classes."""
    cells = [" ".join(labels) for labels in column]
    filled = [cell for cell in cells if cell and cell.lower() not in _MISSING]
    meanings = dict.fromkeys(_SET, True) | dict.fromkeys(_UNSET, False)
    strays = [cell for cell in filled if cell.lower() not in meanings]
    if not strays:
        return [meanings.get(cell.lower()) for cell in cells]
    if len(filled) - len(strays) < _MOSTLY * len(filled):
        return None
    raise CorpusError(
        f"{origin} holds flags, but also {len(strays):,} other value(s), such as "
        f"{strays[0]!r:.60}. Write 0 or 1 there, or leave those rows out with --where."
    )


def _combined(columns: dict[str, _Column], origin: str, known: Collection[Key]) -> _Column:
    """A row with no flag set shows what the labels are not, so it is kept, as a class."""
    known_names = {folded(str(label)): str(label) for label in known}
    flags, others = {}, {}
    for name, column in columns.items():
        if (found := _as_flags(column, f"{origin}, column {name!r}")) is None:
            others[name] = column
        else:
            flags[known_names.get(folded(name), name)] = found
    _refuse_ratings(others, origin)
    combined, unflagged = [], 0
    for row in range(max(map(len, columns.values()))):
        labels = [name for name, own in flags.items() if own[row]]
        labels += (label for own in others.values() for label in own[row])
        if not labels and any(own[row] is False for own in flags.values()):
            labels, unflagged = [NO_FLAG], unflagged + 1
        combined.append(list(dict.fromkeys(labels)))
    if unflagged:
        message = "%s: %s row(s) have no flag set, and get the label %r."
        account.logger.info(message, origin, f"{unflagged:,}", NO_FLAG)
    return combined


def _refuse_ratings(columns: dict[str, _Column], origin: str) -> None:
    """Columns such as tag1 and tag2 share their labels. A 3 for food is not a 3 for service."""
    remedy = "Write 0 or 1 in each column, or train a classifier for each, with one --label."
    values = {name: set(_distinct(column)) for name, column in columns.items()}
    for name, own in values.items():
        if all(map(is_number, own)) and not ids.are_all_whole(own):
            raise CorpusError(f"{origin}: {name!r} holds scores, and not flags or labels. {remedy}")
    for first, second in combinations(columns, 2):
        shared = values[first] & values[second]
        pairs = zip(columns[first], columns[second], strict=True)
        repeats = sum(not set(one).isdisjoint(other) for one, other in pairs)
        if shared and (all(map(is_number, shared)) or repeats > _SLIPS * len(columns[first])):
            raise CorpusError(
                f"{origin}: {first!r} and {second!r} both hold {min(shared)!r:.60}, so that label "
                f"would not tell which is meant. {remedy}"
            )
