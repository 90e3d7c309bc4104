"""How many warps train at once, and how much each takes on.

The kernel damps the rows that many warps hold at once, and a damped row learns more slowly. That
bounds the warps: the run must be long enough for such rows to settle, and the vocabulary large
enough that most rows are not damped.
"""

import math
from typing import NamedTuple

from wordkin.core.types import Counts
from wordkin.layers import sampling
from wordkin.training.backends.base import Task
from wordkin.training.backends.cuda.gpu import LANES, Gpu

# The sum of the rates of the steps under way on one row. In the emulator, 512 warps on 34 words
# begin to diverge at 2.
MAX_IN_FLIGHT = 1.0
WINDOWS_PER_WARP = 10_000  # at least, in the whole run
WORDS_PER_WARP = 8  # of the vocabulary, at least
WARPS_PER_MULTIPROCESSOR = 16
SHARED_BYTES = 24 << 10  # for one warp; with more, too few fit on a multiprocessor
LOAN_BYTES = 12  # a Loan of kernels.cu

LONGEST_STRETCH = 256  # words
STRETCH_WORK = 10_000_000  # products of two numbers; it keeps launches short
STRETCHES_PER_WARP = 16  # in a chunk, so that little time is spent waiting for the last warp


class LaunchPlan(NamedTuple):
    warps: int
    stretch: int  # ids that a warp takes at a time
    slots: int  # input rows that a warp keeps in shared memory
    shared_bytes: int

    @property
    def chunk_length(self) -> int:
        return self.warps * self.stretch * STRETCHES_PER_WARP


def make_plan(task: Task, counts: Counts, length: int, gpu: Gpu) -> LaunchPlan:
    settings, reach = task.settings, task.reach
    work = max(settings.vector_size, 4 * LANES) * task.work(len(counts))
    stretch = max(1, min(LONGEST_STRETCH, STRETCH_WORK // work))

    # A slot holds a row twice: as it is, and as it was read.
    slot_bytes = 2 * 4 * LANES * math.ceil(settings.vector_size / LANES) + LOAN_BYTES
    slots = 2 * reach + 2 if (2 * reach + 2) * slot_bytes <= SHARED_BYTES else 0

    kept = counts @ sampling.keep_probabilities(counts, settings.sample) / max(counts.sum(), 1)
    bounds = (
        gpu.multiprocessors * min(WARPS_PER_MULTIPROCESSOR, gpu.occupancy(slots * slot_bytes)),
        length // stretch,
        int(kept * length * settings.epochs / WINDOWS_PER_WARP),
        len(counts) // WORDS_PER_WARP,
    )
    return LaunchPlan(max(1, min(bounds)), stretch, slots, slots * slot_bytes)
