"""The commands that ask vectors questions: similar, analogy and cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import typer

from wordkin.cli.reporting import say
from wordkin.cli.terminal import end_of_input_keys, print_json, print_table, print_text
from wordkin.cli.vector_options import AsJson, Documents, Encoding, Limit, Model
from wordkin.core.types import Key
from wordkin.errors import SettingsError, WordkinError
from wordkin.storage.files import check_output, content_suffix
from wordkin.storage.formats.tables import SEPARATORS, spell_keys, write_delimited
from wordkin.storage.formats.writing import encode_keys, write_word_numbers
from wordkin.vectors import load_vectors
from wordkin.vectors.clustering import cluster_labels
from wordkin.vectors.queries import Neighbours
from wordkin.vectors.spelling import key_of, marked, unseen_of

TopN = Annotated[int, typer.Option("--topn", "-n", min=1, help="How many answers to print.")]


class Scoring(StrEnum):
    ADD = "3cosadd"
    MULTIPLY = "3cosmul"


MethodOption = Annotated[
    Scoring, typer.Option(case_sensitive=False, help="Add the cosines, or multiply them.")
]


def _input_lines(prompt: str) -> Iterator[str]:
    if sys.stdin.isatty():
        say(f"Type {prompt}, then Enter. {end_of_input_keys()} ends.")
    try:
        for line in sys.stdin:
            if stripped := line.removeprefix("\ufeff").strip():
                yield stripped
    except UnicodeDecodeError as error:
        raise SettingsError(f"standard input is not valid {error.encoding}") from error


def answer_each(questions: Iterable[Any], answer: Callable[[Any], None]) -> None:
    """Go on after a bad question, and end with exit code 1 if there was one."""
    failed = False
    for question in questions:
        try:
            answer(question)
        except WordkinError as error:
            say(f"error: {error}")
            failed = True
        sys.stdout.flush()
    if failed:
        raise typer.Exit(1)


def _print_answer(
    query: object,
    unseen: list[Key],
    heading: str,
    neighbours: Neighbours,
    as_json: bool,
    noun: str = "word",
) -> None:
    if as_json:
        results = [{noun: key, "score": round(score, 6)} for key, score in neighbours]
        print_json({"query": query, "results": results} | ({"unseen": unseen} if unseen else {}))
    else:
        print_text(heading)
        print_table([(key, f"{score:.4f}") for key, score in neighbours], indent="  ")


def _similar_documents(
    model: str, tags: list[str], texts: list[str], topn: int, limit: int | None, as_json: bool
) -> None:
    questions = []
    if texts:
        from wordkin.cli.documents import text_search  # a tag need not wait for the model

        vectors, of_text = text_search(model, limit, topn)
        questions = [partial(of_text, text) for text in texts]
    else:
        vectors = load_vectors(model, limit=limit, documents=True)

    def of_tag(tag: str) -> tuple[Key, Neighbours]:
        return (key := key_of(vectors, tag)), vectors.most_similar(key, topn=topn)

    def answer(question: Callable[[], tuple[Key, Neighbours]]) -> None:
        query, neighbours = question()
        _print_answer(query, [], str(query), neighbours, as_json, "tag")

    answer_each([*(partial(of_tag, tag) for tag in tags), *questions], answer)


def similar(
    model: Model,
    words: Annotated[
        list[str] | None, typer.Argument(help="With none, words are read from standard input.")
    ] = None,
    topn: TopN = 10,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    document: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Find documents near to this one.")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="Find documents near to new text.")] = None,
) -> None:
    """Print the nearest neighbours of each word or document, with their cosines."""
    if document or text:
        if words:
            raise SettingsError(f"{words[0]!r} is left over: put a text or a tag in quotes")
        _similar_documents(model, document or [], text or [], topn, limit, as_json)
        return
    vectors = load_vectors(model, encoding=encoding, limit=limit, lasting=not words)

    def answer(word: str) -> None:
        key = key_of(vectors, word)
        neighbours = vectors.most_similar(key, topn=topn)
        _print_answer(key, unseen_of(vectors, [key]), marked(vectors, key), neighbours, as_json)

    typed = (
        word
        for line in _input_lines("words")
        for word in ([line] if vectors.has_index_for(line) else line.split())
    )
    answer_each(words or typed, answer)


def analogy(
    model: Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[A B C]", help="With none, lines of three come from standard input."
        ),
    ] = None,
    topn: TopN = 10,
    method: MethodOption = Scoring.ADD,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Complete "A is to B as C is to ?", as in: man king woman."""
    vectors = load_vectors(model, encoding=encoding, limit=limit, lasting=not words)
    find = vectors.most_similar if method is Scoring.ADD else vectors.most_similar_cosmul

    def answer(question: list[str]) -> None:
        if len(question) != 3:
            raise SettingsError(f"an analogy needs three words, as in man king woman: {question}")
        a, b, c = keys = [key_of(vectors, word) for word in question]
        heading = "{} is to {} as {} is to".format(*(marked(vectors, key) for key in keys))
        _print_answer(keys, unseen_of(vectors, keys), heading, find([b, c], [a], topn), as_json)

    typed = (
        line.split("\t") if line.count("\t") == 2 else line.split()
        for line in _input_lines("three words")
    )
    answer_each([words] if words else typed, answer)


def cluster(
    model: Model,
    classes: Annotated[int, typer.Option("--classes", "-k", min=1, help="How many classes.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Write `word class` lines to this file.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the starting centres.")] = 1,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    documents: Documents = False,
) -> None:
    """Group the words into classes by k-means, and print each word with its class."""
    vectors = load_vectors(model, encoding=encoding, limit=limit, documents=documents)
    keys = vectors.index_to_key
    separator = SEPARATORS.get(content_suffix(output or "")[1:])
    if output is not None:
        check_output(output, [model])
        (spell_keys if separator else encode_keys)(keys)
    labels = cluster_labels(vectors.vectors, classes, seed)
    if output is not None and separator:
        write_delimited(output, keys, labels[:, None], separator, "class")
    elif output is not None:
        write_word_numbers(output, keys, labels.tolist())
    for key, label in zip(keys, labels.tolist(), strict=True):
        if as_json:
            print_json({"word": key, "class": label})
        elif output is None:
            print_text(f"{key} {label}")


COMMANDS: list[Callable[..., None]] = [similar, analogy, cluster]
