"""Vectors as a model2vec folder that gives what `embed` gives, or an error if none can."""

from collections.abc import Iterator
from itertools import combinations
from typing import NoReturn

import numpy as np

from wordkin.core.types import Floats, PathLike
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import SettingsError
from wordkin.formats.model2vec import write_model2vec
from wordkin.formats.tables import spell_keys
from wordkin.formats.writing import check_shape, finite_blocks
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.text.cleaning import normalize, separate_words
from wordkin.text.portable import tokenizer_file
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors.known_phrases import with_known_phrases
from wordkin.vectors.raw_text import TextReader
from wordkin.vectors.store import VectorStore
from wordkin.vectors.weighting import Weighting, word_frequencies

_LEAST_REACHED = 0.5  # of the words of the model's corpus, after every token is cleaned
_TRAIN_AGAIN = 'Train with tokenizer="words".'


def _refuse(what: str, remedy: str) -> NoReturn:
    raise SettingsError(f"a model2vec folder cannot hold {what}. {remedy}")


def _tokenizer_name(pipeline: TextPipeline) -> str:
    tokenizer = pipeline.tokenizer or Tokenizer()
    if pipeline.needs_function or type(tokenizer) is not Tokenizer:
        _refuse("a tokenizer function", 'If they split alike, add tokenizer="words".')
    if tokenizer.name not in ("whitespace", "words"):
        _refuse(f"the tokenizer {tokenizer.name!r}", _TRAIN_AGAIN)
    return tokenizer.name


def _check_is_cleaned(words: list[str]) -> None:
    """Only if no word has capitals or signs does trying a token again come to cleaning it."""
    words = [word for word in words if word != END_OF_LINE and word.split() == [word]]
    cleaned = separate_words("\n".join(words)).split("\n")
    if odd := [word for word, clean in zip(words, cleaned, strict=False) if word != clean]:
        _refuse(
            f"the rule that tries an unknown token again without its capitals and punctuation, "
            f"since {len(odd):,} known word(s) have those too, such as {odd[0]!r:.40}",
            'Add tokenizer="words" to clean every token, and give embed the same tokenizer.',
        )


def _check_is_reached(wv: VectorStore, row_of: dict[str, int]) -> None:
    """A cleaned text has only tokens in lower case, so it never finds the key WAR."""
    cleaned = separate_words("\n".join(row_of)).split("\n")
    is_reached = np.zeros(wv.filled_rows(), bool)
    is_reached[[row_of[word] for word in cleaned if word in row_of]] = True
    share = word_frequencies(wv)[is_reached].sum()
    if share < _LEAST_REACHED:
        lost = wv.index_to_key[int(is_reached.argmin())]
        _refuse(
            f"words such as {lost!r:.40}, which no cleaned text has. They are {1 - share:.0%} of "
            "this model's corpus",
            _TRAIN_AGAIN,
        )


def _spaced_forms(phrase: str, phrases: FrozenPhrases) -> Iterator[str]:
    """Each run of tokens that is joined into this phrase: two words, with connectors between."""
    delimiter, connectors = phrases.delimiter, phrases.connector_words
    pieces = phrase.split(delimiter)
    cuts = range(1, len(pieces))
    for start, stop in [*zip(cuts, cuts, strict=True), *combinations(cuts, 2)]:
        first, last = delimiter.join(pieces[:start]), delimiter.join(pieces[stop:])
        between = pieces[start:stop]
        has_ends = first and last and connectors.isdisjoint([first, last])
        if has_ends and connectors.issuperset(between):
            yield " ".join([first, *between, last])


def _phrases_by_spaced_form(phrases: FrozenPhrases) -> dict[str, str]:
    if not phrases.delimiter or any(phrases.delimiter in word for word in phrases.connector_words):
        _refuse("phrases whose delimiter is empty, or is in a connector word", "Choose another.")
    passing = (phrase for phrase, score in phrases.phrasegrams.items() if score > phrases.threshold)
    return {form: phrase for phrase in passing for form in _spaced_forms(phrase, phrases)}


def _table(wv: VectorStore, rows: list[int], weighted: bool) -> Iterator[Floats]:
    """Weights and the removal of a direction are linear, so the rows can take them beforehand."""
    weighting = Weighting.of(wv) if weighted else None
    yield np.zeros((1, wv.vector_size), np.float32)  # of the unknown token
    keys, matrix = wv.keys_and_matrix()
    order, done = np.array(rows, np.intp), 0
    for _, block in finite_blocks(keys, matrix, order, np.float32):
        if weighting is not None:
            weights = weighting.weights[order[done : done + len(block)]]
            block = weighting.without_direction(block) * weights[:, None]
        done += len(block)
        yield block


def export_model2vec(
    folder: PathLike,
    wv: VectorStore,
    pipeline: TextPipeline,
    *,
    weighted: bool,
    drop_subwords: bool,
) -> None:
    wv.check_trained()
    if wv.holds_compressed_documents():
        _refuse("the vectors of documents", "Export a model of words.")
    keys, matrix = wv.keys_and_matrix()
    check_shape(keys, matrix)
    if wv.can_infer("") and not drop_subwords:
        _refuse("subwords", "Add drop_subwords=True to write the known words alone.")
    if not all(isinstance(key, str) for key in keys):
        _refuse("keys that are integers", "Write them as word2vec text, and convert that file.")
    words = spell_keys(keys)
    if getattr(wv.tokenizer, "name", None) == "chinese":  # no other would find its words
        _refuse(
            "the tokenizer 'chinese'",
            'Put spaces between the words of the corpus, and train on it with tokenizer="words". '
            "The folder then needs texts that are segmented in the same way.",
        )
    name = _tokenizer_name(pipeline)
    pipeline = with_known_phrases(pipeline, wv)
    reader = TextReader(wv, pipeline)
    if reader.tries_again and pipeline.phrases is not None:
        _refuse("the phrases of a corpus that was only split at whitespace", _TRAIN_AGAIN)
    if reader.tries_again and name == "whitespace":
        _check_is_cleaned([*words, *sorted(reader.stopwords)])

    row_of = {word: row for row, word in enumerate(words) if word.split() == [word]}
    unbroken = []
    if reader.tries_again:
        # "paris" may stand for "Paris". And "opec's" is cut in two, unless it is known.
        for lower in sorted({*map(normalize, row_of)} - row_of.keys()):
            found = reader.words_for(lower)
            if len(found) == 1 and found[0] in row_of:
                row_of[lower] = row_of[found[0]]
        unbroken = [word for word in row_of if "'" in word]
        _check_is_reached(wv, row_of)
    if pipeline.phrases is not None:
        for form, phrase in _phrases_by_spaced_form(pipeline.phrases).items():
            unbroken.append(form)
            row_of[form] = wv.get_index(phrase)
    tokenizer = tokenizer_file(
        row_of,
        cleans_words=name == "words" or reader.tries_again,
        stopwords=reader.stopwords,
        unbroken=unbroken,
        cuts_at_apostrophes=reader.tries_again,
    )
    write_model2vec(folder, tokenizer, _table(wv, [*row_of.values()], weighted), wv.vector_size)
