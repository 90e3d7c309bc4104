"""A classifier holds neither its texts nor their features in memory."""

import io
import random
import runpy
import shutil
from collections import Counter

import numpy as np
import pytest
from helpers import FIXTURES
from peaks import measured_peak

from wordkin import TextClassifier
from wordkin.corpus import encoded
from wordkin.errors import CorpusError, DecodingError
from wordkin.models.classifier import encoding, predictor, reading, rehearsal
from wordkin.models.classifier.model import LabelModel
from wordkin.sources.marked import read_marked
from wordkin.sources.tables.labelled import read_labelled
from wordkin.storage import spool


def planted(count, labels="abc", words=8):
    draw = random.Random(count)
    y = draw.choices(labels, k=count)
    common = [" ".join(f"c{draw.randrange(30)}" for _ in range(words)) for _ in y]
    return [f"{label}{draw.randrange(5)} {text}" for label, text in zip(y, common, strict=True)], y


def marked(texts, labels):
    return "".join(f"__label__{y} {text}\n" for text, y in zip(texts, labels, strict=True))


@pytest.fixture
def all_on_disk(monkeypatch):
    def shrink():
        monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 64)
        monkeypatch.setattr(encoded, "IN_MEMORY_BYTES", 64)

    return shrink


@pytest.mark.parametrize("given", [{}, {"loss": "hs", "min_n": 2, "max_n": 3}], ids=str)
def test_lists_files_tables_and_pipes_give_one_classifier(
    given, tmp_path, monkeypatch, all_on_disk
):
    def fitted(*data):
        classifier = TextClassifier(verbose=0, epochs=3, **given).fit(*data)
        return classifier.predict_proba(texts[:50]).tolist(), classifier.holdout_

    texts, labels = planted(5000)  # of several batches
    expected = fitted(texts, labels)
    assert expected[1].precision > 0.9

    all_on_disk()
    (tmp_path / "lines").write_text(marked(texts, labels))
    rows = "".join(f"{text},{label}\n" for text, label in zip(texts, labels, strict=True))
    (tmp_path / "table.csv").write_text("text,label\n" + rows)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(marked(texts, labels).encode())))
    assert fitted(tmp_path / "lines") == expected
    assert fitted("-") == expected
    assert fitted(read_labelled(tmp_path / "table.csv", "text", "label").data) == expected


def test_a_further_text_takes_a_few_bytes_of_memory(tmp_path, all_on_disk, monkeypatch):
    def peak(copies):
        (tmp_path / "lines").write_text(lines * copies)
        with measured_peak() as measured:
            TextClassifier(verbose=0, epochs=1, bucket=1000).fit(tmp_path / "lines")
        return measured.bytes

    all_on_disk()
    monkeypatch.setattr(predictor, "MEMO_BYTES", 10_000)  # for each thread, however many texts
    lines = marked(*planted(10_000, words=40))
    TextClassifier(verbose=0).fit(*planted(100))  # loads the kernels
    # A text's own characters are 150 bytes, and the ids of its features 330.
    assert (peak(copies=4) - peak(copies=1)) / 30_000 < 60


def test_a_file_is_read_in_the_encoding_that_its_error_asks_for(tmp_path):
    path = tmp_path / "lines"
    path.write_text(marked(*planted(300, labels="甲乙")), "gbk")
    with pytest.raises(DecodingError, match="encoding="):
        TextClassifier(verbose=0).fit(path)
    fitted = TextClassifier(verbose=0).fit(path, encoding="gbk").partial_fit(path, encoding="gbk")
    assert fitted.predict(["甲1 c2", "乙1 c2"]).tolist() == ["甲", "乙"]


def test_a_part_of_a_part_has_the_right_texts(tmp_path):
    texts, labels = planted(5000)
    (tmp_path / "lines").write_text(marked(texts, labels))
    even = read_marked(tmp_path / "lines").only(np.arange(5000) % 2 == 0)
    part = even.only(np.arange(2500) % 3 == 1)
    assert (list(part), len(part)) == (texts[2::6], len(texts[2::6]))
    assert list(part.labels) == [[label] for label in labels[2::6]]
    assert part.counts() == Counter(labels[2::6])


@pytest.mark.parametrize("given", [{}, {"min_n": 2, "max_n": 3}], ids=str)
def test_a_step_moves_each_text_by_its_whole_error(given, monkeypatch):
    corpora, encode = [], LabelModel.encode

    def encode_and_keep(model, corpus):
        corpora.append(encode(model, corpus))
        return corpora[-1]

    monkeypatch.setattr(LabelModel, "encode", encode_and_keep)
    model = TextClassifier(holdout=0, bucket=500, **given).fit(*planted(200)).model_
    (corpus,) = corpora
    starts, rows = corpus.texts.bags(np.arange(200, dtype=np.int32))
    repeats = np.zeros((200, len(corpus.row_paces)))
    np.add.at(repeats, (np.repeat(np.arange(200), np.diff(starts)), rows), 1)
    assert repeats.max() > 1

    rarity = (1 + np.log(201 / (1 + np.count_nonzero(repeats, axis=0)))) ** encoding.RARITY
    rarity[len(model.wv) :] *= encoding.NGRAM_PACE
    np.testing.assert_allclose(corpus.row_paces, rarity, rtol=1e-5)
    row_moves = repeats * corpus.row_paces / corpus.divisors[:, None]
    np.testing.assert_allclose((repeats * row_moves).sum(axis=1) / np.diff(starts), 1, rtol=1e-5)


def test_buckets_are_found_alike_with_and_without_flags(monkeypatch):
    def buckets():
        return TextClassifier(holdout=0, epochs=1).fit(*planted(9000)).model_.wv.subwords.buckets

    with_flags = buckets()
    monkeypatch.setattr(reading, "_MOST_FLAGS", 0)
    np.testing.assert_array_equal(buckets(), with_flags)


def test_a_rehearsal_in_many_batches_keeps_the_old_labels(monkeypatch):
    monkeypatch.setattr(rehearsal, "_WORDS_AT_ONCE", 500)
    classifier = TextClassifier(holdout=0).fit(*planted(600)).partial_fit(*planted(200, "d"))
    assert classifier.score(*planted(400, "abcd")) > 0.95


def test_a_checkpoint_changes_no_held_out_score(tmp_path):
    plain = TextClassifier(verbose=0).fit(*planted(400))
    saving = TextClassifier(verbose=0, checkpoint=tmp_path / "run").fit(*planted(400))
    assert saving.holdout_ == plain.holdout_
    assert plain.holdout_.texts == 40


def test_a_stored_checkpoint_is_resumed(tmp_path):
    recipe = runpy.run_path(FIXTURES / "make_classifier_checkpoint.py")
    stored = FIXTURES / "version-2" / "kinds" / "classifier-checkpoint"
    shutil.copy(stored.with_suffix(".wordkin"), tmp_path / "run")
    resumed = recipe["fitted"](checkpoint=tmp_path / "run", resume=True)
    expected = np.load(stored.with_suffix(".npy"))
    np.testing.assert_allclose(resumed.predict_proba(recipe["TEXTS"][:6]), expected, atol=1e-4)


@pytest.mark.parametrize("rows", [["[0, 1, 0]", "[1, 0, 0]"], ["[0.0, 1.0]", "[1.0, 0.0]"]])
@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_column_of_one_hot_lists_is_refused(rows, name, tmp_path):
    lines = {
        "t.csv": "text,label\n" + "".join(f'some words,"{row}"\n' for row in rows),
        "t.jsonl": "".join(f'{{"text": "some words", "label": {row}}}\n' for row in rows),
    }
    (tmp_path / name).write_text(lines[name])
    with pytest.raises(CorpusError, match="lists of zeros and ones"):
        read_labelled(tmp_path / name, "text", "label")


@pytest.mark.parametrize("sign", ["\N{FULLWIDTH COMMA}", "\N{IDEOGRAPHIC COMMA}"])
def test_labels_joined_by_a_chinese_comma_are_refused(sign, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(f"text,label\n足球,体育\n电影,娱乐\n球星,体育{sign}娱乐\n", "utf-8")
    with pytest.raises(CorpusError, match=f"label_separator='{sign}'"):
        read_labelled(table, "text", "label")
    data, _ = read_labelled(table, "text", "label", label_separator=sign)
    assert data.counts() == {"体育": 2, "娱乐": 2}
