"""Corpora in blocks, which threads can prepare while an earlier one is counted."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from wordkin.core.machine import usable_cores
from wordkin.core.types import Result

Item = TypeVar("Item")

_MOST_THREADS = 8


def peek(items: Iterable[Item], count: int = 1) -> tuple[list[Item], Iterator[Item]]:
    """The first items, and then all of them. Some corpora rewind in __iter__, so it runs once."""
    rest = map(next, itertools.repeat(iter(items)))
    head = list(itertools.islice(rest, count))
    return head, itertools.chain(iter(head), rest)


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map`, with threads that work a few items ahead of the caller. One item needs none."""
    head, items = peek(items, 2)
    if len(head) < 2:
        yield from map(work, items)
        return
    del head
    threads = threads or min(usable_cores(), _MOST_THREADS)
    ahead: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


class SentenceBatch(NamedTuple):
    """Sentences in one list. Each is followed by a mark, whose position is in `ends`."""

    words: list[Any]
    ends: list[int]

    def sentences(self) -> list[list[Any]]:
        words, ends = self
        return [words[before + 1 : end] for before, end in zip([-1, *ends], ends, strict=False)]


def batches(
    sentences: Iterable[Any], size: int, mark: Any, tokens_of: Callable[[Any, str], Iterable[Any]]
) -> Iterator[SentenceBatch]:
    """Only the last is shorter than `size`. `tokens_of` checks a sentence that is no list."""
    words: list[Any] = []
    ends: list[int] = []
    for number, sentence in enumerate(sentences, 1):
        is_list = type(sentence) is list
        words.extend(sentence if is_list else tokens_of(sentence, f"sentence {number}"))
        ends.append(len(words))
        words.append(mark)
        if len(words) >= size:
            yield SentenceBatch(words, ends)
            words, ends = [], []
    if ends:
        yield SentenceBatch(words, ends)
