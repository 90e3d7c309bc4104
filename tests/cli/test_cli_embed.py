"""`wordkin embed`: a row for each text, in each format, and no file lost."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import small
from raw_texts import random_vectors

from wordkin import Doc2Vec
from wordkin.models.doc2vec import TaggedDocument
from wordkin.vectors import embedding

TEXTS = ["The oak.", "", "Elm, oak\nand elm", "fir", "elm"]
IDS = ["a", "b,c", "é", "007x", "=1+1"]
SUFFIXES = ["parquet", "npy", "csv", "tsv.gz", "jsonl"]


@pytest.fixture
def wv(wordkin, monkeypatch):
    monkeypatch.setattr(embedding, "_TEXTS_AT_ONCE", 2)
    wv = random_vectors(["the", "oak", "elm"])
    wv.save("vectors")
    pd.DataFrame({"name": IDS, "text": TEXTS}).to_csv("texts.csv", index=False)
    return wv


def read(name):
    """The ids, if any, and the vectors."""
    if name.endswith("npy"):
        keys = Path(f"{name}.keys.json")
        return json.loads(keys.read_bytes()) if keys.exists() else None, np.load(name)
    if name.endswith(("parquet", "jsonl")):
        is_json = name.endswith("jsonl")
        rows = pd.read_json(name, lines=True) if is_json else pd.read_parquet(name)
        vectors = np.array(list(rows["vector"]))
    else:
        rows = pd.read_csv(name, sep="," if name.endswith("csv") else "\t")
        vectors = rows.filter(regex=r"^d\d").to_numpy()
    return list(rows["id"]) if "id" in rows else None, vectors


@pytest.mark.filterwarnings("ignore:.* have no known word")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_row_gets_its_vector_and_a_second_run_replaces_the_first(wv, wordkin, suffix):
    command = f"embed vectors texts.csv --column text -o out.{suffix}"
    assert wordkin(f"{command} --id-column name --weighted")[0] == 0
    ids, vectors = read(f"out.{suffix}")
    assert ids == ([*IDS[:-1], "'=1+1"] if "sv" in suffix else IDS)
    np.testing.assert_allclose(vectors, wv.embed(TEXTS, weighted=True), atol=1e-7)
    for _ in range(2):
        assert wordkin(command)[0] == 0
    ids, vectors = read(f"out.{suffix}")
    assert ids is None
    np.testing.assert_allclose(vectors, wv.embed(TEXTS), atol=1e-7)


@pytest.mark.filterwarnings("default:.* have no known word")
def test_lines_from_standard_input(wv, wordkin, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Oak!\n\nelm")))
    code, out, err = wordkin("embed vectors")
    found = np.float32([json.loads(line)["vector"] for line in out.splitlines()])
    np.testing.assert_array_equal(found, [wv["oak"], np.zeros(16), wv["elm"]])
    assert code == 0 and "1 of 3 texts have no known word" in err


def test_texts_are_read_only_a_few_batches_ahead(wv):
    texts = iter(["oak"] * 1000)
    next(wv.embedder().stream(texts))
    assert len(list(texts)) > 900


@pytest.mark.parametrize("suffix", ["parquet", "npy", "csv"])
def test_an_empty_file_gives_no_rows(wv, wordkin, suffix):
    Path("empty.txt").touch()
    assert wordkin(f"embed vectors empty.txt -o out.{suffix}")[0] == 0
    assert len(read(f"out.{suffix}")[1]) == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_run_keeps_the_old_output(wv, wordkin, suffix):
    Path("good.txt").write_text("oak\n" * 99)
    Path("bad.txt").write_bytes(b"oak\n\xff\n")
    wordkin(f"embed vectors good.txt -o out.{suffix}")
    before = Path(f"out.{suffix}").read_bytes()
    code, _, err = wordkin(f"embed vectors good.txt bad.txt -o out.{suffix}")
    assert code and "bad.txt, line 2" in err
    assert Path(f"out.{suffix}").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("texts.csv --column text -o texts.csv", "is being read"),
        ("texts.csv --column text -o words.csv", "holds a table of vectors"),
        ("texts.csv --column text -o out.xlsx", ".parquet"),
        ("texts.csv", "--column"),
        ("texts.csv --column body", "body"),
    ],
)
def test_mistakes(wv, wordkin, arguments, named):
    wordkin("convert vectors words.csv")
    code, _, err = wordkin(f"embed vectors {arguments}")
    assert code and named in err


def test_spoiled_vectors_are_not_written(wv, wordkin):
    wv.vectors[2] = np.nan
    wv.save("vectors")
    code, _, err = wordkin("embed vectors texts.csv --column text -o out.jsonl")
    assert code and "NaN" in err and not Path("out.jsonl").exists()


@pytest.mark.parametrize("flags", ["", "--documents"])
def test_documents_are_not_exported_as_words(wordkin, topics, flags):
    tagged = [TaggedDocument(words, [f"doc{number}"]) for number, words in enumerate(topics)]
    small(tagged, kind=Doc2Vec, dm=0).save("model")
    code, _, said = wordkin(f"convert model folder --to model2vec {flags}")
    assert (code, Path("folder").exists()) == (1, False)
    assert "word" in said


def test_a_lines_labels_are_not_among_its_words(wordkin, wv):
    Path("lines").write_text("__label__elm the oak\nthe oak __label__oak_elm\n")
    assert wordkin("embed vectors lines -o out.npy")[0] == 0
    np.testing.assert_array_equal(np.load("out.npy"), wv.embed(["the oak"] * 2))
