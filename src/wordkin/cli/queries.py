"""The commands that ask vectors questions: similar, analogy and cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from wordkin.cli.groups import given
from wordkin.cli.reporting import say
from wordkin.cli.shared_options import (
    Among,
    AsJson,
    Documents,
    Encoding,
    Force,
    Limit,
    Model,
    UnicodeErrors,
)
from wordkin.cli.terminal import end_of_input_keys, print_json, print_table, print_text
from wordkin.cli.wording import with_flags
from wordkin.core.keys import by_spelling
from wordkin.core.types import Key
from wordkin.errors import DecodingError, SettingsError, WordkinError, warn
from wordkin.formats import neighbours as neighbour_tables
from wordkin.formats.outputs import check_output
from wordkin.formats.tables import SEPARATORS, spell_keys, write_delimited
from wordkin.formats.writing import encode_keys, write_word_numbers
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.clustering import cluster_labels
from wordkin.vectors.queries import Neighbours, Term
from wordkin.vectors.spelling import Speller, folded, key_of, marked, unseen_of
from wordkin.vectors.titles import titles_of

TopN = Annotated[int, typer.Option("--topn", "-n", min=1, help="How many answers to print.")]


class AnalogyMethod(StrEnum):
    ADD = "3cosadd"
    MULTIPLY = "3cosmul"


MethodOption = Annotated[
    AnalogyMethod, typer.Option(case_sensitive=False, help="Add the cosines, or multiply them.")
]


def input_lines(prompt: str) -> Iterator[str]:
    if sys.stdin.isatty():
        say(f"Type {prompt}, then Enter. {end_of_input_keys()} ends.")
    try:
        for line in sys.stdin:
            stripped = line.removeprefix("\ufeff").strip()
            if stripped:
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
            say(f"error: {with_flags(str(error))}")
            failed = True
        sys.stdout.flush()
    if failed:
        raise typer.Exit(1)


def print_answer(
    vectors: KeyedVectors,
    facts: dict[str, Any],
    heading: str,
    neighbours: Neighbours,
    as_json: bool,
    noun: str = "word",
) -> None:
    titles = [vectors.title_of(key) for key, _ in neighbours]
    if as_json:
        results = []
        for (key, score), title in zip(neighbours, titles, strict=True):
            results.append({noun: key, "score": round(score, 6)} | given(title=title or None))
        print_json({"query": facts["query"], "results": results} | facts)
    else:
        print_text(heading)
        rows = [(key, f"{score:.4f}") for key, score in neighbours]
        print_table(rows, indent="  ", notes=titles)


def _facts(vectors: KeyedVectors, query: Key | list[Key]) -> dict[str, Any]:
    unseen = unseen_of(vectors, query if isinstance(query, list) else [query])
    return {"query": query} | given(unseen=unseen or None)


def keys_in(path: str | None, vectors: KeyedVectors) -> list[Key] | None:
    """The first cell of each row: a key or a whole title. A header does no harm."""
    if path is None:
        return None
    from wordkin.sources.tables.keys import first_cells

    if path == "-":
        raise SettingsError("--among needs a file: standard input is for the questions")
    try:
        cells = first_cells(path)
    except DecodingError as error:
        raise SettingsError(f"{path} is not UTF-8 text: save it as that") from error
    if not cells:
        raise SettingsError(f"{path} is empty, so there is nothing to choose among")
    spelt = by_spelling(vectors.index_to_key)
    titled = dict(zip(map(folded, titles_of(vectors) or ()), vectors.index_to_key, strict=False))

    def key_in(cell: str) -> Key:
        for text in cell, cell.removesuffix(".0"):  # a spreadsheet may write the id 7 as 7.0
            if text in spelt:
                return spelt[text]
        return titled.get(folded(cell), cell)

    keys = [key_in(cell) for cell in cells]
    unknown = [key for key in keys[1:] if not vectors.has_index_for(key)]
    if unknown and any(map(vectors.has_index_for, keys)):
        warn(f"{path}: {len(unknown):,} key(s) have no vector, such as {unknown[0]!r:.60}")
    return keys


def _similar_documents(
    model: str,
    *,
    tags: list[str],
    texts: list[str],
    topn: int,
    limit: int | None,
    among: str | None,
    as_json: bool,
) -> None:
    if texts:
        from wordkin.cli.text_search import TextSearch  # a tag need not wait for the model

        search = TextSearch(model, limit)
        vectors = search.tags
    else:
        vectors = load_vectors(model, limit=limit, documents=True)
    chosen = keys_in(among, vectors)

    def answer(question: tuple[str, bool]) -> None:
        typed, is_text = question
        query: Term
        facts: dict[str, Any]
        if is_text:
            query, used = search.query_for(typed)
            heading = f"{typed}  ({used})"
            facts = {"query": typed, "used": used.known, "unknown": used.unknown}
        else:
            tag = key_of(vectors, typed)
            query = tag
            heading = marked(vectors, tag)
            facts = {"query": tag}
        found = vectors.most_similar([query], topn=topn, among=chosen)
        print_answer(vectors, facts, heading, found, as_json, "tag")

    answer_each([(tag, False) for tag in tags] + [(text, True) for text in texts], answer)


def _typed_words(speller: Speller) -> Iterator[str]:
    for line in input_lines("words"):
        if speller.is_name(line):  # a key or a title with spaces in it
            yield line
        else:
            yield from line.split()


def similar(
    model: Model,
    words: Annotated[
        list[str] | None, typer.Argument(help="With none, words are read from standard input.")
    ] = None,
    topn: TopN = 10,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    document: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Find documents near to this one.")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="Find documents near to new text.")] = None,
    among: Among = None,
    of_all: Annotated[bool, typer.Option("--all", help="Answer for every key.")] = False,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="With --all, write a .parquet, .csv or .tsv table."),
    ] = None,
    documents: Documents = False,
    force: Force = False,
) -> None:
    """Print the nearest neighbours of each word or document, with their cosines."""
    encoding = with_errors(encoding, unicode_errors)
    if of_all and (words or document or text):
        raise SettingsError("--all answers for every key, so it takes no word, tag or text")
    if output is not None:
        if not of_all:
            raise SettingsError("--output needs --all. To keep other answers, redirect --json.")
        neighbour_tables.check_name(output)
        check_output(output, [model, among], kind="neighbours", force=force)
    if document or text:
        if words:
            raise SettingsError(f"{words[0]!r} is left over: put a text or a tag in quotes")
        _similar_documents(
            model,
            tags=document or [],
            texts=text or [],
            topn=topn,
            limit=limit,
            among=among,
            as_json=as_json,
        )
        return
    is_lasting = not (words or of_all)
    vectors = load_vectors(
        model,
        encoding=encoding,
        limit=limit,
        lasting=is_lasting,
        documents=documents,
        words=not of_all,
    )
    speller = Speller(vectors)
    chosen = keys_in(among, vectors)

    def show(key: Key, neighbours: Neighbours) -> None:
        print_answer(vectors, _facts(vectors, key), marked(vectors, key), neighbours, as_json)

    def answer(word: str) -> None:
        key = speller.key_of(word)
        show(key, vectors.most_similar(key, topn=topn, among=chosen))

    if output is not None:
        vectors.save_neighbours(output, topn, among=chosen)
        say(f"Wrote the neighbours of {len(vectors):,} keys to {output}.")
    elif of_all:
        answers = vectors.all_neighbours(topn, chosen)
        for key, neighbours in zip(vectors.index_to_key, answers, strict=True):
            show(key, neighbours)
    else:
        answer_each(words or _typed_words(speller), answer)


def analogy(
    model: Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[A B C]", help="With none, lines of three come from standard input."
        ),
    ] = None,
    topn: TopN = 10,
    method: MethodOption = AnalogyMethod.ADD,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
) -> None:
    """Complete "A is to B as C is to ?", as in: man king woman."""
    encoding = with_errors(encoding, unicode_errors)
    vectors = load_vectors(model, encoding=encoding, limit=limit, lasting=not words, words=True)
    find = vectors.most_similar if method is AnalogyMethod.ADD else vectors.most_similar_cosmul

    def answer(question: list[str]) -> None:
        if len(question) != 3:
            raise SettingsError(f"an analogy needs three words, as in man king woman: {question}")
        keys = [key_of(vectors, word) for word in question]
        a, b, c = keys
        heading = f"{marked(vectors, a)} is to {marked(vectors, b)} as {marked(vectors, c)} is to"
        print_answer(vectors, _facts(vectors, keys), heading, find([b, c], [a], topn), as_json)

    typed = (
        line.split("\t") if line.count("\t") == 2 else line.split()
        for line in input_lines("three words")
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
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    documents: Documents = False,
    force: Force = False,
) -> None:
    """Group the words into classes by k-means, and print each word with its class."""
    encoding = with_errors(encoding, unicode_errors)
    if output is not None:
        check_output(output, [model], kind="classes", force=force)
    vectors = load_vectors(model, encoding=encoding, limit=limit, documents=documents)
    keys = vectors.index_to_key
    separator = SEPARATORS.get(content_suffix(output or "")[1:])
    # A key that the file cannot hold is refused before the clustering, which may take long.
    if separator:
        spell_keys(keys)
    elif output is not None:
        encode_keys(keys)
    labels = cluster_labels(vectors.vectors, classes, seed)
    if output is not None and separator:
        write_delimited(
            output, keys, labels[:, None], separator, "class", titles=titles_of(vectors)
        )
    elif output is not None:
        write_word_numbers(output, keys, labels.tolist())
    titles = titles_of(vectors) or [""] * len(keys)
    for key, label, title in zip(keys, labels.tolist(), titles, strict=True):
        if as_json:
            print_json({"word": key, "class": label} | given(title=title or None))
        elif output is None:
            print_text(f"{key} {label} {title}" if title else f"{key} {label}")
