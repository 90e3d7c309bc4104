"""The helpers of `gensim.utils` that scripts call beside the models."""

import re
import unicodedata
from collections.abc import Iterator

from wordkin.core.keys import is_missing
from wordkin.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from wordkin.errors import CorpusError

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "deaccent",
    "simple_preprocess",
    "to_unicode",
    "tokenize",
]

_LETTERS = re.compile(r"[^\W\d]+")


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """A string as it is, or bytes decoded."""
    if is_missing(text):
        raise CorpusError(f"the text is missing ({text!r}): drop such rows, as with dropna()")
    return text if isinstance(text, str) else str(text, encoding, errors)


def deaccent(text: str | bytes) -> str:
    """The text without its accents: café becomes cafe."""
    parts = unicodedata.normalize("NFD", to_unicode(text))
    bare = "".join(part for part in parts if unicodedata.category(part) != "Mn")
    return unicodedata.normalize("NFC", bare)


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """The runs of letters and underscores. `lowercase`, `to_lower` and `lower` mean the same."""
    text = to_unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        text = text.lower()
    return iter(_LETTERS.findall(deaccent(text) if deacc else text))


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """The tokens in lower case, less those of another length or that start with an underscore.

    As in gensim, words are cut at digits and at the vowel signs of Indic scripts, and Chinese is
    not cut at all. A [Tokenizer][wordkin.Tokenizer] does better, and is stored with the model.
    """
    tokens = tokenize(doc, lower=True, deacc=deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]
