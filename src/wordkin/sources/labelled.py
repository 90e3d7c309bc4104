"""Texts with their labels: from Python's lists, or from lines that mark them as fastText's do."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordkin.core.keys import refuse_missing
from wordkin.core.types import Doubles, Key, PathLike
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.sources.label_names import without_list_marks
from wordkin.sources.tables import is_table_object, looks_like_table
from wordkin.text.lines import name_of, read_lines, text_files

PREFIX = "__label__"
MAX_TEXT = 10_000_000  # characters
_BYTES = bytes | bytearray | memoryview


class LabelledTexts(NamedTuple):
    texts: list[Any]  # strings, or lists of tokens
    labels: list[list[Key]]

    def chosen(self, numbers: Iterable[int]) -> "LabelledTexts":
        pairs = [(self.texts[number], self.labels[number]) for number in numbers]
        return LabelledTexts([text for text, _ in pairs], [labels for _, labels in pairs])

    def counts(self) -> Counter[Key]:
        return Counter(label for labels in self.labels for label in labels)

    def has_several_labels(self) -> bool:
        return any(len(labels) > 1 for labels in self.labels)


def some_of(labels: Iterable[Any]) -> str:
    names = [f"{label!r:.40}" for label in labels]
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _meaning(label: Any) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def check_classes(sizes: Counter[Any]) -> None:
    """Refuse labels that are no classes, given how often each occurs."""
    if len(sizes) < 2:
        found = f"every label is {some_of(sizes)}" if sizes else "there are no labels"
        raise CorpusError(f"{found}, and a classifier needs two classes or more")
    meanings = Counter(map(_meaning, sizes))
    if alike := [label for label in sizes if meanings[_meaning(label)] > 1]:
        warn(f"these labels look alike, but are kept as separate classes: {some_of(alike)}")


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
    return text if isinstance(text, list) else list(text)


def _is_token(kind: type) -> bool:
    return issubclass(kind, str | int | np.integer) and kind is not bool


def listed_texts(texts: Any) -> list[Any]:
    """Strings, and lists of tokens that are strings or whole numbers."""
    _check_column(texts)
    listed = [
        text if isinstance(text, str) else _listed_tokens(text, number)
        for number, text in enumerate(texts, 1)
    ]
    lists = {number: text for number, text in enumerate(listed, 1) if isinstance(text, list)}
    if not all(map(_is_token, set(map(type, chain.from_iterable(lists.values()))))):
        number, token = next(
            (number, token)
            for number, tokens in lists.items()
            for token in tokens
            if not _is_token(type(token))
        )
        raise CorpusError(
            f"text {number} holds {token!r:.60}, but a token is a string or a whole number: pass "
            "the texts themselves, as strings or as lists of tokens"
        )
    return listed


def _is_matrix(rows: list[Any]) -> bool:
    def is_row(row: Any) -> bool:
        is_list = isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1
        return is_list and all(
            isinstance(x, int | float | np.number | np.bool_) and x in (0, 1) for x in row
        )

    return bool(rows) and all(map(is_row, rows))


def paired(texts: Any, labels: Any) -> LabelledTexts:
    """Each text has a label, or a list of them."""
    is_list = isinstance(labels, Iterable) and not isinstance(
        labels, str | _BYTES | Mapping | set | frozenset
    )
    rows = list(labels) if is_list and not is_table_object(labels) else []
    if (
        not is_list
        or is_table_object(labels)
        or getattr(labels, "ndim", 1) != 1
        or _is_matrix(rows)
    ):
        raise SettingsError(
            "labels must be a list or a single column, with a label or a list of labels for each "
            "text. A matrix of zeros and ones is not taken."
        )
    lists = []
    for number, given in enumerate(rows, 1):
        own = given if isinstance(given, list | tuple | set | frozenset | np.ndarray) else [given]
        plain = (plain_label(label, number) for label in own)
        lists.append(sorted({int(x) if isinstance(x, float) else x for x in plain}, key=str))
    if len(listed := listed_texts(texts)) != len(lists):
        raise CorpusError(f"there are {len(listed):,} texts but {len(lists):,} labels")
    if bare := [number for number, own in enumerate(lists, 1) if not own]:
        raise CorpusError(f"{len(bare):,} text(s) have no label, such as text {bare[0]}: drop them")
    if len({isinstance(label, str) for own in lists for label in own}) > 1:
        raise CorpusError("some labels are strings and some are numbers: use one kind")
    return LabelledTexts(listed, lists)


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
    weights = np.ones(len(data.texts)) if given is None else np.asarray(given, np.float64)
    if weights.shape != (len(data.texts),):
        raise SettingsError(f"sample_weight needs {len(data.texts):,} numbers, one a text")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise SettingsError("the weights must be finite, none negative, and not all 0")
    return weights


@cache
def marks(prefix: str, spaces: str = r"\s") -> re.Pattern[str]:
    """Matches a token that starts with the prefix, and captures the rest. `spaces` part tokens."""
    start = re.escape(prefix)
    return re.compile(rf"{start}(?<![^{spaces}]{start})([^{spaces}]*)")


def check_prefix(prefix: str) -> None:
    if not prefix or prefix.split() != [prefix]:
        raise SettingsError(f"the labels' prefix must be some letters or signs, not {prefix!r}")


def read_marked(
    paths: PathLike | Sequence[PathLike],
    prefix: str = PREFIX,
    encoding: str = "utf-8",
    spaces: str | None = None,
    known: Collection[Key] = (),
) -> LabelledTexts:
    """Lines such as `__label__spam buy now`. Those without a label are skipped, with a warning.

    A comma between labels is dropped, unless it is part of a `known` label. With `spaces`, those
    alone part tokens, and labels stay exactly as they are written, as in fastText.
    """
    check_prefix(prefix)
    found, bare, place = LabelledTexts([], []), 0, ""
    for file in (files := text_files(paths)):
        may_be_table = looks_like_table(file)
        for number, line in enumerate(read_lines(file, encoding, MAX_TEXT), 1):
            parts = marks(prefix, spaces or r"\s").split(line)
            if may_be_table and line.strip():  # its first line tells
                if len(parts) == 1 or re.search('[,;"]', parts[1]):
                    raise CorpusError(
                        f"{file} is a table: name its columns with --column and --label, or in "
                        "Python pass them to TextClassifier.fit"
                    )
                may_be_table = False
            if "" in parts[1::2]:
                raise CorpusError(
                    f"{name_of(file)}, line {number}: {prefix} has no label after it. Write "
                    f"{prefix}NAME, with no space."
                )
            if len(parts) > 1:
                found.texts.append("".join(parts[::2]).strip(" "))
                found.labels.append(list(dict.fromkeys(parts[1::2])))
            elif line.strip():
                bare, place = bare + 1, place or f"{name_of(file)}, line {number}"
    if not found.texts:
        empty = f"{', '.join(map(name_of, files))} is empty"
        where = f"{place}: none of the {bare:,} lines has a label" if bare else empty
        raise CorpusError(
            f"{where}. Put {prefix}NAME before each text, or name the labels' own prefix with "
            "--label-prefix (label_prefix=)."
        )
    if bare:
        warn(f"skipped {bare:,} line(s) with no {prefix}, the first at {place}")
    if spaces is None:
        return found._replace(labels=without_list_marks(found.labels, prefix, known))
    return found
