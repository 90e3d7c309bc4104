"""Coding a matrix as its plan says."""

from dataclasses import replace
from typing import Any

import numpy as np

from wordkin.compressing.plans import PLAIN, Tiers, rows_in
from wordkin.core.types import RowNumbers
from wordkin.formats.quantised import QuantisedRows
from wordkin.formats.tiered import TieredRows
from wordkin.vectors.quantising import quantise


def kept_rows(ranking: RowNumbers, tiers: Tiers) -> RowNumbers:
    """In their old order. `ranking` has the most important row first."""
    return np.sort(ranking[: rows_in(tiers)])


def code_rows(
    matrix: Any, ranking: RowNumbers, tiers: Tiers, *, seed: int | None, scale: float = 1
) -> Any:
    """The kept rows, times `scale`. With no seed they are blank: that is quick, and as large."""
    kept, dimension = kept_rows(ranking, tiers), matrix.shape[1]
    if not tiers or tiers[0].part == PLAIN:
        if seed is None:
            return np.zeros((len(kept), dimension), np.float32)
        return np.asarray(matrix[kept], np.float32) * np.float32(scale)

    by_rank = np.repeat(np.arange(len(tiers), dtype=np.uint8), [tier.rows for tier in tiers])
    tier_of = by_rank[np.argsort(ranking[: len(kept)])]
    coded = []
    for number, (part, rows) in enumerate(tiers):
        if seed is None:
            coded.append(QuantisedRows.blank(rows, dimension, part, has_lengths=True))
        else:
            tier = quantise(matrix, part, rows=kept[tier_of == number], seed=seed)
            coded.append(replace(tier, centroids=tier.centroids * np.float32(scale)))
    if len(coded) == 1:
        return coded[0]
    return TieredRows(tuple(coded), np.zeros((0, dimension), np.float32), tier_of)
