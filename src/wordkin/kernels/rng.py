"""Random numbers without state: number i of a stream is a hash of i, so threads share nothing."""

import numpy as np

from wordkin.kernels.jit import inline


@inline
def random_bits(stream: np.uint64, index: int) -> np.uint64:
    """64 random bits, by SplitMix64."""
    z = stream + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def below(bits: np.uint64, limit: int) -> int:
    """A uniform integer in [0, limit), from the high 32 bits."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def happens(bits: np.uint64, threshold: np.uint32) -> bool:
    """True with probability (threshold + 1) / 2^32, from the low 32 bits."""
    return bool(np.uint32(bits) <= threshold)
