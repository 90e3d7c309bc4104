"""Edge lists and adjacency lists in text files."""

import logging
import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from wordkin.corpus.blocks import peek
from wordkin.corpus.graphs.columns import Columns, columns_in
from wordkin.corpus.graphs.graph import Gatherer
from wordkin.corpus.graphs.lines import HEADER_ROWS, GraphFile
from wordkin.corpus.tables.ragged import NumberedRow as Row
from wordkin.corpus.tables.separators import SAMPLE_LINES
from wordkin.corpus.tables.sources import Source
from wordkin.errors import CorpusError, warn
from wordkin.storage.files import content_suffix
from wordkin.storage.formats.layout import is_number

logger = logging.getLogger(__name__)

_WATCHED_NODES = 1000
_CHOICES = (
    "Add --weighted (weighted=True) if the third is a weight, --adjacency (adjacency=True) if they "
    "are a node and its neighbours, or --no-adjacency (adjacency=False) to read only two."
)


def _rows_above_edges(rows: list[list[str]], has_header: bool | None, is_weighted: bool) -> int:
    if has_header is False:
        return 0
    stems = [[cell.rstrip("0123456789") for cell in cells] for cells in rows]
    for above, cells in enumerate(rows[:HEADER_ROWS]):
        if (columns := columns_in(cells)).names_nodes:
            own = {stems[above][place] for place in columns[:2]}
            if all(map(own.isdisjoint, stems[:above] + stems[above + 1 :])):  # node1 beside node3
                return above + 1
    # Words above numbers are a header too, whatever they are.
    watched = slice(2, 3) if is_weighted else slice(0, 2)
    are_numbers = [any(is_number(cell.replace(",", ".")) for cell in row[watched]) for row in rows]
    words = are_numbers.index(True) if any(are_numbers[:HEADER_ROWS]) else 0
    if is_weighted:  # a row that merely lacks its weight is no header
        words *= len(rows[words - 1]) > 2 and not any(map(is_number, rows[words - 1]))
    elif not all(is_number(cell) for row in rows[words:] for cell in row[:2]):
        words = 0
    return words or int(bool(has_header))


def read_edge_file(edges: Gatherer, path: str, source: Source, adjacency: bool | None) -> None:
    file = GraphFile(path, source.encoding)
    origin, (head, rows) = file.origin, peek(file.rows(source.separator), SAMPLE_LINES)
    if not head:
        raise CorpusError(f"{origin} holds no edges: it is empty, or all its lines are comments")
    above = _rows_above_edges([cells for _, cells in head], source.header, edges.is_weighted)
    for number, cells in (skipped := list(islice(rows, above))):
        logger.info("%s: line %d is taken for a title or header: %.80r", origin, number, cells)
    columns = columns_in(skipped[-1][1]) if skipped else Columns()
    if adjacency is None and (file.is_adjacency_list or content_suffix(path) == ".adjlist"):
        adjacency = True
    elif adjacency is None and (file.is_edge_list or columns.names_nodes or columns.names_weight):
        adjacency = False
    if adjacency and edges.is_weighted:
        raise CorpusError(f"{origin}: an adjacency list has no weights. Leave out --weighted.")
    if edges.is_weighted and not skipped and len(head[0][1]) > 3:
        warn(
            f"{origin}: of the {len(head[0][1])} cells in a line, the third is taken as its weight"
        )
    edges.has_weights |= file.has_weights or columns.names_weight
    first_edge = len(edges.sources)
    if edges.is_weighted or adjacency is False:
        _add_edges(edges, rows, columns, origin)
    else:
        _add_neighbours(edges, rows, origin, is_certain=bool(adjacency))
    _warn_of_joined_nodes(edges, origin)
    if source.header is None and skipped:
        _warn_of_possible_edges(edges, skipped, origin)
    elif source.header is None and len(edges.sources) > first_edge + 10:
        _warn_of_possible_header(edges, head[0], origin)


def weight_column(columns: Columns, origin: object) -> int:
    if columns.weight is None:
        raise CorpusError(f"{origin}: name the column of weights with --weight (weight=)")
    return columns.weight


def _add_edges(edges: Gatherer, rows: Iterable[Row], columns: Columns, origin: str) -> None:
    source, target, number = columns.source, columns.target, 0
    width, weight = 1 + max(source, target), edges.is_weighted and weight_column(columns, origin)

    def where() -> str:
        return f"{origin}, line {number}"

    for number, cells in rows:  # noqa: B007
        if len(cells) < width or not (cells[source] and cells[target]):
            raise CorpusError(f"{where()}: an edge needs two nodes, but this is {cells!r:.80}")
        edges.add(cells[source], cells[target], cells[weight] if weight < len(cells) else "", where)


def _add_neighbours(edges: Gatherer, rows: Iterable[Row], origin: str, is_certain: bool) -> None:
    """An edge list is an adjacency list with one neighbour a line, but a third cell may be either.

    Adjacency lists have one line for each node, of different lengths, and some over three cells.
    """
    number_of, firsts, repeats = edges.number_of, bytearray(), False
    first_line: dict[int, int] = {}  # with so many neighbours
    for number, (name, *neighbours) in rows:
        if not name:
            raise CorpusError(f"{origin}, line {number}: its first node is missing")
        node = number_of[name]
        for neighbour in filter(None, neighbours):
            edges.sources.append(node)
            edges.targets.append(number_of[neighbour])
        if is_certain:
            continue
        first_line.setdefault(len(neighbours), number)
        if not repeats:
            firsts.extend(bytes(len(number_of) - len(firsts)))
            repeats, firsts[node] = bool(firsts[node]), 1
        if repeats and len(neighbours) > 1:
            break
    if wide := [line for width, line in first_line.items() if width > 1]:
        if repeats or len(first_line) == 1 or max(first_line) == 2:
            raise CorpusError(
                f"{origin}, line {min(wide)}: there are more than two cells, and it is not plain "
                f"what they are. {_CHOICES}"
            )
    elif len(first_line) == 2:
        warn(f"{origin}, line {first_line[0]}: an edge needs two nodes, and this line has one")


def _warn_of_joined_nodes(edges: Gatherer, origin: str) -> None:
    for name in islice(edges.number_of, _WATCHED_NODES):
        parts = re.split(r"[\s,;]+", name)
        if len(parts) > 1 and all(part.isdigit() or part in edges.number_of for part in parts):
            warn(
                f"{origin}: {name!r:.60} is read as one node. If it is several, part all cells "
                "alike, or name what parts them with --separator (separator=)."
            )
            return


def _warn_of_possible_edges(edges: Gatherer, skipped: list[Row], origin: str) -> None:
    widths = [len(cells) for _, cells in skipped]
    names_nodes = any(cell in edges.number_of for cell in skipped[-1][1][:2])
    if names_nodes or widths.count(widths[-1]) > 1:
        warn(
            f"{origin}: up to line {skipped[-1][0]}, {skipped[-1][1]!r:.80}, is skipped as a title "
            "or header. Say which it is, with --header or --no-header (header=)."
        )


def _warn_of_possible_header(edges: Gatherer, first: Row, origin: str) -> None:
    number, cells = first
    if any(map(is_number, cells[:2])) or not all(name in edges.number_of for name in cells[:2]):
        return
    nodes = [edges.number_of[name] for name in cells[:2]]
    ends = (np.frombuffer(end, np.int32) for end in (edges.sources, edges.targets))
    if sum(np.count_nonzero(end == node) for end in ends for node in nodes) <= 2 * (len(cells) - 1):
        warn(
            f"{origin}, line {number}: {cells!r:.80} is read as nodes, which no other line names. "
            "If it is a header, add --header (header=True); if not, --no-header (header=False)."
        )
