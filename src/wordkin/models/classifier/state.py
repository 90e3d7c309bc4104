"""What a classifier holds, and how it lies in a native file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Key
from wordkin.errors import SettingsError
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.layers.architecture import Architecture
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.models import archive as model_archive
from wordkin.models.bagged import BaggedModel
from wordkin.sources.labelled import PREFIX
from wordkin.vectors.archive import MODEL_PREFIX

LOSSES = ("hs", "ns", "softmax", "ova")  # in the order of fastText's numbers for them
MAX_WORD_NGRAMS = 100

_LABELS, _COUNTS = MODEL_PREFIX + "labels", MODEL_PREFIX + "label_counts"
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
    label_counts: Counts

    # Its rows

    @property
    def labels(self) -> list[Any]:
        return self.get_output_layer().words

    @property
    def has_exclusive_labels(self) -> bool:
        """Whether the labels' probabilities sum to 1."""
        return self.loss in ("softmax", "hs")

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

    # Files

    def to_archive(self) -> Archive:
        archive = super().to_archive()
        archive.tensors |= {_LABELS: pack_keys(self.labels), _COUNTS: self.label_counts}
        facts = {name: getattr(self, name) for name in _FACTS} | {"labels": len(self.labels)}
        facts["labels_are_booleans"] = all(isinstance(label, bool) for label in self.labels)
        facts |= {"parameters": self.parameters, "is_weighted": self.is_weighted}
        facts |= {"is_folded": self.is_folded, "temperature": self.temperature}
        archive.metadata |= {"kind": "classifier", "classifier": facts}
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        expect_kind(archive, "classifier")
        model, facts = cls.empty(), archive.metadata["classifier"]
        labels = unpack_keys(archive.tensors[_LABELS])
        if facts["labels_are_booleans"]:
            labels = list(map(bool, labels))
        model_archive.unpack_model(archive, model, labels)
        vars(model).update({name: facts[name] for name in _FACTS})
        model.parameters = facts.get("parameters")
        model.is_weighted = bool(facts.get("is_weighted"))
        model.is_folded = bool(facts.get("is_folded"))
        model.temperature = float(facts.get("temperature", 1))
        _check_loss_and_ngrams(model.loss, model.word_ngrams)  # the file may be damaged
        model.label_counts = np.array(archive.tensors[_COUNTS], np.int64).reshape(len(labels))
        if model.get_output_layer().matrix.shape != (len(labels), model.wv.vector_size):
            raise ValueError("its labels' vectors do not match its words'")
        return model
