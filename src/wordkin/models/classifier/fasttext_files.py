"""A classifier in fastText's files, and the checks that fastText would answer as it does."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordkin.core.types import Key, PathLike
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import FormatError, SettingsError
from wordkin.formats import fasttext_codec
from wordkin.formats.fasttext_codec import CodedMatrices, FastTextFile
from wordkin.formats.quantised import QuantisedRows
from wordkin.layers.huffman import Tree
from wordkin.layers.subwords import in_parts
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.state import LOSSES, settings_for
from wordkin.sources.labelled import PREFIX
from wordkin.storage.files import content_suffix
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.fasttext_adapter import LARGEST_IN_HEADER, file_from_vectors, vectors_from_file

# Whitespace to Python but not to fastText; and fastText's own separator and end of a text.
_READ_OTHERWISE = re.compile(r"[^\S \t\n\r\v\f]|\x00|</s>")
_CHECKED = 50_000  # rows of n-grams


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


def read_model(path: PathLike, mmap: str | None) -> LabelModel:
    """With `mmap`, a large file's matrices stay where they are."""
    file = fasttext_codec.read_fasttext(path, lasting=mmap is None, shared=mmap is not None)
    if mmap is not None:
        file.word_rows.flags.writeable = file.ngram_rows.flags.writeable = False
    return model_from_file(file)


def model_from_file(file: FastTextFile) -> LabelModel:
    arguments, model = file.arguments, LabelModel.empty()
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
    # A shared, read-only model is for predicting, and the predictor checks the rest of it.
    checked = file.ngram_rows if file.ngram_rows.flags.writeable else file.ngram_rows[:_CHECKED]
    if not np.isfinite(file.outputs).all() or not np.isfinite(checked.sum()):
        raise fasttext_codec.damaged(file.path, "its vectors hold NaN or infinity")
    model.apply_settings(replace(settings, rate_rule="flat"))
    model.wv = vectors_from_file(file)
    model.training_history.train_count = 1
    model.prefix = _prefix_of(file.labels)
    model.has_several_labels = model.loss in ("ova", "ns")
    model.notes = None if file.coded is None else {"quantised": True}
    model.fasttext_codes = file.coded
    labels = [label.removeprefix(model.prefix) for label in file.labels]
    model.set_labels(labels, np.array(file.label_counts, np.int64))
    model.get_output_layer().matrix = np.array(file.outputs)
    return model


def check_fasttext_tree(model: LabelModel, more: Counter[Key] | None = None) -> None:
    """Refuse a Huffman tree that fastText would not build, as it is or after `more` labels."""
    tree = model.get_output_layer().tree
    if tree is None:
        return
    if more is not None:
        sizes = model.count_labels()
        sizes.update(dict(more.most_common()))
        later = copy.copy(model)
        later.set_labels(list(sizes), np.array(list(sizes.values()), np.int64))
        check_fasttext_tree(later)
        return
    theirs = Tree.from_counts(model.label_counts, as_fasttext=True)
    is_sorted = (np.diff(model.label_counts) <= 0).all()
    if not (is_sorted and np.array_equal(theirs.children, tree.children)):
        raise FormatError(
            "fastText would build another Huffman tree from the labels' counts, which further "
            "training changes: save this classifier in the native format"
        )


def file_from_model(model: LabelModel) -> FastTextFile:
    check_fasttext_reads(model.text_pipeline)
    check_fasttext_tree(model)
    content, output = file_from_vectors(model.wv), model.get_output_layer()
    arguments = content.arguments._replace(
        epoch=min(model.settings.epochs, LARGEST_IN_HEADER),
        min_count=min(int(model.settings.min_count), LARGEST_IN_HEADER),
        neg=model.settings.negative,
        word_ngrams=model.word_ngrams,
        loss=LOSSES.index(model.loss) + 1,
        model=fasttext_codec.SUPERVISED,
    )
    labels = [f"{model.prefix}{label}" for label in model.labels]
    return content._replace(
        arguments=arguments,
        outputs=output.matrix,
        labels=labels,
        label_counts=model.label_counts.tolist(),
    )


def _still_holds(coded: CodedMatrices, file: FastTextFile) -> bool:
    """Whether the rows are as they were unpacked. Training or an edit may have changed them."""

    def are_equal(rows: QuantisedRows, matrix: Any) -> bool:
        parts = in_parts(len(matrix))
        return rows.shape == matrix.shape and all(np.array_equal(rows[p], matrix[p]) for p in parts)

    words = len(file.words)
    return (
        are_equal(coded.inputs.chosen(slice(words)), file.word_rows)
        and are_equal(coded.inputs.chosen(slice(words, None)), file.ngram_rows)
        and (coded.outputs is None or are_equal(coded.outputs, file.outputs))
    )


def write_model(path: PathLike, model: LabelModel, quantised: bool | None) -> None:
    """See `TextClassifier.save_facebook`."""
    file, coded = file_from_model(model), model.fasttext_codes
    is_due = file.is_pruned or content_suffix(path) == ".ftz" if quantised is None else quantised
    if is_due and coded is not None and _still_holds(coded, file):
        file = file._replace(coded=coded)
    elif quantised:
        raise FormatError(
            f"{path}: this classifier is not quantised in fastText's way, or has changed since. "
            "Compress it for fastText first."
        )
    fasttext_codec.write_fasttext(path, file)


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
