"""Writing vectors for the TensorBoard embedding projector."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Key, PathLike
from wordkin.formats.writing import check_shape, finite_blocks, format_rows
from wordkin.storage.files import check_writable, open_write
from wordkin.storage.names import local_path

CONFIG = b"""embeddings {
  tensor_name: "vectors"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


class ProjectorFiles(NamedTuple):
    vectors: str
    metadata: str
    config: str


def files_in(folder: PathLike) -> ProjectorFiles:
    base = os.fspath(folder).rstrip("/")
    return ProjectorFiles(
        f"{base}/vectors.tsv", f"{base}/metadata.tsv", f"{base}/projector_config.pbtxt"
    )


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
    local_folder = local_path(folder)
    if local_folder is not None:
        local_folder.mkdir(parents=True, exist_ok=True)
    files = files_in(folder)
    check_writable(files.config)  # before the other two are replaced
    with open_write(files.metadata) as labels, open_write(files.vectors) as values:
        lines = [_label(key) for key in keys]
        if titles:  # with two columns the projector wants a header, and shows the first
            lines = [b"title\tkey"]
            for title, key in zip(titles, keys, strict=True):
                lines.append(_label(title or key) + b"\t" + _label(key))
        labels.write(b"".join(line + b"\n" for line in lines))
        for _, block in finite_blocks(keys, vectors, None, np.float32):
            values.write(b"\n".join(format_rows(block, b"\t")) + b"\n")
    with open_write(files.config) as config:
        config.write(CONFIG)
