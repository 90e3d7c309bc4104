import pickle

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin import ApproximateIndex, KeyedVectors

OLD = FIXTURES / "version-1"


def content(value):
    """What a value holds, with every type."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, content(value.tolist())
    if isinstance(value, dict):
        return type(value), content(list(value.items()))
    return type(value), list(map(content, value)) if isinstance(value, list | tuple) else value


def state_of(vectors):
    return {name: content(value) for name, value in vectors.__getstate__().items()}


EDITS = {
    "none": lambda v: None,
    "own attribute": lambda v: setattr(v, "owner", {"team": ("a", 1j)}),
    "other dtype": lambda v: setattr(v, "vectors", v.vectors.astype(np.complex64)),
    "alias": lambda v: v.key_to_index.update(quercus=0),
    "swapped keys": lambda v: v.key_to_index.update({"oak": 2, 7: 0}),
    "spare rows": lambda v: vars(v).update(vars(KeyedVectors(3, count=2))),
    "odd keys": lambda v: v.add_vectors([("a", 1), 1.5, True], np.ones((3, 3))),
    "NumPy keys": lambda v: v.set_rows(list(np.arange(4)), v.vectors),
    "objects": lambda v: v.set_vecattr("oak", "span", (1, {2: 3})),
    "text column": lambda v: v.expandos.update(tag=np.array(list("abcd"))),
    "long column": lambda v: v.expandos.update(count=np.arange(9)),
    "cut rows": lambda v: setattr(v, "vectors", v.vectors[:2]),
    "stale size": lambda v: setattr(v, "vector_size", 9),
    "other locks": lambda v: setattr(v, "vectors_lockf", np.full(4, 0.1)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_pickle_loses_nothing_and_names_no_class_unless_it_must(edit):
    vectors = KeyedVectors.load(OLD / "vectors.wordkin")
    EDITS[edit](vectors)
    pickled = pickle.dumps(vectors)
    assert state_of(pickle.loads(pickled)) == state_of(vectors)
    is_plain = edit in ("none", "own attribute", "other dtype")
    assert (b"wordkin.vectors" not in pickled) == is_plain


def test_old_pickles_and_indexes_answer_and_are_saved_anew(tmp_path):
    vectors = pickle.loads((OLD / "objects.pickle").read_bytes())["vectors"]
    assert np.array_equal(vectors.vectors, np.load(OLD / "expected.npz")["vectors"])
    assert np.array_equal(vectors[0], vectors.vectors[0])
    expected = vectors.most_similar("A1", topn=3)
    assert pickle.loads(pickle.dumps(vectors)).most_similar("A1", topn=3) == expected
    old = ApproximateIndex.load(OLD / "index.wordkin")
    old.save(path=tmp_path / "a")
    for index in (old, ApproximateIndex.load(tmp_path / "a"), pickle.loads(pickle.dumps(old))):
        assert vectors.most_similar("A1", topn=3, indexer=index) == expected
