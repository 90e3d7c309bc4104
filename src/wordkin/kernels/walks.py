"""Random walks on a graph.

From node v, which was reached from t, a walk goes to the neighbour x with a chance proportional to

    weight(v, x) * bias(t, x)      bias = 1/p if x is t;  1 if t has an edge to x;  otherwise 1/q

A table of those chances would have an entry for each pair of adjoining edges. So x is drawn by its
weight alone, and accepted with the chance bias / the greatest bias.
"""

from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles, Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.rng import below, random_bits
from wordkin.kernels.simd import prefetch_item

ENDED = -1  # fills a walk up from where it met a node with no way out
TOGETHER = 32  # walks take their steps in turn, so that none waits for memory alone
FEWEST_TRIES = 16
HUB_DEGREE = 256  # a node with more neighbours has them weighed in runs, not one by one


class Edges(NamedTuple):
    """Node v's neighbours are `targets[starts[v] : starts[v + 1]]`, in rising order."""

    starts: Counts
    targets: Ids
    totals: Doubles  # of each node's weights, up to and with this edge; empty if all weigh alike


class Biases(NamedTuple):
    back: float
    near: float
    far: float


@entry_point
def running_totals(starts: Counts, weights: Doubles) -> None:
    """In place, and scaled so that no sum overflows."""
    for node in range(len(starts) - 1):
        heaviest, total = 0.0, 0.0
        for edge in range(starts[node], starts[node + 1]):
            heaviest = max(heaviest, weights[edge])
        for edge in range(starts[node], starts[node + 1]):
            total += weights[edge] / heaviest
            weights[edge] = total


@inline
def _fraction(bits: np.uint64) -> float:
    """Uniform in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inline
def _first_above(values: Ids | Doubles, first: int, stop: int, limit: float) -> int:
    """Among rising values; the last one if none is."""
    length = stop - first
    while length > 1:
        half = length >> 1
        first += half * (values[np.uint64(first + half - 1)] <= limit)
        length -= half
    return first


@inline
def _draw_edge(edges: Edges, first: int, stop: int, bits: np.uint64) -> int:
    if not len(edges.totals):
        return first + below(bits, stop - first)
    return _first_above(edges.totals, first, stop, _fraction(bits) * edges.totals[stop - 1])


@inline
def _bias(edges: Edges, biases: Biases, t: int, x: int) -> float:
    if x == t:
        return biases.back
    place = _first_above(edges.targets, edges.starts[t], edges.starts[t + 1], x - 1)
    return biases.near if edges.targets[place] == x else biases.far


@inline
def _end_of_run(edges: Edges, t: int, edge: int, stop: int) -> int:
    """The edges from `edge` up to the result have one bias: they are far from t, or only one."""
    x, last = edges.targets[edge], edges.targets[stop - 1]
    near = edges.targets[_first_above(edges.targets, edges.starts[t], edges.starts[t + 1], x - 1)]
    marked = min(near if near >= x else last + 1, t if t >= x else last + 1)
    if marked == x:
        return edge + 1
    return stop if marked > last else _first_above(edges.targets, edge, stop, marked - 1)


@inline
def _draw_exactly(edges: Edges, biases: Biases, t: int, v: int, stream: np.uint64) -> int:
    """Each run of v's edges in turn replaces the choice, with its share of all that have been seen.

    A hub's edges are cut into runs only at t and its neighbours, so t's degree bounds the work.
    """
    first, stop = edges.starts[v], edges.starts[v + 1]
    edge, seen, before = first, 0.0, 0.0
    chosen, chosen_end, low, high = first, first + 1, 0.0, 0.0
    while edge < stop:
        end = _end_of_run(edges, t, edge, stop) if stop - first > HUB_DEGREE else edge + 1
        total = edges.totals[end - 1] if len(edges.totals) else float(end - first)
        chance = (total - before) * _bias(edges, biases, t, edges.targets[edge])
        seen += chance
        if _fraction(random_bits(stream, edge)) * seen <= chance:
            chosen, chosen_end, low, high = edge, end, before, total
        edge, before = end, total
    bits = random_bits(stream, stop)
    if not len(edges.totals):
        return edges.targets[chosen + below(bits, chosen_end - chosen)]
    height = low + _fraction(bits) * (high - low)
    return edges.targets[_first_above(edges.totals, chosen, chosen_end, height)]


@inline
def _draw_biased(edges: Edges, biases: Biases, t: int, v: int, stream: np.uint64) -> int:
    """An extreme p or q has nearly every try refused. The exact draw then bounds the work."""
    first, stop = edges.starts[v], edges.starts[v + 1]
    exact_cost = min(stop - first, max(HUB_DEGREE, edges.starts[t + 1] - edges.starts[t]))
    lesser, greater = min(biases.near, biases.far), max(biases.near, biases.far)
    for attempt in range(1, FEWEST_TRIES + exact_cost):
        x = edges.targets[_draw_edge(edges, first, stop, random_bits(stream, 2 * attempt))]
        height = _fraction(random_bits(stream, 2 * attempt + 1)) * max(biases.back, greater)
        if x == t:
            if height < biases.back:
                return x
        elif height < lesser or (height < greater and height < _bias(edges, biases, t, x)):
            return x
    return _draw_exactly(edges, biases, t, v, random_bits(stream, 0))


@entry_point
def walk(edges: Edges, biases: Biases, firsts: Ids, length: int, stream: np.uint64) -> Ids:
    """A row for each of the first nodes: its walk, with node k as k + 1, and then a 0."""
    walks = np.zeros((len(firsts), length + 1), np.int32)
    is_biased = not biases.back == biases.near == biases.far
    places = np.empty(TOGETHER, np.int64)
    for group in range(0, len(firsts), TOGETHER):
        members = range(group, min(group + TOGETHER, len(firsts)))
        for w in members:
            walks[w, 0] = firsts[w] + 1
        for step in range(1, length):
            for w in members:
                v, bits = walks[w, step - 1] - 1, random_bits(stream, w * length + step)
                places[w - group] = ENDED
                if v < 0 or edges.starts[v] == edges.starts[v + 1]:
                    walks[w, step] = ENDED
                elif is_biased and step > 1:
                    walks[w, step] = 1 + _draw_biased(
                        edges, biases, walks[w, step - 2] - 1, v, bits
                    )
                else:
                    places[w - group] = _draw_edge(
                        edges, edges.starts[v], edges.starts[v + 1], bits
                    )
                    prefetch_item(edges.targets, places[w - group])
            for w in members:
                if places[w - group] != ENDED:
                    walks[w, step] = 1 + edges.targets[places[w - group]]
                    prefetch_item(edges.starts, walks[w, step] - 1)
    return walks
