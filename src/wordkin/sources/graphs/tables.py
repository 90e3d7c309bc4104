"""Edges from a table, with a row for each."""

from collections.abc import Sequence
from functools import partial

from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.layout import is_number
from wordkin.sources.graphs.columns import (
    EdgeColumns,
    are_user_and_item,
    chosen_columns,
    columns_in,
    type_column,
    weight_column,
)
from wordkin.sources.graphs.graph import EdgeList, Reading
from wordkin.sources.tables.columns import Column, DefaultColumn, checked_name, folded
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.rows import read_rows


def add_table(edges: EdgeList, source: TableSource, reading: Reading) -> None:
    if reading.adjacency:
        raise SettingsError("an adjacency list is a text file with no columns to name or choose by")
    headers: list[Sequence[str]] = []  # one for each file
    has_types = False
    thirds: set[str] = set()  # what each file's third wanted column is

    def node_by_name(place: int, names: Sequence[str]) -> int | None:
        return node_by_order(place, names) if columns_in(names).names_nodes else None

    def node_by_order(place: int, names: Sequence[str]) -> int:
        columns = _table_columns(names, reading)
        return columns.source if place == 0 else columns.target

    def find_third(names: Sequence[str]) -> int:
        columns = _table_columns(names, reading)
        if edges.needs_weights or (columns.names_weight and edges.takes_weights):
            thirds.add("weight")
            return weight_column(columns, str(list(names)))
        if _may_be_triples(columns, names, reading):
            thirds.add("node")
            return columns.target + 1
        thirds.add("unused")
        return 0

    def find_type(names: Sequence[str]) -> int:
        """A table without one has its column of sources read in that place."""
        nonlocal has_types
        place = type_column(names)
        headers.append(names)
        has_types |= place is not None
        return columns_in(names).source if place is None else place

    defaults = [
        DefaultColumn(0, partial(node_by_name, 0), "source=", partial(node_by_order, 0)),
        DefaultColumn(1, partial(node_by_name, 1), "target=", partial(node_by_order, 1)),
        DefaultColumn(2, find_third, "weight="),
    ]
    wanted: list[Column] = [
        default if name is None else checked_name(default.flag.removesuffix("="), name)
        for default, name in zip(defaults, reading.columns, strict=True)
    ]
    wanted.append(DefaultColumn(3, find_type))
    first_edge = len(edges.sources)
    if reading.columns[2] is not None:
        thirds.add("weight" if edges.takes_weights else "unused")
    for row in read_rows(source, wanted):
        if row.is_blank:
            continue
        first, second, third, kind = map(str, row.cells)
        if not (first and second):
            raise CorpusError(f"{row.locate()}: an edge needs one node in each of {wanted[:2]}")
        if "weight" in thirds and len(thirds) > 1:
            raise CorpusError(
                "only some of the files have a column of weights. Give it to all, or add "
                "weighted=False."
            )
        if thirds == {"node"} and third in edges.number_of and not is_number(third):
            raise CorpusError(
                f"{row.locate()}: it is not plain which two of {row.cells[:3]!r:.80} are the "
                "nodes. Name their columns with source= and target=."
            )
        edges.add(first, second, third if "weight" in thirds else None, row.locate)
        if has_types and kind != first:  # else it is the stand-in of `find_type`
            edges.declare_type(kind, row.locate)
    for header in dict.fromkeys(map(tuple, headers)):
        _check_sides(edges, header, reading, first_edge)


def _table_columns(names: Sequence[str], reading: Reading) -> EdgeColumns:
    """A chosen name that is no column's, such as a nested one, gets a place beyond them all."""
    spellings = list(map(folded, names))
    places: list[int | None] = []
    for asked in reading.columns:
        if asked is None:
            places.append(None)
            continue
        spelling = folded(str(asked))
        if spelling not in spellings:
            spellings.append(spelling)
        places.append(spellings.index(spelling))
    return chosen_columns(names, places)


def _check_sides(edges: EdgeList, header: Sequence[str], reading: Reading, first_edge: int) -> None:
    if len(header) < 2:
        return
    names = [
        header[usual] if asked is None else str(asked)
        for usual, asked in zip(columns_in(header)[:2], reading.columns[:2], strict=True)
    ]
    if are_user_and_item(names):
        edges.refuse_shared_nodes(first_edge, names)


def _may_be_triples(columns: EdgeColumns, names: Sequence[str], reading: Reading) -> bool:
    is_told = columns.names_nodes or reading.names_columns or reading.adjacency is False
    return not is_told and len(names) == columns.target + 2
