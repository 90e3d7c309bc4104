"""A graph from wherever users keep one."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wordkin.corpus.graphs.columns import columns_in
from wordkin.corpus.graphs.files import read_edge_file, weight_column
from wordkin.corpus.graphs.graph import Gatherer, Graph, checked_weight
from wordkin.corpus.lexicon import as_id, is_missing
from wordkin.corpus.tables.columns import Position, checked_name
from wordkin.corpus.tables.rows import read_rows
from wordkin.corpus.tables.sources import Source, is_table_object, suffix_of
from wordkin.errors import CorpusError, SettingsError


class Reading(NamedTuple):
    """None leaves a choice to the source."""

    directed: bool | None
    weighted: bool | None
    adjacency: bool | None
    columns: tuple[Any, Any, Any]  # of the source, the target and the weight
    encoding: str
    options: Any  # of a table


def is_in_files(edges: Any) -> bool:
    paths = edges if isinstance(edges, list | tuple) else [edges]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def read_graph(edges: Any, how: Reading) -> Graph:
    if is_table_object(edges) or is_in_files(edges):
        return _from_source(Source(edges, how.encoding, **how.options), how)
    is_networkx = isinstance(edges, getattr(sys.modules.get("networkx"), "Graph", ()))
    if how.options or any(name is not None for name in how.columns[: 3 - is_networkx]):
        raise SettingsError(f"a {type(edges).__name__} is no table, so it takes no table's options")
    if is_networkx:
        return _from_networkx(edges, how)
    if hasattr(edges, "tocoo"):
        return _from_matrix(edges.tocoo(), how)
    if not isinstance(edges, Iterable):
        raise CorpusError(
            f"cannot take edges from {edges!r:.60}: give a file, a table, pairs of nodes, a SciPy "
            "sparse matrix or a NetworkX graph"
        )
    return _from_python(edges.tolist() if isinstance(edges, np.ndarray) else edges, how)


def _from_source(source: Source, how: Reading) -> Graph:
    edges = Gatherer(True if how.weighted is None and how.columns[2] is not None else how.weighted)
    files = list(source.files())
    is_text = files and all(suffix_of(file) in (None, "csv", "tsv") for file in files)
    if is_text and not source.conditions and all(name is None for name in how.columns):
        for file in files:
            read_edge_file(edges, file, source, how.adjacency)
        return edges.graph(bool(how.directed))
    if how.adjacency:
        raise SettingsError("an adjacency list is a text file with no columns to name or choose by")

    def find(place: int, names: Sequence[str]) -> int:
        columns = columns_in(names)
        edges.has_weights |= columns.names_weight
        return (
            (columns.source, columns.target)[place] if place < 2 else weight_column(columns, names)
        )

    given = zip(("source", "target", "weight"), how.columns[: 2 + edges.is_weighted], strict=False)
    wanted = [
        Position(place, partial(find, place)) if name is None else checked_name(option, name)
        for place, (option, name) in enumerate(given)
    ]
    for row in read_rows(source.with_files(files), wanted):
        if row.is_blank:
            continue
        if not (row.cells[0] and row.cells[1]):
            raise CorpusError(f"{row.locate()}: an edge needs one node in each of {wanted[:2]}")
        edges.add(row.cells[0], row.cells[1], row.cells[-1], row.locate)
    return edges.graph(bool(how.directed))


def _from_networkx(graph: Any, how: Reading) -> Graph:
    listed = graph.edges(data=how.columns[2] or "weight")
    has_weights = how.columns[2] is not None or any(weight is not None for *_, weight in listed)
    edges = Gatherer(has_weights if how.weighted is None else how.weighted)
    edges.add_nodes(graph)
    is_directed = graph.is_directed() if how.directed is None else how.directed
    for source, target, weight in listed:
        edges.add(source, target, weight, f"the edge from {source!r:.40} to {target!r:.40}".__str__)
    return edges.graph(is_directed and graph.is_directed())


def _from_matrix(matrix: Any, how: Reading) -> Graph:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise CorpusError(f"a graph's matrix is square, but this one has the shape {matrix.shape}")
    is_edge = matrix.data != 0
    rows, columns, weights = matrix.row[is_edge], matrix.col[is_edge], None
    if how.weighted is not False:
        weights = matrix.data[is_edge].astype(np.float64)
        for at in np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))[:1]:
            checked_weight(float(weights[at]), f"row {rows[at]}, column {columns[at]}".__str__)
        weights = None if (weights == 1).all() and how.directed is not False else weights
    return Graph.of(list(range(matrix.shape[0])), rows, columns, weights, how.directed is not False)


def _from_python(listed: Any, how: Reading) -> Graph:
    """Pairs, triples with a weight, or a mapping of each node to its neighbours."""
    edges, number = Gatherer(how.weighted), 0
    if isinstance(listed, Mapping) and not isinstance(listed, Set):  # NetworkX's edges are both
        edges.add_nodes(listed)
        for node, others in listed.items():
            if isinstance(others, str) or not isinstance(others, Iterable):
                raise CorpusError(f"the neighbours of {node!r:.40} are {others!r:.40}, not a list")
        listed = [
            (node, other, others[other] if isinstance(others, Mapping) else None)
            for node, others in listed.items()
            for other in others
        ]

    def where() -> str:
        return f"edge {number}"

    for number, edge in enumerate(listed, 1):  # noqa: B007
        is_listed = isinstance(edge, Sequence | np.ndarray) and not isinstance(edge, str | bytes)
        if not is_listed or len(edge) not in (2, 3) or any(map(is_missing, edge[:2])):
            raise CorpusError(
                f"{where()} is {edge!r:.60}, not two nodes and perhaps a weight. Pass a dense "
                "matrix as scipy.sparse.csr_array(matrix)."
            )
        weight = edge[2] if len(edge) > 2 else None
        weight = weight.get("weight") if isinstance(weight, Mapping) else weight
        edges.has_weights |= weight is not None
        edges.add(as_id(edge[0]), as_id(edge[1]), weight, where)
    return edges.graph(bool(how.directed))
