"""What a model holds: its settings, its treatment of text, its two layers and its history."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Floats, Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import SettingsError, TrainingError
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import PathFinder, Tree
from wordkin.layers.weights import WORDS_REMOVED, InputLayer, OutputLayer, Weights
from wordkin.training.history import HISTORY_NAMES, History
from wordkin.training.placement import Placement
from wordkin.vectors import KeyedVectors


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


# A pickle holds the parts of the treatment of text under these names.
_PICKLED_TEXT = {
    "tokenizer": "tokenizer",
    "phrases": "phrases",
    "encoding": "encoding",
    "_learns_phrases": "learns_phrases",
    "_lost_tokenizer": "lost_tokenizer",
}


def _take(state: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: state.pop(name) for name in names if name in state}


class ModelState:
    settings_type: ClassVar[type[Settings]] = Settings

    setting_values: Mapping[str, Any] = {}  # as they were assigned; `settings` checks them
    left_out: frozenset[str] = frozenset()
    """The settings that were not given, and so are chosen from the corpus."""
    _text_pipeline: TextPipeline
    placement = Placement()  # where it trains, which is not saved
    waiting_counts: Mapping[Key, int] = {}
    """Of the items that have not reached `min_count` yet. An update adds to them."""
    table_options: Mapping[str, Any] | None = None
    """How the table that it last learned words from was read."""

    def __init__(self, settings: Settings, text_pipeline: TextPipeline | None = None) -> None:
        self.setting_values = dataclasses.asdict(settings)
        self.wv = KeyedVectors(settings.vector_size)
        """The words and their vectors: a [KeyedVectors][wordkin.KeyedVectors]."""
        self._output: OutputLayer | None = None
        self.text_pipeline = text_pipeline or TextPipeline()
        self.training_history = History(
            min_alpha_yet_reached=settings.alpha, effective_min_count=int(settings.min_count)
        )

    def __getstate__(self) -> dict[str, Any]:
        """One flat dict, which names none of the classes of a model's parts."""
        state = dict(vars(self))
        state.pop("placement", None)
        pipeline = state.pop("_text_pipeline")
        state |= {key: getattr(pipeline, name) for key, name in _PICKLED_TEXT.items()}
        state |= state.pop("setting_values")
        state |= vars(state.pop("training_history"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "training_history" not in vars(self):  # the oldest pickles name no rule, and had this
            ModelState.__init__(self, self.settings_type(rate_rule="flat"))
        state = dict(state)
        self.setting_values = {**self.setting_values, **_take(state, self.settings_type.names())}
        self.training_history = replace(self.training_history, **_take(state, HISTORY_NAMES))
        text = {_PICKLED_TEXT[key]: value for key, value in _take(state, _PICKLED_TEXT).items()}
        self._text_pipeline = replace(self._text_pipeline, **text)
        vars(self).update(state)
        self._lend_paths()
        pipeline = self._text_pipeline
        if pipeline.phrases is not None or pipeline.needs_function:
            self._lend_text_rules()  # the vectors of older pickles lack them

    @property
    def text_pipeline(self) -> TextPipeline:
        """The treatment of text. `wv` holds the part of it that its own queries need."""
        return replace(self._text_pipeline, stored=self.wv.tokenizer)

    @text_pipeline.setter
    def text_pipeline(self, pipeline: TextPipeline) -> None:
        self._text_pipeline, self.wv.tokenizer = pipeline, pipeline.stored
        self._lend_text_rules()

    def _lend_text_rules(self) -> None:
        """For `wv.embed`, and for the file that `wv.save` writes."""
        self.wv.phrases = self._text_pipeline.phrases
        self.wv.needs_tokenizer = self._text_pipeline.needs_function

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
        return self.settings_type(**{**self.setting_values, **changes})

    def give_settings(self, **values: Any) -> None:
        """As a user gives them, so they are never chosen from a corpus again."""
        self.setting_values = {**self.setting_values, **values}
        self.left_out -= values.keys()

    def choose_settings(self, **values: Any) -> None:
        """Those of these settings that were left out take these values."""
        chosen = {name: value for name, value in values.items() if name in self.left_out}
        self.setting_values = {**self.setting_values, **chosen}

    def apply_settings(self, settings: Settings) -> None:
        """Make these the model's hyperparameters. A left-out one is given only if it changes."""
        values = dataclasses.asdict(settings)
        for name in self.left_out & values.keys():
            if values[name] == self.setting_values[name]:
                del values[name]
        self.give_settings(**values)

    # How the model chooses its rows. Another model overrides some of these.

    def get_architecture(self) -> Architecture:
        """How a window's context becomes inputs."""
        return Architecture.of_word2vec(self.settings)

    def get_input_layer(self) -> InputLayer:
        """The input vectors, to be trained in place: a row for each word, and then any others."""
        wv = self.wv
        locks = checked_locks(wv, self.setting_values["vector_size"], "wv", "words")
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
        """Both layers, to be trained in place."""
        output = self.get_fitting_output(self.settings)
        return Weights(self.get_input_layer(), output, self.get_counts())

    def get_placement(self) -> Placement:
        return self.placement

    def __repr__(self) -> str:
        values, objectives = self.setting_values, []
        if values["hs"]:
            objectives.append("hs")
        if values["negative"]:
            objectives.append(f"neg={values['negative']}")
        return (
            f"{type(self).__name__}<{'skip-gram' if values['sg'] else 'CBOW'}, "
            f"{' + '.join(objectives)}, vocab={len(self.wv)}, vector_size={values['vector_size']}, "
            f"alpha={values['alpha']}, {len(self.training_history.loss_history)} epochs trained>"
        )
