import gzip
import json
import shutil
import subprocess
import warnings
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from peaks import measured_peak

from wordkin.errors import FormatError, SettingsError, WordkinWarning
from wordkin.formats import reading
from wordkin.vectors import KeyedVectors

load = KeyedVectors.load_word2vec_format
ROWS = b"oak 0.5 -1.25 2\nelm 0.25 0.75 -3\n"
VALUES = [[0.5, -1.25, 2], [0.25, 0.75, -3]]


def make(keys, matrix):
    vectors = KeyedVectors(np.shape(matrix)[1])
    vectors.add_vectors(keys, matrix)
    return vectors


def random_vectors(count, dimension):
    matrix = np.random.default_rng(count).standard_normal((count, dimension), np.float32)
    return make([f"wörd{row}" for row in range(count)], matrix)


def assert_same(first, second):
    assert first.index_to_key == second.index_to_key
    np.testing.assert_array_equal(first.vectors, second.vectors, strict=True)


def binary_file(keys, matrix, end=b""):
    matrix = np.asarray(matrix, "<f4")
    rows = [key + b" " + row.tobytes() + end for key, row in zip(keys, matrix, strict=True)]
    return b"%d %d\n" % matrix.shape + b"".join(rows)


@pytest.fixture
def file(tmp_path):
    def write(data, name="vectors"):
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


def check_outcome(path, outcome, options):
    if "error" in outcome:
        with pytest.raises(FormatError) as caught:
            load(path, **options)
        message = str(caught.value).replace(str(path), "").lower()
        for group in outcome["error"]["must_name"]:
            assert any(part in message for part in group), (path, message)
        return
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always")
        vectors = load(path, **options)
    assert len(caught_warnings) == ("warn" in outcome), path
    assert vectors.index_to_key == outcome["words"], path
    assert vectors.vectors.tolist() == outcome["vectors"], path


def test_files_as_users_bring_them(shared):
    folder = shared / "cases" / "vector-files"
    stated = {"text": {"binary": False}, "binary": {"binary": True}, "glove": {"no_header": True}}
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        for outcome in (case, *case.get("also", ())):
            for options in ({}, stated.get(case["format"], {"binary": True})):
                check_outcome(folder / name, outcome, outcome["options"] | options)


@st.composite
def writable_vectors(draw):
    characters = st.characters(exclude_characters=" \t\r\n\ufeff", exclude_categories=["Cs"])
    words = st.text(characters, max_size=6) | st.sampled_from(["7", "1.5", "nan", "<html>", "#"])
    keys = draw(st.lists(words, min_size=1, max_size=6, unique=True))
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    shape = (len(keys), draw(st.integers(1, 5)))
    return make(keys, draw(npst.arrays(np.float32, shape, elements=values)))


@settings(max_examples=300)
@given(
    vectors=writable_vectors(),
    name=st.sampled_from(["a", "a.gz", "a.zip"]),
    options=st.sampled_from(
        [{}, {"write_header": False}, {"binary": True}, {"binary": True, "c_layout": True}]
    ),
)
def test_every_format_survives_a_round_trip(tmp_path_factory, vectors, name, options):
    path = tmp_path_factory.getbasetemp() / name
    vectors.save_word2vec_format(path, **options)
    is_like_values = any("." in key for key in vectors.index_to_key) and "write_header" in options
    assert_same(load(path, no_header=is_like_values or None), vectors)


@pytest.mark.parametrize("values", [b"333?", b"5\n\x80?", b"333?" * 20_000], ids=len)
def test_floats_whose_bytes_are_printable_survive(tmp_path, values):
    vectors = make(["a"], [np.frombuffer(values, "<f4")])
    vectors.save_word2vec_format(tmp_path / "a", binary=True)
    assert_same(load(tmp_path / "a"), vectors)


def test_floats_whose_bytes_spell_a_text_row_are_not_written_as_binary(tmp_path):
    with pytest.raises(FormatError, match="misread"):
        make(["a"], [np.frombuffer(b"1.25", "<f4")]).save_word2vec_format(
            tmp_path / "a", binary=True
        )


@pytest.mark.parametrize("options", [{}, {"write_header": False}, {"binary": True}])
@pytest.mark.parametrize(("count", "dimension"), [(3000, 7), (3, 20_000)])
@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_rows_cross_chunk_boundaries(tmp_path, monkeypatch, options, count, dimension, name):
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 1009)
    vectors = random_vectors(count, dimension)
    vectors.save_word2vec_format(tmp_path / name, **options)
    assert_same(load(tmp_path / name), vectors)
    assert_same(load(tmp_path / name, limit=2), vectors.vectors_for_all(["wörd0", "wörd1"]))


@pytest.mark.parametrize(
    "data",
    [
        b"2 3\n" + ROWS.rstrip(),
        b"\n\n 2\t3 \n\n" + ROWS.replace(b"\n", b"\n \n"),
        b"\xef\xbb\xbf" + ROWS.replace(b"\n", b"\r\n"),
        ROWS.replace(b" ", b"\t"),
        ROWS.replace(b" ", b"\t", 1),
        ROWS.replace(b" ", b"   "),
        b"  oak .5 -125E-2 +2.\n  elm 0.25 00.75 -3\n",
    ],
)
def test_spellings_of_one_text_file(file, data):
    assert_same(load(file(data)), make(["oak", "elm"], VALUES))


def test_a_word_in_the_place_of_a_signature_is_a_word(file):
    assert load(file(b"x" * 253 + b" 1\nmustard 2\n")).index_to_key[1] == "mustard"
    assert load(file(b"<html> 1 2\n")).index_to_key == ["<html>"]


def test_a_misnamed_zip_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.vec", "w") as archive:
        archive.writestr("a.vec", ROWS)
    with pytest.raises(FormatError, match="zip archive"):
        load(tmp_path / "a.vec")


def test_one_dimensional_rows_with_no_header(file):
    assert_same(load(file(b"7 3\n8 4\n")), make(["7", "8"], [[3], [4]]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"2 2\n" + ROWS.replace(b"0.5", b"5"), "line 3.*more values"),
        (b"2 2\noak 1 2 3\nelm 4 5 6\n", "line 2.*more values"),
        (b"2 4\n" + ROWS, "line 2: 3 values where the header says 4"),
        (ROWS + b"fir 1.5", "line 3: 1 values where the first row has 3"),
        (b"2 3\n" + ROWS.replace(b".", b","), "line 2.*commas"),
        (b"1 3\noak 0,5 2\n", "line 2.*commas"),
        (b"1 3\noak true 1 2\n", "line 2.*'true' is not a number"),
        (b"1 3\noak 1e50 1 2\n", "line 2.*too large"),
        (ROWS.replace(b" ", b";"), "line 1.*semicolons"),
        (b"word x y z\n" + ROWS, "line 1.*title"),
        (b"Vectors of 2024\n" + ROWS, "line 2.*more values"),
        (b"2 3\r" + ROWS.replace(b"\n", b"\r"), "CR"),
        (ROWS.decode().encode("utf-16"), "UTF-16"),
        (b"1 3\ncaf\xe9 1 2 3\n", "line 2.*encoding"),
        (b"2 0\noak\nelm\n", "dimension 0"),
        (binary_file([b"oak", b"elm"], [[1, 2], [3, np.inf]]), "row 2.*'elm'.*finite"),
        (binary_file([b"red oak", b"elm"], VALUES), "space"),
        (binary_file([b"red oak", b"elm"], VALUES, b"\n"), "space"),
        (binary_file([b"oak", b"elm"], VALUES, b"\r\n"), "line ends"),
        (b"2 3\n" + bytes(1 << 21), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(file, data, cause):
    with pytest.raises(FormatError, match=cause):
        load(file(data))


def test_a_wrong_option_is_named(file):
    for data, options, cause in (
        (b"2 3\n" + ROWS, {"binary": True}, "is text"),
        (binary_file([b"oak", b"elm"], VALUES), {"binary": False}, "is binary"),
        (ROWS, {"no_header": False}, "no_header=True"),
        (b"2 3\n" + ROWS, {"no_header": True}, "line 2"),
        (ROWS, {"encoding": "nosuch"}, "nosuch"),
        (ROWS, {"encoding": "utf-16"}, "UTF-8"),
        (ROWS, {"limit": -1}, "limit"),
    ):
        with pytest.raises((FormatError, SettingsError), match=cause):
            load(file(data), **options)


def test_a_key_may_end_in_a_number(file):
    with pytest.warns(WordkinWarning, match="space .line 3"):
        assert load(file(ROWS + b"windows 95 1 2 3\n")).index_to_key[2] == "windows 95"


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("rows", [ROWS, binary_file([b"oak", b"elm"], VALUES)[4:]])
def test_a_huge_header_gets_no_memory(file, name, rows):
    path = file(b"100000000 3\n" + rows, name)
    message = "header says 100000000 rows, but the file has 2"
    with measured_peak() as peak, pytest.raises(FormatError, match=message):
        load(path)
    assert peak.bytes < 20_000_000


def test_binary_rows_beyond_the_header_are_mentioned(file):
    with pytest.warns(WordkinWarning, match="after the 1 rows"):
        assert len(load(file(b"1" + binary_file([b"oak", b"elm"], VALUES)[1:]))) == 1


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["red oak", "elm"], 1, "'red oak'"),
        (["a\nb", "elm"], 1, "line break"),
        (["\ud800", "elm"], 1, "invalid character"),
        ([7, "7"], 1, "both"),
        (["oak", "elm"], np.nan, "'elm' holds NaN"),
    ],
)
def test_what_could_not_be_read_back_is_not_written(file, binary, keys, value, cause):
    path = file(ROWS)
    with pytest.raises(FormatError, match=cause):
        make(keys, [[1], [value]]).save_word2vec_format(path, binary=binary)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [ROWS]


def test_the_c_tools_layout(tmp_path):
    vectors, path = make(["oak", "elm"], VALUES), tmp_path / "a"
    vectors.save_word2vec_format(path, c_layout=True)
    assert path.read_bytes() == (
        b"2 3\noak 0.500000 -1.250000 2.000000 \nelm 0.250000 0.750000 -3.000000 \n"
    )
    vectors.save_word2vec_format(path, binary=True, c_layout=True)
    assert path.read_bytes() == binary_file([b"oak", b"elm"], VALUES, b"\n")


@pytest.mark.parametrize("binary", [False, True])
def test_appending(tmp_path, binary):
    vectors, path = make(["oak", "elm"], VALUES), tmp_path / "a.gz"
    vectors.save_word2vec_format(path, binary=binary, total_vec=4)
    with pytest.raises(SettingsError, match="write_header=False"):
        vectors.save_word2vec_format(path, binary=binary, append=True)
    vectors.save_word2vec_format(path, binary=binary, append=True, write_header=False, prefix="*")
    assert_same(load(path), make(["oak", "elm", "*oak", "*elm"], VALUES * 2))


def test_wider_and_narrower_floats(tmp_path):
    for dtype in (np.float64, np.float16):
        vectors = KeyedVectors(2, dtype=dtype)
        vectors["oak"] = [1 / 3, 1e-3]
        vectors.save_word2vec_format(tmp_path / "a")
        assert_same(load(tmp_path / "a", datatype=dtype), vectors)


def test_a_vocabulary_file_gives_the_counts(file):
    with pytest.warns(WordkinWarning, match="lacks 1 word.*'oak'"):
        vectors = load(file(ROWS), fvocab=file(b"\xef\xbb\xbfelm\t9\r\n\r\n", "counts"))
    assert vectors.expandos["count"].tolist() == [0, 9]
    with pytest.raises(FormatError, match="line 1"):
        load(file(ROWS), fvocab=file(b"word count\n", "counts"))


def test_projector_files(tmp_path):
    make(["a\tb", " "], VALUES).save_projector(tmp_path / "new")
    assert np.loadtxt(tmp_path / "new" / "vectors.tsv", delimiter="\t").tolist() == VALUES
    assert (tmp_path / "new" / "metadata.tsv").read_text() == "'a\\tb'\n' '\n"
    assert '"vectors.tsv"' in (tmp_path / "new" / "projector_config.pbtxt").read_text()


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_and_wordkin_read_each_other(tmp_path, binary):
    gensim_vectors = pytest.importorskip("gensim.models").KeyedVectors
    ours, path, counts = random_vectors(200, 9), str(tmp_path / "a.gz"), str(tmp_path / "counts")
    ours.expandos["count"] = np.arange(200) // 3
    ours.save_word2vec_format(path, counts, binary)
    theirs = gensim_vectors.load_word2vec_format(path, counts, binary)
    ours.sort_by_descending_frequency()
    assert_same(theirs, ours)
    theirs.save_word2vec_format(path, counts, binary)
    again = load(path, counts)
    assert_same(again, ours)
    assert again.expandos["count"].tolist() == ours.expandos["count"].tolist()
    invented = gensim_vectors.load_word2vec_format(path, binary=binary).expandos["count"]
    assert load(path).expandos["count"].tolist() == invented.tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("word2vec_pre_kv_c", {}),
        ("crime-and-punishment.vec", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_real_files_read_as_in_gensim(name, options):
    path = pytest.importorskip("gensim.test.utils").datapath(name)
    theirs = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(path, **options)
    assert_same(load(path), theirs)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="the fasttext program is not installed")
def test_what_fasttext_writes(tmp_path):
    (tmp_path / "corpus").write_text("oak elm 森林 a\u00a0b fir\n" * 50, "utf-8")
    options = "-dim 8 -bucket 10 -thread 1 -epoch 1 -verbose 0 -input corpus -output ft"
    subprocess.run(["fasttext", "skipgram", *options.split()], cwd=tmp_path, check=True)
    vectors = load(tmp_path / "ft.vec")
    assert set(vectors.index_to_key) == {"</s>", "oak", "elm", "森林", "a\u00a0b", "fir"}
    printed = subprocess.check_output(
        ["fasttext", "print-word-vectors", "ft.bin"], cwd=tmp_path, input=b"oak"
    )
    np.testing.assert_allclose(vectors["oak"], list(map(float, printed.split()[1:])), rtol=1e-4)
    with pytest.raises(FormatError, match="fastText model"):
        load(tmp_path / "ft.bin")
