"""Edges from a table, with a row for each."""

from collections.abc import Sequence
from functools import partial

from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.graphs.columns import (
    EdgeColumns,
    are_user_and_item,
    columns_in,
    numbered_place,
    refuse_list_of_nodes,
    type_column,
    weight_column,
)
from wordkin.sources.graphs.graph import EdgeList, Reading
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.columns import Column, DefaultColumn, checked_name, folded
from wordkin.sources.tables.headers import has_index_column
from wordkin.sources.tables.noted_range import UNNAMED_INDEX
from wordkin.sources.tables.options import TableSource, suffix_of
from wordkin.sources.tables.rows import read_rows

_OPTIONS = "source", "target", "weight"
_NAMES_SHOWN = 20


class _Finder:
    """Chooses each file's columns by its header, and notes what it has seen."""

    def __init__(self, edges: EdgeList, source: TableSource, reading: Reading) -> None:
        self._edges, self._reading = edges, reading
        # In a text file, numbers would leave open whether the first row is a header.
        self._takes_numbers = all(suffix_of(file) == "parquet" for file in source.files())
        self._tested = {folded(condition.column) for condition in source.conditions}
        self.node_names: set[tuple[str, str]] = set()
        self.has_weights: set[bool] = set()
        self.has_types = False

    def wanted(self) -> list[Column]:
        """The source, the target, the weight and the type. A file that lacks one of the last two
        has its column of sources read in that place."""
        wanted: list[Column] = []
        for place, option in enumerate(_OPTIONS):
            asked = self._reading.columns[place]
            name = None if asked is None else checked_name(option, asked)
            if name is not None and self._takes_numbers and name.isdecimal():
                wanted.append(DefaultColumn(int(name) - 1, partial(numbered_place, name)))
            elif name is not None:
                wanted.append(name)
            elif option == "weight":
                wanted.append(DefaultColumn(place, self._weight))
            else:
                by_name, by_order = partial(self._named_node, place), partial(self._node, place)
                wanted.append(DefaultColumn(place, by_name, f"{option}=", by_order))
        return [*wanted, DefaultColumn(3, self._type)]

    def _columns(self, names: Sequence[str]) -> EdgeColumns:
        """A chosen name that is no column's, such as a nested one, gets a place beyond them all."""
        spellings = list(map(folded, names))
        places: list[int | None] = []
        for asked in self._reading.columns:
            if asked is None:
                places.append(None)
            elif self._takes_numbers and str(asked).isdecimal():
                places.append(numbered_place(str(asked), names))
            else:
                if folded(str(asked)) not in spellings:
                    spellings.append(folded(str(asked)))
                places.append(spellings.index(folded(str(asked))))
        return self._edges.columns.choose(names, places)

    def _named_node(self, place: int, names: Sequence[str]) -> int | None:
        return self._node(place, names) if columns_in(names).names_nodes else None

    def _node(self, place: int, names: Sequence[str]) -> int:
        columns = self._columns(names)
        if not (columns.names_nodes or self._reading.names_columns):
            self._check_is_plain(columns, names)
        return columns.source if place == 0 else columns.target

    def _check_is_plain(self, columns: EdgeColumns, names: Sequence[str]) -> None:
        """The first two columns hold the nodes only if no other could."""
        refuse_list_of_nodes(names, "a table with the columns Id and Label")
        others = [
            name
            for place, name in enumerate(names)
            if place >= int(has_index_column(names))
            and place not in (columns.source, columns.target)
            and not name.startswith(UNNAMED_INDEX)
        ]
        has_weights = columns.names_weight or self._edges.needs_weights
        unexplained = [name for name in others if folded(name) not in self._tested]
        if len(unexplained) > has_weights and self._reading.adjacency is not False:
            raise CorpusError(
                f"it is not plain which two of the columns {shown_names(names, _NAMES_SHOWN)} are "
                "the nodes. Name them with source= and target=."
            )

    def _sources(self, names: Sequence[str]) -> int:
        return min(self._columns(names).source, len(names) - 1)

    def _weight(self, names: Sequence[str]) -> int:
        columns, edges = self._columns(names), self._edges
        has_weights = edges.needs_weights or (columns.names_weight and edges.takes_weights)
        self.has_weights.add(has_weights)
        if not has_weights:
            return self._sources(names)
        if columns.weight is not None and columns.weight >= len(names):
            raise CorpusError(
                f"the table has only the columns {shown_names(names, _NAMES_SHOWN)}, and no "
                "weights. Add weighted=False."
            )
        return weight_column(columns, str(list(names)))

    def _type(self, names: Sequence[str]) -> int:
        columns, place = self._columns(names), type_column(names)
        if max(columns.source, columns.target) < len(names):
            self.node_names.add((names[columns.source], names[columns.target]))
        self.has_types |= place is not None
        return self._sources(names) if place is None else place


def add_table(edges: EdgeList, source: TableSource, reading: Reading) -> None:
    if reading.adjacency:
        raise SettingsError("an adjacency list is a text file with no columns to name or choose by")
    finder, first_edge = _Finder(edges, source, reading), len(edges.sources)
    if reading.columns[2] is not None:
        finder.has_weights.add(edges.takes_weights)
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
