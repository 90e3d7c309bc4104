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
# The curves were tuned on English, with benchmarks/quality.py. These are means of three seeds on
# one worker, with a flat rate and then with the paces:
#
#                                                1 epoch        3 epochs       5 epochs
#   English analogies      CBOW                  0.182  0.223   0.338  0.348
#                          skip-gram             0.210  0.237   0.360  0.375
#                          CBOW with a tree      0.172  0.216   0.274  0.284
#   English WordSim-353    CBOW                  0.478  0.581   0.614  0.641
#                          skip-gram             0.594  0.620   0.682  0.683
#                          CBOW with a tree      0.520  0.594   0.620  0.634
#   Chinese CA8, semantic  CBOW                  0.003  0.006   0.015  0.027   0.033  0.038
#                          skip-gram             0.012  0.012   0.039  0.037   0.053  0.056
#                          CBOW with a tree      0.003  0.007   0.013  0.020   0.020  0.026
#   BlogCatalog, micro-F1  CBOW                  0.325  0.355   0.370  0.371   0.375  0.375
#                          skip-gram             0.359  0.364   0.382  0.380   0.383  0.380
#                          CBOW with a tree      0.287  0.338   0.343  0.356   0.352  0.355
#   MovieLens, hits at 10  CBOW                  0.063  0.115   0.137  0.168   0.163  0.181
#                          skip-gram             0.122  0.141   0.163  0.169   0.178  0.180
#                          CBOW with a tree      0.104  0.144   0.139  0.156   0.141  0.157
#
# The key is whether the context is pooled, and whether there is a tree.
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
