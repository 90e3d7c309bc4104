"""Carrying a model, or its vectors, between gensim and wordkin. Everything is copied."""

import copy
import dataclasses
from types import SimpleNamespace
from typing import Any

import numpy as np

from wordkin.core.settings import SETTING_NAMES
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.errors import SettingsError, import_extra, warn
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer
from wordkin.models import Doc2Vec, FastText, Word2Vec
from wordkin.models.tagging import WORDS_SEEN
from wordkin.training.history import HISTORY_NAMES
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors
from wordkin.vectors.store import plain_key

_NOT_IN_GENSIM = ("batching", "replicas", "rate_rule", "precision")
_SETTINGS = [name for name in SETTING_NAMES if name not in _NOT_IN_GENSIM]
_HISTORY = {"comment", "compute_loss", *HISTORY_NAMES}
_HISTORY -= {"passes_trained", "loss_history", "fixed_sample_losses"}
_DERIVED = ("code", "point", "sample_int")  # what gensim works out from the counts
_GENSIM_SENTENCE = 10_000  # gensim trains no longer sentence


def _copy_vectors(source: Any, target: Any) -> None:
    if isinstance(source, KeyedVectors):
        source.follow_keys()
    target.index_to_key = [plain_key(key) for key in source.index_to_key]
    target.key_to_index = {plain_key(key): row for key, row in source.key_to_index.items()}
    target.vectors = np.array(source.vectors, order="C")
    target.vectors_lockf = np.array(getattr(source, "vectors_lockf", [1]), np.float32)
    for name, column in source.expandos.items():
        if name not in _DERIVED:
            # gensim leaves its columns short when a vector is added.
            missing = np.zeros(max(len(source) - len(column), 0), column.dtype)
            target.expandos[name] = np.concatenate([column, missing])
    if _ngrams_of(source) and len(source):
        _copy_subwords(source, target)


def _ngrams_of(vectors: Any) -> dict[str, Any]:
    """Nothing, for vectors that have no subwords."""
    names = ("min_n", "max_n", "bucket") if hasattr(vectors, "adjust_vectors") else ()
    return {name: getattr(vectors, name) for name in names}


def _copy_subwords(source: Any, target: Any) -> None:
    source = copy.copy(source)  # so that wordkin's own do not stay spread over all buckets
    target.vectors_vocab = np.array(source.vectors_vocab)
    target.vectors_ngrams = np.array(source.vectors_ngrams)
    for name in ("vectors_vocab_lockf", "vectors_ngrams_lockf"):
        setattr(target, name, np.array(getattr(source, name, [1]), np.float32))


def _of_documents(source: Any, settings: dict[str, Any]) -> dict[str, Any]:
    own = {"dm": int(source.dm), "dbow_words": source.dbow_words, "dm_concat": source.dm_concat}
    return {name: value for name, value in settings.items() if name != "sg"} | own


def _copy_tags(source: Any, target: KeyedVectors) -> None:
    """gensim leaves integer tags out of `key_to_index`, and counts no words for them."""
    _copy_vectors(source, target)
    target.set_rows(target.index_to_key, target.vectors)
    target.expandos.pop(WORDS_SEEN, None)


def _check_numbers(tags: KeyedVectors) -> None:
    if any(type(tag) is int and tag != row for row, tag in enumerate(tags.index_to_key)):
        warn(
            "gensim takes an integer tag for a row's number when it trains, and these tags are "
            "not 0, 1, 2...: query its model, but do not train it further"
        )


def _copy_history(source: Any, target: Any) -> None:
    for name in _HISTORY:
        if hasattr(source, name):
            setattr(target, name, plain_key(getattr(source, name)))


def _tree_of(vectors: Any, words: int) -> Tree:
    children = np.zeros((words - 1, 2), np.int32)
    paths = zip(vectors.expandos["point"][:words], vectors.expandos["code"][:words], strict=True)
    for word, (nodes, code) in enumerate(paths):
        children[nodes, code] = [*nodes[1:], ~word]
    return Tree(children)


def from_gensim(source: Any) -> Any:
    """wordkin's model, KeyedVectors or FrozenPhrases for gensim's. A model can go on training.

    >>> model = from_gensim(gensim.utils.SaveLoad.load("old.model"))

    That opens any file that gensim has saved, also after `patch_gensim`.
    """
    models = import_extra("gensim.models", "gensim")
    if isinstance(source, models.phrases.FrozenPhrases):  # it has scores, and no counts to export
        return FrozenPhrases(
            SimpleNamespace(**vars(source), export_phrases=source.phrasegrams.copy)
        )
    if isinstance(source, models.phrases.Phrases):
        return FrozenPhrases(source)
    if isinstance(source, models.KeyedVectors):
        ngrams = _ngrams_of(source)
        vectors_type = FastTextKeyedVectors if ngrams else KeyedVectors
        vectors = vectors_type(source.vector_size, **ngrams)
        _copy_vectors(source, vectors)
        return vectors
    if not isinstance(source, models.Word2Vec):
        raise SettingsError(
            "from_gensim takes gensim's Word2Vec, FastText, Doc2Vec, KeyedVectors or Phrases, not "
            f"{type(source).__module__}.{type(source).__name__}. Open gensim's file with "
            "gensim.utils.SaveLoad.load(path); of another model, pass its .wv"
        )
    return _model_from_gensim(source, has_documents=isinstance(source, models.Doc2Vec))


def _model_from_gensim(source: Any, has_documents: bool) -> Any:
    settings = {name: getattr(source, name) for name in _SETTINGS}
    ngrams = _ngrams_of(source.wv)
    if has_documents:
        model: Any = Doc2Vec(**_of_documents(source, settings), rate_rule="flat")
        _copy_tags(source.dv, model.dv)
        model.wv.is_untrained = not model.settings.reach(2)
    elif ngrams:
        model = FastText(**settings, **ngrams, rate_rule="flat")
    else:
        model = Word2Vec(**settings, rate_rule="flat")
    _copy_vectors(source.wv, model.wv)
    _copy_history(source, model)
    if len(source.wv):
        trained = len(source.syn1 if source.hs else source.syn1neg)  # the rest were added since
        tree = _tree_of(source.wv, trained) if source.hs else None
        words = model.wv.index_to_key[:trained]
        output = OutputLayer.zeros(words, source.vector_size, bool(source.negative), tree)
        model.set_output_layer(output)
        if source.negative:
            output.word_rows[:] = source.syn1neg
        if source.hs:
            output.node_rows[:] = source.syn1
    return model


def to_gensim(source: Word2Vec | KeyedVectors) -> Any:
    """gensim's model or KeyedVectors for wordkin's. A model can go on training."""
    models = import_extra("gensim.models", "gensim")
    if not isinstance(source, Word2Vec | KeyedVectors):
        raise SettingsError(
            f"to_gensim takes wordkin's Word2Vec or KeyedVectors, not {source!r:.60}"
        )
    if isinstance(source, KeyedVectors):
        ngrams = _ngrams_of(source)
        kind = models.fasttext.FastTextKeyedVectors if ngrams else models.KeyedVectors
        vectors = kind(source.vector_size, **ngrams)
        _copy_vectors(source, vectors)
        return vectors
    return _model_to_gensim(source, models)


def _model_to_gensim(source: Word2Vec, models: Any) -> Any:
    if source.tokenizer or source.wv.tokenizer:
        warn("gensim's model has no place for the tokenizer, the stop words or the phrases")
    settings = source.settings
    if settings.window == "all":
        settings = dataclasses.replace(settings, window=_GENSIM_SENTENCE, shrink_windows=False)
    arguments = {name: getattr(settings, name) for name in _SETTINGS}
    # While its vocabulary is built, gensim must keep every word, in this order.
    keep_all = {"min_count": 0, "sorted_vocab": 0, "max_final_vocab": None}
    ngrams = _ngrams_of(source.wv)
    if isinstance(source, Doc2Vec):
        model = models.Doc2Vec(**_of_documents(source, arguments | keep_all))
    elif ngrams:
        model = models.FastText(**(arguments | keep_all | ngrams))
    else:
        model = models.Word2Vec(**(arguments | keep_all))
    if len(source.wv):
        output = source.get_output_layer()
        counts = np.maximum(source.get_counts(), 1).tolist()
        model.build_vocab_from_freq(dict(zip(source.wv.index_to_key, counts, strict=True)))
        _copy_vectors(source.wv, model.wv)
        if output.has_negative:
            model.syn1neg[:] = output.word_rows
        if output.tree is not None:
            model.syn1[:] = output.node_rows
            paths = output.tree.paths()
            for row in range(len(counts)):
                nodes, code = paths.of(row)
                model.wv.expandos["point"][row] = nodes.astype(np.uint32)
                model.wv.expandos["code"][row] = code.astype(np.uint8)
    if isinstance(source, Doc2Vec):
        _check_numbers(source.dv)
        _copy_vectors(source.dv, model.dv)
    for name in keep_all:
        setattr(model, name, arguments[name])
    _copy_history(source, model)
    return model
