import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import small
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from wordkin import Word2Vec
from wordkin.errors import CorpusError, WordkinWarning
from wordkin.sklearn import Word2VecVectorizer

TEXTS = ["The OAK, the Elm.", "Oak and ash!"] * 5


def vectorizer(**settings):
    return Word2VecVectorizer(**{"vector_size": 16, "min_count": 1, "sample": 0} | settings)


class OnSpeltNumbers(Word2VecVectorizer):
    """scikit-learn's checks feed matrices of numbers alone. This spells each row as a text."""

    @staticmethod
    def spelt(matrix):
        return [" ".join(f"n{round(x)} m{round(2 * x)}" for x in row) for row in np.asarray(matrix)]

    def fit(self, X, y=None):
        return super().fit(self.spelt(X), y)

    def transform(self, X):
        return super().transform(self.spelt(X))

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


# `check_estimator` runs next to nothing on an estimator of strings, so the checks are named here.
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_transformers_unfitted",
        "check_get_feature_names_out_error",
    ],
)
def test_estimator_checks_of_the_interface(check):
    getattr(estimator_checks, check)("Word2VecVectorizer", vectorizer())


@pytest.mark.filterwarnings("ignore::wordkin.errors.WordkinWarning")  # the corpora are tiny
@pytest.mark.parametrize(
    "check",
    [
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_dict_unchanged",
        "check_fit_score_takes_y",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_methods_subset_invariance",
        "check_methods_sample_order_invariance",
    ],
)
def test_estimator_checks_that_fit(check):
    estimator = OnSpeltNumbers(vector_size=16, min_count=1, sample=0)
    getattr(estimator_checks, check)("Word2VecVectorizer", estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator_passes():
    results = estimator_checks.check_estimator(Word2VecVectorizer())
    assert {result["status"] for result in results} == {"passed"}


def test_a_grid_search_finds_the_setting_that_works(topics):
    texts, labels = [" ".join(words) for words in topics], [words[0][0] for words in topics]
    steps = [("words", vectorizer(tokenizer="whitespace")), ("scale", StandardScaler())]
    pipeline = Pipeline([*steps, ("classify", LogisticRegression())])
    search = GridSearchCV(pipeline, {"words__max_final_vocab": [12, None]}, cv=2)
    with pytest.warns(WordkinWarning, match="no known word"):
        search.fit(texts, labels)
    assert (search.best_params_, search.best_score_) == ({"words__max_final_vocab": None}, 1)
    assert pickle.loads(pickle.dumps(search)).predict(["2_1 2_5 2_7"]).tolist() == ["2"]


def test_a_row_is_the_mean_of_a_texts_known_words():
    fitted = vectorizer(stopwords=["the"])
    with pytest.raises(NotFittedError):
        fitted.transform(TEXTS)
    assert fitted.fit_transform(iter(TEXTS)).shape == (10, 16)
    expected = fitted.model_.wv[["oak", "elm"]].mean(axis=0)
    rows = fitted.transform(["THE oak; Elm? birch", ["oak", "elm"]])
    np.testing.assert_allclose(rows, [expected, expected])


def test_a_column_of_a_frame_gives_named_columns():
    frame = pd.DataFrame({"text": TEXTS}, index=range(5, 15))
    columns = make_column_transformer((vectorizer(), "text"), verbose_feature_names_out=False)
    result = columns.set_output(transform="pandas").fit_transform(frame)
    assert result.index.equals(frame.index)
    assert list(result) == [f"word2vec{n}" for n in range(16)]


def test_pretrained_vectors_are_used_as_they_are(tmp_path):
    model = small(TEXTS, tokenizer="words")
    model.save(tmp_path / "model")
    model.wv.save_word2vec_format(tmp_path / "vectors.bin", binary=True)
    sources = (model, None), (tmp_path / "model", None), (tmp_path / "vectors.bin", "words")
    for source, tokenizer in sources:
        fitted = clone(Word2VecVectorizer(pretrained=source, tokenizer=tokenizer)).fit(TEXTS)
        restored = pickle.loads(pickle.dumps(fitted))
        np.testing.assert_array_equal(restored.transform(TEXTS), model.embed(TEXTS))
    vectors_alone = Word2VecVectorizer(pretrained=tmp_path / "vectors.bin")
    np.testing.assert_array_equal(vectors_alone.fit_transform(TEXTS), model.embed(TEXTS))
    with pytest.warns(WordkinWarning, match="only 50% of the texts' tokens.*tokenizer="):
        vectors_alone.fit(["Oak yew"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("oak elm", "a list or a column"),
        (pd.DataFrame({"text": TEXTS}), "not a table"),
        (np.array(TEXTS)[:, None], "not a table"),
        (pd.Series([*TEXTS, None]), "missing, the first in the row with the index 10"),
        ([*TEXTS, ["oak"]], "use one kind"),
    ],
)
def test_mistakes_are_named(texts, message):
    with pytest.raises(CorpusError, match=message):
        vectorizer().fit(texts)


def test_left_out_settings_are_chosen_as_word2vec_chooses_them(topics):
    settings = {"vector_size": 16, "min_count": 1, "workers": 1}
    chosen = Word2VecVectorizer(**settings).fit(topics[:100]).model_
    assert chosen.settings == Word2Vec(topics[:100], **settings).settings
    assert chosen.epochs > 5
    given = Word2VecVectorizer(**settings, epochs=5, sample=0).fit(topics[:100]).model_
    assert (given.epochs, given.sample) == (5, 0)
