"""Turning one model's vectors onto another's, so that they can be compared word by word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats, Key
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.search import unit


def centred(rows: NDArray[Any], anchors: Any) -> Floats:
    """The rows at length 1, less the mean of those at `anchors`, and at length 1 again.

    All trained vectors lean one way, and the mean takes that out. A row of zeros stays so.
    """
    units = unit(np.asarray(rows, np.float32))
    is_filled = np.count_nonzero(units, axis=1) > 0
    mean = units[anchors][is_filled[anchors]].mean(axis=0)
    return np.asarray(unit(units - mean) * is_filled[:, None], np.float32)


def rotation(rows: Floats, onto: Floats) -> Floats:
    """The orthogonal matrix R that brings `rows @ R` nearest to `onto`: orthogonal Procrustes."""
    left, _, right = np.linalg.svd((rows.T @ onto).astype(np.float64))
    return np.asarray(left @ right, np.float32)


def _with_rows(source: KeyedVectors, rows: Floats) -> KeyedVectors:
    vectors = KeyedVectors(source.vector_size)
    vectors.set_rows(list(source.index_to_key[: len(rows)]), rows)
    vectors.expandos = {
        name: column[: len(rows)].copy() for name, column in source.attributes().items()
    }
    vectors.tokenizer, vectors.keys_are_ids = source.tokenizer, source.keys_are_ids
    vectors.phrases, vectors.needs_tokenizer = source.phrases, source.needs_tokenizer
    return vectors


def shared_rows(a: KeyedVectors, b: KeyedVectors) -> dict[Key, tuple[int, int]]:
    """Each key of `a` that `b` has too, with its row in both. A file turns the key 7 into "7"."""
    in_b = {str(key): row for key, row in b.key_to_index.items()}
    return {key: (row, in_b[str(key)]) for key, row in a.key_to_index.items() if str(key) in in_b}


def align(a: Any, b: Any, words: Sequence[Key] | None = None) -> tuple[KeyedVectors, KeyedVectors]:
    """Copies of two sets of vectors in one space: unit and centred, with `b` rotated onto `a`.

    >>> old, new = align(old_model, new_model)
    >>> new.most_similar([old["wireless"]])

    `a` and `b` are models or their vectors. The rotation is fitted on `words`, or on all that both
    have. Each copy keeps all its own words, but no subwords.
    """
    a, b = getattr(a, "wv", a), getattr(b, "wv", b)
    for vectors in a, b:
        if not isinstance(vectors, KeyedVectors):
            raise SettingsError(f"{vectors!r:.60} is no model: open a file with load_vectors first")
        vectors.check_trained()
        if not (is_finite := np.isfinite(vectors.norms)).all():
            word = vectors.index_to_key[int(is_finite.argmin())]
            raise FormatError(f"the vector of {word!r:.60} holds NaN or infinity: mend or drop it")
    if a.vector_size != b.vector_size:
        raise SettingsError(
            f"the vectors have dimensions {a.vector_size} and {b.vector_size}, and a rotation "
            "needs the same on both sides: train both with one vector_size="
        )
    if words is None:
        pairs = list(shared_rows(a, b).values())
    else:
        pairs = [(a.get_index(word), b.get_index(word)) for word in words]
    if len(pairs) < 2:
        raise SettingsError(
            f"the vectors have {len(pairs)} word(s) in common, which is too few to align them. "
            "Were both texts split and lower-cased alike?"
        )
    if len(pairs) < 2 * a.vector_size:
        warn(
            f"only {len(pairs):,} words fix a rotation in {a.vector_size} dimensions, so it fits "
            "them closely whatever their meanings"
        )
    in_a, in_b = np.array(pairs).T
    rows_a = centred(a.keys_and_matrix()[1], in_a)
    rows_b = centred(b.keys_and_matrix()[1], in_b)
    return _with_rows(a, rows_a), _with_rows(b, rows_b @ rotation(rows_b[in_b], rows_a[in_a]))
