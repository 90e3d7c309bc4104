"""Folders of shards: names, reruns, refusals, and workers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import fsspec
import psutil
import pytest

from wordkin import TextClassifier
from wordkin.cli import filter as command
from wordkin.filtering import job, workers

pytestmark = pytest.mark.filterwarnings("always:set .* aside")

OAK, ELM = '{"text": "oak1 oak2"}\n', '{"text": "elm1 elm2"}\n'
JOB = "in --column text -o kept"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def visible(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path.read_text() for path in files}
    return {name: text for name, text in found.items() if not name.startswith(".")}


@pytest.fixture
def shards(wordkin):
    write(
        {"in/a.jsonl": OAK + ELM, "in/de/a.jsonl": OAK * 2, "in/none.jsonl": "", "in/_SUCCESS": ""}
    )
    return {"a.jsonl": OAK, "de/a.jsonl": OAK * 2, "none.jsonl": ""}


def test_outputs_keep_relative_paths(keep_oak, shards):
    keep_oak(JOB)
    assert visible("kept") == shards
    keep_oak("in/a.jsonl in/de/a.jsonl ./in/a.jsonl --column text -o files")
    assert sorted(visible("files")) == ["a.jsonl", "de/a.jsonl"]
    with zipfile.ZipFile("more.zip", "w") as archive:
        archive.writestr("/x/a.jsonl", OAK)
    keep_oak("in/de more.zip --column text -o mixed")
    assert sorted(visible("mixed")) == ["in/de/a.jsonl", "more/x/a.jsonl"]
    write({"more/x/a.jsonl": OAK})
    assert "the same name" in keep_oak("more more.zip --column text -o twice", fails=True)


def test_a_rerun_does_only_what_is_left(wordkin, trees, keep_oak, shards):
    def counts(options=""):
        return json.loads(wordkin(f"filter {trees} --keep __label__oak {JOB} --json {options}")[1])

    write({"in/z.jsonl": OAK + "broken\n"})
    assert "z.jsonl, line 2" in keep_oak(JOB, fails=True)
    first = Path("kept/a.jsonl").stat()
    expected = {"kept": 4, "dropped": 1, "no_known_word": 0, "bad": 1, "files": 4}
    assert counts("--bad-records bad") == expected | {"finished_before": 3}
    assert counts("--bad-records bad") == expected | {"finished_before": 4}
    assert visible("bad") == {"z.jsonl": "broken\n"}
    assert "z.jsonl, line 2" in keep_oak(JOB, fails=True)

    write({"in/z.jsonl": ELM})
    Path("kept/de/a.jsonl").write_text(OAK)
    Path("kept/none.jsonl").unlink()
    assert counts("--bad-records bad")["finished_before"] == 1
    assert (visible("kept"), visible("bad")) == (shards | {"z.jsonl": ""}, {})
    assert Path("kept/a.jsonl").stat().st_mtime_ns == first.st_mtime_ns
    assert counts("--rejected rest")["finished_before"] == 0
    assert visible("rest")["z.jsonl"] == ELM


def test_models_and_settings_are_never_mixed(wordkin, trees, keep_oak, labelled, shards):
    keep_oak(f"{JOB} --rejected rest")
    for options in ["--threshold 0.1", "--keep elm", "--among oak --among elm", "--score-field p"]:
        assert options.split()[0] in keep_oak(f"{JOB} {options}", fails=True)
    other_folder = "in --column text -o other --rejected rest --threshold 0.1"
    assert "rest was written with no --threshold" in keep_oak(other_folder, fails=True)
    assert "rejected records" in keep_oak("in --column text -o rest", fails=True)
    shutil.copy(trees, "model")
    assert "had finished 3" in wordkin(f"filter model --keep oak {JOB}")[2]
    TextClassifier(holdout=0, verbose=0, seed=2).fit(*labelled).save("model")
    assert "another model" in wordkin(f"filter model --keep oak {JOB}")[2]
    assert visible("kept") == shards

    write({"kept/notes.txt": "mine"})
    keep_oak("in/a.jsonl --column text -o kept --keep elm --force")
    assert visible("kept") == {"a.jsonl": OAK + ELM, "notes.txt": "mine"}


def test_a_run_that_wrote_nothing_binds_no_settings(keep_oak, shards):
    assert "no field 'body'" in keep_oak("in --column body -o kept", fails=True)
    keep_oak(JOB)


def test_a_name_stands_for_one_shard(keep_oak, shards):
    keep_oak("in/de --column text -o kept")
    assert "not made from in/a.jsonl" in keep_oak("in/a.jsonl --column text -o kept", fails=True)
    assert "also go to kept/de/a.jsonl" in keep_oak(
        "in/de in/none.jsonl --column text -o kept", fails=True
    )
    keep_oak(f"{JOB} --force")
    assert visible("kept") == shards


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o in --force", "being read"),
        ("in -o in/kept --force", "being read"),
        ("in -o link --force", "being read"),
        ("in/a.jsonl -o in --force", "being read"),
        ("in/a.jsonl -o in/a.jsonl --force", "being read"),
        ("in -o kept --rejected kept/rest", "its own place"),
        ("in/a.jsonl --rejected -", "its own place"),
        ("in -o kept.jsonl", "name a folder"),
        ("in -o mine", "--force"),
        ("in/a.jsonl -o mine/a.jsonl", "--force"),
    ],
)
def test_nothing_is_lost(keep_oak, shards, arguments, cause):
    write({"mine/a.jsonl": "mine"})
    Path("link").symlink_to("in")
    before = sorted(Path().rglob("*")), visible(".")
    assert cause in keep_oak(f"{arguments} --column text", fails=True)
    assert (sorted(Path().rglob("*")), visible(".")) == before


def test_a_fresh_start_removes_no_input_and_nothing_outside(keep_oak, shards):
    keep_oak(JOB)
    again = "kept/de/a.jsonl --column text -o kept --threshold 0.1 --force"
    assert "being read" in keep_oak(again, fails=True)
    receipt = next(Path("kept/.wordkin-filter/shards").iterdir())
    receipt.write_text(json.dumps({"name": "../in/a.jsonl", "source": ""}))
    assert "is damaged" in keep_oak(f"{JOB} --threshold 0.1 --force", fails=True)


@pytest.mark.skipif(sys.platform == "win32", reason="the device has another name")
def test_records_can_be_counted_and_thrown_away(keep_oak, shards):
    write({"in/z.jsonl": "broken\n"})
    messages = keep_oak("in --column text -o /dev/null --bad-records /dev/null")
    assert "3 kept (60.0%), 1 dropped, 0 with no known word, 1 bad" in messages


def test_a_store(keep_oak, tmp_path):
    store, folder = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    store.pipe({f"{folder}/in/x/a.jsonl": (OAK + ELM).encode(), f"{folder}/in/b.jsonl": b""})
    line = f"{folder}/in --column text -o {folder}/kept"
    keep_oak(line)
    assert store.cat(f"{folder}/kept/x/a.jsonl") == OAK.encode()
    assert "had finished 2" in keep_oak(line)
    assert "being read" in keep_oak(f"{folder}/in --column text -o {folder}/in/kept", fails=True)
    store.rm(folder, recursive=True)


def test_progress_is_told_in_a_log(keep_oak, shards, monkeypatch):
    monkeypatch.setattr(command, "BAR_SECONDS", 0)
    monkeypatch.setattr(command, "LOG_SECONDS", 0)
    assert "100%  4 records" in keep_oak(JOB)
    assert keep_oak("in --column text -o quiet -q") == ""


def test_threads_keep_the_order(keep_oak):
    lines = [f"{'oak' if number % 3 else 'elm'}1 n{number}\n" for number in range(20_000)]
    write({"a.txt": "".join(lines)})
    keep_oak("a.txt -o kept.txt --workers 3")
    assert Path("kept.txt").read_text() == "".join(line for line in lines if "oak" in line)


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_workers(keep_oak, shards, monkeypatch, method):
    monkeypatch.setattr(job, "SMALL_JOB_BYTES", 0)
    monkeypatch.setattr(workers, "start_method", lambda: method)
    assert "4 records in 3 files: 3 kept" in keep_oak(f"{JOB} --workers 2")
    assert visible("kept") == shards


# Each worker stays in its first shard, after it has opened the output.
STUCK = """
import signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
from wordkin.cli.app import main
from wordkin.filtering import job, rule
job.SMALL_JOB_BYTES = 0
def judge(self, texts):
    print("stuck", flush=True)
    time.sleep(600)
rule.KeepRule.judge = judge
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers have the patch")
@pytest.mark.parametrize("end", ["kill the parent", "Ctrl-C", "kill a worker"])
def test_all_processes_end_together(keep_oak, trees, shards, end):
    line = [sys.executable, "-c", STUCK, *f"filter {trees} --keep oak {JOB} --workers 2".split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, start_new_session=True, **pipes) as parent:
        try:
            assert "stuck" in parent.stdout.readline()
            parent.stdout.readline()
            children = psutil.Process(parent.pid).children()
            assert len(children) == 2
            if end == "Ctrl-C":
                os.killpg(parent.pid, signal.SIGINT)
            else:
                os.kill(parent.pid if end == "kill the parent" else children[0].pid, signal.SIGKILL)
            errors = parent.communicate(timeout=60)[1]  # the workers hold the pipes too
        except BaseException:
            os.killpg(parent.pid, signal.SIGKILL)
            raise
    assert parent.returncode == {"kill the parent": -9, "Ctrl-C": 130, "kill a worker": 1}[end]
    assert "Traceback" not in errors
    assert ("ended suddenly" in errors) == (end == "kill a worker")
    assert len(list(Path("kept").rglob("*.partial"))) == int(end == "kill a worker")
    assert not list(Path("kept").rglob("*.jsonl"))
    keep_oak(JOB)
    assert visible("kept") == shards
    assert not list(Path("kept").rglob("*.partial"))


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers have the patch")
def test_an_error_in_one_worker_ends_the_others(keep_oak, monkeypatch):
    def judge(self, texts, judge=job.KeepRule.judge):
        if "elm1 elm2" in texts:
            time.sleep(600)
        return judge(self, texts)

    monkeypatch.setattr(job, "SMALL_JOB_BYTES", 0)
    monkeypatch.setattr(workers, "start_method", lambda: "fork")
    monkeypatch.setattr(job.KeepRule, "judge", judge)
    write({"in/a.jsonl": ELM * 9, "in/b.jsonl": OAK + "broken\n"})
    assert "in/b.jsonl, line 2: not JSON" in keep_oak(f"{JOB} --workers 2", fails=True)
    assert visible("kept") == {}
