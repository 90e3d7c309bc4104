"""Changing a set of vectors: adding keys, setting attributes, sorting and selecting."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordkin.core.keys import as_text
from wordkin.core.types import Key, RowNumbers
from wordkin.errors import SettingsError
from wordkin.formats.tiered import rows_at
from wordkin.layers.weights import random_inputs
from wordkin.vectors import search
from wordkin.vectors.store import KEY_TYPES, VectorStore, refuse_string


def _resized(array: NDArray[Any], length: int, fill: int = 0) -> NDArray[Any]:
    """Grown to at least this length. It is the same array if it is long enough."""
    if len(array) >= length:
        return array
    grown = np.full((length, *array.shape[1:]), fill, array.dtype)
    grown[: len(array)] = array
    return grown


class VectorEditing(VectorStore):
    """The part of KeyedVectors that changes the data."""

    def __setitem__(self, keys: Key | Sequence[Key], weights: ArrayLike) -> None:
        given: list[Any] = [keys] if isinstance(keys, KEY_TYPES) else list(keys)
        for at, key in enumerate(given):
            is_number = isinstance(key, int | np.integer) and self._key_style() == "digits"
            if is_number and self.has_index_for(key):  # write where a look-up would read
                given[at] = as_text(key)
        self.add_vectors(given[0] if isinstance(keys, KEY_TYPES) else given, weights, replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add one key, unless it is there, and return its row. `add_vectors` is faster for many."""
        self.add_vectors(key, vector)
        return self.key_to_index[self._as_stored(key)]

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, Any] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys with their vectors. A key that is there keeps its own, unless `replace`.

        `extras` maps an attribute's name to one value for each key.

        >>> wv = KeyedVectors(2)
        >>> wv.add_vectors(["oak", "elm"], [[1, 0], [1, 1]], extras={"count": [7, 3]})
        """
        if isinstance(keys, KEY_TYPES):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        given = [self._as_stored(key) for key in keys]
        matrix = np.asarray(weights, self.peek_vectors().dtype)
        if matrix.shape != (len(given), self.vector_size) and (given or matrix.size):
            raise SettingsError(
                f"{len(given)} keys need vectors of shape {(len(given), self.vector_size)}, "
                f"not {matrix.shape}"
            )
        columns = {name: np.atleast_1d(values) for name, values in (extras or {}).items()}
        if any(len(column) != len(given) for column in columns.values()):
            raise SettingsError(f"each of the extras needs {len(given)} values, one for each key")
        sources: dict[Key, int] = {}  # for each key to write, its position among those given
        for position, key in enumerate(given):
            if replace or (key not in self.key_to_index and key not in sources):
                sources[key] = position
        if not sources:
            return
        self._append_keys([key for key in sources if key not in self.key_to_index])
        rows = [self.key_to_index[key] for key in sources]
        used = slice(None) if len(sources) == len(given) else list(sources.values())
        self._assign(rows, matrix[used])
        for name, column in columns.items():
            self._attribute_for(name, column)[rows] = column[used]
        self._order.arrays = self._row_arrays()

    def _assign(self, rows: list[int], vectors: NDArray[Any]) -> None:
        self.follow_keys_at(rows)
        self.vectors[rows] = vectors
        if self.is_untrained and len(rows) == len(self):  # no random row is left
            self.is_untrained = False

    def _append_keys(self, keys: list[Key]) -> None:
        self.follow_keys_at([])
        start = self.filled_rows()
        stop = start + len(keys)
        self.vectors = _resized(self.vectors, stop)
        if not self.peek_vectors().flags.writeable:
            self.vectors = np.array(self.peek_vectors())
        # One lock stands for all keys, unless there is only one key, whose own lock it is.
        if len(self.vectors_lockf) > 1 or (start == 1 and self.vectors_lockf[0] != 1):
            self.vectors_lockf = _resized(self.vectors_lockf, stop, fill=1)
        for name, column in self.expandos.items():
            self.expandos[name] = _resized(column, stop)
        self.index_to_key[start:stop] = keys
        self._order.keys[start:stop] = keys
        self.key_to_index.update(zip(keys, range(start, stop), strict=True))

    def _attribute_for(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """The attribute's array, made or widened so that it can hold these values."""
        dtype = values.dtype if values.dtype.kind in "biuf" and values.ndim == 1 else np.dtype("O")
        column = self.expandos.get(name, np.zeros(0, np.int64 if name == "count" else dtype))
        widened = column.astype(np.promote_types(column.dtype, dtype), copy=False)
        self.expandos[name] = _resized(widened, len(self))
        return self.expandos[name]

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a key, as in `wv.get_vecattr("oak", "count")`.

        In a model with hierarchical softmax, "point" is its path's nodes and "code" their bits.
        """
        if attr in ("code", "point") and attr not in self.expandos and self.path_of is not None:
            nodes, code = self.path_of(self.index_to_key[self.get_index(key)])
            return code if attr == "code" else nodes
        row = self.get_index(key)
        self.follow_keys_at([row])
        return self.expandos[attr][row]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set an attribute of a key. Keys that were never given one have 0."""
        row = self.get_index(key)
        self.follow_keys_at([row])
        sample = np.array([val]) if np.isscalar(val) else np.empty(1, object)
        self._attribute_for(attr, sample)[row] = val
        self._order.arrays = self._row_arrays()

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[DTypeLike] | None = None
    ) -> None:
        """Give these attributes, or all there are, a value for each key, of these types."""
        if len(self) != len(self._order.keys):  # gensim's recipe for sorting calls this halfway
            self.follow_keys()
        names = list(self.expandos if attrs is None else attrs)
        kinds = [self.expandos[name].dtype for name in names] if types is None else types
        for name, kind in zip(names, kinds, strict=True):
            column = self.expandos.get(name, np.zeros(0))[: len(self)]
            self.expandos[name] = _resized(column.astype(np.dtype(kind)), len(self))

    def resize_vectors(self, seed: int = 0) -> None:
        """After `index_to_key` was changed by hand: drop rows from the end, or add random ones."""
        self.follow_keys()
        kept = self.peek_vectors()[: len(self)]
        added = random_inputs(len(self) - len(kept), self.vector_size, [seed, len(kept)])
        self.vectors = np.concatenate([kept, added], dtype=kept.dtype)
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = _resized(self.vectors_lockf[: len(self)], len(self), fill=1)
        self.allocate_vecattrs()

    def fill_norms(self, force: bool = False) -> None:
        """Compute the vectors' lengths now, not at the first query. This is never required."""
        if force:
            self._matrix.forget_lengths()
        self._matrix.lengths()

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place. Further training makes no sense after it."""
        self.vectors /= search.divisors(search.lengths(self.peek_vectors()))[:, None]

    def init_sims(self, replace: bool = False) -> None:
        """The older name of `fill_norms`, or with `replace` of `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()

    def _rows_by_falling(self, attribute: str) -> RowNumbers:
        self.follow_keys()
        values = self.expandos[attribute][: self.filled_rows()]
        # Sorting the reversed values keeps equals in their order, and needs no negation.
        return len(values) - 1 - np.argsort(values[::-1], kind="stable")[::-1]

    def sort_by_descending_frequency(self) -> None:
        """Put the most frequent keys first. Keys of equal count keep their order."""
        if not self.filled_rows():
            return
        if "count" not in self.expandos:
            raise SettingsError("these vectors have no counts to sort by: see set_vecattr")
        self.keep_rows(self._rows_by_falling("count"))

    def keep_rows(self, order: RowNumbers) -> None:
        """Keep only these rows, in this order, with all that belongs to them."""
        self.follow_keys()
        keys = [self.index_to_key[row] for row in order.tolist()]
        self.set_rows(keys, rows_at(self._matrix.for_saving(), order))
        self.expandos = {name: column[order] for name, column in self.expandos.items()}
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = self.vectors_lockf[order]
        self.follow_keys()

    def _empty_selection(self) -> Any:
        """What `vectors_for_all` fills."""
        return type(self)(self.vector_size)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """New vectors of just these keys, in this order, leaving out those that have none.

        Subwords give unseen words a vector too, unless `allow_inference` is off. Counts and titles
        come along, and with `copy_vecattrs` all attributes.
        """
        refuse_string(keys)
        has_vector = self.__contains__ if allow_inference else self.has_index_for
        distinct = dict.fromkeys(self._as_stored(key) for key in keys)
        chosen = [key for key in distinct if has_vector(key)]
        subset = self._empty_selection()
        subset.set_rows(chosen, self._vectors_of(chosen))
        subset.tokenizer = self.tokenizer
        subset.phrases, subset.needs_tokenizer = self.phrases, self.needs_tokenizer
        subset.keys_are_ids = self.keys_are_ids
        rows = np.array([self.get_index(key, -1) for key in chosen], np.intp)
        for name, column in self.attributes().items():
            if copy_vecattrs or name in ("count", "title"):
                subset.expandos[name] = column[rows]
                subset.expandos[name][rows < 0] = 0
        subset.follow_keys()
        return subset
