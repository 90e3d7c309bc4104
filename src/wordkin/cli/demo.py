"""The command `wordkin demo`: vectors from the prose in Python's own source files."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import wordkin
from wordkin.cli.reporting import say
from wordkin.cli.shared_options import Force, Target
from wordkin.formats.names import format_for_name
from wordkin.formats.outputs import check_output, kind_of_format

_PROSE = re.compile(r'"""(.*?)"""|((?:#[ \t][^\n]*\n[ \t]*)+)', re.DOTALL)
_WORD = re.compile(r"[a-z]{2,}")
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
_QUERIES = ("socket", "matrix", "thread", "unicode", "directory")
_ANALOGIES = (("encode", "decode", "encoding"), ("read", "reading", "write"))


def _source_files() -> Iterator[Path]:
    for root in (Path(sysconfig.get_path("stdlib")), Path(np.__file__).parent):
        for path in sorted(root.rglob("*.py")):
            if _SKIPPED_FOLDERS.isdisjoint(path.relative_to(root).parts):
                yield path


def _paragraphs() -> Iterator[list[str]]:
    for path in _source_files():
        for docstring, comment in _PROSE.findall(path.read_text("utf-8", "replace")):
            for paragraph in (docstring or comment).split("\n\n"):
                if ">>>" not in paragraph:  # an example of code
                    yield _WORD.findall(paragraph.lower())


def demo(
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Save the model here, to query it further.")
    ] = None,
    to: Annotated[Target | None, typer.Option(help="Its format, whatever its name.")] = None,
    force: Force = False,
) -> None:
    """Train on the docstrings and comments of the standard library and NumPy."""
    chosen = to.value if to else format_for_name(output or "")
    if output is not None:
        check_output(output, [], kind=kind_of_format(chosen), force=force)
    say("Reading the docstrings and comments of the standard library and NumPy.")
    model = wordkin.Word2Vec(_paragraphs(), sg=1, epochs=10, sample=3e-4, progress=True)
    vectors = model.wv
    print(f"\n{len(vectors):,} vectors from {model.corpus_total_words:,} words.\n\nNeighbours")
    for word in _QUERIES:
        if vectors.has_index_for(word):
            neighbours = [str(key) for key, _ in vectors.most_similar(word, topn=7)]
            print(f"  {word:10} {', '.join(neighbours)}")
    print("\nAnalogies")
    for a, b, c in _ANALOGIES:
        if a in vectors and b in vectors and c in vectors:
            answer, cosine = vectors.most_similar([b, c], [a], topn=1)[0]
            print(f"  {a} is to {b} as {c} is to {answer} ({cosine:.2f})")
    if output is not None:
        from wordkin.models.opening import save_model

        save_model(model, output, chosen)
        say(f"Saved the model to {output}.")
