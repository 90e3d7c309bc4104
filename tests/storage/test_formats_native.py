import gzip
import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from helpers import FIXTURES
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from peaks import measured_peak

from wordkin.errors import FormatError, SettingsError
from wordkin.formats.names import format_for_name
from wordkin.formats.native import (
    Archive,
    pack_keys,
    read_archive,
    unpack_keys,
    verify_archive,
    write_archive,
)
from wordkin.vectors import ApproximateIndex, KeyedVectors, load_vectors

FIXTURE = FIXTURES / "version-1/vectors.wordkin"


@given(st.lists(st.text(st.characters(exclude_categories=())) | st.integers()))
def test_any_keys_survive(keys):
    assert unpack_keys(pack_keys(keys)) == keys


def test_other_keys_are_refused():
    assert unpack_keys(pack_keys([np.int32(3), np.str_("a")])) == [3, "a"]
    with pytest.raises(FormatError, match="strings and integers"):
        pack_keys([("a", "b")])


@given(
    tensors=st.lists(
        npst.arrays(
            st.sampled_from(["?", "u1", "i2", ">i4", "i8", "f2", "f4", ">f8"]),
            npst.array_shapes(min_dims=0, min_side=0),
        ),
        max_size=4,
    ),
    name=st.sampled_from(["a", "a.gz", "a.zip"]),
    mmap=st.sampled_from([None, "r", "c"]),
)
def test_any_tensors_survive(tmp_path_factory, tensors, name, mmap):
    path = tmp_path_factory.mktemp("native") / name
    archive = Archive({str(i): tensor.T for i, tensor in enumerate(tensors)}, {"a": [1, "森"]})
    write_archive(path, archive)
    found = read_archive(path, mmap)
    assert found.metadata == archive.metadata
    assert found.tensors.keys() == archive.tensors.keys()
    for key, tensor in archive.tensors.items():
        assert found.tensors[key].flags.aligned
        assert found.tensors[key].shape == tensor.shape
        assert found.tensors[key].astype(tensor.dtype).tobytes() == tensor.tobytes()


def test_version_1_stays_readable_by_wordkin_and_by_safetensors():
    vectors = KeyedVectors.load(FIXTURE)
    assert vectors.index_to_key == ["oak", "red elm", 7, "森林"]
    expected = [[0.5, -1.25, 2], [0.25, 0.75, -3], [-0.125, 1.5, 4], [1, -0.5, 0.375]]
    assert vectors.vectors.tolist() == expected
    assert vectors.expandos["count"].tolist() == [40, 30, 20, 10]
    assert vectors.expandos["tag"].tolist() == ["tree", "tree", "id", "forest"]
    assert vectors.vectors_lockf.tolist() == [1, 0, 1, 0.5]
    assert safetensors.numpy.load_file(FIXTURE)["vectors"].tolist() == expected


def test_safetensors_reads_what_is_written_today(tmp_path):
    KeyedVectors.load(FIXTURE).save(tmp_path / "a")
    today, old = map(safetensors.numpy.load_file, (tmp_path / "a", FIXTURE))
    assert today.pop("wordkin.checksums").shape == (1 + len(old), 8)
    np.testing.assert_equal(today, old)


@pytest.mark.parametrize("name", ["model", "model.gz", "memory://native/model"])
def test_a_models_vectors_load_without_its_other_tensors(tmp_path, name):
    path = name if "://" in name else tmp_path / name
    archive = KeyedVectors.load(FIXTURE).to_archive()
    archive.tensors["model.outputs"] = np.ones((4, 3))
    write_archive(path, archive)
    assert "model.outputs" not in read_archive(path, skip="model.").tensors
    assert KeyedVectors.load(path)["oak"].tolist() == [0.5, -1.25, 2]


def test_map_modes(tmp_path):
    path = tmp_path / "a"
    KeyedVectors.load(FIXTURE).save(path)
    assert not KeyedVectors.load(path, mmap="r").vectors.flags.writeable
    KeyedVectors.load(path, mmap="c").vectors[0, 0] = 8
    KeyedVectors.load(path, mmap="r+").vectors[0, 1] = 9
    mapped = KeyedVectors.load(path, mmap="r")
    mapped.save(path)
    assert mapped["oak"].tolist() == KeyedVectors.load(path)["oak"].tolist() == [0.5, 9, 2]
    mapped.save(tmp_path / "a.gz")
    for name, mode in (("a.gz", "r+"), ("a", "w")):
        with pytest.raises(SettingsError, match="mmap"):
            KeyedVectors.load(tmp_path / name, mmap=mode)


def test_neither_writing_a_view_nor_mapping_copies_the_matrix(tmp_path):
    view = np.ones((100_000, 112), np.float32)[:, :100]
    with measured_peak() as peak:
        write_archive(tmp_path / "a", Archive({"view": view}))
        mapped = read_archive(tmp_path / "a", "r").tensors["view"]
    assert peak.bytes < view.nbytes / 3
    assert np.array_equal(mapped, view)


@pytest.mark.parametrize(("name", "pack"), [("a", bytes), ("a.gz", gzip.compress)])
def test_every_truncation_is_refused(tmp_path, name, pack):
    data = FIXTURE.read_bytes()
    for damaged in [*(data[:size] for size in range(len(data))), data + b"x"]:
        (tmp_path / name).write_bytes(pack(damaged))
        with pytest.raises(FormatError):
            KeyedVectors.load(tmp_path / name)


def test_a_changed_byte_is_never_a_crash(tmp_path):
    refused = 0
    for position in range(FIXTURE.stat().st_size):
        data = bytearray(FIXTURE.read_bytes())
        data[position] ^= 1 + position % 7
        (tmp_path / "a").write_bytes(data)
        try:
            assert KeyedVectors.load(tmp_path / "a").vectors.shape == (4, 3)
        except FormatError:
            refused += 1
    assert refused > 100


def test_other_files_are_named(tmp_path):
    header = json.dumps({"__metadata__": {"wordkin.version": "99"}}).encode()
    for data, cause in (
        (len(header).to_bytes(8, "little") + header, "version 99.*Upgrade"),
        (safetensors.numpy.save({"a": np.ones(2)}), "did not write"),
        (pickle.dumps({"a": 1}), "pickle"),
        (b"1 2\noak 1.0 2.0\n", "load_word2vec_format"),
    ):
        (tmp_path / "a").write_bytes(data)
        with pytest.raises(FormatError, match=cause):
            KeyedVectors.load(tmp_path / "a")
    with pytest.raises(FormatError, match="native"):
        KeyedVectors.load_word2vec_format(FIXTURE)


def test_the_name_chooses_the_format():
    names = ["a.bin", "a.BIN.gz", "a.txt", "s3://b/a.vec.zip", "a.model", "a.gz", "a.bin/b"]
    assert list(map(format_for_name, names)) == ["binary"] * 2 + ["text"] * 2 + ["native"] * 3


@pytest.fixture
def saved(tmp_path):
    KeyedVectors.load(FIXTURE).save(tmp_path / "a")
    return tmp_path / "a"


def flip(path, near):
    data = bytearray(path.read_bytes())
    data[data.index(near)] ^= 1
    path.write_bytes(data)


def test_a_flipped_bit_anywhere_and_a_zeroed_tail_are_noticed(saved):
    data = saved.read_bytes()
    flipped = [
        data[:at] + bytes([byte ^ 1 << at % 8]) + data[at + 1 :] for at, byte in enumerate(data)
    ]
    as_old = data.replace(b'version":"2"', b'version":"1"')
    for damaged in [*flipped, as_old, data[:-150] + bytes(150)]:
        saved.write_bytes(damaged)
        with pytest.raises(FormatError):
            KeyedVectors.load(saved)


@pytest.mark.parametrize(
    "line",
    ["info a --verify", "similar a oak", "similar a", "similar a --limit 9", "convert a b.csv"],
)
def test_commands_refuse_a_damaged_matrix(wordkin, saved, line):
    flip(saved, np.float32(-1.25).tobytes())
    code, _, error = wordkin(line)
    assert code == 1
    assert "the checksum of vectors does not match" in error


def test_mapping_checks_all_but_the_matrix(saved):
    flip(saved, np.float32(-1.25).tobytes())
    assert len(KeyedVectors.load(saved, mmap="r")) == 4
    with pytest.raises(FormatError, match="checksum of vectors"):
        KeyedVectors.load(saved, mmap="r+")
    flip(saved, b"oak")
    with pytest.raises(FormatError, match="checksum of keys"):
        KeyedVectors.load(saved, mmap="r")


def test_edits_in_place_are_no_damage_and_verify_says_what_it_checked(wordkin, saved):
    assert "checksums: all match" in wordkin("info a --verify")[1]
    KeyedVectors.load(saved, mmap="r+").vectors[0, 0] = 9
    assert load_vectors(saved)["oak"][0] == 9
    assert "checksums: none is stored for vectors\n" in wordkin("info a --verify")[1]
    KeyedVectors.load(saved).save(saved)
    assert verify_archive(saved) == []
    assert set(verify_archive(FIXTURE)) == set(read_archive(FIXTURE).tensors)


@pytest.mark.parametrize(
    ("name", "kind", "opener"),
    [
        ("vectors", "vectors", "KeyedVectors.load"),
        ("index", "index", "ApproximateIndex.load"),
        ("text-model", "model", "Word2Vec.load"),
        ("phrases", "phrases", "Phrases.load"),
    ],
)
def test_a_file_names_its_kind_and_what_opens_it(wordkin, name, kind, opener):
    path = FIXTURE.with_stem(name)
    assert json.loads(wordkin(f"info '{path}' --json")[1])["kind"] == kind
    with pytest.raises(FormatError, match=f"{name}.wordkin: it holds .*open it with {opener}"):
        (KeyedVectors if kind in ("index", "phrases") else ApproximateIndex).load(path)


def test_an_old_checkpoint_says_how_far_it_came():
    with pytest.warns(UserWarning, match="1 of 4 epochs"):
        KeyedVectors.load(FIXTURE.with_stem("checkpoint"))
