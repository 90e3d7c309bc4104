"""Rates by frequency: a row's pace multiplies its rate.

A short run leaves rare rows untrained, while frequent ones have long since settled and only
jitter. So a row that is trained n times in all gets the pace (n / pivot) ^ -slope, within bounds.
Long runs need no such help, and the paces fade to 1.
"""

import math
from typing import NamedTuple

import numpy as np

from wordkin.core.settings import Settings, default_alpha
from wordkin.core.types import Doubles, Floats
from wordkin.layers.architecture import Architecture

SHORT_RUN, LONG_RUN = 3, 10  # passes over the corpus, between which the paces fade
SLOWEST = 0.5
USUAL = 5  # the window, and the noise words, that the curves are for


class Curve(NamedTuple):
    pivot: float  # the uses at which the pace is 1
    slope: float
    fastest: float

    def paces(self, uses: Doubles, passes: int) -> Floats:
        """`uses` are those of one pass."""
        strength = np.clip(math.log(LONG_RUN / passes, LONG_RUN / SHORT_RUN), 0, 1)
        paces = (np.maximum(uses * passes, 1) / self.pivot) ** -self.slope
        return (paces.clip(SLOWEST, self.fastest) ** strength).astype(np.float32)


FLAT = Curve(1, 0, 1)
# By whether the context is pooled, and whether there is a tree; docs/performance.md has the trials.
_CURVES = {
    (True, False): (Curve(9_000, 0.25, 2), Curve(20_000, 0.5, 4)),
    (True, True): (Curve(9_000, 0.25, 4), Curve(90_000, 0.5, 4)),
    (False, False): (Curve(1_000, 0.25, 2), Curve(1_000, 0.25, 2)),
    # Paced inputs gain only in one epoch, and the window kernel cannot pace these outputs.
    (False, True): (FLAT, FLAT),
}


def curves(settings: Settings, architecture: Architecture, reach: int) -> tuple[Curve, Curve]:
    """For the input rows and the output rows."""
    if settings.rate_rule == "flat" or settings.batching == "pair":
        return FLAT, FLAT
    of_inputs, of_outputs = _CURVES[architecture.pools, bool(settings.hs)]
    return _adapted(of_inputs, settings, reach), _adapted(of_outputs, settings, reach)


def _adapted(curve: Curve, settings: Settings, reach: int) -> Curve:
    """A wider window and more noise words make more of each use. A high rate needs less help."""
    work_of_a_use = max(1, reach / USUAL) * max(1, settings.negative / USUAL)
    rate_ratio = max(1, settings.alpha / default_alpha(settings.hs))
    return Curve(
        pivot=curve.pivot / work_of_a_use,
        slope=curve.slope,
        fastest=max(1, curve.fastest / rate_ratio**2),
    )
