"""Time whole processes, from text to saved vectors, beside peers, and print a Markdown table.

    python benchmarks/training.py CORPUS

CORPUS is plain text with one sentence a line. gensim runs in each of its two modes, and the
fastest peer is the measure. The quality columns use gensim's English test sets. The side
wordkin-baseline is another version's `src` folder, named by --baseline. With --subwords each
side saves its whole model, and the rated pairs include unseen words.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import MODELS, WORDKIN, Usage, print_table, run_process

SIDES = (
    "wordkin",
    "wordkin-avx2",
    "wordkin-baseline",
    "gensim-file",
    "gensim-iterable",
    "fasttext",
)
SETTINGS = {"dim": 100, "epochs": 5, "window": 5, "negative": 5, "sample": 1e-3, "threads": 2}
GENSIM_ALPHA = 0.025  # its default
AVX2 = ["env", "NUMBA_CPU_NAME=haswell", "NUMBA_CPU_FEATURES=+avx2,+fma"]
WARM_UP_BYTES, WARM_UP_EPOCHS = 1_000_000, 20  # long enough to need every kernel

GENSIM = """
import json, sys
from gensim.models.fasttext import FastText, save_facebook_model
from gensim.models.word2vec import LineSentence, Word2Vec
corpus, output, side, settings = sys.argv[1:]
source = {"corpus_file": corpus} if side == "gensim-file" else {"sentences": LineSentence(corpus)}
if "bucket" in settings:
    save_facebook_model(FastText(**source, **json.loads(settings)), output)
else:
    Word2Vec(**source, **json.loads(settings)).wv.save_word2vec_format(output, binary=True)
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


def command(
    side: str, model: str, output: Path, seed: int, options: argparse.Namespace
) -> list[str | Path]:
    (sg, hs), (architecture, loss) = MODELS[model], model.split("-")
    given = {name: getattr(options, name) for name in SETTINGS} | {"seed": seed}
    given["negative"] *= not hs
    if side == "fasttext":  # with its own rate, 0.05
        flags = "-dim {dim} -epoch {epochs} -ws {window} -neg {negative} -t {sample} -seed {seed}"
        flags += f" -thread {options.threads} -loss {'hs' if hs else 'ns'} -verbose 0"
        flags += f" -bucket {options.buckets}" if options.subwords else " -maxn 0"
        files = ["-input", options.corpus, "-output", output.with_suffix("")]
        return ["fasttext", architecture, *files, *flags.format(**given).split()]
    given["workers"] = given.pop("threads")
    if side.startswith("gensim"):
        given |= {"alpha": options.gensim_alpha}
        given |= {"bucket": options.buckets} if options.subwords else {}
        given.update(vector_size=given.pop("dim"), sg=sg, hs=hs)
        return [sys.executable, "-c", GENSIM, options.corpus, output, side, json.dumps(given)]
    flags = [f"--{name}={value}" for name, value in given.items() if value or name != "negative"]
    flags += [f"--model={architecture}", f"--loss={loss}", "--quiet"]
    flags += ["--subwords", f"--buckets={options.buckets}", "--to=native"] * options.subwords
    builds = {"wordkin-avx2": AVX2, "wordkin-baseline": ["env", f"PYTHONPATH={options.baseline}"]}
    build = builds.get(side, [])
    return [*build, *WORDKIN, "train", options.corpus, "-o", output, *flags]


def quality(vectors: Path, pairs: list[Path]) -> list[float]:
    command = [sys.executable, "-c", QUALITY, vectors, *(path.resolve() for path in pairs)]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
    return list(found.values()) or [math.nan] * (3 + len(pairs))


def library_name(side: str, gensim_alpha: float) -> str:
    is_tuned = side.startswith("gensim") and gensim_alpha != GENSIM_ALPHA
    return f"{side}, alpha {gensim_alpha}" if is_tuned else side


def compare(model: str, sample: Path, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    output, sides = folder / "vectors.bin", options.sides
    warm_up = argparse.Namespace(**vars(options) | {"corpus": sample, "epochs": WARM_UP_EPOCHS})
    for side in (ours := [side for side in sides if side.startswith("wordkin")]):
        output.unlink(missing_ok=True)  # wordkin would not replace a peer's kind of file
        run_process(command(side, model, output, 1, warm_up))

    usages: dict[str, list[Usage]] = {side: [] for side in sides}
    scores: dict[str, list[list[float]]] = {side: [] for side in sides}
    sizes = dict.fromkeys(sides, 0)
    for seed in range(1, options.repeats + 1):
        for side in sides if seed <= (options.peer_repeats or seed) else ours:
            output.unlink(missing_ok=True)
            usages[side].append(run_process(command(side, model, output, seed, options)))
            vectors = output.with_suffix(".vec") if side == "fasttext" else output
            vectors, sizes[side] = output if options.subwords else vectors, output.stat().st_size
            scores[side].append(quality(vectors, options.pairs))
            print(model, side, usages[side][-1], scores[side][-1], file=sys.stderr)

    seconds = {side: statistics.median(run.seconds for run in usages[side]) for side in sides}
    peer = min((seconds[side] for side in sides if side not in ours), default=0)
    return [
        [
            model,
            library_name(side, options.gensim_alpha),
            str(options.epochs),
            f"{seconds[side]:.1f}",
            f"{peer / seconds[side]:.1f}" if peer else "",
            *(f"{statistics.fmean(runs):.3f}" for runs in zip(*scores[side], strict=True)),
            f"{max(run.peak_mb for run in usages[side]):.0f}",
            *[f"{sizes[side] / 1e6:.1f}"] * options.subwords,
        ]
        for side in sides
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=[SIDES[0], *SIDES[3:5]])
    for name, default in SETTINGS.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--repeats", type=int, default=1, help="seeds: median time, mean scores")
    parser.add_argument("--subwords", action="store_true")
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--gensim-alpha", type=float, default=GENSIM_ALPHA)
    parser.add_argument("--pairs", type=Path, nargs="+", default=[], help="more rated pairs")
    parser.add_argument("--peer-repeats", type=int, help="fewer seeds for the other libraries")
    options = parser.parse_args()

    rows = [["Model", "Library", "Epochs", "Seconds", "Times faster"]]
    rows[0] += ["Analogy", "WS-353", "SimLex", *(path.stem for path in options.pairs), "Peak MB"]
    rows[0] += ["File MB"] * options.subwords
    with tempfile.TemporaryDirectory() as folder, options.corpus.open("rb") as corpus:
        sample = Path(folder, "sample.txt")
        sample.write_bytes(corpus.read(WARM_UP_BYTES).rpartition(b" ")[0])
        for model in options.models:
            rows += compare(model, sample, Path(folder), options)
    print_table(rows)


if __name__ == "__main__":
    main()
