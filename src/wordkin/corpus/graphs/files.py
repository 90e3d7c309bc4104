"""Edge lists and adjacency lists in text files."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from wordkin.corpus.blocks import peek
from wordkin.corpus.graphs.graph import Gatherer
from wordkin.corpus.tables.rows import SAMPLE_LINES, Row, separator_in, split_lines
from wordkin.corpus.tables.sources import Source
from wordkin.corpus.text import name_of, read_lines
from wordkin.errors import CorpusError, warn
from wordkin.storage.files import content_suffix
from wordkin.storage.formats.layout import is_number

logger = logging.getLogger(__name__)

_HEADER_ROWS = 10  # a title may stand above the header
_SOURCE = re.compile(r"(source|src|from|start|head)(_?node)?(_?id)?|(node|id|user)(_?id)?_?[1a]")
_TARGET = re.compile(r"(target|dst|dest|to|end|tail)(_?node)?(_?id)?|(node|id|user)(_?id)?_?[2b]")
_ATTRIBUTES = re.compile(r"\s\{(?:.*?'weight': (?:np\.\w+\()?([^,})]*))?.*\}$")  # NetworkX's
_LATER_COMMENT = re.compile(r"\s#\s.*")
_CHOICES = (
    "Add --weighted (weighted=True) if the third is a weight, --adjacency (adjacency=True) if they "
    "are a node and its neighbours, or --no-adjacency (adjacency=False) to read only two."
)


class Layout(NamedTuple):
    """How many rows stand above the edges, and which cells hold what."""

    skipped: int = 0
    source: int = 0
    target: int = 1
    weight: int = 2
    is_edge_list: bool = False  # its header says so


def _data_lines(file: str, encoding: str) -> Iterator[tuple[int, str]]:
    doubtful, has_begun, has_sizes = [], False, False
    for number, line in enumerate(read_lines(file, encoding), 1):
        if not (text := line.strip()):
            continue
        if text[0] in "#%" or text.startswith("// "):
            has_sizes |= text.startswith("%%MatrixMarket")
            if has_begun and text[1:2].isalnum():
                doubtful.append(number)
        elif has_sizes:
            has_sizes = False
        else:
            has_begun = True
            if text[-1] == "}":
                line = _ATTRIBUTES.sub(r" \1", text)
            yield number, _LATER_COMMENT.sub("", line) if "#" in line else line
    if doubtful:
        warn(
            f"{name_of(file)}: {len(doubtful):,} line(s) are skipped as comments, the first at "
            f"line {doubtful[0]}. If # or % starts a node's name, read the file as a table, with "
            "--source and --target."
        )


def _separator_of(sample: list[str]) -> str | None:
    mark = separator_in(sample)
    if mark is None or 2 * sum(mark in line for line in sample) < len(sample):
        return None
    # A tab after the node and spaces between its neighbours, or aligned columns.
    is_numeric = all(map(is_number, " ".join(sample[_HEADER_ROWS:] or sample[1:]).split()))
    return None if mark == "\t" and is_numeric else mark


def _place_of(name: re.Pattern[str], cells: list[str]) -> int | None:
    spellings = (re.sub(r"[\s-]+", "_", cell.casefold()) for cell in cells)
    return next((place for place, cell in enumerate(spellings) if name.fullmatch(cell)), None)


def _layout_of(head: list[Row], has_header: bool | None, is_weighted: bool) -> Layout:
    if has_header is False:
        return Layout()
    rows = [cells for _, cells in head]
    for skipped, cells in enumerate(rows[:_HEADER_ROWS], 1):
        source, target = _place_of(_SOURCE, cells), _place_of(_TARGET, cells)
        if source is not None and target is not None:
            weight = _place_of(re.compile("weight"), cells)
            other = min({0, 1, 2} - {source, target})
            return Layout(skipped, source, target, other if weight is None else weight, True)
    # Words above numbers are a header too, whatever they are.
    watched = slice(2, 3) if is_weighted else slice(0, 2)
    are_numbers = [any(is_number(cell.replace(",", ".")) for cell in row[watched]) for row in rows]
    words = are_numbers.index(True) if any(are_numbers[:_HEADER_ROWS]) else 0
    if is_weighted:  # a row that merely lacks its weight is no header
        words *= len(rows[words - 1]) > 2 and not any(map(is_number, rows[words - 1]))
    elif not all(is_number(cell.rstrip(":")) for row in rows[words:] for cell in row[:2]):
        words = 0
    return Layout(words or int(bool(has_header)))


def read_edge_file(edges: Gatherer, file: str, source: Source, adjacency: bool | None) -> None:
    origin = name_of(file)
    sample, lines = peek(_data_lines(file, source.encoding), SAMPLE_LINES)
    mark = source.separator or _separator_of([line for _, line in sample])
    head, rows = peek(split_lines(lines, mark, origin), SAMPLE_LINES)
    if not head:
        raise CorpusError(f"{origin} holds no edges: it is empty, or all its lines are comments")
    layout = _layout_of(head, source.header, edges.is_weighted)
    for number, cells in islice(rows, layout.skipped):
        logger.info("%s: line %d is taken for a title or header: %.80r", origin, number, cells)
    if adjacency is None and content_suffix(file) == ".adjlist":
        adjacency = True
    if adjacency and edges.is_weighted:
        raise CorpusError(f"{origin}: an adjacency list has no weights. Leave out --weighted.")
    first_edge = len(edges.sources)
    if layout.is_edge_list or edges.is_weighted or adjacency is False:
        _add_edges(edges, rows, layout, origin)
    else:
        _add_neighbours(edges, rows, origin, is_certain=bool(adjacency))
    if source.header is None and not layout.skipped and len(edges.sources) > first_edge + 10:
        _warn_of_possible_header(edges, head[0], origin)


def _add_edges(edges: Gatherer, rows: Iterable[Row], layout: Layout, origin: str) -> None:
    _, source, target, weight, _ = layout
    width, number = 1 + max(source, target), 0

    def where() -> str:
        return f"{origin}, line {number}"

    for number, cells in rows:  # noqa: B007
        if len(cells) < width or not (cells[source] and cells[target]):
            raise CorpusError(f"{where()}: an edge needs two nodes, but this is {cells!r:.80}")
        edges.add(cells[source], cells[target], cells[weight] if weight < len(cells) else "", where)


def _add_neighbours(edges: Gatherer, rows: Iterable[Row], origin: str, is_certain: bool) -> None:
    """An edge list is an adjacency list with one neighbour a line, but a third cell may be either.

    Adjacency lists have lines of different lengths, and one for each node.
    """
    number_of, widths, firsts, wide_line = edges.number_of, set(), bytearray(), 0
    repeats = False
    for number, (name, *neighbours) in rows:
        if not name:
            raise CorpusError(f"{origin}, line {number}: its first node is missing")
        node = number_of[name.removesuffix(":")]
        for neighbour in filter(None, neighbours):
            edges.sources.append(node)
            edges.targets.append(number_of[neighbour])
        if is_certain:
            continue
        widths.add(len(neighbours))
        if len(neighbours) > 1:
            wide_line = wide_line or number
        if not repeats:
            firsts.extend(bytes(len(number_of) - len(firsts)))
            repeats, firsts[node] = bool(firsts[node]), 1
        if wide_line and repeats:
            break
    if wide_line and (repeats or len(widths) == 1):
        raise CorpusError(
            f"{origin}, line {wide_line}: there are more than two cells, and it is not plain what "
            f"they are. {_CHOICES}"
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
