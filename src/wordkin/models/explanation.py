"""One training example, taken apart into its logistic decisions. docs/maths.md derives them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Doubles, Key
from wordkin.errors import SettingsError, warn
from wordkin.layers.architecture import Architecture
from wordkin.layers.prediction import log_decisions
from wordkin.layers.sampling import noise_probabilities
from wordkin.models import Doc2Vec, Word2Vec
from wordkin.models.texts import known_rows
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors
from wordkin.vectors.store import UnknownKeyError, refuse_string


class _Outputs(NamedTuple):
    """One objective's decisions: what each is about, its row of the output matrix, and its bit."""

    names: list[dict[str, Any]]
    rows: NDArray[np.integer]
    bits: NDArray[np.int32]


class _StepValues(NamedTuple):
    """The numbers of one step, named as in docs/maths.md. Each array has a row for each input."""

    h: Doubles
    logits: Doubles
    sigmoids: Doubles
    g: NDArray[np.floating]
    errors: Doubles
    logits_after: Doubles
    changes: dict[int, Doubles]  # of each context word's vector, by its row


def _take_step(
    model: Word2Vec,
    context: list[int],
    outputs: NDArray[np.integer],
    bits: NDArray[np.int32],
    alpha: float,
) -> _StepValues:
    """`context` lists rows of the input matrix, and `outputs` each decision's output row."""
    # Work on copies of the distinct rows, so that a row used twice is moved twice.
    words, word_of = np.unique(context, return_inverse=True)
    rows, row_of = np.unique(outputs, return_inverse=True)
    v = model.wv.peek_vectors()[words].astype(np.float64)
    u = model.get_output_layer().matrix[rows].astype(np.float64)
    sizes, coupling = _coupling(model.wv, words)
    one_hot = np.eye(len(words))[word_of]
    gather, scatter = _architecture(one_hot, sizes, model.get_architecture())

    h = gather @ v
    logits = h @ u[row_of].T
    sigmoids = np.exp(log_decisions(logits, np.zeros_like(bits)))
    g = alpha * (1 - bits - sigmoids)
    errors = np.empty_like(h)
    moved = u[row_of]
    for i in range(len(h)):  # input by input, as kernels/logistic.py goes
        errors[i] = g[i] @ moved
        moved += np.outer(g[i], h[i])
    np.add.at(u, row_of, moved - u[row_of])
    changes = coupling @ scatter.T @ errors
    logits_after = gather @ (v + changes) @ u[row_of].T
    changes_by_row = {row: changes[at] for row, at in zip(context, word_of, strict=True)}
    return _StepValues(h, logits, sigmoids, g, errors, logits_after, changes_by_row)


def explain(
    model: Word2Vec,
    context: Iterable[Key],
    target: Key,
    *,
    alpha: float | None = None,
    noise: Iterable[Key] | None = None,
    seed: int = 1,
) -> dict[str, Any]:
    """How `context` predicts `target`, and the step that training would take, on copies.

    The rate `alpha` is by default the model's first. The `noise` words are drawn by `seed` unless
    they are given. The result is plain JSON data, which docs/maths.md describes.
    """
    model.wv.check_trained()
    if isinstance(model, Doc2Vec):
        warn("this is the step on words alone: in a model of documents, their tags are inputs too")
    alpha = model.alpha if alpha is None else alpha
    settings = replace(model.settings, alpha=alpha, seed=seed)
    keys = model.wv.index_to_key
    architecture = model.get_architecture()
    sources = _rows_of(model, context)
    (centre,) = _rows_of(model, [target])
    if not sources:
        raise SettingsError("the context is empty: give at least one word")
    objectives = _choose_outputs(model, centre, noise, settings)
    rows = np.concatenate([outputs.rows for outputs in objectives.values()])
    bits = np.concatenate([outputs.bits for outputs in objectives.values()])
    step = _take_step(model, sources, rows, bits, settings.alpha)

    before = log_decisions(step.logits, bits)
    after = log_decisions(step.logits_after, bits)
    columns = {
        "label": np.broadcast_to(1 - bits, step.g.shape),
        "logit": step.logits,
        "sigmoid": step.sigmoids,
        "probability": np.exp(before),
        "g": step.g,
        "probability_after": np.exp(after),
    }
    context_keys = [keys[row] for row in sources]
    predictions = [
        {
            "context": context_keys if architecture.pools else [context_keys[i]],
            "h": step.h[i].tolist(),
            **_by_objective(objectives, {name: each[i] for name, each in columns.items()}),
            "error": step.errors[i].tolist(),
        }
        for i in range(len(step.h))
    ]
    return {
        "architecture": architecture.name,
        "context": context_keys,
        "target": keys[centre],
        "alpha": settings.alpha,
        "predictions": predictions,
        "input_changes": [
            {"word": keys[row], "change": change.tolist()} for row, change in step.changes.items()
        ],
        "loss": -float(before.sum()),
        "loss_after": -float(after.sum()),
    }


def _rows_of(model: Word2Vec, words: Iterable[Key]) -> list[int]:
    refuse_string(words)
    rows = []
    for word in words:
        if isinstance(word, Sequence) and not isinstance(word, str):
            raise SettingsError(f"{word!r:.60} is not one word")
        found = known_rows(model.wv, [word])
        if not found:
            raise UnknownKeyError(word)
        rows += found
    return rows


def _coupling(wv: KeyedVectors, words: Counts) -> tuple[Doubles, Doubles]:
    """How many rows each word stands for, and how far word i moves if word j's rows move by 1."""
    wv.follow_keys()
    locks = np.diag(np.broadcast_to(wv.vectors_lockf, len(wv))[words]).astype(np.float64)
    if not isinstance(wv, FastTextKeyedVectors):
        return np.ones(len(words)), locks
    bags = wv.subwords.ngrams.buckets_of([wv.index_to_key[row] for row in words])
    buckets, columns = np.unique(bags.rows, return_inverse=True)
    times = np.zeros((len(words), len(buckets)))  # how often each word has each bucket
    np.add.at(times, (np.repeat(np.arange(len(words)), bags.sizes), columns), 1)
    shared = times * np.broadcast_to(wv.vectors_ngrams_lockf, wv.bucket)[buckets] @ times.T
    sizes = times.sum(axis=1) + 1  # its n-grams, and its own row
    return sizes, (locks + shared) / sizes[:, None]


def _architecture(
    context: Doubles, sizes: Doubles, architecture: Architecture
) -> tuple[Doubles, Doubles]:
    """From the context's one-hot rows: each word's share in each input, and in its error."""
    if not architecture.pools:
        return context, context
    times = context.sum(axis=0, keepdims=True)
    rows = times * sizes
    if architecture.averages:
        return rows / rows.sum(), times
    return rows, times / rows.sum()


def _choose_outputs(
    model: Word2Vec, target: int, noise: Iterable[Key] | None, settings: Settings
) -> dict[str, _Outputs]:
    layer = model.get_output_layer()
    objectives = {}
    if layer.tree is not None:
        nodes, code = layer.tree.paths().of(target)
        steps = zip(nodes.tolist(), code.tolist(), strict=True)
        names = [{"node": node, "bit": bit} for node, bit in steps]
        objectives["hs"] = _Outputs(names, len(layer.word_rows) + nodes, code)
    if layer.has_negative:
        if noise is None:
            chances = noise_probabilities(model.get_counts(), settings.ns_exponent)
            rng = np.random.default_rng(settings.seed)
            drawn = rng.choice(len(chances), settings.negative, p=chances).tolist()
        else:
            drawn = _rows_of(model, noise)
        rows = np.array([target, *(row for row in drawn if row != target)])
        names = [{"word": layer.words[row]} for row in rows]
        objectives["neg"] = _Outputs(names, rows, (rows != target).astype(np.int32))
    elif noise is not None:
        raise SettingsError("this model has no negative sampling, so it takes no noise words")
    return objectives


def _by_objective(
    objectives: dict[str, _Outputs], columns: dict[str, NDArray[Any]]
) -> dict[str, Any]:
    """One input's decisions, which lie side by side in `columns`, under their objectives."""
    figures = zip(*(column.tolist() for column in columns.values()), strict=True)
    result = {}
    for objective, outputs in objectives.items():
        decisions = [
            name | dict(zip(columns, next(figures), strict=True)) for name in outputs.names
        ]
        result[objective] = {
            "decisions": decisions,
            "product": math.prod(each["probability"] for each in decisions),
            "product_after": math.prod(each["probability_after"] for each in decisions),
        }
    return result
