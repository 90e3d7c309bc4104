from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.errors import SettingsError
from wordkin.kernels.fnv import fnv_hash
from wordkin.layers import bags, ngram_index
from wordkin.layers.bags import Bags
from wordkin.layers.ngram_index import NGramIndex
from wordkin.layers.ngrams import NGrams
from wordkin.models.fasttext import ft_ngram_hashes

WORDS = st.lists(st.text("ab<é中😀", max_size=9), max_size=5)


def lists_in(found):
    return [part.tolist() for part in np.split(found.rows, found.starts[1:])[:-1]]


def test_the_hashes_are_fasttexts():
    where = ft_ngram_hashes("where", 3, 6, 2_000_000)
    assert (where[0], where[-2], len(where)) == (167652, 1568469, 14)
    assert ft_ngram_hashes("中文", 3, 6, 2_000_000)[::2] == [759167, 1876513]


@given(WORDS, st.integers(1, 4), st.integers(0, 7), st.sampled_from([1, 97, 2**31 - 1]))
def test_many_words_at_once_are_hashed_as_gensim_does(words, min_n, max_n, bucket):
    theirs = pytest.importorskip("gensim.models.fasttext").ft_ngram_hashes
    expected = [theirs(word, min_n, max_n, bucket) for word in words]
    assert lists_in(NGrams(min_n, max_n, bucket).buckets_of(words)) == expected


def test_the_end_of_a_line_has_no_ngrams_and_odd_words_have_some():
    found = NGrams(1, 3).buckets_of(["</s>", "a", "\udcff", "\ud800", 7, "</s>"])
    assert found.sizes.tolist() == [0, 4, 4, 4, 4, 0]
    assert not NGrams(bucket=0).buckets_of(["oak"]).sizes.any()


@given(WORDS, st.text("abé中", min_size=1, max_size=6), st.integers(1, 4), st.integers(0, 5))
def test_shared_ngrams_are_told_by_spelling(words, word, min_n, indexed):
    ngrams = NGrams(min_n, 6, 2**31 - 1)
    shared = {*ngrams.buckets_of(words).rows} & {*ngrams.buckets_of([word]).rows}
    text = b"".join(map(ngrams.wrap, words))
    assert NGramIndex(ngrams).shares_ngram(word, text) == bool(shared)
    with mock.patch.object(ngram_index, "_PART_BYTES", 5):  # so that parts end inside characters
        index = well_used(ngrams, b"".join(map(ngrams.wrap, words[:indexed])))
    assert index.shares_ngram(word, text) == bool(shared)


def well_used(ngrams, text):
    index = NGramIndex(ngrams)
    for _ in range(20):
        index.shares_ngram("", text)
    return index


def test_ngrams_with_one_hash_are_not_confused():
    assert fnv_hash(b"declinate") == fnv_hash(b"macallums")
    ngrams, one, both = NGrams(9, 9), b"<declinate>", b"<declinate><xmacallumsx>"
    assert not well_used(ngrams, one).shares_ngram("macallums", one)
    assert well_used(ngrams, both).shares_ngram("macallums", both)


def test_many_words_are_told_without_a_search_through_the_vocabulary():
    class Watched(bytes):
        def find(self, part, start):
            found = super().find(part, start)
            searched.append((found if found >= 0 else len(self)) - start)
            return found

    ngrams, searched = NGrams(), []
    text = Watched(b"".join(map(ngrams.wrap, [*map(str, range(100_000)), "oak"])))
    index = well_used(ngrams, text)
    assert index.shares_ngram("cloak", text)
    assert not index.shares_ngram("中文", text)
    assert set(searched) == {0}


@pytest.mark.parametrize(
    "given", [{"min_n": -1}, {"max_n": 101}, {"max_n": 2.5}, {"bucket": 2**31}, {"bucket": "9"}]
)
def test_sizes_out_of_range_are_refused(given):
    with pytest.raises(SettingsError, match=next(iter(given))):
        NGrams(**given)


@pytest.mark.parametrize("at_once", [4, 1 << 18])
def test_bags_are_chosen_summed_and_counted(monkeypatch, at_once):
    monkeypatch.setattr(bags, "_VALUES_AT_ONCE", at_once)
    lists, matrix = [[2, 0, 2], [], [1], [0, 1, 2]], np.arange(9, dtype=np.float32).reshape(3, 3)
    found = Bags.of_sizes(np.array([3, 0, 1, 3]), np.array([2, 0, 2, 1, 0, 1, 2], np.int32))
    assert lists_in(found.chosen(np.array([3, 1, 0]))) == [lists[3], [], lists[0]]
    assert lists_in(found.only(found.rows != 2)) == [[0], [], [1], [0, 1]]
    assert found.totals(np.array([1.0, 5, 10, 100]), 4).tolist() == [101, 110, 102, 0]
    sums = [matrix[rows, :2].sum(axis=0) for rows in lists]
    np.testing.assert_array_equal(found.sums(matrix[:, :2]), sums)
