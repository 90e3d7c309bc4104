"""Which of a header's names stand for an edge's two nodes and its weight."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.headers import has_index_column, plain_name

_NUMBERED = r"(node|id|user)(_?id)?_?"
_SOURCE = re.compile(rf"(source|src|from|start|head|subject)(_?node)?(_?id)?|{_NUMBERED}[1a]")
_TARGET = re.compile(rf"(target|dst|dest|to|end|tail|object)(_?node)?(_?id)?|{_NUMBERED}[2b]")
_WEIGHT = re.compile("weights?")
_TYPE = re.compile("type")  # Gephi's column, which says Directed or Undirected
_USER = re.compile(r"(user|customer|visitor|member|reviewer)(_?id)?")
_ITEM = re.compile(r"(item|product|movie|book|song|track|article|sku)(_?id)?")


class EdgeColumns(NamedTuple):
    source: int = 0
    target: int = 1
    weight: int | None = 2  # None if several columns could hold it
    names_nodes: bool = False
    names_weight: bool = False


def _place_of(name: re.Pattern[str], names: Sequence[str]) -> int | None:
    spellings = map(plain_name, names)
    return next((place for place, each in enumerate(spellings) if name.fullmatch(each)), None)


def columns_in(names: Sequence[str], weight: int | None = None) -> EdgeColumns:
    """Unless they are named, the first two hold the nodes. pandas' nameless index is no column.

    `weight` is the place of the weights, if the user chose one.
    """
    first = int(len(names) > 2 and has_index_column(names))
    source, target = _place_of(_SOURCE, names), _place_of(_TARGET, names)
    if weight is None:
        weight = _place_of(_WEIGHT, names)
    unnamed = [place for place in range(first, first + 3) if place != weight]
    found = EdgeColumns(unnamed[0], unnamed[1])
    if source is not None and target is not None:
        found = EdgeColumns(source, target, names_nodes=True)
    if weight is not None:
        return found._replace(weight=weight, names_weight=True)
    others = [place for place in range(first, max(len(names), 3)) if place not in found[:2]]
    return found._replace(weight=others[0] if len(others) == 1 else None)


class ColumnChooser:
    """Chooses the columns of one graph's files, so that one name means one thing in all."""

    def __init__(self) -> None:
        self._node_names: list[str] = []  # of the first header whose nodes were taken by order

    def _usual(self, names: Sequence[str], weight: int | None) -> EdgeColumns:
        usual, spellings = columns_in(names, weight), list(map(plain_name, names))
        if usual.names_nodes or max(usual.source, usual.target) >= len(names):
            return usual
        own = [spellings[usual.source], spellings[usual.target]]
        self._node_names = self._node_names or own
        is_swapped = own != self._node_names and own[::-1] == self._node_names
        if is_swapped:
            return usual._replace(source=usual.target, target=usual.source)
        return usual

    def choose(self, names: Sequence[str], places: Sequence[int | None]) -> EdgeColumns:
        """`places` has those of the source, the target and the weight, where the user chose."""
        source, target, weight = places
        if source is not None and target is None:
            target = _place_of(_TARGET, names)
        elif target is not None and source is None:
            source = _place_of(_SOURCE, names)
        usual = self._usual(names, weight)
        names_nodes = usual.names_nodes or (source is not None and target is not None)
        source = usual.source if source is None else source
        target = usual.target if target is None else target
        if source == target:
            raise SettingsError("the two nodes are in one column: give both source= and target=")
        if weight is None and usual.weight in (source, target):
            return EdgeColumns(source, target, None, names_nodes=names_nodes)
        return usual._replace(source=source, target=target, names_nodes=names_nodes)


def check_nodes_are_plain(
    columns: EdgeColumns, names: Sequence[str], needs_weights: bool, origin: str
) -> None:
    """Nodes are taken by their order only if no other column could hold one."""
    if columns.names_nodes:
        return
    explained = {columns.source, columns.target, type_column(names)}
    if columns.names_weight or needs_weights:
        explained.add(columns.weight)
    if has_index_column(names):
        explained.add(0)
    if not explained.issuperset(range(len(names))):
        raise CorpusError(
            f"{origin}: it is not plain which two of the columns {shown_names(names, 20)} are the "
            "nodes. Name them with source= and target=."
        )


def numbered_places(asked: Sequence[object], names: Sequence[str]) -> list[int | None]:
    """The numbers that the user gives are all names in the header, or else count from 1."""
    numbers = [str(number) for number in asked if number is not None]
    if all(number in names for number in numbers):
        return [None if number is None else names.index(str(number)) for number in asked]
    if any(number in names and names.index(number) != int(number) - 1 for number in numbers):
        raise SettingsError(
            f"the columns are called {shown_names(names, 20)}, so choose them by those names"
        )
    if "0" in numbers:
        raise SettingsError("there is no column 0: they count from 1")
    return [None if number is None else int(str(number)) - 1 for number in asked]


def refuse_list_of_nodes(names: Sequence[str], origin: str) -> None:
    """Gephi writes one beside its list of edges."""
    if [name.casefold() for name in names[:2]] == ["id", "label"]:
        raise CorpusError(f"{origin} lists nodes, not edges: name only the file of edges")


def type_column(names: Sequence[str]) -> int | None:
    return _place_of(_TYPE, names)


def are_user_and_item(names: Sequence[str]) -> bool:
    return _place_of(_USER, names) is not None and _place_of(_ITEM, names) is not None


def weight_column(columns: EdgeColumns, origin: str) -> int:
    if columns.weight is None:
        raise CorpusError(f"{origin}: name the column of weights with weight=")
    return columns.weight


def triple_doubt(place: str, cells: Sequence[object], more: str = "") -> CorpusError:
    return CorpusError(
        f"{place}: it is not plain which two of {list(cells)!r:.80} are the nodes. If a relation "
        "stands between them, add source=1 target=3. If they are the "
        f"first two, add source=1 target=2.{more}"
    )
