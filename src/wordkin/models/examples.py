"""Labelled texts into a classifier's words, labels and examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Doubles, Floats, Key
from wordkin.corpus import vocabulary
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.features import Features, Scanner, batched, features_of
from wordkin.corpus.text_lexicon import Strings, TextLexicon
from wordkin.errors import CorpusError, warn
from wordkin.layers.bags import Bags
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.layers.weights import random_inputs
from wordkin.models.labelling import LabelModel
from wordkin.models.predictor import rules_of
from wordkin.models.rehearsal import rehearsal_for
from wordkin.sources.labelled import LabelledTexts, check_classes
from wordkin.sources.source import Iterated
from wordkin.text.lines import advising
from wordkin.text.tokenizers import Tokenizer
from wordkin.training.backends.labelled import Examples
from wordkin.training.memory import check_memory
from wordkin.vectors import KeyedVectors

MAX_WEIGHT = 2  # in one step, which would otherwise overshoot
# For rate_rule="frequency"; docs/performance.md says how they were chosen.
RARITY = 3  # a row's pace is its inverse document frequency to this power
NGRAM_PACE = 0.3  # and an n-gram's is so much of that, since most come by chance
LABEL_LENGTH = 2  # of a new label's row
BIAS_INPUT = 3  # under one against all, every input row starts with this in its first column


def _scanned(model: LabelModel, texts: list[Any]) -> list[Strings]:
    pipeline, is_raw = model.text_pipeline, isinstance(texts[0], str)
    if pipeline.learns_phrases and pipeline.phrases is None:
        splits = is_raw and pipeline.tokenizer is None
        pipeline.read(Iterated(map(str.split, texts) if splits else texts), model.settings, True)
        model.phrases = pipeline.phrases
    tokenizer = pipeline.tokenizer or Tokenizer()
    if is_raw and isinstance(tokenizer, Tokenizer) and tokenizer.name != "symbols":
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


def _add_labels(model: LabelModel, data: LabelledTexts, classes: Sequence[Key]) -> Bags:
    sizes, counts = model.count_labels(), data.counts()
    old = list(sizes)
    if len({isinstance(label, str) for label in [*old[:1], *counts]}) > 1:
        raise CorpusError(f"the model's labels are such as {old[0]!r}: give the new ones that type")
    sizes.update(dict(counts.most_common()))
    for label in classes:
        sizes.setdefault(label, 1)  # with 0, it would never be drawn as noise
    check_classes(sizes)
    model.set_labels(list(sizes), np.array(list(sizes.values()), np.int64))
    model.has_several_labels |= data.has_several_labels()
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
    index, texts = wv.subwords.bucket_index(), []
    for starts, codes, _ in found:
        places = index.rows_of(np.maximum(~codes, 0))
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
        return np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    pairs, repeats = np.unique(
        np.repeat(np.arange(len(sizes)), sizes) * rows + bags.rows, return_counts=True
    )
    texts, used = np.divmod(pairs, rows)
    rarity = (1 + np.log((1 + len(sizes)) / (1 + np.bincount(used, minlength=rows)))) ** RARITY
    rarity[words:] *= NGRAM_PACE
    moves = np.bincount(texts, rarity[used] * repeats**2, len(sizes)) / np.maximum(sizes, 1)
    return rarity.astype(np.float32)[bags.rows] / np.repeat(moves.astype(np.float32), sizes)


def _start_at_base_rates(model: LabelModel, texts: int) -> None:
    """One against all needs a bias, and fastText's model has none, so the first column is one.

    Each label then starts at its share of the texts. From 0.5, the errors of thousands of wrong
    labels would drown that of the right one.
    """
    model.get_input_layer().matrix[:, 0] += BIAS_INPUT
    odds = (model.label_counts + 1) / (texts - model.label_counts + 1)
    model.get_output_layer().matrix[:, 0] = np.log(odds) / BIAS_INPUT


def _with_repeats(examples: Examples) -> Examples:
    """A heavy text comes several times. One with no row, as in a pruned model, is left out.

    The paces stay those of the texts as given: counted again, the very words that mark a rare
    label would look common, and learn slowly.
    """
    bags, times = examples.bags, np.maximum(np.ceil(examples.weights / MAX_WEIGHT), 1).astype(int)
    used = np.repeat(np.arange(len(times)), np.where(bags.sizes > 0, times, 0))
    if np.array_equal(used, np.arange(len(times))):
        return examples
    places = Bags(bags.starts, np.arange(len(bags.rows))).chosen(used)  # type: ignore[arg-type]
    return examples._replace(
        bags=Bags(places.starts, bags.rows[places.rows]),
        paces=examples.paces[places.rows],
        labels=examples.labels.chosen(used),
        weights=(examples.weights / times)[used].astype(np.float32),
    )


def learn_examples(
    model: LabelModel,
    data: LabelledTexts,
    weights: Doubles,
    start: KeyedVectors | None,
    classes: Sequence[Key] = (),
) -> Examples:
    """Add the texts' words, n-grams and labels to the model, and `classes` to its labels."""
    is_new, by_frequency = not model.has_output_layer(), model.rate_rule == "frequency"
    rehearsal = None if is_new else rehearsal_for(model, data)
    scanned = _scanned(model, data.texts)
    labels, tokens = _add_labels(model, data, classes), _add_words(model, scanned, start)
    model.corpus_count, model.corpus_total_words = len(data.texts), tokens
    rules = rules_of(model)
    found = [features_of(strings, rules) for strings in scanned]
    if blank := sum(int(np.count_nonzero(each.clues == 0)) for each in found):
        warn(f"{blank:,} of {len(data.texts):,} training texts have no word of the vocabulary")
    if rehearsal is not None:
        found.append(Features(*rehearsal.texts, rehearsal.texts.sizes.astype(np.int32)))
        labels = Bags.chained([labels, rehearsal.labels])
        weights = rehearsal.weights(weights)
    bags = _bags_of(model, found)
    if not bags.starts[len(data.texts)]:
        raise CorpusError("the model has a row for no word of these texts")
    if is_new and by_frequency and model.loss == "ova":
        _start_at_base_rates(model, len(data.texts))
    paces = _paces(bags, len(model.get_input_layer().matrix), len(model.wv), by_frequency)
    if rehearsal is not None:
        paces *= rehearsal.paces(model).astype(np.float32)[bags.rows]
    examples = Examples(bags, paces, labels, weights.astype(np.float32), model.loss, tokens)
    return _with_repeats(examples)
