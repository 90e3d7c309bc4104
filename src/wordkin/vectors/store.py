"""Looking a key up: its row, and its vector."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from wordkin.core.keys import KeyStyle, as_id, as_text, style_of
from wordkin.core.types import Key, RowNumbers
from wordkin.errors import SettingsError, TrainingError, WordkinError, warn
from wordkin.vectors import search
from wordkin.vectors.keyed_rows import KeyedRows
from wordkin.vectors.search import Reals

if TYPE_CHECKING:
    from wordkin.corpus.phrases import FrozenPhrases

KEY_TYPES = (str, int, np.integer)
AnyKey = Key | np.integer[Any]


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
    """A property that refuses to be read or set, and says what to use."""

    def refuse(*_: object) -> NoReturn:
        raise AttributeError(f"{old} is gensim 3's spelling: use {advice}")

    return property(refuse, refuse)


class _KnownStyle(NamedTuple):
    keys: dict[Any, int]
    size: int
    style: KeyStyle


class VectorStore(KeyedRows):
    """The part of KeyedVectors that finds what a user's key stands for."""

    # Set for items from an event log: the integer 50 then stands for the key "50", never for a row.
    keys_are_ids = False
    is_untrained = False
    phrases: "FrozenPhrases | None" = None
    """Those that were joined in training, and that `embed` joins too."""
    needs_tokenizer = False  # training's was a function, which the vectors do not hold
    path_of: Callable[[Key], tuple[NDArray[Any], NDArray[Any]]] | None = None  # set by its model
    _known_style: _KnownStyle | None = None
    UNTRAINED = (
        "these word vectors are untrained, and so random. A model of documents learns them only if "
        "it is trained with a window, and PV-DBOW only with dbow_words=1. For the documents' "
        "vectors, use the model's dv or infer_vector, or load_vectors(path, documents=True)."
    )

    vocab = renamed("vocab", "key_to_index, and get_vecattr(key, 'count') for a count")
    index2word = renamed("index2word", "index_to_key")
    index2entity = renamed("index2entity", "index_to_key")
    syn0 = renamed("syn0", "vectors")
    syn0norm = renamed("syn0norm", "get_normed_vectors()")
    vectors_norm = renamed("vectors_norm", "get_normed_vectors()")

    def check_trained(self) -> None:
        """Every query and export calls this. Keys, counts and the bare matrix stay open."""
        if self.is_untrained:
            raise TrainingError(self.UNTRAINED)

    def _key_style(self) -> KeyStyle:
        """It takes a pass over the keys, so it is kept until they are replaced or added to."""
        keys, known = self.key_to_index, self._known_style
        if known is None or known.keys is not keys or known.size != len(keys):
            known = _KnownStyle(keys, len(keys), style_of(keys))
            self._known_style = known
        return known.style

    def _as_stored(self, key: Any) -> Any:
        """The key under which a vector for this one lies, or would be added."""
        if self.keys_are_ids and isinstance(key, int | np.integer) and key not in self.key_to_index:
            return as_text(key)
        return plain_key(key)

    def find_row(self, key: Any, *, by_number: bool = True) -> int | None:
        """The row that a user's key stands for. Every look-up comes through here.

        Without `by_number`, as for the words of a text, an integer is never a row number.
        """
        row = self.key_to_index.get(key)
        if row is not None:
            return row
        if self.keys_are_ids:
            key = as_id(key)
        if isinstance(key, int | np.integer):
            if self.keys_are_ids or not by_number or self._key_style() == "integers":
                return self.key_to_index.get(self._as_stored(key))
            return self._numbered_row(int(key))
        if isinstance(key, str) and self.tokenizer is not None:
            spelt = self.as_trained(key)
            return self.key_to_index.get(spelt) if spelt else None
        return None

    def _numbered_row(self, number: int) -> int | None:
        row = number if 0 <= number < len(self) else None
        if self._key_style() == "digits" and self.key_to_index.get(as_text(number)) != row:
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

    def has_trained_ngram(self, key: Any) -> bool:
        """Whether some trained word shares an n-gram with it. If not, its vector is noise."""
        return False

    def infer_vectors(self, keys: Sequence[Any]) -> NDArray[Any]:
        """The vectors that these keys would have if they had no row: zeros where there is none."""
        return np.zeros((len(keys), self.vector_size), self.peek_vectors().dtype)

    def bag_sizes(self, keys: Sequence[Any]) -> NDArray[np.float32] | None:
        """How many rows each key's vector is the mean of; None where it is always one."""
        return None

    def _vectors_of(self, keys: Sequence[AnyKey]) -> NDArray[Any]:
        self.check_trained()
        rows = [self.find_row(key) for key in keys]
        known = self.peek_vectors()[[row for row in rows if row is not None]]
        unseen = [key for key, row in zip(keys, rows, strict=True) if row is None]
        if not unseen:
            return known
        for key in unseen:
            if not self.can_infer(key):
                raise UnknownKeyError(key)
        untrained = [key for key in unseen if not self.has_trained_ngram(key)]
        if untrained:
            others = f" and {len(untrained) - 1:,} more" if len(untrained) > 1 else ""
            warn(
                f"{untrained[0]!r:.60}{others}: an unseen word with no trained n-gram has a vector "
                "that means nothing"
            )
        vectors = np.empty((len(keys), self.vector_size), known.dtype)
        is_unseen = np.array([row is None for row in rows])
        vectors[~is_unseen] = known
        vectors[is_unseen] = self.infer_vectors(unseen)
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
        found = self._vectors_of([key])[0] if row is None else self.peek_vectors()[row]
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

    def get_normed_vectors(self) -> Reals:
        """A new matrix of all the vectors at length 1. A zero vector stays zero."""
        self.check_trained()
        return search.unit(self.peek_vectors())
