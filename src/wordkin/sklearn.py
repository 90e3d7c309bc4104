"""Word vectors as a step of a scikit-learn pipeline. This needs the `sklearn` extra."""

import math
import os
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Precision, Settings
from wordkin.core.types import Floats, PathLike
from wordkin.errors import CorpusError, import_extra
from wordkin.layers.ngrams import NGrams
from wordkin.models import FastText, Word2Vec
from wordkin.models.defaults import AUTO, Auto
from wordkin.models.opening import load_model_or_vectors
from wordkin.models.texts import embedder_of
from wordkin.sources.paired import listed_texts
from wordkin.text.tokenizers import Splitter
from wordkin.vectors import KeyedVectors
from wordkin.vectors.embedding import Embedder

_base = import_extra("sklearn.base", "sklearn")
_validation = import_extra("sklearn.utils.validation", "sklearn")

__all__ = ["Word2VecVectorizer"]

_SAMPLED_TEXTS = 1000  # enough to tell whether pretrained vectors suit them


class Word2VecVectorizer(_base.TransformerMixin, _base.BaseEstimator):  # type: ignore[misc,name-defined]
    """Trains word vectors in `fit`, and turns each text into their mean in `transform`.

    >>> make_pipeline(Word2VecVectorizer(sg=1), StandardScaler(), LogisticRegression())

    A text is a string or a list of tokens. The settings are `Word2Vec`'s, but strings are split by
    the tokenizer "words" unless another is named, and one worker makes fits repeatable.
    `subwords` trains a `FastText` with n-grams of `min_n` to `max_n`, for unseen words too.

    `pretrained` is a model, vectors or the path of either. Then nothing is trained, and of the
    other settings only `tokenizer` counts, in the place of the model's own. After `fit`, the model
    or the vectors are in `model_`.
    """

    # A pickle may be older than these.
    subwords = False
    min_n: int | Auto = NGrams.min_n
    max_n: int | Auto = NGrams.max_n
    precision: Precision = Settings.precision

    def __init__(
        self,
        *,
        vector_size: int = Settings.vector_size,
        sg: int = Settings.sg,
        hs: int = Settings.hs,
        negative: int = Settings.negative,
        ns_exponent: float = Settings.ns_exponent,
        window: int | str = Settings.window,
        min_count: float = Settings.min_count,
        max_final_vocab: int | None = None,
        sample: float | Auto = AUTO,
        alpha: float | None = None,
        epochs: int | Auto = AUTO,
        seed: int | None = Settings.seed,
        workers: int | None = 1,
        tokenizer: str | Splitter | None = None,
        stopwords: Collection[str] | PathLike = (),
        phrases: bool = False,
        pretrained: Word2Vec | KeyedVectors | PathLike | None = None,
        subwords: bool = False,
        min_n: int | Auto = AUTO,
        max_n: int | Auto = AUTO,
        precision: Precision = Settings.precision,
    ) -> None:
        self.vector_size = vector_size
        self.sg = sg
        self.hs = hs
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.window = window
        self.min_count = min_count
        self.max_final_vocab = max_final_vocab
        self.sample = sample
        self.alpha = alpha
        self.epochs = epochs
        self.seed = seed
        self.workers = workers
        self.tokenizer = tokenizer
        self.stopwords = stopwords
        self.phrases = phrases
        self.pretrained = pretrained
        self.subwords = subwords
        self.min_n = min_n
        self.max_n = max_n
        self.precision = precision

    def _trained_on(self, texts: list[Any]) -> Word2Vec:
        settings = {name: getattr(self, name) for name in Word2VecVectorizer._get_param_names()}
        del settings["pretrained"]
        has_strings = any(isinstance(text, str) for text in texts)
        if has_strings and not all(isinstance(text, str) for text in texts):
            raise CorpusError("some texts are strings and some are lists of tokens: use one kind")
        settings["tokenizer"] = (self.tokenizer or "words") if has_strings else None
        if settings.pop("subwords"):
            return FastText(texts, **settings)
        del settings["min_n"], settings["max_n"]
        return Word2Vec(texts, **settings)

    def _get_embedder(self) -> Embedder:
        _validation.check_is_fitted(self)
        return embedder_of(self.model_, getattr(self, "_fit_tokenizer", self.tokenizer))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on the texts `X`, or open the pretrained vectors. `y` is not used."""
        texts = listed_texts(X)
        if isinstance(self.pretrained, str | os.PathLike):
            self.model_ = load_model_or_vectors(self.pretrained)
        elif self.pretrained is not None:
            self.model_ = self.pretrained
        else:
            self.model_ = self._trained_on(texts)
        self._fit_tokenizer = self.tokenizer  # `set_params` takes effect at the next fit
        embedder = self._get_embedder()
        if self.pretrained is not None and texts:
            step = math.ceil(len(texts) / _SAMPLED_TEXTS)
            sample = embedder.mean_vectors(texts[::step])
            sample.check_coverage(chose_tokenizer=self.tokenizer is not None)
        return self

    def transform(self, X: Any) -> Floats:
        """A row for each text. One with no known word gets zeros, and a warning counts those."""
        return self._get_embedder().embed(listed_texts(X))

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        texts = listed_texts(X)  # a generator can be read only once
        # Not through `transform`, whose DataFrame would lose the index of `X`.
        return self.fit(texts)._get_embedder().embed(texts)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """word2vec0, word2vec1 and so on, one for each dimension."""
        return np.array(
            [f"word2vec{n}" for n in range(self._get_embedder().wv.vector_size)], object
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.pretrained is None and (
            self.workers != 1 or self.seed is None
        )
        return tags
