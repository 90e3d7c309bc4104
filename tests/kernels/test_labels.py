import numpy as np
import pytest
import reference

from wordkin.core.settings import Settings
from wordkin.corpus.features import Scanner, feature_rules, features_of
from wordkin.corpus.pipeline import TextPipeline
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.targets import TILE
from wordkin.layers.architecture import Architecture
from wordkin.layers.bags import Bags
from wordkin.layers.huffman import Tree
from wordkin.layers.ngrams import NGrams
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.models.classifier.scheme import EncodedTexts, TextBags
from wordkin.training.backends.base import Chunk, Task
from wordkin.training.backends.cpu import CpuBackend


def bags_of(lists):
    return Bags.of_sizes(list(map(len, lists)), np.concatenate(lists).astype(np.int32))


@pytest.mark.parametrize("labels", [2, 7, 16, 29])
@pytest.mark.parametrize("rule", ["frequency", "flat"])
@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
def test_the_step_equals_the_reference(loss, rule, labels):
    rng, counts, is_hs = np.random.default_rng(labels), np.arange(labels, 0, -1), loss == "hs"
    texts = [rng.integers(0, 30, 1 + n % 9) for n in range(40)]
    own = [rng.permutation(labels)[: 1 + n % 2] for n in range(40)]
    row_paces, divisors = rng.random(30, np.float32), np.array(list(map(len, texts)), np.float32)
    paces = [row_paces[rows] / len(rows) for rows in texts]
    weights = rng.random(40, np.float32)
    corpus = EncodedTexts(
        texts=TextBags(*bags_of(texts)),
        trained=np.arange(40, dtype=np.int32),
        weights=weights,
        row_paces=row_paces,
        divisors=divisors,
        labels=bags_of(own),
        label_numbers=np.arange(40, dtype=np.int32),
        loss=loss,
        words=9,
    )
    output = OutputLayer.zeros(
        range(labels), 15, not is_hs, Tree.from_counts(counts) if is_hs else None
    )
    output.matrix[:] = rng.normal(0, 0.5, output.matrix.shape)
    layer = InputLayer(rng.normal(0, 1, (30, 15)).astype(np.float32), np.ones(1, np.float32))
    inputs, outputs = layer.matrix.astype(float), output.matrix.astype(float)
    settings = Settings(15, hs=is_hs, negative=0 if is_hs else 5, sample=0, rate_rule=rule)
    task, model = Task(settings, Architecture("", True, True), 2), Weights(layer, output, counts)
    backend, chunk = (
        CpuBackend(corpus.new_scheme(task, model), model),
        Chunk(0, 40, 0.3, 0.1, seed=5),
    )

    order, _, decisions, starts = backend.scheme.choose(chunk)
    assert sorted(order) == list(range(40)) != order.tolist()
    rates, total = np.linspace(0.3, 0.1, 40, endpoint=False) * weights[order], 0.0
    for e, text in enumerate(order):
        h = inputs[texts[text]].mean(axis=0, keepdims=True)
        y, moved = np.isin(np.arange(labels), own[text]), h.copy()
        if loss == "softmax":
            if rule == "flat":
                (drawn,) = decisions[starts[e] : starts[e + 1]]
                assert drawn in own[text]
                y = np.arange(labels) == drawn
            p = np.exp(outputs @ h[0]) / np.exp(outputs @ h[0]).sum()
            g, total = rates[e] * (y / y.sum() - p), total - np.log(p[y]).mean()
            moved += g @ outputs
            outputs += np.outer(g, h)
        else:
            listed = decisions[starts[e] : starts[e + 1]]
            chosen = [None if each == PADDING else (each >> 1, 1 - (each & 1)) for each in listed]
            if loss == "ova":
                chosen = list(enumerate(y.astype(int)))
            elif loss == "ns":
                assert chosen[0] in [(label, 1) for label in own[text]]
            else:
                paths = [output.tree.paths().of(label) for label in own[text]]
                assert [*filter(None, chosen)] in [[*zip(n, 1 - c, strict=True)] for n, c in paths]
            groups = [[*filter(None, chosen[at : at + TILE])] for at in range(0, len(chosen), TILE)]
            how = rates[e], False, True, (np.ones(1), np.ones(labels))
            total += reference.update(moved, outputs, [0], groups, *how)
        np.add.at(inputs, texts[text], paces[text][:, None] * (moved - h))

    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(model)
    np.testing.assert_allclose(layer.matrix, inputs, atol=2e-4)
    np.testing.assert_allclose(output.matrix, outputs, atol=2e-4)
    assert outcome.loss == pytest.approx(total, rel=1e-3)


@pytest.mark.parametrize(("min_n", "max_n"), [(0, 0), (1, 2), (3, 6)])
def test_features_are_fasttexts(min_n, max_n):
    ngrams, words = NGrams(min_n, max_n, 1009), ["</s>", "oak", "森林"]
    texts = ["oak é中😀x __label__a 森林\0b", "", "a\u00a0b\nelm"]
    rules = feature_rules([word.encode() for word in words], ngrams.lengths, 3, 1009)
    starts, codes, is_known = features_of(Scanner(TextPipeline(), "__label__").scan(texts), rules)
    tokens = [["oak", "é中😀x", "森林", "b", "</s>"], ["</s>"], ["a\u00a0b", "elm", "</s>"]]
    for line, found in zip(tokens, np.split(codes, starts[1:-1]), strict=True):
        expected = []
        for word in line:
            expected += [words.index(word)] if word in words else [*~ngrams.buckets_of([word]).rows]
        hashes = [fnv(word) for word in line]
        for first, digest in enumerate(hashes):
            for later in hashes[first + 1 : first + 3]:
                digest = (digest * 116049371 + later) % 2**64
                expected.append(~(digest % 1009))
        assert found.tolist() == expected
    assert is_known.tolist() == [True, False, max_n > 0]


def fnv(word):
    """With its sign extended to 64 bits."""
    digest = 2166136261
    for byte in word.encode():
        digest = (digest ^ (byte - 256 * (byte > 127))) * 16777619 % 2**32
    return (digest - 2**32 * (digest >= 2**31)) % 2**64
