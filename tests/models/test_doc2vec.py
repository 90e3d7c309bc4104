import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import FIXTURES, FOUR_MODELS, assert_same_model, name_of, small, topic_purity

import wordkin
from wordkin import (
    Doc2Vec,
    KeyedVectors,
    TaggedDocument,
    TaggedFiles,
    TaggedLineDocument,
    TaggedTable,
    Word2Vec,
    WordkinWarning,
)
from wordkin.errors import CorpusError, FormatError, SettingsError, TrainingError

BOTH = pytest.mark.parametrize("dm", [0, 1])


def train(*corpus, **settings):
    return small(*corpus, kind=Doc2Vec, **settings)


def numbered(texts, start=0):
    return [TaggedDocument(words, [n]) for n, words in enumerate(texts, start)]


def purity(vectors, among):
    """The share of documents whose nearest other one has their topic, which is its row modulo 4."""
    first, second = (each / np.linalg.norm(each, axis=1)[:, None] for each in (vectors, among))
    cosines = first @ second.T
    np.fill_diagonal(cosines, -1)
    return np.mean(cosines.argmax(axis=1) % 4 == np.arange(len(first)) % 4)


def assert_same(first, second):
    assert_same_model(first, second)
    assert first.dv.index_to_key == second.dv.index_to_key
    np.testing.assert_array_equal(first.dv.vectors, second.dv.vectors)


@pytest.fixture(scope="module")
def trained(topics):
    return train(numbered(topics), dm=0, dbow_words=1)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
@pytest.mark.parametrize(
    "options",
    [{}, {"window": 0}, {"dbow_words": 1, "dm_mean": 0}, {"replicas": 3}, {"epochs": 40}],
    ids=str,
)
def test_documents_of_a_topic_come_together(topics, model, options):
    objective = {"dm": 1 - model["sg"], "hs": model["hs"], "negative": model["negative"]}
    texts = [" and ".join(words).split() for words in topics]  # no context tells the topic
    found = train(numbered(texts), **objective, **{"window": 1, "epochs": 20} | options)
    assert found.dv.index_to_key == list(range(600))
    assert found.fixed_sample_losses[-1] < found.fixed_sample_losses[0]
    assert purity(found.dv.vectors, found.dv.vectors) > 0.9
    assert purity(found.infer_vectors(texts), found.dv.vectors) > 0.9


def test_pv_dm_has_gensims_default_rate():
    assert [Doc2Vec().alpha, Doc2Vec(dm=0).alpha, Doc2Vec(alpha=0.1).alpha] == [0.025, 0.05, 0.1]


def test_many_threads_train_every_document(topics):
    found = train(numbered(topics * 20), dm=0, workers=32)
    assert purity(found.dv.vectors[::21], found.dv.vectors[::21]) > 0.8


def test_words_that_were_not_trained_say_so(topics, trained, tmp_path):
    assert topic_purity(trained.wv) == 1
    train(numbered(topics), dm=0, epochs=1).save(tmp_path / "model")
    with pytest.raises(TrainingError, match="untrained"):
        Doc2Vec.load(tmp_path / "model").wv.most_similar("0_1")


def test_tags_are_keys_and_may_be_shared(topics):
    documents = [
        TaggedDocument(text, (np.int64(1000 * n), f"t{n % 4}")) for n, text in enumerate(topics)
    ]
    model = train(documents, dm=0)
    assert len(model.dv) == 604
    assert model.dv.most_similar("t2")[0][0] // 1000 % 4 == 2
    np.testing.assert_array_equal(model[2000], model.dv.vectors[2])
    np.testing.assert_array_equal(model[["t1", 0]], model.docvecs[["t1", 0]])


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([["a", "b"]], "document 1 .* has no tags"),
        ([TaggedDocument(["a"], [0]), TaggedDocument(["a"], "oak")], r"document 2: .*\['oak'\]"),
        ([TaggedDocument(["a"], 3)], r"must be a list, as in \[3\]"),
        ([TaggedDocument(["a"], [])], "no tag"),
        ([TaggedDocument(["a"], [1.5])], "a tag must be a string or an integer"),
        ([TaggedDocument(["a"], [["x"]])], "a tag must be a string or an integer"),
        ([TaggedDocument("raw text", [0])], "tokenizer"),
        ("corpus.txt", "corpus_file="),
    ],
)
def test_bad_documents_are_refused(documents, message):
    with pytest.raises(CorpusError, match=message):
        train(documents)


@pytest.mark.parametrize(
    "option", [{"dm_concat": 1}, {"device": "cuda"}, {"ray": "local"}], ids=str
)
def test_what_is_not_offered_is_refused_by_name(option):
    with pytest.raises(SettingsError, match=f"(?i){next(iter(option))}"):
        Doc2Vec(**option)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_blank_line_shifts_no_tag(topics, tmp_path, end):
    texts = [*topics[:5], [], *topics[5:50]]
    path = tmp_path / "lines.txt"
    path.write_bytes(("\ufeff" + end.join(map(" ".join, texts))).encode())
    with pytest.warns(WordkinWarning, match="1 of 51 tags, such as 5, have no word"):
        expected, *others = (
            train(numbered(texts)),
            train(corpus_file=path),
            train(TaggedLineDocument(path)),
            train(list(TaggedLineDocument(path))),
            train(iter(numbered(texts))),
        )
    assert not expected.dv[5].any()
    for other in others:
        assert_same(expected, other)


def test_a_table_and_files_give_tags(topics, tmp_path):
    texts = [" ".join(words) for words in topics[:20]]
    (table := tmp_path / "papers.csv").write_text(
        "ID;Text;Field\n" + "".join(f"{n:03};{text};f{n % 4}\n" for n, text in enumerate(texts))
    )
    assert_same(train(TaggedTable(table, "text")), train(numbered(topics[:20])))
    named = train(TaggedTable(table, "text", ["id", "field"]))
    assert named.dv.index_to_key[:3] == ["000", "f0", "001"]
    table.write_text("id,text\n1,a b\n,c d\n")
    with pytest.raises(CorpusError, match=r"papers\.csv.*no tag in 'id'"):
        train(TaggedTable(table, "text", "id"))

    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_text("The oak.\nThe elm.")
    (folder / "b.txt").write_text("An oak!")
    model = train(TaggedFiles(folder), tokenizer="words")
    assert [tag[-5:] for tag in model.dv.index_to_key] == ["a.txt", "b.txt"]
    assert model.dv.expandos["word_count"].tolist() == [4, 2]


@BOTH
def test_no_text_is_cut_short(topics, dm):
    long = ["0_1", "0_2"] * 20_000
    ends = topics[1], topics[1][::-1]
    model, other = (train(numbered([*topics, long + end]), dm=dm, epochs=1) for end in ends)
    assert model.dv.get_vecattr(600, "word_count") == 40_012
    assert (model.dv[600] != other.dv[600]).any()
    vector = model.infer_vector(long + topics[1] * 2000)
    assert model.dv.cosine_similarities(vector, model.infer_vectors([long]))[0] < 0.9


@BOTH
def test_new_documents_keep_the_old_ones_rows(topics, dm):
    model = train(numbered(topics[:400]), dm=dm, window=0)
    before, more = model.dv.vectors.copy(), numbered([[*t, "new"] for t in topics[400:]], 400)
    model.build_vocab(more, update=True)
    model.train(more, total_examples=200, epochs=10)
    assert "new" in model.wv.key_to_index
    np.testing.assert_array_equal(model.dv.vectors[:400], before)
    assert purity(model.dv.vectors[400:], before) > 0.9


def test_a_second_file_does_not_take_the_first_ones_numbers(topics_file):
    model = train(corpus_file=topics_file, epochs=1)
    with pytest.raises(SettingsError, match="start=600"):
        model.fit(topics_file, update=True)
    assert len(model.fit(TaggedLineDocument(topics_file, 600), update=True).dv) == 1200
    with pytest.raises(CorpusError, match="another type"):
        model.fit([TaggedDocument(["0_1"], ["7"])], update=True)


def test_locked_tags_stay(topics):
    model = train(dm=0)
    model.build_vocab(documents := numbered(topics))
    model.dv.vectors_lockf, before = np.arange(600, dtype=np.float32) % 2, model.dv.vectors.copy()
    model.train(documents, total_examples=model.corpus_count, epochs=1)
    assert (model.dv.vectors != before).any(axis=1).tolist() == [False, True] * 300


@BOTH
def test_inference_repeats_and_changes_nothing(topics, tmp_path, dm):
    model = train(numbered(topics), dm=dm, sample=0.01)
    before, together = copy.deepcopy(model), model.infer_vectors(topics * 4)
    model.workers = 7
    np.testing.assert_array_equal(model.infer_vectors(numbered(topics * 4)), together)
    np.testing.assert_array_equal(model.infer_vector([*topics[9], "unknown"]), together[9])
    assert_same(model, before)
    model.save(tmp_path / "model")
    code = "import sys, wordkin; model = wordkin.Doc2Vec.load(sys.argv[1], 'r')\n"
    code += "print(model.infer_vector(sys.argv[2]).tolist())"
    command = [sys.executable, "-c", code, tmp_path / "model", " ".join(topics[9])]
    assert subprocess.check_output(command, text=True).strip() == str(together[9].tolist())


def test_inference_with_nothing_to_go_on(topics, trained):
    with pytest.warns(WordkinWarning, match="2 of 3 texts have no known word"):
        found = trained.infer_vectors([[], topics[0], ["unknown"]])
    assert found.any(axis=1).tolist() == [False, True, False]
    assert trained.infer_vectors([]).shape == (0, 16)
    (blank := train()).build_vocab(numbered(topics))
    with pytest.raises(TrainingError, match="not trained"):
        blank.infer_vector(topics[0])


def test_similarity_of_unseen_documents(topics, trained):
    same, other = (trained.similarity_unseen_docs(topics[0], topics[n]) for n in (4, 1))
    assert same > other + 0.3


def test_files_and_pickles_hold_the_whole_model(topics, trained, tmp_path):
    trained.save(tmp_path / "model")
    copies = [Word2Vec.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained))]
    copies += [copy.deepcopy(trained), Doc2Vec.load(tmp_path / "model", mmap="r")]
    for each in copies:
        assert_same(each, trained)
        each.train(numbered(topics), epochs=1)
        assert_same(each, copies[0])
    small(topics, epochs=1).save(tmp_path / "words")
    with pytest.raises(FormatError, match="holds no documents"):
        Doc2Vec.load(tmp_path / "words")


def test_the_fixture_of_format_version_2_opens():
    model = Doc2Vec.load(FIXTURES / "version-2" / "documents.wordkin")
    assert model.dv.index_to_key == [*range(300), "a", "b"]
    assert model.dv.cosine_similarities(model.infer_vector("b1 b2 b3"), model[["a", "b"]]).argmax()


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_format_has_words_and_prefixed_tags(trained, tmp_path, binary):
    trained.save_word2vec_format(tmp_path / "both", doctag_vec=True, binary=binary)
    found = KeyedVectors.load_word2vec_format(tmp_path / "both", binary=binary)
    assert found.index_to_key == [*trained.wv.index_to_key, *(f"*dt_{n}" for n in range(600))]
    np.testing.assert_array_equal(found["*dt_7"], trained.dv[7])


@pytest.mark.parametrize("options", [{"dm": 0}, {"replicas": 2}], ids=str)
def test_a_resumed_run_is_exact(topics, tmp_path, until_epoch_2, options):
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with until_epoch_2:
        train(numbered(topics), **options, **saving)
    with pytest.raises(wordkin.WordkinError, match=r"corpus|another"):
        train(numbered(topics)[::-1], resume=True, **options, **saving)
    resumed = train(numbered(topics), resume=True, **options, **saving)
    assert_same(resumed, train(numbered(topics), **options))


def test_reset_from_takes_words_and_tags(topics, trained):
    (model := train(dm=0, dbow_words=1)).reset_from(trained)
    model.train(numbered(topics), total_examples=model.corpus_count, epochs=model.epochs)
    assert_same(model, trained)


@BOTH
def test_gensim_takes_and_gives_a_model(topics, dm):
    gensim = pytest.importorskip("gensim.models.doc2vec")
    documents = [gensim.TaggedDocument(words, [n, f"t{n % 4}"]) for n, words in enumerate(topics)]
    theirs = gensim.Doc2Vec(documents, dm=dm, vector_size=16, sample=0, workers=1, window=1)
    ours = wordkin.from_gensim(theirs)
    back = wordkin.to_gensim(ours)
    assert type(back) is gensim.Doc2Vec
    assert (ours.dm, back.dm) == (dm, dm)
    for tag in 7, "t2":
        np.testing.assert_array_equal(ours.dv[tag], theirs.dv[tag])
        np.testing.assert_array_equal(back.dv[tag], theirs.dv[tag])
    np.testing.assert_array_equal(back.syn1neg, theirs.syn1neg)
    assert back.infer_vector(topics[0]).shape == (16,)
    back.train(documents, total_examples=600, epochs=1)
    ours.train(documents, epochs=1)
    assert ours.dv.index_to_key == back.dv.index_to_key
