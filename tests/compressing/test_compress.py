import copy
import pickle
import re

import numpy as np
import pytest
from helpers import FIXTURES, small

import wordkin
from wordkin import Doc2Vec, FastText, KeyedVectors, Word2Vec, compress, fasttext
from wordkin.compressing.losses import neighbours_kept
from wordkin.compressing.plans import Planner, rows_in
from wordkin.core.sizes import bytes_in
from wordkin.errors import FormatError, SettingsError, WordkinError
from wordkin.formats.native import read_archive, stored_size
from wordkin.formats.tiered import CodedRows, TieredRows
from wordkin.vectors import search


def unpacked(vectors):
    twin = KeyedVectors(vectors.vector_size)
    twin.add_vectors(vectors.index_to_key, vectors.peek_vectors()[:])
    return twin


def size_of(vectors):
    return stored_size(vectors.to_archive())


def saved_and_loaded(vectors, tmp_path):
    vectors.save(tmp_path / "again")
    return KeyedVectors.load(tmp_path / "again")


# Choosing what to keep


def test_by_default_all_words_stay_with_all_that_belongs_to_them(whole, small_files):
    vectors = KeyedVectors.load(small_files / "uniform")
    assert size_of(vectors) < size_of(whole) / 4
    assert vectors.index_to_key == whole.index_to_key
    assert (vectors.title_of("w7"), vectors.get_vecattr("w7", "count")) == ("Title w7", 2493)
    assert vectors.tokenizer == whole.tokenizer
    errors = search.lengths(vectors.vectors - whole.vectors)
    assert errors.mean() < 0.12 * whole.norms.mean()
    assert np.flatnonzero(vectors.norms == 0).tolist() == [5]
    assert 0.75 < neighbours_kept(whole, vectors) < 1


@pytest.mark.parametrize("kind", ["whole", "with_subwords"])
@pytest.mark.parametrize("size", [9000, 25_000, 36_000, 55_000])
def test_the_file_fits_its_size_and_uses_most_of_it(request, kind, size, tmp_path):
    compress(request.getfixturevalue(kind), size=size).save(tmp_path / "small")
    assert 0.75 * size < (tmp_path / "small").stat().st_size <= size


@pytest.mark.parametrize("dimension", [1, 3, 100])
@pytest.mark.parametrize("fine_share", [0, 0.25])
def test_a_larger_budget_never_keeps_fewer_rows(dimension, fine_share):
    mixes = (1, 2), (2, 3), (2, 4)
    planner = Planner(5000, dimension, mixes, 100, fine_share, bytes_beside_row=5)
    budgets = np.geomspace(planner.bytes_of(planner.smallest()), 3e6, 400)
    plans = [planner.best_within(budget) for budget in budgets]
    assert all(map(np.less_equal, map(planner.bytes_of, plans), budgets))
    kept = list(map(rows_in, plans))
    assert (kept, kept[-1]) == (sorted(kept), 5000)
    assert kept[0] >= 100


def test_the_rarest_words_go_and_the_rest_keep_their_order(whole):
    shuffled = copy.deepcopy(whole)
    shuffled.keep_rows(np.random.default_rng(0).permutation(len(whole)))
    vectors = compress(shuffled, size="20kB")
    commonest = set(whole.index_to_key[: len(vectors)])
    assert 100 < len(vectors) < len(whole)
    assert vectors.index_to_key == [key for key in shuffled.index_to_key if key in commonest]
    assert all(vectors.title_of(key) == f"Title {key}" for key in commonest)
    assert search.lengths(vectors.vectors - whole[vectors.index_to_key]).mean() < 0.5


def test_common_words_are_coded_more_finely(many, small_files):
    vectors = KeyedVectors.load(small_files / "tiered")
    fine = len(vectors.peek_vectors().coded[0])
    errors = search.lengths(vectors.vectors - many.vectors)
    assert errors[:fine].mean() < errors[fine:].mean() / 3


def test_too_small_a_size_is_refused_with_one_that_works(with_subwords):
    with pytest.raises(SettingsError, match="smallest") as refusal:
        compress(with_subwords, size="1kB")
    least = re.search("size='(.*)'", str(refusal.value))[1]
    assert size_of(compress(with_subwords, size=least)) <= bytes_in(least)
    with pytest.raises(SettingsError, match="smallest"):
        compress(with_subwords, size=bytes_in(least) - 1000)


def test_what_fits_as_it_is_loses_nothing(whole, topics):
    np.testing.assert_array_equal(compress(whole, size="1MB").vectors, whole.vectors)
    model = small(topics)
    np.testing.assert_array_equal(compress(model).vectors, model.wv.vectors)


def test_documents_are_never_dropped(whole):
    assert len(compress(whole, size="28kB", documents=True)) == len(whole)
    with pytest.raises(SettingsError, match="smallest"):
        compress(whole, size="20kB", documents=True)


def test_a_model_of_documents_gives_its_words_or_its_documents():
    model = Doc2Vec.load(FIXTURES / "version-2" / "kinds" / "dm.wordkin")
    assert compress(model).index_to_key == model.wv.index_to_key
    assert compress(model, documents=True).index_to_key == list(range(12))
    model.wv.is_untrained = True
    assert compress(model).index_to_key == list(range(12))


@pytest.mark.parametrize(
    ("text", "size"), [("5MB", 5_000_000), ("1.5 kb", 1500), ("2MiB", 2 << 20), ("700", 700)]
)
def test_sizes(text, size):
    assert bytes_in(text) == size


@pytest.mark.parametrize("size", ["", "5 parsecs", "-1MB", "1,5MB", "5iB", -1, 2.5])
def test_what_is_no_size_is_refused(whole, size):
    with pytest.raises(SettingsError, match="size"):
        compress(whole, size=size)


def test_what_cannot_be_compressed_is_refused(whole):
    broken = copy.deepcopy(whole)
    broken.vectors[2400, 0] = np.nan
    with pytest.raises(FormatError, match="NaN"):
        compress(broken)
    with pytest.raises(SettingsError, match="no vectors"):
        compress(KeyedVectors(3))
    with pytest.raises(SettingsError, match="no model"):
        compress(np.eye(3))


# Subwords


def test_unseen_words_keep_their_direction_and_length(with_subwords, small_files):
    unseen = [f"w{n}" for n in range(3000, 9000, 7)]
    before = with_subwords[unseen]
    pruned = compress(with_subwords, size="30kB")
    assert len(pruned.subwords.buckets) < 700
    for vectors in KeyedVectors.load(small_files / "subwords"), pruned:
        after = vectors[unseen]
        assert np.sum(search.unit(before) * search.unit(after), axis=1).mean() > 0.6
        assert search.lengths(after).mean() > 0.8 * search.lengths(before).mean()


def test_buckets_that_no_word_uses_are_dropped(with_subwords, small_files):
    used = with_subwords.subwords.ngrams.buckets_of(with_subwords.index_to_key).rows
    kept = KeyedVectors.load(small_files / "subwords").subwords.buckets
    np.testing.assert_array_equal(kept, np.unique(used))


def test_edited_parts_are_saved(small_files, tmp_path):
    vectors = KeyedVectors.load(small_files / "subwords")
    before = vectors["w3"]
    vectors.adjust_vectors()
    np.testing.assert_allclose(vectors["w3"], before, atol=1e-5)
    vectors.vectors_vocab[3] = 7
    assert (saved_and_loaded(vectors, tmp_path).vectors_vocab[3] == 7).all()
    vectors.vectors_ngrams[:] = 2
    assert (saved_and_loaded(vectors, tmp_path)["w99999"] == 2).all()


# Using the result


@pytest.mark.parametrize("mmap", [None, "r", "c"])
def test_queries_answer_as_the_unpacked_rows_do(small_file, mmap, never_unpacked):
    vectors = KeyedVectors.load(small_file, mmap)
    twin = unpacked(vectors)
    for ask in [
        lambda wv: wv.most_similar("w1"),
        lambda wv: wv.most_similar(["w1", "w2400"], ["w2"], restrict_vocab=900),
        lambda wv: wv.most_similar("w1", clip_start=700, clip_end=2000),
        lambda wv: wv.most_similar("w1", among=["w2", "w3", "w2499"]),
        lambda wv: wv.most_similar_cosmul(["w1", "w2400"], ["w2"]),
        lambda wv: wv.most_similar_batch(["w1", "w2400"])[1],
    ]:
        assert dict(ask(vectors)) == pytest.approx(dict(ask(twin)), rel=1e-4)
    np.testing.assert_allclose(vectors.distances("w1"), twin.distances("w1"), atol=1e-5)
    np.testing.assert_array_equal(vectors[["w2400", "w1"]], [twin["w2400"], vectors["w1"]])
    assert isinstance(vectors.peek_vectors(), CodedRows)


def test_an_index_is_built_from_the_codes(small_files, never_unpacked):
    pytest.importorskip("usearch")
    vectors = KeyedVectors.load(small_files / "tiered")
    found = vectors.most_similar("w1", topn=1, indexer=wordkin.ApproximateIndex(vectors))
    assert found == vectors.most_similar("w1", topn=1)


def test_copies_and_pickles_stay_compressed(small_file, tmp_path, never_unpacked):
    vectors = KeyedVectors.load(small_file, mmap="r")
    assert len(pickle.dumps(vectors)) < 1.05 * small_file.stat().st_size
    for twin in pickle.loads(pickle.dumps(vectors)), copy.copy(vectors), copy.deepcopy(vectors):
        twin.save(tmp_path / "twin")
        assert (tmp_path / "twin").read_bytes() == small_file.read_bytes()


def test_looking_at_the_matrix_leaves_the_next_file_as_it_was(small_file, tmp_path):
    vectors = KeyedVectors.load(small_file)
    assert type(vectors.vectors) is np.ndarray
    copy.deepcopy(vectors).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == small_file.read_bytes()


def test_edits_are_seen_and_saved_and_other_rows_stay_coded(small_file, tmp_path):
    vectors = KeyedVectors.load(small_file, mmap="r")
    vectors.most_similar("w1")
    vectors["new"] = 3 * vectors["w1"]
    vectors.vectors[2000] = 2 * vectors["w1"]
    vectors["w9"] = vectors["w1"]
    for each in vectors, saved_and_loaded(vectors, tmp_path), pickle.loads(pickle.dumps(vectors)):
        expected = dict.fromkeys(["new", "w2000", "w9"], 1)
        assert dict(each.most_similar("w1", topn=3)) == pytest.approx(expected)
        assert size_of(each) < small_file.stat().st_size + 1500
        np.testing.assert_array_equal(each.vectors, vectors.vectors)


def test_changes_to_all_rows_are_saved_as_floats(small_file, tmp_path):
    vectors = KeyedVectors.load(small_file)
    vectors.vectors += 1
    np.testing.assert_array_equal(saved_and_loaded(vectors, tmp_path).vectors, vectors.vectors)


def test_chosen_rows_stay_coded(small_file, tmp_path, never_unpacked):
    vectors = KeyedVectors.load(small_file)
    expected = vectors[["w2400", "w3"]]
    vectors.keep_rows(np.array([2400, 3]))
    np.testing.assert_array_equal(saved_and_loaded(vectors, tmp_path)[["w2400", "w3"]], expected)


def test_writing_through_is_refused(small_file):
    before = small_file.read_bytes()
    with pytest.raises(SettingsError, match="compressed"):
        KeyedVectors.load(small_file, mmap="r+")
    assert small_file.read_bytes() == before


@pytest.mark.parametrize("kind", [Word2Vec, FastText, Doc2Vec])
def test_it_cannot_go_on_training(small_file, kind):
    with pytest.raises(WordkinError, match="compressed, and cannot go on training"):
        kind.load(small_file)


def test_tiers_that_do_not_fit_are_refused(small_files):
    rows = read_archive(small_files / "tiered").tensors["vectors"]
    for tier_of in rows.tier_of[1:], rows.tier_of + 1, rows.tier_of * 9:
        with pytest.raises(ValueError, match="tiers"):
            TieredRows(rows.coded, rows.plain, tier_of)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("compressed/*")), ids=lambda at: at.name)
def test_stored_files_still_open(folder):
    expected = np.load(folder / "expected.npz")
    words = KeyedVectors.load(folder / "words.wordkin")
    np.testing.assert_array_equal(words[[f"w{n}" for n in range(1, 5000, 100)]], expected["words"])
    asked = [*(f"w{n}" for n in range(0, 900, 100)), "w12345", "x99"]
    pickled = pickle.loads((folder / "subwords.pickle").read_bytes())
    for subwords in KeyedVectors.load(folder / "subwords.wordkin"), pickled:
        np.testing.assert_allclose(subwords[asked], expected["subwords"], atol=1e-6)


def test_compressed_documents_stay_documents_and_are_not_coded_twice(tmp_path):
    (tags := KeyedVectors(4)).add_vectors(range(9), np.random.default_rng(0).random((9, 4)))
    wordkin.compress(tags, documents=True).save(path := tmp_path / "small.wordkin")
    small = wordkin.load_vectors(path, documents=True)
    assert small.index_to_key == tags.index_to_key
    with pytest.raises(WordkinError, match="of documents"):
        small.embed("1 2")
    with pytest.raises(WordkinError, match="compressed already"):
        wordkin.compress(small)
    with pytest.raises(WordkinError, match=r"wordkin\.load_vectors"):
        fasttext.load_model(path)
