"""Giving a model its words and their first vectors: afresh, added to old ones, or pretrained."""

import logging
import os
from collections.abc import Mapping

import numpy as np

from wordkin.core.keys import plain_token, refuse_other_type
from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Key, PathLike
from wordkin.corpus import vocabulary
from wordkin.corpus.lexicon import Entries
from wordkin.corpus.summary import warn_of_filler
from wordkin.corpus.vocabulary import Tally, TrimRule
from wordkin.errors import CorpusError, SettingsError, TrainingError, warn
from wordkin.formats.legacy import moved_names
from wordkin.layers.weights import OutputLayer, random_inputs
from wordkin.models.run import Pretrained
from wordkin.models.state import ModelState
from wordkin.sources.tables.ids import one_spelling
from wordkin.training.memory import check_memory
from wordkin.vectors import KeyedVectors, load_vectors

logger = logging.getLogger(__name__)
__getattr__ = moved_names(__name__)


def allocate(model: ModelState, words: list[Key], counts: Counts, start: Pretrained | None) -> None:
    settings = model.settings
    check_memory(model.get_placement().own_share(settings), len(words))
    model.prepare_for(words)
    model.wv.set_rows(words, random_inputs(len(words), settings.vector_size, settings.seed))
    model.wv.expandos, model.wv.keys_are_ids = {"count": counts}, False
    model.wv.vectors_lockf = np.ones(1, np.float32)
    tree = model.build_tree(counts) if settings.hs else None
    model.set_output_layer(
        OutputLayer.zeros(words, settings.vector_size, bool(settings.negative), tree)
    )
    model.waiting_counts = {}
    history = model.training_history
    history.loss_history, history.fixed_sample_losses, history.passes_trained = [], [], 0
    if start is not None:
        _apply_start(model.wv, start)


def build(
    model: ModelState,
    entries: Tally,
    total: int,
    settings: Settings,
    rule: TrimRule | None,
    start: Pretrained | None,
) -> None:
    if model.training_history.loss_history:
        raise TrainingError(
            "the model is trained, and a new vocabulary would discard its vectors: pass "
            "update=True to keep them and add words, or make a new model"
        )
    chosen = vocabulary.choose_words(entries, settings, rule, model.text_pipeline.stopwords)
    warn_of_filler(chosen.words, chosen.counts)
    vocabulary.check_trainable(chosen, total)
    allocate(model, chosen.words, chosen.counts, start)
    model.training_history.effective_min_count = chosen.min_count


def grow(
    model: ModelState, entries: Tally, total: int, settings: Settings, rule: TrimRule | None
) -> None:
    """Old words keep their rows, and add the new corpus's counts to theirs."""
    model.get_output_layer()  # it follows any words that the user has added
    wv, old_words = model.wv, len(model.wv)
    if not total:
        raise CorpusError("the corpus is empty: it holds no words")
    counts = model.get_counts() + vocabulary.counts_of(wv.key_to_index, entries(1))
    new = vocabulary.choose_words(
        entries, settings, rule, model.text_pipeline.stopwords, wv.key_to_index
    )
    hint = "Files and tables always give strings."
    refuse_other_type(new.words, wv.index_to_key, noun="word", hint=hint)
    check_memory(model.get_placement().own_share(settings), old_words + len(new.words))
    vectors = random_inputs(len(new.words), wv.vector_size, [settings.seed, old_words])
    wv.add_vectors(new.words, vectors + wv.infer_vectors(new.words))
    wv.expandos["count"] = np.append(counts, new.counts)
    model.get_output_layer()


def respell_ids(model: ModelState) -> None:
    """A stored model may have the id 7.0 or True, which a table spells 7 or true."""
    words = model.wv.index_to_key
    if not (model.wv.keys_are_ids and all(isinstance(word, str) for word in words)):
        return
    spelt = one_spelling(words)
    if spelt == words or len(set(spelt)) < len(words):
        return
    model.get_output_layer()
    words[:] = spelt
    model.wv.key_to_index = {word: row for row, word in enumerate(spelt)}
    waiting = one_spelling(list(map(str, model.waiting_counts)))
    model.waiting_counts = dict(zip(waiting, model.waiting_counts.values(), strict=True))


def entries_of(word_counts: Mapping[Key, int]) -> tuple[Tally, int]:
    words = list(map(plain_token, word_counts))
    counts = np.array(list(word_counts.values()), np.float64)
    if len(wrong := np.flatnonzero(~((counts >= 0) & (counts < 2**53) & (counts % 1 == 0)))):
        word, count = words[wrong[0]], counts[wrong[0]]
        raise CorpusError(f"the count of {word!r} is {count}: counts are whole numbers, 0 or more")

    def entries(min_count: int) -> list[Entries]:
        ids = np.flatnonzero(counts >= min_count)
        return [Entries(ids, [words[i] for i in ids.tolist()], counts[ids].astype(np.int64))]

    return entries, int(counts.sum())


def starting_vectors(
    init: KeyedVectors | PathLike | None, freeze: bool, dimension: int
) -> Pretrained | None:
    if init is None:
        if freeze:
            raise SettingsError("freeze=True needs vectors to keep fixed: give init=")
        return None
    vectors = load_vectors(init, words=True) if isinstance(init, str | os.PathLike) else init
    if isinstance(vectors, KeyedVectors):  # and not gensim's
        vectors.check_trained()
    if vectors.vector_size != dimension:
        raise SettingsError(
            f"the starting vectors have dimension {vectors.vector_size}, and the model "
            f"{dimension}: set vector_size={vectors.vector_size}"
        )
    return Pretrained(vectors, freeze)


def _apply_start(wv: KeyedVectors, start: Pretrained) -> None:
    """Words are matched by their spelling, since a vector file turns the key 7 into "7"."""
    row_of = {str(word): row for word, row in start.vectors.key_to_index.items()}
    if wv.tokenizer is not None:  # "oak" takes the vector of "Oak", if there is no "oak"
        row_of = {wv.tokenizer.normalize(word): row_of[word] for word in reversed(row_of)} | row_of
    theirs = np.array([row_of.get(str(word), -1) for word in wv.index_to_key])
    is_found = theirs >= 0
    if not is_found.any():
        raise CorpusError("the starting vectors and the corpus have no word in common")
    wv.vectors[is_found] = start.vectors.vectors[theirs[is_found]]
    if start.is_frozen:
        wv.vectors_lockf = (~is_found).astype(np.float32)
    report = f"{is_found.sum():,} of {len(wv):,} words start from the given vectors"
    (logger.info if is_found.mean() >= 0.5 else warn)(report)
