"""Finding the wanted columns among a table's names."""

import numbers
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.headers import has_index_column

NO_HEADER = "If it has no header, add header=False, and count its columns from 1"
_SEPARATOR = "If something else parts its cells, name that with separator="
_NAMES_SHOWN = 200


@dataclass(frozen=True)
class DefaultColumn:
    """A column that the user has not named: the one that `find` knows by its name, if there is
    one, or else that at `index`, from 0. A column that numbers the rows does not count."""

    index: int
    find: Callable[[Sequence[str]], int | None] | None = None  # given the columns' names
    flag: str = ""  # that would name it
    by_order: Callable[[Sequence[str]], int] | None = None  # in the place of `index`
    stand_in: str | None = None  # another column's name, for a table in which `find` finds none

    def __repr__(self) -> str:
        return f"column {self.index + 1}"


Column = str | DefaultColumn


def checked_name(option: str, name: object) -> str:
    """A number names a column too: in a DataFrame, or in a file with no header."""
    if isinstance(name, bool) or not isinstance(name, str | numbers.Integral):
        raise SettingsError(f"{option} must be the name of one column, not {name!r}")
    return str(name)


def checked_names(option: str, names: object) -> list[str]:
    """One name, or a list of them."""
    listed = names if isinstance(names, list | tuple) and names else [names]
    return list(dict.fromkeys(checked_name(option, name) for name in listed))


def numbered(count: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number + 1) for number in range(count)]


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def split_nested(wanted: Column, names: Sequence[str]) -> tuple[Column, list[str]]:
    """The column, and the keys inside it, as for `metadata.language`. A whole name comes first."""
    if isinstance(wanted, DefaultColumn):
        if wanted.stand_in is None or (wanted.find and wanted.find(names) is not None):
            return wanted, []
        wanted = wanted.stand_in
    known, parts = set(map(folded, names)), wanted.split(".")
    for length in range(len(parts), 0, -1):
        column = ".".join(parts[:length])
        if folded(column) in known:
            return column, parts[length:]
    return wanted, []


def spellings_of(
    wanted: Column, names: Sequence[str], origin: str, *, has_order: bool = True
) -> list[int]:
    """The positions of the name itself and, after it, of the name in any letter case."""
    listed = shown_names(names, _NAMES_SHOWN)
    if isinstance(wanted, DefaultColumn):
        found = wanted.find(names) if wanted.find else None
        if found is None and not has_order:
            advice = f" with {wanted.flag}" if wanted.flag else ""
            raise CorpusError(f"{origin}: JSON has no {wanted}, so name one of {listed}{advice}")
        if found is None and wanted.by_order:
            found = wanted.by_order(names)
        if found is None:
            found = wanted.index + int(has_index_column(names))
        if found >= len(names):
            advice = f". {_SEPARATOR}" if len(names) == 1 else ""
            raise CorpusError(f"{origin} has no {wanted}. Its columns are: {listed}{advice}")
        return [found]
    matches = [index for index, name in enumerate(names) if folded(name) == folded(wanted)]
    if not matches:
        advice = ""
        if wanted.isdigit() and names != numbered(len(names)):
            advice += f". {NO_HEADER}"
        if len(names) == 1 and has_order:
            advice += f". {_SEPARATOR}"
        raise CorpusError(f"{origin} has no column {wanted!r}. Its columns are: {listed}{advice}")
    return sorted(matches, key=lambda index: names[index] != wanted)


def position_of(wanted: Column, names: Sequence[str], origin: str) -> int:
    best, *others = spellings_of(wanted, names, origin)
    if others and (names[best] != wanted or names[others[0]] == wanted):
        raise CorpusError(
            f"{origin}: columns {best + 1} and {others[0] + 1} are both called {wanted!r}. "
            "Rename one of them."
        )
    return best
