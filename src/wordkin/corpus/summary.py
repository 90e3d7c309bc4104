"""What was read, and whether it is plausible. Most misread files show in their vocabulary."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordkin.core.types import Counts, Key
from wordkin.corpus.vocabulary import Tally
from wordkin.errors import warn
from wordkin.text.tokenizers import Tokenizer, looks_unsegmented

_SENTENCE_WORDS = 4


def commonest(words: Sequence[Key], counts: Counts, count: int) -> list[tuple[Key, int]]:
    return [(words[at], int(counts[at])) for at in np.argsort(-counts, kind="stable")[:count]]


def warn_of_filler(words: Sequence[Key], counts: Counts) -> None:
    if len(words) and str(top := words[int(counts.argmax())]).strip().lower() in ("", "nan"):
        cause = "missing values were turned into text: drop them first, as with dropna()"
        if not str(top).strip():
            cause = 'the texts were padded, or cut by split(" ") where split() was meant'
        warn(f"the commonest token is {top!r}, {counts.max():,} times. Perhaps {cause}.")


def warn_of_whole_sentences(tokens: Iterable[Any]) -> None:
    """Products have long names too, but those come again."""
    sample = [token for token in tokens if isinstance(token, str)]
    long = {t for t in set(sample) if t.count(" ") >= _SENTENCE_WORDS - 1 or _is_long_chinese(t)}
    if len(long) > max(len(sample) / 2, 1):
        example = next(token for token in sample if token in long)
        warn(
            f"most tokens look like whole sentences, such as {example!r:.60}. Pass a list of words "
            'for each sentence, or the texts themselves with tokenizer="words".'
        )


def _is_long_chinese(token: str) -> bool:
    return len(token) > 2 * _SENTENCE_WORDS and not token.isascii() and looks_unsegmented(token)


def warn_of_idle_lists(tokenizer: Tokenizer | None, entries: Tally) -> None:
    if tokenizer is None:
        return
    for name, wanted, advice in (
        ("stop list", tokenizer.stopwords, "one word a line, spelt as the tokens are"),
        ("user dictionary", tokenizer.dictionary_tokens(), "'word [frequency] [tag]' on each line"),
    ):
        if wanted and all(wanted.isdisjoint(part.words) for part in entries(1)):
            warn(
                f"the {name} has no effect: none of its {len(wanted):,} word(s), such as "
                f"{min(wanted)!r:.60}, occurs in the corpus. A file needs {advice}."
            )
