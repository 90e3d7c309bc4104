import contextlib
import gzip
import itertools
import mmap
import struct
import subprocess

import numpy as np
import pytest
from helpers import FOUR_MODELS, name_of, needs_fasttext, small, topic_purity
from peaks import measured_peak

from wordkin import (
    FastText,
    load_facebook_model,
    load_facebook_vectors,
    load_vectors,
    save_facebook_model,
)
from wordkin.errors import FormatError, SettingsError, WordkinWarning
from wordkin.models.fasttext import ft_ngram_hashes
from wordkin.storage import mapping
from wordkin.vectors import save_vectors

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.filterwarnings("ignore:.*no trained n-gram")

WORDS = ["2_1", "2_77", "1_1中文", "</s>"]
LAYOUTS = [
    {"version": 12},
    {"version": 11},
    {"version": None},
    {"version": 12, "quantised": True},
    {"version": 12, "quantised": True, "kept": [4, 0, 2]},
]


def fasttext(line, folder, text=""):
    command = ["fasttext", *line.split()]
    return subprocess.run(command, cwd=folder, input=text.encode(), capture_output=True, check=True)


def printed(path, words):
    lines = fasttext(f"print-word-vectors {path.name}", path.parent, "\n".join(words)).stdout
    return np.array([line.split()[1:] for line in lines.splitlines()], float)


def made_up(version, quantised=False, kept=None, model=2, words=(b"oak", b"elm\xff")):
    """A file of dimension 3 with 5 buckets, and its input matrix."""
    rng, rows = np.random.default_rng(0), len(words) + (5 if kept is None else len(kept))
    data = b"" if version is None else struct.pack("<2i", 793712314, version)
    data += struct.pack("<12id", 3, 5, 1, 1, 5, 1, 2, model, 5, 2, 3, 100, 1e-4)
    data += struct.pack("<3iq", len(words), len(words), 0, 9)
    data += b"" if version is None else struct.pack("<q", -1 if kept is None else len(kept))
    data += b"".join(word + struct.pack("<xqx", 4) for word in words)
    data += b"".join(struct.pack("<2i", bucket, row) for row, bucket in enumerate(kept or ()))
    flag = b"" if version is None else bytes([quantised])
    if quantised:
        codes, lengths = rng.integers(0, 256, (rows, 2), "u1"), rng.integers(0, 256, rows, "u1")
        wide, narrow, sizes = (rng.random((256, width), "f4") for width in (2, 1, 1))
        inputs = np.hstack([wide[codes[:, 0]], narrow[codes[:, 1]]]) * sizes[lengths]
        data += flag + struct.pack("<b2qi", 1, rows, 3, codes.size) + codes.tobytes()
        data += struct.pack("<4i", 3, 2, 2, 1) + wide.tobytes() + narrow.tobytes()
        data += lengths.tobytes() + struct.pack("<4i", 1, 1, 1, 1) + sizes.tobytes()
    else:
        inputs = rng.random((rows, 3), "f4")
        data += flag + struct.pack("<2q", rows, 3) + inputs.tobytes()
    outputs = np.ones((0 if model == 3 else len(words), 3), "f4")
    return data + bytes(len(flag)) + struct.pack("<2q", *outputs.shape) + outputs.tobytes(), inputs


@pytest.mark.parametrize("name", ["model", "model.bin.gz"])
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_is_told_by_its_content(tmp_path, layout, name):
    (data, inputs), kept = made_up(**layout), layout.get("kept", range(5))
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    wv = load_vectors(tmp_path / name)
    assert wv.index_to_key == ["oak", "elm\udcff"]
    for word, own in ("oak", [0]), ("oaken", []):
        rows = [2 + kept.index(at) for at in ft_ngram_hashes(word, 2, 3, 5) if at in kept]
        np.testing.assert_allclose(wv[word], inputs[own + rows].mean(axis=0), 1e-5)
    assert load_vectors(tmp_path / name, unicode_errors="ignore").index_to_key == ["oak", "elm"]
    wv.save(tmp_path / "native")
    np.testing.assert_array_equal(load_vectors(tmp_path / "native")["oaken"], wv["oaken"])


def test_a_classifier_of_version_11_has_no_ngrams_and_is_no_model_of_words(tmp_path):
    data, inputs = made_up(11, model=3)
    (tmp_path / "model").write_bytes(data)
    np.testing.assert_array_equal(load_facebook_vectors(tmp_path / "model").vectors, inputs[:2])
    with pytest.raises(FormatError, match="is a classifier"):
        load_facebook_model(tmp_path / "model")


def test_words_are_hashed_in_the_files_encoding(tmp_path):
    (tmp_path / "model").write_bytes(data := made_up(12, words=[b"oak", "été".encode("cp1252")])[0])
    named, unnamed = (load_facebook_model(tmp_path / "model", each) for each in ("cp1252", "utf8"))
    np.testing.assert_array_equal(named.wv["été"], unnamed.wv.vectors[1])
    for model in named, unnamed:
        save_facebook_model(model, tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == data
    with pytest.raises(SettingsError, match="hashed as cp1252"):
        save_facebook_model(named, tmp_path / "again", "utf-8")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_a_cut_or_lengthened_file_is_refused_by_name(tmp_path, layout):
    data, path = made_up(**layout)[0], tmp_path / "cut.bin"
    lengths = itertools.chain(range(min(len(data), 260)), range(260, len(data), 37))
    for content in [*(data[:length] for length in lengths), data + b"\0"]:
        path.write_bytes(content)
        with pytest.raises(FormatError, match=r"cut\.bin: .*(truncated|after its end|empty|not a)"):
            load_facebook_vectors(path)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_a_mutated_file_is_read_or_refused_in_little_memory(tmp_path, layout):
    data, path, rng, refused = made_up(**layout)[0], tmp_path / "m", np.random.default_rng(1), 0
    extremes = [struct.pack("<i", value) for value in (-1, 0, 2**31 - 1, -(2**31), 10**8)]
    with measured_peak() as peak:
        for number in range(400):
            at = int(rng.integers(min(len(data), 230) if number % 4 else len(data)))
            new = extremes[number % 5] if number % 2 else rng.bytes(1)
            path.write_bytes((data[:at] + new + data[at + len(new) :])[: len(data)])
            try:
                assert np.isfinite(load_vectors(path).vectors).all()
                with contextlib.suppress(FormatError):
                    assert load_facebook_model(path).syn1neg.shape == (2, 3)
            except AttributeError:  # it has become a model with a tree
                assert load_facebook_model(path).hs
            except FormatError as error:
                assert str(path) in str(error)
                refused += 1
    assert refused > 100
    assert peak.bytes < 20e6


@pytest.mark.parametrize("lasting", [False, True])
def test_a_large_file_and_its_vectors_stay_on_disk(tmp_path, monkeypatch, lasting):
    (tmp_path / "model").write_bytes(made_up(12)[0])
    expected = load_vectors(tmp_path / "model")
    monkeypatch.setattr(mapping, "SMALL", 10)
    wv = load_vectors(tmp_path / "model", lasting=lasting)
    for matrix in wv.vectors, wv.vectors_vocab, wv.vectors_ngrams:
        while isinstance(matrix, np.ndarray):
            matrix = matrix.base
        assert isinstance(matrix.obj, mmap.mmap)
    if lasting:
        (tmp_path / "model").write_bytes(b"")
    assert wv.most_similar("oaken") == expected.most_similar("oaken")


@needs_fasttext
@pytest.mark.parametrize(
    "how", ["skipgram", "cbow -loss hs", "cbow -minn 1 -maxn 2", "cbow -maxn 0"]
)
def test_what_fasttext_trains_is_read_and_goes_on(topics_file, topics, tmp_path, how):
    options = "-dim 16 -bucket 999 -thread 1 -t 1 -input topics.txt -output ft"
    fasttext(f"{how} {options}", tmp_path)
    model = load_facebook_model(tmp_path / "ft.bin")
    words = [word for word in WORDS if word in model.wv]
    np.testing.assert_allclose(model.wv[words], printed(tmp_path / "ft.bin", words), 1e-4, 1e-6)
    assert model.predict_output_word(["2_1", "2_2"], 1)[0][0][0] in "2<"  # its outputs fit
    model.train(topics, epochs=1, start_alpha=1e-30, end_alpha=0)
    assert model.loss_history[0] < 3  # untrained, either objective is above 3.6
    model.build_vocab([*topics, *[["2_new", "2_1"]] * 9], update=True)
    model.workers = 1
    model.train(topics)
    assert {word[0] for word, _ in model.wv.most_similar("2_1", topn=5)} == {"2"}


@needs_fasttext
@pytest.mark.parametrize("how", ["", "-qnorm -dsub 3", "-cutoff 300 -qnorm -qout"])
def test_what_fasttext_quantises_is_read(topics, tmp_path, how):
    lines = (f"__label__{n % 300} {' '.join(words)}\n" for n, words in enumerate(topics))
    (tmp_path / "text").write_text("".join(lines))
    files = "-thread 1 -input text -output ft"
    fasttext(f"supervised -dim 16 -bucket 400 -minn 2 -maxn 4 {files}", tmp_path)
    fasttext(f"quantize {how} {files}", tmp_path)
    for path in tmp_path / "ft.bin", tmp_path / "ft.ftz":
        np.testing.assert_allclose(load_vectors(path)[WORDS], printed(path, WORDS), 1e-4, 1e-6)


@needs_fasttext
def test_the_published_model_of_languages_is_read(shared, tmp_path):
    path, words = shared / "data" / "lid.176.ftz", ["the", "Straßenbahn", "中文", "</s>"]
    np.testing.assert_allclose(load_vectors(path)[words], printed(path, words), 1e-4, 1e-5)
    with pytest.raises(FormatError, match="pruned"):
        save_vectors(load_vectors(path), tmp_path / "out", "fasttext")


@pytest.mark.parametrize("name", ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext"])
def test_gensims_samples_are_read_as_gensim_reads_them(name):
    from gensim.test.utils import datapath

    theirs = gensim.models.fasttext.load_facebook_vectors(datapath(f"{name}.bin"))
    words = [*(word for word in theirs.index_to_key if word != "</s>"), "unoakable"]
    np.testing.assert_allclose(
        load_vectors(datapath(f"{name}.bin"))[words], theirs[words], atol=1e-5
    )


@needs_fasttext
@pytest.mark.parametrize("kind", FOUR_MODELS, ids=name_of)
def test_fasttext_and_gensim_read_what_is_written(topics, tmp_path, kind):
    model, path, words = small(topics, kind=FastText, bucket=999, **kind), tmp_path / "m", WORDS[:3]
    save_facebook_model(model, path)
    theirs, back = gensim.models.fasttext.load_facebook_model(str(path)), load_facebook_model(path)
    for vectors in printed(path, words), theirs.wv[words], back.wv[words]:
        np.testing.assert_allclose(vectors, model.wv[words], 1e-4, 1e-6)
    assert (back.sg, back.hs, back.negative) == (model.sg, model.hs, model.negative)
    found, expected = (dict(each.predict_output_word(["2_1"])) for each in (back, model))
    assert found == pytest.approx(expected, rel=1e-4)


@needs_fasttext
def test_vectors_without_subwords_are_written_with_no_buckets(topics, tmp_path):
    save_vectors(wv := small(topics).wv, tmp_path / "m", "fasttext")
    np.testing.assert_allclose(printed(tmp_path / "m", ["2_1"]), wv[["2_1"]], 1e-4)
    assert topic_purity(load_vectors(tmp_path / "m")) == 1


def test_a_grown_tree_is_left_out_with_a_warning(topics, tmp_path):
    model = small(topics, kind=FastText, hs=1, negative=0, bucket=99)
    model.fit([["2_new", "2_1"]] * 999, update=True)
    with pytest.warns(WordkinWarning, match="another Huffman tree"):
        save_facebook_model(model, tmp_path / "m")
    back = load_facebook_model(tmp_path / "m")
    assert not back.syn1.any()
    np.testing.assert_allclose(back.wv[model.wv.index_to_key], model.wv.vectors, atol=1e-6)


@pytest.mark.parametrize("keys", [["a\0b", "c"], [7, "7"], ["\ud800", "c"]], ids=ascii)
def test_words_that_the_format_cannot_hold_are_refused(tmp_path, keys):
    with pytest.raises(FormatError, match="native format"):
        save_facebook_model(small([keys] * 9, kind=FastText, bucket=9), tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_vec_file_is_named_as_one_without_subwords(tmp_path):
    (tmp_path / "m.vec").write_text("1 2\noak 1 2\n")
    with pytest.raises(FormatError, match=r"\.vec file has no subwords"):
        load_facebook_vectors(tmp_path / "m.vec")
