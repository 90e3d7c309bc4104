import random
from collections import Counter

import numpy as np
import pytest

from wordkin import TextClassifier
from wordkin.errors import TrainingError
from wordkin.models.classifier import rehearsal
from wordkin.sources.paired import paired


def planted(labels, each, seed=0):
    """Two words of a text mark its label, and six are common to all."""
    draw, y = random.Random(seed), [label for label in labels for _ in range(each)]
    own = [[f"w{label}_{draw.randrange(5)}" for _ in range(2)] for label in y]
    return [" ".join(words + [f"c{draw.randrange(50)}" for _ in range(6)]) for words in own], y


def trained(labels, each):
    return TextClassifier(holdout=0, vector_size=16).fit(*planted(labels, each))


def test_many_new_labels_leave_the_old_ones():
    classifier = trained(range(4), 100).partial_fit(*planted(range(4, 204), 20))
    assert classifier.score(*planted(range(4), 50, seed=1)) > 0.95
    assert classifier.score(*planted(range(4, 204), 2, seed=1)) > 0.95


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({0: 100, 1: 100}, dict.fromkeys(range(2, 300), 3)),
        (dict.fromkeys(range(200), 3), dict.fromkeys(range(200, 400), 3)),
        ({0: 500, 1: 500, 2: 30}, {0: 500, 1: 500}),
        ({0: 100, 1: 100}, dict.fromkeys(range(200), 5)),
    ],
)
def test_texts_can_be_one_sided_though_no_label_stands_out(old, new):
    def texts(sizes):
        labels = list(Counter(sizes).elements())
        return [f"w{label}" for label in labels], labels

    model = TextClassifier(holdout=0, vector_size=16).fit(*texts(old)).model_
    assert rehearsal.is_one_sided(model, paired(*texts(new)))


def test_random_batches_are_not_one_sided():
    model, draw = trained(range(40), 30).model_, random.Random(0)
    for size in [1, 5, 30, 200, 5000] * 10:
        labels = draw.choices(range(40), k=size)
        assert not rehearsal.is_one_sided(model, paired(["text"] * size, labels))


def test_a_run_that_loses_the_old_labels_is_refused():
    classifier, (texts, labels) = trained(range(4), 100), planted(range(4), 1000)
    before = classifier.predict_proba(texts)
    with pytest.raises(TrainingError, match="would lose the old labels"):
        classifier.partial_fit(texts, [label + 4 for label in labels])
    assert np.array_equal(classifier.predict_proba(texts), before)


def test_labels_that_the_texts_have_may_change_their_meaning():
    texts, labels = planted(range(4), 100)
    turned = [(label + 1) % 4 for label in labels]
    assert trained(range(4), 100).partial_fit(texts, turned).score(texts, turned) > 0.95
