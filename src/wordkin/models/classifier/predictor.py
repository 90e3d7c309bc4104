"""A classifier's model, laid out for answering fast."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.core.types import Bytes, Cells, Floats, Ids, Key
from wordkin.corpus.features import Scanner, feature_rules
from wordkin.corpus.text_lexicon import with_slack
from wordkin.errors import SettingsError
from wordkin.formats.quantised import CENTROIDS, QuantisedRows
from wordkin.kernels import predicting
from wordkin.kernels.features import FeatureRules
from wordkin.kernels.jit import for_arguments
from wordkin.kernels.simd import FEW
from wordkin.kernels.text_means import CodedRows, InputRows, line_means
from wordkin.layers.subwords import BucketIndex
from wordkin.models.classifier import folding
from wordkin.sources.label_names import find_label
from wordkin.sources.labelled import batched, some_of
from wordkin.training.backends.layout import aligned_zeros

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

_PUNCTUATION = ".,;:?!'\"()-。、"  # which a sentence in any language may have
MEMO_BYTES = 1 << 24  # for each thread that predicts

Memo = tuple[Floats, Cells]  # two views of one array: see `kernels/text_means.py`


class Answers(NamedTuple):
    """A row for each text."""

    labels: Ids  # rows of the predictor's labels, likeliest first; no columns if all are in order
    chances: Floats
    is_known: NDArray[np.bool_]  # whether any of its words told the model something


def rules_of(model: "LabelState") -> FeatureRules:
    ngrams = model.wv.subwords.ngrams
    words = list(map(ngrams.encode, model.wv.index_to_key))
    keeps_signs = getattr(model.text_pipeline.tokenizer, "name", None) == "symbols"
    punctuation = _PUNCTUATION if keeps_signs else ""
    return feature_rules(words, ngrams.lengths, model.word_ngrams, ngrams.bucket, punctuation)


def _plain(matrix: NDArray[Any], dtype: Any = np.float32) -> NDArray[Any]:
    """One type for every model, so that the kernels are compiled once.

    fastText's matrices start at any byte of their file. They are read there, and not copied.
    """
    view = np.require(matrix, dtype, "C").view(np.ndarray)
    view.flags.writeable = False
    return view


def _coded_rows(rows: QuantisedRows) -> CodedRows:
    if rows.lengths is None:
        length_codes, lengths = np.zeros(len(rows), np.uint8), np.ones(CENTROIDS, np.float32)
    else:
        length_codes, lengths = rows.lengths.codes[:, 0], rows.lengths.centroids[:, 0]
    folding.check_finite(rows.centroids)
    folding.check_finite(lengths)
    return CodedRows(
        codes=_plain(rows.codes, np.uint8),
        centroids=_plain(rows.centroids),
        part=int(rows.part),
        length_codes=_plain(length_codes, np.uint8),
        lengths=_plain(lengths),
    )


def _with_codes_apart(layers: folding.Layers) -> tuple[folding.Layers, Any]:
    """Coded rows leave empty matrices in their place. If some were edited, all are unpacked."""
    words: Any = layers.words
    ngrams: Any = layers.ngrams
    if isinstance(words, QuantisedRows) and not len(ngrams):
        ngrams = words.chosen(slice(0))
    if isinstance(words, QuantisedRows) and isinstance(ngrams, QuantisedRows):
        coded = tuple(_coded_rows(words)), tuple(_coded_rows(ngrams))
        return layers._replace(words=words[:0], ngrams=ngrams[:0]), coded
    return layers._replace(words=np.asarray(words), ngrams=np.asarray(ngrams)), None


def _input_rows(model: "LabelState", layers: folding.Layers) -> InputRows:
    wv, subwords = model.wv, model.wv.subwords
    folding.check_finite(layers.ngrams)
    index = BucketIndex(np.zeros(0, np.int32), 0, np.zeros(0, np.int32))
    if len(subwords.buckets) < subwords.ngrams.bucket:
        index = subwords.bucket_index()
    bag_sizes = np.ones(len(wv), np.float32)
    if subwords.ngrams.lengths:
        bag_sizes = wv.bag_sizes(wv.index_to_key)
    return InputRows(
        words=_plain(layers.words),
        bag_sizes=bag_sizes,
        first_rows=index.first_rows,
        has_rows=np.packbits(index.first_rows >= 0, bitorder="little"),
        shift=index.shift,
        buckets=index.buckets,
        ngrams=_plain(layers.ngrams),
        is_pruned=subwords.is_pruned,
    )


def _new_memo(dimension: int, size: int) -> Memo:
    width = FEW + -(-dimension // FEW) * FEW
    entries = aligned_zeros(max(size // (4 * width), 2), width)
    return entries, entries.view(np.uint64)


class Predictor:
    """Answers for one classifier, from any number of threads.

    `labels` lists its labels, and `are_exclusive` says whether their probabilities sum to 1.
    """

    def __init__(self, model: "LabelState", may_fold: bool = True) -> None:
        output = model.get_output_layer()
        self.labels: list[Any] = output.words
        self.spelt = [f"{model.prefix}{label}" for label in self.labels]
        self.are_exclusive = model.has_exclusive_labels
        self._model = model
        self._scanner = Scanner(
            model.text_pipeline, model.prefix, takes_bad_bytes=True, known=model.wv.key_to_index
        )
        self._is_folded = may_fold and folding.is_worth_folding(model)
        layers = folding.folded_layers(model) if self._is_folded else folding.layers_of(model)
        self._width = layers.words.shape[1]
        layers, coded = _with_codes_apart(layers)
        self._inputs = tuple(rules_of(model)), tuple(_input_rows(model, layers)), coded
        self._outputs = _plain(layers.outputs)
        self._leaves: list[int] | None = None  # of the tree, if it chooses among only these
        self._tree, self._kind = None, None
        if output.tree is None:
            self._kind = predicting.SOFTMAX if model.loss == "softmax" else predicting.SIGMOIDS
        else:
            self._tree = np.array(output.tree.children), output.tree.root
        self._idle_memos: list[Memo] = []
        self._answer: Any = for_arguments(
            predicting.answer_lines,
            with_slack(b""),
            *self._inputs,
            *_new_memo(self._width, size=0),
            self._outputs,
            self._tree,
            self._kind,
            0.0,
            1,
        )

    def rows_of(self, labels: Iterable[Key]) -> list[int]:
        """Where these are among `labels`, each once. They may be text, and have the prefix."""
        rows = []
        for label in [labels] if isinstance(labels, str) else labels:
            row = find_label(label, self.labels, self._model.prefix)
            if row is None:
                is_narrowed = len(self.labels) < len(self._model.labels)
                raise SettingsError(
                    f"{label!r} is not one of the labels {some_of(self.labels)}"
                    + (", which are all that among= leaves" if is_narrowed else "")
                )
            rows.append(row)
        return list(dict.fromkeys(rows))

    def among(self, labels: Iterable[Key] | None) -> Self:
        """A predictor that has only these labels. Exclusive ones then share a probability of 1."""
        if labels is None:
            return self
        rows = self.rows_of(labels)
        if not rows:
            raise SettingsError("among= needs at least one label")
        chosen = copy.copy(self)
        chosen.labels = [self.labels[row] for row in rows]
        chosen.spelt = [self.spelt[row] for row in rows]
        if self._tree is None:
            chosen._outputs = _plain(self._outputs[rows])
        else:
            chosen._leaves = [self._leaves[row] for row in rows] if self._leaves else rows
        return chosen

    def at_temperature(self, temperature: float) -> Self:
        """A predictor whose logits are this one's, divided by the temperature."""
        changed = copy.copy(self)
        changed._outputs = _plain(self._outputs / np.float32(temperature))
        return changed

    def _take_memo(self) -> Memo:
        """One that no other thread is using."""
        try:
            return self._idle_memos.pop()
        except IndexError:
            return _new_memo(self._width, MEMO_BYTES)

    @cached_property
    def _unfolded(self) -> "Predictor":
        return Predictor(self._model, may_fold=False)

    def means(self, texts: Sequence[Any]) -> Floats:
        """Each text's h, in the model's own dimension."""
        if self._is_folded:
            return self._unfolded.means(texts)
        memo = self._take_memo()
        means, _ = line_means(self.spell(texts), *self._inputs, *memo)
        self._idle_memos.append(memo)
        return means[:, : self._width]

    def spell(self, texts: Sequence[Any]) -> Bytes:
        """The texts' tokens, for `answer_spelt`."""
        return self._scanner.spell(texts)

    def answer(self, texts: Sequence[Any], count: int, threshold: float = 0.0) -> Answers:
        """The `count` likeliest labels of a few texts, or with 0 the chances of all in order."""
        return self.answer_spelt(self._scanner.spell(texts), count, threshold)

    def answer_spelt(self, lines: Bytes, count: int, threshold: float = 0.0) -> Answers:
        count = min(int(count), len(self.labels))
        if self._leaves is None and (count <= 64 or count <= len(self.labels) // 3):
            return self._run_kernel(lines, count, threshold)
        # For so many labels, a sort of all is quicker than the kernel's heap.
        no_labels, chances, is_known = self._run_kernel(lines, 0, 0.0)
        if self._leaves is not None:
            chances = np.maximum(chances[:, self._leaves], np.finfo(np.float32).tiny)
            chances /= chances.sum(axis=1, keepdims=True)
        if not count:
            return Answers(no_labels, chances, is_known)
        labels = np.argsort(-chances, kind="stable")[:, :count]
        return Answers(labels.astype(np.int32), np.take_along_axis(chances, labels, 1), is_known)

    def _run_kernel(self, lines: Bytes, count: int, threshold: float) -> Answers:
        memo = self._take_memo()
        parts = *self._inputs, *memo, self._outputs, self._tree, self._kind
        answers = self._answer(lines, *parts, float(threshold), count)
        self._idle_memos.append(memo)
        return Answers(*answers)

    def stream(
        self, texts: Iterable[Any], count: int, threshold: float = 0.0
    ) -> Iterator[tuple[list[Any], Answers]]:
        """Batches of texts with their answers, in order, from all cores."""
        return map_ahead(
            lambda batch: (batch, self.answer(batch, count, threshold)), batched(texts)
        )

    def answer_all(self, texts: Iterable[Any], count: int, threshold: float = 0.0) -> Answers:
        parts = [answers for _, answers in self.stream(texts, count, threshold)]
        if not parts:
            return self.answer([], count)
        return Answers(
            labels=np.concatenate([part.labels for part in parts]),
            chances=np.concatenate([part.chances for part in parts]),
            is_known=np.concatenate([part.is_known for part in parts]),
        )
