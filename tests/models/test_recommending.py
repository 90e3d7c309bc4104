"""Recommendations, their scores on held-out events, tuning, and nightly updates."""

import copy
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import FOUR_MODELS, name_of, small

from wordkin import (
    EventLog,
    Word2Vec,
    WordkinWarning,
    evaluate_recommendations,
    tune_recommendations,
)
from wordkin.errors import CorpusError, SettingsError, TrainingError
from wordkin.evaluation import experiment
from wordkin.evaluation.histories import Histories, Holdout
from wordkin.layers.sampling import keep_probabilities
from wordkin.sources.source import as_source

SMALL = {"vector_size": 16, "min_count": 1, "workers": 1}


def events(visits, seed=0, shelves=8):
    """Each visit browses one shelf of ten items. A day has 50 visits."""
    rng = np.random.default_rng(seed)
    rows = [
        (
            visit,
            10 * shelf + item,
            pd.Timestamp(2024, 1, 1) + pd.Timedelta(visit // 50 * 1440 + at, "m"),
        )
        for visit, shelf in enumerate(rng.integers(shelves, size=visits))
        for at, item in enumerate(rng.permutation(10)[:5])
    ]
    return pd.DataFrame(rows, columns=["user", "sku", "time"])


def log_of(rows):
    return EventLog(rows, item="sku", group_by="user", order_by="time")


@pytest.fixture(scope="module")
def shop():
    return small(log_of(events(500)), sg=1)


@pytest.mark.parametrize("objective", FOUR_MODELS, ids=name_of)
def test_chances_are_the_models_own_prediction_from_the_latest_items(topics, objective):
    model = small(topics, window=2, sample=0.005, **objective)
    history = ["3_3", "2_1", "0_1", "1_1", "unknown", "1_2"]
    h = np.average(model.wv[["2_1", "0_1", "1_1", "1_2"]], axis=0, weights=[1, 3, 9, 27])
    if model.negative:
        odds = np.exp(model.syn1neg @ h) * model.get_counts() ** 0.75
    else:
        paths = [
            [model.wv.get_vecattr(w, a) for a in ("point", "code")] for w in model.wv.index_to_key
        ]
        odds = [np.prod(1 / (1 + np.exp((2.0 * c - 1) * (model.syn1[n] @ h)))) for n, c in paths]
    odds /= keep_probabilities(model.get_counts(), 0.005)
    expected = odds / odds.sum()
    found = model.recommend(history, topn=99, include_seen=True)
    assert dict(found) == pytest.approx(
        dict(zip(model.wv.index_to_key, expected, strict=True)), rel=1e-3
    )
    assert [chance for _, chance in found] == sorted(dict(found).values(), reverse=True)
    assert (found.unknown, found.is_popular) == (("unknown",), False)
    assert model.recommend(history, 99) == [pair for pair in found if pair[0] not in history]


def test_filters_and_batches(shop):
    found = shop.recommend([11, "12"], topn=8)
    assert {int(item) for item, _ in found} == {10, *range(13, 20)}
    assert shop.recommend([11, 12], 7, exclude=[found[0][0]]) == found[1:]
    assert {*dict(shop.recommend(11, among=[11, 13, 40, 999]))} == {"13", "40"}
    assert dict(shop.recommend([70, 11, 12], recent=2)) == pytest.approx(
        dict(shop.recommend([70, 12, 11], recent=2)), rel=1e-4
    )
    assert shop.recommend(11, among=[]) == shop.recommend(11, topn=0) == []
    histories = [[11, 12], [], "45", [999], np.array([3, 70])]
    for together, history in zip(shop.recommend_batch(histories), histories, strict=True):
        assert dict(together) == pytest.approx(dict(shop.recommend(history)), rel=1e-4)
    with pytest.raises(SettingsError, match="none of the 1 keys to choose among"):
        shop.recommend(11, among=["sku"])


def test_a_stranger_gets_the_popular_items_marked_as_such(shop):
    found, counts = shop.recommend(["new"], topn=3), shop.get_counts()
    assert (found.is_popular, found.unknown) == (True, ("new",))
    assert dict(found) == pytest.approx(
        dict(zip(shop.wv.index_to_key, counts[:3] / counts.sum(), strict=False))
    )


def test_an_untrained_model_recommends_nothing(topics):
    (model := small()).build_vocab(topics)
    with pytest.raises(TrainingError, match="not trained"):
        model.recommend("0_1")


def test_neighbours_among_some_keys_and_a_batch_with_an_unknown_one(shop):
    stock = [11, 12, 30, 31, 999]
    expected = [pair for pair in shop.wv.most_similar(11, topn=99) if int(pair[0]) in stock]
    assert shop.wv.most_similar(11, among=stock) == expected
    found = shop.wv.most_similar_batch([999, 11, 11], among=stock, ignore_missing=True)
    assert found == [[], expected, expected]
    with pytest.raises(KeyError):
        shop.wv.most_similar_batch([999, 11])


@pytest.mark.parametrize(("split", "days"), [("0.2", 8), ("2d", 8), ("2024-01-08", 7)])
def test_a_split_in_time_trains_on_the_past_alone(split, days):
    rows = events(500)
    rows["time"] = rows["time"].dt.floor("D")
    past, cases = Histories(as_source(log_of(rows)), Holdout.of(split)).split(Holdout.of(split), 1)
    assert sorted(past) == sorted(log_of(rows[: 250 * days]))
    asked = [
        [*history, last] for history, last in zip(cases.histories(), cases.answers(), strict=True)
    ]
    assert sorted(asked) == sorted(log_of(rows[250 * days :]))


def test_the_scores_are_those_of_a_model_that_never_saw_the_last_items():
    sequences = [list(map(int, items)) for items in log_of(events(300))]
    sequences += [[1, 2, 1000 + n] for n in range(50)] + [[5, 6, 5], [7]]
    report = evaluate_recommendations(sequences, topn=3, sample=0, epochs=5, **SMALL)
    model = small([items[:-1] or items for items in sequences])
    shown = [[*dict(model.recommend(items[:-1], 3))] for items in sequences[:-1]]
    places = [own.index(s[-1]) for own, s in zip(shown, sequences, strict=False) if s[-1] in own]
    ndcg = sum(1 / math.log2(place + 2) for place in places) / 351
    coverage = len({item for own in shown for item in own}) / 80
    assert report.model == pytest.approx((len(places) / 351, ndcg, coverage))
    assert (report.cases, report.unreachable) == (351, pytest.approx(51 / 351))
    assert report.model.hit_rate > 3 * report.popular.hit_rate


def test_the_order_of_one_moments_items_does_not_choose_the_question():
    rows = events(200).sort_values(["user", "sku"]).assign(time=0)
    histories = Histories(as_source(log_of(rows)), Holdout()).shuffled_ties(False, 1)
    cases = histories.split(Holdout(), 1)[1]
    pairs = zip(cases.histories(), cases.answers(), strict=True)
    assert 0.1 < np.mean([int(last) > max(map(int, history)) for history, last in pairs]) < 0.3


def test_tuning_reads_once_and_keeps_the_held_out_items_from_the_search(monkeypatch):
    trained, fit = [], Word2Vec.fit
    monkeypatch.setattr(Word2Vec, "fit", lambda *given: trained.append([*given[1]]) or fit(*given))
    monkeypatch.setitem(experiment.SEARCH, "epochs", (3, 1))
    sequences = [[*items, "secret"] for items in log_of(events(200))]
    tuning = tune_recommendations(iter(sequences), holdout="last", window=3, **SMALL)
    assert [any("secret" in items for items in each) for each in trained[-2:]] == [False, True]
    assert {len(items) for each in trained[:-2] for items in each} == {4}
    assert tuning.report.model.hit_rate == 0
    assert tuning.settings == max(tuning.trials, key=lambda trial: trial.ndcg).settings
    assert tuning.settings.keys() == {"sg", "ns_exponent", "sample", "epochs"}
    assert (tuning.model.window, tuning.model.epochs) == (3, tuning.settings["epochs"])


@pytest.mark.parametrize(
    ("log", "split", "message"),
    [
        ([["a", "b"]], "7d", "needs an event log with order_by="),
        ([["a", "b"]], "soon", "holdout='soon'"),
        ([["a", "b"]], 7, "holdout=7"),
        ([["a"], ["b"]], "last", "nothing to ask"),
        (log_of(events(9)), "2020-01-01", "nothing to learn from"),
    ],
)
def test_an_impossible_split_is_refused(log, split, message):
    with pytest.raises((CorpusError, SettingsError), match=message):
        evaluate_recommendations(log, split)


@pytest.mark.parametrize("objective", FOUR_MODELS, ids=name_of)
def test_an_update_moves_old_items_little_and_teaches_new_ones(objective):
    model = small(log_of(events(1000)), **objective)
    before, trained_on = copy.deepcopy(model), copy.deepcopy(model)
    today = list(log_of(events(60, seed=1, shelves=2).replace({"sku": {3: 99}})))
    model.update(today)
    trained_on.fit(today, update=True)
    moves = [
        np.linalg.norm(each.wv.vectors[:80] - before.wv.vectors) for each in (model, trained_on)
    ]
    assert 0 < moves[0] < 0.3 * moves[1]
    lengths = [np.linalg.norm(each.wv["99"]) for each in (model, trained_on)]
    assert lengths[0] > 0.7 * lengths[1]
    assert int(model.wv.most_similar("99")[0][0]) < 10


def test_rare_items_are_counted_from_night_to_night(tmp_path):
    def day(sku):
        return log_of(pd.concat([events(100), events(1).assign(sku=[1, 2, sku, 3, 4], user=-1)]))

    model = small(day(777), min_count=3)
    model.save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(Word2Vec.load(tmp_path / "model").update(day(777))))
    assert (777 in model.wv, model.waiting_counts["777"]) == (False, 2)
    assert model.update(day(777)).wv.get_vecattr(777, "count") == 3
    assert "777" not in model.waiting_counts


def test_the_rare_words_of_a_text_are_not_kept(topics):
    assert not small([*topics, ["private", "0_1"]], min_count=2).waiting_counts


def test_titles(shop, tmp_path):
    items = shop.wv.vectors_for_all([1, 2, 3, 4])
    with pytest.warns(WordkinWarning, match="1 of 4 keys, such as '4', have no title"):
        items.set_titles({1: "Heat (1995)", "2": "Heat Wave", 3: "=Wave", 77: "Other"})
    assert [items.key_of(typed) for typed in ("HEAT", "heat wave", "2")] == ["1", "2", "2"]
    with pytest.raises(SettingsError, match=r"Did you mean .*'2' \(Heat Wave\)"):
        items.key_of("wave")
    with pytest.raises(SettingsError, match="not in the vocabulary"):
        items.key_of("1995")
    with pytest.raises(SettingsError, match="none of the 1 titles is for a key"):
        items.set_titles({"Heat": 1})

    items.save_neighbours(tmp_path / "near.parquet", 2)
    with pytest.warns(WordkinWarning, match="formulas"):
        items.save_neighbours(tmp_path / "near.csv", 2)
    table = pd.read_parquet(tmp_path / "near.parquet")
    pairs = [(key, other) for key in "1234" for other, _ in items.most_similar(key, topn=2)]
    assert list(zip(table["key"], table["neighbour"], strict=True)) == pairs
    assert table["score"].tolist() == pytest.approx([items.similarity(*p) for p in pairs], abs=1e-6)
    assert table["title"].tolist()[::2] == ["Heat (1995)", "Heat Wave", "=Wave", ""]
    sheet = pd.read_csv(tmp_path / "near.csv", dtype=str, keep_default_na=False)
    assert (
        sheet["neighbour_title"].tolist()
        == table["neighbour_title"].replace("=Wave", "'=Wave").tolist()
    )
    assert sheet["rank"].tolist() == ["1", "2"] * 4


@pytest.mark.filterwarnings("always::wordkin.WordkinWarning")
def test_a_shops_commands(wordkin, tmp_path):
    events(500).assign(stars=lambda rows: 1 + 4 * (rows["sku"] < 70)).to_csv("log.csv")
    events(80, seed=1, shelves=9).assign(stars=5).to_csv("today.csv")
    (tmp_path / "names.csv").write_text(
        "id,name\n" + "".join(f"{n},茶 no. {n}\n" for n in range(80)), "utf-8"
    )
    (tmp_path / "stock.csv").write_text('sku,left\n"13",2\n40,1\n')
    columns = "--item sku --group-by user --order-by time --where 'stars >= 4'"
    code, report, _ = wordkin(
        f"train log.csv {columns} --titles names.csv --dim 16 --workers 1 --sample 0 --holdout -o m"
    )
    assert code == 0
    assert (
        float(report.splitlines()[1].split()[2])
        > 0.9
        > 0.3
        > float(report.splitlines()[2].split()[2])
    )
    model = Word2Vec.load("m")
    assert (len(model.wv), model.corpus_total_words) == (70, (events(500)["sku"] < 70).sum())

    code, answer, said = wordkin("recommend m 11 '茶 NO. 12' 999 --among stock.csv --json")
    assert (code, "'999' is not in the vocabulary" in said, "茶" in answer) == (0, True, True)
    assert [(each["item"], each["title"]) for each in json.loads(answer)["results"]] == [
        ("13", "茶 no. 13"),
        ("40", "茶 no. 40"),
    ]
    assert "most popular" in wordkin("recommend m 999")[1]
    assert wordkin("similar m 11 --among stock.csv")[1].splitlines()[1].endswith("  茶 no. 13")
    assert wordkin("similar m --all -n 3 -o near.csv")[0] == wordkin("convert m items.csv")[0] == 0
    assert len(pd.read_csv("near.csv")) == 210
    assert pd.read_csv("items.csv")["title"][0] == model.wv.title_of(model.wv.index_to_key[0])

    code, _, said = wordkin("train today.csv --continue m --workers 1 -o m")
    assert (code, "--item sku" in said, "have no title" in said) == (0, True, True)
    grown = Word2Vec.load("m")
    assert len(grown.wv) > 70
    model.min_count = 5
    expected = model.update(log_of(events(80, seed=1, shelves=9)))
    np.testing.assert_allclose(grown.wv.vectors, expected.wv.vectors, atol=1e-6)


def test_the_command_tunes_what_is_not_given(wordkin):
    events(100).to_csv("log.csv")
    given = "--model cbow --window all --sample 0 --epochs 2 --dim 16 --min-count 1 --workers 1"
    code, answer, said = wordkin(f"train log.csv --item sku --group-by user {given} --tune -o m")
    assert (code, said.count("NDCG@50")) == (0, 3)
    assert answer.split()[-2:] == ["--ns-exponent", str(Word2Vec.load("m").ns_exponent)]


def test_ids_may_be_floats(shop):
    assert shop.recommend([11.0], exclude=pd.Series([12.0])) == shop.recommend([11], exclude=[12])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", ",sku\n0,13\n1,40\n"),
        ("a.csv", "sku;left\n13.0;1\n;12\n40.0;1\n"),
        ("a.txt", "13\t5\nthing 40, blue\n"),
    ],
)
def test_files_of_items_to_choose_among(wordkin, shop, tmp_path, name, text):
    (model := copy.deepcopy(shop)).wv.set_titles({n: f"Thing {n}, blue" for n in range(80)})
    model.save("m")
    (tmp_path / name).write_text(text)
    answer = json.loads(wordkin(f"recommend m 'blue thing 11' --among {name} --json")[1])
    assert (answer["query"], [each["item"] for each in answer["results"]]) == (["11"], ["13", "40"])


@pytest.mark.filterwarnings("always::wordkin.WordkinWarning")
def test_going_on_keeps_the_conditions_on_other_columns(wordkin, tmp_path):
    events(50).to_csv("log.csv")
    wordkin(
        "train --holdout log.csv --item sku --group-by user --where 'sku < 70' --min-count 1 -o m"
    )
    assert "--where '\"sku\" < 70'" in wordkin("train log.csv --continue m --where user>1 -o m")[2]
    assert Word2Vec.load("m").table_options["where"] == ['"sku" < 70', '"user" > 1']
    (tmp_path / "log.txt").write_text("1 2 3\n")
    assert "--lines" in wordkin("train log.txt --continue m -o m")[2]
