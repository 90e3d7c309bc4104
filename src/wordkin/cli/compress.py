"""The command `wordkin compress`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from wordkin.cli.compress_report import Facts, print_before_and_after, row_counts
from wordkin.cli.shared_options import AsJson, Documents, Force, Model, UnicodeErrors
from wordkin.cli.terminal import print_json, print_text
from wordkin.core.sizes import bytes_in
from wordkin.errors import SettingsError, warn
from wordkin.formats.identify import Identity, identify
from wordkin.formats.kinds import describe
from wordkin.formats.names import format_for_name
from wordkin.formats.native import stored_size
from wordkin.formats.outputs import check_output
from wordkin.formats.testsets import read_test_set
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix, plain_size
from wordkin.storage.names import is_stream
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.evaluation import EvaluationError


def _check_request(model: str, output: str, contents: Identity) -> None:
    if contents.kind not in (None, "model", "vectors", "classifier"):
        raise SettingsError(f"{model} holds {describe(contents.kind)}, and no vectors to compress")
    if content_suffix(output) == ".ftz" or format_for_name(output) != "native":
        raise SettingsError(
            f"{output}: only a native file holds compressed vectors. Name one such as small.wordkin"
        )


def _score_rows(facts: Facts) -> Iterator[list[str]]:
    for test in facts["tests"]:
        scores = test["score_before"], test["score"]
        name = f"{test['file']}, {test['measure']}"
        yield [name, *("-" if score is None else f"{score:.4f}" for score in scores)]
        yield ["  coverage", f"{test['coverage_before']:.1%}", f"{test['coverage']:.1%}"]


def _print_report(facts: Facts, noun: str) -> None:
    print_before_and_after(facts, noun, _score_rows(facts))
    print_text(f"{facts['same_neighbours']:.1%} of the 10 nearest neighbours stay the same.")
    if "same_neighbours_unseen" in facts:
        print_text(f"{facts['same_neighbours_unseen']:.1%} do for vectors from n-grams alone.")


class _Test:
    """It scores the source at once, so that a file that cannot serve is refused before the work."""

    def __init__(self, file: str, encoding: str, before: KeyedVectors) -> None:
        from wordkin.compressing.losses import score_on

        self._file = file
        self._sections, self._pairs = read_test_set(file, encoding)
        try:
            self._before = score_on(before, self._sections, self._pairs)
        except EvaluationError as error:
            raise EvaluationError(f"{file}: {error}") from error

    def facts(self, after: KeyedVectors) -> Facts:
        from wordkin.compressing.losses import score_on

        try:
            score, coverage = score_on(after, self._sections, self._pairs)
        except EvaluationError:  # its words were dropped
            score, coverage = None, 0.0
        return {
            "file": self._file,
            "measure": "spearman" if self._pairs else "accuracy",
            "score_before": self._before.value,
            "score": score,
            "coverage_before": self._before.coverage,
            "coverage": coverage,
        }


def compress(
    model: Model,
    output: Annotated[str, typer.Option("--output", "-o", help="The small file.")],
    size: Annotated[
        str | None,
        typer.Option(
            metavar="5MB", help="The most that it may take.", show_default="what loses little"
        ),
    ] = None,
    test: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Print the scores before and after: on analogies or rated pairs, which may be "
            "repeated, or for a classifier on labelled texts.",
        ),
    ] = None,
    documents: Documents = False,
    encoding: Annotated[
        str, typer.Option(help="The encoding of test files, and of a model that is not native.")
    ] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    force: Force = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Do not measure or print what was lost.")
    ] = False,
) -> None:
    """Write a small copy of a model, which answers but cannot train, and print what was lost."""
    encoding = with_errors(encoding, unicode_errors)
    limit, files = None if size is None else bytes_in(size), test or []
    contents = identify(model)
    if contents.kind == "classifier" and not documents:
        from wordkin.cli.compress_labels import compress_labels  # slow to import

        if len(files) > 1:
            raise SettingsError("a classifier takes one --test file")
        compress_labels(
            model,
            output,
            size=limit,
            test=files[0] if files else None,
            encoding=encoding,
            force=force,
            as_json=as_json,
            quiet=quiet,
        )
        return

    from wordkin.compressing.losses import neighbours_kept  # the other commands need not wait
    from wordkin.compressing.words import compress_vectors

    check_output(output, [model, *files], kind="vectors", force=force)
    _check_request(model, output, contents)
    before = load_vectors(model, encoding=encoding, documents=documents)
    are_documents = documents or not contents.has_trained_words
    tests = [_Test(file, encoding, before) for file in files]
    after = compress_vectors(before, size=limit, are_documents=are_documents)
    after.save(output)
    if contents.has_documents and not are_documents:
        warn(f"{output} gets the words, without the documents: --documents compresses those")
    if (quiet and not (tests or as_json)) or is_stream(output):  # a report would spoil a stream
        return

    facts: Facts = {"file": output, "bytes_before": None if is_stream(model) else plain_size(model)}
    facts["bytes"] = plain_size(output) or stored_size(after.to_archive())
    facts |= row_counts(before, after)
    facts["same_neighbours"] = neighbours_kept(before, after)
    if after.can_infer(""):
        facts["same_neighbours_unseen"] = neighbours_kept(before, after, as_unseen=True)
    facts["tests"] = [each.facts(after) for each in tests]
    if as_json:
        print_json(facts)
    else:
        noun = "items" if before.keys_are_ids else "words"
        _print_report(facts, "documents" if are_documents else noun)
