"""What a set of vectors holds: keys, a matrix, attributes and locks, with a row for each key."""

import operator
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordkin.core.types import Floats, RowNumbers
from wordkin.formats.legacy import OLD_VECTOR_CACHES
from wordkin.formats.tiered import CodedRows, rows_at
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.matrix import VectorMatrix
from wordkin.vectors.order import RowOrder, check_moved, taken
from wordkin.vectors.search import Reals

_LOCKS = "(locks)"  # their name among the attributes' arrays
_NOT_PICKLED = ("path_of", "_order", "_matrix", "_known_style")


class KeyedRows:
    """The part of KeyedVectors that holds the data, and keeps its rows in step with the keys."""

    compression: dict[str, Any] | None = None  # of a compressed model: what it was made from

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        """Make an empty set of vectors, with `count` rows set aside for `add_vector` to fill.

        `mapfile_path` has no effect.
        """
        self.vector_size = operator.index(vector_size)
        vars(self)["index_to_key"] = [None] * count
        self.key_to_index: dict[Any, int] = {}
        """Each key's row."""
        self.expandos: dict[str, NDArray[Any]] = {}
        self.vectors_lockf: NDArray[np.float32] = np.ones(1, np.float32)
        self.tokenizer: Tokenizer | None = None  # the one used in training
        self._matrix = VectorMatrix(np.zeros((count, vector_size), dtype))

    def set_rows(self, keys: list[Any], vectors: NDArray[Any]) -> None:
        """Take other keys and vectors. The caller sees to the attributes and the locks."""
        vars(self)["index_to_key"] = keys
        self.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
        self.vectors = vectors
        self._order = RowOrder(keys, {})

    @property
    def index_to_key(self) -> list[Any]:
        """The keys, in the order of the rows of `vectors`."""
        return self.__dict__["index_to_key"]  # stored pickles have it under this name

    @index_to_key.setter
    def index_to_key(self, keys: list[Any]) -> None:
        old = list(vars(self).get("index_to_key", ()))
        if old:
            if old != self._order.keys:  # an earlier change, which nothing has used since
                self._move_all_rows(old, self._order.earlier_rows(old))
            self._order.note_assignment(self._row_arrays())
        elif not ("_order" in vars(self) and self._order.keys):
            self._order = RowOrder(keys, {})
        vars(self)["index_to_key"] = keys

    # What else belongs to a key follows it, if a script reorders or cuts the keys.

    @cached_property
    def _order(self) -> RowOrder:
        return RowOrder(self.index_to_key, {})

    def _row_arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays, other than `vectors`, that have an entry for each key."""
        locks = {_LOCKS: self.vectors_lockf} if np.size(self.vectors_lockf) > 1 else {}
        return self.expandos | locks

    def _move_rows(self, name: str, rows: RowNumbers) -> None:
        if name == _LOCKS:
            self.vectors_lockf = taken(np.asarray(self.vectors_lockf), rows, fill=1)
        else:
            moved = taken(np.asarray(self.expandos[name]), rows)
            self.expandos = self.expandos | {name: moved}  # a shallow copy shares the old dict

    def _move_all_rows(self, keys: list[Any], rows: RowNumbers | None) -> None:
        for name, array in self._row_arrays().items():
            if rows is not None and self._order.lags(name, np.asarray(array), rows):
                self._move_rows(name, rows)
        self._order = RowOrder(keys, self._row_arrays())

    def follow_keys(self) -> None:
        """Move attributes, locks and subword rows after keys that were reordered by hand."""
        keys = self.index_to_key
        if not isinstance(keys, list):  # a script may have assigned an array
            keys = list(keys)
        if self._order.holds(keys):
            self._order.arrays = self._row_arrays()
            return
        rows = self._order.earlier_rows(keys)
        if rows is not None:
            check_moved(keys, rows, self.key_to_index)
        self._move_all_rows(keys, rows)

    def follow_keys_at(self, rows: Iterable[int]) -> None:
        """`follow_keys`, for a caller that uses only these rows and cannot wait for a pass."""
        if not self._order.holds_at(self.index_to_key, rows):
            self.follow_keys()

    @property
    def vectors(self) -> NDArray[Any]:
        """One row for each key. Assign to it, or edit it in place: queries follow.

        The vectors of a compressed model are unpacked by this, and take their full size in memory.
        """
        return self._matrix.for_editing()

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        array = vectors if isinstance(vectors, CodedRows) else np.asanyarray(vectors)
        self._matrix.replace(array)
        if array.ndim == 2:
            self.vector_size = array.shape[1]

    def peek_vectors(self) -> NDArray[Any]:
        """`vectors`, for a caller that will not edit them. The cached lengths stay.

        Those of a compressed model stay coded: index them by rows, or unpack them with np.asarray.
        """
        return self._matrix.for_reading()

    def derived_from_vectors(self) -> dict[str, Any]:
        """A cache that is emptied whenever the vectors may have changed."""
        return self._matrix.derived()

    def stored_vectors(self) -> NDArray[Any]:
        """`vectors` as a file holds them, without the rows that have no key yet."""
        matrix, count = self._matrix.for_saving(), self.filled_rows()
        return rows_at(matrix, slice(count)) if count < len(self) else matrix

    def stack_above(self, other: "KeyedRows") -> Floats:
        """One matrix of these vectors and then the other's, of which both become parts."""
        return self._matrix.stack(other._matrix)

    @property
    def norms(self) -> Reals:
        """The length of each vector, read-only. Assigning to it only drops the cached lengths."""
        return self._matrix.lengths()

    @norms.setter
    def norms(self, _: Any) -> None:
        self._matrix.forget_lengths()

    def __getstate__(self) -> dict[str, Any]:
        self.follow_keys()
        state = {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}
        # A shallow copy shares the array, and may edit it.
        state["_vectors"] = self.peek_vectors() if self._matrix.is_coded else self.vectors
        if self._matrix.codes is not None:
            state["_codes"] = self._matrix.codes
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {name: value for name, value in state.items() if name not in OLD_VECTOR_CACHES}
        if "_vectors" in state:  # if not, the pickle's archive has given them already
            self._matrix = VectorMatrix(state.pop("_vectors"), state.pop("_codes", None))
        vars(self).update(state)
        self._order = RowOrder(self.index_to_key, self._row_arrays())

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def filled_rows(self) -> int:
        """The number of rows, less those set aside that have no key yet."""
        has_spare_rows = bool(self.index_to_key) and self.index_to_key[-1] is None
        return len(self.key_to_index) if has_spare_rows else len(self.index_to_key)

    def keys_and_matrix(self) -> tuple[list[Any], NDArray[Any]]:
        """The keys and the matrix, without the rows that have no key yet."""
        count = self.filled_rows()
        matrix = self.peek_vectors()[:count] if count < len(self) else self.peek_vectors()
        return self.index_to_key[:count], matrix

    def attributes(self) -> dict[str, NDArray[Any]]:
        """Those of `expandos` that have a value for each key, in the keys' order."""
        self.follow_keys()
        return {name: column for name, column in self.expandos.items() if len(column) == len(self)}

    def holds_compressed_documents(self) -> bool:
        """Other vectors do not record whether their keys are documents' tags."""
        return bool(self.compression and self.compression.get("are_documents"))

    def has_real_counts(self) -> bool:
        """A word2vec or GloVe file has none, and is given n, n - 1, ..., 1 in their place."""
        counts = np.asarray(self.attributes().get("count", ()), np.float64)[: self.filled_rows()]
        steps = np.diff(np.sort(counts))
        return bool(steps.any() and (steps != 1).any())
