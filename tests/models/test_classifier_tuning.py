"""Tuning a classifier. The clock here runs only by the work that training does."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from wordkin import TextClassifier, fasttext, tune_classifier
from wordkin.errors import CorpusError, SettingsError, TrainingError, WordkinWarning
from wordkin.models.classifier import tuning_trials
from wordkin.models.classifier.scheme import ByLabels
from wordkin.models.classifier.tuning_metrics import gain_and_noise, measure, parse_metric
from wordkin.sources.paired import paired

SMALL = {"vector_size": 16, "loss": "softmax", "bucket": 20_000, "verbose": 0}
FLAGS = "--supervised --dim 16 --loss softmax --buckets 20000"


class Clock:
    now = 0.0
    a_text = 1e-6  # seconds, in each epoch
    for_subwords = 1  # times as long


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock, train = Clock(), ByLabels.train

    def counted(self, chunk, rows):
        factor = 1 if self._corpus.texts.of_words is None else clock.for_subwords
        clock.now += (chunk.stop - chunk.start) * clock.a_text * factor
        return train(self, chunk, rows)

    monkeypatch.setattr(ByLabels, "train", counted)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


def stemmed(count, seed=0):
    """No word comes twice, and only its stem tells the label. So subwords are needed."""
    rng, labels = np.random.default_rng(seed), ["ash", "elm"] * (count // 2)
    return [f"the {label}wood{rng.integers(10**9)}" for label in labels], labels


def write(path, texts, labels):
    Path(path).write_text(
        "".join(f"__label__{y} {x}\n" for x, y in zip(texts, labels, strict=True))
    )
    return path


def test_a_real_gain_is_found_and_its_settings_give_the_same_model():
    tuning = tune_classifier(*stemmed(300), epochs=5, **SMALL)
    first, second = tuning.trials[:2]
    assert first.settings == {"alpha": 0.2, "word_ngrams": 2, "min_n": 0, "max_n": 0}
    assert first.score < 0.7 < second.score
    assert second.is_kept
    assert all(trial.settings.keys() == first.settings.keys() for trial in tuning.trials)
    assert tuning.model.score(*stemmed(100, seed=1)) > 0.95
    again = TextClassifier(epochs=5, **SMALL, **tuning.settings).fit(*stemmed(300))
    np.testing.assert_array_equal(again.model_.wv.vectors, tuning.model.model_.wv.vectors)
    assert again.holdout_ == tuning.model.holdout_


def test_both_files_are_read_in_the_given_encoding(tmp_path):
    path = tmp_path / "lines"
    path.write_text("".join(f"__label__甲 a {n}\n__label__乙 b {n}\n" for n in range(50)), "gbk")
    tuning = tune_classifier(path, validation=path, encoding="gbk", epochs=5, max_n=0, **SMALL)
    assert tuning.model.predict(["a", "b"]).tolist() == ["甲", "乙"]


def test_a_gain_within_the_noise_leaves_the_defaults(labelled):
    labels = np.random.default_rng(0).permutation(labelled[1])
    tuning = tune_classifier(labelled[0], labels, max_n=0, **SMALL)
    assert any(trial.gain > 0 for trial in tuning.trials)
    assert tuning.settings == tuning.trials[0].settings
    assert max(trial.texts for trial in tuning.trials) == 360 > tuning.trials[0].texts


def test_trials_see_no_held_out_text_and_validate_on_none_of_their_own(monkeypatch, labelled):
    folds, held, run = [], [], tuning_trials.TrialRunner.folds
    monkeypatch.setattr(
        tuning_trials.TrialRunner, "folds", lambda *given: folds.extend(run(*given)) or folds
    )
    trial = TextClassifier._run_trial

    def noting(self, data, is_held, *more):
        held.extend(data.only(is_held).texts)
        return trial(self, data, is_held, *more)

    monkeypatch.setattr(TextClassifier, "_run_trial", noting)
    texts, labels = labelled[0] * 2, labelled[1] * 2
    tune_classifier(texts, labels, seed=None, epochs=5, alpha=0.2, word_ngrams=1, max_n=0, **SMALL)
    assert len(folds) == 5
    assert len(held) == 80
    validated = [text for fold in folds for text in fold.validation]
    assert Counter(validated + held) == Counter(texts)
    for training, validation in folds:
        assert set(training).isdisjoint([*validation, *held])


# Time. With 25 epochs, a run on 400 texts takes 10,000 times `a_text`, and `fit` makes two.


@pytest.mark.parametrize("a_text", [2e-4, 4e-4, 8e-4])
def test_the_time_is_kept_with_the_last_training(clock, a_text):
    clock.a_text, clock.for_subwords = a_text, 4
    tuning = tune_classifier(*stemmed(400), seconds=60, **SMALL)
    assert tuning.trials
    assert 30 < clock.now <= 60


def test_a_trial_that_is_slower_than_foreseen_is_cut_off(clock):
    clock.a_text, clock.for_subwords = 1e-4, 80
    tuning = tune_classifier(*stemmed(400), seconds=60, **SMALL)
    assert tuning.trials[1].settings["max_n"]
    assert "cut off" in tuning.trials[1].failure
    assert not tuning.settings["max_n"]
    assert clock.now <= 60


def test_slow_trials_use_a_part_of_the_texts(clock, capsys):
    clock.a_text = 1e-3
    tuning = tune_classifier(*stemmed(4000), epochs=2, **SMALL | {"verbose": 2})
    assert "To keep the time, the trials use " in capsys.readouterr().err
    assert tuning.trials[0].texts < 400
    assert tuning.model.model_.training_history.corpus_count == 4000
    assert clock.now <= 60


def test_time_for_one_training_only_gives_the_defaults(clock):
    clock.a_text = 2.8e-3
    with pytest.warns(WordkinWarning, match="nothing was tuned, since seconds=60"):
        tuning = tune_classifier(*stemmed(4000), epochs=2, **SMALL)
    assert (tuning.trials, tuning.model.max_n) == ([], 0)
    assert clock.now <= 60


@pytest.mark.parametrize(("a_text", "takes"), [(0.01, r"about 1\d\d s"), (0.5, "more than")])
def test_one_training_that_does_not_fit_is_refused_early(clock, a_text, takes):
    clock.a_text = a_text
    with pytest.raises(TrainingError, match=f"does not fit in seconds=60: .* takes {takes}"):
        tune_classifier(*stemmed(4000), epochs=2, **SMALL)
    assert clock.now < 30 or takes == "more than"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seconds": 0}, "seconds=0"),
        ({"seconds": float("nan")}, "seconds=nan"),
        ({"seconds": "1m"}, "seconds='1m'"),
        ({"metric": "accuracy"}, "Give f1, macroF1"),
        ({"metric": "precisionAtRecall:130"}, "from 0 to 100"),
        ({"metric": "recallAtPrecision:0.95"}, "takes a percentage"),
        ({"metric": "f1:yew"}, "no training text has. They have 'ash'"),
        ({"topn": 0}, "topn=0"),
        ({"epoch": 3}, "no parameter 'epoch'"),
        ({"epochs": 0}, "epochs must be"),
        ({"holdout": 2}, "holdout must be"),
        ({"checkpoint": "run", "resume": True}, "does not go with tuning"),
        ({"checkpoint_every": 5}, "need a file"),
        ({"validation": ["a", "b", "c"]}, "a path or"),
        ({"validation": (["a"], ["yew"])}, "no validation text has a label"),
        ({"validation": (["a"], ["ash"]), "metric": "f1:elm"}, "the metric's label, 'elm'"),
    ],
)
def test_bad_arguments_are_refused_before_any_training(clock, labelled, arguments, message):
    with pytest.raises((SettingsError, CorpusError), match=message):
        tune_classifier(*labelled, **arguments)
    assert clock.now == 0


def test_a_few_texts_need_others_to_validate_on():
    with pytest.raises(CorpusError, match="needs 100 different texts"):
        tune_classifier(*stemmed(60), **SMALL)
    tuning = tune_classifier(*stemmed(60), validation=stemmed(80, seed=1), epochs=9, **SMALL)
    assert tuning.settings["max_n"]
    assert {trial.texts for trial in tuning.trials} == {80}


def test_only_the_last_training_has_a_checkpoint(tmp_path):
    path = tmp_path / "run"
    tuning = tune_classifier(*stemmed(200), checkpoint=path, checkpoint_every=9, epochs=3, **SMALL)
    saved = TextClassifier.load(path).model_
    assert saved.training_history.corpus_count == 200
    assert saved.wv.max_n == tuning.settings["max_n"] > 0


def test_starting_vectors_fix_the_dimension(tmp_path, labelled):
    (tmp_path / "start.vec").write_text("1 16\nany1" + " 0.1" * 16 + "\n")
    fixed = {"loss": "softmax", "epochs": 5, "max_n": 0, "bucket": 20_000, "verbose": 0}
    tuning = tune_classifier(*labelled, init=tmp_path / "start.vec", **fixed)
    assert tuning.settings.keys() == {"alpha", "word_ngrams"}
    assert tuning.model.init == tmp_path / "start.vec"


def test_balanced_classes_are_judged_by_each_labels_f1(labelled, capsys):
    fixed = SMALL | {"epochs": 5, "max_n": 0, "verbose": 2}
    tune_classifier(*labelled, class_weight="balanced", sample_weight=range(400), **fixed)
    assert capsys.readouterr().err.startswith("macroF1 ")


def test_a_recall_out_of_reach_gets_a_warning(labelled):
    labels = [[label, "tree"] for label in labelled[1]]  # one answer finds at most half of them
    fixed = SMALL | {"epochs": 5, "max_n": 0}
    with pytest.warns(WordkinWarning, match="no trial scored clearly above 0"):
        tune_classifier(labelled[0], labels, metric="precisionAtRecall:60", **fixed)


# Metrics

TRUTH = paired(list("vwxyz"), ["a", "a", "b", ["b", "new"], "a"])
ROWS = np.array([[0, 1], [1, 0], [1, 0], [0, 1], [0, 1]])
CHANCES = np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.65, 0.35], [0.6, 0.4]])


@pytest.mark.parametrize(
    ("name", "topn", "score"),
    [
        ("f1", 1, 2 * 3 / (5 + 6)),
        ("f1", -1, 2 * 5 / (10 + 6)),
        ("F1:__label__b", 1, 2 * 1 / (2 + 2)),
        ("macroF1", 1, (4 / 6 + 2 / 4 + 0) / 3),
        ("precisionAtRecall:30", 1, 2 / 3),
        ("precisionAtRecall:90", 1, 0),
        ("precisionAtRecall:100:a", 2, 3 / 5),
        ("recallAtPrecision:100", 1, 1 / 6),
        ("recallAtPrecision:60:a", 1, 2 / 3),
    ],
)
def test_metrics_count_as_fasttext_does(name, topn, score):
    metric = parse_metric(name, topn, ["a", "b"], "__label__")
    given = ROWS[:, : metric.topn], CHANCES[:, : metric.topn]
    assert measure(metric, ["a", "b"], *given, TRUTH).score == pytest.approx(score)


def test_the_noise_is_the_standard_error_of_paired_hits():
    rng, metric = np.random.default_rng(0), parse_metric("f1", 1, [0, 1], "")
    truth, old, new, differences = paired([""] * 1000, [1] * 1000), [], [], []
    for _ in range(5):
        before = rng.random((1000, 1)) < 0.7
        after = before ^ (rng.random((1000, 1)) < 0.1)
        for hits, measurements in (before, old), (after, new):
            measurements.append(measure(metric, [0, 1], hits.astype(int), hits * 1.0, truth))
        differences.append(after * 1.0 - before)
    gain, noise = gain_and_noise(new, old)
    assert gain == pytest.approx(np.mean(differences))
    assert noise == pytest.approx(np.std(differences) / np.sqrt(5000), rel=0.2)


# The command and the fasttext package


def test_the_command_prints_flags_that_give_the_same_model(wordkin):
    write("stems.txt", *stemmed(300))
    command = f"train stems.txt {FLAGS} --epochs 5 --tokenizer whitespace --to fasttext"
    code, answer, said = wordkin(f"{command} --tune --tune-metric f1:elm -o tuned.bin")
    assert code == 0, said
    assert answer.startswith("The best of ")
    assert "f1:elm 0." in said
    flags = answer.partition(": ")[2].strip()
    assert "--subwords --min-n" in flags
    assert "--epochs" not in flags
    assert wordkin(f"{command} {flags} -o again.bin")[0] == 0
    assert Path("tuned.bin").read_bytes() == Path("again.bin").read_bytes()


def test_the_command_validates_on_a_table_and_can_leave_subwords_out(wordkin):
    for name, count in ("train.csv", 60), ("valid.csv", 30):
        rows = [f"{x},{y}\n" for x, y in zip(*stemmed(count, seed=count), strict=True)]
        Path(name).write_text("text,kind\n" + "".join(rows))
    command = "train train.csv --column text --label kind --loss softmax --dim 16 --max-n 0 --tune"
    code, answer, said = wordkin(f"{command} --validation valid.csv -o model")
    assert code == 0, said
    assert " on 30 texts" in said
    assert "--subwords" not in said + answer
    assert wordkin(f"{command} --validation valid.csv -o valid.csv --force")[0] == 1
    assert Path("valid.csv").read_text().startswith("text,kind")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tune-seconds 5", "--tune-seconds needs --tune"),
        ("--tune --tune-seconds -1", "--tune-seconds -1.0 is out of range"),
        ("--tune --tune-metric auc", "--tune-metric auc is unknown"),
        ("--tune --tune-seconds 0.001", "does not fit in --tune-seconds 0.001"),
        ("--tune --continue first", "--tune is for a new classifier"),
    ],
)
def test_the_command_names_its_flags(wordkin, labelled, labelled_file, flags, message):
    TextClassifier(holdout=0, **SMALL).fit(*labelled).save("first")
    code, _, said = wordkin(f"train labelled.txt {FLAGS} {flags} -o model")
    assert (code, message in said) == (1, True), said
    assert not Path("model").exists()


def test_autotune_shows_settings_that_give_the_same_model(tmp_path, capsys):
    train = write(tmp_path / "train", *stemmed(200))
    valid = write(tmp_path / "valid", *stemmed(100, seed=1))
    given = {"dim": 16, "bucket": 20_000, "verbose": 1}
    model = fasttext.train_supervised(
        train,
        autotuneValidationFile=valid,
        autotuneMetric="recallAtPrecision:90:__label__elm",
        autotunePredictions=2,
        **given,
    )
    chosen = {name: getattr(model, name) for name in ("lr", "epoch", "wordNgrams", "minn", "maxn")}
    assert ", ".join(f"{name}={value}" for name, value in chosen.items()) in capsys.readouterr().err
    assert model.test(valid)[1] > 0.95
    again = fasttext.train_supervised(train, **given, **chosen)
    np.testing.assert_array_equal(again.get_output_matrix(), model.get_output_matrix())


def test_autotune_speaks_of_fasttexts_arguments(labelled_file):
    tuning = {"input": labelled_file, "autotuneValidationFile": labelled_file, "dim": 16}
    with pytest.raises(TrainingError, match=r"does not fit in autotuneDuration=0\.001"):
        fasttext.train_supervised(**tuning, autotuneDuration=0.001)
    with pytest.raises(SettingsError, match="autotuneMetric='auc'"):
        fasttext.train_supervised(**tuning, autotuneMetric="auc")
    with pytest.raises(SettingsError, match="only train_supervised"):
        fasttext.train_unsupervised(**tuning)
    assert fasttext.train_supervised(**tuning, bucket=0, verbose=0).wordNgrams == 1
