"""What was read, and whether it is plausible. Most misread files show in their vocabulary."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordkin.core.types import Counts, Key
from wordkin.corpus.vocabulary import Tally
from wordkin.errors import warn
from wordkin.text.tokenizers import Tokenizer, looks_unsegmented

_SENTENCE_WORDS = 4  # a token with so many words may be a sentence


def commonest(words: Sequence[Key], counts: Counts, count: int) -> list[tuple[Key, int]]:
    return [(words[at], int(counts[at])) for at in np.argsort(-counts, kind="stable")[:count]]


def warn_of_filler(words: Sequence[Key], counts: Counts) -> None:
    """Warn if the commonest token is blank or "nan"."""
    if not len(words):
        return
    top = words[int(counts.argmax())]
    spelling = str(top).strip().lower()
    if spelling == "nan":
        cause = "missing values were turned into text: drop them first, as with dropna()"
    elif spelling == "":
        cause = 'the texts were padded, or cut by split(" ") where split() was meant'
    else:
        return
    warn(f"the commonest token is {top!r}, {counts.max():,} times. Perhaps {cause}.")


def warn_of_whole_sentences(tokens: Iterable[Any]) -> None:
    """Each long token counts once, since products have long names too, but those are repeated."""
    sample = [token for token in tokens if isinstance(token, str)]
    long = {token for token in set(sample) if _looks_like_sentence(token)}
    if len(long) > max(len(sample) / 2, 1):
        example = next(token for token in sample if token in long)
        warn(
            f"most tokens look like whole sentences, such as {example!r:.60}. Pass a list of words "
            'for each sentence, or the texts themselves with tokenizer="words".'
        )


def _looks_like_sentence(token: str) -> bool:
    if token.count(" ") + 1 >= _SENTENCE_WORDS:
        return True
    # A Chinese word has about two characters.
    return len(token) > 2 * _SENTENCE_WORDS and not token.isascii() and looks_unsegmented(token)


def warn_of_idle_lists(tokenizer: Tokenizer | None, entries: Tally) -> None:
    """Warn of a stop list or a user dictionary that has no word of the corpus."""
    if tokenizer is None:
        return
    _warn_if_absent(
        tokenizer.stopwords,
        entries,
        name="stop list",
        layout="one word a line, spelt as the tokens are",
    )
    _warn_if_absent(
        tokenizer.dictionary_tokens(),
        entries,
        name="user dictionary",
        layout="'word [frequency] [tag]' on each line",
    )


def _warn_if_absent(listed: frozenset[str], entries: Tally, name: str, layout: str) -> None:
    if listed and all(listed.isdisjoint(part.words) for part in entries(1)):
        warn(
            f"the {name} has no effect: none of its {len(listed):,} word(s), such as "
            f"{min(listed)!r:.60}, occurs in the corpus. A file needs {layout}."
        )
