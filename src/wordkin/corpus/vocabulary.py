"""Which words get a vector, and in what order."""

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Key
from wordkin.corpus.lexicon import Entries
from wordkin.errors import CorpusError, EmptyCorpusError, warn

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = range(3)
TrimRule = Callable[[Key, int, int], int | None]
Tally = Callable[[int], Iterable[Entries]]  # gives the words that occur at least so often


class Vocabulary(NamedTuple):
    words: list[Key]
    counts: NDArray[np.int64]
    min_count: int  # the one in effect, which a cap on the size may have raised


def _is_wanted(word: Key, count: int, min_count: int, rule: TrimRule) -> bool:
    verdict = rule(word, count, min_count)
    return verdict == RULE_KEEP or (verdict != RULE_DISCARD and count >= min_count)


def _gather(entries: Iterable[Entries], wanted: Callable[[Key, int], bool] | None) -> Entries:
    """The batches as one. `wanted` chooses among them by word and count; None keeps all."""
    words: list[Key] = []
    ids, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for part in entries:
        mask = np.ones(len(part.words), bool)
        if wanted is not None:
            mask[:] = list(map(wanted, part.words, part.counts.tolist()))
        ids.append(part.ids[mask])
        counts.append(part.counts[mask])
        words += itertools.compress(part.words, mask.tolist())
    return Entries(np.concatenate(ids), words, np.concatenate(counts))


def _min_count_for(size: int, entries: Iterable[Entries]) -> int:
    """The lowest `min_count` that leaves at most `size` words."""
    top = np.zeros(0, np.int64)  # the `size + 1` highest counts, the lowest first
    for part in entries:
        top = np.sort(np.append(top, part.counts), kind="stable")[-size - 1 :]
    return int(top[0]) + 1 if len(top) > size else 0


def choose_words(
    entries: Tally,
    settings: Settings,
    trim_rule: TrimRule | None = None,
    stopwords: Collection[Key] = (),
    known: Collection[Key] = (),
) -> Vocabulary:
    """The most frequent word comes first and, as in gensim, the last seen among equals.

    Words that are `known` already are left out, but count toward a cap on the size.
    """

    def is_candidate(word: Key, count: int) -> bool:
        return word not in stopwords and word not in known

    caps = [cap for cap in (settings.max_final_vocab, settings.max_vocab_size) if cap]
    cap = min(caps, default=None)
    min_count = int(settings.min_count)
    if cap is not None:
        candidates = (_gather([part], is_candidate) for part in entries(min_count))
        min_count = max(min_count, _min_count_for(max(cap - len(known), 0), candidates))
        if min_count > settings.min_count and cap != settings.max_final_vocab:
            warn(f"max_vocab_size={cap} raised min_count to {min_count}")

    def wanted(word: Key, count: int) -> bool:
        if not is_candidate(word, count):
            return False
        return trim_rule is None or _is_wanted(word, count, min_count, trim_rule)

    if trim_rule:  # it sees every word, since it may keep a rare one
        ids, words, counts = _gather(entries(0), wanted)
    elif stopwords or known:
        ids, words, counts = _gather(entries(min_count), wanted)
    else:
        ids, words, counts = _gather(entries(min_count), wanted=None)
    order = np.lexsort((-ids, -counts)) if settings.sorted_vocab else np.argsort(ids)
    return Vocabulary([words[i] for i in order.tolist()], counts[order], min_count)


def counts_of(row_of: Mapping[Key, int], entries: Iterable[Entries]) -> NDArray[np.int64]:
    """How often each word of an existing vocabulary occurs."""
    totals = np.zeros(len(row_of) + 1, np.int64)  # the last takes all other words
    for _, words, counts in entries:
        totals[[row_of.get(word, -1) for word in words]] = counts
    return totals[:-1]


def check_trainable(vocabulary: Vocabulary, corpus_words: int) -> None:
    if not corpus_words:
        raise EmptyCorpusError("the corpus is empty: it holds no words")
    advice = "lower min_count= or give more text"
    if not vocabulary.words:
        raise EmptyCorpusError(
            f"none of the corpus's {corpus_words:,} words is left at "
            f"min_count={vocabulary.min_count}: {advice}"
        )
    if len(vocabulary.words) == 1:
        raise CorpusError(
            f"the vocabulary has only one word, {vocabulary.words[0]!r:.60}, at "
            f"min_count={vocabulary.min_count}, and word2vec needs two: {advice}"
        )
