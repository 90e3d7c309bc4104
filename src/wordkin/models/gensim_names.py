"""gensim's attributes of a model, each of which stands for a part of a `Model`."""

from dataclasses import replace
from typing import Any, Generic, Literal, Self, TypeVar, overload

from numpy.typing import ArrayLike

from wordkin.core.settings import Batching, Precision, RateRule
from wordkin.core.types import Floats
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.models.state import ModelState
from wordkin.text.tokenizers import Splitter
from wordkin.vectors.store import renamed

Held = TypeVar("Held")


class _Attribute(Generic[Held]):
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def read(self, model: ModelState) -> Any:
        raise NotImplementedError

    @overload
    def __get__(self, model: None, owner: type) -> Self: ...
    @overload
    def __get__(self, model: ModelState, owner: type) -> Held: ...
    def __get__(self, model: ModelState | None, owner: type) -> Any:
        return self if model is None else self.read(model)


class Setting(_Attribute[Held]):
    """It takes any value, which is checked when it is used."""

    def read(self, model: ModelState) -> Any:
        if self.name not in model.setting_values:  # a subclass asks before its base is made
            raise AttributeError(self.name)
        return model.setting_values[self.name]

    def __set__(self, model: ModelState, value: Held) -> None:
        model.give_settings(**{self.name: value})


class _OfHistory(_Attribute[Held]):
    def read(self, model: ModelState) -> Any:
        return getattr(model.training_history, self.name)

    def __set__(self, model: ModelState, value: Held) -> None:
        setattr(model.training_history, self.name, value)


class _OfText(_Attribute[Held]):
    def read(self, model: ModelState) -> Any:
        return getattr(model.text_pipeline, self.name)

    def __set__(self, model: ModelState, value: Held) -> None:
        change: dict[str, Any] = {self.name: value}
        model.text_pipeline = replace(model.text_pipeline, **change)


class _OfPlacement(_Attribute[Held]):
    def read(self, model: ModelState) -> Any:
        return getattr(model.placement, self.name)

    def __set__(self, model: ModelState, value: Held) -> None:
        change: dict[str, Any] = {self.name: value}
        model.placement = model.placement._replace(**change)


class GensimNames(ModelState):
    vector_size = Setting[int]()
    sg = Setting[int]()
    hs = Setting[int]()
    negative = Setting[int]()
    ns_exponent = Setting[float]()
    cbow_mean = Setting[int]()
    window = Setting[int | Literal["all"]]()
    shrink_windows = Setting[bool]()
    sample = Setting[float]()
    min_count = Setting[float]()
    max_vocab_size = Setting[int | None]()
    max_final_vocab = Setting[int | None]()
    sorted_vocab = Setting[int]()
    alpha = Setting[float]()
    min_alpha = Setting[float]()
    epochs = Setting[int]()
    batching = Setting[Batching]()
    seed = Setting[int]()
    workers = Setting[int]()
    replicas = Setting[int | None]()
    rate_rule = Setting[RateRule]()
    precision = Setting[Precision]()

    loss_history = _OfHistory[list[float]]()
    """Each epoch's mean loss of a prediction, as it was met during training."""
    fixed_sample_losses = _OfHistory[list[float]]()
    """The mean loss after each epoch on the same sample of windows, so that epochs compare."""
    running_training_loss = _OfHistory[float]()
    min_alpha_yet_reached = _OfHistory[float]()
    total_train_time = _OfHistory[float]()
    train_count = _OfHistory[int]()
    passes_trained = _OfHistory[int]()
    corpus_count = _OfHistory[int]()
    corpus_total_words = _OfHistory[int]()
    effective_min_count = _OfHistory[int]()

    tokenizer = _OfText[Splitter | None]()
    phrases = _OfText[FrozenPhrases | None]()
    encoding = _OfText[str]()

    device = _OfPlacement[str]()
    ray = _OfPlacement[str | None]()

    iter = renamed("iter", "epochs")
    most_similar = renamed("most_similar", "wv.most_similar")
    similarity = renamed("similarity", "wv.similarity")

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    @property
    def syn1neg(self) -> Floats:
        """The output vectors of negative sampling, one for each word."""
        if not (self.has_output_layer() and self.get_output_layer().has_negative):
            raise AttributeError("the model has no syn1neg: no vocabulary, or another objective")
        return self.get_output_layer().word_rows

    @syn1neg.setter
    def syn1neg(self, rows: ArrayLike) -> None:
        self.syn1neg[:] = rows

    @property
    def syn1(self) -> Floats:
        """The output vectors of hierarchical softmax, one for each inner node, and one unused."""
        if not self.has_output_layer() or self.get_output_layer().tree is None:
            raise AttributeError("the model has no syn1: no vocabulary, or another objective")
        return self.get_output_layer().node_rows

    @syn1.setter
    def syn1(self, rows: ArrayLike) -> None:
        self.syn1[:] = rows
