"""Random walks on a graph as a corpus: DeepWalk's, and node2vec's."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.ranges import finite_number, whole_number
from wordkin.core.types import Ids, Key
from wordkin.errors import CorpusError, warn
from wordkin.sources.graphs.graph import Graph, Reading
from wordkin.sources.graphs.sinks import Sinks
from wordkin.sources.graphs.sources import is_in_files, read_graph
from wordkin.sources.numbered import Numbered
from wordkin.sources.tables.options import TableOptions, TableSource, is_table_object

MAX_WALKS = MAX_LENGTH = 100_000
MAX_BIAS = 1e6
STEPS_AT_ONCE = 1 << 18


class _WalkBatch(NamedTuple):
    firsts: Ids
    stream: np.uint64
    ends_round: bool


def _reading_options(edges: Any, reading: Reading, graph: Graph) -> dict[str, Any]:
    """As JSON values. A matrix does not tell whether a file of its edges would be directed."""
    options: dict[str, Any] = {"directed": graph.directed, "weighted": graph.weights is not None}
    if is_table_object(edges) or is_in_files(edges):
        choices = {"adjacency": reading.adjacency, "comments": reading.comments}
        options |= {name: bool(choice) for name, choice in choices.items() if choice is not None}
        columns = zip(("source", "target", "weight"), reading.columns, strict=True)
        options |= {name: str(column) for name, column in columns if column is not None}
        return options | TableSource(edges, reading.encoding, **reading.options).options
    if hasattr(edges, "tocoo") and reading.directed is None:
        del options["directed"]
    return options


class RandomWalks(Numbered):
    """So many `walks` from each node, each of `walk_length` nodes. Iterating gives them as lists.

    >>> model = Word2Vec(RandomWalks("edges.txt", p=1, q=0.5), sg=1, window=10)

    `edges` is a graph's file, a table, a list of pairs, an adjacency matrix or a NetworkX graph.
    A walk goes back with the bias 1/`p`, and away from the node before with 1/`q`. One `seed`
    gives the same walks on any number of threads. docs/graphs.md describes the other arguments.
    """

    table_options: Mapping[str, Any] | None = {"graph": True}  # all that an older pickle knows
    """What reads and walks another graph in the same way."""

    def __init__(
        self,
        edges: Any,
        *,
        walks: int = 10,
        walk_length: int = 80,
        p: float = 1.0,
        q: float = 1.0,
        directed: bool | None = None,
        weighted: bool | None = None,
        adjacency: bool | None = None,
        comments: bool | None = None,
        source: str | int | None = None,
        target: str | int | None = None,
        weight: str | int | None = None,
        seed: int = 1,
        encoding: str = "utf-8",
        **options: Unpack[TableOptions],
    ) -> None:
        from wordkin.kernels import walks as kernels  # Numba takes a second to import

        self._walks = whole_number("walks", walks, 1, MAX_WALKS)
        self._length = whole_number("walk_length", walk_length, 2, MAX_LENGTH)
        self._seed = whole_number("seed", seed, 0)
        back = 1 / finite_number("p", p, 1 / MAX_BIAS, MAX_BIAS)
        far = 1 / finite_number("q", q, 1 / MAX_BIAS, MAX_BIAS)
        columns = source, target, weight
        reading = Reading(directed, weighted, adjacency, comments, columns, encoding, options)
        graph = read_graph(edges, reading)
        starts, targets, weights = graph.starts, graph.targets, graph.weights
        self.keys = graph.keys
        """Every node, in the order of first appearance."""
        self.holds_ids = is_table_object(edges) or is_in_files(edges)
        if not len(targets):
            raise CorpusError(
                f"the graph has no edges, and {len(self.keys):,} node(s), such as "
                f"{self.keys[:1]!r:.80}. If something else parts a line's nodes, name it with "
                "separator=."
            )
        if weights is not None:
            kernels.running_totals(starts, weights)
        self._edges = kernels.Edges(starts, targets, np.zeros(0) if weights is None else weights)
        self._biases = kernels.Biases(back, 1.0, far)
        self.table_options = {
            "graph": True,
            **_reading_options(edges, reading, graph),
            "walks": self._walks,
            "walk_length": self._length,
            "p": float(p),
            "q": float(q),
        }

    @property
    def edge_count(self) -> int:
        """How many edges there are to walk. An undirected one counts once in each direction."""
        return len(self._edges.targets)

    def __repr__(self) -> str:
        return f"<RandomWalks: {len(self.keys):,} nodes, {self.edge_count:,} ways out>"

    def _plan(self) -> Iterator[_WalkBatch]:
        """Each round starts once from every node that has a way out, in an order of its own."""
        rng, size = np.random.default_rng(self._seed), max(1, STEPS_AT_ONCE // self._length)
        firsts = np.flatnonzero(np.diff(self._edges.starts)).astype(np.int32)
        for _ in range(self._walks):
            order = rng.permutation(firsts)
            for start in range(0, len(order), size):
                stream = rng.integers(2**64, dtype=np.uint64)
                yield _WalkBatch(order[start : start + size], stream, start + size >= len(order))

    def id_blocks(self, workers: int | None = None) -> Iterator[Ids]:
        from wordkin.kernels.walks import ENDED, walk

        def walked(block: _WalkBatch) -> tuple[Ids, bool]:
            walks = walk(self._edges, self._biases, block.firsts, self._length, block.stream)
            ids = walks[walks != ENDED] if (walks[:, -2] == ENDED).any() else walks.ravel()
            return ids, block.ends_round

        sinks = Sinks(*self._edges, seed=self._seed)
        for ids, ends_round in map_ahead(walked, self._plan(), workers):
            sinks.count(ids)
            yield ids
            if ends_round and len(added := sinks.end_round()):
                yield added

    def check_vocabulary(self, vocabulary: Container[Key], min_count: int) -> None:
        if lost := [key for key in self.keys if key not in vocabulary]:
            seldom = f"under min_count={min_count} times" if min_count > 1 else "never"
            names = ", ".join(f"{key!r:.40}" for key in lost[:20])
            if len(lost) > 20:
                names += ", ..."
            warn(
                f"{len(lost):,} of {len(self.keys):,} nodes get no vector, since they have no edge "
                f"or the walks reach them {seldom}: {names}"
            )
