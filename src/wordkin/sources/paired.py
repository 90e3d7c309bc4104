"""Texts, labels and weights as a Python program passes them, checked."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wordkin.core.keys import refuse_missing
from wordkin.core.types import Doubles, Key
from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.labelled import LabelledTexts, LabelLists, some_of
from wordkin.sources.tables import is_table_object

_BYTES = bytes | bytearray | memoryview


def plain_label(label: Any, number: int) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not (isinstance(label, str | int) or (isinstance(label, float) and label.is_integer())):
        raise CorpusError(
            f"label {number} is {label!r:.60}: a label is a string or a whole number. "
            "Drop the rows that have none."
        )
    return label


def _check_column(texts: Any) -> None:
    """Refuse what can be iterated over, and yet is no sequence of texts."""
    shape, dtype = getattr(texts, "shape", None), getattr(texts, "dtype", None)
    if isinstance(texts, str | _BYTES) or not isinstance(texts, Iterable) or shape == ():
        raise CorpusError(f"expected a list or a column of texts, not {texts!r:.60}")
    if isinstance(texts, Mapping):
        raise CorpusError(
            "expected a list or a column of texts, not a dict: pass its values, or the one of "
            "them that holds the texts"
        )
    if isinstance(texts, set | frozenset):
        raise CorpusError("expected a list or a column of texts, not a set, which has no order")
    has_columns = shape is not None and len(shape) > 1
    if has_columns and isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        raise CorpusError(
            "expected texts, not a matrix of numbers: pass the texts themselves, with no "
            "vectorizer before. If the numbers are the ids of tokens, pass them as lists."
        )
    # Each row of a one-column matrix would pass for a list of one token.
    if is_table_object(texts) or (has_columns and shape[1:] == (1,)):  # type: ignore[index]
        raise CorpusError(
            "expected a column of texts, not a table: in a ColumnTransformer, name the column "
            "as 'text' and not as ['text']"
        )
    refuse_missing(texts)


def _listed_tokens(text: Any, number: int) -> list[Any]:
    if isinstance(text, _BYTES):
        raise CorpusError(f"text {number} is bytes, not a string: decode it")
    if isinstance(text, Mapping):
        raise CorpusError(f"text {number} is a dict: pass the one of its values that is the text")
    if not isinstance(text, Iterable) or getattr(text, "shape", None) == ():
        raise CorpusError(
            f"text {number} is {text!r:.60}, not a string or a list of tokens. "
            "Fill in missing texts, as with fillna('')."
        )
    if isinstance(text, set | frozenset):  # whose order differs from one process to the next
        return sorted(text, key=str)
    return list(text)  # a copy, since a generator may fill one list again and again


def _is_token(kind: type) -> bool:
    return issubclass(kind, str | int | np.integer) and kind is not bool


def _check_tokens(texts: list[Any]) -> None:
    lists = {number: text for number, text in enumerate(texts, 1) if isinstance(text, list)}
    kinds = set(map(type, chain.from_iterable(lists.values())))  # quicker than a test of each token
    if all(map(_is_token, kinds)):
        return
    for number, tokens in lists.items():
        for token in tokens:
            if not _is_token(type(token)):
                raise CorpusError(
                    f"text {number} holds {token!r:.60}, but a token is a string or a whole "
                    "number: pass the texts themselves, as strings or as lists of tokens"
                )


def listed_texts(texts: Any) -> list[Any]:
    """Strings, and lists of tokens that are strings or whole numbers."""
    _check_column(texts)
    listed = [
        text if isinstance(text, str) else _listed_tokens(text, number)
        for number, text in enumerate(texts, 1)
    ]
    _check_tokens(listed)
    return listed


def _is_flag(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_) and value in (0, 1)


def _is_matrix(rows: list[Any]) -> bool:
    """Whether the rows are equally long lists of zeros and ones."""
    for row in rows:
        if not isinstance(row, list | tuple | np.ndarray):
            return False
        if len(row) != len(rows[0]) or len(row) < 2 or not all(map(_is_flag, row)):
            return False
    return bool(rows)


def _label_rows(labels: Any) -> list[Any]:
    is_column = (
        isinstance(labels, Iterable)
        and not isinstance(labels, str | _BYTES | Mapping | set | frozenset)
        and not is_table_object(labels)
        and getattr(labels, "ndim", 1) == 1
    )
    rows = list(labels) if is_column else []
    if not is_column or _is_matrix(rows):
        raise SettingsError(
            "labels must be a list or a single column, with a label or a list of labels for each "
            "text. A matrix of zeros and ones is not taken."
        )
    return rows


def _labels_of_text(given: Any, number: int) -> list[Key]:
    own = given if isinstance(given, list | tuple | set | frozenset | np.ndarray) else [given]
    plain = [plain_label(label, number) for label in own]
    return sorted({int(label) if isinstance(label, float) else label for label in plain}, key=str)


def paired(texts: Any, labels: Any) -> LabelledTexts:
    """Each text has a label, or a list of them."""
    lists = [_labels_of_text(row, number) for number, row in enumerate(_label_rows(labels), 1)]
    listed = listed_texts(texts)
    if len(listed) != len(lists):
        raise CorpusError(f"there are {len(listed):,} texts but {len(lists):,} labels")
    if bare := [number for number, own in enumerate(lists, 1) if not own]:
        raise CorpusError(f"{len(bare):,} text(s) have no label, such as text {bare[0]}: drop them")
    if len({isinstance(label, str) for own in lists for label in own}) > 1:
        raise CorpusError("some labels are strings and some are numbers: use one kind")
    return LabelledTexts(listed, LabelLists.of(lists))


def checked_classes(classes: Any, data: LabelledTexts) -> list[Key]:
    """All the labels that there are, as `partial_fit` is told them."""
    if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise SettingsError(f"classes must be a list of all the labels, not {classes!r:.60}")
    listed = list(classes)
    declared = paired([""] * len(listed), listed).counts()
    if unknown := data.counts().keys() - declared.keys():
        raise SettingsError(f"y has labels that are not in classes: {some_of(unknown)}")
    return sorted(declared, key=str)


def checked_weights(given: ArrayLike | None, data: LabelledTexts) -> Doubles:
    """One for each text."""
    weights = np.ones(len(data)) if given is None else np.asarray(given, np.float64)
    if weights.shape != (len(data),):
        raise SettingsError(f"sample_weight needs {len(data):,} numbers, one a text")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise SettingsError("the weights must be finite, none negative, and not all 0")
    return weights
