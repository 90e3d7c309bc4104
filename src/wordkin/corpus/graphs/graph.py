"""A graph in compact arrays, and gathering one edge by edge."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.corpus.lexicon import is_missing, plain_token
from wordkin.errors import CorpusError, warn


class Graph(NamedTuple):
    """Node v's neighbours are `targets[starts[v] : starts[v + 1]]`, in rising order."""

    keys: list[Key]
    starts: Counts
    targets: Ids
    weights: Doubles | None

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
        return cls(keys, starts, ends, None if weights is None else matrix.data)


def checked_weight(given: Any, where: Callable[[], str]) -> float:
    if is_missing(given) or given == "":
        raise CorpusError(f"{where()}: the weight is missing. Fill it in, or walk unweighted.")
    try:
        # In 1,250 the comma could as well mark thousands.
        has_comma = isinstance(given, str) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", given)
        weight = float(given.replace(",", ".") if has_comma else given)
    except (TypeError, ValueError):
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise CorpusError(
            f"{where()}: the weight is {given!r:.40}, and must be a number from 0 up. Mend it, or "
            "walk unweighted."
        )
    return weight


class Gatherer:
    def __init__(self, weighted: bool | None) -> None:
        """With None, weights that the source turns out to have get a warning."""
        self.is_weighted, self._is_told = bool(weighted), weighted is not None
        self.has_weights = False
        self.number_of: dict[Any, int] = defaultdict(count().__next__)
        self.sources, self.targets, self.weights = array("i"), array("i"), array("d")

    def add_nodes(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            self.number_of[node]  # the look-up numbers it

    def add(self, source: Any, target: Any, weight: Any, where: Callable[[], str]) -> None:
        self.sources.append(self.number_of[source])
        self.targets.append(self.number_of[target])
        if self.is_weighted:
            self.weights.append(checked_weight(weight, where))

    def graph(self, directed: bool) -> Graph:
        if self.has_weights and not self._is_told:
            warn(
                "the edges have weights, which the walks ignore: add --weighted (weighted=True) or "
                "--unweighted (weighted=False)"
            )
        keys = [key if type(key) is str else plain_token(key, "node") for key in self.number_of]
        self.number_of.clear()
        ends = np.frombuffer(self.sources, np.int32), np.frombuffer(self.targets, np.int32)
        weights = np.frombuffer(self.weights, np.float64) if self.is_weighted else None
        return Graph.of(keys, *ends, weights, directed)
