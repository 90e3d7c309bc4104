"""What `convert` keeps, and what it says of the rest."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin import KeyedVectors
from wordkin.formats.identify import identify
from wordkin.formats.native import read_archive

pytestmark = pytest.mark.filterwarnings("default")

STORED = sorted(FIXTURES.glob("*/*.wordkin"))


@pytest.fixture
def run(wordkin):
    for path in (FIXTURES / "version-2").glob("*.wordkin"):
        shutil.copy(path, path.stem)
    return wordkin


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_native_to_native_keeps_everything(wordkin, path):
    assert wordkin(f"convert {path} packed.wordkin.gz") == (0, "", "")
    assert wordkin("convert packed.wordkin.gz plain") == (0, "", "")
    before, after = read_archive(path), read_archive("plain")
    assert after.metadata == before.metadata
    np.testing.assert_equal(after.tensors, before.tensors)


@pytest.mark.parametrize("options", ["", "--limit 3"])
def test_damage_is_not_sealed_with_new_checksums(run, options):
    content = bytearray(Path("labels").read_bytes())
    content[len(content) // 2] ^= 1
    Path("labels").write_bytes(content)
    code, _, err = run(f"convert labels copy {options}")
    assert (code, "damaged" in err, Path("copy").exists()) == (1, True, False)


def test_vectors_alone_are_written_if_asked_for(run):
    assert run("convert text-model few --limit 3")[0] == 0
    assert run("convert text-model all --vectors-only") == (0, "", "")
    assert identify("few").kind == identify("all").kind == "vectors"
    whole = KeyedVectors.load("text-model").vectors
    np.testing.assert_array_equal(KeyedVectors.load("few").vectors, whole[:3])
    np.testing.assert_array_equal(KeyedVectors.load("all").vectors, whole)


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("labels o.vec", "the classifier"),
        ("labels o --limit 3", "the classifier"),
        ("text-model o.csv", "phrases"),
        ("text-model o.npy", "the tokenizer"),
    ],
)
def test_what_is_left_out_is_named(run, line, part):
    code, _, err = run(f"convert {line}")
    assert (code, part in err) == (0, True)
    assert run(f"convert {line} --vectors-only") == (0, "", "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("labels o.ftz", "quantised"),
        ("labels o.pkl", "does not write"),
        ("labels o.bin", "--to fasttext"),
        ("subwords o.bin.gz", "--to fasttext"),
        ("documents o --to fasttext", "no place for documents"),
        ("index o.txt", "holds an index and no vectors"),
        ("index o --limit 1", "holds an index and no vectors"),
    ],
)
def test_what_the_name_cannot_give_is_refused(run, line, cause):
    code, _, err = run(f"convert {line}")
    assert (code, cause in err, list(Path().glob("o*"))) == (1, True, [])


def test_both_meanings_of_bin_can_be_asked_for(run):
    assert run("convert subwords theirs.bin --to fasttext")[0] == 0
    assert "--to binary" in run("convert theirs.bin words.bin")[2]
    assert run("convert theirs.bin words.bin --to binary")[0] == 0
    assert (identify("theirs.bin").format, identify("words.bin").format) == ("fasttext", "other")
