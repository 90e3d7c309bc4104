"""The hash of fastText's n-grams: 32-bit FNV-1a, but with each byte taken as signed.

This file does not import Numba, so that vectors can be queried without it.
"""

from typing import Any

FNV_START = 2166136261
FNV_FACTOR = 16777619


def fnv_step(digest: Any, byte: Any) -> Any:
    """The hash with one more signed byte: of Python's integers, of int64, or of uint32 arrays."""
    return ((digest ^ byte) * FNV_FACTOR) & 0xFFFFFFFF


def fnv_hash(data: bytes) -> int:
    digest = FNV_START
    for byte in memoryview(data).cast("b"):
        digest = fnv_step(digest, byte)
    return digest
