"""Taking the logistic step on a list of decisions, a tile of output rows at a time."""

from typing import NamedTuple

import numpy as np

from wordkin.core.types import Floats, Ids
from wordkin.kernels.fixed_point import Matrix, Rounding
from wordkin.kernels.jit import inline
from wordkin.kernels.logistic import InputBatch, logistic_step
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.simd import bits_equal, first_lanes, look_up, prefetch_item, take, zeros_like

TILE = 6  # output rows a step: they and their gradients fill the 16 registers of AVX2
DECISIONS_AHEAD = 24  # how far ahead output rows are prefetched


class Targets(NamedTuple):
    """What an example predicts: `decisions[start:stop]`, about shared and private output rows."""

    shared: Matrix
    private: Matrix
    paces: Floats  # row r's is at `first_pace + r`, also if r is negative
    first_pace: int
    is_paced: bool
    decisions: Ids
    start: int
    stop: int


@inline
def _step_on_tile(
    batch: InputBatch, targets: Targets, at: int, rate: float, tile: int, rounding: Rounding
) -> None:
    decisions = targets.decisions
    u = take(targets.shared, targets.private, decisions, at, tile)
    upcoming = take(targets.shared, targets.private, decisions, at + DECISIONS_AHEAD, tile)
    y = bits_equal(decisions, at, 1, 0)
    live = first_lanes(tile) * (1.0 - bits_equal(decisions, at, -1, PADDING))
    paces = zeros_like(y) + 1.0
    if targets.is_paced:
        paces = look_up(targets.paces, targets.first_pace, decisions, at, tile)
        for k in range(tile):
            row = decisions[np.uint64(at + DECISIONS_AHEAD + k)] >> 1
            prefetch_item(targets.paces, targets.first_pace + row)
    logistic_step(batch, u, paces, y, live, rate, upcoming, rounding)


@inline
def predict_targets(
    batch: InputBatch, targets: Targets, rate: float, tile: int, half_tile: int, rounding: Rounding
) -> None:
    at = targets.start
    while at + tile <= targets.stop:
        _step_on_tile(batch, targets, at, rate, tile, rounding)
        at += tile
    if at < targets.stop:
        _step_on_tile(batch, targets, at, rate, half_tile, rounding)


def half_of(tile: int) -> int:
    """The smaller tile that finishes a list of decisions. Lists are padded to a multiple of it."""
    return (tile + 1) // 2
