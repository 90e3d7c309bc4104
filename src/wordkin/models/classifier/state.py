"""What a classifier holds, and how it lies in a native file."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Floats, Key, RowNumbers
from wordkin.errors import SettingsError
from wordkin.formats import compact
from wordkin.formats.fasttext_codec import CodedMatrices
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.layers.architecture import Architecture
from wordkin.layers.subwords import Subwords
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.models import archive as model_archive
from wordkin.models.bagged import BaggedModel
from wordkin.sources.labelled import PREFIX
from wordkin.vectors import FastTextKeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX

LOSSES = ("hs", "ns", "softmax", "ova")  # in the order of fastText's numbers for them
MAX_WORD_NGRAMS = 100

_LABELS, _COUNTS = MODEL_PREFIX + "labels", MODEL_PREFIX + "label_counts"
_OUTPUTS, _CODED = MODEL_PREFIX + "outputs", MODEL_PREFIX + "fasttext."
_FACTS = ("loss", "word_ngrams", "prefix", "has_several_labels", "notes")


def _check_loss_and_ngrams(loss: str, word_ngrams: int) -> None:
    if loss not in LOSSES:
        raise SettingsError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}")
    if word_ngrams not in range(1, MAX_WORD_NGRAMS + 1):
        raise SettingsError(f"word_ngrams must be 1 to {MAX_WORD_NGRAMS}, not {word_ngrams!r}")


def settings_for(loss: str, word_ngrams: int, negative: int, **others: Any) -> Settings:
    """Under "hs" the output rows are a tree's nodes. Under the other losses each label has one."""
    _check_loss_and_ngrams(loss, word_ngrams)
    objective: Any = {"hs": 1, "negative": 0} if loss == "hs" else {"negative": negative}
    return Settings(**objective, sample=0, ns_exponent=0.5, min_alpha=0, **others)


def _halved(matrix: Floats) -> Any:
    """In 16 bits, if that loses nothing."""
    with np.errstate(over="ignore"):
        halved = matrix.astype(np.float16)
    return halved if np.array_equal(halved, matrix) else matrix


def _packed_codes(codes: CodedMatrices) -> tuple[dict[str, Any], dict[str, Any]]:
    matrices = {_CODED + name: rows for name, rows in codes._asdict().items() if rows is not None}
    return compact.packed(matrices, {"compressed": True})


def _unpacked_codes(archive: Archive, about: dict[str, Any]) -> CodedMatrices:
    matrices, _ = compact.unpacked(archive.tensors, about)
    return CodedMatrices(matrices[_CODED + "inputs"], matrices.get(_CODED + "outputs"))


class LabelState(BaggedModel):
    """Its inputs are the words and n-grams of a whole text, and its output rows are labels."""

    loss = "softmax"
    word_ngrams = 1
    prefix = PREFIX  # of the labels in a text
    has_several_labels = False  # some text had
    is_weighted = False  # the last column of both layers holds the class weights
    is_folded = False  # see `folding.py`
    temperature = 1.0  # that the output rows have been divided by
    notes: dict[str, Any] | None = None  # of how it came about, for `wordkin info`
    parameters: dict[str, Any] | None = None  # those that TextClassifier was given, as JSON
    fasttext_codes: CodedMatrices | None = None  # of a `.ftz`, so that it can be written again
    label_counts: Counts

    # Its rows

    @property
    def labels(self) -> list[Any]:
        return self.get_output_layer().words

    @property
    def has_exclusive_labels(self) -> bool:
        """Whether the labels' probabilities sum to 1."""
        return self.loss in ("softmax", "hs")

    @property
    def is_compressed(self) -> bool:
        """Whether its input rows are coded. Those of a `.ftz` are unpacked."""
        return self.wv.compression is not None

    def count_labels(self) -> Counter[Key]:
        """How many texts have had each label, in the order of their rows."""
        if not self.has_output_layer():
            return Counter()
        return Counter(dict(zip(self.labels, self.label_counts.tolist(), strict=True)))

    def get_architecture(self) -> Architecture:
        return Architecture("classifier", pools=True, averages=True)

    def get_output_layer(self) -> OutputLayer:
        assert self._output is not None
        return self._output

    def get_weights(self) -> Weights:
        return Weights(self.get_input_layer(), self.get_output_layer(), self.label_counts)

    def set_labels(self, labels: Sequence[Key], counts: Counts) -> None:
        """With untrained rows. Labels that are there already keep theirs, and come first."""
        self.label_counts = counts
        if self._output is None:
            tree = self.build_tree(counts) if self.loss == "hs" else None
            self._output = OutputLayer.zeros(labels, self.settings.vector_size, tree is None, tree)
        else:
            self._output = self._output.following(labels, counts)

    def set_temperature(self, temperature: float) -> None:
        """In the output rows, so that a file for fastText has it too. Training needs it at 1."""
        if temperature != self.temperature:
            output = self.get_output_layer()
            output.matrix = output.matrix * np.float32(self.temperature / temperature)
            self.temperature = temperature

    def with_inputs(self, words: RowNumbers, own_rows: Floats, subwords: Subwords) -> Self:
        """A copy that has only these of its words, and other input rows."""
        changed = copy.copy(self)
        changed.wv = FastTextKeyedVectors(own_rows.shape[1])
        changed.wv.set_parts([self.wv.index_to_key[row] for row in words], own_rows, subwords)
        changed.wv.expandos["count"] = self.get_counts()[words]
        changed.text_pipeline = self.text_pipeline
        changed.waiting_counts, changed.fasttext_codes = {}, None
        return changed

    # Files

    def to_archive(self) -> Archive:
        archive = super().to_archive()
        archive.tensors |= {_LABELS: pack_keys(self.labels), _COUNTS: self.label_counts}
        facts = {name: getattr(self, name) for name in _FACTS} | {"labels": len(self.labels)}
        facts["labels_are_booleans"] = all(isinstance(label, bool) for label in self.labels)
        facts |= {"parameters": self.parameters, "is_weighted": self.is_weighted}
        facts |= {"is_folded": self.is_folded, "temperature": self.temperature}
        if self.is_compressed:
            archive.tensors[_OUTPUTS] = _halved(self.get_output_layer().matrix)
        if self.fasttext_codes is not None:
            tensors, facts["fasttext_codes"] = _packed_codes(self.fasttext_codes)
            archive.tensors |= tensors
        archive.metadata |= {"kind": "classifier", "classifier": facts}
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        expect_kind(archive, "classifier")
        model, facts = cls.empty(), archive.metadata["classifier"]
        labels = unpack_keys(archive.tensors[_LABELS])
        if facts["labels_are_booleans"]:
            labels = list(map(bool, labels))
        if "compressed" in archive.metadata:
            outputs = np.array(archive.tensors[_OUTPUTS], np.float32)
            archive = Archive(archive.tensors | {_OUTPUTS: outputs}, archive.metadata)
        model_archive.unpack_model(archive, model, labels)
        vars(model).update({name: facts[name] for name in _FACTS})
        model.parameters = facts.get("parameters")
        model.is_weighted = bool(facts.get("is_weighted"))
        model.is_folded = bool(facts.get("is_folded"))
        model.temperature = float(facts.get("temperature", 1))
        if "fasttext_codes" in facts:
            model.fasttext_codes = _unpacked_codes(archive, facts["fasttext_codes"])
        _check_loss_and_ngrams(model.loss, model.word_ngrams)  # the file may be damaged
        model.label_counts = np.array(archive.tensors[_COUNTS], np.int64).reshape(len(labels))
        if model.get_output_layer().matrix.shape != (len(labels), model.wv.vector_size):
            raise ValueError("its labels' vectors do not match its words'")
        return model
