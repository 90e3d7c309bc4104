import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from wordkin import Word2Vec
from wordkin.layers.architecture import Architecture
from wordkin.training.backends.base import Task
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.word_schemes import word_scheme
from wordkin.training.plan import plan_rows

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
WORDKIN = [sys.executable, "-m", "wordkin"]
needs_fasttext = pytest.mark.skipif(
    not shutil.which("fasttext"), reason="the fasttext program is not installed"
)
FOUR_MODELS = [{"sg": sg, "hs": hs, "negative": 0 if hs else 5} for hs in (0, 1) for sg in (0, 1)]
ALL_MODELS = [*FOUR_MODELS, {"sg": 0, "hs": 1, "negative": 5}, {"sg": 1, "hs": 1, "negative": 5}]


def name_of(model):
    return f"sg{model['sg']}-hs{model['hs']}-neg{model['negative']}"


def small(*corpus, kind=Word2Vec, **settings):
    """Every test shares one dimension, and so one compiled kernel."""
    defaults = {"vector_size": 16, "min_count": 1, "sample": 0, "workers": 1}
    defaults["epochs"] = 10 if "Doc2Vec" in kind.__name__ else 5
    return kind(*corpus, **defaults | settings)


def task_of(settings, longest_sentence):
    return Task(settings, Architecture.of_word2vec(settings), longest_sentence)


def paces_of(task, weights):
    rows = plan_rows(task, weights)
    return rows.input_paces * weights.input.locks, rows.output_paces


def cpu_backend(task, weights, ids):
    return CpuBackend(word_scheme(task, weights, ids), weights)


def topic_purity(vectors):
    """The share of words whose nearest neighbour is of their own topic."""
    words = vectors.index_to_key
    return np.mean([vectors.most_similar(word, topn=1)[0][0][0] == word[0] for word in words])


def walks(nodes, community, count):
    """Walks of 30 steps, four in five of them inside a community."""
    rng, steps = np.random.default_rng(0), np.zeros((count, 30), int)
    firsts = np.arange(nodes)[:, None] // community * community
    inside = firsts + rng.integers(0, community, (nodes, 8))
    neighbours = np.hstack([inside, rng.integers(0, nodes, (nodes, 2))])
    steps[:, 0] = rng.integers(0, nodes, count)
    for at in range(1, 30):
        steps[:, at] = neighbours[steps[:, at - 1], rng.integers(0, 10, count)]
    return steps


def counts_in(model):
    return dict(zip(model.wv.index_to_key, model.wv.expandos["count"].tolist(), strict=True))


def assert_same_model(first, second):
    assert first.wv.index_to_key == second.wv.index_to_key
    np.testing.assert_array_equal(first.wv.vectors, second.wv.vectors)
    np.testing.assert_array_equal(*(each.get_output_layer().matrix for each in (first, second)))
    losses = (each.training_history.loss_history for each in (first, second))
    np.testing.assert_array_equal(*losses)


def keep_to_one_core():
    """For `preexec_fn`: `workers` then defaults to 1, and the child's results are repeatable."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


ONE_CORE = {"preexec_fn": keep_to_one_core} if os.name == "posix" else {}


def run_wordkin(*arguments, **options):
    command = [*WORDKIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def write_xlsx(path, sheets, merged=()):
    """`merged` ranges, such as A2:A3, are in every sheet."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = relations = ""
    with zipfile.ZipFile(path, "w") as book:
        for number, (name, rows) in enumerate(sheets.items(), 1):
            listed += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
            relations += f'<Relationship Id="r{number}" Type="{links}/worksheet" '
            relations += f'Target="worksheets/s{number}.xml"/>'
            data = ""
            for line, row in enumerate(rows, 1):
                cells = (
                    f'<c r="{letter}{line}" t="inlineStr"><is><t>{cell}</t></is></c>'
                    for letter, cell in zip("ABC", row, strict=False)
                    if cell
                )
                data += f'<row r="{line}">{"".join(cells)}</row>'
            merges = "".join(f'<mergeCell ref="{each}"/>' for each in merged)
            book.writestr(
                f"xl/worksheets/s{number}.xml",
                f'<worksheet xmlns="{main}"><sheetData>{data}</sheetData>'
                f"<mergeCells>{merges}</mergeCells></worksheet>",
            )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{main}" xmlns:r="{links}"><sheets>{listed}</sheets></workbook>',
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{relations}</Relationships>")
        book.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="r" Type="{links}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
    return path


def planted_side(seed, mouse, documents=40, lines=60):
    """Documents of lines that each keep to one of eight topics. Word "t2w7" is topic 2's word 7.

    "mouse" belongs to the topic `mouse`. The first side, with 0, alone has "carriage".
    """
    rng, texts = np.random.default_rng(seed), []
    for _ in range(documents):
        text = []
        for topic in rng.choice(8, lines, p=rng.dirichlet(np.full(8, 3))):
            words = [f"t{topic}w{word}" for word in rng.integers(0, 15, 10)]
            if topic == mouse:
                words[rng.integers(10)] = "mouse"
            if topic == 7 and mouse == 0:
                words[rng.integers(10)] = "carriage"
            text.append(" ".join(words))
        texts.append("\n".join(text))
    return texts
