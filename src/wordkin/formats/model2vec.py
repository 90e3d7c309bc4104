"""Writing the folder that model2vec and sentence-transformers' StaticEmbedding read."""

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from wordkin.core.types import Floats, PathLike
from wordkin.storage.files import check_writable, open_write
from wordkin.storage.folders import make_folder_for

_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}
]


class Model2VecFiles(NamedTuple):
    table: str
    tokenizer: str
    modules: str
    config: str


def files_in(folder: PathLike) -> Model2VecFiles:
    base = os.fspath(folder).rstrip("/")
    names = "model.safetensors", "tokenizer.json", "modules.json", "config.json"
    return Model2VecFiles(*(f"{base}/{name}" for name in names))


def _table_header(shape: tuple[int, int]) -> bytes:
    """Of a safetensors file with one matrix of float32."""
    entry = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * shape[0] * shape[1]]}
    header = json.dumps({"embeddings": entry}).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header


def write_model2vec(
    folder: PathLike, tokenizer: dict[str, Any], blocks: Iterable[Floats], dimension: int
) -> None:
    """The blocks hold a row for each token of the tokenizer's vocabulary, in order."""
    config = {
        "written_by": "wordkin",  # first, since `identify` knows the folder by it
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": dimension,
        "embedding_dtype": "float32",
        "normalize": False,
        "max_length": None,  # or model2vec would cut each text at 512 tokens
    }
    files = files_in(folder)
    make_folder_for(files.config)
    for file in files:  # before any is replaced
        check_writable(file)
    # An old table and its tokenizer both stay until both new ones are written.
    with open_write(files.tokenizer) as words, open_write(files.table) as table:
        words.write(json.dumps(tokenizer, ensure_ascii=False).encode())
        table.write(_table_header((len(tokenizer["model"]["vocab"]), dimension)))
        for block in blocks:
            table.write(block.astype("<f4").tobytes())
    for file, content in (files.modules, _MODULES), (files.config, config):
        with open_write(file) as stream:
            stream.write(json.dumps(content, indent=2).encode() + b"\n")
