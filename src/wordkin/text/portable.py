"""wordkin's rules for splitting text, as a `tokenizer.json` of the library `tokenizers`.

The patterns are in Oniguruma's syntax. `word_cleaning` mirrors `cleaning.separate_words`.
"""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Any

from wordkin.text.cleaning import DIGIT_JOINERS, FOLDED_BY_USE, JOINERS, WORD_JOINERS

UNKNOWN = "[UNK] "  # no token ends in a space, so no text can spell it

Normalizer = dict[str, Any]

_BRANCHING_DEPTH = 4  # letters


def _escaped(text: str) -> str:
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def _any_of(strings: Iterable[str], depth: int = _BRANCHING_DEPTH) -> str:
    """A pattern that branches on the first letters, so that a long list is not tried in turn."""
    ordered = sorted(strings)
    if depth == 0 or len(ordered) == 1:
        branches = list(map(_escaped, ordered))
    else:
        branches = [
            _escaped(first) + _any_of([string[1:] for string in group], depth - 1)
            for first, group in groupby(ordered, key=lambda string: string[:1])
        ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _whole_tokens(strings: Iterable[str]) -> str:
    return rf"(?<!\S){_any_of(strings)}(?!\S)"


def _replace(pattern: str, content: str) -> Normalizer:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def word_cleaning() -> list[Normalizer]:
    """The steps of the tokenizer `words`."""
    joiners, of_words, of_digits = map(_escaped, (JOINERS, WORD_JOINERS, DIGIT_JOINERS))
    folded: dict[str, str] = {}
    for character, usual in FOLDED_BY_USE.items():
        key = usual if usual in JOINERS else " "
        folded[key] = folded.get(key, "") + character
    invisible = rf"[[\p{{Cf}}&&[^{joiners}]]\x{{fe00}}-\x{{fe0f}}\x{{e0100}}-\x{{e01ef}}]"
    letter = rf"[^\s{joiners}]"
    joins = rf"(?<={letter}[{of_words}]){letter}|(?<=\d[{of_digits}])\d"
    ignorable = r"\p{Case_Ignorable}"
    return [
        *(_replace(f"[{_escaped(characters)}]", usual) for usual, characters in folded.items()),
        _replace(invisible, ""),
        {"type": "NFKD"},
        _replace(rf"[^\p{{L}}\p{{M}}\p{{N}}{joiners} ]+", " "),
        _replace(f"[{joiners}](?!{joins})", " "),
        _replace(rf"\p{{M}}(?<!\S.)[\p{{M}}{joiners}]*", ""),  # marks with no letter to sit on
        {"type": "NFC"},
        # `Lowercase` does not know that a sigma has another form at the end of a word.
        _replace(rf"Σ(?<=\p{{Cased}}Σ|\p{{Cased}}{ignorable}Σ)(?!{ignorable}*\p{{Cased}})", "ς"),
        {"type": "Lowercase"},
        {"type": "NFC"},
    ]


def tokenizer_file(
    tokens: Iterable[str],
    *,
    cleans_words: bool,
    stopwords: Collection[str],
    unbroken: Collection[str],
    cuts_at_apostrophes: bool,
) -> dict[str, Any]:
    """`UNKNOWN` gets the id 0, and the `tokens` the next ones.

    A text is cut at whitespace, and perhaps at apostrophes, except inside the `unbroken` strings.
    Those are taken from the left, as phrases are joined. A phrase has a space between its words.
    """
    # Python also counts these four control characters as whitespace.
    steps = word_cleaning() if cleans_words else [_replace(r"[\x{1c}-\x{1f}]", " ")]
    if stopwords:
        steps.append(_replace(_whole_tokens(stopwords), ""))
    pattern = r"[^\s']+" if cuts_at_apostrophes else r"\S+"
    if unbroken:
        steps.append(_replace(r"\s{2,}|[^\S ]", " "))
        pattern = f"{_whole_tokens(unbroken)}|{pattern}"
    vocabulary = {token: number for number, token in enumerate([UNKNOWN, *tokens])}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": pattern},
            "behavior": "Removed",
            "invert": True,
        },
        "post_processor": None,
        "decoder": None,
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": UNKNOWN},
    }
