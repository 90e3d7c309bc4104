"""A model of labels: what a classifier holds, and how it lies in files."""

import copy
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import FormatError, SettingsError
from wordkin.formats import fasttext_codec
from wordkin.formats.fasttext_codec import FastTextFile
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.models import archive as model_archive
from wordkin.models.bagged import BaggedModel
from wordkin.models.gensim_names import GensimNames
from wordkin.sources.labelled import PREFIX
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.archive import MODEL_PREFIX
from wordkin.vectors.fasttext_adapter import file_from_vectors, vectors_from_file

LOSSES = ("hs", "ns", "softmax", "ova")  # in the order of fastText's numbers for them
MAX_WORD_NGRAMS = 100

_LABELS, _COUNTS = MODEL_PREFIX + "labels", MODEL_PREFIX + "label_counts"
_FACTS = ("loss", "word_ngrams", "prefix", "has_several_labels", "notes")

# Whitespace to Python but not to fastText; and fastText's own separator and end of a text.
_READ_OTHERWISE = re.compile(r"[^\S \t\n\r\v\f]|\x00|</s>")


def fasttext_splits_alike(texts: Sequence[Any]) -> bool:
    """Whether fastText would find the tokens in these texts that the whitespace tokenizer does."""
    lines = (text if isinstance(text, str) else " ".join(map(str, text)) for text in texts)
    return not any(map(_READ_OTHERWISE.search, lines))


def check_fasttext_reads(pipeline: TextPipeline) -> None:
    """Refuse a treatment of text that fastText cannot follow: its files have no place for one."""
    tokenizer, parts = pipeline.tokenizer, []
    if isinstance(tokenizer, Tokenizer) and tokenizer.name != "whitespace":
        parts.append(f"the tokenizer {tokenizer.name!r}")
    elif pipeline.lost_tokenizer or not isinstance(tokenizer, Tokenizer | None):
        parts.append("a tokenizer function")
    if pipeline.stopwords:
        parts.append("stop words")
    if pipeline.joins_phrases:
        parts.append("phrases")
    if tokenizer is not None and not parts:
        parts.append("splitting at Unicode's spaces, such as the no-break space")
    if parts:
        raise FormatError(
            f"fastText would answer differently, since its file has no place for "
            f"{' or '.join(parts)}. For an exact one, train a new classifier with --tokenizer "
            "whitespace --to fasttext (tokenizer=None in Python), and with no stop words or "
            "phrases. Or save this one in the native format."
        )


def settings_for(loss: str, word_ngrams: int, negative: int, **others: Any) -> Settings:
    """The rows of a classifier's labels lie where those of negative sampling's words would."""
    if loss not in LOSSES:
        raise SettingsError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}")
    if word_ngrams not in range(1, MAX_WORD_NGRAMS + 1):
        raise SettingsError(f"word_ngrams must be 1 to {MAX_WORD_NGRAMS}, not {word_ngrams!r}")
    objective: Any = {"hs": 1, "negative": 0} if loss == "hs" else {"negative": negative}
    return Settings(**objective, sample=0, ns_exponent=0.5, min_alpha=0, **others)


class LabelModel(GensimNames, BaggedModel):
    loss = "softmax"
    word_ngrams = 1
    prefix = PREFIX  # of the labels in a text
    has_several_labels = False  # some text had
    is_weighted = False  # the last column of both layers holds the class weights
    notes: dict[str, Any] | None = None  # of how it came about, for `wordkin info`
    parameters: dict[str, Any] | None = None  # those that TextClassifier was given, as JSON
    label_counts: Counts

    @property
    def labels(self) -> list[Any]:
        return self.get_output_layer().words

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
            self._output = OutputLayer.zeros(labels, self.vector_size, tree is None, tree)
        else:
            self._output = self._output.following(labels, counts)

    def to_archive(self) -> Archive:
        archive = super().to_archive()
        archive.tensors |= {_LABELS: pack_keys(self.labels), _COUNTS: self.label_counts}
        facts = {name: getattr(self, name) for name in _FACTS} | {"labels": len(self.labels)}
        facts["labels_are_booleans"] = all(isinstance(label, bool) for label in self.labels)
        facts |= {"parameters": self.parameters, "is_weighted": self.is_weighted}
        archive.metadata |= {"kind": "classifier", "classifier": facts}
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        expect_kind(archive, "classifier")
        model, labels = cls.empty(), unpack_keys(archive.tensors[_LABELS])
        if archive.metadata["classifier"]["labels_are_booleans"]:
            labels = list(map(bool, labels))
        model_archive.unpack_model(archive, model, labels)
        vars(model).update({name: archive.metadata["classifier"][name] for name in _FACTS})
        model.parameters = archive.metadata["classifier"].get("parameters")
        model.is_weighted = bool(archive.metadata["classifier"].get("is_weighted"))
        settings_for(model.loss, model.word_ngrams, 1)
        model.label_counts = np.array(archive.tensors[_COUNTS], np.int64).reshape(len(labels))
        if model.get_output_layer().matrix.shape != (len(labels), model.wv.vector_size):
            raise ValueError("its labels' vectors do not match its words'")
        return model

    @classmethod
    def from_facebook(cls, file: FastTextFile) -> Self:
        arguments, model = file.arguments, cls.empty()
        if arguments.model != fasttext_codec.SUPERVISED or file.outputs is None or not file.labels:
            raise FormatError(f"{file.path} has no labels: open it with load_facebook_model")
        model.loss, model.word_ngrams = LOSSES[arguments.loss - 1], max(arguments.word_ngrams, 1)
        given = {"vector_size": arguments.dim, "epochs": max(arguments.epoch, 1), "alpha": 0.1}
        given |= {"min_count": max(arguments.min_count, 0), "workers": 1}
        try:
            settings = settings_for(model.loss, model.word_ngrams, max(arguments.neg, 1), **given)
        except SettingsError as error:
            raise fasttext_codec.damaged(file.path, str(error)) from error
        if not np.isfinite(file.outputs).all() or not np.isfinite(file.ngram_rows.sum()):
            raise fasttext_codec.damaged(file.path, "its vectors hold NaN or infinity")
        model.apply_settings(replace(settings, rate_rule="flat"))
        model.wv, model.train_count = vectors_from_file(file), 1
        model.prefix, model.has_several_labels = (
            _prefix_of(file.labels),
            model.loss in ("ova", "ns"),
        )
        model.notes = {"quantised": True} if file.is_quantised else None
        labels = [label.removeprefix(model.prefix) for label in file.labels]
        model.set_labels(labels, np.array(file.label_counts, np.int64))
        model.get_output_layer().matrix = np.array(file.outputs)
        return model

    def check_fasttext_tree(self, more: Counter[Key] | None = None) -> None:
        """Refuse a Huffman tree that fastText would not build, as it is or after `more` labels."""
        if (tree := self.get_output_layer().tree) is None:
            return
        if more is not None:
            sizes = self.count_labels()
            sizes.update(dict(more.most_common()))
            later = copy.copy(self)
            later.set_labels(list(sizes), np.array(list(sizes.values()), np.int64))
            later.check_fasttext_tree()
            return
        theirs = Tree.from_counts(self.label_counts, as_fasttext=True)
        is_sorted = (np.diff(self.label_counts) <= 0).all()
        if not (is_sorted and np.array_equal(theirs.children, tree.children)):
            raise FormatError(
                "fastText would build another Huffman tree from the labels' counts, which further "
                "training changes: save this classifier in the native format"
            )

    def to_facebook(self) -> FastTextFile:
        check_fasttext_reads(self.text_pipeline)
        self.check_fasttext_tree()
        content, output = file_from_vectors(self.wv), self.get_output_layer()
        arguments = content.arguments._replace(
            epoch=min(self.epochs, 2**31 - 1),
            min_count=min(int(self.settings.min_count), 2**31 - 1),
            neg=self.negative,
            word_ngrams=self.word_ngrams,
            loss=LOSSES.index(self.loss) + 1,
            model=fasttext_codec.SUPERVISED,
        )
        labels = [f"{self.prefix}{label}" for label in self.labels]
        return content._replace(
            arguments=arguments,
            outputs=output.matrix,
            labels=labels,
            label_counts=self.label_counts.tolist(),
        )


def _prefix_of(labels: Sequence[str]) -> str:
    """The files do not store it. It is what all labels start with, up to a last sign."""
    first, last = min(labels), max(labels)
    shared = next(first[:n] for n in range(len(first), -1, -1) if last.startswith(first[:n]))
    if shared.startswith(PREFIX):
        return PREFIX
    while shared[-1:].isalnum():
        shared = shared[:-1]
    return shared
