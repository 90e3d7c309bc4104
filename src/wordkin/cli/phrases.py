"""The command that learns phrases and joins them."""

import heapq
from enum import StrEnum
from typing import Annotated

import typer

from wordkin.cli.reporting import say
from wordkin.cli.shared_options import AsJson, Force, UnicodeErrors
from wordkin.cli.terminal import print_json, print_table
from wordkin.corpus.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from wordkin.errors import SettingsError, warn
from wordkin.formats.outputs import check_output
from wordkin.storage.decoding import with_errors
from wordkin.text.tokenizers import TOKENIZER_NAMES, Tokenizer, read_stopwords


class PhraseScoring(StrEnum):
    DEFAULT = "default"
    NPMI = "npmi"


_THRESHOLDS = {PhraseScoring.DEFAULT: 10.0, PhraseScoring.NPMI: 0.5}


def _is_english(name: str | None) -> bool:
    return name is not None and name.lower() == "english"


def _read_connectors(name: str | None, encoding: str) -> frozenset[str]:
    if name is None:
        return frozenset()
    return ENGLISH_CONNECTOR_WORDS if _is_english(name) else read_stopwords(name, encoding)


def phrases(
    corpus: Annotated[
        list[str],
        typer.Argument(help="Text files or folders, one sentence a line; - is standard input."),
    ],
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Write the joined text to this file.")
    ] = None,
    save: Annotated[
        str | None, typer.Option(help="Write the phrases to this file, for FrozenPhrases.load.")
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="Rarer pairs are no phrases.")] = 5,
    threshold: Annotated[
        float | None,
        typer.Option(help="The score to exceed.", show_default="10, or 0.5 with npmi"),
    ] = None,
    scoring: Annotated[
        PhraseScoring,
        typer.Option(case_sensitive=False, help="The word2vec score, or normalised PMI."),
    ] = PhraseScoring.DEFAULT,
    connector_words: Annotated[
        str | None,
        typer.Option(
            metavar="english|FILE", help="Words that may stand inside a phrase: bank_of_england."
        ),
    ] = None,
    delimiter: Annotated[str, typer.Option(help="What joins the words of a phrase.")] = "_",
    max_vocab_size: Annotated[
        int, typer.Option(min=1, help="Beyond this many words and pairs, forget the rarest.")
    ] = 40_000_000,
    tokenizer: Annotated[
        str, typer.Option(metavar="|".join(TOKENIZER_NAMES), help="How lines become tokens.")
    ] = "whitespace",
    encoding: Annotated[str, typer.Option(help="The encoding of the input files.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    topn: Annotated[
        int, typer.Option("--topn", "-n", min=0, help="How many phrases to print.")
    ] = 20,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Find words that belong together, print the best, and write the text with them joined."""
    encoding = with_errors(encoding, unicode_errors)
    if delimiter.split() != [delimiter]:
        raise SettingsError(
            f"--delimiter cannot be empty or hold whitespace, as {delimiter!r} does"
        )
    splitter = Tokenizer(tokenizer)
    learner = Phrases(
        min_count=min_count,
        threshold=_THRESHOLDS[scoring] if threshold is None else threshold,
        max_vocab_size=max_vocab_size,
        delimiter=delimiter,
        scoring=scoring.value,
        connector_words=map(splitter.normalize, _read_connectors(connector_words, encoding)),
    )
    inputs = [*corpus, None if _is_english(connector_words) else connector_words]
    if output is not None:
        check_output(output, inputs, kind="corpus", force=force)
    if save is not None:
        check_output(save, inputs, kind="phrases", force=force, other_outputs=[output])

    from wordkin.corpus.phrases.text_files import learn_and_join  # imports Numba

    frozen = learn_and_join(learner, corpus, output, splitter, encoding)
    if save is not None:
        frozen.save(save)
    best = heapq.nlargest(topn, frozen.phrasegrams.items(), key=lambda item: item[1])
    if as_json:
        for phrase, score in best:
            print_json({"phrase": phrase, "score": round(score, 6)})
    else:
        print_table([(phrase, f"{score:.4f}") for phrase, score in best])
    found = len(frozen.phrasegrams)
    if found:
        noun = "phrase" if found == 1 else "phrases"
        say(f"Found {found:,} {noun} in {learner.corpus_word_count:,} words.")
    else:
        warn("no phrases were found: lower --threshold or --min-count, or give more text")
