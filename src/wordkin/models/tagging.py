"""Giving documents' tags their rows, which follow the words' in one input layer."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wordkin.core.keys import refuse_other_type
from wordkin.core.settings import Settings
from wordkin.core.types import Key
from wordkin.errors import CorpusError, TrainingError, warn
from wordkin.layers.bags import Bags
from wordkin.layers.documents import Documents
from wordkin.layers.weights import InputLayer, random_inputs
from wordkin.models.state import checked_locks
from wordkin.sources.documents import Tags
from wordkin.training.memory import check_memory
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkin.corpus.encoded import Corpus

WORDS_SEEN = "word_count"  # an attribute of each tag: the known words that it was trained on


def admit(dv: KeyedVectors, tags: Tags, settings: Settings, words: int) -> None:
    """Add the new tags: integers first and in order, so that 0, 1, 2... are those rows."""
    dv.follow_keys()
    new: list[Key] = [tag for tag in tags.keys if tag not in dv.key_to_index]
    if not new:
        return
    hint = "A table's tags are strings, and its rows' numbers not."
    refuse_other_type(new, dv.index_to_key, noun="tag", hint=hint)
    check_memory(settings, words, tags=len(dv) + len(new))
    numbers = sorted(tag for tag in new if type(tag) is int)
    new = [*numbers, *(tag for tag in new if type(tag) is not int)]
    vectors = random_inputs(len(new), dv.vector_size, [settings.seed, len(dv), 1])
    if len(dv):
        dv.expandos.setdefault(WORDS_SEEN, np.ones(len(dv), np.int64))
        dv.add_vectors(new, vectors)
    else:
        dv.set_rows(new, vectors)
        dv.expandos = {WORDS_SEEN: np.zeros(len(new), np.int64)}


def with_documents(corpus: "Corpus", tags: Tags, dv: KeyedVectors, words: int) -> "Corpus":
    """Also clears the vectors of tags that have never had a word, which would be mere noise."""
    rows = np.fromiter(map(dv.key_to_index.__getitem__, tags.keys), np.int64, len(tags.keys))
    if rows.min(initial=0) < 0 or rows.max(initial=-1) >= len(dv):
        raise TrainingError(f"dv.key_to_index has rows outside its {len(dv)} tags")
    bags = Bags.of_sizes(tags.sizes, (words + rows[tags.places]).astype(np.int32))
    documents = Documents(corpus.sentence_ends(), bags)
    if len(documents.ends) != len(tags.sizes):
        raise CorpusError(f"{len(tags.sizes):,} documents gave {len(documents.ends):,} texts")
    seen = dv.expandos.get(WORDS_SEEN, 1) + documents.words_by_row(words + len(dv))[words:]
    dv.expandos[WORDS_SEEN] = seen.astype(np.int64)
    empty = rows[seen[rows] == 0]
    if len(empty) and corpus.longest_sentence:
        dv.vectors[empty] = 0
        warn(
            f"{len(empty):,} of {len(rows):,} tags, such as {dv.index_to_key[empty[0]]!r}, have no "
            "word of the vocabulary, and so a vector of zeros"
        )
    return replace(corpus, documents=documents)


def joined(layer: InputLayer, wv: KeyedVectors, dv: KeyedVectors) -> InputLayer:
    """The words' layer with the tags' rows. `wv` and `dv` become parts of its one matrix."""
    locks = checked_locks(dv, wv.vector_size, "dv", "tags")
    one_lock_for_all = len(locks) == 1 and np.array_equal(locks, layer.locks)
    if not one_lock_for_all:
        locks = np.append(np.broadcast_to(layer.locks, len(wv)), np.broadcast_to(locks, len(dv)))
    return InputLayer(wv.stack_above(dv), locks)
