import numpy as np
import pytest

from wordkin import KeyedVectors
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
