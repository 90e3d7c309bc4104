import random

import pytest

from wordkin import TextClassifier


def noise(count):
    draw = random.Random(0)
    texts = [" ".join(f"w{draw.randrange(2000)}" for _ in range(8)) for _ in range(count)]
    return texts, [draw.choice("abcd") for _ in texts]


@pytest.mark.parametrize("copy", [str, str.upper, lambda text: text.replace(" ", " \n ")])
def test_copies_of_a_text_are_held_out_together(copy):
    texts, labels = noise(300)
    scores = TextClassifier(verbose=0).fit(texts + list(map(copy, texts)), labels * 2).holdout_
    assert scores.texts == 60
    assert scores.precision < 0.5


def test_many_copies_of_a_few_texts_get_no_scores():
    texts, labels = noise(30)
    assert TextClassifier().fit([text.split() for text in texts] * 20, labels * 20).holdout_ is None
