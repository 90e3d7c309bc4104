"""Vectors for documents that a model was not trained on."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Floats, Ids, Key
from wordkin.errors import TrainingError, warn
from wordkin.kernels.inferring import InferenceSettings, inference_kernel
from wordkin.kernels.simd import LANES
from wordkin.kernels.windows import BREAK
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.models.state import ModelState
from wordkin.training.backends.base import Task
from wordkin.training.backends.layout import aligned_zeros, padded, padded_width
from wordkin.training.backends.tables import Tables, build_tables

STEPS_AT_ONCE = 200_000  # positions times epochs that a thread takes: some tens of milliseconds
_UNKNOWN = -2


class _InferenceTables(NamedTuple):
    key: Hashable
    counts: Any  # held, so that no other array gets the id that is in the key
    tables: Tables


_KEPT: WeakKeyDictionary[OutputLayer, _InferenceTables] = WeakKeyDictionary()


def _tables(model: ModelState, task: Task, output: OutputLayer) -> Tables:
    """They are kept until the model is given words or is trained again."""
    settings, counts = task.settings, model.wv.expandos.get("count")
    key = (
        settings.sample,
        settings.negative,
        settings.ns_exponent,
        model.training_history.train_count,
        id(counts),
    )
    kept = _KEPT.get(output)
    if kept is None or kept.key != key:
        inputs = InputLayer(output.matrix[: len(output.words)], np.ones(1, np.float32))
        tables = build_tables(task, Weights(inputs, output, model.get_counts()))
        # Noise words that came again would all meet the same vector, and tell it nothing new.
        tables = tables._replace(objective=tables.objective._replace(noise_uses=1))
        kept = _KEPT[output] = _InferenceTables(key, counts, tables)
    return kept.tables


def _parts(
    texts: Iterable[list[Key]], row_of: dict[Key, int], epochs: int
) -> Iterator[tuple[Ids, Counts]]:
    """The known words of some documents, with a BREAK after each, and where each one starts."""

    def encoded() -> tuple[Ids, Counts]:
        ids = np.array(rows, np.int32)
        ids = ids[ids != _UNKNOWN]
        return ids, np.concatenate([[0], (ids == BREAK).nonzero()[0] + 1])

    rows: list[int] = []
    for words in texts:
        rows += map(row_of.get, words, repeat(_UNKNOWN))
        rows.append(BREAK)
        if len(rows) * epochs >= STEPS_AT_ONCE:
            yield encoded()
            rows = []
    if rows:
        yield encoded()


def _word_vectors(model: ModelState, words: int, dimension: int) -> Floats:
    """As the kernel reads them. A model that pools no words with the tag needs none."""
    vectors = np.empty((0, dimension), np.float32)
    if model.get_architecture().pools:
        vectors = np.ascontiguousarray(model.wv.peek_vectors(), np.float32)
        if vectors.shape != (words, dimension):
            raise TrainingError(
                f"wv.vectors has the shape {vectors.shape}, not {(words, dimension)}"
            )
    if dimension < LANES:
        vectors = np.pad(vectors, [(0, 0), (0, LANES - dimension)])
    read_only = vectors.view()
    read_only.flags.writeable = False  # one compiled kernel serves mapped vectors too
    return read_only


def infer(model: ModelState, texts: Iterable[list[Key]], settings: Settings) -> Floats:
    """A row for each text, by these settings' rates and epochs."""
    output, architecture = model.get_fitting_output(settings), model.get_architecture()
    if not (model.training_history.train_count or output.matrix.any()):
        raise TrainingError("the model is not trained yet, so it can infer nothing: call train")
    dimension, width = settings.vector_size, padded_width(settings.vector_size)
    outputs = padded(output.matrix)
    output.matrix = outputs[:, :dimension]  # as training leaves it, so that it is copied once
    words = _word_vectors(model, len(output.words), dimension)
    task = Task(settings, architecture, longest_sentence=2)
    tables = _tables(model, task, output)
    kernel = inference_kernel(dimension, width)

    def work(part: tuple[Ids, Counts]) -> tuple[Floats, int]:
        """The vectors of some texts, and how many of those have no known word."""
        ids, starts = part
        if ids.max() >= len(output.words) or ids.min() < BREAK:  # the kernel checks no index
            raise TrainingError(f"wv.key_to_index has rows outside its {len(output.words)} words")
        lengths = starts[1:] - starts[:-1] - 1
        options = InferenceSettings(
            first_rate=settings.alpha,
            last_rate=settings.min_alpha,
            epochs=settings.epochs,
            reach=settings.reach(max(int(lengths.max()), 1)) if architecture.pools else 0,
            window=task.widest,
            averages=architecture.averages,
            seed=np.uint64(settings.seed),
        )
        found = np.empty((len(lengths), dimension), np.float32)
        scratch = aligned_zeros(2, width)
        kernel(ids, starts, options, tables.keep, tables.objective, words, outputs, scratch, found)
        return found, len(lengths) - int(np.count_nonzero(lengths))

    parts = _parts(texts, model.wv.key_to_index, settings.epochs)
    answers = list(map_ahead(work, parts, settings.workers))
    if not answers:
        return np.empty((0, dimension), np.float32)
    vectors = np.concatenate([found for found, _ in answers])
    if not np.isfinite(vectors).all():
        raise TrainingError(f"inference diverged: lower alpha, which is {settings.alpha}")
    unknown = sum(count for _, count in answers)
    if unknown and len(vectors) == 1:
        warn("the text has no known word, and so a vector of zeros")
    elif unknown:
        warn(f"{unknown:,} of {len(vectors):,} texts have no known word, and so a vector of zeros")
    return vectors
