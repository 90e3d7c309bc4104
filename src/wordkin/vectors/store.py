"""Keys, their vectors and their attributes: looking them up and changing them."""

import operator
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordkin.core.keys import as_id
from wordkin.core.types import Key, RowNumbers
from wordkin.errors import SettingsError, TrainingError, WordkinError, warn
from wordkin.layers.weights import random_inputs
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors import search
from wordkin.vectors.order import RowOrder, check_moved, taken
from wordkin.vectors.search import Reals

KEY_TYPES = (str, int, np.integer)
AnyKey = Key | np.integer[Any]

_LOCKS = "(locks)"  # their name among the attributes' arrays
_SPELT_INTEGER = re.compile("-?[0-9]+")


class UnknownKeyError(WordkinError, KeyError):
    """A word, or another key, has no vector. The key is in `key`."""

    def __init__(self, key: object) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return f"Key {plain_key(self.key)!r} not present in the vocabulary"


def plain_key(key: Any) -> Any:
    """A NumPy string or integer as Python's own."""
    return key.item() if isinstance(key, np.generic) else key


def refuse_string(words: object) -> None:
    """For an argument that is a list of words. A string would be taken letter by letter."""
    if isinstance(words, str | bytes):
        raise SettingsError(
            f"{words!r:.60} is a string: pass a list of words, such as {words.split()[:5]!r:.80}"
        )


def renamed(old: str, advice: str) -> Any:
    def refuse(*_: object) -> NoReturn:
        raise AttributeError(f"{old} is gensim 3's spelling: use {advice}")

    return property(refuse, refuse)


def _resized(array: NDArray[Any], length: int, fill: int = 0) -> NDArray[Any]:
    if len(array) >= length:
        return array
    grown = np.full((length, *array.shape[1:]), fill, array.dtype)
    grown[: len(array)] = array
    return grown


class VectorStore:
    """The part of KeyedVectors that holds the data."""

    # Set for items from an event log: the integer 50 then stands for the key "50", never for a row.
    keys_are_ids = False
    is_untrained = False
    path_of: Callable[[Key], tuple[NDArray[Any], NDArray[Any]]] | None = None  # set by its model
    UNTRAINED = (
        "these word vectors are untrained, and so random. A model of documents learns them only if "
        "it is trained with a window, and PV-DBOW only with dbow_words=1 (--dbow-words). For the "
        "documents' vectors, use dv and infer_vector (--documents, --document or --text)."
    )

    vocab = renamed("vocab", "key_to_index, and get_vecattr(key, 'count') for a count")
    index2word = renamed("index2word", "index_to_key")
    index2entity = renamed("index2entity", "index_to_key")
    syn0 = renamed("syn0", "vectors")
    syn0norm = renamed("syn0norm", "get_normed_vectors()")
    vectors_norm = renamed("vectors_norm", "get_normed_vectors()")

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
        self._vectors: NDArray[Any] = np.zeros((count, vector_size), dtype)
        self._norms: Reals | None = None
        self._held_once = object()
        self._key_census: tuple[dict[Any, int], int, str] | None = None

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
        if old := list(vars(self).get("index_to_key", ())):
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
        keys = self.index_to_key if isinstance(self.index_to_key, list) else [*self.index_to_key]
        if self._order.holds(keys):
            self._order.arrays = self._row_arrays()
            return
        if (rows := self._order.earlier_rows(keys)) is not None:
            check_moved(keys, rows, self.key_to_index)
        self._move_all_rows(keys, rows)

    def follow_keys_at(self, rows: Iterable[int]) -> None:
        """`follow_keys`, for a caller that uses only these rows and cannot wait for a pass."""
        if not self._order.holds_at(self.index_to_key, rows):
            self.follow_keys()

    @property
    def vectors(self) -> NDArray[Any]:
        """One row for each key. Assign to it, or edit it in place: queries follow."""
        self._norms = None
        return self._vectors

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        self._norms = None
        self._vectors = np.asanyarray(vectors)
        if self._vectors.ndim == 2:
            self.vector_size = self._vectors.shape[1]

    def peek_vectors(self) -> NDArray[Any]:
        """`vectors`, for a caller that will not edit them. The cached lengths stay."""
        return self._vectors

    @property
    def norms(self) -> Reals:
        """The length of each vector, read-only. Assigning to it only drops the cached lengths."""
        norms = self._norms
        if norms is None:
            # Whoever else holds the array, or a row of it, can edit it unseen.
            unshared = sys.getrefcount(self._vectors) <= sys.getrefcount(self._held_once)
            norms = search.lengths(self._vectors)
            norms.flags.writeable = False
            self._norms = norms if unshared else None
        return norms

    @norms.setter
    def norms(self, _: Any) -> None:
        self._norms = None

    def __getstate__(self) -> dict[str, Any]:
        self._norms = None  # a shallow copy shares the array
        self.follow_keys()
        state = {k: v for k, v in vars(self).items() if k not in ("path_of", "_order")}
        return state | {"_held_once": object(), "_key_census": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._order = RowOrder(self.index_to_key, self._row_arrays())

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def check_trained(self) -> None:
        """Every query and export calls this. Keys, counts and the bare matrix stay open."""
        if self.is_untrained:
            raise TrainingError(self.UNTRAINED)

    def filled_rows(self) -> int:
        """The number of rows, less those set aside that have no key yet."""
        has_spare_rows = bool(self.index_to_key) and self.index_to_key[-1] is None
        return len(self.key_to_index) if has_spare_rows else len(self.index_to_key)

    def keys_and_matrix(self) -> tuple[list[Any], NDArray[Any]]:
        """The keys and the matrix, without the rows that have no key yet."""
        count = self.filled_rows()
        matrix = self._vectors[:count] if count < len(self) else self._vectors
        return self.index_to_key[:count], matrix

    def attributes(self) -> dict[str, NDArray[Any]]:
        """Those of `expandos` that have a value for each key, in the keys' order."""
        self.follow_keys()
        return {name: column for name, column in self.expandos.items() if len(column) == len(self)}

    def _kind_of_keys(self) -> str:
        keys, census = self.key_to_index, self._key_census
        if census is None or census[0] is not keys or census[1] != len(keys):
            if any(issubclass(kind, int | np.integer) for kind in set(map(type, keys))):
                found = "integers"
            else:
                # Most, and not all: ids come with the odd </s> or <unk>, and words with numerals.
                spelt = sum(1 for key in keys if _SPELT_INTEGER.fullmatch(str(key)))
                found = "digits" if 2 * spelt > len(keys) else "words"
            census = self._key_census = (keys, len(keys), found)
        return census[2]

    def _as_stored(self, key: Any) -> Any:
        is_id = self.keys_are_ids and isinstance(key, int | np.integer)
        return str(int(key)) if is_id and key not in self.key_to_index else plain_key(key)

    def find_row(self, key: Any, *, by_number: bool = True) -> int | None:
        """The row that a user's key stands for. Every look-up comes through here.

        Without `by_number`, as for the words of a text, an integer is never a row number.
        """
        row = self.key_to_index.get(key)
        if row is None and self.keys_are_ids:
            key = as_id(key)
        if row is None and isinstance(key, int | np.integer):
            if self.keys_are_ids or not by_number or self._kind_of_keys() == "integers":
                return self.key_to_index.get(self._as_stored(key))
            return self._numbered_row(int(key))
        if row is None and isinstance(key, str) and self.tokenizer is not None:
            return self.key_to_index.get(spelt) if (spelt := self.as_trained(key)) else None
        return row

    def _numbered_row(self, number: int) -> int | None:
        row = number if 0 <= number < len(self) else None
        if self._kind_of_keys() == "digits" and self.key_to_index.get(str(number)) != row:
            # No KeyError, which a program may take to mean that the key has no vector.
            raise SettingsError(
                f"{number} may mean the key '{number}' or row {number}, and the two differ. For "
                f"the key, pass '{number}', or set wv.keys_are_ids = True so that integers are "
                f"keys. For the row, pass wv.index_to_key[{number}]."
            )
        return row

    def rows_among(self, keys: Iterable[Any]) -> RowNumbers:
        """In order, the rows of those that have one. A stock list also holds items with none."""
        given = [keys] if isinstance(keys, KEY_TYPES) else list(keys)
        rows = {self.find_row(key, by_number=False) for key in given} - {None}
        if given and not rows:
            raise SettingsError(
                f"none of the {len(given):,} keys to choose among, such as {given[0]!r:.60}, is in "
                f"the vocabulary, whose keys look like {self.index_to_key[:3]!r:.100}"
            )
        return np.sort(np.array(list(rows), np.intp))

    def as_trained(self, word: str) -> str:
        """As training would have spelled it: New York may be new_york."""
        if self.tokenizer is None:
            return word
        words = self.tokenizer.normalize(word).split()
        return "_".join(word for word in words if word not in self.tokenizer.stopwords)

    # Vectors for unseen words, which only subwords give.

    def can_infer(self, key: Any) -> bool:
        """Whether this key would have a vector even if it had no row."""
        return False

    def has_clues(self, key: Any) -> bool:
        """Whether that vector would rest on anything that was learned."""
        return False

    def infer_vectors(self, keys: Sequence[Any]) -> NDArray[Any]:
        """The vectors that these keys would have if they had no row: zeros where there is none."""
        return np.zeros((len(keys), self.vector_size), self._vectors.dtype)

    def bag_sizes(self, keys: Sequence[Any]) -> NDArray[np.float32] | None:
        """How many rows each key's vector is the mean of; None where it is always one."""
        return None

    def _vectors_of(self, keys: Sequence[AnyKey]) -> NDArray[Any]:
        self.check_trained()
        rows = [self.find_row(key) for key in keys]
        known = self._vectors[[row for row in rows if row is not None]]
        if not (unseen := [key for key, row in zip(keys, rows, strict=True) if row is None]):
            return known
        for key in unseen:
            if not self.can_infer(key):
                raise UnknownKeyError(key)
        if blind := [key for key in unseen if not self.has_clues(key)]:
            warn(
                f"{blind[0]!r:.60}{f' and {len(blind) - 1:,} more' * (len(blind) > 1)}: an unseen "
                "word with no trained n-gram has a vector that means nothing"
            )
        vectors = np.empty((len(keys), self.vector_size), known.dtype)
        is_unseen = np.array([row is None for row in rows])
        vectors[~is_unseen], vectors[is_unseen] = known, self.infer_vectors(unseen)
        return vectors

    def get_index(self, key: AnyKey, default: int | None = None) -> int:
        """The key's row, or `default`. Where keys are words, an integer is a row number."""
        row = self.find_row(key)
        if row is not None:
            return row
        if default is None:
            raise UnknownKeyError(key)
        return default

    def has_index_for(self, key: AnyKey) -> bool:
        """Whether the key has a row. Without subwords, this is the same as `key in vectors`."""
        return self.find_row(key) is not None

    def __contains__(self, key: AnyKey) -> bool:
        return self.has_index_for(key) or self.can_infer(key)

    def get_vector(self, key: AnyKey, norm: bool = False) -> NDArray[Any]:
        """A read-only copy of the key's vector, at length 1 with `norm`."""
        self.check_trained()
        row = self.find_row(key)
        found = self._vectors_of([key])[0] if row is None else self._vectors[row]
        vector = search.unit(found) if norm else np.array(found)
        vector.flags.writeable = False
        return vector

    def word_vec(self, key: Key, norm: bool = False, use_norm: bool = False) -> NDArray[Any]:
        """The older name of `get_vector`."""
        return self.get_vector(key, norm or use_norm)

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> NDArray[Any]:
        """The vector of one key, as in `wv["oak"]`, or the matrix of many."""
        if isinstance(key_or_keys, KEY_TYPES):
            return self.get_vector(key_or_keys)
        return self._vectors_of(list(key_or_keys))

    def __setitem__(self, keys: Key | Sequence[Key], weights: ArrayLike) -> None:
        given: list[Any] = [keys] if isinstance(keys, KEY_TYPES) else list(keys)
        for at, key in enumerate(given):
            is_number = isinstance(key, int | np.integer) and self._kind_of_keys() == "digits"
            if is_number and self.has_index_for(key):  # write where a look-up would read
                given[at] = str(int(key))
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
        matrix = np.asarray(weights, self._vectors.dtype)
        if matrix.shape != (len(given), self.vector_size) and (given or matrix.size):
            raise SettingsError(
                f"{len(given)} keys need vectors of shape {(len(given), self.vector_size)}, "
                f"not {matrix.shape}"
            )
        columns = {name: np.atleast_1d(values) for name, values in (extras or {}).items()}
        if any(len(column) != len(given) for column in columns.values()):
            raise SettingsError(f"each of the extras needs {len(given)} values, one for each key")
        sources: dict[Key, int] = {}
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
        self.vectors = _resized(self._vectors, stop)
        if not self._vectors.flags.writeable:
            self.vectors = np.array(self._vectors)
        if len(self.vectors_lockf) > 1 or (start == 1 and self.vectors_lockf[0] != 1):
            self.vectors_lockf = _resized(self.vectors_lockf, stop, fill=1)
        for name, column in self.expandos.items():
            self.expandos[name] = _resized(column, stop)
        self.index_to_key[start:stop] = self._order.keys[start:stop] = keys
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
            return self.path_of(self.index_to_key[self.get_index(key)])[attr == "code"]
        self.follow_keys_at([row := self.get_index(key)])
        return self.expandos[attr][row]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set an attribute of a key. Keys that were never given one have 0."""
        self.follow_keys_at([row := self.get_index(key)])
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
        kept, dtype = self._vectors[: len(self)], self._vectors.dtype
        added = random_inputs(len(self) - len(kept), self.vector_size, [seed, len(kept)])
        self.vectors = np.concatenate([kept, added], dtype=dtype)
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = _resized(self.vectors_lockf[: len(self)], len(self), fill=1)
        self.allocate_vecattrs()

    def fill_norms(self, force: bool = False) -> None:
        """Compute the vectors' lengths now, not at the first query. This is never required."""
        if force:
            self._norms = None
        _ = self.norms

    def get_normed_vectors(self) -> Reals:
        """A new matrix of all the vectors at length 1. A zero vector stays zero."""
        self.check_trained()
        return search.unit(self._vectors)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place. Further training makes no sense after it."""
        self.vectors /= search.divisors(search.lengths(self._vectors))[:, None]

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
        self.follow_keys()
        self.set_rows([self.index_to_key[row] for row in order.tolist()], self._vectors[order])
        self.expandos = {name: column[order] for name, column in self.expandos.items()}
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = self.vectors_lockf[order]
        self.follow_keys()

    def _plain(self) -> Any:
        """Empty vectors, for a selection of these."""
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
        chosen = list(filter(has_vector, dict.fromkeys(map(self._as_stored, keys))))
        subset = self._plain()
        subset.set_rows(chosen, self._vectors_of(chosen))
        subset.tokenizer, subset.keys_are_ids = self.tokenizer, self.keys_are_ids
        rows = np.array([self.get_index(key, -1) for key in chosen], np.intp)
        for name, column in self.attributes().items():
            if copy_vecattrs or name in ("count", "title"):
                subset.expandos[name] = column[rows]
                subset.expandos[name][rows < 0] = 0
        subset.follow_keys()
        return subset
