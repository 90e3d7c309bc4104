"""The recipes of docs/pipelines.md, on the real datatrove and Ray Data, with two workers."""

import gzip
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import ROOT
from isolation import needs_ray, run_isolated

from wordkin import TextClassifier

EXAMPLES = ROOT / "examples"
ARGUMENTS = ["model", "shards", "out", "--keep", "oak", "--keep", "elm", "--threshold", "0.4"]
# Python runs this at the start of every process. It notes which of them load the model.
SPY = """
import os, sys

def note(event, arguments):
    if event == "open" and str(arguments[0]).endswith("model"):
        frame = sys._getframe()
        while frame and frame.f_code.co_qualname != "TextClassifier.load":
            frame = frame.f_back
        if frame and frame not in loads:
            loads.append(frame)
            with open(os.path.join(os.path.dirname(__file__), "loads"), "a") as file:
                print(os.getpid(), file=file)

loads = []
sys.addaudithook(note)
"""


@pytest.fixture
def wanted(labelled, tmp_path, monkeypatch):
    """Writes a model and four shards. Gives the texts to keep, by their ids."""
    monkeypatch.chdir(tmp_path)
    classifier = TextClassifier(holdout=0).fit(*labelled)
    classifier.save("model")
    pairs = [*zip(*labelled, strict=True), ("zzz", "unknown")] * 8
    records = [{"id": f"{label}-{n}", "text": text} for n, (text, label) in enumerate(pairs)]
    with pytest.warns(match="no known word"):  # its guess would pass, so that is not what drops it
        guess = dict(classifier.predict_top(["zzz"])[0])
    assert guess["oak"] + guess["elm"] > 0.4
    Path("shards").mkdir()
    for shard in range(4):
        lines = [json.dumps(record) + "\n" for record in records[shard::4]]
        Path(f"shards/{shard}.jsonl").write_text("".join(lines))
    Path("spy").mkdir()
    Path("spy/sitecustomize.py").write_text(SPY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "spy"), prepend=os.pathsep)
    return {each["id"]: each["text"] for each in records if each["id"][:3] in ("oak", "elm")}


def loads_by_process():
    return list(Counter(Path("spy/loads").read_text().split()).values())


def records_in(folder):
    lines = b"".join(gzip.decompress(path.read_bytes()) for path in Path(folder).iterdir())
    return [json.loads(line) for line in lines.splitlines()]


@pytest.mark.skipif(os.name == "nt", reason="datatrove starts its workers from a fork server")
def test_datatrove_keeps_the_planted_texts(wanted):
    pytest.importorskip("datatrove")
    command = [sys.executable, EXAMPLES / "datatrove_filter.py", *ARGUMENTS, "--tasks", "4"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    kept = records_in("out/kept")
    assert sorted((each["id"], each["text"]) for each in kept) == sorted(wanted.items())
    assert min(each["metadata"]["score"] for each in kept) > 0.5
    reasons = Counter(each["metadata"].get("filter_reason") for each in records_in("out/rejected"))
    assert reasons == {None: 1600, "no_known_word": 8}
    assert loads_by_process() == [1, 1]


@needs_ray
def test_ray_data_keeps_the_planted_texts(wanted, monkeypatch):
    # Or one worker could finish so small a job before the other has started.
    monkeypatch.setenv("RAY_DATA_DEFAULT_WAIT_FOR_MIN_ACTORS_S", "300")
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or they wait for every test that runs beside
    with Path("shards/0.jsonl").open("a") as shard:
        shard.write('{"id": "empty", "text": null}\n')
    run_isolated(sys.executable, EXAMPLES / "ray_data_filter.py", *ARGUMENTS)
    kept = pq.read_table("out").to_pydict()
    assert sorted(zip(kept["id"], kept["text"], strict=True)) == sorted(wanted.items())
    assert min(kept["score"]) > 0.5
    assert loads_by_process() == [1, 1]


def test_the_manual_shows_the_code_that_is_run():
    page = (ROOT / "docs" / "pipelines.md").read_text("utf-8")
    files = "".join(path.read_text("utf-8") for path in EXAMPLES.glob("*_filter.py"))
    run = {line.strip() for line in files.splitlines()}
    shown = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)).splitlines()
    assert len(shown) > 30
    assert [line for line in shown if line.strip() not in run] == []
