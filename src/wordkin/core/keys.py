"""What may be a word, an id or a tag: a string or an integer, and never a missing value.

7 and "7" are different keys with one spelling. Python programs may give either, but text files,
tables and command lines give only "7". All that follows from that is at the end of this module.
"""

import numbers
import re
from collections.abc import Collection, Iterable
from typing import Any, Literal

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import CorpusError

KeyStyle = Literal["integers", "digits", "words"]

_DIGITS = re.compile("-?[0-9]+")
_SPELLING_OF_INTEGER = re.compile("0|-?[1-9][0-9]{0,99}")  # so not 007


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


# 7 against "7"


def as_text(number: int | np.integer[Any]) -> str:
    """The key that a file or a table would give for this integer."""
    return str(int(number))


def as_integer(text: str) -> int | None:
    """The integer that is spelt exactly so, if there is one."""
    return int(text) if _SPELLING_OF_INTEGER.fullmatch(text) else None


def by_spelling(keys: Iterable[Key]) -> dict[str, Key]:
    """For finding a key from text: "7" leads to 7. Of two keys with one spelling, to the later."""
    return {str(key): key for key in keys}


def style_of(keys: Collection[Any]) -> KeyStyle:
    """Whether some keys are "integers", or most are strings of "digits", or they are "words"."""
    if any(issubclass(kind, int | np.integer) for kind in set(map(type, keys))):
        return "integers"
    # Most, and not all: ids come with the odd </s> or <unk>, and words with numerals.
    of_digits = sum(1 for key in keys if _DIGITS.fullmatch(str(key)))
    return "digits" if 2 * of_digits > len(keys) else "words"


def of_other_type(unknown: Iterable[Key], known: Iterable[Key]) -> list[Key]:
    """Those of the unknown keys that are spelt like a known one, as "7" is where 7 is known."""
    spellings = set(map(str, known))
    return [key for key in unknown if str(key) in spellings]


def refuse_other_type(new: Iterable[Key], known: Iterable[Key], noun: str, hint: str) -> None:
    """Adding "7" to a model that has 7 would give one thing two vectors."""
    clashing = of_other_type(new, known)
    if clashing:
        raise CorpusError(
            f"the new {noun} {clashing[0]!r} is in the model already, as another type: give all "
            f"of them as integers or all as strings. {hint}"
        )
