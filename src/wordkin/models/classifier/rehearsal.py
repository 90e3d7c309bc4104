"""Made-up texts that keep a classifier's old labels while it learns from one-sided new texts.

Trained on the texts of one label alone, a classifier comes to give that label to everything. It
holds none of its old texts, so it makes some up from its words, labels them as it answers today,
and trains on those too.
"""

import math
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats, Ids, Key
from wordkin.errors import TrainingError
from wordkin.layers.bags import Bags
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.models.classifier.predictor import Predictor
from wordkin.sources.labelled import LabelledTexts
from wordkin.storage.spool import BlockSpool

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

EXCESS = 0.05  # the share of the new texts that must be in excess of their labels' due
OUTWEIGHED = 0.5  # fewer old texts than this for each new one need no rehearsal, if no label lacks
SURPRISE = 7  # an excess counts if its chance in a random batch is under exp(-SURPRISE)
RANDOM_SPLITS, DEVIATIONS = 50, 5  # shares differ if they lie so far beyond those splits' shares
PROBES, FEWEST_TO_LOSE = 500, 10  # texts that test the old labels; a label's own, to be tested
LEAST_KEPT = 0.5  # of the old labels' typical texts, when training goes on without those labels
MADE_UP_TEXTS, LONGEST_TEXT = 5000, 100
TYPICAL_SHARE = 0.2  # of a made-up text's words are typical of its label; the rest are any words
COMMON_WORDS, TOP_LABELS = 30_000, 3  # each of these words is typical of its likeliest labels
LEAST_NEW_WEIGHT = 0.05  # of all new texts against all made-up ones, or a few would be drowned
OLD_WORD_PACE = 0.1  # made-up texts are a rough guide, so known words move slowly beside them
MOST_LABELS = 10  # of a made-up text, under one against all

_WORDS_AT_ONCE = 1 << 20


class Rehearsal(NamedTuple):
    texts: BlockSpool[Bags]  # of the words' rows, in batches
    labels: Bags
    old_words: int
    old_buckets: Ids

    def weights(self, of_new: Doubles) -> Doubles:
        """For the new texts, and then for these."""
        made_up = np.ones(len(self.labels.sizes))
        factor = max(1, LEAST_NEW_WEIGHT * len(made_up) / len(of_new))
        return np.append(factor * of_new, made_up)

    def paces(self, model: "LabelState") -> Floats:
        """A factor for each input row. Known n-grams stay still: no made-up text has any."""
        of_words = np.ones(len(model.wv), np.float32)
        of_words[: self.old_words] = OLD_WORD_PACE
        is_new = ~np.isin(model.wv.subwords.buckets, self.old_buckets)
        return np.concatenate([of_words, is_new])


def is_one_sided(model: "LabelState", data: LabelledTexts) -> bool:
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


class _TextMaker:
    """Draws texts, as rows of words, from what a trained model knows of its old texts."""

    def __init__(self, model: "LabelState") -> None:
        self._model = model
        self.words = list(map(str, model.wv.index_to_key))
        self.counts = model.get_counts().astype(np.float64)
        self.line_end = [row for row, word in enumerate(self.words) if word == END_OF_LINE]
        # Every text has one end. A model that lacks that word has still counted its labels.
        self.old_texts = self.counts[self.line_end].sum() or max(int(model.label_counts.sum()), 1)
        self.counts[self.line_end] = 0
        self.length = int(np.clip(self.counts.sum() / self.old_texts, 1, LONGEST_TEXT))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self._model)

    @cached_property
    def _typical(self) -> tuple[Ids, Counts, Doubles]:
        """Pairs of a label and a word's row, sorted by label, and their weights' running sum."""
        common = np.argsort(-self.counts, kind="stable")[:COMMON_WORDS]
        answers = self.predictor.answer_all([[self.words[row]] for row in common], TOP_LABELS)
        order = np.argsort(answers.labels, axis=None, kind="stable")
        rows = np.repeat(common, answers.labels.shape[1])[order]
        edges = np.append(0, np.cumsum(self.counts[rows] * answers.chances.ravel()[order]))
        return answers.labels.ravel()[order], rows, edges

    def typical_texts(self, labels: Ids, random: np.random.Generator) -> Counts:
        """A text for each label. A word is drawn by its count times its chance of that label.

        A label that has no typical word gets some other word.
        """
        sorted_labels, rows, edges = self._typical
        low = edges[np.searchsorted(sorted_labels, labels, side="left"), None]
        high = edges[np.searchsorted(sorted_labels, labels, side="right"), None]
        draws = random.random((len(labels), self.length))
        places = np.searchsorted(edges, low + draws * (high - low), side="right") - 1
        return rows[np.minimum(places, len(rows) - 1)]

    def mixed_texts(self, labels: Ids, random: np.random.Generator) -> Counts:
        """As in real texts, only some of the words are typical of the label."""
        typical = self.typical_texts(labels, random)
        anything = random.choice(len(self.words), typical.shape, p=self.counts / self.counts.sum())
        is_typical = random.random(typical.shape) < TYPICAL_SHARE
        is_typical[:, 0] = True
        return np.where(is_typical, typical, anything)

    def spelt(self, texts: Counts) -> list[list[str]]:
        return [[self.words[row] for row in text] for text in texts.tolist()]

    def own_answers(self, texts: Counts) -> Bags:
        """Each text's likeliest label, and any further ones that one against all gives it."""
        count = MOST_LABELS if self._model.loss == "ova" else 1
        answers = self.predictor.answer_all(self.spelt(texts), count)
        is_given = answers.chances >= 0.5
        is_given[:, 0] = True
        return Bags.of_sizes(is_given.sum(axis=1), answers.labels[is_given])

    def with_ends(self, texts: Counts) -> Bags:
        rows = np.hstack([texts, np.tile(self.line_end, (len(texts), 1))]).astype(np.int32)
        return Bags.of_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())


def made_up_texts(model: "LabelState", count: int) -> list[list[str]]:
    """Lists of its words that stand in for real texts, with labels as common as in training."""
    maker, random = _TextMaker(model), np.random.default_rng(0)
    if not maker.counts.any():
        return []
    sizes = np.maximum(model.label_counts, 1)
    labels = random.choice(len(sizes), count, p=sizes / sizes.sum()).astype(np.int32)
    return maker.spelt(maker.mixed_texts(labels, random))


def rehearsal_for(model: "LabelState", data: LabelledTexts) -> Rehearsal | None:
    """What a trained model must rehearse while it learns from `data`, if anything."""
    maker = _TextMaker(model)
    has_all_labels = data.counts().keys() >= set(model.labels)
    is_outweighed = has_all_labels and maker.old_texts < OUTWEIGHED * len(data)
    if is_outweighed or not maker.counts.any() or not is_one_sided(model, data):
        return None

    wanted = min(maker.old_texts, max(MADE_UP_TEXTS, len(data)))
    label_total = max(int(model.label_counts.sum()), 1)
    for_each_label = np.ceil(wanted * model.label_counts / label_total).astype(int)
    labels = np.repeat(np.arange(len(for_each_label), dtype=np.int32), for_each_label)
    random = np.random.default_rng([model.settings.seed, model.training_history.train_count])
    texts: BlockSpool[Bags] = BlockSpool("The texts that the classifier rehearses are kept")
    answers = []
    step = _WORDS_AT_ONCE // maker.length
    for first in range(0, len(labels), step):
        batch = maker.mixed_texts(labels[first : first + step], random)
        texts.append(maker.with_ends(batch))
        answers.append(maker.own_answers(batch))
    return Rehearsal(texts, Bags.chained(answers), len(maker.words), model.wv.subwords.buckets)


def share_kept(before: "LabelState", after: "LabelState", data: LabelledTexts) -> float:
    """How well the labels that `data` lacks came through training on it, from 0 to 1.

    It is the share of texts of their typical words that keep their label. Labels that `data` has
    are not judged, since it may teach them a new meaning.
    """
    maker, present = _TextMaker(before), data.counts()
    is_absent = np.array([label not in present for label in before.labels])
    is_judged = is_absent & (before.label_counts >= FEWEST_TO_LOSE)
    sizes = np.where(is_judged, before.label_counts, 0)
    if not sizes.any() or not maker.counts.any():
        return 1.0
    random = np.random.default_rng(0)
    labels = random.choice(len(sizes), PROBES, p=sizes / sizes.sum()).astype(np.int32)
    texts = maker.spelt(maker.typical_texts(labels, random))
    old = maker.predictor.answer_all(texts, 1)
    was_right = (old.labels[:, 0] == labels) & (old.chances[:, 0] >= 0.5)
    if was_right.sum() < PROBES / 10:  # it hardly knew them
        return 1.0
    new = Predictor(after).answer_all(texts, 1)
    return float((new.labels[:, 0] == labels)[was_right].mean())


def check_old_labels(before: "LabelState", after: "LabelState", data: LabelledTexts) -> None:
    kept = share_kept(before, after, data)
    if kept < LEAST_KEPT:
        raise TrainingError(
            "going on with these texts would lose the old labels that they lack: only "
            f"{kept:.0%} of such labels' typical texts would keep their label. The classifier "
            "is as it was. Add texts of the old labels, or train a new one on all the texts."
        )
