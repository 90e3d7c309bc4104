"""What may be a word, an id or a tag: a string or an integer, and never a missing value."""

import numbers
from typing import Any

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import CorpusError


def as_id(key: Any) -> Any:
    """Workbooks, arrays with weights, and pandas' columns with a gap hold the id 7 as 7.0."""
    return int(key) if isinstance(key, float | np.floating) and key.is_integer() else key


def is_missing(value: Any) -> bool:
    """None, NaN, or one of pandas' own marks."""
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or bool(is_nan) or type(value).__name__ in ("NAType", "NaTType")


def refuse_missing(texts: Any) -> None:
    """Name the first missing value of a pandas Series by its label, which is how users find it."""
    if hasattr(texts, "isna") and hasattr(texts, "iloc") and (gaps := texts.isna()).any(axis=None):
        raise CorpusError(
            f"{int(gaps.sum()):,} of the {len(texts):,} values are missing, the first in the row "
            f"with the index {gaps.index[gaps.to_numpy().argmax()]}. Drop them with dropna(), or "
            "keep their places with fillna('')."
        )


def plain_token(token: Any, noun: str = "token") -> Key:
    if isinstance(token, str):
        return str(token)
    if isinstance(token, numbers.Integral):
        return int(token)
    if is_missing(token):
        raise CorpusError(f"a {noun} is missing ({token!r}): drop such values, as with dropna()")
    hint = "decode it" if isinstance(token, bytes) else "give it a name or a whole number"
    if isinstance(token, float | np.floating):
        hint = "pandas turns ids into floats where one is missing, so use dropna().astype(int)"
    raise CorpusError(
        f"a {noun} must be a string or an integer, but {token!r:.60} is a "
        f"{type(token).__name__}: {hint}"
    )
