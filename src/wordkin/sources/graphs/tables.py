"""Edges from a table, with a row for each."""

from collections.abc import Sequence
from functools import partial

from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.graphs.columns import (
    EdgeColumns,
    are_user_and_item,
    check_nodes_are_plain,
    numbered_places,
    refuse_list_of_nodes,
    type_column,
    weight_column,
)
from wordkin.sources.graphs.graph import EdgeList, Reading
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.columns import Column, DefaultColumn, checked_name, folded, spellings_of
from wordkin.sources.tables.noted_range import UNNAMED_INDEX
from wordkin.sources.tables.options import TableSource, suffix_of
from wordkin.sources.tables.rows import read_rows

_OPTIONS = "source", "target", "weight"
_NAMES_SHOWN = 20


class _Finder:
    """Chooses each file's columns by its header, and notes what it has seen."""

    def __init__(self, edges: EdgeList, source: TableSource, reading: Reading) -> None:
        self._edges, self._reading = edges, reading
        self._asked = [
            None if name is None else checked_name(option, name)
            for option, name in zip(_OPTIONS, reading.columns, strict=True)
        ]
        # In a text file, numbers would leave open whether the first row is a header.
        has_names = all(suffix_of(file) == "parquet" for file in source.files())
        self._are_numbered = has_names and all(map(str.isdecimal, filter(None, self._asked)))
        self.node_names: set[tuple[str, str]] = set()
        self.has_weights = set() if self._asked[2] is None else {edges.takes_weights}
        self.has_types = False

    def wanted(self) -> list[Column]:
        """The source, the target, the weight and the type. A file that lacks one of the last two
        has its column of sources read in that place."""
        stand_in = None if self._are_numbered else self._asked[0]
        wanted: list[Column] = []
        for place, name in enumerate(self._asked):
            by_place = partial(self._place, place)
            if name is not None and self._are_numbered:
                wanted.append(DefaultColumn(int(name) - 1, by_place))
            elif name is not None:
                wanted.append(name)
            elif _OPTIONS[place] == "weight":
                wanted.append(DefaultColumn(place, self._weight, stand_in=stand_in))
            else:
                by_name = partial(self._named_node, place)
                wanted.append(DefaultColumn(place, by_name, f"{_OPTIONS[place]}=", by_place))
        return [*wanted, DefaultColumn(3, self._type, stand_in=stand_in)]

    def _columns(self, names: Sequence[str]) -> EdgeColumns:
        if self._are_numbered:
            places = numbered_places(self._asked, names)
        else:
            places = [
                None if name is None else _named_place(name, names, otherwise=len(names) + number)
                for number, name in enumerate(self._asked)
            ]
        return self._edges.columns.choose(_without_unnamed_index(names), places)

    def _named_node(self, place: int, names: Sequence[str]) -> int | None:
        return self._place(place, names) if self._columns(names).names_nodes else None

    def _place(self, place: int, names: Sequence[str]) -> int:
        columns = self._columns(names)
        if not self._reading.names_columns:
            refuse_list_of_nodes(names, "a table with the columns Id and Label")
        if self._reading.adjacency is None:
            own = _without_unnamed_index(names)
            check_nodes_are_plain(columns, own, self._edges.needs_weights, "the table")
        return weight_column(columns, "the table") if place == 2 else columns[:2][place]

    def _sources(self, names: Sequence[str]) -> int | None:
        """None if they are inside another column."""
        place = self._columns(names).source
        return place if place < len(names) else None

    def _weight(self, names: Sequence[str]) -> int | None:
        columns, edges = self._columns(names), self._edges
        has_weights = edges.needs_weights or (columns.names_weight and edges.takes_weights)
        self.has_weights.add(has_weights)
        if not has_weights:
            return self._sources(names)
        own = _without_unnamed_index(names)
        if columns.weight is not None and columns.weight >= len(own):
            raise CorpusError(
                f"the table has only the columns {shown_names(own, _NAMES_SHOWN)}, and no "
                "weights. Add weighted=False."
            )
        return weight_column(columns, str(own))

    def _type(self, names: Sequence[str]) -> int | None:
        columns, place = self._columns(names), type_column(names)
        if max(columns.source, columns.target) < len(names):
            self.node_names.add((names[columns.source], names[columns.target]))
        self.has_types |= place is not None
        return self._sources(names) if place is None else place


def _named_place(name: str, names: Sequence[str], otherwise: int) -> int:
    """`otherwise` serves for a name that is no column's, such as a nested one."""
    is_there = folded(name) in map(folded, names)
    return spellings_of(name, names, "the table")[0] if is_there else otherwise


def _without_unnamed_index(names: Sequence[str]) -> list[str]:
    """Those columns come last, so the others keep their places."""
    return [name for name in names if not name.startswith(UNNAMED_INDEX)]


def add_table(edges: EdgeList, source: TableSource, reading: Reading) -> None:
    if reading.adjacency:
        raise SettingsError("an adjacency list is a text file with no columns to name or choose by")
    finder, first_edge = _Finder(edges, source, reading), len(edges.sources)
    for row in read_rows(source, finder.wanted()):
        if row.is_blank:
            continue
        first, second, weight, kind = map(str, row.cells)
        if not (first and second):
            raise CorpusError(
                f"{row.locate()}: an edge needs two nodes, but this has {[first, second]!r:.80}"
            )
        if len(finder.has_weights) > 1:
            raise CorpusError(
                "only some of the files have a column of weights. Give it to all, or add "
                "weighted=False."
            )
        edges.add(first, second, weight if True in finder.has_weights else None, row.locate)
        if finder.has_types and kind != first:  # else it is the stand-in for a type
            edges.declare_type(kind, row.locate)
    for names in sorted(finder.node_names):
        if are_user_and_item(names):
            edges.refuse_shared_nodes(first_edge, names)
