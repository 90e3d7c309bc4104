"""Keys that a script reorders, cuts or renames keep their counts, locks and subword rows."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from helpers import small

from wordkin import FastText, KeyedVectors, WordkinError

ORDERS = {
    "shuffled": np.random.default_rng(0).permutation(40),
    "reversed": np.arange(40)[::-1],
    "cut": np.array([31, 2, 17]),
}


@pytest.fixture(scope="module")
def model(topics):
    model = small(topics, kind=FastText, bucket=1000, min_n=2, max_n=3)
    model.wv.set_titles({word: f"Word {word}" for word in model.wv.index_to_key})
    model.wv.vectors_lockf = np.linspace(0.5, 1, 40, dtype=np.float32)
    return model


@pytest.fixture
def wv(model):
    return pickle.loads(pickle.dumps(model.wv))


def steps(wv, order):
    """What scripts do, in any order. Only some take the last step."""
    keys = [wv.index_to_key[row] for row in order]

    def move_the_rest():
        for name in wv.expandos:
            wv.expandos[name] = wv.expandos[name][order]
        wv.vectors_lockf = wv.vectors_lockf[order]

    return [
        lambda: setattr(wv, "index_to_key", keys),
        lambda: setattr(wv, "key_to_index", {key: row for row, key in enumerate(keys)}),
        lambda: setattr(wv, "vectors", wv.vectors[order]),
        move_the_rest,
    ]


def reorder(wv, order):
    for step in steps(wv, order)[:3]:
        step()


def assert_follows(wv, original, order):
    for word in wv.index_to_key:
        assert wv.get_vecattr(word, "count") == original.get_vecattr(word, "count")
        assert wv.title_of(word) == f"Word {word}"
    np.testing.assert_array_equal(wv.vectors_lockf, original.vectors_lockf[order])
    np.testing.assert_array_equal(wv.vectors_vocab, original.vectors_vocab[order])
    np.testing.assert_array_equal(wv["0_1x"], original["0_1x"])


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
@pytest.mark.parametrize("count", [3, 4])
def test_all_parts_follow_whatever_the_order_of_the_steps(model, order, count):
    for sequence in itertools.permutations(range(count)):
        wv = pickle.loads(pickle.dumps(model.wv))
        actions = steps(wv, order)
        for at in sequence:
            actions[at]()
        assert_follows(wv, model.wv, order)


def test_own_rows_that_the_script_moved_are_not_moved_again(model, wv):
    reorder(wv, order := ORDERS["shuffled"])
    wv.vectors_vocab = wv.vectors_vocab[order]
    assert_follows(wv, model.wv, order)


def test_two_reorderings_and_a_sort_in_place(model, wv):
    reorder(wv, ORDERS["shuffled"])
    reorder(wv, ORDERS["reversed"])
    assert_follows(wv, model.wv, ORDERS["shuffled"][::-1])
    wv.index_to_key.sort()
    wv.vectors = wv.vectors[[wv.key_to_index[word] for word in wv.index_to_key]]
    wv.key_to_index = {word: row for row, word in enumerate(wv.index_to_key)}
    assert_follows(wv, model.wv, [model.wv.key_to_index[word] for word in wv.index_to_key])


def test_a_shallow_copy_is_reordered_alone(model, wv):
    twin = copy.copy(wv)
    reorder(twin, ORDERS["shuffled"])
    assert_follows(twin, model.wv, ORDERS["shuffled"])
    assert_follows(wv, model.wv, np.arange(40))


def test_a_word_that_was_added_before_keeps_its_vector(model, wv):
    wv.add_vectors(["new"], np.ones((1, 16)), extras={"count": [9]})
    reorder(wv, np.arange(41)[:0:-1])
    wv.adjust_vectors()
    np.testing.assert_allclose(wv.vectors, [np.ones(16), *model.wv.vectors[:0:-1]], atol=1e-5)
    assert wv.get_vecattr("new", "count") == 9


def test_renamed_keys_keep_their_rows():
    wv = KeyedVectors(2)
    wv.add_vectors(["0", "1", "2"], np.eye(3, 2), extras={"count": [7, 5, 3]})
    wv.index_to_key, wv.key_to_index = ["1", "2", "3"], {"1": 0, "2": 1, "3": 2}
    assert [wv.get_vecattr(key, "count") for key in "123"] == [7, 5, 3]


def test_counts_that_the_script_gives_afterwards_stand(wv):
    reorder(wv, ORDERS["shuffled"])
    wv.expandos["count"] = np.arange(40)
    assert [wv.get_vecattr(word, "count") for word in wv.index_to_key] == list(range(40))


def test_a_reordering_that_is_half_done_is_not_saved(wv, tmp_path):
    wv.index_to_key.sort()
    for save in wv.save, wv.save_word2vec_format:
        with pytest.raises(WordkinError, match="all three"):
            save(tmp_path / "vectors")


def test_training_goes_on_with_the_right_locks(topics):
    model = small(topics)
    frozen = model.wv.index_to_key[0]
    model.wv.vectors_lockf = np.float32([0] + [1] * 39)
    before, count = model.wv[frozen], model.wv.get_vecattr(frozen, "count")
    reorder(model.wv, ORDERS["shuffled"])
    model.train(topics)
    np.testing.assert_array_equal(model.wv[frozen], before)
    assert model.wv.get_vecattr(frozen, "count") == count
