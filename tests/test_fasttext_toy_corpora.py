import warnings

import numpy as np
import pytest

from wordkin import fasttext
from wordkin.errors import WordkinError, WordkinWarning
from wordkin.fasttext.training import _chosen_t


@pytest.fixture
def two_lines(tmp_path):
    (tmp_path / "two.txt").write_text("the cat sat\nthe dog ran\n")
    return str(tmp_path / "two.txt")


@pytest.mark.parametrize("kind", ["cbow", "skipgram"])
def test_t_is_raised_for_a_toy_corpus(two_lines, kind):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = fasttext.train_unsupervised(two_lines, minCount=1, model=kind, verbose=0)
    assert model.t == model.own.sample == 0.2
    assert np.isfinite(model.own.fixed_sample_losses).all()
    (message,) = (str(each.message) for each in caught if each.category is WordkinWarning)
    assert "epoch=5, t=0.2 and lr=0.05" in message
    assert "left out" not in message


def test_a_large_corpus_keeps_fasttexts_t():
    assert _chosen_t(np.full(2000, 1000)) == _chosen_t(np.full(50_000, 5)) == 1e-4


def test_a_given_t_stays_and_is_blamed_by_its_name(two_lines):
    with pytest.raises(WordkinError, match=r"^t=1e-06 leaves no word pairs.* with t=0"):
        fasttext.train_unsupervised(two_lines, minCount=1, t=1e-6, verbose=0)


def test_probabilities_that_stay_a_guess_get_a_warning_whose_advice_works(tmp_path):
    path = tmp_path / "four.txt"
    path.write_text(
        "__label__a good fine\n__label__a good nice\n__label__b bad poor\n__label__b bad awful\n"
    )
    with pytest.warns(WordkinWarning, match=r"has learned.* epoch=5.* lr=0\.1"):
        fasttext.train_supervised(str(path), verbose=0)
    model = fasttext.train_supervised(str(path), epoch=50, lr=1, verbose=0)
    assert model.predict("good")[1][0] > 0.9
