"""Approximate nearest neighbours, through usearch."""

import operator
import zlib
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, SettingsError, import_extra
from wordkin.formats.native import Archive, pack_keys, read_archive, unpack_keys
from wordkin.formats.storable import Storable, expect_kind, naming
from wordkin.vectors import search
from wordkin.vectors.queries import Neighbours
from wordkin.vectors.store import VectorStore

_ROWS_AT_ONCE = 1 << 14


def _usearch_index(**options: Any) -> Any:
    return import_extra("usearch.index", "index").Index(metric="cos", dtype="f32", **options)


class ApproximateIndex(Storable):
    """A graph over the vectors as they are now. It answers faster, but may miss a neighbour.

    `connectivity` is the number of links a vector gets, and `expansion` the number of candidates a
    search keeps: more of either is slower and misses less. It needs the `index` extra.

    >>> index = ApproximateIndex(wv)
    >>> wv.most_similar("oak", topn=1, indexer=index)
    [('elm', 0.83)]
    """

    def __init__(self, vectors: VectorStore, connectivity: int = 16, expansion: int = 128) -> None:
        if connectivity < 2 or expansion < 1:
            raise SettingsError("connectivity must be at least 2, and expansion at least 1")
        vectors.check_trained()
        self._keys, matrix = vectors.keys_and_matrix()
        if not self._keys:
            raise SettingsError("there are no vectors to index")
        self._index = _usearch_index(
            ndim=vectors.vector_size,
            connectivity=operator.index(connectivity),
            expansion_search=operator.index(expansion),
        )
        for start in range(0, len(self._keys), _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(self._keys)))
            self._index.add(rows, search.unit(matrix[rows]).astype(np.float32))

    def __len__(self) -> int:
        return len(self._keys)

    def most_similar(self, vector: ArrayLike, num_neighbors: int) -> Neighbours:
        """The keys nearest to a vector, with their cosines when the index was built."""
        query = np.ascontiguousarray(vector, np.float32)
        if query.shape != (self._index.ndim,):
            raise SettingsError(
                f"the index is for vectors of {self._index.ndim} numbers, not {query.shape}"
            )
        if num_neighbors < 1:
            return []
        search.warn_if_zero(query)
        found = self._index.search(query, min(operator.index(num_neighbors), len(self)))
        return [(self._keys[row], 1 - distance) for row, distance in found.to_list()]

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        return self.to_archive(), {"_keys", "_index"}

    def to_archive(self) -> Archive:
        tensors = {"usearch": np.frombuffer(self._index.save(), np.uint8)}
        settings = {"vector_size": self._index.ndim, "expansion": self._index.expansion_search}
        return Archive(
            tensors | {"keys": pack_keys(self._keys)}, {"kind": "index", "index": settings}
        )

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        expect_kind(archive, "index")
        settings = archive.metadata["index"]
        graph = archive.tensors["usearch"].data
        # usearch follows its links unchecked, and version 1 has no checksum but this one.
        if "crc32" in settings and zlib.crc32(graph) != settings["crc32"]:
            raise FormatError("the index is damaged. Build it again.")
        loaded = cls.__new__(cls)
        loaded._keys = unpack_keys(archive.tensors["keys"])
        loaded._index = _usearch_index(ndim=settings["vector_size"])
        loaded._index.view(graph)
        loaded._index.expansion_search = settings["expansion"]
        loaded._index.viewed_memory = graph  # must live as long as the view
        return loaded

    def save(self, path: PathLike) -> None:  # type: ignore[override]
        """Write the index, with its keys, as one native file."""
        super().save(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a saved index. An uncompressed local file is mapped, not copied into memory."""
        archive = read_archive(path, mmap="r")
        with naming(path):
            return cls.from_archive(archive)
