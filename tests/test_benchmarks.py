"""Every benchmark runs on a tiny input, and prints its table. No time is judged.

`replicas.py rounds` is left out, since it needs a Ray cluster.
"""

import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import devices
import numpy as np
import pytest
from helpers import ROOT, needs_fasttext, planted_side, small

from wordkin import TextClassifier, fasttext

datapath = pytest.importorskip("gensim.test.utils").datapath

BENCHMARKS = ROOT / "benchmarks"
SHARED_MODULES = {"measure", "tasks"}
TESTED_APART = {"page", "page_tables"}  # in test_benchmark_page.py
SPEEDS = ["Job", "wordkin, seconds", "gensim, seconds", "Times faster"]
ENGLISH = ["Analogy", "WS-353", "SimLex"]
TASKS = {
    "english": ("news.txt rated.tsv", [*ENGLISH, "rated"]),
    "analogies": ("news.txt questions.txt", ["questions", "questions, all"]),
    "clicks": ("2000", ["In its group"]),
    "walks": ("neighbours.txt labels.txt", ["Micro-F1"]),
    "next_item": ("ratings.tsv", ["Hits at 10", "Hits at 50"]),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    news = Path(datapath("lee_background.cor")).read_text("utf-8").lower()
    ratings = [(n // 20, rng.integers(60), 5, n) for n in range(2000)]
    for name, text in {
        "news.txt": re.sub(r"[^a-z\n]+", " ", news),
        "rated.tsv": "he\tshe\t9\nthe\tsaid\t1\nman\tpeople\t7\n",
        "questions.txt": ": people\nhe his she her\nman men day days\n",
        "neighbours.txt": "".join(f"{n} {(n + 2) % 40} {(n + 4) % 40}\n" for n in range(40)),
        "labels.txt": "".join(f"{n} {n % 2}\n" for n in range(40)),
        "ratings.tsv": "user item rating time\n"
        + "".join("{} {} {} {}\n".format(*rating) for rating in ratings),
    }.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def run(inputs, monkeypatch, capsys):
    """Runs a script among the inputs, in this process, which has the libraries loaded."""
    monkeypatch.chdir(inputs)
    monkeypatch.syspath_prepend(BENCHMARKS)

    def run(line):
        script, *arguments = line.split()
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        try:
            runpy.run_path(str(BENCHMARKS / script), run_name="__main__")
        except SystemExit as ended:
            assert not ended.code
        return capsys.readouterr().out

    return run


def rows_of(output, header, labels=1):
    """The rows. After so many labels, each cell is a finite figure, with or without a unit."""
    lines = [line for line in output.splitlines() if line.startswith("|")]
    found, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    assert found == header
    assert {len(row) for row in rows} == {len(header)}
    figures = [cell for row in rows for cell in row[labels:] if cell != "-"]
    assert all(math.isfinite(float(cell.rstrip("% s"))) for cell in figures), output
    return rows


def test_every_script_and_task_has_a_test():
    scripts = {path.stem for path in BENCHMARKS.glob("*.py")} - SHARED_MODULES - TESTED_APART
    assert {f"test_{script}" for script in scripts} <= set(globals())
    assert set(runpy.run_path(str(BENCHMARKS / "tasks.py"))["TASKS"]) == set(TASKS)


def test_baseline(run):
    options = "--rows cbow dm --dim 16 --epochs 1 --repeats 1"
    header = ["Row", "Seconds", "Baseline's seconds", "Times as fast", "Peak MB", "Baseline's MB"]
    rows = rows_of(run(f"baseline.py news.txt {ROOT / 'src'} {options}"), header)
    assert [row[0] for row in rows] == ["cbow", "dm"]


def test_a_baseline_without_the_package_is_refused(run, capsys):
    with pytest.raises(AssertionError):
        run("baseline.py news.txt .")
    assert "must be a `src` folder" in capsys.readouterr().err


def test_compressing(run, inputs):
    small(corpus_file=inputs / "news.txt", min_count=5, epochs=2).save("news.wordkin")
    header = ["Size", "MB", "Words", "Same neighbours", *ENGLISH, "Seconds"]
    assert len(rows_of(run("compressing.py quality news.wordkin"), header, labels=3)) == 2
    header = ["Size", "`wordkin similar`, ms", "`load` and `most_similar`, ms"]
    assert len(rows_of(run("compressing.py start news.wordkin --runs 1"), header)) == 2


def test_explorer(run):
    for package in ("flask", "plotly", "sklearn", "waitress"):
        pytest.importorskip(package)
    output = run("explorer.py --words 20 --dim 16")
    assert len(rows_of(output, ["Request", "Asked", "Median, s", "Slowest, s"])) == 7


@devices.IGNORE_EMULATION_WARNING
def test_gpu(run, monkeypatch):
    devices.use("emulated", monkeypatch, lanes=1)
    output = run("gpu.py news.txt --models cbow-neg --dim 16 --epochs 1")
    header = ["Model", "Device", "M words/s", "Times the CPU", "Last loss", *ENGLISH]
    assert [row[1] for row in rows_of(output, header, labels=2)] == ["cuda", "cpu"]


def test_graphs(run):
    output = run("graphs.py --walks 500 --dim 16 --epochs 1 --seeds 1")
    assert len(rows_of(output, ["Library", "Negative sampling", "Hierarchical softmax"])) == 4


def test_jobs(run):
    output = run("jobs.py news.txt --vocabulary 1000 --calls 3")
    rows = rows_of(output, SPEEDS)
    assert len(rows) == 11
    assert rows[-1][0] == "skipgram-hs, `train` on 100 words, a vocabulary of 1,000"


def test_logs(run):
    output = run("logs.py --rows 100 --spellings iso american")
    rows = rows_of(output, ["Times", "Rows read", "CPU seconds", "Peak MB"])
    assert [row[:2] for row in rows] == [["iso", "100"], ["american", "100"]]


def test_small(run):
    header = ["Task", "Epochs", "Sample", "Seconds", "Score", "Best of the grid"]
    output = run("small.py --epochs 1 --dim 16")
    assert len(rows_of(output, [*header, "1 epochs, sample=0.001"])) == 7


def test_phrases(run):
    assert len(rows_of(run("phrases.py news.txt"), SPEEDS)) == 3


@pytest.mark.parametrize("task", TASKS)
def test_quality(run, task):
    files, scores = TASKS[task]
    trials = ["vector_size=16,sample=0,add_outputs=1"]
    if task != "next_item":  # which reads wordkin's output layer
        trials.append("vector_size=16,library=gensim")
    options = f"--models cbow-neg --epochs 1 --seeds 1 --trials {' '.join(trials)}"
    output = run(f"quality.py {task} {files} {options}")
    rows = rows_of(output, ["Model", "Epochs", "Trial", *scores], labels=3)
    assert [row[2] for row in rows] == trials


@pytest.mark.parametrize(
    ("measure", "header"),
    [
        ("speed", ["Replicas", "One thread: seconds", "Replicas: seconds", "Times faster"]),
        ("quality", ["2 replicas"]),
    ],
)
def test_replicas(run, measure, header):
    options = "--models cbow-neg --replicas 2 --dim 16 --epochs 1"
    assert len(rows_of(run(f"replicas.py {measure} news.txt {options}"), ["Model", *header])) == 1


def test_scale(run):
    output = run("scale.py news.txt --times 2 --tail 60000")
    assert len(rows_of(output, ["Job", "Seconds", "Private MB"])) == 4


def test_shops(run):
    import pandas as pd

    header = ["Settings", "Hits at 10", "NDCG", "Coverage", "Seconds"]
    assert len(rows_of(run("shops.py movies ratings.tsv --dim 16 --trials skipgram"), header)) == 2
    rows = np.arange(3000)
    columns = {"basket_id": rows // 5, "product_id": rows * 7 % 40}
    moments = pd.to_datetime(rows // 100, unit="D")
    pd.DataFrame(columns | {"transaction_timestamp": moments}).to_parquet("sales.parquet")
    assert (
        len(rows_of(run("shops.py baskets sales.parquet --dim 16 --trials defaults"), header)) == 2
    )
    header = ["Model", "Hits at 10", "New items", "Cosine with the first vector"]
    assert (
        len(rows_of(run("shops.py nights sales.parquet --dim 16 --start 9 --nights 2"), header))
        == 4
    )


def test_walks(run):
    header = ["p and q", "Million steps a second"]
    assert len(rows_of(run("walks.py steps neighbours.txt"), header)) == 4
    output = run("walks.py vectors neighbours.txt labels.txt --dim 16 --biases 1 --repeats 1")
    assert len(rows_of(output, ["p and q", "Library", "Seconds", "Micro-F1"], 2)) == 1
    assert len(rows_of(run("walks.py large --edges 1000"), ["Edges", "Seconds", "Private MB"])) == 2


def test_training(run):
    options = "--models cbow-neg --dim 16 --epochs 1 --pairs rated.tsv --gensim-alpha 0.05"
    output = run(f"training.py news.txt --sides wordkin gensim-file {options}")
    header = ["Model", "Library", "Epochs", "Seconds", "Times faster", *ENGLISH, "rated", "Peak MB"]
    rows = rows_of(output, header, labels=2)
    assert [row[1] for row in rows] == ["wordkin", "gensim-file, alpha 0.05"]


def test_training_of_documents(run):
    output = run(
        "training.py news.txt --models dbow --sides wordkin gensim-file --dim 16 --epochs 1"
    )
    header = ["Model", "Library", "Epochs", "Seconds", "Times faster", "Peak MB"]
    assert len(rows_of(output, header, labels=2)) == 2


def test_training_with_subwords(run):
    options = "--models cbow-neg --dim 16 --epochs 1 --subwords --buckets 1000"
    output = run(f"training.py news.txt --sides wordkin gensim-file fasttext {options}")
    header = ["Model", "Library", "Epochs", "Seconds", "Times faster", *ENGLISH, "Peak MB"]
    assert len(rows_of(output, [*header, "File MB"], labels=2)) == 3


def test_classifiers(run, labelled_file):
    for kind in "train", "test":
        Path(f"trees.{kind}").write_text(labelled_file.read_text())
    output = run("classifiers.py . --sets trees --buckets 100")
    header = ["Set", "Library", "Precision at 1", "Seconds", "File MB"]
    assert len(rows_of(output, header, labels=2)) == 3


def test_compressing_labels(run, labelled_file):
    for kind in "train", "test":
        Path(f"trees.{kind}").write_text(labelled_file.read_text())
    options = "--sets trees --sizes 1kB 50kB --cutoffs 300 --buckets 1000 --speed"
    header = ["Set", "Model", "File MB", "Precision at 1", "Texts a second"]
    assert len(rows_of(run(f"compressing_labels.py . {options}"), header, labels=2)) == 7


def test_tuning(run, labelled_file, monkeypatch):
    for kind in "train", "test":
        Path(f"trees.{kind}").write_text(labelled_file.read_text())
    command = "tuning.py . --sets trees --buckets 100 --peer-seconds 2 --results tuning.json"
    output = run(command)
    header = ["Set", "Library", "Precision at 1", "Seconds", "File MB"]
    assert len(rows_of(output, header, labels=2)) == 3
    monkeypatch.setattr("subprocess.Popen", None)  # the second time, nothing is left to run
    assert run(command) == output
    assert "`-epoch " in run(command + " --choices")


def test_classifiers_memory(run):
    output = run("classifiers.py --memory news.txt --lines 2000 --copies 1 2 --buckets 100000")
    assert len(rows_of(output, ["Lines", "Seconds", "Peak MB", "Private MB"])) == 2


def test_documents(run, labelled_file):
    for kind in "train", "test":
        Path(f"trees.{kind}").write_text(labelled_file.read_text())
    options = "--dim 16 --epochs 1"
    assert len(rows_of(run(f"documents.py inference trees {options}"), SPEEDS)) == 4
    assert len(rows_of(run(f"documents.py quality trees {options}"), ["Features", "trees"])) == 6


def test_predicting(run, labelled_file):
    model = fasttext.train_supervised(labelled_file, dim=16, epoch=25, lr=1, verbose=0)
    model.save_model("trees.bin")
    output = run(f"predicting.py trees.bin {labelled_file}")
    assert len(rows_of(output, ["Library", "Lines a second, one a call", "As a list"])) == 1


def test_embedding(run, labelled_file):
    small(Path("news.txt").read_text().splitlines(), tokenizer="words", epochs=1).save("news.model")
    output = run("embedding.py speed news.model news.txt --repeats 1")
    header = ["Embedder", "Lines a second", "Vectors equal to wordkin's"]
    assert rows_of(output.replace(",", ""), header)[2][::2] == [
        "model2vec exported tokenizer",
        "100.0%",
    ]
    output = run(f"embedding.py search news.model {labelled_file} {labelled_file}")
    assert len(rows_of(output, ["Vectors", "Nearest text has the label"])) == 3


@pytest.mark.filterwarnings("ignore:only .* words fix a rotation")
def test_comparing(run):
    Path("speeches").mkdir()
    for number, text in enumerate(planted_side(0, mouse=1, documents=80)):
        Path(f"speeches/{number}.txt").write_text(text)
    printed = run("comparing.py speeches --results kept --planted 1 --even 1 --uneven 0 --words 3")
    header = ["Sides", "Figure: the mean and the range", "wordkin", "The usual recipe"]
    assert len(rows_of(printed, header, labels=4)) == 11
    assert "| Planted words in the top 3 | 3 (3 to 3)" in " ".join(printed.split())


def test_calibration(run, labelled_file):
    for name in "banking", "ohsumed", "r8":
        for kind in "train", "test":
            Path(f"{name}.{kind}").write_text(labelled_file.read_text())
    header = ["Set", "Accuracy", "Calibration error", "With `holdout=0`"]
    assert len(rows_of(run("calibration.py . --seeds 1"), header)) == 5


@needs_fasttext
def test_filtering(run, inputs):
    """As a script of its own, since it spawns processes."""
    lines = [f"{'one two ' * (2 + n % 2 * 10)}w{n}" for n in range(50)]
    (inputs / "mixed.txt").write_text("\n".join(lines))
    Path("languages.txt").write_text("__label__en one two\n__label__de eins zwei\n" * 50)
    model = fasttext.train_supervised("languages.txt", dim=16, epoch=25, lr=1, verbose=0)
    model.save_model("languages.bin")
    options = "mixed.txt languages.bin made --words 50000 --buckets 1000 --repeats 1"
    command = [sys.executable, BENCHMARKS / "filtering.py", *options.split()]
    speeds, sizes = subprocess.check_output(command, text=True).split("\n\n")
    header = [
        "Model",
        "Library",
        "Seconds",
        "Times faster",
        "Kept",
        "Documents a second, one a call",
    ]
    rows = rows_of(speeds, [*header, "Largest gap in probability"], labels=2)
    assert [row[0] for row in rows] == ["two.bin", "languages.bin"]
    assert int(rows[1][4]) > 100
    assert len(rows_of(sizes, ["two.bin, MB", "Folded, MB", "A spawned worker's private MB"])) == 1


def test_first_run(run, labelled_file):
    model = fasttext.train_supervised(labelled_file, dim=16, epoch=25, lr=1, verbose=0)
    model.save_model("first.bin")
    output = run("first_run.py news.txt first.bin --jobs predict")
    assert len(rows_of(output, ["Job", "First run, s", "Later runs, s"])) == 1


def test_deploying(run, labelled):
    TextClassifier(holdout=0).fit(*labelled).save("deployed.wordkin")
    output = run("deploying.py news.txt deployed.wordkin --cpus --lines 9 --repeats 1")
    header = ["Kernels for", "`wordkin compile`, s", "One line, s", "Many lines, s"]
    assert len(rows_of(output, header)) == 1


def test_facebook(run):
    output = run("facebook.py --words 500 --buckets 100 --dim 16")
    assert len(rows_of(output, ["Job", "File MB", "Seconds", "Private MB"])) == 3


def test_vectors(run):
    vectors = small(corpus_file="news.txt", min_count=5, epochs=1).wv
    # Barely trained vectors are almost parallel, so rounding would decide their order.
    vectors.vectors[:] = np.random.default_rng(0).standard_normal(vectors.vectors.shape)
    vectors.save("news.wordkin")
    output = run("vectors.py news.wordkin --rows 200 --text-rows 200 --dim 16 --seconds 1e-9")
    assert len(rows_of(output, SPEEDS)) == 7
