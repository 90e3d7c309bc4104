import numpy as np
import pytest
from helpers import small

from wordkin import FastText, KeyedVectors
from wordkin.vectors.spelling import UnknownWordError, key_of


@pytest.mark.parametrize(
    ("typed", "meant"), [("Watre", "water"), ("WATRE", "water"), ("parsi", "Paris")]
)
def test_close_spellings_ignore_letter_case(typed, meant):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["water", "Paris", "tre", "Water"], np.ones((4, 2)))
    with pytest.raises(UnknownWordError) as caught:
        key_of(vectors, typed)
    assert caught.value.close[0] == meant


def test_a_word_with_no_trained_ngram_is_unknown_even_if_buckets_collide(topics):
    wv = small(topics, kind=FastText, bucket=3, epochs=1).wv
    assert wv.key_of("2_1x") == "2_1x"
    with pytest.raises(UnknownWordError, match="'oak' is not in the vocabulary"):
        wv.key_of("oak")
