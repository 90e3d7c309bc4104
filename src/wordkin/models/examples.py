"""Labelled texts into a classifier's words, labels and examples."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkin.core.types import Doubles, Floats, Key
from wordkin.corpus import vocabulary
from wordkin.corpus.blocks import map_ahead
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.features import Features, Scanner, batched, features_of
from wordkin.corpus.labelled import LabelledTexts, check_classes, some_of
from wordkin.corpus.pipeline import Source
from wordkin.corpus.text import advising
from wordkin.corpus.text_lexicon import Strings, TextLexicon
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.layers.bags import Bags
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.layers.weights import random_inputs
from wordkin.models.labelling import LabelModel
from wordkin.models.predictor import rules_of
from wordkin.training.backends.labelled import Examples
from wordkin.training.memory import check_memory
from wordkin.vectors import KeyedVectors

MAX_WEIGHT = 2  # in one step, which would otherwise overshoot
# For rate_rule="frequency"; docs/performance.md says how they were chosen.
RARITY = 3  # a row's pace is its inverse document frequency to this power
NGRAM_PACE = 0.3  # and an n-gram's is so much of that, since most come by chance
LABEL_LENGTH = 2  # of a new label's row


def _scanned(model: LabelModel, texts: list[Any]) -> list[Strings]:
    pipeline, is_raw = model.text_pipeline, isinstance(texts[0], str)
    if pipeline.learns_phrases and pipeline.phrases is None:
        splits = is_raw and pipeline.tokenizer is None
        pipeline.read(Source(map(str.split, texts) if splits else texts), model.settings, True)
        model.phrases = pipeline.phrases
    if is_raw and isinstance(tokenizer := pipeline.tokenizer or Tokenizer(), Tokenizer):
        list(advising(iter([" ".join(map(str, texts[:200]))]), tokenizer))
    return list(map_ahead(Scanner(pipeline, model.prefix).scan, batched(texts)))


def _add_words(model: LabelModel, scanned: list[Strings], start: KeyedVectors | None) -> int:
    """Old words keep their rows, and all pretrained ones join. Returns the number of tokens."""
    wv, counted = model.wv, CountedCorpus((each.packed() for each in scanned), TextLexicon, None)
    if not counted.words:
        raise CorpusError("the texts are empty: they hold no words")
    is_new = not len(wv)
    if is_new:
        wv.add_vectors([END_OF_LINE], random_inputs(1, wv.vector_size, model.seed))
        wv.expandos["count"] = np.zeros(1, np.int64)
    new = vocabulary.choose_words(counted.entries, model.settings, known=wv.key_to_index)
    if is_new and not (new.words or start or wv.subwords.ngrams.lengths):
        vocabulary.check_trainable(new, counted.words)
    check_memory(model.settings, len(wv) + len(new.words) + len(start or ()))
    vectors = random_inputs(len(new.words), wv.vector_size, [model.seed, len(wv)])
    wv.add_vectors(new.words, vectors + wv.infer_vectors(new.words))
    if start is not None:
        keys, matrix = start.keys_and_matrix()
        spelt = [wv.as_trained(str(key)) or str(key) for key in keys]
        if not any(word in wv.key_to_index for word in spelt if word != END_OF_LINE):
            raise CorpusError("the starting vectors and the texts have no word in common")
        wv.add_vectors(spelt[::-1], matrix[::-1], replace=True)  # the first spelling wins
    counts = vocabulary.counts_of(wv.key_to_index, counted.entries(1))
    counts[wv.key_to_index.get(END_OF_LINE, slice(0))] += counted.breaks
    wv.expandos["count"] = wv.expandos["count"] + counts
    return counted.words


def _add_labels(model: LabelModel, data: LabelledTexts) -> Bags:
    old = model.labels if model.has_output_layer() else []
    sizes = Counter(dict(zip(old, model.label_counts.tolist(), strict=True)) if old else {})
    counts = data.counts()
    if len({isinstance(label, str) for label in [*old[:1], *counts]}) > 1:
        raise CorpusError(f"the model's labels are such as {old[0]!r}: give the new ones that type")
    sizes.update(dict(counts.most_common()))
    check_classes(sizes)
    model.set_labels(list(sizes), np.array(list(sizes.values()), np.int64))
    model.has_several_labels |= counts.total() > len(data.labels)
    if model.rate_rule == "frequency":  # from zeros, both layers would wait for each other
        fresh = model.get_output_layer().matrix[len(old) - bool(old and model.hs) :]
        fresh[:] = np.random.default_rng([model.seed, len(old)]).standard_normal(fresh.shape)
        fresh *= LABEL_LENGTH / np.linalg.norm(fresh, axis=1, keepdims=True)
    row_of = {label: row for row, label in enumerate(sizes)}
    rows = np.array([row_of[label] for own in data.labels for label in own], np.int32)
    return Bags.of_sizes(np.array(list(map(len, data.labels))), rows)


def _bags_of(model: LabelModel, found: list[Features]) -> Bags:
    """Give rows to the buckets in use, and each text all the rows that it stands for."""
    wv = model.wv
    wv.add_buckets(np.concatenate([np.unique(~each.codes[each.codes < 0]) for each in found]))
    of_words, words = model.get_input_layer().bags, len(wv)
    assert of_words is not None
    rows = np.arange(words, words + len(wv.subwords.buckets), dtype=np.int32)
    parts = Bags.chained([of_words, Bags(np.arange(len(rows) + 1), rows)])
    row_of_bucket, texts = wv.subwords.row_of_bucket(), []
    for starts, codes, _ in found:
        places = row_of_bucket[np.maximum(~codes, 0)]
        own = Bags(starts, np.where(codes < 0, words + places, codes))
        own = own.only((codes >= 0) | (places >= 0))  # a pruned model gains no bucket
        bags = parts.chosen(own.rows)
        texts.append(Bags(bags.starts[own.starts], bags.rows))
    return Bags.chained(texts)


def _paces(bags: Bags, rows: int, words: int, by_frequency: bool) -> Floats:
    """The share of a text's error that each of its rows takes. fastText's is 1 over their number.

    By frequency, rare rows take more, as with TF-IDF, and the shares are such that h moves by the
    whole error however long the text is. One rate then suits all corpora.
    """
    sizes = bags.sizes
    if not by_frequency:
        return np.repeat(1 / sizes, sizes).astype(np.float32)
    pairs, repeats = np.unique(
        np.repeat(np.arange(len(sizes)), sizes) * rows + bags.rows, return_counts=True
    )
    texts, used = np.divmod(pairs, rows)
    rarity = (1 + np.log((1 + len(sizes)) / (1 + np.bincount(used, minlength=rows)))) ** RARITY
    rarity[words:] *= NGRAM_PACE
    moves = np.bincount(texts, rarity[used] * repeats**2) / sizes
    return rarity.astype(np.float32)[bags.rows] / np.repeat(moves.astype(np.float32), sizes)


def class_weights(data: LabelledTexts, given: Mapping[Key, float] | str | None) -> Doubles:
    """Each text's weight: the mean of its labels'."""
    counts = data.counts()
    if given == "balanced":
        given = {label: counts.total() / (len(counts) * count) for label, count in counts.items()}
    if not isinstance(given := given or {}, Mapping):
        raise SettingsError(f"class_weight must be 'balanced' or a dict, not {given!r:.60}")
    if unknown := given.keys() - counts.keys():
        warn(f"class_weight names labels that no text has: {some_of(unknown)}")
    return np.array([sum(given.get(label, 1) for label in own) / len(own) for own in data.labels])


def learn_examples(
    model: LabelModel, data: LabelledTexts, weights: Doubles, start: KeyedVectors | None
) -> Examples:
    """Add the texts' words, n-grams and labels to the model."""
    scanned = _scanned(model, data.texts)
    labels, tokens = _add_labels(model, data), _add_words(model, scanned, start)
    model.corpus_count, model.corpus_total_words = len(data.texts), tokens
    rules = rules_of(model)
    found = [features_of(strings, rules) for strings in scanned]
    if blank := sum(int(np.count_nonzero(each.clues == 0)) for each in found):
        warn(f"{blank:,} of {len(data.texts):,} training texts have no word of the vocabulary")
    bags = _bags_of(model, found)
    # All texts, unless a pruned model has lost the line's end. A heavy one comes several times.
    times = np.maximum(np.ceil(weights / MAX_WEIGHT), 1).astype(int)
    used, weights = np.repeat(np.arange(len(times)), times * (bags.sizes > 0)), weights / times
    if not len(used):
        raise CorpusError("the model has a row for no word of these texts")
    if not np.array_equal(used, np.arange(len(times))):
        bags, labels = bags.chosen(used), labels.chosen(used)
    paces = _paces(
        bags, len(model.get_input_layer().matrix), len(model.wv), model.rate_rule == "frequency"
    )
    return Examples(bags, paces, labels, weights[used].astype(np.float32), model.loss, tokens)
