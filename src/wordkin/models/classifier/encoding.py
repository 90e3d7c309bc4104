"""Read texts into the rows of a classifier, with the rate at which each row learns from them."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from wordkin.core.types import Doubles, Floats, Ids
from wordkin.errors import CorpusError
from wordkin.kernels import text_bags
from wordkin.layers.bags import Bags
from wordkin.models.classifier.reading import ReadTexts
from wordkin.models.classifier.scheme import EncodedTexts, TextBags
from wordkin.sources.labelled import LabelLists
from wordkin.storage.spool import ArraySpool

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

MAX_WEIGHT = 2  # in one step, which would otherwise overshoot
# For rate_rule="frequency". They were tuned as defaults.py says.
RARITY = 3  # a row's pace is its inverse document frequency to this power
NGRAM_PACE = 0.3  # and an n-gram's is so much of that, since most come by chance
BIAS_INPUT = 3  # under one against all, every input row starts with this in its first column

_NEED = "The encoded texts take 4 bytes for each word and each pair of words"


def encode_texts(model: "LabelState", corpus: ReadTexts) -> EncodedTexts:
    """Any made-up texts of a rehearsal come after the real ones."""
    data, rehearsal = corpus.source, corpus.rehearsal
    texts = _store_rows(model, corpus)
    if not texts.starts[len(data)]:
        raise CorpusError("the model has a row for no word of these texts")
    labels, label_numbers = _label_rows(model, data.labels)
    weights = data.get_weights()

    if model.settings.rate_rule == "frequency":
        row_paces, divisors = _paces_by_frequency(model, texts)
        if corpus.is_first and model.loss == "ova":
            _start_at_base_rates(model, len(data))
    else:
        row_paces, divisors = _flat_paces(model, texts)

    if rehearsal is not None:
        made_up = len(labels.sizes) + np.arange(len(rehearsal.labels.sizes), dtype=np.int32)
        label_numbers = np.concatenate([label_numbers, made_up])
        labels = Bags.chained([labels, rehearsal.labels])
        weights = rehearsal.weights(weights)
        row_paces *= rehearsal.paces(model)

    trained, step_weights = _with_repeats(texts, weights.astype(np.float32))
    return EncodedTexts(
        texts=texts,
        trained=trained,
        weights=step_weights,
        row_paces=row_paces,
        divisors=divisors,
        labels=labels,
        label_numbers=label_numbers,
        loss=model.loss,
        words=corpus.counted.words,
    )


def _batches_of_ids(model: "LabelState", corpus: ReadTexts) -> Iterator[Bags]:
    """The rows of each text's words and n-grams. Those of n-grams follow all the words'."""
    index, words = model.wv.subwords.bucket_index(), len(model.wv)
    for starts, codes, _ in corpus.features(model):
        is_word = codes >= 0
        places = index.rows_of(np.maximum(~codes, 0))
        batch = Bags(starts, np.where(is_word, codes, words + places))
        yield batch.only(is_word | (places >= 0))  # a pruned model gains no bucket
    if corpus.rehearsal is not None:
        yield from corpus.rehearsal.texts


def _store_rows(model: "LabelState", corpus: ReadTexts) -> TextBags:
    ids, starts = ArraySpool(_NEED, np.int32), ArraySpool(_NEED, np.int64)
    starts.append(np.zeros(1))
    for batch in _batches_of_ids(model, corpus):
        starts.append(ids.length + batch.starts[1:])
        ids.append(batch.rows)
    of_words = model.get_input_layer().bags if model.wv.subwords.ngrams.lengths else None
    return TextBags(starts.finish(), ids.finish(), of_words)


def _label_rows(model: "LabelState", labels: LabelLists) -> tuple[Bags, Ids]:
    """The output rows of each distinct list of labels, and the number of each text's list."""
    row_of = {label: row for row, label in enumerate(model.labels)}
    lists = [
        [row_of[label] for label in own] if size else []
        for own, size in zip(labels.distinct, labels.sizes, strict=True)
    ]
    rows = np.fromiter(itertools.chain.from_iterable(lists), np.int32)
    return Bags.of_sizes(np.array(list(map(len, lists))), rows), labels.numbers


# A row takes its pace, over the text's divisor, of the text's error.


def _flat_paces(model: "LabelState", texts: TextBags) -> tuple[Floats, Floats]:
    """fastText's rule: a text's rows share its error equally."""
    divisors = ArraySpool(_NEED, np.float32)
    for bags in texts.batches():
        divisors.append(np.maximum(bags.sizes, 1))
    return np.ones(len(model.get_input_layer().matrix), np.float32), divisors.finish()


def _paces_by_frequency(model: "LabelState", texts: TextBags) -> tuple[Floats, Floats]:
    """Rare rows take more, as with TF-IDF.

    The divisors are such that a text's mean vector moves by the whole error, however long the text
    is. One rate then suits all corpora.
    """
    rows = len(model.get_input_layer().matrix)
    seen = np.zeros(rows, np.int32)
    texts_with_row = np.zeros(rows)
    for bags in texts.batches():
        repeats = text_bags.count_repeats(bags.starts, bags.rows, seen)
        text_bags.count_bags(bags.rows, repeats, texts_with_row)

    rarity = _rarity(texts_with_row, len(texts))
    rarity[len(model.wv) :] *= NGRAM_PACE
    divisors = ArraySpool(_NEED, np.float32)
    for bags in texts.batches():
        repeats = text_bags.count_repeats(bags.starts, bags.rows, seen)
        divisors.append(text_bags.mean_moves(bags.starts, bags.rows, repeats, rarity))
    return rarity.astype(np.float32), divisors.finish()


def _rarity(counts: Doubles, texts: int) -> Doubles:
    """(1 + log((1 + texts) / (1 + counts))) ** RARITY, in the place of the millions of counts."""
    counts += 1
    np.divide(1 + texts, counts, out=counts)
    np.log(counts, out=counts)
    counts += 1
    counts **= RARITY
    return counts


def _start_at_base_rates(model: "LabelState", texts: int) -> None:
    """One against all needs a bias, and fastText's model has none, so the first column is one.

    Each label then starts at its share of the texts. From 0.5, the errors of thousands of wrong
    labels would drown that of the right one.
    """
    model.get_input_layer().matrix[:, 0] += BIAS_INPUT
    odds = (model.label_counts + 1) / (texts - model.label_counts + 1)
    model.get_output_layer().matrix[:, 0] = np.log(odds) / BIAS_INPUT


def _with_repeats(texts: TextBags, weights: Floats) -> tuple[Ids, Floats]:
    """The texts that an epoch trains, and each text's weight in one step.

    A heavy text comes several times. One with no row, as in a pruned model, is left out. The paces
    stay those of the texts as given: counted again, the very words that mark a rare label would
    look common, and learn slowly.
    """
    has_rows = texts.starts[1:] > texts.starts[:-1]
    numbers = np.arange(len(texts), dtype=np.int32)
    if has_rows.all() and weights.max() <= MAX_WEIGHT:
        return numbers, weights
    times = np.maximum(np.ceil(weights / MAX_WEIGHT), 1)
    trained = np.repeat(numbers, np.where(has_rows, times, 0).astype(int))
    return trained, (weights / times).astype(np.float32)
