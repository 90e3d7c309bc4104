"""Labels as files write them: several in one cell, after a prefix, or in another spelling."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from wordkin.core.types import Key
from wordkin.errors import CorpusError
from wordkin.sources.tables import ids

NO_SEPARATOR = "none"

_NAMED_SEPARATORS = {"comma": ",", "semicolon": ";", "space": " ", "tab": "\t"}
_LIST_MARKS = ",;"
_JOINING_MARKS = (",", ";", "|", "\N{FULLWIDTH COMMA}", "\N{IDEOGRAPHIC COMMA}", " ")


def spelling_of(label: Key, prefix: str = "") -> str:
    """The same for 4, "4" and "4.0", and for True, "True" and "true"."""
    text = str(label).strip()
    text = text.removeprefix(prefix) or text
    return text.lower() if text.lower() in ids.BOOLEANS else ids.as_whole(text)


def find_label(name: Key, labels: Sequence[Key], prefix: str) -> int | None:
    """The place of the label that a user has named, with or without the prefix."""
    exact = str(name).removeprefix(prefix)
    for place, label in enumerate(labels):
        if str(label) == exact:
            return place
    spellings = [spelling_of(label, prefix) for label in labels]
    spelt = spelling_of(name, prefix)
    return spellings.index(spelt) if spelt in spellings else None


def _parts(cell: str, mark: str) -> list[str]:
    parts = [part.strip() for part in cell.split(mark)]
    return list(dict.fromkeys(part for part in parts if part))


def parted(cell: str, separator: str | None) -> list[str]:
    if not separator or separator == NO_SEPARATOR:
        return [cell] if cell else []
    return _parts(cell, _NAMED_SEPARATORS.get(separator, separator))


def without_prefix(cell: str, prefix: str) -> list[str]:
    """A table that was made for fastText holds `__label__a`, or `__label__a __label__b`."""
    if not cell.startswith(prefix):
        return [cell]
    names = re.split(rf"[\s{_LIST_MARKS}]+{re.escape(prefix)}", cell.removeprefix(prefix))
    return [name for name in map(str.strip, names) if name]


def without_list_marks(
    rows: list[list[Any]], prefix: str, known: Collection[Key] = ()
) -> list[list[Any]]:
    """In `__label__a, __label__b` the comma is no part of a name, unless that name is `known`."""
    names = {label for labels in rows for label in labels} - set(known)
    marked = {name for name in names if any(mark in name for mark in _LIST_MARKS)}
    if not marked:
        return rows
    before_another = {label for labels in rows for label in labels[:-1]}
    others = names | set(map(str, known)) | {name.rstrip(_LIST_MARKS) for name in before_another}
    meant = {}
    for name in marked:
        bare = name.rstrip(_LIST_MARKS)
        meant[name] = without_prefix(prefix + (bare if bare and bare in others else name), prefix)
    return [
        list(dict.fromkeys(name for label in labels for name in meant.get(label, [label])))
        for labels in rows
    ]


def refuse_joined(labels: Iterable[Key], origin: str, known: Collection[Key] = ()) -> None:
    """Refuse `a,b` if both parts are labels elsewhere. `Portland, OR` is one label."""
    own = set(map(str, known))
    names = set(map(str, labels))
    for mark in _JOINING_MARKS:
        lists = {name: _parts(name, mark) for name in sorted(names - own) if mark in name}
        recurring = names | own
        if mark != " ":  # a part of a name keeps its place, and a member of a list does not
            first = {part for parts in lists.values() for part in parts[:1]}
            recurring |= first & {part for parts in lists.values() for part in parts[1:]}
        for name, parts in lists.items():
            if len(parts) > 1 and recurring.issuperset(parts):
                separator = "space" if mark == " " else mark
                raise CorpusError(
                    f"{origin}: {name!r:.80} looks like several labels, since {parts[0]!r:.40} "
                    f"and {parts[1]!r:.40} also occur apart. Add label_separator={separator!r} to "
                    f"part them, or label_separator={NO_SEPARATOR!r} if it is one label."
                )


def as_known(rows: list[list[Any]], known: Sequence[Key], prefix: str) -> list[list[Key]]:
    """Each label as a classifier spells it. One that was trained in Python may have numbers."""
    own: dict[str, Key] = {str(label): label for label in known}
    by_spelling = {spelling_of(label, prefix): label for label in reversed(known)}
    strangers = [label for labels in rows for label in labels if label not in own]
    for name in dict.fromkeys(strangers):
        spelling = spelling_of(name, prefix)
        if spelling in by_spelling:
            own[name] = by_spelling[spelling]
        elif isinstance(known[0], str):
            own[name] = name
        elif not isinstance(known[0], bool) and re.fullmatch("-?[0-9]{1,18}", spelling):
            own[name] = int(spelling)
        else:
            raise CorpusError(f"the label {name!r:.60} is not like the model's, such as {known[0]}")
    return [list(dict.fromkeys(own[label] for label in labels)) for labels in rows]
