"""gensim's own files and pickles, in a process that has called `patch_gensim`."""

import subprocess
import sys

import pytest
from helpers import ONE_CORE

SCRIPT = """
import copy, io, pickle, re, gensim, numpy, wordkin
from gensim import models

texts = [["new", "york", f"w{n % 7}"] for n in range(70)]
small = dict(vector_size=16, min_count=1, workers=1, epochs=1)
documents = [models.doc2vec.TaggedDocument(text, [f"d{n}"]) for n, text in enumerate(texts)]
words, phrases = models.Word2Vec(texts, **small), models.Phrases(texts, threshold=0.01)
originals = [words, words.wv, models.FastText(texts, bucket=99, **small)]
originals += [models.Doc2Vec(documents, **small), phrases, phrases.freeze()]
pickles = [pickle.dumps(each) for each in originals]
for number, each in enumerate(originals):
    each.save(f"{number}.model", sep_limit=1)


def answer(model):
    if hasattr(model, "delimiter"):
        return list(model[["new", "york", "oak"]])
    return getattr(model, "wv", model)["york"].round(5).tolist()


class Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        return super().find_class(module, name)


wordkin.patch_gensim()
loaders = pickle.loads, pickle._loads, lambda data: Unpickler(io.BytesIO(data)).load()
for number, (original, data) in enumerate(zip(originals, pickles)):
    copies = [load(data) for load in loaders]
    copies += [pickle.loads(dump(original)) for dump in (pickle.dumps, pickle._dumps)]
    for each in *copies, copy.deepcopy(original):
        assert type(each) is type(original), (type(each), type(original))
        assert answer(each) == answer(wordkin.from_gensim(each)) == answer(original)
    assert b"wordkin" not in pickle.dumps(original)

    path, stand_in = f"{number}.model", getattr(wordkin, type(original).__name__)
    try:
        stand_in.load(path)
    except wordkin.errors.FormatError as error:
        advised = eval(re.search(r"open it with (.*)\\.$", str(error))[1])
    assert type(advised).__module__.startswith("wordkin")
    assert answer(advised) == answer(original)
    del advised

assert models.word2vec.Word2Vec is getattr(gensim.models, "Word2Vec") is wordkin.Word2Vec
ours = wordkin.from_gensim(words)
assert type(pickle.loads(pickle.dumps(ours))) is wordkin.Word2Vec
"""


def test_gensims_pickles_stay_gensims_and_the_advice_opens_its_files(tmp_path):
    pytest.importorskip("gensim")
    command = [sys.executable, "-c", SCRIPT]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **ONE_CORE)
    assert ended.returncode == 0, ended.stderr
