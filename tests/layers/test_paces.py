import numpy as np
import pytest
from helpers import FOUR_MODELS, assert_same_model, name_of, paces_of, small, task_of

from wordkin import Word2Vec
from wordkin.layers.paces import Curve

USES = np.array([0, 10, 625, 10_000, 10**9])


def test_a_pace_falls_with_the_uses_within_its_bounds():
    assert Curve(10_000, 0.25, 3).paces(USES, 1) == pytest.approx([3, 3, 2, 1, 0.5])
    assert Curve(20_000, 0.25, 3).paces(USES, 2) == pytest.approx([3, 3, 2, 1, 0.5])


def test_paces_fade_as_runs_grow_longer():
    rare, busy = np.transpose([Curve(100, 0.5, 4).paces(USES[[0, -1]], n) for n in (3, 5, 7, 10)])
    assert (np.diff(rare) < 0).all()
    assert (np.diff(busy) > 0).all()
    assert Curve(100, 0.5, 4).paces(USES, 50).tolist() == [1] * 5


@pytest.mark.parametrize("model", FOUR_MODELS[:3], ids=name_of)
def test_rare_words_go_faster_unless_the_rule_is_flat_or_the_update_the_textbooks(model):
    def input_paces(**settings):
        built = small(epochs=3, **model, **settings)
        built.build_vocab_from_freq({"the": 10**6, "oak": 5})
        return paces_of(task_of(built.settings, 9), built.get_weights())[0].tolist()

    assert input_paces()[0] < 1 < input_paces()[1]
    assert input_paces(rate_rule="flat") == input_paces(batching="pair") == [1, 1]


def test_earlier_epochs_count_toward_the_fading(topics):
    first, second = (small(topics, epochs=9, rate_rule="flat") for _ in range(2))
    second.rate_rule = "frequency"
    second.loss_history.clear()
    for model in (first, second):
        model.train(topics, epochs=1)
    np.testing.assert_array_equal(first.wv.vectors, second.wv.vectors)


def test_the_rule_is_saved_and_has_a_flag(wordkin, topics, topics_file):
    flags = "--dim 16 --sample 0 --workers 1 --epochs 5 --rate-rule flat"
    assert wordkin(f"train {topics_file} -o first {flags}")[0] == 0
    assert_same_model(Word2Vec.load("first"), small(topics, rate_rule="flat"))
    assert not np.array_equal(Word2Vec.load("first").wv.vectors, small(topics).wv.vectors)
    assert wordkin(f"train {topics_file} -o second --continue first")[0] == 0
    assert Word2Vec.load("second").rate_rule == "flat"
