"""Nightly updates with new items give about the answers of training afresh."""

import numpy as np
import pytest
from helpers import FOUR_MODELS, name_of

from wordkin import FastText, Word2Vec
from wordkin.layers.huffman import Tree
from wordkin.models.grafting import grafted

SETTINGS = {"vector_size": 16, "epochs": 20, "sample": 0, "workers": 1}
SHELVES, NIGHTS = 12, 8


class Shop:
    """A basket holds items of one shelf of ten."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def basket(self, shelf, size=5):
        return [f"{shelf}_{item}" for item in self.rng.permutation(10)[:size]]

    def baskets(self, count, size=5):
        return [self.basket(shelf, size) for shelf in self.rng.integers(SHELVES, size=count)]

    def model(self, kind, objective):
        alpha = 0.025 if objective.get("hs") else 0.05
        return kind(self.baskets(1500), **SETTINGS, **objective, alpha=alpha)


def hits(model, baskets, topn=10):
    answers = model.recommend_batch([basket[:-1] for basket in baskets], topn)
    return np.mean([b[-1] in dict(answer) for b, answer in zip(baskets, answers, strict=True)])


@pytest.mark.parametrize("old_baskets", [15, 0])
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("objective", FOUR_MODELS, ids=name_of)
def test_items_that_are_bought_only_together_do_not_take_over(objective, kind, old_baskets):
    shop, lines = Shop(), [letter * 4 for letter in "abcdefgh"[:NIGHTS]]
    model = shop.model(kind, objective)
    for line in lines:
        model.update(shop.baskets(old_baskets) + [shop.basket(line) for _ in range(20)])
    assert hits(model, shop.baskets(200, size=3)) > 0.95
    assert hits(model, [shop.basket(line, 3) for line in lines * 20]) > 0.7


@pytest.mark.parametrize("objective", FOUR_MODELS, ids=name_of)
def test_a_new_item_is_recommended_with_the_old_ones_that_it_is_bought_with(objective):
    shop = Shop()
    model = shop.model(Word2Vec, objective)
    for shelf in range(NIGHTS):
        mixed = [shop.rng.permutation([*shop.basket(shelf, 4), f"new{shelf}"]) for _ in range(20)]
        model.update(shop.baskets(15) + [basket.tolist() for basket in mixed])
    assert hits(model, shop.baskets(200, size=3)) > 0.95
    asked = [[*shop.basket(shelf, 2), f"new{shelf}"] for shelf in [*range(NIGHTS)] * 10]
    assert hits(model, asked) > 0.7


def test_new_items_do_not_crowd_a_model_of_many_epochs():
    """Each of them has been seen in five baskets, which many epochs learn by heart."""
    shop = Shop()
    model = Word2Vec(shop.baskets(1500), **SETTINGS | {"epochs": 80})
    for night in range(NIGHTS):
        model.update(
            [[*basket, f"new{night}_{n % 20}"] for n, basket in enumerate(shop.baskets(100))]
        )
    assert hits(model, shop.baskets(200, size=3)) > 0.95


def test_an_untrained_model_has_nothing_to_keep():
    shop, model = Shop(), Word2Vec(**SETTINGS)
    model.build_vocab(shop.baskets(20_000))
    assert hits(model.update(shop.baskets(500)), shop.baskets(200, size=3)) > 0.95


@pytest.mark.parametrize("seed", range(20))
def test_grafting_keeps_every_old_decision(seed):
    rng = np.random.default_rng(seed)
    old, new = rng.integers([2, 1], 12).tolist()
    counts = rng.integers(1, 60, old + new)
    before = Tree.from_counts(counts[:old])
    after = grafted(before.grown(counts), counts, old, rng.integers(-1, old + new, 30))
    assert after.is_over(old + new)
    for word in range(old):
        nodes, bits = after.paths().of(word)
        is_old = nodes < old - 1
        np.testing.assert_array_equal((nodes[is_old], bits[is_old]), before.paths().of(word))
        assert bits[~is_old].all()  # the missed steps count on this
