"""What a model holds: its settings, its two layers and its history."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wordkin.core.settings import SETTING_NAMES, Settings
from wordkin.core.types import Counts, Floats
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.tokenizers import Splitter
from wordkin.errors import CorpusError, SettingsError, TrainingError
from wordkin.layers.weights import OutputLayer, Weights
from wordkin.vectors import KeyedVectors
from wordkin.vectors.store import renamed


class ModelState:
    """Each setting is a plain attribute, as in gensim. They are checked again when used."""

    vector_size: int
    sg: int
    hs: int
    negative: int
    sample: float
    alpha: float
    min_alpha: float
    epochs: int
    seed: int
    replicas: int | None = None  # a pickled model may be older than this setting
    ray: str | None = None

    iter = renamed("iter", "epochs")
    most_similar = renamed("most_similar", "wv.most_similar")
    similarity = renamed("similarity", "wv.similarity")

    def __init__(self, settings: Settings) -> None:
        for name in SETTING_NAMES:
            setattr(self, name, getattr(settings, name))
        self.wv = KeyedVectors(settings.vector_size)
        self._output: OutputLayer | None = None
        self.tokenizer: Splitter | None = None
        self.phrases: FrozenPhrases | None = None
        self._lost_tokenizer = False  # it was a function, which a file cannot hold

        self.loss_history: list[float] = []
        self.running_training_loss = self.total_train_time = 0.0
        self.min_alpha_yet_reached = settings.alpha
        self.train_count = self.corpus_count = self.corpus_total_words = 0
        self.effective_min_count = int(settings.min_count)

    @property
    def settings(self) -> Settings:
        """The hyperparameters as they are now, checked and frozen."""
        return Settings(**{name: getattr(self, name) for name in SETTING_NAMES})

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    def _own_share(self, settings: Settings) -> Settings:
        """The settings by which this process takes memory. On Ray it holds no replica."""
        return settings if self.ray is None else replace(settings, replicas=None)

    def _stopwords(self) -> frozenset[str]:
        return frozenset() if self.wv.tokenizer is None else self.wv.tokenizer.stopwords

    def _check_tokenizer(self) -> None:
        if self._lost_tokenizer and self.tokenizer is None:
            raise SettingsError(
                "this model was trained with a tokenizer function, which its file could not hold: "
                "set model.tokenizer to it, or pass lists of tokens"
            )

    def _known_rows(self, words: Iterable[Any]) -> list[int]:
        if isinstance(words, str):
            raise CorpusError(f"{words!r:.60} is a string: pass a list of tokens")
        wv = self.wv
        rows = (wv.find_row(w) if isinstance(w, str) else wv.key_to_index.get(w) for w in words)
        return [row for row in rows if row is not None]

    def _counts(self) -> Counts:
        counts = np.array(self.wv.expandos.get("count", np.ones(len(self.wv))), np.int64)
        if counts.shape != (len(self.wv),) or (counts < 0).any():
            raise TrainingError("wv.expandos['count'] must hold a count of 0 or more for each word")
        return counts

    def _output_layer(self) -> OutputLayer:
        if self._output is None:
            raise TrainingError("the model has no vocabulary yet: call build_vocab first")
        self._output = self._output.following(self.wv.index_to_key, self._counts())
        return self._output

    def _weights(self) -> Weights:
        """The arrays to train in place. Do not keep them: `wv` caches norms only if unshared."""
        output, wv, settings = self._output_layer(), self.wv, self.settings
        built = output.matrix.shape[1], output.has_negative, output.tree is not None
        if built != (settings.vector_size, bool(settings.negative), bool(settings.hs)):
            raise TrainingError(
                "vector_size, hs, or whether negative is 0 has changed since the vocabulary was "
                "built: make a new model with those settings"
            )
        shape = (len(wv), settings.vector_size)
        if wv.vectors.shape != shape:
            raise TrainingError(f"wv.vectors has the shape {wv.vectors.shape}, not {shape}")
        rows = np.fromiter(wv.key_to_index.values(), np.int64)
        if not ((rows >= 0) & (rows < len(wv))).all():  # the kernels check no index
            raise TrainingError(f"wv.key_to_index has rows outside its {len(wv)} words")
        locks = np.asarray(wv.vectors_lockf, np.float32)
        if locks.shape not in ((1,), (len(wv),)):
            raise TrainingError(
                f"wv.vectors_lockf has the shape {locks.shape}: give it one number, or one for "
                f"each of the {len(wv)} words"
            )
        if wv.vectors.dtype != np.float32 or not wv.vectors.flags.writeable:
            wv.vectors = np.array(wv.vectors, np.float32)
        return Weights(wv.vectors, locks, self._counts(), output)

    def _output_part(self, name: str, part: str) -> Floats:
        rows: Floats | None = None if self._output is None else getattr(self._output_layer(), part)
        if rows is None or not len(rows):
            raise AttributeError(f"the model has no {name}: no vocabulary, or another objective")
        return rows

    @property
    def syn1neg(self) -> Floats:
        """The output vectors of negative sampling, one for each word."""
        return self._output_part("syn1neg", "word_rows")

    @syn1neg.setter
    def syn1neg(self, rows: ArrayLike) -> None:
        self.syn1neg[:] = rows

    @property
    def syn1(self) -> Floats:
        """The output vectors of hierarchical softmax, one for each inner node, and one unused."""
        return self._output_part("syn1", "node_rows")

    @syn1.setter
    def syn1(self, rows: ArrayLike) -> None:
        self.syn1[:] = rows

    def __repr__(self) -> str:
        objectives = ["hs"] * bool(self.hs) + [f"neg={self.negative}"] * bool(self.negative)
        return (
            f"{type(self).__name__}<{'skip-gram' if self.sg else 'CBOW'}, "
            f"{' + '.join(objectives)}, vocab={len(self.wv)}, vector_size={self.vector_size}, "
            f"alpha={self.alpha}, {len(self.loss_history)} epochs trained>"
        )
