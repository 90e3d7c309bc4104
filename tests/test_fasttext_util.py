"""`wordkin.fasttext.util`, and the calls that fastText's example scripts make."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import wordkin.fasttext.util
from wordkin import fasttext
from wordkin.errors import SettingsError, WordkinWarning
from wordkin.fasttext import util


@pytest.fixture
def words(topics_file):
    settings = {"dim": 16, "minn": 3, "maxn": 3, "bucket": 300, "thread": 1, "verbose": 0}
    return fasttext.train_unsupervised(input=str(topics_file), model="skipgram", **settings)


def test_it_is_imported_as_fasttexts_is():
    assert fasttext.util is wordkin.fasttext.util is util


def test_scores_of_predictions():
    assert util.test([["a", "b"], ["c", "d"]], [["a"], ["c", "d", "e", "f"]], k=2) == (0.75, 0.6)


def test_the_nearest_neighbour_is_none_of_the_banned(words):
    vectors = np.array([words.get_word_vector(word) for word in words.get_words()], float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query, cosines = vectors[3].astype(np.float32), np.zeros(len(vectors))
    ranked = np.argsort(-(vectors @ query)).tolist()
    assert util.find_nearest_neighbor(query, vectors, ranked[:3], cossims=cosines) == ranked[3]
    np.testing.assert_allclose(cosines, vectors @ query)
    assert util.find_nearest_neighbor(query, vectors, set()) == 3
    with pytest.raises(SettingsError, match="ban_set"):
        util.find_nearest_neighbor(query, vectors, ranked)


def test_an_unseen_words_vector_is_the_mean_of_its_input_rows(words):
    _, rows = words.get_subwords("Zq2_1")
    mean = words.get_input_matrix()[rows].mean(axis=0)
    np.testing.assert_allclose(mean, words.get_word_vector("Zq2_1"), atol=1e-6)


def test_a_reduced_model_of_words_keeps_its_topics(words, tmp_path):
    counts = words.get_words(include_freq=True)[1]
    assert util.reduce_model(words, 5) is words
    words.save_model(tmp_path / "small.bin")
    for model in words, fasttext.load_model(tmp_path / "small.bin"):
        assert (model.get_dimension(), model.get_output_matrix().shape) == (5, (40, 5))
        assert {word[0] for _, word in model.get_nearest_neighbors("2_1", 5)} == {"2"}
        np.testing.assert_allclose(model["2_1x"], words["2_1x"], atol=1e-6)
        assert model.get_words(include_freq=True)[1].tolist() == counts.tolist()
    with pytest.raises(SettingsError, match="target_dim"):
        util.reduce_model(words, 6)
    with pytest.raises(SettingsError, match=r"wordkin\.compress"):
        words.quantize()


def test_a_reduced_classifier_keeps_its_labels(labelled_file):
    model = fasttext.train_supervised(
        labelled_file, 1.0, dim=16, wordNgrams=2, bucket=99, verbose=0
    )
    util.reduce_model(model, 4)
    assert (model.get_dimension(), model.test(labelled_file)[1] > 0.95) == (4, True)
    before = model.predict("oak1 oak2")[1]
    wider = [
        np.pad(each, [(0, 0), (0, 2)])
        for each in (model.get_input_matrix(), model.get_output_matrix())
    ]
    model.set_matrices(*wider)
    assert (model.get_dimension(), model.predict("oak1 oak2")[1]) == (6, pytest.approx(before))


class StandInHub(BaseHTTPRequestHandler):
    """It has one language's model."""

    content = b"the vectors"

    def do_HEAD(self):
        is_found = self.path == "/facebook/fasttext-eo-vectors/resolve/main/model.bin"
        self.send_response(200 if is_found else 404)
        if is_found:
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", hashlib.sha256(self.content).hexdigest())
        else:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *_):
        pass


DOWNLOADS = """
from wordkin.fasttext import util
print(util.download_model("eo", if_exists="overwrite"))
util.download_model("zz")
"""


def test_a_model_is_downloaded(tmp_path):
    """In a process of its own, since the Hub's client reads its address once, on import."""
    (tmp_path / "cc.eo.300.bin").write_bytes(b"old")
    with ThreadingHTTPServer(("127.0.0.1", 0), StandInHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {name: value for name, value in os.environ.items() if "HF_" not in name}
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        settings |= {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        settings |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", DOWNLOADS]
        done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
        server.shutdown()
    assert done.stdout.split() == ["cc.eo.300.bin"], done.stderr
    assert (tmp_path / "cc.eo.300.bin").read_bytes() == StandInHub.content
    assert "no vectors for 'zz'" in done.stderr


def test_a_file_that_is_there_is_not_fetched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)  # so nothing can be
    (tmp_path / "cc.eo.300.bin").write_bytes(b"mine")
    assert util.download_model("eo", if_exists="ignore") == "cc.eo.300.bin"
    with pytest.warns(WordkinWarning, match="exists"):
        assert util.download_model("eo") is None
    with pytest.raises(SettingsError, match="lang_id"):
        util.download_model("English")
    assert (tmp_path / "cc.eo.300.bin").read_bytes() == b"mine"
