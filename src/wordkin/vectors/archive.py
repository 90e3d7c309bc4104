"""Which tensors of a native file hold the keys, the vectors and their attributes."""

from types import NoneType
from typing import Any

import numpy as np

from wordkin.core.types import RowNumbers
from wordkin.errors import FormatError, warn
from wordkin.formats.native import Archive, pack_json, pack_keys, unpack_json, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.formats.tiered import CodedRows
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.store import VectorStore

MODEL_PREFIX = "model."

_FLAGS = ("keys_are_ids", "is_untrained")
_DOCUMENTS_PREFIX = MODEL_PREFIX + "documents."
_NUMBERS_PREFIX = "attribute."
_JSON_PREFIX = "attribute_json."


def pack_store(store: VectorStore) -> Archive:
    """The store's own arrays, not copies. Rows that were set aside and never filled are left."""
    shape = store.peek_vectors().shape
    if len(shape) != 2 or shape[0] != len(store):
        raise FormatError(f"cannot save {len(store)} keys with {shape} vectors")
    store.follow_keys()
    keys, matrix = store.index_to_key[: store.filled_rows()], store.stored_vectors()
    count = len(keys)
    tensors = {
        "vectors": matrix,
        "keys": pack_keys(keys),
        "vectors_lockf": np.asarray(store.vectors_lockf, np.float32)[: max(count, 1)],
    }
    if stale := sorted(store.expandos.keys() - store.attributes().keys()):
        warn(f"the attributes {stale} have not one value for each key, and are left out")
    for name, column in store.attributes().items():
        if column.dtype.kind in "biuf":
            tensors[_NUMBERS_PREFIX + name] = column[:count]
        else:
            tensors[_JSON_PREFIX + name] = pack_json(column[:count].tolist())
    if problem := _inconsistency(Archive(tensors), count):
        raise FormatError(f"cannot save these vectors: {problem}")
    tokenizer = {} if store.tokenizer is None else {"tokenizer": store.tokenizer.to_json()}
    flags = {name: True for name in _FLAGS if getattr(store, name)}
    metadata = {"kind": "vectors", **tokenizer, **flags}
    if store.compression is not None or isinstance(matrix, CodedRows):
        metadata["compressed"] = dict(store.compression or {})
    return Archive(tensors, metadata)


def with_rows(archive: Archive, rows: RowNumbers, vectors: Any) -> Archive:
    """A copy that has only the keys in these rows, with other vectors. All else stays."""
    tensors = archive.tensors | {"vectors": vectors}
    for name, tensor in archive.tensors.items():
        if name == "keys" or name.startswith(_JSON_PREFIX):
            values = unpack_json(tensor)
            tensors[name] = pack_json([values[row] for row in rows.tolist()])
        elif name.startswith(_NUMBERS_PREFIX) or (name == "vectors_lockf" and len(tensor) > 1):
            tensors[name] = tensor[rows]
    return Archive(tensors, dict(archive.metadata))


def add_documents(archive: Archive, tags: VectorStore) -> Archive:
    own = pack_store(tags)
    archive.tensors |= {_DOCUMENTS_PREFIX + name: tensor for name, tensor in own.tensors.items()}
    archive.metadata["documents"] = own.metadata | {"tags": len(own.tensors["vectors"])}
    return archive


def documents_in(archive: Archive) -> Archive:
    """The part of a model's file that holds its tags, as if it were a file of vectors."""
    if archive.metadata.get("compressed", {}).get("are_documents"):
        return archive
    if "documents" not in archive.metadata:
        raise FormatError("it holds no documents: only a model of documents, a Doc2Vec, has any")
    names = [name for name in archive.tensors if name.startswith(_DOCUMENTS_PREFIX)]
    tensors = {name.removeprefix(_DOCUMENTS_PREFIX): archive.tensors[name] for name in names}
    return Archive(tensors, archive.metadata["documents"])


def _column_packs_exactly(name: object, column: Any, count: int) -> bool:
    if type(name) is not str or type(column) is not np.ndarray or column.shape != (count,):
        return False
    is_json = column.dtype == object and set(map(type, column)) <= {str, int, float, NoneType}
    return is_json or column.dtype.kind in "biuf"


def packs_exactly(store: VectorStore) -> bool:
    """Whether `unpack_store` would give back all that the store holds, in the same types."""
    store.follow_keys()
    keys = store.index_to_key
    matrix = store.peek_vectors()
    locks = store.vectors_lockf
    return (
        (type(keys), type(store.key_to_index), type(store.expandos)) == (list, dict, dict)
        and set(map(type, keys)) <= {str, int}
        and list(store.key_to_index) == keys
        and list(store.key_to_index.values()) == list(range(len(keys)))
        and matrix.shape == (len(keys), store.vector_size)
        and type(locks) is np.ndarray
        and locks.dtype == np.float32
        and locks.shape in ((1,), (len(keys),))
        and type(store.tokenizer) in (Tokenizer, NoneType)
        and all(
            _column_packs_exactly(name, column, len(keys))
            for name, column in store.expandos.items()
        )
    )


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
    expect_kind(archive, "vectors", "model", "classifier")
    tensors = archive.tensors
    if not {"keys", "vectors"} <= tensors.keys():
        raise FormatError("this wordkin file holds no word vectors")
    keys = unpack_keys(tensors["keys"])
    if problem := _inconsistency(archive, len(keys)):
        raise FormatError(f"the file is damaged: {problem}. Write or fetch it again.")
    store.set_rows(keys, tensors["vectors"])
    if "compressed" in archive.metadata:
        store.compression = dict(archive.metadata["compressed"])
    for name in _FLAGS:
        setattr(store, name, bool(archive.metadata.get(name)))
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
    store.follow_keys()
