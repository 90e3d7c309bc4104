"""A native file's checksums: XXH3 of the header, then of each tensor, in a last tensor.

They come last so that one pass writes the file, and the sums are of the very bytes written.
"""

from collections.abc import Iterable

import xxhash

TENSOR = "wordkin.checksums"
SIZE = 8
# For a tensor that is edited in place. Not zeros, which damage often leaves.
WAIVED = b"unsealed"


def checksum(blocks: Iterable[bytes | memoryview]) -> bytes:
    state = xxhash.xxh3_64()
    for block in blocks:
        state.update(block)
    return state.digest()
