"""The setting `precision` reaches every word model, is saved, and has a default in old files."""

import pickle
import shutil

import joblib
import pytest
from fixtures.make import RUN, SENTENCES
from helpers import FIXTURES, small
from sklearn.base import clone
from typer.testing import CliRunner

from wordkin import Doc2Vec, FastText, Word2Vec
from wordkin.cli.app import app
from wordkin.errors import SettingsError
from wordkin.sklearn import Word2VecVectorizer

RELEASE = FIXTURES / "version-2"


@pytest.mark.parametrize("kind", [Word2Vec, FastText, Doc2Vec])
def test_every_word_model_takes_it_and_saves_it(kind, tmp_path):
    assert kind().precision == "auto"
    model = kind(precision="float32")
    model.save(tmp_path / "model")
    assert kind.load(tmp_path / "model").settings.precision == "float32"
    assert pickle.loads(pickle.dumps(model)).settings.precision == "float32"


def test_another_value_is_refused():
    with pytest.raises(SettingsError, match="precision must be 'auto' or 'float32', not 'int8'"):
        Word2Vec(precision="int8")


def test_the_vectorizer_passes_it_on(topics):
    vectorizer = Word2VecVectorizer(vector_size=16, min_count=1, precision="float32")
    assert clone(vectorizer).fit(topics).model_.precision == "float32"


def test_the_flag_is_kept_by_a_continued_model(topics_file, monkeypatch):
    monkeypatch.chdir(topics_file.parent)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for arguments in (
        "-o first --dim 16 --min-count 1 --precision float32",
        "-o second --continue first",
    ):
        result = CliRunner().invoke(app, f"train {topics_file.name} --workers 1 {arguments}")
        assert result.exit_code == 0, result.output
    assert Word2Vec.load("second").precision == "float32"


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_files_and_pickles_without_it_get_the_default():
    assert Word2Vec.load(RELEASE / "text-model.wordkin").precision == "auto"
    assert pickle.loads((RELEASE / "objects.pickle").read_bytes())["model"].precision == "auto"
    assert clone(joblib.load(RELEASE / "sklearn.joblib")["pipeline"][0]).precision == "auto"


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_checkpoint_without_it_resumes_in_the_one_asked_for(precision, tmp_path):
    checkpoint = shutil.copy(RELEASE / "checkpoint.wordkin", tmp_path)
    model = Word2Vec(SENTENCES, **RUN, precision=precision, checkpoint=checkpoint, resume=True)
    assert (model.precision, len(model.loss_history)) == (precision, RUN["epochs"])


def test_a_checkpoint_is_not_resumed_in_another_precision(topics, tmp_path):
    small(topics, epochs=1, checkpoint=tmp_path / "run", precision="float32")
    with pytest.raises(SettingsError, match="precision='float32', not 'auto'"):
        small(topics, epochs=1, checkpoint=tmp_path / "run", resume=True)
