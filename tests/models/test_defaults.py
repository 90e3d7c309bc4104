"""Settings that are left out suit the corpus, and a run that learns nothing is no success."""

import pickle

import numpy as np
import pytest
from helpers import FIXTURES, assert_same_model, small

from wordkin import Doc2Vec, FastText, RandomWalks, TaggedDocument, Word2Vec, WordkinWarning
from wordkin.core.settings import DocumentSettings, Settings
from wordkin.errors import NoPairsError, SettingsError, TrainingError
from wordkin.models.defaults import choose_ngrams, choose_schedule

SIZE = {"vector_size": 16, "workers": 1}
CHINESE = [["北京", "大学", "学生"], ["上海", "大学", "老师", "DNA"]] * 20


def shop(groups, users, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [f"{group}_{item}" for item in rng.choice(10, 4, replace=False)]
        for group in rng.integers(groups, size=users)
    ]


def sinks():
    rng = np.random.default_rng(0)
    return [
        (f"{group}_u{rng.integers(100)}", f"{group}_i{rng.integers(50)}")
        for group in range(10)
        for _ in range(1000)
    ]


def share_in_own_group(vectors):
    keys = vectors.index_to_key[:300]
    nearest = [vectors.most_similar(key, topn=1)[0][0] for key in keys]
    return np.mean([a.split("_")[0] == b.split("_")[0] for a, b in zip(keys, nearest, strict=True)])


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(("groups", "users"), [(5, 2000), (100, 3000)])
def test_a_small_log_recommends_its_groups(groups, users, sg):
    model, questions = Word2Vec(shop(groups, users), sg=sg, **SIZE), shop(groups, 300, seed=1)
    answers = model.recommend_batch([items[:-1] for items in questions])
    hits = [items[-1] in dict(found) for items, found in zip(questions, answers, strict=True)]
    assert np.mean(hits) > 0.95


@pytest.mark.parametrize(
    "padding", [[["bot"] * 40_000], [[items[0]] for items in shop(30, 60_000)]], ids=["bot", "lone"]
)
def test_events_that_teach_nothing_do_not_shorten_the_run(padding):
    model, questions = Word2Vec(shop(30, 900) + padding, **SIZE), shop(30, 300, seed=1)
    answers = model.recommend_batch([items[:-1] for items in questions], topn=1, exclude=["bot"])
    groups = [found[0][0].split("_")[0] for found in answers]
    assert np.mean(np.array(groups) == [items[0].split("_")[0] for items in questions]) > 0.95


@pytest.mark.parametrize("dm", [0, 1])
def test_short_documents_find_their_topics(dm):
    documents = [
        TaggedDocument(words, [f"{words[0].split('_')[0]}_{number}"])
        for number, words in enumerate(shop(30, 3000))
    ]
    assert share_in_own_group(Doc2Vec(documents, dm=dm, workers=1).dv) > 0.95


def test_walks_that_soon_end_find_their_communities(wordkin, tmp_path):
    (tmp_path / "edges.txt").write_text("".join(f"{a} {b}\n" for a, b in sinks()))
    code, _, told = wordkin("train edges.txt --graph --directed --dim 16 -o graph.wordkin")
    model = Word2Vec.load("graph.wordkin")
    assert code == 0
    assert f"Chosen for this corpus: --alpha 0.05 --epochs {model.epochs} --sample 0.001" in told
    assert share_in_own_group(model.wv) > 0.95


def test_a_large_text_keeps_the_usual_settings():
    zipf = 1_600_000 // np.arange(1, 100_001)
    usual = {"epochs": 5, "sample": 0.001, "alpha": 0.05}
    assert choose_schedule(Settings(), zipf * 2) == usual
    chosen = choose_schedule(DocumentSettings(sg=1), zipf, tags=800_000)
    assert chosen == usual | {"epochs": 10}


def test_the_english_corpus_keeps_the_usual_settings(shared):
    model = Word2Vec(vector_size=1)
    model.build_vocab(corpus_file=shared / "data" / "english.txt.xz")
    assert (model.epochs, model.sample, model.alpha) == (5, 0.001, 0.05)


@pytest.mark.parametrize(("neighbours", "alpha"), [(2, 0.025), (30, 0.05)])
def test_a_sparse_graph_gets_the_lower_rate_and_one_epoch(neighbours, alpha):
    edges = [(n, (n + k) % 200) for n in range(200) for k in range(1, neighbours + 1)]
    model = Word2Vec(sg=1, window=10, **SIZE)
    model.build_vocab(RandomWalks(edges))
    assert (model.alpha, model.epochs) == (alpha, 1)


def test_a_given_setting_is_never_changed():
    log = shop(5, 500)
    given = Word2Vec(log, epochs=5, sample=0.001, alpha=0.05, **SIZE)
    assert (given.epochs, given.sample, given.alpha) == (5, 0.001, 0.05)
    assigned = Word2Vec(**SIZE)
    assigned.epochs = 5
    assigned.build_vocab(log)
    assert (assigned.epochs, assigned.sample) == (5, 0.02)
    assigned.train(log, epochs=7)
    assigned.build_vocab(log, update=True)
    assert assigned.epochs == 7


@pytest.mark.parametrize("keep", ["save", "pickle"])
def test_a_small_model_that_meets_a_large_corpus_chooses_again(keep, tmp_path):
    model = Word2Vec(shop(5, 100), **SIZE)
    model.save(tmp_path / "model")
    kept = (
        Word2Vec.load(tmp_path / "model") if keep == "save" else pickle.loads(pickle.dumps(model))
    )
    assert kept.epochs == 80
    assert kept.fit(shop(5, 6000), update=True).epochs == 5


def test_a_dry_run_shows_the_choice_that_training_makes(wordkin, tmp_path):
    (tmp_path / "zh.txt").write_text("".join(" ".join(line) + "\n" for line in CHINESE), "utf-8")
    line = "Chosen for this corpus: --alpha 0.05 --epochs 30 --max-n 2 --min-n 1 --sample 0.2\n"
    assert line in wordkin("train zh.txt --subwords --dim 16 --dry-run")[1]
    assert line in wordkin("train zh.txt --subwords --dim 16 -o zh.wordkin")[2]


@pytest.mark.parametrize(
    ("given", "lengths"),
    [({}, (1, 2)), ({"max_n": 4}, (1, 4)), ({"min_n": 3}, (3, 6)), ({"min_n": 2}, (2, 2))],
)
def test_chinese_gets_short_ngrams(given, lengths):
    model = FastText(**given, **SIZE)
    model.build_vocab(CHINESE)
    assert (model.wv.min_n, model.wv.max_n) == lengths


def test_chinese_subwords_find_the_morphological_analogies(shared):
    model = FastText(corpus_file=shared / "data" / "chinese.txt.xz", sg=1)
    questions = shared / "data" / "ca8-morphological.txt"
    seen = model.wv.vectors_for_all(model.wv.index_to_key)
    assert seen.evaluate_word_analogies(questions, 30_000)[0] > 0.8


def test_ngrams_suit_each_script():
    assert choose_ngrams(["oak", "élan", "дуб", "👍", 7]) == {"min_n": 3, "max_n": 6}
    assert choose_ngrams(["学生", "ひらがな", "학교"]) == {"min_n": 1, "max_n": 2}
    assert choose_ngrams(["学生", "student"]) == {"min_n": 1, "max_n": 6}


@pytest.mark.parametrize("in_steps", [False, True])
def test_a_resumed_run_keeps_the_settings_that_it_began_with(in_steps, until_epoch_2, tmp_path):
    log, saving = shop(5, 500), {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with until_epoch_2:
        Word2Vec(log, epochs=5, sample=0.001, **saving, **SIZE)
    if in_steps:
        resumed = Word2Vec(**SIZE)
        resumed.build_vocab(log)
        resumed.train(log, epochs=resumed.epochs, resume=True, **saving)
    else:
        resumed = Word2Vec(log, resume=True, **saving, **SIZE)
    assert_same_model(resumed, Word2Vec(log, epochs=5, sample=0.001, **SIZE))


def test_a_stored_model_keeps_its_settings_when_it_grows():
    model = Word2Vec.load(FIXTURES / "version-2" / "text-model.wordkin")
    before = model.settings
    model.build_vocab(["a few new words"] * 5, update=True)
    assert model.settings == before


def test_the_command_saves_no_model_that_has_learned_nothing(wordkin, tmp_path):
    (tmp_path / "edges.txt").write_text("".join(f"{a} {b}\n" for a, b in sinks()))
    code, _, told = wordkin("train edges.txt --graph --directed --epochs 1 --dim 16 -o g.wordkin")
    assert code == 1
    assert "error: the model has learned nothing" in told
    assert not (tmp_path / "g.wordkin").exists()


@pytest.mark.parametrize("objective", [{}, {"hs": 1, "negative": 0}])
def test_a_run_that_was_told_to_be_too_short_says_so(objective):
    with pytest.warns(WordkinWarning, match="learned nothing.*epochs=1,"):
        small(shop(300, 300), epochs=1, **objective)


def test_chosen_settings_that_teach_nothing_are_an_error(monkeypatch):
    monkeypatch.setattr("wordkin.models.defaults.WORD_USES", 1)
    with pytest.raises(TrainingError, match="learned nothing"):
        Word2Vec(shop(300, 300), min_count=1, **SIZE)


def test_a_toy_corpus_trains_unless_a_given_sample_leaves_it_no_pair():
    toy = [["oak", "elm"], ["ash", "fir"]]
    assert Word2Vec(toy, min_count=1, **SIZE).fixed_sample_losses[-1] < 3
    with pytest.raises(NoPairsError, match="leave it out"):
        Word2Vec(toy, min_count=1, sample=0.001, epochs=5, **SIZE)


def test_a_rate_below_zero_stops_only_training(topics, tmp_path):
    model = small(topics)
    model.alpha = model.min_alpha = -1e-18
    model.save(tmp_path / "model")
    assert model.recommend("0_1") == Word2Vec.load(tmp_path / "model").recommend("0_1")
    with pytest.raises(SettingsError, match="alpha"):
        model.train(topics)
