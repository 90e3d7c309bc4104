"""A model of labels: what a classifier holds, and how it lies in files."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, FormatError, SettingsError
from wordkin.formats import fasttext_codec
from wordkin.formats.fasttext_codec import FastTextFile
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.models import archive as model_archive
from wordkin.models.bagged import BaggedModel
from wordkin.models.run import ReadCorpus, Run
from wordkin.sources.labelled import PREFIX, LabelledTexts
from wordkin.sources.source import Source
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.archive import MODEL_PREFIX
from wordkin.vectors.fasttext_adapter import LARGEST_IN_HEADER, file_from_vectors, vectors_from_file

if TYPE_CHECKING:
    from wordkin.models.classifier.scheme import EncodedTexts

LOSSES = ("hs", "ns", "softmax", "ova")  # in the order of fastText's numbers for them
MAX_WORD_NGRAMS = 100

_LABELS, _COUNTS = MODEL_PREFIX + "labels", MODEL_PREFIX + "label_counts"
_FACTS = ("loss", "word_ngrams", "prefix", "has_several_labels", "notes")

# Whitespace to Python but not to fastText; and fastText's own separator and end of a text.
_READ_OTHERWISE = re.compile(r"[^\S \t\n\r\v\f]|\x00|</s>")


def fasttext_splits_alike(texts: Iterable[Any]) -> bool:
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
            f"{' or '.join(parts)}. For an exact one, train a new classifier with "
            "tokenizer=None, and with no stop words or phrases. Or save this one in the native "
            "format."
        )


def settings_for(loss: str, word_ngrams: int, negative: int, **others: Any) -> Settings:
    """Under "hs" the output rows are a tree's nodes. Under the other losses each label has one."""
    if loss not in LOSSES:
        raise SettingsError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}")
    if word_ngrams not in range(1, MAX_WORD_NGRAMS + 1):
        raise SettingsError(f"word_ngrams must be 1 to {MAX_WORD_NGRAMS}, not {word_ngrams!r}")
    objective: Any = {"hs": 1, "negative": 0} if loss == "hs" else {"negative": negative}
    return Settings(**objective, sample=0, ns_exponent=0.5, min_alpha=0, **others)


class LabelModel(BaggedModel):
    """Its inputs are the words and n-grams of a whole text, and its output rows are labels."""

    loss = "softmax"
    word_ngrams = 1
    prefix = PREFIX  # of the labels in a text
    has_several_labels = False  # some text had
    is_weighted = False  # the last column of both layers holds the class weights
    notes: dict[str, Any] | None = None  # of how it came about, for `wordkin info`
    parameters: dict[str, Any] | None = None  # those that TextClassifier was given, as JSON
    label_counts: Counts

    # The steps of `learn`. Their modules import Numba, which takes a second.

    @contextmanager
    def read_corpus(self, source: Source) -> Iterator[ReadCorpus]:
        from wordkin.models.classifier import reading

        if not isinstance(source, LabelledTexts):
            raise CorpusError("a classifier learns from texts with labels: use TextClassifier.fit")
        with self._turn:
            yield reading.read_texts(self, source)

    def learn_words(self, corpus: ReadCorpus, run: Run) -> ReadCorpus:
        from wordkin.models.classifier import reading

        assert isinstance(corpus, reading.ReadTexts)
        return reading.learn_words(self, corpus, run)

    def encode(self, corpus: ReadCorpus) -> "EncodedTexts":
        from wordkin.models.classifier import encoding, reading

        assert isinstance(corpus, reading.ReadTexts)
        return encoding.encode_texts(self, corpus)

    # Its rows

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
            self._output = OutputLayer.zeros(labels, self.settings.vector_size, tree is None, tree)
        else:
            self._output = self._output.following(labels, counts)

    # Files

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
        settings_for(model.loss, model.word_ngrams, negative=1)  # refuses a damaged file's
        model.label_counts = np.array(archive.tensors[_COUNTS], np.int64).reshape(len(labels))
        if model.get_output_layer().matrix.shape != (len(labels), model.wv.vector_size):
            raise ValueError("its labels' vectors do not match its words'")
        return model

    @classmethod
    def from_facebook(cls, file: FastTextFile) -> Self:
        arguments, model = file.arguments, cls.empty()
        if arguments.model != fasttext_codec.SUPERVISED or file.outputs is None or not file.labels:
            raise FormatError(f"{file.path} has no labels: open it with load_facebook_model")
        model.loss = LOSSES[arguments.loss - 1]
        model.word_ngrams = max(arguments.word_ngrams, 1)
        try:
            settings = settings_for(
                model.loss,
                model.word_ngrams,
                negative=max(arguments.neg, 1),
                vector_size=arguments.dim,
                epochs=max(arguments.epoch, 1),
                alpha=0.1,  # fastText's default; its files do not hold the rate
                min_count=max(arguments.min_count, 0),
                workers=1,
            )
        except SettingsError as error:
            raise fasttext_codec.damaged(file.path, str(error)) from error
        if not np.isfinite(file.outputs).all() or not np.isfinite(file.ngram_rows.sum()):
            raise fasttext_codec.damaged(file.path, "its vectors hold NaN or infinity")
        model.apply_settings(replace(settings, rate_rule="flat"))
        model.wv = vectors_from_file(file)
        model.training_history.train_count = 1
        model.prefix = _prefix_of(file.labels)
        model.has_several_labels = model.loss in ("ova", "ns")
        model.notes = {"quantised": True} if file.is_quantised else None
        labels = [label.removeprefix(model.prefix) for label in file.labels]
        model.set_labels(labels, np.array(file.label_counts, np.int64))
        model.get_output_layer().matrix = np.array(file.outputs)
        return model

    def check_fasttext_tree(self, more: Counter[Key] | None = None) -> None:
        """Refuse a Huffman tree that fastText would not build, as it is or after `more` labels."""
        tree = self.get_output_layer().tree
        if tree is None:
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
            epoch=min(self.settings.epochs, LARGEST_IN_HEADER),
            min_count=min(int(self.settings.min_count), LARGEST_IN_HEADER),
            neg=self.settings.negative,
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
    shared, last = min(labels), max(labels)  # all the others lie between these two
    while not last.startswith(shared):
        shared = shared[:-1]
    if shared.startswith(PREFIX):
        return PREFIX
    while shared[-1:].isalnum():
        shared = shared[:-1]
    return shared
