import json
from unittest import mock

import numpy as np
import pytest
from helpers import ALL_MODELS, cpu_backend, name_of, small, task_of

from wordkin.errors import WordkinError
from wordkin.kernels.objectives import PADDING
from wordkin.models.explanation import explain
from wordkin.training.backends import word_schemes
from wordkin.training.backends.base import Chunk

HS = {"hs": 1, "negative": 0}


def random_model(words=200, **settings):
    """Word "w7" has row 7. Random weights tell faults apart better than trained ones."""
    model = small(shrink_windows=False, rate_rule="flat", **settings)
    model.build_vocab_from_freq(
        {f"w{row}": 10_000 // (row + 1) + words - row for row in range(words)}
    )
    rng = np.random.default_rng(0)
    for matrix in (model.wv.vectors, model.get_output_layer().matrix):
        matrix[:] = rng.normal(0, 0.5, matrix.shape)
    return model


def assert_agrees_with_the_kernel(model, context=(3, 40, 3, 9), target=17, rate=0.1):
    weights, names = model.get_weights(), model.wv.index_to_key
    inputs, outputs = weights.input.matrix.copy(), weights.output.matrix.copy()
    ids = np.array([target, *context, -1], np.int32)
    with mock.patch.object(word_schemes, "ByBlocks", word_schemes.ByWindows):  # this window alone
        backend = cpu_backend(task_of(model.settings, len(ids) - 1), weights, ids)
    chunk, noise = Chunk(0, 1, rate, rate, seed=5), None  # its one centre is the target
    if model.negative:
        decisions, starts = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
        rows = [each >> 1 for each in decisions[: starts[1]] if each != PADDING]
        noise = [names[row] for row in rows if row < len(names) and row != target]
    question = [names[row] for row in context], names[target]
    result = explain(model, *question, alpha=rate, noise=noise)
    np.testing.assert_array_equal(model.wv.vectors, inputs)
    np.testing.assert_array_equal(weights.output.matrix, outputs)
    assert json.loads(json.dumps(result)) == result

    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(weights)
    assert np.abs(weights.input.matrix - inputs).max() > 0.005
    for each in result["input_changes"]:
        inputs[names.index(each["word"])] += each["change"]
    products = []
    for prediction in result["predictions"]:
        for objective in {"hs", "neg"} & prediction.keys():
            products.append(prediction[objective]["product"])
            for each in prediction[objective]["decisions"]:
                first_node = len(weights.output.word_rows)
                row = first_node + each["node"] if objective == "hs" else names.index(each["word"])
                outputs[row] += each["g"] * np.array(prediction["h"])
    np.testing.assert_allclose(weights.input.matrix, inputs, atol=1e-4)
    np.testing.assert_allclose(weights.output.matrix, outputs, atol=1e-4)
    assert len(result["predictions"]) == outcome.predictions
    assert result["loss"] == pytest.approx(outcome.loss, rel=1e-3)
    assert -np.log(products).sum() == pytest.approx(outcome.loss, rel=1e-3)
    (again,) = backend.train(iter([chunk]), 60)
    assert result["loss_after"] == pytest.approx(again.loss, rel=1e-3)


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_probabilities_and_the_step_agree_with_the_kernel(model):
    assert_agrees_with_the_kernel(random_model(**model))


@pytest.mark.parametrize("sg", [0, 1])
def test_repeated_noise_words_and_locked_rows_agree_with_the_kernel(sg):
    model = random_model(3, sg=sg)
    model.wv.vectors_lockf = np.array([0, 0.5, 1], np.float32)
    assert_agrees_with_the_kernel(model, context=(0, 1, 2), target=2)


def test_cbow_by_sum_agrees_with_the_kernel():
    assert_agrees_with_the_kernel(random_model(cbow_mean=0, **HS), rate=0.02)


def test_noise_follows_the_seed_and_the_distribution_and_is_never_the_target():
    model = small(negative=3000, ns_exponent=0.5)
    model.build_vocab_from_freq({"a": 900, "b": 400, "c": 100})

    def drawn(seed):
        (prediction,) = explain(model, ["a"], "b", seed=seed)["predictions"]
        return [each["word"] for each in prediction["neg"]["decisions"]]

    words = drawn(1)
    assert words == drawn(1) != drawn(2)
    assert (words[0], words.count("b")) == ("b", 1)
    assert [words.count("a"), words.count("c")] == pytest.approx([1500, 500], abs=90)


@pytest.mark.parametrize(
    ("context", "target", "options", "message"),
    [
        (["w1", "elm"], "w2", {}, "'elm' not present"),
        (["w1"], 2, {}, "2 not present"),
        ([], "w2", {}, "context is empty"),
        ("w1 w3", "w2", {}, "is a string"),
        (["w1"], ["w2"], {}, "not one word"),
        (["w1"], "w2", {"alpha": float("nan")}, "alpha must be"),
        (["w1"], "w2", {"noise": ["w3"]}, "no negative sampling"),
    ],
)
def test_mistakes_are_named(context, target, options, message):
    with pytest.raises(WordkinError, match=message):
        explain(random_model(5, **HS), context, target, **options)


def chance(model, context, target):
    return np.prod(
        [each["hs"]["product"] for each in explain(model, context, target)["predictions"]]
    )


@pytest.mark.parametrize(("sg", "context"), [(0, ["w1", "w5", "w6"]), (1, ["w5"])])
def test_predicted_words_have_the_products_of_their_paths(sg, context):
    model = random_model(12, sg=sg, **HS)
    words, chances = zip(*model.predict_output_word(context, topn=12), strict=True)
    assert chances == pytest.approx([chance(model, context, word) for word in words], rel=1e-5)
    assert list(chances) == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1)


@pytest.mark.parametrize("negative", [0, 5])
@pytest.mark.parametrize("sg", [0, 1])
def test_a_score_is_the_log_of_the_products_over_all_windows(sg, negative):
    model = random_model(12, sg=sg, hs=1, negative=negative, window=2)
    a, b, c, d = "w0", "w7", "w11", "w3"
    windows = ([b, c], a), ([a, c, d], b), ([a, b, d], c), ([b, c], d)
    expected = sum(np.log(chance(model, *window)) for window in windows)
    scores = model.score([[a, b, "unknown", c, d], [a], []])
    assert scores == pytest.approx([expected, 0, 0], rel=1e-5)


@pytest.mark.parametrize("sg", [0, 1])
def test_a_trained_tree_predicts_and_prefers_its_topics(sg, topics):
    model = small(topics, sg=sg, **HS)
    assert {word[0] for word, _ in model.predict_output_word(["2_1", "2_2"], topn=8)} == {"2"}
    kept, mixed = model.score([["1_1", "1_2", "1_3"], ["1_1", "2_2", "3_3"]])
    assert kept > mixed + 1
    name = "skip-gram" if sg else "CBOW"
    assert repr(model).startswith(f"Word2Vec<{name}, hs, vocab=40, vector_size=16")
