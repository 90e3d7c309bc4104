"""The ways in which other packages use gensim."""

import copy
import importlib.util
import subprocess
import sys

import networkx
import numpy as np
import pytest
from helpers import ONE_CORE, assert_same_model, small, topic_purity

import wordkin
from wordkin import CallbackAny2Vec, KeyedVectors, Word2Vec
from wordkin.errors import TrainingError

PATCHED = """
import sys, gensim, networkx, numpy, wordkin
from node2vec import Node2Vec, edges  # before the patch, and karateclub after it

fitted = []
learn = wordkin.Word2Vec.learn_vectors
wordkin.Word2Vec.learn_vectors = lambda *a, **k: (fitted.append(type(a[0])), learn(*a, **k))[1]
wordkin.patch_gensim()
wordkin.patch_gensim()
import karateclub
from gensim.models import doc2vec, fasttext, keyedvectors, phrases, word2vec

modules = dict(Word2Vec=word2vec, Doc2Vec=doc2vec, FastText=fasttext, KeyedVectors=keyedvectors)
for name, module in (modules | dict(Phrases=phrases)).items():
    assert getattr(module, name) is getattr(gensim.models, name) is getattr(wordkin, name), name
assert word2vec.LineSentence is wordkin.LineSentence

graph = networkx.ring_of_cliques(4, 8)
walker = Node2Vec(graph, dimensions=16, walk_length=20, num_walks=30, quiet=True, seed=1)
model = walker.fit(window=5, min_count=1, batch_words=4)
assert all(int(model.wv.most_similar(str(node))[0][0]) // 8 == node // 8 for node in graph)
pairs = edges.HadamardEmbedder(model.wv, quiet=True).as_keyed_vectors()
assert type(pairs) is wordkin.KeyedVectors
numpy.testing.assert_allclose(pairs[str(("1", "2"))], model.wv["1"] * model.wv["2"])

(walk := karateclub.DeepWalk(dimensions=16, workers=1)).fit(graph)
(whole := karateclub.Graph2Vec(dimensions=16, workers=1, min_count=1)).fit([graph, graph])
assert (walk.get_embedding().shape, whole.get_embedding().shape) == ((32, 16), (2, 16))
assert fitted == [wordkin.Word2Vec, wordkin.Word2Vec, wordkin.Doc2Vec]

theirs = wordkin.to_gensim(model)
assert [type(each).__module__[:6] for each in (theirs, theirs.wv)] == ["gensim", "gensim"]
theirs.save(sys.argv[1])
back = wordkin.from_gensim(gensim.utils.SaveLoad.load(sys.argv[1]))
numpy.testing.assert_array_equal(back.wv.vectors, model.wv.vectors)
"""


def test_patched_gensim_serves_node2vec_and_karateclub_and_still_converts(tmp_path):
    for package in ("node2vec", "karateclub"):
        if not importlib.util.find_spec(package):
            pytest.skip(f"{package} is not installed")
    command = [sys.executable, "-c", PATCHED, tmp_path / "gensim.model"]
    ended = subprocess.run(command, capture_output=True, text=True, **ONE_CORE)
    assert ended.returncode == 0, ended.stderr


def test_pecanpy_no_seed_no_min_count_and_a_list_of_keys(topics):
    first, second = (small(topics, min_count=0, seed=None, sg=1, epochs=1) for _ in range(2))
    assert first.wv[["0_0", "0_1"]].shape == (2, 16)
    assert not np.array_equal(first.wv.vectors, second.wv.vectors)
    assert_same_model(first, small(topics, min_count=0, seed=first.seed, sg=1, epochs=1))


class Document:
    """Its own iterator, which rewinds when it runs out."""

    def __init__(self, words):
        self.words, self.at = words, 0

    def __iter__(self):
        return self

    def __next__(self):
        self.at = (self.at + 1) % (len(self.words) + 1)
        if not self.at:
            raise StopIteration
        return self.words[self.at - 1]


def test_spec2vec_saves_and_copies_inside_a_callback(topics, tmp_path):
    losses, copies = [], []

    class Saver(CallbackAny2Vec):
        def on_epoch_end(self, model):
            losses.append(model.get_latest_training_loss())
            copies.append(copy.deepcopy(model))
            model.save(str(tmp_path / f"epoch{len(losses)}.model"))

    settings = {"window": 500, "min_alpha": 0, "compute_loss": True, "vector_size": 15}
    model = small([Document(words) for words in topics], **settings, callbacks=[Saver()])
    assert_same_model(model, small(Document(topics), **settings))
    assert losses == sorted(set(losses))
    assert_same_model(Word2Vec.load(tmp_path / "epoch2.model"), copies[1])
    assert not np.array_equal(copies[1].wv.vectors, model.wv.vectors)


def test_karateclub_trains_both_objectives_at_once(topics):
    model = small(topics, hs=1)
    assert model.syn1.any()
    assert model.syn1neg.any()
    assert topic_purity(model.wv) == 1


def test_nlpaug_and_wefe_take_rows_by_number_and_edit_them(topics, tmp_path):
    small(topics).wv.save_word2vec_format(tmp_path / "glove.txt", write_header=False)
    vectors = KeyedVectors.load_word2vec_format(
        tmp_path / "glove.txt", binary=False, limit=9, no_header=True
    )
    first, last = vectors.index_to_key[0], vectors.index_to_key[8]
    vectors.most_similar(first)
    vectors.vectors = vectors.vectors * 3
    vectors.vectors[8] = 0.1 * vectors[0]
    assert vectors.most_similar(first)[0] == (last, pytest.approx(1))


def test_fastnode2vec_gets_an_error_and_not_wrong_vectors():
    class Walker(Word2Vec):
        def _do_train_job(self, sentences, alpha, inits): ...

    with pytest.raises(TrainingError, match="_do_train_job"):
        Walker([["a", "b"]], min_count=1)


@pytest.mark.filterwarnings("ignore:The hashes produced")
def test_karateclubs_graph2vec_has_no_window_and_digits_for_tags():
    graphs = [[networkx.cycle_graph, networkx.star_graph][n % 2](9 + n) for n in range(40)]
    features = [networkx.weisfeiler_lehman_subgraph_hashes(graph) for graph in graphs]
    documents = [
        wordkin.TaggedDocument(words=[word for own in each.values() for word in own], tags=[str(n)])
        for n, each in enumerate(features)
    ]
    model = small(documents, kind=wordkin.Doc2Vec, window=0, dm=0, alpha=0.025, seed=42)
    assert np.array([model.docvecs[str(n)] for n in range(40)]).shape == (40, 16)
    assert all(int(model.dv.most_similar(str(n))[0][0]) % 2 == n % 2 for n in range(40))


@pytest.mark.parametrize("objective", [{"hs": 0, "negative": 5}, {"hs": 1, "negative": 0}], ids=str)
def test_top2vec_compares_words_with_documents_by_their_rows(topics, objective):
    documents = [wordkin.TaggedDocument(words, [n]) for n, words in enumerate(topics)]
    model = small(
        kind=wordkin.Doc2Vec, documents=documents, window=15, dm=0, dbow_words=1, **objective
    )
    words, topic_of = (
        model.wv.get_normed_vectors(),
        [int(word[0]) for word in model.wv.key_to_index],
    )
    nearest = (model.dv.get_normed_vectors() @ words.T).argmax(axis=1)
    assert [topic_of[row] for row in nearest] == [n % 4 for n in range(600)]
    new = model.infer_vector(doc_words=topics[2], alpha=0.025, min_alpha=0.01, epochs=100)
    assert topic_of[(words @ new).argmax()] == 2
