"""No command destroys its input, a file of another kind, or a write-protected file."""

import gzip
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin import KeyedVectors
from wordkin.cli import word2vec
from wordkin.errors import SettingsError
from wordkin.formats.kinds import KINDS
from wordkin.formats.outputs import check_output
from wordkin.storage.files import open_write

PROSE = b"the only copy of a text\nwhich took years to write\n"


@pytest.fixture
def run(wordkin, topics_file):
    vectors = KeyedVectors(4)
    rows = np.random.default_rng(0).normal(size=(6, 4))
    vectors.add_vectors(["oak", "elm", "fir", "ash", "7", "8"], rows)
    vectors.save("v")
    shutil.copy(FIXTURES / "version-2" / "labels.wordkin", "labels")
    return wordkin


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


# Each command with {} for its output, and a name for that.
WRITERS = [
    *(
        ("convert v {}", f"o.{s}")
        for s in ["wordkin", "txt", "bin", "csv", "tsv", "parquet", "npy", "bin.gz"]
    ),
    ("convert v {}", "o.parquet.gz"),
    ("convert v {} --to glove", "o"),
    ("convert v {} --to fasttext", "o"),
    ("convert labels {}", "o"),
    *(("predict labels topics.txt -o {}", f"o.{s}") for s in ("txt", "csv", "tsv", "jsonl")),
    ("predict labels topics.txt -n 2 --threshold 0.4 -o {}", "o"),
    ("phrases topics.txt --save {}", "o"),
    *(("huffman a=1 b=2 --plot {}", f"o.{s}") for s in ("png", "svg", "pdf", "eps", "jpg")),
    ("plot v -o {}", "o.png"),
]


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_a_command_replaces_its_own_output_and_nothing_else(run, command, name):
    line, output = command.format(name), Path(name)
    output.write_bytes(PROSE)
    before = snapshot()
    code, _, err = run(line)
    assert (code, "--force" in err, snapshot()) == (1, True, before)
    assert run(f"{line} --force")[0] == 0
    assert output.read_bytes() != PROSE
    assert run(line)[0] == 0

    output.chmod(0o444)
    before = snapshot()
    code, _, err = run(f"{line} --force")
    assert (code, "write-protected" in err, snapshot()) == (1, True, before)


@pytest.mark.parametrize(
    "content",
    [
        PROSE,
        b"1 2\n1 3\n2 0\n",  # edges
        b"3 2\n1 2 5\n2 3 1\n3 1 4\n",  # weighted edges, after their sizes
        b"4 8 15 16\n23 42 4 8\n",  # walks
        b"oak 120\nelm 7\n",  # counts
        b"oak elm 7.5\nfir ash 3.1\n",  # rated pairs
        b"__label__a oak\n",
        b"key,value\noak,1\n",
        b'{"text": "oak"}\n',
        b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n",  # a paper
        b"\x89PNG\r\n\x1a\n" + bytes(100),  # a screenshot
        b"\x80\x04\x95 a pickle",
        b"\x10\0\0\0\0\0\0\0{damaged",
        gzip.compress(PROSE),
    ],
)
def test_what_users_keep_passes_for_no_output(tmp_path, content):
    (tmp_path / "kept").write_bytes(content)
    for kind in KINDS.keys() - {"projector", "model2vec"}:
        with pytest.raises(SettingsError, match="force=True"):
            check_output(tmp_path / "kept", [], kind=kind, force=False)


@pytest.mark.parametrize("name", ["o", "o.bz2", "o.zip"])
def test_an_empty_file_is_replaced(run, name):
    Path(name).touch()
    assert run(f"convert v {name}") == (0, "", "")


def test_native_files_of_two_kinds_do_not_replace_each_other(run):
    code, _, err = run("convert v labels")
    assert (code, "labels holds a classifier, and this command writes vectors" in err) == (1, True)


def test_a_remote_file_of_another_kind_is_kept(run, tmp_path):
    name = f"memory://{tmp_path.name}/o.txt"
    assert run(f"convert v {name}")[0] == run(f"convert v {name}")[0] == 0
    assert "being read" in run(f"convert {name} memory:///{tmp_path.name}/o.txt --force")[2]
    with open_write(name) as stream:
        stream.write(PROSE)
    assert "--force" in run(f"convert v {name}")[2]


@pytest.mark.filterwarnings("default")
def test_joined_text_replaces_no_text_unasked(run):
    assert run("phrases topics.txt -o joined.txt")[0] == 0
    assert "--force" in run("phrases topics.txt -o joined.txt")[2]
    assert run("phrases topics.txt -o joined.txt --force")[0] == 0


@pytest.mark.parametrize(
    ("line", "side_file"),
    [("convert v o.npy", "o.npy.keys.json"), ("convert v . --to projector", "metadata.tsv")],
)
def test_side_files_are_guarded_too(run, line, side_file):
    Path(side_file).write_bytes(PROSE)
    before = snapshot()
    code, _, err = run(line)
    assert (code, side_file in err, snapshot()) == (1, True, before)
    assert run(f"{line} --force")[0] == run(line)[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize(
    "line",
    [
        "phrases zip://1.txt::z.zip -o z.zip",
        "phrases simplecache::zip://1.txt::file://{here}/z.zip -o z.zip",
        "phrases file://{here}/topics.txt -o topics.txt",
        "phrases topics.txt -o file://{here}/topics.txt",
        "phrases z.zip -o zip://1.txt::z.zip",
        "phrases topics.txt --connector-words w.txt -o w.txt",
        "phrases topics.txt --connector-words w.txt --save w.txt",
        "phrases topics.txt -o soft",
        "phrases soft -o topics.txt",
        "phrases topics.txt -o hard",
        "phrases links -o topics.txt",
        "phrases links -o board/new.txt",
        "phrases - -o w.txt",
        "predict labels -o w.txt",
        "predict labels topics.txt -o labels",
        "convert board/vectors.tsv board --to projector",
        "convert o.npy.keys.json o.npy",
    ],
)
def test_no_command_writes_over_what_it_reads_even_by_force(run, monkeypatch, tmp_path, line):
    with zipfile.ZipFile("z.zip", "w") as archive:
        archive.write("topics.txt", "1.txt")
    Path("w.txt").write_text("of\nthe\n")
    Path("soft").symlink_to("topics.txt")
    os.link("topics.txt", "hard")
    for folder in ("links", "board"):
        Path(folder).mkdir()
    for name, target in {"a": "../topics.txt", "b": "../board", "loop": "."}.items():
        Path("links", name).symlink_to(target)
    for name in ("board/vectors.tsv", "o.npy.keys.json"):
        Path(name).write_text("oak\t0.5\t0.25\n")
    before = snapshot()
    with Path("w.txt").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        code, _, err = run(line.format(here=tmp_path) + " --force")
    assert (code, "being read" in err, snapshot()) == (1, True, before)


def test_a_partitions_folder_adds_no_column_to_a_table(run):
    Path("day=1").mkdir()
    assert run("convert v day=1/o.parquet") == run("convert v day=1/o.parquet") == (0, "", "")


def test_two_outputs_need_two_names(run):
    assert "written twice" in run("phrases topics.txt -o new --save ./new")[2]


def test_the_projector_may_share_a_folder_with_its_model(run):
    assert run("convert v . --to projector")[0] == run("convert v a/b --to projector")[0] == 0
    assert "name a folder" in run("convert v labels --to projector")[2]


@pytest.mark.parametrize("flags", ["-binary 0", "-binary 1", "-classes 4"])
def test_the_word2vec_program_keeps_to_the_same_rules(run, monkeypatch, capsys, flags):
    def refusal(more):
        line = f"word2vec -train topics.txt -size 16 -iter 1 -sample 0 -debug 0 {flags} {more}"
        monkeypatch.setattr(sys, "argv", line.split())
        try:
            word2vec.main()
        except SystemExit:
            return capsys.readouterr().err
        return None

    Path("o").write_bytes(PROSE)
    assert " -force " in refusal("-output o")
    assert " -force " in refusal("-save-vocab o")
    assert "written twice" in refusal("-output new -save-vocab new")
    assert Path("o").read_bytes() == PROSE
    assert refusal("-output o -save-vocab words -force") is None
    assert refusal("-output o -save-vocab words") is None
