"""A graph from wherever users keep one."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.core.keys import as_id, is_missing
from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.layout import is_number
from wordkin.sources.graphs import matrices, networks
from wordkin.sources.graphs.columns import triple_doubt
from wordkin.sources.graphs.files import add_text
from wordkin.sources.graphs.graph import EdgeList, Graph, Reading
from wordkin.sources.graphs.lines import GraphText
from wordkin.sources.graphs.tables import add_table
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy
from wordkin.sources.tables.options import TableSource, is_table_object, suffix_of
from wordkin.sources.tables.text_files import copies_of
from wordkin.storage.files import content_suffix, scratch_folder
from wordkin.storage.room import needing_room
from wordkin.text.lines import name_of

_BINARY_MATRICES = (".mat", ".npz")
_NETWORKS = (*networks.XML_FORMATS, ".gml", ".net", ".paj")
_PICKLES = (".gpickle", ".pickle", ".pkl")
_OPENING_QUOTE = re.compile('(^|[,;])"')
_TYPED_TABLES = ("json", "jsonl", "ndjson", "parquet")


def is_in_files(edges: Any) -> bool:
    paths = edges if isinstance(edges, list | tuple) else [edges]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def read_graph(given: Any, reading: Reading) -> Graph:
    edges = EdgeList(reading)
    if is_table_object(given) or is_in_files(given):
        _add_source(edges, TableSource(given, reading.encoding, **reading.options), reading)
        return edges.graph(respell=True)

    is_networkx = isinstance(given, getattr(sys.modules.get("networkx"), "Graph", ()))
    columns = reading.columns[:2] if is_networkx else reading.columns
    has_rows = not (is_networkx or hasattr(given, "tocoo") or isinstance(given, Mapping))
    names_columns = any(column is not None for column in columns)
    if reading.options or (names_columns and not (has_rows and _are_numbers(columns))):
        raise SettingsError(f"a {type(given).__name__} is no table, so it takes no table's options")
    if is_networkx:
        networks.add_network(edges, given, reading, "the graph")
    elif hasattr(given, "tocoo") or (
        isinstance(given, np.ndarray) and matrices.is_dense_matrix(given, reading)
    ):
        if len(given.shape) != 2 or given.shape[0] != given.shape[1]:
            raise CorpusError(f"a graph's matrix is square, but this has the shape {given.shape}")
        matrices.add_matrix(edges, given, range(given.shape[0]), "the matrix")
    elif isinstance(given, Mapping) and not isinstance(given, Set):  # NetworkX's edges are both
        _add_mapping(edges, given)
    elif isinstance(given, Iterable):
        _add_tuples(edges, given, reading)
    else:
        raise CorpusError(
            f"cannot take edges from {given!r:.60}: give a file, a table, pairs of nodes, an "
            "adjacency matrix or a NetworkX graph"
        )
    return edges.graph()


def _are_numbers(columns: Sequence[Any]) -> bool:
    return all(column is None or str(column).isdecimal() for column in columns)


def _add_source(edges: EdgeList, source: TableSource, reading: Reading) -> None:
    files = list(source.files())
    if not files:
        if source.conditions or not matrices.add_frame_matrix(edges, source.frame, reading):
            add_table(edges, source, reading)
        return
    named = (
        reading.columns[:2]
        if all(content_suffix(f) in _NETWORKS for f in files)
        else reading.columns
    )
    if (
        source.conditions
        or not _are_numbers(named)
        or any(suffix_of(f) in _TYPED_TABLES for f in files)
    ):
        for file in files:
            if content_suffix(file) in (*_NETWORKS, *_BINARY_MATRICES, ".mtx"):
                raise SettingsError(f"{name_of(file)} is no table, so it has no columns to name")
        add_table(edges, source.with_files(files), reading)
        return

    read = Account()
    with needing_room("A graph's file is copied"), scratch_folder() as folder:
        for file in files:
            _add_file(edges, file, source, reading, folder, read)
    if edges.weights:
        zeros = len(edges.weights) - np.count_nonzero(np.frombuffer(edges.weights))
        read.skip("of them with the weight 0, which is no edge", int(zeros))
    if read.files:
        read.report()


def _add_file(
    edges: EdgeList, file: str, source: TableSource, reading: Reading, folder: Path, read: Account
) -> None:
    suffix = content_suffix(file)
    read.files.append(name_of(file))
    if suffix in _PICKLES:
        raise CorpusError(
            f"{name_of(file)}: opening a pickle can run any code. If you trust it, load it in "
            "Python, and pass the graph to RandomWalks."
        )
    if suffix in _BINARY_MATRICES:
        matrices.add_binary_matrix(edges, file, suffix, read)
    elif suffix in networks.XML_FORMATS:
        networks.add_xml_network(edges, file, suffix, reading, read)
    else:
        for copy in copies_of(file, source, [], folder, read):
            if _has_cells_of_several_lines(copy, source):
                read.files.pop()  # a table has a report of its own
                add_table(edges, source.with_files([file]), reading)
            else:
                _add_copy(edges, copy, suffix, source, reading, read)


def _has_cells_of_several_lines(copy: TextCopy, source: TableSource) -> bool:
    if not copy.has_open_quote or copy.suffix != "csv" or source.quotes is False:
        return False
    lines = (line for _, line in copy.numbered_lines() if not line.startswith(("#", "%")))
    return any(line.count('"') % 2 and _OPENING_QUOTE.search(line) for line in lines)


def _add_copy(
    edges: EdgeList,
    copy: TextCopy,
    suffix: str,
    source: TableSource,
    reading: Reading,
    read: Account,
) -> None:
    head = copy.head(100)
    start = next((line for line in head if line and not line.startswith("%")), "")
    if suffix == ".gml":
        networks.add_gml(edges, copy, reading, read)
    elif networks.PAJEK_START.match(start):
        networks.add_pajek(edges, copy, reading, read)
    elif matrices.BANNER.match(head[0]) and not source.skip:
        matrices.add_matrix_market(edges, copy.path.read_bytes(), copy.origin, read)
    elif suffix == ".mtx" and source.header is None and not source.skip:
        raise CorpusError(
            f"{copy.origin} lacks the banner %%MatrixMarket, so it is not plain what {start!r:.60} "
            "is. Add header=True if it counts the nodes and edges, or header=False if it is "
            "an edge."
        )
    else:
        if not _are_numbers(reading.columns):
            raise SettingsError(f"{copy.origin}: give the column of weights by its number")
        add_text(edges, GraphText(copy, source, reading.comments, read), reading, suffix, read)


def _add_mapping(edges: EdgeList, neighbours: Mapping[Any, Any]) -> None:
    """Each node's neighbours are a list, or a mapping to a weight or to attributes."""
    node = other = None

    def where() -> str:
        return f"the edge from {node!r:.40} to {other!r:.40}"

    edges.add_nodes(neighbours)
    for node, others in neighbours.items():
        if isinstance(others, str) or not isinstance(others, Iterable):
            raise CorpusError(f"the neighbours of {node!r:.40} are {others!r:.40}, not a list")
        for other in others:
            weight = others[other] if isinstance(others, Mapping) else None
            if isinstance(weight, Mapping):
                weight = weight.get("weight")
            edges.add(as_id(node), as_id(other), weight, where)


def _add_tuples(edges: EdgeList, listed: Any, reading: Reading) -> None:
    """Pairs, or triples with a weight or with attributes, unless the user has numbered columns."""
    if isinstance(listed, np.ndarray):
        listed = listed.tolist()
    elif isinstance(listed, Mapping):  # NetworkX's edges. A multigraph's third value is a key
        listed = listed.data()  # type: ignore[attr-defined]
    places = [
        usual if asked is None else int(asked) - 1 for usual, asked in enumerate(reading.columns)
    ]
    if min(places) < 0 or places[0] == places[1]:
        raise SettingsError("source and target are two different columns, which count from 1")
    source, target, third = places
    has_third = third not in (source, target) and (edges.needs_weights or not reading.names_columns)
    number = 0

    def where() -> str:
        return f"edge {number}"

    for number, edge in enumerate(listed, 1):  # noqa: B007
        is_listed = isinstance(edge, Sequence | np.ndarray) and not isinstance(edge, str | bytes)
        fits = (
            is_listed
            and len(edge) > max(source, target)
            and (len(edge) < 4 or reading.names_columns)
        )
        if not fits or is_missing(edge[source]) or is_missing(edge[target]):
            raise CorpusError(
                f"{where()} is {edge!r:.60}, not two nodes and perhaps a weight. Pass a dense "
                "matrix as a square NumPy array."
            )
        weight = edge[third] if has_third and third < len(edge) else None
        if isinstance(weight, Mapping):
            weight = weight.get("weight")
        elif isinstance(weight, str) and not is_number(weight) and reading.weighted is None:
            raise triple_doubt(where(), edge)
        elif reading.weighted is None and not reading.names_columns and weight == 0:
            raise CorpusError(
                f"{where()} is {edge!r:.60}, whose 0 could be a weight, or a multigraph's key. "
                "Pass weighted=True or weighted=False. Pass a dense matrix as a NumPy array."
            )
        edges.add(as_id(edge[source]), as_id(edge[target]), weight, where)
