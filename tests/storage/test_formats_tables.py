import csv
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wordkin import KeyedVectors, WordkinWarning
from wordkin.errors import FormatError, SettingsError
from wordkin.vectors import load_vectors, save_vectors

KEYS = ["oak", 'red "elm", a;b', "two\nlines\t", "森林", "", "007", -5]


def vectors_of(keys, dtype=np.float32):
    vectors = KeyedVectors(3, dtype=dtype)
    vectors.add_vectors(keys, np.random.default_rng(0).normal(size=(len(keys), 3)))
    return vectors


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", ["v.csv", "v.TSV", "v.csv.gz", "v.parquet", "v.npy"])
def test_convert_writes_what_the_name_says(wordkin, name, dtype):
    (vectors := vectors_of(KEYS, dtype)).save("m")
    assert wordkin(f"convert m {name}") == (0, "", "")
    if name == "v.npy":
        keys, matrix = json.loads(Path("v.npy.keys.json").read_text()), np.load(name)
        assert keys == KEYS
    else:
        if name == "v.parquet":
            table = pd.read_parquet(name)
            matrix = np.stack(table["vector"])
        else:
            options = {"dtype": {"key": str}, "na_filter": False, "float_precision": "round_trip"}
            table = pd.read_csv(name, sep="," if "csv" in name else "\t", **options)
            matrix = table[["d0", "d1", "d2"]].to_numpy()
        assert table["key"].tolist() == list(map(str, KEYS))
    assert np.array_equal(matrix.astype(dtype), vectors.vectors)
    with pytest.raises(FormatError, match="add_vectors"):
        load_vectors(name)


def test_a_spreadsheet_runs_no_key(tmp_path):
    formulas = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "-1+1", "'=1+1", "+1e", "+1\n", "+", "'+1"]
    plain = ["'tis", "a=b", "+1", "-7", "-2.5", "+.5", "-1e-3"]
    with pytest.warns(WordkinWarning, match="12 key"):
        save_vectors(vectors_of([*formulas, *plain]), tmp_path / "v.csv")
    with (tmp_path / "v.csv").open(newline="") as file:
        found = [row["key"] for row in csv.DictReader(file)]
    assert found == [*(f"'{key}" for key in formulas), *plain]


@pytest.mark.parametrize("name", ["v.csv", "v.parquet"])
def test_what_a_table_cannot_hold_is_refused(tmp_path, name):
    broken = vectors_of(["a"])
    broken.vectors[0, 0] = np.nan
    for vectors in (broken, vectors_of([7, "7"]), vectors_of(["\udcff"])):
        with pytest.raises(FormatError, match=r"NaN|two keys|invalid"):
            save_vectors(vectors, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("v.xlsx", "does not write"),
        ("v.ftz", "which `wordkin compress` makes of a classifier"),
        ("v.JSON.gz", "does not write"),
        ("v.tar.gz", "does not write"),
    ],
)
def test_a_name_of_another_format_is_refused(tmp_path, name, message):
    with pytest.raises(SettingsError, match=message):
        save_vectors(vectors_of(["a"]), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_train_writes_items_with_spaces_to_a_table(wordkin):
    Path("log.csv").write_text("user,item\n" + "u,rye bread\nu,plums\nu,plums\n" * 20)
    options = "--item item --group-by user --dim 16 --sample 0 --workers 1 --quiet"
    assert wordkin(f"train log.csv -o v.csv {options}")[0] == 0
    assert pd.read_csv("v.csv")["key"].tolist() == ["plums", "rye bread"]


@pytest.mark.parametrize("command", ["train absent.txt -o", "convert absent", "demo -o"])
def test_a_missing_extra_is_refused_before_the_work(wordkin, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    code, output, error = wordkin(f"{command} v.parquet")
    assert (code, output) == (1, "")
    assert "'tables' extra" in error


def test_classes_go_into_a_table_too(wordkin):
    vectors_of(["red elm", "oak"]).save("m")
    assert wordkin("cluster m -k 1 -o classes.csv")[0] == 0
    assert Path("classes.csv").read_text() == 'key,class\n"red elm",0\noak,0\n'
