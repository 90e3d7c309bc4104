"""Corpora in blocks of whole sentences."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from wordkin.core.machine import usable_cores
from wordkin.core.types import Result
from wordkin.corpus.sentences import DEFAULT_LENGTH, LineSentence, plain_files
from wordkin.corpus.text import read_blocks
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import CorpusError

Item = TypeVar("Item")

BATCH = 1 << 16  # tokens
_MOST_THREADS = 8
_FULL_SENTENCE = re.compile(rf"(?:[^\S\n]*+\S++){{{DEFAULT_LENGTH}}}(?=[^\S\n]++\S)")


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with threads that work a few items ahead of the caller."""
    threads = min(usable_cores(), _MOST_THREADS)
    ahead: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def whole_sentences(blocks: Iterable[str]) -> Iterator[str]:
    """Cut text anew at line ends, and inside a long line exactly where LineSentence cuts it."""
    pending = ""
    for block in blocks:
        text, start, line = f"{pending} {block}", 0, 0
        while True:
            # A line this short cannot hold too many tokens.
            if after := text.rfind("\n", line, line + 2 * DEFAULT_LENGTH) + 1:
                line = after
            elif full := _FULL_SENTENCE.match(text, line):
                yield text[start : full.end()]
                start = line = full.end()
            elif after := text.find("\n", line) + 1:
                line = after
            else:
                break
        if line > start:
            yield text[start:line]
        pending = text[line:]


def text_of(corpus: object) -> Iterator[str] | None:
    """The text behind `corpus`, if reading it directly gives the same sentences."""
    if not isinstance(corpus, LineSentence) or (files := plain_files(corpus)) is None:
        return None
    encoding, tokenizer = corpus.encoding or "utf-8", Tokenizer()
    return whole_sentences(
        block for file in files for block in read_blocks(file, encoding, tokenizer)
    )


def check_iterable(value: Any, what: str) -> None:
    if isinstance(value, str | bytes | os.PathLike):
        raise CorpusError(
            f"{what} is a string or path, {value!r:.60}. A sentence is a list of tokens, such as "
            "text.split(), and a corpus is many of them, such as LineSentence(path)."
        )
    if not isinstance(value, Iterable) and not hasattr(value, "__getitem__"):
        raise CorpusError(f"{what} is {value!r:.60}, but phrases need lists of strings")


def check_strings(tokens: list[Any]) -> None:
    try:
        "".join(tokens)
    except TypeError:
        token = next(token for token in tokens if not isinstance(token, str))
        raise CorpusError(
            f"only strings can be joined into phrases, but the token {token!r:.60} is a "
            f"{type(token).__name__}: convert the tokens to strings"
        ) from None


class Batch(NamedTuple):
    """Sentences in one list. Each is followed by an empty string, whose position is in `ends`."""

    words: list[str]
    ends: list[int]

    def sentences(self) -> list[list[str]]:
        words, ends = self
        return [words[before + 1 : end] for before, end in zip([-1, *ends], ends, strict=False)]


def batches(sentences: Iterable[Any]) -> Iterator[Batch]:
    """Only the last batch has fewer than BATCH entries."""
    words: list[str] = []
    ends: list[int] = []
    for number, sentence in enumerate(sentences, 1):
        if type(sentence) is not list:
            check_iterable(sentence, f"sentence {number}")
        words.extend(sentence)
        ends.append(len(words))
        words.append("")
        if len(words) >= BATCH:
            yield Batch(words, ends)
            words, ends = [], []
    if ends:
        yield Batch(words, ends)
