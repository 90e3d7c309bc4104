"""Made-up texts that keep a classifier's old labels while it learns from one-sided new texts.

Trained on the texts of one label alone, a classifier comes to give that label to everything. It
holds none of its old texts, so it makes some up from its words, labels them as it answers today,
and trains on those too.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles, Ids, Key
from wordkin.layers.bags import Bags
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.models.labelling import LabelModel
from wordkin.models.predictor import Predictor
from wordkin.sources.labelled import LabelledTexts

EXCESS = 0.05  # the share of the new texts that must be in excess of their labels' due
OUTWEIGHED = 0.5  # fewer old texts than this for each new one need no rehearsal, if no label lacks
SURPRISE = 7  # an excess counts if its chance in a random batch is under exp(-SURPRISE)
RANDOM_SPLITS, DEVIATIONS = 50, 5  # shares differ if they lie so far beyond those splits' shares
PROBES, FEWEST_TO_LOSE = 500, 10  # texts that test the old labels; a label's own, to be tested
MADE_UP_TEXTS, LONGEST_TEXT = 5000, 100
TYPICAL_SHARE = 0.2  # of a made-up text's words are typical of its label; the rest are any words
COMMON_WORDS, TOP_LABELS = 30_000, 3  # each of these words is typical of its likeliest labels
LEAST_NEW_WEIGHT = 0.05  # of all new texts against all made-up ones, or a few would be drowned
OLD_WORD_PACE = 0.1  # made-up texts are a rough guide, so known words move slowly beside them


class Rehearsal(NamedTuple):
    texts: Bags  # of the words' rows
    labels: Bags
    old_words: int
    old_buckets: Ids

    def weights(self, of_new: Doubles) -> Doubles:
        """For the new texts, and then for these."""
        made_up = np.ones(len(self.texts.sizes))
        factor = max(1, LEAST_NEW_WEIGHT * len(made_up) / len(of_new))
        return np.append(factor * of_new, made_up)

    def paces(self, model: LabelModel) -> Doubles:
        """A factor for each input row. Known n-grams stay still: no made-up text has any."""
        of_words = np.ones(len(model.wv))
        of_words[: self.old_words] = OLD_WORD_PACE
        is_new = ~np.isin(model.wv.subwords.buckets, self.old_buckets)
        return np.concatenate([of_words, is_new])


def is_one_sided(model: LabelModel, data: LabelledTexts) -> bool:
    """Whether the labels' shares of the new texts are far from their shares of the old ones.

    A random batch of the old texts is not one-sided, however small it is.
    """
    old, new = model.count_labels(), data.counts()
    return _has_excess(old, new) or _lacks_a_label(old, new) or _differ_overall(old, new)


def _lacks_a_label(old: Counter[Key], new: Counter[Key]) -> bool:
    """Whether an old label has too many texts for chance to have put none among the new ones."""
    largest = max((count for label, count in old.items() if label not in new), default=0)
    surprise = largest * math.log1p(new.total() / max(old.total(), 1))
    return surprise > SURPRISE + math.log(len(old))


def _differ_overall(old: Counter[Key], new: Counter[Key]) -> bool:
    """Whether the shares differ more than in random splits of all the texts.

    Among many labels, no single one need stand out.
    """
    pooled = old + new
    sizes, old_total = np.array(list(pooled.values())), max(old.total(), 1)

    def distance(batch: Counts) -> float:
        return float(np.abs(batch / new.total() - (sizes - batch) / old_total).sum() / 2)

    if pooled.total() >= 10**9:  # more than NumPy can split
        return False
    draw = np.random.default_rng(0).multivariate_hypergeometric
    by_chance = np.array([distance(draw(sizes, new.total())) for _ in range(RANDOM_SPLITS)])
    beyond = distance(np.array([new[label] for label in pooled])) - by_chance.mean()
    return bool(beyond > max(EXCESS, DEVIATIONS * by_chance.std()))


def _has_excess(old: Counter[Key], new: Counter[Key]) -> bool:
    """Whether some labels have far more than their share of the new texts."""
    old_total, new_total, excess = old.total(), new.total(), 0.0
    for label, count in new.items():
        expected = new_total * (old[label] + count) / (old_total + new_total)
        # Chernoff's bound on the tail of a Poisson distribution.
        if count > expected and count * math.log(count / expected) - count + expected > SURPRISE:
            excess += count - expected
    return excess > EXCESS * new_total


def _typical_words(
    predictor: Predictor, words: list[str], counts: Doubles, labels: Ids, draws: Doubles
) -> Ids:
    """A word for each draw in [0, 1), by its count times its chance of the text's label.

    A label that has no typical word gets some other word.
    """
    common = np.argsort(-counts, kind="stable")[:COMMON_WORDS]
    answers = predictor.answer_all([[words[row]] for row in common], TOP_LABELS)
    order = np.argsort(answers.labels, axis=None, kind="stable")
    rows = np.repeat(common, answers.labels.shape[1])[order]
    edges = np.append(0, np.cumsum(counts[rows] * answers.chances.ravel()[order]))
    sorted_labels = answers.labels.ravel()[order]
    low = edges[np.searchsorted(sorted_labels, labels, side="left"), None]
    high = edges[np.searchsorted(sorted_labels, labels, side="right"), None]
    places = np.searchsorted(edges, low + draws * (high - low), side="right") - 1
    return rows[np.minimum(places, len(rows) - 1)]


def _own_answers(model: LabelModel, predictor: Predictor, texts: list[list[str]]) -> Bags:
    """Each text's likeliest label, and any further ones that one against all gives it."""
    answers = predictor.answer_all(texts, 10 if model.loss == "ova" else 1)
    is_given = answers.chances >= 0.5
    is_given[:, 0] = True
    return Bags.of_sizes(is_given.sum(axis=1), answers.labels[is_given])


def _vocabulary(model: LabelModel) -> tuple[list[str], Doubles, list[int], float]:
    """Its words, their counts, the row of the line end if it has one, and its number of texts."""
    words, counts = list(map(str, model.wv.index_to_key)), model.get_counts().astype(np.float64)
    line_end = [row for row, word in enumerate(words) if word == END_OF_LINE]
    texts = counts[line_end].sum() or max(int(model.label_counts.sum()), 1)
    counts[line_end] = 0
    return words, counts, line_end, texts


def _typical_length(counts: Doubles, texts: float) -> int:
    return int(np.clip(counts.sum() / texts, 1, LONGEST_TEXT))


def rehearsal_for(model: LabelModel, data: LabelledTexts) -> Rehearsal | None:
    """What a trained model must rehearse while it learns from `data`, if anything."""
    words, counts, line_end, old_texts = _vocabulary(model)
    label_total = max(int(model.label_counts.sum()), 1)
    is_outweighed = old_texts < OUTWEIGHED * len(data.texts) and data.counts().keys() >= set(
        model.labels
    )
    if is_outweighed or not counts.any() or not is_one_sided(model, data):
        return None

    wanted = min(old_texts, max(MADE_UP_TEXTS, len(data.texts)))
    for_each_label = np.ceil(wanted * model.label_counts / label_total).astype(int)
    labels = np.repeat(np.arange(len(for_each_label), dtype=np.int32), for_each_label)
    shape = len(labels), _typical_length(counts, old_texts)
    predictor, random = Predictor(model), np.random.default_rng([model.seed, model.train_count])
    typical = _typical_words(predictor, words, counts, labels, random.random(shape))
    anything = random.choice(len(words), shape, p=counts / counts.sum())
    is_typical = random.random(shape) < TYPICAL_SHARE
    is_typical[:, 0] = True
    rows = np.where(is_typical, typical, anything)

    answers = _own_answers(
        model, predictor, [[words[row] for row in text] for text in rows.tolist()]
    )
    rows = np.hstack([rows, np.tile(line_end, (len(rows), 1))]).astype(np.int32)
    texts = Bags.of_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())
    return Rehearsal(texts, answers, len(words), model.wv.subwords.buckets)


def share_kept(before: LabelModel, after: LabelModel, data: LabelledTexts) -> float:
    """How well the labels that `data` lacks came through training on it, from 0 to 1.

    It is the share of texts of their typical words that keep their label. Labels that `data` has
    are not judged, since it may teach them a new meaning.
    """
    words, counts, _, old_texts = _vocabulary(before)
    present = data.counts()
    is_absent = np.array([label not in present for label in before.labels])
    sizes = before.label_counts * (is_absent & (before.label_counts >= FEWEST_TO_LOSE))
    if not sizes.any() or not counts.any():
        return 1.0
    predictor, random = Predictor(before), np.random.default_rng(0)
    labels = random.choice(len(sizes), PROBES, p=sizes / sizes.sum()).astype(np.int32)
    draws = random.random((PROBES, _typical_length(counts, old_texts)))
    rows = _typical_words(predictor, words, counts, labels, draws)
    texts = [[words[row] for row in text] for text in rows.tolist()]
    old = predictor.answer_all(texts, 1)
    was_right = (old.labels[:, 0] == labels) & (old.chances[:, 0] >= 0.5)
    if was_right.sum() < PROBES / 10:  # it hardly knew them
        return 1.0
    new = Predictor(after).answer_all(texts, 1)
    return float((new.labels[:, 0] == labels)[was_right].mean())
