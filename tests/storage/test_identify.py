"""A file is known by its content. None of these has a name that would tell."""

from typing import get_args

import pytest

from wordkin import Doc2Vec, FastText, Phrases, Word2Vec, save_facebook_model
from wordkin.errors import FormatError
from wordkin.formats.identify import identify
from wordkin.formats.kinds import KINDS, Kind, kind_of_format
from wordkin.formats.names import Format
from wordkin.models.doc2vec import TaggedDocument

TEXTS = [["oak", "elm", "fir"], ["fir", "oak", "yew"]]


def built(model_type, corpus=TEXTS, **settings):
    model = model_type(vector_size=8, min_count=1, **settings)
    model.build_vocab(corpus)
    return model


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda path: built(Word2Vec).save(path), ("native", "model", False)),
        (lambda path: built(Word2Vec).wv.save(path), ("native", "vectors", False)),
        (lambda path: built(FastText, bucket=9).save(path), ("native", "model", True)),
        (lambda path: built(FastText, max_n=0).save(path), ("native", "model", False)),
        (lambda path: Phrases(TEXTS).save(path), ("native", "phrases", False)),
        (
            lambda path: save_facebook_model(built(FastText, bucket=9), path),
            ("fasttext", "model", True),
        ),
        (lambda path: built(Word2Vec).wv.save_word2vec_format(path), ("other", None, False)),
        (lambda path: path.write_bytes(b""), ("other", None, False)),
    ],
)
def test_format_kind_and_subwords(tmp_path, write, expected):
    write(tmp_path / "file")
    identity = identify(tmp_path / "file")
    assert (identity.format, identity.kind, identity.has_subwords) == expected


def test_a_packed_model_of_documents_alone(tmp_path):
    built(Doc2Vec, [TaggedDocument(TEXTS[0], ["a"])], dm=0).save(tmp_path / "file.gz")
    identity = identify(tmp_path / "file.gz")
    assert (identity.has_documents, identity.has_trained_words) == (True, False)


def test_a_cut_header_is_named_as_damage(tmp_path):
    path = tmp_path / "file"
    built(Word2Vec).save(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(FormatError, match="damaged"):
        identify(path)


def test_the_table_has_every_kind_and_every_format():
    assert set(KINDS) == set(get_args(Kind))
    assert [name for name in get_args(Format) if kind_of_format(name) == "model"] == ["native"]
