"""Making a classifier small: dropping the rows that matter least, and folding and coding the rest.

Coarse codes cost more precision than dropped rows do. So a byte never codes more than two numbers,
and a smaller size only keeps fewer rows.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from wordkin.core.sizes import bytes_in
from wordkin.core.types import Floats
from wordkin.errors import SettingsError
from wordkin.formats.fasttext_codec import CodedMatrices, written_size
from wordkin.formats.native import stored_size
from wordkin.formats.quantised import CENTROIDS, QuantisedRows
from wordkin.models.classifier.estimator import TextClassifier
from wordkin.models.classifier.fasttext_files import (
    check_fasttext_reads,
    check_fasttext_tree,
    file_from_model,
)
from wordkin.models.classifier.folding import folded_width, projected_model
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.pruning import Pruner
from wordkin.vectors import search
from wordkin.vectors.quantising import quantise

PART = 2  # numbers to a byte
# Shares of the rows' importance. With no size, the first is kept. A size that has room for the
# second gives each number a byte of its own.
DEFAULT_SHARE, NEARLY_ALL = 0.98, 0.995
DEFAULT_ROWS = 10_000  # with no size, at least so many stay
FEWEST_ROWS = CENTROIDS  # fewer would save little, since the centroids stay
LENGTH_RANGE = 10_000  # from the shortest length that is coded to the longest
SLACK = 0.005  # the search for a size ends within this share of the most rows that fit

Coder = Callable[[Floats], QuantisedRows]


def _coded_lengths(matrix: Floats) -> QuantisedRows:
    """Each is off by the same small factor at most. Code 0 is for a length of 0.

    k-means would be coarse for short rows, and those of the commonest words often are.
    """
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    longest = float(lengths.max()) or 1.0
    levels = np.append(0, np.geomspace(longest / LENGTH_RANGE, longest, CENTROIDS - 1))
    codes = np.searchsorted((levels[:-1] + levels[1:]) / 2, lengths)
    return QuantisedRows(codes.astype(np.uint8), levels.astype(np.float32)[:, None], part=1)


def coded_rows(matrix: Floats, part: int, *, lengths_apart: bool, seed: int) -> QuantisedRows:
    if not lengths_apart:
        return quantise(matrix, part, lengths_apart=False, seed=seed)
    directions = quantise(search.unit(matrix), part, lengths_apart=False, seed=seed)
    return replace(directions, lengths=_coded_lengths(matrix))


def _coded(matrix: Floats, part: int, seed: int) -> QuantisedRows:
    """Lengths go apart even for a single column. A rare label rests on a few very long rows, and
    k-means would give those no centroid."""
    return coded_rows(matrix, part, lengths_apart=True, seed=seed)


def _blank(matrix: Any, part: int) -> QuantisedRows:
    """It takes as many bytes as `_coded` would, and no time."""
    rows, width = matrix.shape
    return QuantisedRows.blank(rows, width, part, has_lengths=True)


def _set_outputs(model: LabelModel, outputs: Floats) -> None:
    model.set_output_layer(replace(model.get_output_layer(), matrix=outputs))


def _as_native(model: LabelModel, code: Coder) -> LabelModel:
    """A word's vector is coded as a whole, so a known word needs none of its n-grams."""
    wv, small = model.wv, copy.copy(model)
    ngrams: Any = wv.subwords.matrix
    small.wv = copy.copy(wv)
    small.wv.set_rows(wv.index_to_key, code(wv.peek_vectors()))  # type: ignore[arg-type]
    small.wv.subwords = wv.subwords._replace(matrix=code(ngrams) if len(ngrams) else ngrams)  # type: ignore[arg-type]
    small.wv.expandos = wv.expandos
    small.wv.compression, small.notes = {}, None
    outputs = model.get_output_layer().matrix
    if np.abs(outputs).max() < np.finfo(np.float16).max:  # so that they are stored in 16 bits
        _set_outputs(small, outputs.astype(np.float16).astype(np.float32))
    return small


def _input_matrix(model: LabelModel) -> Floats:
    return np.concatenate([model.wv.own_rows(), model.wv.subwords.matrix])


def as_ftz(model: LabelModel, code: Coder, code_outputs: Coder | None) -> LabelModel:
    """The classifier that its `.ftz` file holds. It has rows only for the buckets that it keeps."""
    outputs, words = model.get_output_layer().matrix, len(model.wv)
    coded = CodedMatrices(code(_input_matrix(model)), code_outputs and code_outputs(outputs))
    inputs = np.asarray(coded.inputs)
    subwords = model.wv.subwords._replace(matrix=inputs[words:])
    small = model.with_inputs(np.arange(words), inputs[:words], subwords)
    _set_outputs(small, np.array(outputs if coded.outputs is None else coded.outputs))
    small.fasttext_codes, small.notes = coded, {"quantised": True}
    return small


def holding(classifier: TextClassifier, model: LabelModel) -> TextClassifier:
    """A classifier with the same parameters, around another model."""
    changed = copy.copy(classifier)
    changed.model_, changed.holdout_ = model, None
    return changed


def check_compressible(classifier: TextClassifier, to: str) -> None:
    classifier.check_fitted()
    model = classifier.model_
    if model.is_compressed:
        raise SettingsError(
            "this classifier is compressed already: compress the one that it was made from"
        )
    if to == "fasttext":
        check_fasttext_reads(model.text_pipeline)
        check_fasttext_tree(model)


class _Compressor:
    def __init__(self, classifier: TextClassifier, for_fasttext: bool) -> None:
        self._classifier, self._for_fasttext = classifier, for_fasttext
        self.pruner = Pruner(classifier.model_)
        self._width = min(folded_width(classifier.model_), classifier.model_.wv.vector_size)
        outputs = classifier.model_.get_output_layer().matrix[:, : self._width]
        self._codes_outputs = _blank(outputs, 1).nbytes < outputs.nbytes

    def _pruned(self, rows: int) -> LabelModel:
        return projected_model(self.pruner.pruned(rows, as_fasttext=self._for_fasttext))

    def made(self, rows: int, part: int, seed: int) -> TextClassifier:
        model = self._pruned(rows)
        code = partial(_coded, part=part, seed=seed)
        if not self._for_fasttext:
            return holding(self._classifier, _as_native(model, code))
        code_outputs = partial(_coded, part=1, seed=seed) if self._codes_outputs else None
        return holding(self._classifier, as_ftz(model, code, code_outputs))

    def size_of(self, rows: int, part: int) -> int:
        """That of the file of `made`."""
        model = self._pruned(rows)
        if not self._for_fasttext:
            small = _as_native(model, partial(_blank, part=part))
            return stored_size(holding(self._classifier, small).to_archive())
        file = file_from_model(model)
        outputs = _blank(file.outputs, 1) if self._codes_outputs else None
        coded = CodedMatrices(_blank(_input_matrix(model), part), outputs)
        return written_size(file._replace(coded=coded))

    def fitting(self, size: int) -> tuple[int, int]:
        """The rows, and the numbers to a byte, that make the most of this size."""
        width, fewest = self._width, min(FEWEST_ROWS, len(self.pruner))
        least = self.size_of(fewest, PART)
        if size < least:
            raise SettingsError(
                f"{size:,} bytes are too few: the smallest that this classifier allows is "
                f"{least:,} bytes"
            )
        enough = max(self.pruner.rows_for(NEARLY_ALL), fewest)
        is_roomy = enough * width <= size and self.size_of(enough, 1) <= size
        fits, part = (enough, 1) if is_roomy else (fewest, PART)
        most = min(len(self.pruner), size * part // width)
        if self.size_of(most, part) <= size:
            return most, part
        while most - fits > max(SLACK * fits, 1):
            middle = (fits + most) // 2
            if self.size_of(middle, part) <= size:
                fits = middle
            else:
                most = middle
        return fits, part


def compress_classifier(
    classifier: TextClassifier,
    *,
    size: int | str | None = None,
    seed: int = 1,
    to: Literal["native", "fasttext"] = "native",
) -> TextClassifier:
    """A small copy of a classifier, whose file takes at most `size`: bytes, or as in "5MB".

    With `to="fasttext"` that is the `.ftz` file that `save_facebook` writes.
    """
    if to not in ("native", "fasttext"):
        raise SettingsError(f"to must be 'native' or 'fasttext', not {to!r}")
    check_compressible(classifier, to)
    compressor = _Compressor(classifier, for_fasttext=to == "fasttext")
    if size is None:
        rows, part = max(compressor.pruner.rows_for(DEFAULT_SHARE), DEFAULT_ROWS), PART
    else:
        rows, part = compressor.fitting(bytes_in(size))
    return compressor.made(rows, part, seed)
