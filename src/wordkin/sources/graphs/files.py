"""Edge lists and adjacency lists in text files."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from wordkin.core.batches import peek
from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.layout import is_number
from wordkin.sources.graphs.columns import (
    EdgeColumns,
    are_user_and_item,
    check_nodes_are_plain,
    numbered_places,
    refuse_list_of_nodes,
    triple_doubt,
    type_column,
    weight_column,
)
from wordkin.sources.graphs.graph import LEFT, RIGHT, EdgeList, Reading
from wordkin.sources.graphs.lines import GraphText
from wordkin.sources.graphs.matrices import add_text_matrix, matrix_layout
from wordkin.sources.graphs.top import find_top
from wordkin.sources.tables import account
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.columns import numbered
from wordkin.sources.tables.headers import has_index_column, header_doubt
from wordkin.sources.tables.ids import as_whole
from wordkin.sources.tables.lists import is_printed_list
from wordkin.sources.tables.ragged import NumberedRow
from wordkin.sources.tables.separators import SAMPLE_LINES

_WATCHED_NODES = 1000
_NEIGHBOURS = "If a line is a node and its neighbours, add adjacency=True."
_SPACED_NAMES = (
    "If names hold the separator, put them in double quotes, or part the cells by tabs, as "
    "NetworkX does with delimiter='\\t'."
)


def add_text(
    edges: EdgeList, text: GraphText, reading: Reading, suffix: str, read: Account
) -> None:
    origin = text.origin
    head, rows = peek(text.rows(), SAMPLE_LINES)
    if not head:
        raise CorpusError(f"{origin} holds no edges: it is empty, or all its lines are comments")
    if layout := matrix_layout([cells for _, cells in head], text.copy.lines, reading):
        add_text_matrix(edges, rows, layout, origin, read)
        return

    adjacency = reading.adjacency
    if adjacency is None and (text.is_headed or suffix == ".adjlist"):
        adjacency = True
    has_header = _has_header(text, head[0], reading)
    top = find_top(
        head, has_header, origin, is_table=text.copy.suffix is not None, is_ragged=bool(adjacency)
    )
    read.skip(account.TITLE, len(list(islice(rows, top.titles))))
    if top.header:
        read.add_header(next(rows)[1])
        rows = _without_repeats(rows, top.header, read)
    names = top.header or []
    if not reading.names_columns:
        refuse_list_of_nodes(names, origin)
    columns = edges.columns.choose(names, numbered_places(reading.columns, names))
    type_place = type_column(names)
    if type_place is not None:
        rows = _declaring_types(rows, type_place, edges, origin)

    is_edge_list = (
        text.has_attributes
        or text.konect_kind is not None
        or columns.names_nodes
        or columns.names_weight
        or (len(names) == 3 and has_index_column(names))
        or reading.names_columns
        or columns.source > columns.target  # an earlier file had them the other way round
    )
    if adjacency and edges.needs_weights:
        raise CorpusError(f"{origin}: an adjacency list has no weights. Leave out weighted=True.")
    if adjacency and reading.names_columns:
        raise SettingsError("an adjacency list has no columns to name")

    if adjacency is None and not (is_edge_list or edges.needs_weights) and has_index_column(names):
        raise CorpusError(
            f"{origin}: it is not plain which of the columns {names[1:]!r:.100} hold the nodes. "
            "Name them with source= and target=."
        )

    first_edge = len(edges.sources)
    is_edge_list = not adjacency and (is_edge_list or edges.needs_weights or adjacency is False)
    if is_edge_list and reading.adjacency is None:
        check_nodes_are_plain(columns, names, edges.needs_weights, origin)
    if is_edge_list and text.has_attributes:
        read.used += _add_attributed_edges(edges, rows, columns, origin)
    elif is_edge_list:
        read.used += _add_edges(edges, rows, columns, names, text, reading)
    else:
        read.used += _add_neighbours(edges, rows, origin, is_certain=bool(adjacency))
    node_names = [name for place, name in enumerate(names) if place in columns[:2]]
    if are_user_and_item(node_names):
        edges.refuse_shared_nodes(first_edge, node_names)
    _refuse_lists(edges, origin)
    if not reading.options.get("separator") and not text.copy.separator:
        _refuse_joined_nodes(edges, origin)
    if top.doubtful:
        number, cells = top.doubtful
        own_edges = 1 if is_edge_list else len(cells) - 1
        if not _comes_again(edges, cells, first_edge + own_edges):
            raise header_doubt(f"{origin}, line {number}", cells)


def _has_header(text: GraphText, first: NumberedRow, reading: Reading) -> bool | None:
    """None if neither the user nor the file's notation tells."""
    if reading.options.get("header") is not None:
        return bool(reading.options["header"])
    if text.konect_kind or text.is_headed or (text.has_attributes and first[1][-1][-1] == "}"):
        return False
    # pandas calls nameless columns 0, 1, 2...
    number, cells = first
    asked = {str(column) for column in reading.columns if column is not None}
    if asked and asked <= set(cells) and cells == ["0", *numbered(len(cells) - 1)]:
        if "0" not in asked:
            raise header_doubt(f"{text.origin}, line {number}", cells)
        return True
    return None


def _without_repeats(
    rows: Iterable[NumberedRow], header: list[str], read: Account
) -> Iterator[NumberedRow]:
    for row in rows:
        if row[1] == header:
            read.skip(account.REPEATED_HEADER)
        else:
            yield row


def _declaring_types(
    rows: Iterable[NumberedRow], place: int, edges: EdgeList, origin: str
) -> Iterator[NumberedRow]:
    for number, cells in rows:
        if place < len(cells):
            edges.declare_type(cells[place], partial("{}, line {}".format, origin, number))
        yield number, cells


def _add_edges(
    edges: EdgeList,
    rows: Iterable[NumberedRow],
    columns: EdgeColumns,
    names: list[str],
    text: GraphText,
    reading: Reading,
) -> int:
    origin, kind, number = text.origin, text.konect_kind, 0
    source, target, first_edge = columns.source, columns.target, len(edges.sources)
    weight = None
    if edges.needs_weights or (
        edges.takes_weights and (columns.names_weight or text.has_konect_weights)
    ):
        weight = weight_column(columns, origin)
    if kind == "asym" or (kind and not reading.directed):
        edges.declare(kind == "asym", origin)
    fewest, most = 1 + max(source, target), None
    if not (reading.names_columns or kind or (reading.adjacency is False and weight is None)):
        most = max(len(names), 2 if weight is None else weight + 1)
    absent = None if kind else ""  # KONECT leaves out a weight of 1

    def where() -> str:
        return f"{origin}, line {number}"

    for number, cells in rows:  # noqa: B007
        if len(cells) < fewest or not (cells[source] and cells[target]):
            raise CorpusError(f"{where()}: an edge needs two nodes, but this is {cells!r:.80}")
        if most and len(cells) > most:
            named = "source=1 target=2" + (" weight=3" if weight is not None else "")
            raise CorpusError(
                f"{where()}: {cells!r:.80} has more than {most} cells. {_SPACED_NAMES} Otherwise "
                f"name the columns, as in {named}."
            )
        given = None if weight is None else cells[weight] if weight < len(cells) else absent
        if kind == "bip":
            edges.add(LEFT + cells[source], RIGHT + cells[target], given, where)
        else:
            edges.add(cells[source], cells[target], given, where)
    return len(edges.sources) - first_edge


def _add_attributed_edges(
    edges: EdgeList, rows: Iterable[NumberedRow], columns: EdgeColumns, origin: str
) -> int:
    """NetworkX's lines: two nodes, and a dict."""
    number, first_edge = 0, len(edges.sources)

    def where() -> str:
        return f"{origin}, line {number}"

    for number, cells in rows:  # noqa: B007
        nodes, last = (cells, "{}") if len(cells) == 2 else (cells[:-1], cells[-1])
        has_two_nodes = len(nodes) == 2 and all(nodes) and not nodes[1].startswith("{")
        if not has_two_nodes or not (last.startswith("{") or is_number(last)):
            raise CorpusError(
                f"{where()}: {cells!r:.80} is not two nodes and their attributes. {_SPACED_NAMES}"
            )
        edges.add(cells[columns.source], cells[columns.target], last.strip("{}") or None, where)
    return len(edges.sources) - first_edge


def _add_neighbours(
    edges: EdgeList, rows: Iterable[NumberedRow], origin: str, is_certain: bool
) -> int:
    """An edge list is an adjacency list with one neighbour a line, but a third cell may be either.

    Adjacency lists have one line for each node, of different lengths, and some over three cells.
    """
    number_of, add_source, add_target = edges.number_of, edges.sources.append, edges.targets.append
    firsts, repeats, used = bytearray(), False, 0
    first_rows: dict[int, NumberedRow] = {}  # of each length but 2
    has_pairs = False
    for number, cells in rows:
        if not cells[0]:
            raise CorpusError(f"{origin}, line {number}: its first node is missing")
        node = number_of[cells[0]]
        used += 1
        if len(cells) == 2:
            add_source(node)
            add_target(number_of[cells[1]])
            has_pairs = True
        else:
            for neighbour in filter(None, cells[1:]):
                add_source(node)
                add_target(number_of[neighbour])
            first_rows.setdefault(len(cells), (number, cells))
            if repeats and not is_certain:
                break
        if not repeats:
            firsts.extend(bytes(len(number_of) - len(firsts)))
            repeats, firsts[node] = bool(firsts[node]), 1
    if is_certain or not first_rows:
        return used
    if max(first_rows) == 1:
        if not has_pairs:
            return used  # the lack of any edge has an error of its own
        number, cells = first_rows[1]
        raise CorpusError(
            f"{origin}, line {number}: an edge needs two nodes, but this is {cells!r:.80}. Mend "
            f"it, or pass over lines at the top with skip=. {_NEIGHBOURS}"
        )
    if repeats or max(first_rows) == 3 or len(first_rows) + has_pairs == 1:
        number, cells = min(row for length, row in first_rows.items() if length > 2)
        raise _third_cell_doubt(f"{origin}, line {number}", cells, repeats)
    return used


def _third_cell_doubt(place: str, cells: list[str], repeats: bool) -> CorpusError:
    if not is_number(cells[2].replace(",", ".")):
        return triple_doubt(
            place, cells, f" {_SPACED_NAMES}" + ("" if repeats else f" {_NEIGHBOURS}")
        )
    weight = "weighted=True" if len(cells) == 3 else "weight=3"
    return CorpusError(
        f"{place}: there are more than two cells, and it is not plain what they are. Add {weight} "
        "if the third is a weight; adjacency=True if they are a node and its "
        "neighbours, or a row of a square matrix; or adjacency=False to read the "
        "first two alone. Other columns are named as in source=1 target=3."
    )


def _refuse_lists(edges: EdgeList, origin: str) -> None:
    for name in islice(edges.number_of, _WATCHED_NODES):
        if name.startswith(("['", '["')) and is_printed_list(name):
            raise CorpusError(
                f"{origin}: {name!r:.60} is a list, and no node. Write a row for each edge, as "
                "pandas' explode does."
            )


def _refuse_joined_nodes(edges: EdgeList, origin: str) -> None:
    """A name that is made of other nodes shows that the cells are not all parted alike."""
    for name in islice(edges.number_of, _WATCHED_NODES):
        if as_whole(name) != name:
            continue  # a number with a decimal comma, such as 7,0
        parts = re.split(r"[\s,;]+", name)
        if len(parts) > 1 and all(part.isdigit() or part in edges.number_of for part in parts):
            raise CorpusError(
                f"{origin}: {name!r:.60} could be one node or several. Name what parts the cells "
                'with separator=, as in separator="space" or separator="tab".'
            )


def _comes_again(edges: EdgeList, cells: list[str], first_other_edge: int) -> bool:
    nodes = [edges.number_of[cell] for cell in cells if cell in edges.number_of]
    ends = (
        np.frombuffer(end, np.int32)[first_other_edge:] for end in (edges.sources, edges.targets)
    )
    return any((end == node).any() for end in ends for node in nodes[:_WATCHED_NODES])
