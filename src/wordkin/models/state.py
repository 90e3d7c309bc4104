"""What a model holds: its settings, its treatment of text, its two layers and its history."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from wordkin.core.settings import RateRule, Settings
from wordkin.core.types import Counts, Floats, Key
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.tokenizers import Splitter
from wordkin.errors import SettingsError, TrainingError
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import PathFinder, Tree
from wordkin.layers.weights import WORDS_REMOVED, InputLayer, OutputLayer, Weights
from wordkin.storage.storable import Storable
from wordkin.training.placement import Placement
from wordkin.vectors import KeyedVectors
from wordkin.vectors.store import renamed


def checked_locks(vectors: KeyedVectors, dimension: int, name: str, keys: str) -> Floats:
    """The factors on the rows' updates, once it is sure that they and the rows fit the keys."""
    vectors.follow_keys()
    if vectors.vectors.shape != (shape := (len(vectors), dimension)):
        raise TrainingError(f"{name}.vectors has the shape {vectors.vectors.shape}, not {shape}")
    locks = np.asarray(vectors.vectors_lockf, np.float32)
    if locks.shape not in ((1,), (len(vectors),)):
        raise TrainingError(
            f"{name}.vectors_lockf has the shape {locks.shape}: give it one number, or one for "
            f"each of the {len(vectors)} {keys}"
        )
    return locks


class ModelState(Storable):
    """Each setting is a plain attribute, as in gensim. They are checked again when used."""

    settings_type: ClassVar[type[Settings]] = Settings

    vector_size: int
    cbow_mean: int
    sg: int
    hs: int
    negative: int
    sample: float
    alpha: float
    min_alpha: float
    epochs: int
    seed: int
    workers: int
    tokenizer: Splitter | None
    phrases: FrozenPhrases | None
    encoding: str
    _learns_phrases: bool
    _lost_tokenizer: bool
    # A pickled model may be older than these.
    replicas: int | None = None
    rate_rule: RateRule = "flat"
    fixed_sample_losses: Sequence[float] = ()
    passes_trained = 0
    left_out: frozenset[str] = frozenset()
    """The settings that were not given, and so are chosen from the corpus."""
    waiting_counts: Mapping[Key, int] = {}
    """Of the items that have not reached `min_count` yet. An update adds to them."""
    table_options: Mapping[str, Any] | None = None
    """How the table that it last learned words from was read."""

    # Not part of a saved or pickled model.
    callbacks: Sequence[Any] = ()
    progress = False
    device = "cpu"
    ray: str | None = None
    raw_vocab: Mapping[Key, int] = {}
    _TRANSIENT: tuple[str, ...] = ("callbacks", "progress", "device", "ray", "raw_vocab")

    iter = renamed("iter", "epochs")
    most_similar = renamed("most_similar", "wv.most_similar")
    similarity = renamed("similarity", "wv.similarity")

    def __init__(self, settings: Settings, text_pipeline: TextPipeline | None = None) -> None:
        self.apply_settings(settings)
        self.wv = KeyedVectors(settings.vector_size)
        """The words and their vectors: a [KeyedVectors][wordkin.KeyedVectors]."""
        self.text_pipeline = text_pipeline or TextPipeline()
        self._output: OutputLayer | None = None

        self.loss_history: list[float] = []
        """Each epoch's mean loss of a prediction, as it was met during training."""
        self.fixed_sample_losses = []
        """The mean loss after each epoch on the same sample of windows, so that epochs compare."""
        self.running_training_loss = self.total_train_time = 0.0
        self.min_alpha_yet_reached = settings.alpha
        self.train_count = self.corpus_count = self.corpus_total_words = 0
        self.effective_min_count = int(settings.min_count)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.left_out:  # it is given now
            self.left_out -= {name}
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._TRANSIENT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._lend_paths()

    @property
    def text_pipeline(self) -> TextPipeline:
        """The treatment of text as it is now. Like the settings, its parts are plain attributes."""
        parts = self.tokenizer, self.wv.tokenizer, self.phrases, self._learns_phrases
        return TextPipeline(*parts, self.encoding, self._lost_tokenizer)

    @text_pipeline.setter
    def text_pipeline(self, pipeline: TextPipeline) -> None:
        self.tokenizer, self.wv.tokenizer = pipeline.tokenizer, pipeline.stored
        self.phrases, self._learns_phrases = pipeline.phrases, pipeline.learns_phrases
        self.encoding, self._lost_tokenizer = pipeline.encoding, pipeline.lost_tokenizer

    @property
    def settings(self) -> Settings:
        """The hyperparameters as they are now, checked and frozen.

        A loop that steps `alpha` down by hand may end at 0 or below. Only training minds that: to
        save or to use the model, the usual rates stand in.
        """
        try:
            return self.training_settings()
        except SettingsError:
            return self.training_settings(alpha=None, min_alpha=Settings.min_alpha)

    def training_settings(self, **changes: Any) -> Settings:
        """The hyperparameters with these changes. Any that is out of range is an error."""
        own = {name: getattr(self, name) for name in self.settings_type.names()}
        return self.settings_type(**own | changes)

    def apply_settings(self, settings: Settings) -> None:
        """Make these the model's hyperparameters. A left-out one is given only if it changes."""
        for name in settings.names():
            value = getattr(settings, name)
            if name not in self.left_out or value != getattr(self, name):
                setattr(self, name, value)

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    # How the model chooses its rows. Another model overrides some of these.

    def get_architecture(self) -> Architecture:
        """How a window's context becomes inputs."""
        return Architecture.of_word2vec(self.settings)

    def get_input_layer(self) -> InputLayer:
        """The input vectors, to be trained in place: a row for each word, and then any others."""
        wv, locks = self.wv, checked_locks(self.wv, self.vector_size, "wv", "words")
        if wv.vectors.dtype != np.float32 or not wv.vectors.flags.writeable:
            wv.vectors = np.array(wv.vectors, np.float32)
        return InputLayer(wv.vectors, locks)

    def follow_weights(self) -> None:
        """Called when training has changed the input layer, for what is derived from it."""

    def extra_rows(self) -> dict[str, int]:
        """How many input rows there are, or will be, beyond the words': "buckets" or "tags"."""
        return {}

    def prepare_for(self, words: Sequence[Key]) -> None:
        """Called before a new vocabulary gets its rows."""

    def build_tree(self, counts: Counts) -> Tree:
        return Tree.from_counts(counts)

    def get_output_layer(self) -> OutputLayer:
        """The output vectors, brought into line with `wv`'s words."""
        if self._output is None:
            raise TrainingError("the model has no vocabulary yet: call build_vocab first")
        if self._output.words != self.wv.index_to_key:
            if len(self.wv) < len(self._output.words):
                raise TrainingError(WORDS_REMOVED)
            self._output = self._output.following(self.wv.index_to_key, self.get_counts())
            self._lend_paths()
        return self._output

    def set_output_layer(self, layer: OutputLayer | None) -> None:
        self._output = layer
        self._lend_paths()

    def _lend_paths(self) -> None:
        """For `wv.get_vecattr(word, "code")`."""
        if self._output is not None and self._output.tree is not None:
            self.wv.path_of = PathFinder(self._output.tree, self._output.words)

    def has_output_layer(self) -> bool:
        return self._output is not None

    def get_counts(self) -> Counts:
        """How often each word occurred."""
        self.wv.follow_keys()
        counts = self.wv.expandos.get("count")
        counts = np.ones(len(self.wv), np.int64) if counts is None else np.asarray(counts, np.int64)
        if counts.shape != (len(self.wv),) or counts.min(initial=0) < 0:
            raise TrainingError("wv.expandos['count'] must hold a count of 0 or more for each word")
        return counts

    def get_fitting_output(self, settings: Settings) -> OutputLayer:
        output = self.get_output_layer()
        built = output.matrix.shape[1], output.has_negative, output.tree is not None
        if built != (settings.vector_size, bool(settings.negative), bool(settings.hs)):
            raise TrainingError(
                "vector_size, hs, or whether negative is 0 has changed since the vocabulary was "
                "built: make a new model with those settings"
            )
        return output

    def get_weights(self) -> Weights:
        """Both layers. Do not keep them: `wv` caches its norms only while nothing shares it."""
        output = self.get_fitting_output(self.settings)
        return Weights(self.get_input_layer(), output, self.get_counts())

    def get_placement(self) -> Placement:
        return Placement(self.device, self.ray)

    def _output_part(self, name: str, part: str) -> Floats:
        if self._output is None or not len(rows := getattr(self.get_output_layer(), part)):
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
