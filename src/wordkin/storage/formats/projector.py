"""Writing vectors for the TensorBoard embedding projector."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Key, PathLike
from wordkin.storage.files import is_local, open_write
from wordkin.storage.formats.writing import check_shape, finite_blocks, format_rows

_CONFIG = b"""embeddings {
  tensor_name: "vectors"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def _label(key: Key) -> bytes:
    """The projector skips a blank line and splits at tabs, so such keys are shown quoted."""
    text = str(key)
    return (text if text.strip() and text.isprintable() else repr(text)).encode()


def write_projector(
    folder: PathLike,
    keys: Sequence[Key],
    vectors: NDArray[Any],
    titles: Sequence[str] | None = None,
) -> None:
    """Write vectors.tsv, metadata.tsv and projector_config.pbtxt into a folder."""
    check_shape(keys, vectors)
    if is_local(folder):
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    base = os.fspath(folder).rstrip("/")
    with open_write(f"{base}/metadata.tsv") as labels, open_write(f"{base}/vectors.tsv") as values:
        lines = map(_label, keys)
        if titles:  # with two columns the projector wants a header, and shows the first
            named = (_label(title or key) for title, key in zip(titles, keys, strict=True))
            lines = map(b"\t".join, [(b"title", b"key"), *zip(named, lines, strict=True)])
        labels.write(b"".join(line + b"\n" for line in lines))
        for _, block in finite_blocks(keys, vectors, None, np.float32):
            values.write(b"\n".join(format_rows(block, b"\t")) + b"\n")
    with open_write(f"{base}/projector_config.pbtxt") as config:
        config.write(_CONFIG)
