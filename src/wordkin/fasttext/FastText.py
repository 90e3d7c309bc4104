"""The `fasttext` package's model, with its methods and their return types."""

import gc
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.keys import by_spelling
from wordkin.core.types import Floats, PathLike
from wordkin.corpus.features import FASTTEXT_SPACES
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.fasttext import training
from wordkin.formats.fasttext_codec import read_fasttext
from wordkin.formats.identify import identify
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.layers.subwords import Subwords
from wordkin.models import FastText, opening
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.scores import LabelScores, score_labels
from wordkin.models.fasttext import save_facebook_model
from wordkin.sources.labelled import PREFIX
from wordkin.storage.mapping import is_worth_sharing
from wordkin.vectors import FastTextKeyedVectors, search

if TYPE_CHECKING:  # it imports Numba, which takes a second
    from wordkin.models.classifier.predictor import Predictor

BOW, EOW, EOS = "<", ">", END_OF_LINE

_TOKEN = re.compile(rf"\n|[^{FASTTEXT_SPACES}]+")
_SENTENCE_WORD = re.compile(r"[^ \t\n\v\f\r]+")  # for a sentence's vector, NUL parts no words
# These name no text or word, so that a loop over many shows them once.
_NO_KNOWN_WORD = "a text has no known word, so its labels are guesses"
_NO_TRAINED_NGRAM = "an unseen word with no trained n-gram has a vector that means nothing"


def _decoded(text: str | bytes) -> str:
    """fastText's words are bytes. Those that are not UTF-8 are kept as a file's words are."""
    if isinstance(text, bytes | bytearray):
        return text.decode("utf-8", "surrogateescape")
    if not isinstance(text, str):
        raise TypeError(f"expected a string or bytes, not {text!r:.60}")
    return text


def tokenize(text: str | bytes) -> list[str]:
    return [EOS if token == "\n" else token for token in _TOKEN.findall(_decoded(text))]


@contextmanager
def _without_collections() -> Iterator[None]:
    """A list for each text sets off the garbage collector, which would take a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _FastText:
    """A classifier, or a model of words. `own` is wordkin's object for it."""

    own: TextClassifier | FastText
    encoding = "utf-8"  # of the file that it was trained on

    def __init__(self, model_path: PathLike | None = None, args: Any = None) -> None:
        if model_path is None:
            return
        if identify(model_path).kind == "classifier":
            mmap = "r" if is_worth_sharing(model_path) else None
            self.own = TextClassifier.load(model_path, mmap)
        elif isinstance(model := opening.load_model(model_path), FastText):
            self.own = model
        elif identify(model_path).is_native:
            raise FormatError(
                f"{model_path} holds no classifier and no whole model with subwords. Open its "
                "vectors, compressed or not, with wordkin.load_vectors."
            )
        else:
            read_fasttext(model_path)  # it says what the file is
            raise FormatError(f"{model_path}: only load_facebook_vectors opens this model")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_copies"}

    @property
    def _spelt(self) -> list[str]:
        return self.own.get_predictor().spelt if isinstance(self.own, TextClassifier) else []

    @property
    def _model(self) -> Any:
        return self.own.model_ if isinstance(self.own, TextClassifier) else self.own

    @property
    def _wv(self) -> FastTextKeyedVectors:
        return self._model.wv

    def _classifier(self) -> TextClassifier:
        if not isinstance(self.own, TextClassifier):
            raise SettingsError("Model needs to be supervised for prediction: this one is of words")
        return self.own

    def _count(self, k: int) -> int:
        if k < 1 and k != -1:
            raise SettingsError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        return k if k > 0 else len(self._spelt)

    def predict(
        self,
        text: Any,
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
        *,
        among: Iterable[str] | None = None,
    ) -> tuple[Any, Any]:
        """A text's `k` likeliest labels and their chances; for a list of texts, two lists."""
        predictor = self._classifier().get_predictor().among(among)
        spelt = predictor.spelt
        if isinstance(text, str | bytes):
            rows, chances, is_known = predictor.answer([_decoded(text)], self._count(k), threshold)
            if not is_known[0]:
                warn(_NO_KNOWN_WORD)
            found = [p for p in chances[0].tolist() if p >= threshold]
            return tuple([spelt[row] for row in rows[0].tolist()[: len(found)]]), np.array(found)
        with _without_collections():
            return self._predict_many(predictor, text, k, threshold)

    def _predict_many(
        self, predictor: "Predictor", texts: Any, k: int, threshold: float
    ) -> tuple[Any, Any]:
        all_labels, all_chances, names = [], [], np.array(predictor.spelt, object)
        texts = (_decoded(text) if type(text) is bytes else text for text in texts)
        for _, (rows, chances, is_known) in predictor.stream(texts, self._count(k), threshold):
            if not is_known.all():
                warn(_NO_KNOWN_WORD)
            labels, parts = names[rows].tolist(), list(chances)
            sizes = np.count_nonzero(chances >= threshold, axis=1)
            for at in np.flatnonzero(sizes < rows.shape[1]).tolist():
                labels[at], parts[at] = labels[at][: sizes[at]], parts[at][: sizes[at]]
            all_labels += labels
            all_chances += parts
        return all_labels, all_chances

    def _scores(
        self, path: PathLike, k: int, threshold: float, encoding: str | None
    ) -> LabelScores:
        """As in fastText, labels that the model lacks are left out, and texts with no other."""
        predictor = self._classifier().get_predictor()
        prefix = self._model.prefix or PREFIX
        data = training.read_labelled_lines(path, prefix, encoding or self.encoding)
        label_of = by_spelling(predictor.labels)
        known = [
            [label_of[label] for label in own if label in label_of] for own in data.labels.distinct
        ]
        return score_labels(predictor, data.relabelled(known), self._count(k), threshold)

    def test(
        self, path: PathLike, k: int = 1, threshold: float = 0.0, *, encoding: str | None = None
    ) -> tuple[int, float, float]:
        """The number of texts, and the precision and recall at `k`."""
        scores = self._scores(path, k, threshold, encoding)
        return scores.texts, scores.precision, scores.recall

    def test_label(
        self, path: PathLike, k: int = 1, threshold: float = 0.0, *, encoding: str | None = None
    ) -> dict[str, dict[str, float]]:
        scores = self._scores(path, k, threshold, encoding)
        names = "precision", "recall", "f1score"
        return {
            spelt: dict(zip(names, scores.of_label(label), strict=True))
            for spelt, label in zip(self._spelt, self._model.labels, strict=True)
        }

    # Vectors

    def get_word_vector(self, word: str | bytes) -> Floats:
        word = _decoded(word)
        if word not in self._wv:
            return np.zeros(self.get_dimension(), np.float32)
        if not (self._wv.has_index_for(word) or self._wv.has_trained_ngram(word)):
            warn(_NO_TRAINED_NGRAM)
            return np.array(self._wv.infer_vectors([word])[0], np.float32)
        return np.array(self._wv[word], np.float32)

    __getitem__ = get_word_vector

    def __contains__(self, word: object) -> bool:
        return (_decoded(word) if isinstance(word, bytes) else word) in self._wv.key_to_index

    def get_sentence_vector(self, text: str | bytes) -> Floats:
        text = _decoded(text)
        if isinstance(self.own, TextClassifier):
            return self.own.get_predictor().means([text])[0]
        words = [word for word in _SENTENCE_WORD.findall(text) if word in self._wv]
        units = search.unit(self._wv[words])
        return units.sum(axis=0) / np.float32(max(units.any(axis=1).sum(), 1))

    def get_nearest_neighbors(
        self, word: str | bytes, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        return [(score, key) for key, score in self._wv.most_similar([_decoded(word)], topn=k)]

    def get_analogies(
        self,
        wordA: str | bytes,
        wordB: str | bytes,
        wordC: str | bytes,
        k: int = 10,
        on_unicode_error: str = "strict",
    ) -> list[tuple[float, str]]:
        positive, negative = [_decoded(wordA), _decoded(wordC)], [_decoded(wordB)]
        return [(score, key) for key, score in self._wv.most_similar(positive, negative, topn=k)]

    def get_dimension(self) -> int:
        return self._wv.vector_size

    def get_input_matrix(self) -> Floats:
        return np.concatenate([self._wv.vectors_vocab, self._wv.all_buckets().matrix])

    def get_output_matrix(self) -> Floats:
        return np.array(self._model.get_output_layer().matrix)

    def get_input_vector(self, ind: int) -> Floats:
        wv = self._wv
        if not 0 <= ind < len(wv) + wv.bucket:
            raise IndexError(f"there are {len(wv) + wv.bucket} input rows, and no row {ind}")
        if ind < len(wv):
            return np.array(wv.vectors_vocab[ind])
        return wv.subwords.matrix[wv.subwords.buckets == ind - len(wv)].sum(axis=0)

    def set_matrices(self, input_matrix: ArrayLike, output_matrix: ArrayLike) -> None:
        """They may have another dimension than the model has."""
        inputs, outputs = np.array(input_matrix, np.float32), np.array(output_matrix, np.float32)
        wv, layer = self._wv, self._model.get_output_layer()
        dimension = inputs.shape[1] if inputs.ndim == 2 and inputs.size else wv.vector_size
        shapes = (len(wv) + wv.bucket, dimension), (len(layer.matrix), dimension)
        if (inputs.shape, outputs.shape) != shapes:
            raise SettingsError(f"the matrices must have the shapes {shapes[0]} and {shapes[1]}")
        if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
            raise SettingsError("the matrices must hold no NaN and no infinity")
        buckets = np.arange(wv.bucket, dtype=np.int32)
        subwords = Subwords(wv.subwords.ngrams, buckets, inputs[len(wv) :])
        self.set_rows(inputs[: len(wv)], subwords, outputs)

    def set_rows(self, own_rows: Floats, subwords: Subwords, outputs: Floats) -> None:
        """`set_matrices` without a row for every bucket, and without its checks."""
        model, wv, dimension = self._model, self._wv, outputs.shape[1]
        layer, attributes = model.get_output_layer(), wv.expandos
        locks, is_resized = (wv.vectors_lockf, wv.vectors_ngrams_lockf), dimension != wv.vector_size
        if is_resized:
            model.give_settings(vector_size=dimension)
            self.dim = dimension
        wv.set_parts(list(wv.index_to_key), own_rows, subwords)
        wv.expandos, wv.compression = attributes, None
        wv.vectors_lockf, wv.vectors_ngrams_lockf = locks
        layer.matrix = outputs
        if isinstance(self.own, TextClassifier):
            if self.is_quantized():
                model.notes = model.fasttext_codes = None
            if is_resized:  # the last column is no longer that of the class weights
                model.is_weighted = False
            self.own = TextClassifier.around(model)

    # The dictionary

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        words = list(self._wv.index_to_key)
        return (words, self._model.get_counts().copy()) if include_freq else words

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        if not self._spelt:
            return self.get_words(include_freq)
        labels = list(self._spelt)
        return (labels, self._model.label_counts.copy()) if include_freq else labels

    def _copy_of(self, name: str, own: list[Any]) -> list[Any]:
        """A list that the caller may change. It is kept, since loops ask for it again and again."""
        copies = vars(self).setdefault("_copies", {})
        source, length, copy = copies.get(name, (None, 0, []))
        if source is not own or length != len(own):
            copy = list(own)
            copies[name] = own, len(own), copy
        return copy

    @property
    def words(self) -> list[str]:
        return self._copy_of("words", self._wv.index_to_key)

    @property
    def labels(self) -> list[str]:
        return self._copy_of("labels", self._spelt or self._wv.index_to_key)

    def get_word_id(self, word: str | bytes) -> int:
        return self._wv.key_to_index.get(_decoded(word), -1)

    def get_label_id(self, label: str | bytes) -> int:
        label = _decoded(label)
        return self._spelt.index(label) if label in self._spelt else -1

    def get_subword_id(self, subword: str | bytes) -> int:
        return len(self._wv) + self._wv.subwords.ngrams.bucket_of(_decoded(subword))

    def get_subwords(
        self, word: str | bytes, on_unicode_error: str = "strict"
    ) -> tuple[list[str], NDArray[np.int64]]:
        word = _decoded(word)
        own, ngrams = [word] if word in self else [], self._wv.subwords.ngrams.spelt(word)
        ids = [*map(self.get_word_id, own), *map(self.get_subword_id, ngrams)]
        return own + ngrams, np.array(ids, np.int64)

    def get_line(self, text: Any, on_unicode_error: str = "strict") -> tuple[list[Any], list[Any]]:
        """A line's words up to its first </s>, and those of its labels that the model has."""
        if not isinstance(text, str | bytes):
            lines = list(map(self.get_line, text))
            return [words for words, _ in lines], [labels for _, labels in lines]
        tokens = tokenize(_decoded(text).replace("\n", " ") + "\n")
        tokens = tokens[: tokens.index(EOS) + 1]
        known = set(self._spelt)
        prefix = getattr(self._model, "prefix", None) or getattr(self, "label", PREFIX)
        words = [token for token in tokens if token not in known and not token.startswith(prefix)]
        return words, [token for token in tokens if token in known]

    # Files

    def save_model(self, path: PathLike) -> None:
        """Write fastText's `.bin` format, or `.ftz` if it is quantized, whatever the name."""
        if isinstance(self.own, TextClassifier):
            self.own.save_facebook(path, quantised=self._model.fasttext_codes is not None)
        else:
            save_facebook_model(self.own, path)

    def is_quantized(self) -> bool:
        is_ftz = getattr(self._model, "notes", None) == {"quantised": True}
        return is_ftz or self._wv.compression is not None

    def quantize(
        self,
        input: PathLike | None = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = True,
    ) -> None:
        """Keep `cutoff` input rows, or with 0 all, and code each `dsub` numbers as one byte.

        If rows were dropped, `retrain` first trains the rest on `input`. `qnorm` codes the rows'
        lengths apart, and `qout` codes the output matrix too. A failure leaves the model as it was.
        """
        from wordkin.fasttext import quantizing  # it imports Numba, which takes a second

        if not isinstance(self.own, TextClassifier):
            raise SettingsError(
                "fastText's files hold only quantized classifiers. For a small model of words, "
                "use wordkin.compress(model.own)."
            )
        retraining = None
        if retrain:
            if not input:
                raise SettingsError("retrain=True needs input=, the file to train on")
            retraining = quantizing.Retraining(input, self.encoding, epoch, lr, thread, verbose)
        with training.in_fasttexts_terms():
            self.own = quantizing.quantized(
                self.own, cutoff=cutoff, dsub=dsub, qnorm=qnorm, qout=qout, retraining=retraining
            )

    def get_meter(self, *_: Any, **__: Any) -> NoReturn:
        raise SettingsError(
            "wordkin has no get_meter: use test_label, or model.own.predict_proba for curves"
        )


def load_model(path: PathLike) -> _FastText:
    """Open a `.bin` or `.ftz` file, or a native file of a classifier or of a `FastText`."""
    return _FastText(path)


def _trained(own: TextClassifier | FastText, settings: dict[str, Any]) -> _FastText:
    model = _FastText()
    model.own = own
    vars(model).update({name: settings[name] for name in settings.keys() - {"input", "model"}})
    return model


def train_supervised(*by_position: Any, **by_name: Any) -> _FastText:
    """Train a classifier on `input`, with the settings and the defaults of fastText."""
    settings = training.merged_settings(training.SUPERVISED, by_position, by_name)
    with training.in_fasttexts_terms():
        return _trained(training.trained_classifier(settings), settings)


def train_unsupervised(*by_position: Any, **by_name: Any) -> _FastText:
    """Train word vectors on `input`, with the settings and the defaults of fastText."""
    settings = training.merged_settings(training.UNSUPERVISED, by_position, by_name)
    with training.in_fasttexts_terms():
        return _trained(training.trained_words(settings), settings)
