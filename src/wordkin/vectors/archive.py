"""Which tensors of a native file hold the keys, the vectors and their attributes."""

import numpy as np

from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import FormatError
from wordkin.storage.formats.native import Archive, pack_json, pack_keys, unpack_json, unpack_keys
from wordkin.vectors.store import VectorStore

MODEL_PREFIX = "model."

_NUMBERS_PREFIX = "attribute."
_JSON_PREFIX = "attribute_json."


def pack_store(store: VectorStore) -> Archive:
    """The store's own arrays, not copies. Rows that were set aside and never filled are left."""
    count = store.filled_rows()
    if store.vectors.ndim != 2 or len(store.vectors) != len(store):
        raise FormatError(f"cannot save {len(store)} keys with {store.vectors.shape} vectors")
    tensors = {
        "vectors": store.vectors[:count],
        "keys": pack_keys(store.index_to_key[:count]),
        "vectors_lockf": np.asarray(store.vectors_lockf, np.float32)[: max(count, 1)],
    }
    for name, column in store.expandos.items():
        if column.dtype.kind in "biuf":
            tensors[_NUMBERS_PREFIX + name] = column[:count]
        else:
            tensors[_JSON_PREFIX + name] = pack_json(column[:count].tolist())
    if problem := _inconsistency(Archive(tensors), count):
        raise FormatError(f"cannot save these vectors: {problem}")
    tokenizer = {} if store.tokenizer is None else {"tokenizer": store.tokenizer.to_json()}
    return Archive(tensors, tokenizer)


def _inconsistency(archive: Archive, count: int) -> str | None:
    for name, tensor in archive.tensors.items():
        if name == "vectors":
            fits = tensor.ndim == 2 and len(tensor) == count
        elif name == "vectors_lockf":
            fits = tensor.shape in ((1,), (count,))
        else:
            fits = not name.startswith(_NUMBERS_PREFIX) or tensor.shape[:1] == (count,)
        if not fits:
            return f"there are {count} keys, but {name} has the shape {tensor.shape}"
    return None


def unpack_store(archive: Archive, store: VectorStore) -> None:
    """Fill an empty store. It takes over the archive's matrix and copies the rest."""
    tensors = archive.tensors
    if not {"keys", "vectors"} <= tensors.keys():
        raise FormatError("this wordkin file holds no word vectors")
    keys = unpack_keys(tensors["keys"])
    if problem := _inconsistency(archive, len(keys)):
        raise FormatError(f"the file is damaged: {problem}. Write or fetch it again.")
    store.set_rows(keys, tensors["vectors"])
    if "tokenizer" in archive.metadata:
        try:
            store.tokenizer = Tokenizer.from_json(archive.metadata["tokenizer"])
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"the file is damaged: its tokenizer has {error}") from error
    for name, tensor in tensors.items():
        if name == "vectors_lockf":
            store.vectors_lockf = np.array(tensor, np.float32)
        elif name.startswith(_NUMBERS_PREFIX):
            store.expandos[name.removeprefix(_NUMBERS_PREFIX)] = np.array(tensor)
        elif name.startswith(_JSON_PREFIX):
            values = unpack_json(tensor)
            if not isinstance(values, list) or len(values) != len(keys):
                raise FormatError(f"the file is damaged: {name} does not match the keys")
            store.expandos[name.removeprefix(_JSON_PREFIX)] = np.fromiter(values, object)
