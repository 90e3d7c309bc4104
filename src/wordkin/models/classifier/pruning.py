"""Dropping the input rows of a classifier that matter least.

A row matters by how far it moves the logits, and by how often new texts will have it. Dropped rows
are missed in two more ways. What they had in common, such as the bias of one against all or the
class weights, is gone from a text's sum. And the sum is divided by fewer rows. So the rows that
stay are shifted and scaled, until a typical text has the mean that it had before.

Rows are numbered as in fastText: the words first, and then the n-grams.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Doubles, Floats, RowNumbers
from wordkin.corpus.features import features_of, strings_of
from wordkin.corpus.text_lexicon import with_slack
from wordkin.errors import FormatError
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.layers.subwords import Subwords, in_parts
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.predictor import rules_of

# These were chosen on held-out quarters of the training files that defaults.py names.
DISCOUNT = 0.7  # new texts have a word so many times fewer than as many training texts did
SEEN_ONCE = 0.8  # the share of the word n-grams; as many of a new text's have never been seen
LEAST_USES = 0.1  # of a word n-gram, in as many new texts as there were training texts
USE_POWER = 0.5  # a rare row decides a few texts, where a common one nudges many

DRAWN_WORDS = 500_000
_TINY = 1e-12  # a use that is as good as none, and can still be divided by


class Kept(NamedTuple):
    """The rows that stay, each in rising order."""

    words: RowNumbers
    ngrams: RowNumbers


def _uses_through_words(subwords: Subwords, words: list[str], of_words: Doubles) -> Doubles:
    """How often each n-gram's row is met as a part of these words."""
    uses = np.zeros(len(subwords.matrix))
    if subwords.ngrams.lengths:
        for part in in_parts(len(words)):
            bags, _ = subwords.bags_of(words[part])
            np.add.at(uses, bags.rows, np.repeat(of_words[part], bags.sizes))
    return uses


def _is_trained(subwords: Subwords, is_full: bool) -> NDArray[np.bool_]:
    """fastText has a row for every bucket, and fills it with random numbers below 1 / dimension."""
    matrix = subwords.matrix
    if not is_full:
        return np.ones(len(matrix), bool)
    largest = [np.abs(matrix[part]).max(axis=1) for part in in_parts(len(matrix))]
    return np.concatenate(largest) > 1 / matrix.shape[1]


def _met_by_chance(model: LabelModel, subwords: Subwords) -> Doubles:
    """How often each n-gram's row is met in a long text of words that are drawn by their counts."""
    wv, counts = model.wv, model.get_counts() + _TINY
    spelt = np.array([subwords.ngrams.encode(word) for word in wv.index_to_key], object)
    drawn = np.random.default_rng(0).choice(spelt, DRAWN_WORDS, p=counts / counts.sum())
    rules = rules_of(model)._replace(min_n=1, max_n=0)  # with no n-grams of characters
    codes = features_of(strings_of(with_slack(b" ".join(drawn) + b"\n")), rules).codes
    rows = subwords.bucket_index().rows_of(~codes[codes < 0])
    return np.bincount(rows[rows >= 0], minlength=len(subwords.matrix)).astype(np.float64)


def _weighted_sum(matrix: Floats, weights: Doubles) -> Doubles:
    return np.sum([weights[part] @ matrix[part] for part in in_parts(len(matrix))], axis=0)


def _logit_metric(model: LabelModel) -> Floats:
    """G, such that x G x is the squared change of the logits. Common labels count for more."""
    output = model.get_output_layer()
    weights = np.sqrt(output.uses(np.maximum(model.label_counts, 1.0)))
    outputs = output.matrix.astype(np.float64)
    if model.loss == "softmax":  # only the differences count
        outputs -= np.average(outputs, axis=0, weights=weights)
    return np.asarray(outputs.T * (weights / weights.sum()) @ outputs, np.float32)


class Pruner:
    """Ranks a classifier's rows, and makes copies of it that have only the first ones.

    A model has no counts of its n-grams, so how often new texts will have them is estimated.
    """

    def __init__(self, model: LabelModel) -> None:
        self.model = model
        wv = model.wv
        self._words, self._subwords = list(wv.index_to_key), wv.subwords.compacted()
        self._bag_sizes = wv.bag_sizes(self._words)[:, None]
        self._word_uses = np.maximum(model.get_counts() - DISCOUNT, 1 - DISCOUNT)
        is_trained = _is_trained(self._subwords, is_full=len(wv.subwords.matrix) == wv.bucket)
        # A known word brings its n-grams along, so their rows serve only the other words. Those are
        # spelt much like the known ones, and are each as rare as the rarest of them.
        in_words = _uses_through_words(self._subwords, self._words, np.ones(len(wv)))
        is_of_characters = is_trained if model.word_ngrams == 1 else in_words > 0
        as_parts = np.maximum(in_words, is_of_characters) * self._word_uses.min()
        # The typical text is all the new texts in one. It has so many word n-grams, known or not.
        self._word_ngrams = float(model.get_counts().sum() * (model.word_ngrams - 1))
        self._ngram_uses = self._uses_as_word_ngrams(is_trained, is_free=~is_of_characters)

        self._sum = _weighted_sum(wv.peek_vectors(), self._word_uses * self._bag_sizes[:, 0])
        self._sum += _weighted_sum(self._subwords.matrix, self._ngram_uses)
        if not np.isfinite(self._sum).all():
            raise FormatError("the classifier holds NaN or infinity: write or fetch it again")
        uses = np.concatenate([self._word_uses, self._ngram_uses + as_parts])
        self._importance = np.concatenate(list(self._effects())) * uses**USE_POWER
        # Every text has its end, so that word stays. A model that lacks it keeps its best word.
        first = wv.key_to_index.get(END_OF_LINE, int(self._importance[: len(wv)].argmax()))
        order = np.argsort(-self._importance, kind="stable")
        self._order = np.append(first, order[order != first])
        self._old_divisor = self._divisor(self._subwords, self._first(len(self)))

    def __len__(self) -> int:
        return len(self._order)

    def _uses_as_word_ngrams(
        self, is_trained: NDArray[np.bool_], is_free: NDArray[np.bool_]
    ) -> Doubles:
        """Each that is trained comes now and then, and those of common words take the rest."""
        total = self._word_ngrams
        if not total or not len(is_trained):
            return np.zeros(len(is_trained))
        distinct = np.count_nonzero(is_trained & is_free)
        seen = max(total - SEEN_ONCE * distinct, (1 - SEEN_ONCE) * total)
        by_chance = _met_by_chance(self.model, self._subwords) * is_trained
        uses = LEAST_USES * (is_trained & is_free) + _TINY
        uses += by_chance * max(seen - uses.sum(), 0) / max(by_chance.sum(), 1)
        return np.asarray(uses * (seen / uses.sum()))

    def _effects(self) -> Iterator[Doubles]:
        """For each row, how far its logits lie from those of the mean row, squared."""
        metric, vectors = _logit_metric(self.model), self.model.wv.peek_vectors()
        rows_met = self._word_uses @ self._bag_sizes[:, 0] + self._ngram_uses.sum()
        mean = (self._sum / rows_met).astype(np.float32)

        def effect_of(rows: Floats) -> Doubles:
            return np.maximum(np.einsum("rc,rc->r", rows @ metric, rows), 0, dtype=np.float64)

        for part in in_parts(len(vectors)):
            yield effect_of((vectors[part] - mean) * self._bag_sizes[part])
        for part in in_parts(len(self._subwords.matrix)):
            yield effect_of(self._subwords.matrix[part] - mean)

    def rows_for(self, share: float) -> int:
        """How many rows hold this share of the importance."""
        running = np.cumsum(self._importance[self._order])
        return min(int(np.searchsorted(running, share * running[-1])) + 1, len(self))

    def _first(self, count: int) -> Kept:
        rows, words = np.sort(self._order[:count]), len(self._words)
        return Kept(words=rows[rows < words], ngrams=rows[rows >= words] - words)

    def _divisor(self, subwords: Subwords, kept: Kept) -> float:
        """What the typical text's sum is divided by. An unknown word has no row of its own."""
        words = self._words
        sizes = np.concatenate([subwords.bags_of(words[at])[1] for at in in_parts(len(words))])
        of_words = self._word_uses @ sizes + self._word_uses[kept.words].sum()
        if subwords.is_pruned:
            return float(of_words + self._ngram_uses[kept.ngrams].sum())
        return float(of_words + self._word_ngrams)

    def pruned(self, count: int, *, as_fasttext: bool) -> LabelModel:
        """With its first `count` rows.

        An n-gram with no row still counts in the divisor, unless the model is pruned `as_fasttext`.
        """
        kept, old, wv = self._first(count), self._subwords, self.model.wv
        lacks_buckets = len(kept.ngrams) < old.ngrams.bucket
        subwords = old._replace(
            buckets=old.buckets[kept.ngrams],
            matrix=np.array(old.matrix[kept.ngrams], np.float32),
            is_pruned=old.is_pruned or (as_fasttext and lacks_buckets),
        )
        # A word that stays takes over what its dropped n-grams added.
        words = [self._words[row] for row in kept.words]
        own = np.array(wv.peek_vectors()[kept.words] * self._bag_sizes[kept.words], np.float32)
        for part in in_parts(len(words)):
            own[part] -= subwords.sums(words[part])[0]

        word_uses = self._word_uses[kept.words]
        ngram_uses = _uses_through_words(subwords, self._words, self._word_uses)
        ngram_uses += self._ngram_uses[kept.ngrams]
        left = _weighted_sum(own, word_uses) + _weighted_sum(subwords.matrix, ngram_uses)
        shift = (self._sum - left) / (word_uses.sum() + ngram_uses.sum())
        scale = self._divisor(subwords, kept) / self._old_divisor
        for rows in own, subwords.matrix:
            rows += shift
            rows *= scale
        return self.model.with_inputs(kept.words, own, subwords)
