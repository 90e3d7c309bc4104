"""Corpora in blocks of whole sentences."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from wordkin.core.batches import SentenceBatch, batches
from wordkin.core.keys import is_missing
from wordkin.errors import CorpusError
from wordkin.sources.sentences import DEFAULT_LENGTH, LineSentence, plain_files
from wordkin.text.lines import read_blocks

BATCH = 1 << 16  # tokens
# As many tokens as LineSentence puts in a sentence, where more follow on the same line.
_FULL_SENTENCE = re.compile(rf"(?:[^\S\n]*+\S++){{{DEFAULT_LENGTH}}}(?=[^\S\n]++\S)")


def whole_sentences(blocks: Iterable[str]) -> Iterator[str]:
    """Cut text anew at line ends, and inside a long line exactly where LineSentence cuts it."""
    pending = ""
    for block in blocks:
        text = f"{pending} {block}"
        given = 0  # the text before this position has been given out
        checked = 0  # the text before this position is whole sentences
        while True:
            # Lines that end so soon cannot hold too many tokens, and need no closer look.
            newline = text.rfind("\n", checked, checked + 2 * DEFAULT_LENGTH)
            if newline >= 0:
                checked = newline + 1
                continue
            full = _FULL_SENTENCE.match(text, checked)
            if full:
                yield text[given : full.end()]
                given = checked = full.end()
                continue
            newline = text.find("\n", checked)  # of a long line with few enough tokens
            if newline < 0:
                break
            checked = newline + 1
        if checked > given:
            yield text[given:checked]
        pending = text[checked:]


def text_of(corpus: object) -> Iterator[str] | None:
    """The text behind `corpus`, if reading it directly gives the same sentences."""
    if not isinstance(corpus, LineSentence):
        return None
    files = plain_files(corpus)
    if files is None:
        return None
    return whole_sentences(read_blocks(files, corpus.encoding or "utf-8"))


def checked_iterable(value: Any, what: str) -> Any:
    if isinstance(value, str | bytes | os.PathLike):
        raise CorpusError(
            f"{what} is a string or path, {value!r:.60}. A sentence is a list of tokens, such as "
            "text.split(), and a corpus is many of them, such as LineSentence(path)."
        )
    if is_missing(value):
        raise CorpusError(f"{what} is missing ({value!r}): drop such rows, as with dropna()")
    if not isinstance(value, Iterable) and not hasattr(value, "__getitem__"):
        raise CorpusError(f"{what} is {value!r:.60}, but phrases need lists of strings")
    return value


def check_strings(tokens: list[Any]) -> str:
    """Refuse a token that is no string. Joining is the quickest test; its result is returned."""
    try:
        return "".join(tokens)
    except TypeError:
        token = next(token for token in tokens if not isinstance(token, str))
        raise CorpusError(
            f"only strings can be joined into phrases, but the token {token!r:.60} is a "
            f"{type(token).__name__}: convert the tokens to strings"
        ) from None


def batches_of(sentences: Iterable[Any]) -> Iterator[SentenceBatch]:
    return batches(sentences, size=BATCH, mark="", tokens_of=checked_iterable)
