"""How a compressed model lies in a native file. Readers and writers see only the unpacked form.

An archive is compressed if its metadata has the key "compressed". Its matrices may then be
`QuantisedRows`, which are stored as codes and centroids, or `TieredRows` of those. Its lists, such
as the keys, are deflated.
"""

import math
import zlib
from typing import Any

import numpy as np

from wordkin.formats.legacy import Metadata
from wordkin.formats.quantised import QuantisedRows
from wordkin.formats.tiered import TieredRows

Tensors = dict[str, Any]

_PACKING = "packing"
_DEFLATE_RATIO = 1032  # the most that the method can reach


def _put_quantised(name: str, rows: QuantisedRows, tensors: Tensors, parts: dict[str, int]) -> None:
    tensors[f"{name}.codes"], tensors[f"{name}.centroids"] = rows.codes, rows.centroids
    if rows.lengths is not None:
        _put_quantised(f"{name}.lengths", rows.lengths, tensors, parts)
    parts[name] = rows.part  # after its lengths, which must be unpacked first


def _with_tiers_apart(tensors: Tensors) -> tuple[Tensors, dict[str, int]]:
    """And the number of coded tiers in each matrix that has tiers."""
    apart: Tensors = {}
    counts = {}
    for name, tensor in tensors.items():
        if isinstance(tensor, TieredRows):
            apart |= {f"{name}.tier{number}": tier for number, tier in enumerate(tensor.coded)}
            apart |= {f"{name}.plain": tensor.plain, f"{name}.tier_of": tensor.tier_of}
            counts[name] = len(tensor.coded)
        else:
            apart[name] = tensor
    return apart, counts


def packed(tensors: Tensors, metadata: Metadata) -> tuple[Tensors, Metadata]:
    """As they are stored."""
    if "compressed" not in metadata:
        return tensors, metadata
    stored: Tensors = {}
    parts: dict[str, int] = {}
    deflated = {}
    tensors, tiers = _with_tiers_apart(tensors)
    for name, tensor in tensors.items():
        if isinstance(tensor, QuantisedRows):
            _put_quantised(name, tensor, stored, parts)
        elif tensor.ndim == 1:
            dtype = tensor.dtype.newbyteorder("<")
            # All the values' first bytes, then all their second ones: most of those are alike.
            planes = np.ascontiguousarray(tensor, dtype).view("u1").reshape(-1, dtype.itemsize).T
            stored[name] = np.frombuffer(zlib.compress(planes.tobytes(), 9), np.uint8)
            deflated[name] = [dtype.str, len(tensor)]
        else:
            stored[name] = tensor
    packing = {"parts": list(parts.items()), "tiers": tiers, "deflated": deflated}
    return stored, metadata | {_PACKING: packing}


def _inflated(stored: Any, dtype: np.dtype[Any], count: int) -> Any:
    shape = dtype.itemsize, count
    if dtype.kind not in "biuf" or not 0 <= math.prod(shape) <= _DEFLATE_RATIO * len(stored):
        raise ValueError(f"it promises {count:,} values of the type {dtype}")
    data = zlib.decompressobj().decompress(stored, max_length=math.prod(shape) + 1)
    return np.frombuffer(data, np.uint8).reshape(shape).T.copy().view(dtype).reshape(count)


def unpacked(tensors: Tensors, metadata: Metadata) -> tuple[Tensors, Metadata]:
    """Tensors that were not read stay out. Raises ValueError if the rest do not fit together."""
    if _PACKING not in metadata:
        return tensors, metadata
    tensors, metadata = dict(tensors), dict(metadata)
    packing = metadata.pop(_PACKING)
    try:
        for name, (dtype, count) in packing["deflated"].items():
            if name in tensors:
                tensors[name] = _inflated(tensors[name], np.dtype(dtype), count)
        for name, part in packing["parts"]:
            if f"{name}.codes" in tensors:
                tensors[name] = QuantisedRows(
                    codes=tensors.pop(f"{name}.codes"),
                    centroids=tensors.pop(f"{name}.centroids"),
                    part=part,
                    lengths=tensors.pop(f"{name}.lengths", None),
                )
        for name, count in packing.get("tiers", {}).items():
            if f"{name}.tier_of" in tensors:
                tensors[name] = TieredRows(
                    coded=tuple(tensors.pop(f"{name}.tier{number}") for number in range(count)),
                    plain=tensors.pop(f"{name}.plain"),
                    tier_of=tensors.pop(f"{name}.tier_of"),
                )
    except (KeyError, TypeError, AttributeError, zlib.error) as error:
        raise ValueError(f"its compressed parts are unreadable ({error})") from error
    return tensors, metadata
