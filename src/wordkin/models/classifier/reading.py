"""A classifier's first two steps: reading labelled texts, and learning their words and labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Ids
from wordkin.corpus import vocabulary
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.features import Features, Scanner, features_of, strings_of
from wordkin.corpus.text_lexicon import Scanned, TextLexicon
from wordkin.errors import CorpusError, warn
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.layers.weights import random_inputs
from wordkin.models import building
from wordkin.models.classifier.predictor import rules_of
from wordkin.models.classifier.rehearsal import Rehearsal, rehearsal_for
from wordkin.models.run import ReadCorpus, Run
from wordkin.sources.labelled import LabelledTexts, batched, check_classes
from wordkin.sources.source import Iterated
from wordkin.storage.spool import BlockSpool
from wordkin.text.lines import advising
from wordkin.text.tokenizers import Tokenizer
from wordkin.training.memory import check_memory
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

LABEL_LENGTH = 2  # of a new label's row, under rate_rule="frequency"
_WATCHED_TEXTS = 200
_MOST_FLAGS = 1 << 24  # with more buckets than this, a flag for each takes too much memory


@dataclass(frozen=True, kw_only=True)
class ReadTexts(ReadCorpus):
    """Pairs of words are hashed by their spelling, rare words' too, so the tokens are kept."""

    source: LabelledTexts
    counted: CountedCorpus
    lines: BlockSpool[bytes] = field(repr=False)  # batches of texts, with spaces between tokens
    # These are known once the model has learned its words.
    is_first: bool = False  # the model had no labels before
    rehearsal: Rehearsal | None = None

    def features(self, model: "LabelState") -> Iterator[Features]:
        """Those of each batch, by the words that the model has."""
        rules = rules_of(model)

        def of_batch(lines: bytes) -> Features:
            return features_of(strings_of(np.frombuffer(lines, np.uint8)), rules)

        return map_ahead(of_batch, self.lines)


def read_texts(model: "LabelState", data: LabelledTexts) -> ReadTexts:
    """Tokenize the texts once, and count their words."""
    pipeline, first_texts = model.text_pipeline, data.first_texts(_WATCHED_TEXTS)
    is_raw = isinstance(first_texts[0], str)
    if pipeline.learns_phrases and pipeline.phrases is None:
        splits_at_spaces = is_raw and pipeline.tokenizer is None
        texts = map(str.split, data) if splits_at_spaces else data.texts
        pipeline.read(Iterated(texts), model.settings, takes_tokens=True)
        model.text_pipeline = pipeline
    tokenizer = pipeline.tokenizer or Tokenizer()
    if is_raw and isinstance(tokenizer, Tokenizer) and tokenizer.name != "symbols":
        sample = " ".join(map(str, first_texts))
        list(advising(iter([sample]), tokenizer))  # it warns of Chinese with no spaces

    lines: BlockSpool[bytes] = BlockSpool("The texts' tokens are kept")
    scanner = Scanner(pipeline, model.prefix)

    def blocks() -> Iterator[Scanned]:
        for strings in map_ahead(scanner.scan, batched(data)):
            lines.append(strings.text.tobytes())
            yield strings.packed()

    counted = CountedCorpus(blocks(), TextLexicon, max_tokens=None)
    return ReadTexts(source=data, counted=counted, lines=lines)


def learn_words(model: "LabelState", corpus: ReadTexts, run: Run) -> ReadTexts:
    """Give a row to each new label, word and n-gram. The old ones keep theirs."""
    is_first = not model.has_output_layer()
    rehearsal = None if is_first else rehearsal_for(model, corpus.source)
    _add_labels(model, corpus.source)
    _add_words(model, corpus.counted, run.pretrained.vectors if run.pretrained else None)
    model.wv.add_buckets(_used_buckets(model, corpus))
    history = model.training_history
    history.corpus_count = len(corpus.source)
    history.corpus_total_words = corpus.counted.words
    return replace(corpus, is_first=is_first, rehearsal=rehearsal)


def _add_labels(model: "LabelState", data: LabelledTexts) -> None:
    sizes, counts, settings = model.count_labels(), data.counts(), model.settings
    old = list(sizes)
    if len({isinstance(label, str) for label in [*old[:1], *counts]}) > 1:
        raise CorpusError(f"the model's labels are such as {old[0]!r}: give the new ones that type")
    sizes.update(dict(counts.most_common()))
    for label in data.classes:
        sizes.setdefault(label, 1)  # with 0, it would never be drawn as noise
    check_classes(sizes)
    model.set_labels(list(sizes), np.array(list(sizes.values()), np.int64))
    model.has_several_labels |= data.has_several_labels()
    if settings.rate_rule == "frequency":  # from zeros, both layers would wait for each other
        # A tree has one node fewer than it has labels.
        old_rows = len(old) - 1 if old and settings.hs else len(old)
        fresh = model.get_output_layer().matrix[old_rows:]
        fresh[:] = np.random.default_rng([settings.seed, len(old)]).standard_normal(fresh.shape)
        fresh *= LABEL_LENGTH / np.linalg.norm(fresh, axis=1, keepdims=True)


def _add_words(model: "LabelState", counted: CountedCorpus, start: KeyedVectors | None) -> None:
    wv, settings = model.wv, model.settings
    if not counted.words:
        raise CorpusError("the texts are empty: they hold no words")
    is_new = not len(wv)
    if is_new:  # as in fastText, a text's end is a word
        wv.add_vectors([END_OF_LINE], random_inputs(1, wv.vector_size, settings.seed))
        wv.expandos["count"] = np.zeros(1, np.int64)
    building.grow(model, counted.entries, counted.words, settings, rule=None)
    if start is not None:
        _add_pretrained(model, counted, start)
    elif is_new and len(wv) == 1 and not wv.subwords.ngrams.lengths:
        nothing = vocabulary.Vocabulary([], np.zeros(0, np.int64), int(settings.min_count))
        vocabulary.check_trainable(nothing, counted.words)
    if END_OF_LINE in wv.key_to_index:
        wv.expandos["count"][wv.key_to_index[END_OF_LINE]] += counted.breaks


def _add_pretrained(model: "LabelState", counted: CountedCorpus, start: KeyedVectors) -> None:
    """All their words join the vocabulary, however rare in the texts."""
    wv, old_counts = model.wv, model.get_counts()
    check_memory(model.settings, len(wv) + len(start))
    keys, matrix = start.keys_and_matrix()
    spelt = [wv.as_trained(str(key)) or str(key) for key in keys]
    if not any(word in wv.key_to_index for word in spelt if word != END_OF_LINE):
        raise CorpusError("the starting vectors and the texts have no word in common")
    wv.add_vectors(spelt[::-1], matrix[::-1], replace=True)  # the first spelling wins
    counts = vocabulary.counts_of(wv.key_to_index, counted.entries(1))
    counts[: len(old_counts)] = old_counts
    wv.expandos["count"] = counts


class _BucketSet:
    def __init__(self, buckets: int) -> None:
        self._flags = np.zeros(buckets, bool) if buckets <= _MOST_FLAGS else None
        self._parts = [np.zeros(0, np.int32)]  # without flags; the first has no repeats

    def add(self, buckets: Ids) -> None:
        if self._flags is not None:
            self._flags[buckets] = True
            return
        self._parts.append(buckets)
        if sum(map(len, self._parts[1:])) > len(self._parts[0]):
            self._parts = [self.sorted()]

    def sorted(self) -> Ids:
        if self._flags is not None:
            return np.flatnonzero(self._flags).astype(np.int32)
        return np.unique(np.concatenate(self._parts))


def _used_buckets(model: "LabelState", corpus: ReadTexts) -> Ids:
    """Those of the texts' n-grams. On the way, it warns of texts that have no known word."""
    used, unknown_texts = _BucketSet(model.wv.bucket), 0
    for features in corpus.features(model):
        used.add(~features.codes[features.codes < 0])
        unknown_texts += int(np.count_nonzero(~features.is_known))
    if unknown_texts:
        share = f"{unknown_texts:,} of {len(corpus.source):,}"
        warn(f"{share} training texts have no word of the vocabulary")
    return used.sorted()
