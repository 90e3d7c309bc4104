"""Adjacency matrices: sparse or dense, in memory, in SciPy's formats, or written out as a table."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.keys import as_id
from wordkin.errors import CorpusError
from wordkin.formats.layout import is_number
from wordkin.sources.graphs.columns import columns_in
from wordkin.sources.graphs.graph import LEFT, RIGHT, EdgeList, Reading, checked_weight
from wordkin.sources.tables.account import Account, shown_names
from wordkin.sources.tables.ragged import NumberedRow
from wordkin.sources.tables.separators import SAMPLE_LINES
from wordkin.text.lines import name_of, open_source

BANNER = re.compile(r"%+\s*MatrixMarket", re.IGNORECASE)
_USUAL_VARIABLES = ("network", "A", "adj", "adjacency")
_MOST_OTHER_LINES = 20  # comments and blank lines beside a matrix without names


def add_matrix(edges: EdgeList, matrix: Any, nodes: Sequence[Any] | None, origin: str) -> int:
    """Returns the number of entries. A matrix that is not square joins two sides, both ways.

    Without `nodes`, they are numbered from 1 as in a file.
    """
    from scipy import sparse

    if matrix.dtype.kind not in "biuf":
        raise CorpusError(f"{origin}: a graph's matrix holds real numbers, not {matrix.dtype}")
    matrix = sparse.coo_array(matrix)
    height, width = matrix.shape
    if height == width:
        lefts = rights = edges.add_nodes(nodes or map(str, range(1, height + 1)))
    else:
        lefts = edges.add_nodes(f"{LEFT}{number + 1}" for number in range(height))
        rights = edges.add_nodes(f"{RIGHT}{number + 1}" for number in range(width))
    kept = matrix.data != 0
    entries = int(kept.sum())
    is_symmetric = height == width and not (matrix.tocsr() != matrix.T.tocsr()).nnz
    edges.declare(height == width and not is_symmetric, origin)
    if is_symmetric:
        kept &= matrix.row <= matrix.col
    rows, columns, weights = matrix.row[kept], matrix.col[kept], None
    if edges.takes_weights:
        weights = matrix.data[kept].astype(np.float64)
        if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))):
            row, column = (int(side[bad[0]]) + (nodes is None) for side in (rows, columns))
            checked_weight(float(weights[bad[0]]), lambda: f"{origin}, row {row}, column {column}")
        if (weights == 1).all() and not edges.needs_weights:
            weights = None
    edges.add_numbered(lefts[rows], rights[columns], weights)
    return entries


def add_matrix_market(edges: EdgeList, content: bytes, origin: str, read: Account) -> None:
    from scipy.io import mmread

    banner, _, rest = content.partition(b"\n")
    banner = BANNER.sub("%%MatrixMarket", banner.decode(), 1).encode()  # some have one %
    try:
        matrix = mmread(io.BytesIO(banner + b"\n" + rest))
    except (ValueError, OverflowError, IndexError) as error:
        raise CorpusError(
            f"{origin}: not a readable Matrix Market file ({error}). Mend it, or read its lines "
            "as an edge list by passing over the banner and the line of sizes with skip=."
        ) from error
    read.used += add_matrix(edges, matrix, None, origin)


def add_binary_matrix(edges: EdgeList, path: str, suffix: str, read: Account) -> None:
    """From MATLAB's .mat or SciPy's .npz. Neither reader unpickles anything."""
    from scipy import sparse
    from scipy.io import loadmat

    origin = name_of(path)
    with open_source(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        found = (
            loadmat(content, simplify_cells=True) if suffix == ".mat" else sparse.load_npz(content)
        )
    except Exception as error:  # a damaged file gives errors of many kinds
        writer = "MATLAB's save -v7" if suffix == ".mat" else "scipy.sparse.save_npz"
        raise CorpusError(f"{origin}: no matrix can be read. Write it with {writer}.") from error
    matrix = _only_matrix(found, origin) if suffix == ".mat" else found
    if matrix.ndim != 2:
        raise CorpusError(f"{origin}: an array of the shape {matrix.shape} is no graph's matrix")
    # These files hold no numbers of nodes, so they count from 0 as the matrix does in Python.
    nodes = [str(number) for number in range(matrix.shape[0])]
    read.used += add_matrix(edges, matrix, nodes, origin)


def _only_matrix(variables: dict[str, Any], origin: str) -> Any:
    if isinstance(variables.get("Problem"), dict):  # the SuiteSparse collection's
        variables = variables["Problem"]
    shapes: dict[str, Any] = {
        name: getattr(value, "shape", ()) for name, value in variables.items()
    }
    matrices = [name for name, shape in shapes.items() if len(shape) == 2]
    square = [name for name in matrices if shapes[name][0] == shapes[name][1]]
    sparse_ones = [name for name in matrices if hasattr(variables[name], "tocoo")]
    for names in [name for name in square if name in _USUAL_VARIABLES], square, sparse_ones:
        if len(names) == 1:
            return variables[names[0]]
    raise CorpusError(
        f"{origin}: it is not plain which matrix is the graph's, among {shown_names(matrices, 20)}."
        " Save that one alone, or call it network."
    )


def is_dense_matrix(values: Any, reading: Reading) -> bool:
    """Whether an array is an adjacency matrix, and not a row for each edge."""
    is_square = values.ndim == 2 and values.shape[0] == values.shape[1]
    if not is_square or values.dtype.kind not in "biuf" or reading.names_columns:
        return False
    if reading.adjacency is not None:
        return reading.adjacency
    if len(values) in (2, 3) and values.dtype.kind != "b":
        raise CorpusError(
            f"these {len(values)} rows of {len(values)} numbers could be an adjacency matrix or "
            "edges. Pass adjacency=True for a matrix, or adjacency=False for edges."
        )
    return True


def add_frame_matrix(edges: EdgeList, frame: Any, reading: Reading) -> bool:
    """Adds a DataFrame whose rows are named as its columns are. Returns whether it is one."""
    if reading.names_columns or reading.adjacency is False or not hasattr(frame, "iloc"):
        return False
    if frame.shape[1] == len(frame) + 1:  # read without index_col
        frame = frame.set_index(frame.columns[0])
    names = [str(as_id(name)) for name in frame.columns]
    are_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if not are_numbers or columns_in(names).names_nodes:
        return False
    if len(frame) != len(names):
        if len(names) > 2 and frame.index.dtype.kind == "O" and frame.index.nlevels == 1:
            raise CorpusError(
                "the table looks like a matrix whose rows and columns are different nodes. If so, "
                "pass table.stack().reset_index(name='weight'). Otherwise name its columns of "
                "nodes with source= and target=."
            )
        return False
    rows = [str(as_id(name)) for name in frame.index]
    is_numbered = rows == [str(number) for number in range(len(rows))]
    values = frame.to_numpy(np.float64, na_value=0)
    is_hollow = len(rows) > 2 and not values.diagonal().any()
    if sorted(rows) == sorted(names) and not (is_numbered and rows == names):
        place_of = {name: place for place, name in enumerate(rows)}
        values = values[[place_of[name] for name in names]]
    elif not (is_numbered and (rows == names or is_hollow) and is_dense_matrix(values, reading)):
        return False
    add_matrix(edges, values, names, "the table")
    return True


class MatrixLayout(NamedTuple):
    nodes: list[str]
    has_header: bool
    has_row_names: bool


def matrix_layout(head: list[list[str]], lines: int, reading: Reading) -> MatrixLayout | None:
    """None unless the first rows, of a file of so many lines, are those of a square matrix."""
    first, below = head[0], head[1:]
    if (
        reading.names_columns
        or reading.adjacency is False
        or not below
        or len(below[0]) > lines + 1
    ):
        return None
    if not all(is_number(cell) for row in below for cell in row[1:] if cell):
        return None
    starts = [row[0] for row in below]
    for nodes in first[1:], first:  # R writes no cell above the rows' names
        is_named = not first[0] or not all(map(is_number, first))
        is_full = not first[0] or all(len(row) == len(nodes) + 1 for row in below)
        if is_named and is_full and len(starts) > 1 and starts == nodes[: len(starts)]:
            return MatrixLayout(nodes, has_header=True, has_row_names=True)
    size = len(first)
    is_square = all(len(row) == size for row in head) and lines <= size + _MOST_OTHER_LINES
    are_weighted_edges = size == 3 and reading.weighted and not reading.adjacency
    if size < 3 or are_weighted_edges or not is_square or not all(map(is_number, starts)):
        return None
    has_header = not all(map(is_number, first))
    body = np.array([[float(cell or 0) for cell in row] for row in head[has_header:]])
    if len(body) > size or (len(body) < size and len(head) < SAMPLE_LINES):
        return None
    corner = body[:, : len(body)]
    is_plain = np.isin(body, (0, 1)).all() or (
        not corner.diagonal().any() and (corner == corner.T).all() and size > 3
    )
    # In an adjacency list each line starts with another node.
    is_no_list = len(set(body[:, 0])) < len(body) or not corner.diagonal().any() or (body % 1).any()
    if not (is_plain or (reading.adjacency and is_no_list)):
        return None
    nodes = first if has_header else [str(number) for number in range(size)]
    return MatrixLayout(nodes, has_header, has_row_names=False)


def add_text_matrix(
    edges: EdgeList, rows: Iterator[NumberedRow], layout: MatrixLayout, origin: str, read: Account
) -> None:
    from scipy import sparse

    nodes, found = layout.nodes, []
    advice = "If the file is no matrix, add adjacency=False."
    if layout.has_header:
        read.add_header(next(rows)[1])
    for place, (number, cells) in enumerate(rows):
        values = cells[1:] if layout.has_row_names else cells
        fits = place < len(nodes) and len(values) <= len(nodes)
        if not fits or (layout.has_row_names and cells[0] != nodes[place]):
            raise CorpusError(
                f"{origin}, line {number}: this row does not fit an adjacency matrix of the nodes "
                f"{shown_names(nodes, 5)}. {advice}"
            )
        row, where = np.zeros((1, len(nodes))), f"{origin}, line {number}"
        for column, cell in enumerate(values):
            if cell not in ("", "0", "0.0"):
                is_ignored = not edges.takes_weights and is_number(cell)
                row[0, column] = float(cell) if is_ignored else checked_weight(cell, where.__str__)
        found.append(sparse.coo_array(row))
    if len(found) != len(nodes) or len(set(nodes)) != len(nodes):
        raise CorpusError(
            f"{origin}: an adjacency matrix has a row for each node, but this has {len(found):,} "
            f"for {len(set(nodes)):,}. {advice}"
        )
    add_matrix(edges, sparse.vstack(found), nodes, origin)
    read.used += len(found)
