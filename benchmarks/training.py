"""Time whole processes, from text to saved vectors, beside peers, and print a Markdown table.

    python benchmarks/training.py CORPUS

CORPUS is plain text with one sentence a line. gensim runs in each of its two modes, and the
fastest peer is the measure. The quality columns use gensim's English test sets. The side
wordkin-baseline is another version's `src` folder, named by --baseline. With --subwords each
side saves its whole model, and the rated pairs include unseen words. The models dbow and dm take
each line as a document, and are not scored.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import MODELS, WORDKIN, Usage, print_table, run_process

SIDES = (
    "wordkin",
    "wordkin-avx2",
    "wordkin-float32",
    "wordkin-baseline",
    "gensim-file",
    "gensim-iterable",
    "fasttext",
)
DOCUMENT_MODELS = ("dbow", "dm")
SETTINGS = {"dim": 100, "epochs": 5, "window": 5, "negative": 5, "sample": 1e-3, "threads": 2}
GENSIM_ALPHA = 0.025  # its default
AVX2 = ["env", "NUMBA_CPU_NAME=haswell", "NUMBA_CPU_FEATURES=+avx2,+fma"]
WARM_UP_BYTES, WARM_UP_EPOCHS = 1_000_000, 80  # long enough to have 16-bit rows and hot rows
Command = list[str | Path]

GENSIM = """
import json, sys
from gensim.models.doc2vec import Doc2Vec, TaggedLineDocument
from gensim.models.fasttext import FastText, save_facebook_model
from gensim.models.word2vec import LineSentence, Word2Vec
corpus, output, side, settings = sys.argv[1:]
settings = json.loads(settings)
if side == "gensim-file":
    settings["corpus_file"] = corpus
elif "dm" in settings:
    settings["documents"] = TaggedLineDocument(corpus)
else:
    settings["sentences"] = LineSentence(corpus)
if "dm" in settings:
    Doc2Vec(**settings).save(output)
elif "bucket" in settings:
    save_facebook_model(FastText(**settings), output)
else:
    Word2Vec(**settings).wv.save_word2vec_format(output, binary=True)
"""

QUALITY = """
import json, pathlib, sys
from tasks import english_scores
from wordkin import WordkinError, load_vectors
try:
    print(json.dumps(english_scores(load_vectors(sys.argv[1]), [*map(pathlib.Path, sys.argv[2:])])))
except WordkinError:
    print("{}")
"""


class Run(NamedTuple):
    usage: Usage
    scores: list[float]
    file_mb: float


def fasttext_command(model: str, output: Path, seed: int, options: argparse.Namespace) -> Command:
    """It keeps its own rate, 0.05."""
    architecture, loss = model.split("-")
    flags = f"-dim {options.dim} -epoch {options.epochs} -ws {options.window} -t {options.sample}"
    flags += " -loss hs -neg 0" if loss == "hs" else f" -loss ns -neg {options.negative}"
    flags += f" -bucket {options.buckets}" if options.subwords else " -maxn 0"
    flags += f" -seed {seed} -thread {options.threads} -verbose 0"
    files = ["-input", options.corpus, "-output", output.with_suffix("")]
    return ["fasttext", architecture, *files, *flags.split()]


def gensim_command(
    side: str, model: str, output: Path, seed: int, options: argparse.Namespace
) -> Command:
    given = {name: getattr(options, name) for name in ("epochs", "window", "negative", "sample")}
    given.update(vector_size=options.dim, workers=options.threads)
    given.update(seed=seed, alpha=options.gensim_alpha)
    if model in DOCUMENT_MODELS:
        given["dm"] = int(model == "dm")
    else:
        given["sg"], given["hs"] = MODELS[model]
        if given["hs"]:
            given["negative"] = 0
    if options.subwords:
        given["bucket"] = options.buckets
    return [sys.executable, "-c", GENSIM, options.corpus, output, side, json.dumps(given)]


def wordkin_command(
    side: str, model: str, output: Path, seed: int, options: argparse.Namespace
) -> Command:
    architecture, _, loss = model.partition("-")
    flags = [f"--{name}={getattr(options, name)}" for name in ("dim", "epochs", "window", "sample")]
    flags += [f"--model={architecture}", f"--workers={options.threads}", f"--seed={seed}"]
    flags.append("--loss=hs" if loss == "hs" else f"--negative={options.negative}")
    if model in DOCUMENT_MODELS:
        flags += ["--documents", "--to=native"]
    if options.subwords:
        flags += ["--subwords", f"--buckets={options.buckets}", "--to=native"]
    if side == "wordkin-float32":
        flags.append("--precision=float32")
    builds = {"wordkin-avx2": AVX2, "wordkin-baseline": ["env", f"PYTHONPATH={options.baseline}"]}
    build = builds.get(side, [])
    return [*build, *WORDKIN, "train", options.corpus, "-o", output, "--quiet", *flags]


def command(side: str, model: str, output: Path, seed: int, options: argparse.Namespace) -> Command:
    if side == "fasttext":
        return fasttext_command(model, output, seed, options)
    if side.startswith("gensim"):
        return gensim_command(side, model, output, seed, options)
    return wordkin_command(side, model, output, seed, options)


def quality(vectors: Path, pairs: list[Path]) -> list[float]:
    command = [sys.executable, "-c", QUALITY, vectors, *(path.resolve() for path in pairs)]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
    return list(found.values()) or [math.nan] * (3 + len(pairs))


def library_name(side: str, gensim_alpha: float) -> str:
    is_tuned = side.startswith("gensim") and gensim_alpha != GENSIM_ALPHA
    return f"{side}, alpha {gensim_alpha}" if is_tuned else side


def measure(model: str, options: argparse.Namespace) -> dict[str, list[Run]]:
    """Each side's runs. The sides take turns, so that a drift in speed favours none of them."""
    ours = [side for side in options.sides if side.startswith("wordkin")]
    runs: dict[str, list[Run]] = {side: [] for side in options.sides}
    with tempfile.TemporaryDirectory() as folder, options.corpus.open("rb") as corpus:
        sample, output = Path(folder, "sample.txt"), Path(folder, "vectors.bin")
        sample.write_bytes(corpus.read(WARM_UP_BYTES).rpartition(b" ")[0])
        warm_up = argparse.Namespace(**vars(options) | {"corpus": sample, "epochs": WARM_UP_EPOCHS})
        for side in ours:
            output.unlink(missing_ok=True)  # wordkin would not replace a peer's kind of file
            run_process(command(side, model, output, 1, warm_up))

        for seed in range(1, options.repeats + 1):
            for side in options.sides if seed <= (options.peer_repeats or seed) else ours:
                output.unlink(missing_ok=True)
                usage = run_process(command(side, model, output, seed, options))
                is_text = side == "fasttext" and not options.subwords
                vectors = output.with_suffix(".vec") if is_text else output
                scores = quality(vectors, options.pairs) if options.scores else []
                runs[side].append(Run(usage, scores, output.stat().st_size / 1e6))
                print(model, side, usage, scores, file=sys.stderr)
    return runs


def median_usage(runs: list[Run]) -> Usage:
    return Usage(*map(statistics.median, zip(*(run.usage for run in runs), strict=True)))


def compare(model: str, options: argparse.Namespace) -> list[list[str]]:
    runs = measure(model, options)
    usages = {side: median_usage(runs[side]) for side in runs}
    peer = min((usages[side].seconds for side in runs if not side.startswith("wordkin")), default=0)
    rows = []
    for side, usage in usages.items():
        scores = zip(*(run.scores for run in runs[side]), strict=True)
        row = [model, library_name(side, options.gensim_alpha), str(options.epochs)]
        row += [f"{usage.seconds:.1f}", f"{peer / usage.seconds:.1f}" if peer else ""]
        row += [f"{statistics.fmean(of_one_test):.3f}" for of_one_test in scores]
        row.append(f"{usage.peak_mb:.0f}")
        if options.subwords:
            row.append(f"{runs[side][-1].file_mb:.1f}")
        rows.append(row)
    return rows


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    models, sides = [*MODELS, *DOCUMENT_MODELS], ["wordkin", "gensim-file", "gensim-iterable"]
    parser.add_argument("--models", nargs="+", choices=models, default=list(MODELS))
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=sides)
    for name, default in SETTINGS.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--repeats", type=int, default=1, help="seeds: median time, mean scores")
    parser.add_argument("--subwords", action="store_true")
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--gensim-alpha", type=float, default=GENSIM_ALPHA)
    parser.add_argument("--pairs", type=Path, nargs="+", default=[], help="more rated pairs")
    parser.add_argument("--peer-repeats", type=int, help="fewer seeds for the other libraries")
    parser.add_argument("--no-scores", dest="scores", action="store_false")
    options = parser.parse_args(arguments)

    # Python would fall back on the installed package, which would be compared with itself.
    has_baseline = options.baseline and (options.baseline / "wordkin" / "__init__.py").exists()
    if "wordkin-baseline" in options.sides and not has_baseline:
        parser.error("the baseline must be a `src` folder that holds the package wordkin")
    if set(options.models) & set(DOCUMENT_MODELS):
        if options.subwords or "fasttext" in options.sides:
            parser.error("dbow and dm have no subwords, and fastText does not train them")
        options.scores = False
    return options


def main() -> None:
    options = parse_options()
    header = ["Model", "Library", "Epochs", "Seconds", "Times faster"]
    if options.scores:
        header += ["Analogy", "WS-353", "SimLex", *(path.stem for path in options.pairs)]
    header += ["Peak MB", "File MB"] if options.subwords else ["Peak MB"]
    print_table([header, *(row for model in options.models for row in compare(model, options))])


if __name__ == "__main__":
    main()
