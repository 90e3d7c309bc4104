"""Time learning and joining phrases beside gensim, and print a Markdown table.

    python benchmarks/phrases.py CORPUS

CORPUS is UTF-8 text with one sentence a line. gensim runs its fastest way: `Phrases(...).freeze()`,
and then every sentence through the result. Each job checks that the two outputs agree.
"""

import argparse
import gc
import itertools
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from gensim.models import phrases as gensim_phrases
from gensim.models.word2vec import LineSentence as GensimLines
from measure import SPEEDS, print_table, speed_row

import wordkin
from wordkin.sources.sentences import LineSentence

JOBS = ("files", "lines", "lists")

GENSIM_PROGRAM = """
import sys
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence

corpus, connectors = LineSentence(sys.argv[1]), ENGLISH_CONNECTOR_WORDS if sys.argv[3:] else ()
frozen = Phrases(corpus, connector_words=connectors).freeze()
with open(sys.argv[2], "w", encoding="utf-8") as output:
    output.writelines(" ".join(sentence) + "\\n" for sentence in frozen[corpus])
"""


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def same_sentences(ours: Iterable[list[str]], theirs: Iterable[list[str]]) -> bool:
    return all(a == b for a, b in itertools.zip_longest(ours, theirs))


def file_to_file(options: argparse.Namespace) -> tuple[float, float, bool]:
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "ours.txt"), Path(folder, "theirs.txt")]
        flags = ["--connector-words", "english"] if options.connector_words else []
        program = "from wordkin.cli.app import main; main()"
        arguments = ["phrases", options.corpus, "-o", outputs[0], "--force", *flags]
        commands = (
            [sys.executable, "-c", program, *arguments],
            [sys.executable, "-c", GENSIM_PROGRAM, options.corpus, outputs[1], *flags],
        )
        (ours, _), (theirs, _) = (
            timed(partial(subprocess.run, each, check=True, capture_output=True), options.repeats)
            for each in commands
        )
        # Tokens and not lines: LineSentence leaves out empty lines, and cuts long ones.
        tokens = (itertools.chain.from_iterable(LineSentence(path)) for path in outputs)
        return ours, theirs, same_sentences(*tokens)


def in_python(
    options: argparse.Namespace, our_corpus: Any, their_corpus: Any
) -> tuple[float, float, bool]:
    def learn_and_join(library: Any, corpus: Any) -> Any:
        connectors = library.ENGLISH_CONNECTOR_WORDS if options.connector_words else ()
        frozen = library.Phrases(corpus, connector_words=connectors).freeze()
        deque(frozen[corpus], maxlen=0)
        return frozen

    our_time, ours = timed(lambda: learn_and_join(wordkin, our_corpus), options.repeats)
    their_time, theirs = timed(
        lambda: learn_and_join(gensim_phrases, their_corpus), options.repeats
    )
    agree = ours.phrasegrams == theirs.phrasegrams
    return our_time, their_time, agree and same_sentences(ours[our_corpus], theirs[their_corpus])


def run_job(job: str, options: argparse.Namespace) -> tuple[str, float, float, bool]:
    if job == "files":
        return "file to file, whole process", *file_to_file(options)
    if job == "lines":
        corpora = LineSentence(options.corpus), GensimLines(options.corpus)
        return "from a `LineSentence`", *in_python(options, *corpora)
    sentences = list(LineSentence(options.corpus))
    return "from token lists", *in_python(options, sentences, sentences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus")
    parser.add_argument("--connector-words", action="store_true", help="use the English ones")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--repeats", type=int, default=1, help="each side's best time counts")
    options = parser.parse_args()

    # As gensim is imported before the clock starts, wordkin's kernels are compiled and loaded.
    wordkin.Phrases([["warm", "up"]], connector_words=["of"])
    rows = [SPEEDS]
    for job in options.jobs:
        name, ours, theirs, agree = run_job(job, options)
        if not agree:
            sys.exit(f"{name}: the outputs differ")
        rows.append(speed_row(f"Learn and join phrases, {name}", ours, theirs))
    print_table(rows)


if __name__ == "__main__":
    main()
