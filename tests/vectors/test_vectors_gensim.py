"""On the same vectors, every query and evaluator agrees with gensim."""

import inspect
from pathlib import Path

import numpy as np
import pytest

from wordkin.vectors import KeyedVectors

gensim_models = pytest.importorskip("gensim.models")
datapath = pytest.importorskip("gensim.test.utils").datapath

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated")

VECTOR = np.linspace(-1, 2, 16, dtype=np.float32)


def both(keys, matrix):
    pair = KeyedVectors(matrix.shape[1]), gensim_models.KeyedVectors(matrix.shape[1])
    for vectors in pair:
        vectors.add_vectors(keys, matrix)
    return pair


@pytest.fixture(scope="module")
def pair():
    matrix = np.random.default_rng(0).standard_normal((5000, 16), np.float32)
    return both([*"abcdef", *(f"w{n}" for n in range(4994))], matrix)


def assert_agree(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for our_item, their_item in zip(ours, theirs, strict=True):
            assert_agree(our_item, their_item)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


QUERIES = [
    lambda wv: (wv["a"], wv[["b", "a"]], wv[3], wv[np.array([1, 2])], len(wv)),
    lambda wv: ("a" in wv, "z" in wv, 7 in wv, -1 in wv, wv.get_index("z", -1)),
    lambda wv: (wv.get_vector("a", norm=True), wv.get_normed_vectors(), wv.norms),
    lambda wv: wv.most_similar("a"),
    lambda wv: wv.most_similar(["a", "b"], "c", topn=25),
    lambda wv: wv.most_similar(negative=["a"]),
    lambda wv: wv.most_similar([("a", 2), VECTOR], [("b", 0.5), ("c", -3)]),
    lambda wv: wv.most_similar(wv[["a", "b"]]),
    lambda wv: wv.most_similar(np.array([VECTOR])),
    lambda wv: wv.most_similar(4),
    lambda wv: wv.most_similar("a", topn=None),
    lambda wv: wv.most_similar("a", topn=0),
    lambda wv: wv.most_similar("w99", restrict_vocab=4),
    lambda wv: wv.most_similar("d", clip_start=2, clip_end=40),
    lambda wv: wv.most_similar("d", topn=None, clip_start=2, clip_end=40),
    lambda wv: (wv.similar_by_word("a", 3), wv.similar_by_key("a", 3, 100)),
    lambda wv: wv.similar_by_vector(wv["a"]),
    lambda wv: wv.most_similar_cosmul(["a", "b"], ["c"]),
    lambda wv: wv.most_similar_cosmul("a", topn=None),
    lambda wv: wv.most_similar_to_given("a", [*"bcdef"]),
    lambda wv: (wv.similarity("a", "b"), wv.distance("a", "b")),
    lambda wv: wv.n_similarity(["a", "b", "z"], ["c", "d"]),
    lambda wv: (wv.distances("a"), wv.distances(VECTOR, ["b", "c"])),
    lambda wv: wv.cosine_similarities(VECTOR, wv[["a", "b"]]),
    lambda wv: (wv.rank("a", "b"), wv.rank("a", "a"), wv.closer_than("a", "c")),
    lambda wv: wv.doesnt_match([*"abcde"]),
    lambda wv: wv.get_mean_vector(["a", "z", VECTOR], [1, 2, -3]),
    lambda wv: wv.get_mean_vector(["a", "b"], pre_normalize=False, post_normalize=True),
    lambda wv: wv.get_mean_vector(["z"]),
    lambda wv: wv.vectors_for_all([*"czac"]).vectors,
]


@pytest.mark.parametrize("query", QUERIES)
def test_queries_agree(pair, query):
    assert_agree(*map(query, pair))


@pytest.mark.parametrize("norm", [True, False])
@pytest.mark.parametrize("documents", [("aabz", "bcdef"), ("a", "a"), ("z", "a")])
def test_word_movers_distance_agrees(pair, documents, norm):
    pytest.importorskip("ot")
    assert_agree(*(wv.wmdistance(*map(list, documents), norm=norm) for wv in pair))


def test_arguments_have_gensims_names_and_order():
    def names(function):
        parameters = inspect.signature(function).parameters.values()
        return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

    shared = [
        name
        for name, member in inspect.getmembers(gensim_models.KeyedVectors, inspect.isroutine)
        if hasattr(KeyedVectors, name) and not name.startswith("_")
    ]
    assert len(shared) >= 35
    for name in {*shared, "__init__"} - {"save", "word_vec"}:
        theirs = getattr(gensim_models.KeyedVectors, name)
        assert names(getattr(KeyedVectors, name)) == names(theirs), name


@pytest.fixture(scope="module")
def analogies(tmp_path_factory):
    """Every 25th English question, and vectors, with case variants, that answer some of them."""
    lines = Path(datapath("questions-words.txt")).read_text().splitlines()
    lines = [line for number, line in enumerate(lines) if line[0] == ":" or number % 25 == 0]
    path = tmp_path_factory.mktemp("analogies") / "questions.txt"
    path.write_text("\n".join(lines))
    questions = [line.split() for line in lines if line[0] != ":"]
    rng = np.random.default_rng(1)
    words = sorted({word for question in questions for word in question})
    keys = [*words[20:], *map(str, range(3000)), *(word.upper() for word in words[::5])]
    keys = list(dict.fromkeys(rng.permutation(keys).tolist()))
    table = dict(zip(keys, rng.standard_normal((len(keys), 24), np.float32), strict=True))
    for a, b, c, d in (question for question in questions if set(question) <= table.keys()):
        table[d] = (table[b] - table[a] + table[c]) / 2 + table[d] / 4
    return str(path), both(keys, np.array(list(table.values())))


@pytest.mark.parametrize(
    "options",
    [{}, {"restrict_vocab": 3300}, {"case_insensitive": False}, {"dummy4unknown": True}],
)
def test_analogies_agree(analogies, options):
    path, pair = analogies
    ours, theirs = (wv.evaluate_word_analogies(path, **options) for wv in pair)
    assert 0.05 < ours[0] < 0.95
    assert ours == theirs


def test_cosmul_analogies_agree_with_gensims_cosmul_query(analogies):
    path, (ours, theirs) = analogies
    _, sections = ours.evaluate_word_analogies(
        path, case_insensitive=False, similarity_function="most_similar_cosmul"
    )
    for outcome in ("correct", "incorrect"):
        assert len(sections[-1][outcome]) > 20
        for a, b, c, d in sections[-1][outcome]:
            answer = theirs.most_similar_cosmul([b, c], [a], topn=1)[0][0]
            assert (answer == d) == (outcome == "correct")


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
@pytest.mark.parametrize(
    "options", [{}, {"restrict_vocab": 1500}, {"case_insensitive": False}, {"dummy4unknown": True}]
)
def test_word_pairs_agree(name, options):
    real = KeyedVectors.load_word2vec_format(datapath("lee_fasttext.vec"))
    ours, theirs = (
        wv.evaluate_word_pairs(datapath(name), **options)
        for wv in both(real.index_to_key, real.vectors)
    )
    assert_agree(ours, theirs)
