from collections import Counter

import numpy as np
import pytest
import reference
from helpers import ALL_MODELS, cpu_backend, name_of, paces_of, small

from wordkin import Doc2Vec, TaggedDocument
from wordkin.kernels.architectures import MAX_BATCH
from wordkin.sources.source import as_source
from wordkin.training.backends.base import Chunk, Task

RATES = 0.025, 0.01
TAGS = [[0], [1, "a"], ["a"], [2, "a", *range(3, 3 + MAX_BATCH)], [1]]
LENGTHS = 9, 1, 2, 14, 70


def prepare(vocabulary, dm, **options):
    """A model with random weights, its back end, and each document's rows of words and of tags."""
    rng = np.random.default_rng(0)
    texts = [rng.integers(0, vocabulary, length).tolist() for length in LENGTHS]
    model = small(kind=Doc2Vec, dm=dm, shrink_windows=False, **options)
    with model.read_corpus(as_source(list(map(TaggedDocument, texts, TAGS)))) as read:
        model.learn_words(read, model.new_run())
        corpus = model.encode(read)
        ids = np.array(corpus.ids)
    weights = model.get_weights()
    for matrix in weights.input.matrix, weights.output.matrix:
        matrix[:] = rng.normal(0, 0.3, matrix.shape)
    task = Task(model.settings, model.get_architecture(), max(LENGTHS), 0, corpus.documents)
    words = [[model.wv.key_to_index[word] for word in text] for text in texts]
    tags = [[len(model.wv) + model.dv.key_to_index[tag] for tag in own] for own in TAGS]
    return model, task, cpu_backend(task, weights, ids), words, tags


def examples_of(words, tags, reach, pools, batch):
    """Each word with the input rows that predict it together."""
    for text, own in zip(words, tags, strict=True):
        for at, target in enumerate(text):
            context = text[max(at - reach, 0) : at] + text[at + 1 :][:reach]
            if pools:
                yield target, context + own
                continue
            for rows in context, own:
                yield from ((target, rows[n : n + batch]) for n in range(0, len(rows), batch))


@pytest.mark.parametrize("vocabulary", [4, 200])
@pytest.mark.parametrize("objective", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize(
    "options",
    [{}, {"window": 0}, {"dbow_words": 1, "dm_mean": 0}, {"dbow_words": 1, "batching": "pair"}],
    ids=str,
)
def test_training_equals_the_reference(options, objective, vocabulary):
    given = {"hs": objective["hs"], "negative": objective["negative"]} | options
    model, task, backend, words, tags = prepare(vocabulary, 1 - objective["sg"], **given)
    weights, settings = model.get_weights(), model.settings
    inputs, outputs = weights.input.matrix.astype(float), weights.output.matrix.astype(float)
    chunk, paces = Chunk(0, sum(LENGTHS) + len(LENGTHS), *RATES, 7), paces_of(task, weights)
    if task.in_blocks:
        loss = reference.train_blocks(inputs, outputs, backend, chunk, settings.negative, paces)
    else:
        batch, loss = 1 if settings.batching == "pair" else MAX_BATCH, 0
        examples = list(examples_of(words, tags, task.reach, model.dm, batch))
        decisions, starts = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
        for e, rate in enumerate(np.linspace(*RATES, len(examples), endpoint=False)):
            target, rows = examples[e]
            steps = reference.steps_for(target, decisions[starts[e] :], weights, settings)
            how = steps, rate, settings.sg, settings.cbow_mean, paces
            loss += reference.update(inputs, outputs, rows, *how)

    assert np.abs(inputs - weights.input.matrix)[len(model.wv) :].max(axis=1).min() > 1e-4
    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(weights)
    np.testing.assert_allclose(weights.input.matrix, inputs, atol=2e-4)
    np.testing.assert_allclose(weights.output.matrix, outputs, atol=2e-4)
    assert outcome.loss == pytest.approx(loss, rel=1e-3)


@pytest.mark.parametrize("length", [1, 7, 1000])
@pytest.mark.parametrize("dbow_words", [0, 1])
def test_blocks_hold_each_pair_once_wherever_chunks_are_cut(dbow_words, length):
    _, task, backend, words, tags = prepare(30, 0, dbow_words=dbow_words)
    found, end = Counter(), sum(LENGTHS) + len(LENGTHS)
    for start in range(0, end, length):
        chunk = Chunk(start, min(start + length, end), *RATES, 7)
        rows, examples, _ = backend.scheme.examples(chunk)
        for block in backend.scheme.choose(chunk, rows, examples)[0]:
            for centre, context in reference.windows_in(block, rows):
                found.update((centre, target) for target in context)
    pairs = examples_of(words, tags, task.reach, False, 1)
    assert found == Counter((row, target) for target, (row,) in pairs)


@pytest.mark.parametrize("dimension", [5, 16, 17])
@pytest.mark.parametrize("options", [{"dm": 0}, {"dm": 1}, {"dm": 1, "dm_mean": 0}], ids=str)
def test_inference_equals_the_reference(options, dimension):
    model, task, _, words, _ = prepare(30, hs=1, negative=0, vector_size=dimension, **options)
    weights, text, epochs = model.get_weights(), words[3], 3
    inputs = np.vstack([model.wv.vectors, np.zeros(dimension)])
    outputs = weights.output.matrix.astype(float)
    paces = (np.arange(len(inputs)) == len(model.wv)) * 1.0, np.zeros(len(outputs))
    examples = list(examples_of([text], [[len(model.wv)]], task.reach, True, 1)) * epochs
    owed = np.zeros(dimension)
    for e, rate in enumerate(np.linspace(*RATES, len(examples), endpoint=False)):
        target, rows = examples[e]
        steps, seen = reference.steps_for(target, None, weights, model.settings), inputs[-1].copy()
        reference.update(inputs, outputs, rows, steps, rate, 0, model.cbow_mean, paces)
        inputs[-1], owed = seen + owed, inputs[-1] - seen  # each error comes one step late
    inputs[-1] += owed
    found = model.infer_vector([model.wv.index_to_key[row] for row in text], *RATES, epochs)
    assert np.abs(found).max() > 0.005
    np.testing.assert_allclose(found, inputs[-1], atol=1e-4)
