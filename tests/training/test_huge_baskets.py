"""In a huge basket, each item meets a bounded random sample of the others."""

import numpy as np

from wordkin import Word2Vec
from wordkin.core.settings import BASKET_REACH, Settings
from wordkin.sources.source import as_source


def test_the_reach_does_not_grow_with_the_basket():
    reaches = [Settings(window="all").reach(length) for length in (9, 10_000, 10**6)]
    assert reaches == [8, BASKET_REACH, BASKET_REACH]


def test_only_a_huge_basket_is_shuffled():
    baskets = [[3, 1, 2], list(range(3000)), list(range(BASKET_REACH + 1))]
    model = Word2Vec(window="all", min_count=1, vector_size=16)
    model.build_vocab(baskets)
    with model.read_corpus(as_source(baskets)) as corpus:
        keys = np.array([*model.wv.index_to_key, -1])[model.encode(corpus).ids]
    first, huge, last, _ = (part[:-1] for part in np.split(keys, np.flatnonzero(keys < 0) + 1))
    assert [first.tolist(), sorted(huge), last.tolist()] == baskets
    assert abs(np.corrcoef(huge, baskets[1])[0, 1]) < 0.1
