import itertools

import numpy as np
import pytest
from helpers import small

from wordkin import KeyedVectors
from wordkin.errors import SettingsError, WordkinWarning
from wordkin.plots import plot_loss, plot_words


@pytest.fixture(scope="module")
def model(topics):
    return small(topics)


def labels_in(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_a_word_lies_among_its_neighbours_and_no_label_covers_another(model, method):
    figure = plot_words(model, ["0_1", "2_5"], topn=5, method=method)
    near = [word for asked in ("0_1", "2_5") for word, _ in model.wv.most_similar(asked, topn=5)]
    assert sorted(labels_in(figure)) == sorted(["0_1", "2_5", *near])
    figure.canvas.draw()
    texts = figure.axes[0].texts
    for text in texts:
        nearest = min(texts[:2], key=lambda asked: np.hypot(*np.subtract(asked.xy, text.xy)))
        assert nearest.get_text()[0] == text.get_text()[0]
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_lines_to_crowded_labels_pass_the_other_labels():
    vectors = KeyedVectors(3)
    crowd = np.random.default_rng(0).normal(1, 0.05, (14, 3))
    vectors.add_vectors([f"w{n}" for n in range(17)], np.vstack([crowd, np.eye(3)]))
    (axes,) = plot_words(vectors).axes
    axes.figure.canvas.draw()
    assert axes.lines
    for line, text in itertools.product(axes.lines, axes.texts):
        path = line.get_path().transformed(axes.transData)
        assert not path.intersects_bbox(text.get_window_extent().padded(-3), filled=False)


def test_which_words_are_drawn(model):
    assert labels_in(plot_words(model.wv, topn=3)) == model.wv.index_to_key[:3]
    assert labels_in(plot_words(model, ["1_1", "0_1", "1_1"])) == ["1_1", "0_1"]
    assert len(plot_words(model, "0_1", method="tsne").axes[0].collections[0].get_offsets()) == 31


def test_labels_without_room_are_counted():
    vectors = KeyedVectors(2)
    vectors.add_vectors([f"a long word {n}" for n in range(60)], np.ones((60, 2)))
    with pytest.warns(WordkinWarning, match="of 60 words have no room") as caught:
        figure = plot_words(vectors)
    assert str(caught[0].message).startswith(f"{60 - len(labels_in(figure))} of")


def test_the_loss_curve_has_each_epoch(model):
    line, fixed = plot_loss(model).axes[0].lines
    assert fixed.get_ydata().tolist() == model.fixed_sample_losses
    assert line.get_xydata().tolist() == [[n, x] for n, x in enumerate(model.loss_history, 1)]
    with pytest.raises(SettingsError, match="no loss to draw"):
        plot_loss(small())
