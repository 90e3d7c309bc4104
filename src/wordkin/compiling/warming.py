"""Using a model in every way, on made-up texts, so that each kernel it needs is compiled.

Only what users call is called here, so the list of kernels cannot go out of date. No file of the
user's is written.
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.core.types import Key
from wordkin.corpus.phrases import FrozenPhrases, Phrases, sources
from wordkin.corpus.phrases.archive import SCORES
from wordkin.corpus.phrases.joining import PhraseModel
from wordkin.errors import CorpusError, TrainingError
from wordkin.formats.identify import identify
from wordkin.formats.native import read_archive
from wordkin.models import Doc2Vec, Word2Vec
from wordkin.models.callbacks import CallbackAny2Vec
from wordkin.models.classifier import TextClassifier
from wordkin.models.opening import load_model
from wordkin.sources.documents import TaggedDocument, TaggedLineDocument
from wordkin.sources.graphs import RandomWalks
from wordkin.sources.sentences import LineSentence
from wordkin.storage.files import scratch_folder
from wordkin.vectors import load_vectors

_WORDS_IN_A_TEXT = 10
_MANY_TEXTS = 10_000  # enough for two threads, and for the paths that only large batches take
_MANY_EPOCHS = 10_000  # with those texts, a run that is long enough for 16-bit rows
_UNSEEN = "Unseen words, and signs: qzxv 未见 é!"
_MAPPINGS = (None, "r")  # to Numba, a read-only array has another type


def warm_up(path: str, *, training: bool) -> None:
    kind = identify(path).kind
    if kind in ("classifier", "model"):
        for mmap in _MAPPINGS:
            _serve(_open(path, mmap))
    elif kind == "phrases":
        is_frozen = SCORES in read_archive(path, mmap="r").tensors
        _serve_phrases(FrozenPhrases.load(path) if is_frozen else Phrases.load(path))
    else:
        phrases = load_vectors(path).phrases  # the vectors themselves need no kernels
        if phrases is not None:
            _serve_phrases(phrases)
    if training:
        _train(_open(path))


def _sentences(words: Sequence[Key], count: int) -> list[list[Key]]:
    """Of a vocabulary's first words. As in real text, a few of them are very common."""
    rows = np.random.default_rng(0).zipf(1.2, (count, _WORDS_IN_A_TEXT)) % 1000
    words = words or _UNSEEN.split()
    return [[words[row % len(words)] for row in sentence] for sentence in rows.tolist()]


def _texts(words: Sequence[Key], count: int) -> list[str]:
    return [" ".join(map(str, sentence)) for sentence in _sentences(words, count)]


def _written(lines: list[str], folder: Path) -> Path:
    file = folder / "texts.txt"
    file.write_text("".join(f"{line}\n" for line in lines), "utf-8", errors="replace")
    return file


def _inputs(words: Sequence[Key]) -> list[list[Any]]:
    """One text, and large batches of raw text and of tokens."""
    texts = _texts(words, _MANY_TEXTS)
    return [texts[:1], [*texts, _UNSEEN], _sentences(words, _MANY_TEXTS)]


def _open(path: str, mmap: str | None = None) -> TextClassifier | Word2Vec:
    """A tokenizer function is not in the file. Any other takes the same kernels."""
    model = load_model(path, mmap)
    if model is None:
        classifier = TextClassifier.load(path, mmap)
        if classifier.model_.text_pipeline.lost_tokenizer:
            classifier.set_params(tokenizer=str.split)
        return classifier
    if model.text_pipeline.lost_tokenizer:
        model.tokenizer = str.split
    return model


# Serving


def _serve(model: TextClassifier | Word2Vec) -> None:
    if isinstance(model, TextClassifier):
        _serve_classifier(model)
    else:
        _serve_model(model)


def _serve_classifier(classifier: TextClassifier) -> None:
    model = classifier.model_
    inputs = _inputs(model.wv.index_to_key)
    for texts in inputs:
        classifier.predict(texts)
        classifier.get_predictor().means(texts[:10])  # fastText's `get_sentence_vector`
    for among in None, model.labels[:2]:
        classifier.predict_top(inputs[0], among=among)
        classifier.predict_proba(inputs[0], among=among)  # as `filter` asks


def _serve_model(model: Word2Vec) -> None:
    for texts in _inputs(model.wv.index_to_key):
        if isinstance(model, Doc2Vec):
            model.infer_vectors(texts[:10])
        if not model.wv.is_untrained:
            model.embed(texts)
    if model.phrases is not None:
        _serve_phrases(model.phrases)


def _serve_phrases(phrases: PhraseModel) -> None:
    words = [*_UNSEEN.split(), *phrases.connector_words]
    count = 2 * sources.BATCH // _WORDS_IN_A_TEXT  # a shorter corpus is joined without kernels
    list(phrases[_sentences(words, count)])
    with scratch_folder() as folder:
        list(phrases[LineSentence(_written(_texts(words, 10), folder))])


# Training, of a copy in memory


def _train(model: TextClassifier | Word2Vec) -> None:
    with scratch_folder() as folder:
        if isinstance(model, TextClassifier):
            _train_classifier(model)
        else:
            _train_model(model, folder)


def _train_classifier(classifier: TextClassifier) -> None:
    model = classifier.model_
    classifier.set_params(workers=2, epochs=1, verbose=0)
    texts = _texts(model.wv.index_to_key, _MANY_TEXTS)
    labels = classifier.predict(texts).tolist()
    # One text with the label that it has already: this fails only if no training is possible.
    classifier.partial_fit(texts[:1], labels[:1])
    with suppress(TrainingError):  # a run on made-up texts may be refused, once it is over
        classifier.partial_fit(texts, labels)


class _EpochIsOver(Exception):
    pass


class _StopAfterAnEpoch(CallbackAny2Vec):
    def on_epoch_end(self, model: Any) -> None:
        raise _EpochIsOver


def _train_model(model: Word2Vec, folder: Path) -> None:
    words = model.wv.index_to_key
    corpus: list[Any] = _sentences(words, _MANY_TEXTS)
    if isinstance(model, Doc2Vec):
        tags = itertools.cycle(model.dv.index_to_key)
        corpus = [TaggedDocument(sentence, [next(tags)]) for sentence in corpus]
    # Only the first epoch of the long run is trained. Its threads merge their hot rows.
    model.workers = 2
    for precision in model.precision, "float32":
        model.precision = precision
        with suppress(_EpochIsOver):
            model.train(corpus, epochs=_MANY_EPOCHS, callbacks=[_StopAfterAnEpoch()])
    model.epochs = 1
    model.update(corpus)
    file = _written(_texts(words, 100), folder)
    with suppress(CorpusError):  # a model whose words are integers takes no file of text
        model.update(_as_documents(file, model) if isinstance(model, Doc2Vec) else file)
    if "graph" in (model.table_options or {}):
        _walk_on_a_graph(folder)


def _as_documents(file: Path, model: Doc2Vec) -> TaggedLineDocument:
    """Their numbers are new, also to a model whose tags are ids such as "7"."""
    return TaggedLineDocument(file, start=max(model.next_number(), 2**40))


def _walk_on_a_graph(folder: Path) -> None:
    list(RandomWalks(_written(["a b 1", "b c 2", "c a 3"], folder), weighted=True))
