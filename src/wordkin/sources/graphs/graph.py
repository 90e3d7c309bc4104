"""A graph in compact arrays, and gathering one edge by edge."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.keys import is_missing, plain_token
from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.errors import CorpusError
from wordkin.sources.graphs.columns import ColumnChooser
from wordkin.sources.tables.ids import one_spelling
from wordkin.sources.tables.numbers import is_ambiguous, number_of

LEFT, RIGHT = "left_", "right_"  # before the numbers of a bipartite graph's two sides
_TYPES = {"directed": True, "undirected": False}
_UNWEIGHTED = "or ignore the weights with weighted=False."


class Reading(NamedTuple):
    """What the user has said of a graph. None leaves a choice to the source."""

    directed: bool | None
    weighted: bool | None
    adjacency: bool | None
    comments: bool | None
    columns: tuple[Any, Any, Any]  # of the source, the target and the weight
    encoding: str
    options: Any  # of a table

    @property
    def names_columns(self) -> bool:
        return any(column is not None for column in self.columns)


class Graph(NamedTuple):
    """Node v's neighbours are `targets[starts[v] : starts[v + 1]]`, in rising order."""

    keys: list[Key]
    starts: Counts
    targets: Ids
    weights: Doubles | None
    directed: bool

    @classmethod
    def of(
        cls, keys: list[Key], sources: Ids, targets: Ids, weights: Doubles | None, directed: bool
    ) -> "Graph":
        """A repeated edge counts once, or adds its weight. One of weight 0 is none."""
        from scipy import sparse  # a fifth of a second that nothing else needs

        values = np.ones(len(sources), bool) if weights is None else weights
        matrix = sparse.csr_array((values, (sources, targets)), shape=(len(keys), len(keys)))
        if not directed:
            back = matrix.T.tocsr()
            if weights is not None:  # a loop is its own way back
                back.data[back.indices == np.repeat(np.arange(len(keys)), np.diff(back.indptr))] = 0
            matrix += back
        matrix.eliminate_zeros()
        matrix.sort_indices()
        if not np.isfinite(matrix.data).all():
            raise CorpusError("the weights of a repeated edge are too large to add: scale them")
        starts, ends = matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32)
        return cls(keys, starts, ends, None if weights is None else matrix.data, directed)


def checked_weight(given: Any, where: Callable[[], str]) -> float:
    if is_missing(given) or given == "":
        raise CorpusError(f"{where()}: the weight is missing. Fill it in, {_UNWEIGHTED}")
    try:
        weight = number_of(given) if isinstance(given, str) and "," in given else float(given)
    except (TypeError, ValueError):
        weight = None
    if weight is None or not 0 <= weight < math.inf:
        cause = "and must be a number from 0 up"
        if isinstance(given, str) and is_ambiguous(given):
            cause = "whose comma could mark decimals or thousands"
        raise CorpusError(
            f"{where()}: the weight is {given!r:.40}, {cause}. Mend it, {_UNWEIGHTED}"
        )
    return weight


def _key_of(node: Any) -> Key:
    """A grid's node (0, 1) is the key "(0, 1)"."""
    if isinstance(node, tuple):
        return str(tuple(part.item() if isinstance(part, np.generic) else part for part in node))
    return plain_token(node, "node")


class EdgeList:
    """Numbers the nodes as they come. An edge with no weight, among some with one, weighs 1."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.takes_weights = reading.weighted is not False
        self.needs_weights = bool(reading.weighted) or (
            self.takes_weights and reading.columns[2] is not None
        )
        self.number_of: dict[Any, int] = defaultdict(count().__next__)
        self.sources, self.targets, self.weights = array("i"), array("i"), array("d")
        self.columns = ColumnChooser()
        # Whether edges are directed, and a source that says so.
        self._declared: dict[bool, str] = {}

    def declare(self, is_directed: bool, origin: str) -> None:
        self._declared[is_directed] = origin

    def declare_type(self, cell: str, where: Callable[[], str]) -> None:
        """From an edge's cell in the column `Type`, unless the user has chosen."""
        is_directed = _TYPES.get(cell.casefold())
        is_news = is_directed is not None and is_directed not in self._declared
        if is_news and self._reading.directed is None:
            self.declare(bool(is_directed), where())

    def refuse_shared_nodes(self, first_edge: int, names: Sequence[str]) -> None:
        """User 7 and item 7 must not become one node. `names` are those of the two columns."""
        in_sources = np.zeros(len(self.number_of), bool)
        in_sources[np.frombuffer(self.sources, np.int32)[first_edge:]] = True
        targets = np.frombuffer(self.targets, np.int32)[first_edge:]
        shared = targets[in_sources[targets]]
        if len(shared):
            node = list(self.number_of)[shared[0]]
            raise CorpusError(
                f"{node!r:.60} is in both {names[0]!r} and {names[1]!r}, so a user and an item "
                "would become one node. Put a letter before the ids of one column, or train on "
                "the table as an event log, with item= and group_by=."
            )

    def add_nodes(self, nodes: Iterable[Any]) -> Ids:
        return np.fromiter(map(self.number_of.__getitem__, nodes), np.int32)

    def add(self, source: Any, target: Any, weight: Any, where: Callable[[], str]) -> None:
        """`weight` is None if the edge has none."""
        if weight is not None and self.takes_weights:
            if len(self.weights) < len(self.sources):
                self._fill_weights()
            self.weights.append(checked_weight(weight, where))
        self.sources.append(self.number_of[source])
        self.targets.append(self.number_of[target])

    def add_numbered(self, sources: Ids, targets: Ids, weights: Doubles | None) -> None:
        if weights is not None:
            self._fill_weights()
            self.weights.frombytes(weights.data.cast("B"))
        self.sources.frombytes(sources.data.cast("B"))
        self.targets.frombytes(targets.data.cast("B"))

    def _fill_weights(self) -> None:
        self.weights.extend(repeat(1.0, len(self.sources) - len(self.weights)))

    def _is_directed(self) -> bool:
        if self._reading.directed is False or not self._declared:
            return bool(self._reading.directed)
        if len(self._declared) > 1:
            raise CorpusError(
                f"{self._declared[True]} is directed, and {self._declared[False]} is not. To walk "
                "all edges both ways, add directed=False."
            )
        return True in self._declared

    def graph(self, *, respell: bool = False) -> Graph:
        """With `respell`, the nodes are cells of text, in which 2.0 is the node 2."""
        if self.needs_weights and self.sources and not self.weights:
            raise CorpusError(
                "no edge has a weight. If the weights have another name, give it with weight=. "
                "Otherwise add weighted=False."
            )
        weights = None
        if self.weights:
            self._fill_weights()
            weights = np.frombuffer(self.weights, np.float64)
        sources, targets = (np.frombuffer(end, np.int32) for end in (self.sources, self.targets))
        keys: list[Any] = [key if type(key) is str else _key_of(key) for key in self.number_of]
        for key, node in zip(keys, self.number_of, strict=True):
            if isinstance(node, tuple) and key in self.number_of:
                raise CorpusError(f"a tuple and a string are both the node {key:.60}: rename one")
        self.number_of.clear()
        if respell and (spellings := one_spelling(keys)) != keys:
            self.number_of = defaultdict(count().__next__)
            merged = self.add_nodes(spellings)
            sources[:], targets[:], keys = merged[sources], merged[targets], list(self.number_of)
            self.number_of.clear()
        return Graph.of(keys, sources, targets, weights, self._is_directed())
