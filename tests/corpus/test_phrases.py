import copy
import io
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin.corpus.phrases import FrozenPhrases, Phrases, npmi_scorer, sources
from wordkin.errors import CorpusError, FormatError, SettingsError, WordkinWarning
from wordkin.formats.native import Archive, write_archive

CORPUS = [f"{n} new york and bank of england".split() for n in range(8)]
JOINED = [[str(n), "new_york", "and", "bank_of_england"] for n in range(8)]


def learn(corpus=CORPUS, **options):
    return Phrases(corpus, **{"threshold": 0.5, "connector_words": ["of", "and"], **options})


@pytest.fixture(params=["learned", "frozen"])
def model(request):
    return learn() if request.param == "learned" else learn().freeze()


@pytest.fixture(params=["short", "long"], autouse=True)
def _corpus_length(request, monkeypatch):
    """A corpus of more than one batch goes through the compiled code."""
    if request.param == "long":
        monkeypatch.setattr(sources, "BATCH", 10)


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array])
def test_sentences_of_any_kind(model, kind):
    assert model[kind(CORPUS[0])] == JOINED[0]
    assert model[kind([])] == []
    assert list(model[[kind(sentence) for sentence in CORPUS]]) == JOINED


def test_a_joined_list_can_be_read_again_measured_and_indexed(model):
    joined = model[[[], *CORPUS]]
    assert list(joined) == list(joined) == list(copy.deepcopy(joined)) == [[], *JOINED]
    assert (len(joined), joined[-1], list(joined[1:3])) == (9, JOINED[-1], JOINED[:2])


class Wrapper:
    def __init__(self, sentences):
        self.sentences = sentences

    def __iter__(self):
        yield from self.sentences


class Rewinding:
    def __iter__(self):
        self.rest = iter(CORPUS)
        return self

    def __next__(self):
        return next(self.rest)


@pytest.mark.parametrize("corpus", [Wrapper(CORPUS), Rewinding()])
def test_streamed_corpora_are_read_again(model, corpus):
    joined = model[corpus]
    assert list(joined) == list(joined) == JOINED
    assert learn(corpus).vocab == learn().vocab


@pytest.mark.parametrize("wrap", [iter, Wrapper])
def test_a_generator_loses_nothing_and_says_when_it_is_used_up(model, wrap):
    joined = model[wrap(iter(CORPUS))]
    assert list(joined) == JOINED
    with pytest.raises(CorpusError, match="only once"):
        list(joined)


def test_a_stream_is_not_read_ahead(model):
    stream = itertools.cycle(CORPUS)
    assert next(iter(model[stream])) == JOINED[0]
    assert next(stream) == CORPUS[1]


def test_an_empty_token_is_kept(model):
    assert list(model[[["", "new", "york", ""]] * 5]) == [["", "new_york", ""]] * 5


def test_edits_hold():
    phrases = learn()
    phrases.vocab["new_york"] = 1
    assert phrases[CORPUS[0]] == ["0", "new", "york_and_bank", "of", "england"]
    frozen = learn().freeze()
    frozen.phrasegrams["0_new"], frozen.threshold = float("inf"), 1000
    assert list(frozen[CORPUS]) == [["0_new", *CORPUS[0][2:]], *CORPUS[1:]]


def test_min_count_can_be_lowered_after_counting():
    phrases = learn(CORPUS + [["hong", "kong"]] * 3)
    assert "hong_kong" not in phrases.export_phrases()
    phrases.min_count = 2
    assert "hong_kong" in phrases.export_phrases()


def test_a_subclass_decides_what_joins():
    class Never(FrozenPhrases):
        def score_candidate(self, word_a, word_b, in_between):
            return None, None

    assert list(Never(learn())[CORPUS]) == CORPUS


def test_an_empty_delimiter_joins_but_cannot_freeze():
    phrases = learn([["纽", "约"]] * 9, delimiter="", threshold=0.1)
    assert list(phrases[[["纽", "约"]] * 9]) == [["纽约"]] * 9
    with pytest.raises(SettingsError, match="empty delimiter"):
        phrases.freeze()


def test_copies_and_files(model, tmp_path):
    model.save(tmp_path / "phrases.gz")
    model.save(handle := io.BytesIO())
    (tmp_path / "handle").write_bytes(handle.getvalue())
    loaded = [type(model).load(tmp_path / name) for name in ("phrases.gz", "handle")]
    for each in pickle.loads(pickle.dumps(model)), copy.deepcopy(model), *loaded:
        assert (repr(each), each.scoring) == (repr(model), model.scoring)
        assert each.find_phrases(CORPUS) == model.find_phrases(CORPUS)
        assert list(each[CORPUS]) == JOINED


def count_less_one(**counts):
    return counts["bigram_count"] - 1


@pytest.mark.parametrize("scoring", ["default", count_less_one])
@pytest.mark.parametrize("form", ["packed", "dict", "frozen"])
def test_pickles_name_no_class_and_lose_nothing(form, scoring):
    model = learn(scoring=scoring, min_count=np.int64(5), progress_per=7)
    if form == "dict":
        model.vocab["added"] = 3
    model = model.freeze() if form == "frozen" else model
    model.note = {"source": b"news"}
    assert model.to_archive().metadata["kind"] == "phrases"
    data = pickle.dumps(model)
    assert b"wordkin.corpus" not in data
    twin = pickle.loads(data)
    if form != "frozen":
        assert type(twin._counts) is type(model._counts)
        assert twin.vocab == model.vocab
    assert vars(twin) == vars(model)
    assert list(twin[CORPUS]) == JOINED


def test_edits_that_no_file_can_hold_survive_a_pickle():
    learned, frozen = learn(), learn().freeze()
    learned.vocab["half"] = 0.5
    frozen.phrasegrams[7] = 1.0
    for model in learned, frozen:
        assert vars(pickle.loads(pickle.dumps(model))) == vars(model)


def test_pickles_of_the_first_version_open():
    objects = pickle.loads((FIXTURES / "version-1/objects.pickle").read_bytes())
    learned, frozen = objects["phrases"], objects["frozen"]
    assert frozen.phrasegrams
    for each in learned, pickle.loads(pickle.dumps(learned)):
        assert each.export_phrases() == frozen.phrasegrams
        each.add_vocab([["unseen", "pair"]])
        assert each.vocab["unseen_pair"] == 1
    phrase = next(iter(frozen.phrasegrams))
    assert list(frozen[[phrase.split("_")] * 9]) == [[phrase]] * 9


def test_files_of_the_first_version_open():
    frozen = FrozenPhrases.load(FIXTURES / "version-1/phrases.frozen.wordkin")
    learned = Phrases.load(FIXTURES / "version-1/phrases.wordkin")
    assert frozen.phrasegrams == learned.export_phrases() == learn().export_phrases()
    assert list(frozen[CORPUS]) == JOINED
    learned.add_vocab(CORPUS)
    assert (learned.vocab, learned.corpus_word_count) == (learn(CORPUS * 2).vocab, 112)


def test_a_corpus_may_be_a_stream_of_arrays(model):
    assert list(model[map(np.array, CORPUS)]) == JOINED


def test_a_custom_scorer_is_not_stored(tmp_path):
    phrases = learn(scoring=lambda **counts: counts["bigram_count"] - 1)
    phrases.freeze().save(tmp_path / "frozen")
    frozen = FrozenPhrases.load(tmp_path / "frozen")
    assert "not stored" in repr(frozen)
    assert list(frozen[CORPUS]) == JOINED

    phrases.save(tmp_path / "learned")
    with pytest.warns(WordkinWarning, match="not stored"):
        loaded = Phrases.load(tmp_path / "learned")
    with pytest.raises(SettingsError, match="assign it"):
        loaded[CORPUS[0]]
    loaded.scoring = npmi_scorer
    assert loaded[CORPUS[0]] == JOINED[0]


def test_wrong_files_are_named(tmp_path):
    short, untyped = learn().freeze().to_archive(), learn().freeze().to_archive()
    short.tensors["phrases.scores"] = np.zeros(1)
    untyped.metadata["phrases"]["threshold"] = "high"
    for cls, archive, message in [
        (FrozenPhrases, Archive({}), "holds no phrases"),
        (FrozenPhrases, short, "damaged"),
        (FrozenPhrases, untyped, "damaged"),
        (FrozenPhrases, learn().to_archive(), "not frozen"),
        (Phrases, short, "FrozenPhrases.load"),
    ]:
        write_archive(tmp_path / "wrong", archive)
        with pytest.raises(FormatError, match=f"wrong: .*{message}"):
            cls.load(tmp_path / "wrong")


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 0},
        {"min_count": "5"},
        {"threshold": 0},
        {"threshold": float("nan")},
        {"threshold": 10, "scoring": "npmi"},
        {"scoring": "pmi"},
        {"scoring": lambda a, b: 0},
        {"max_vocab_size": -1},
        {"delimiter": b"_"},
        {"connector_words": "english"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        Phrases(**options)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("corpus.txt", "string or path"),
        ([*CORPUS, "new york"], "sentence 9 is a string"),
        ([*CORPUS, None], "sentence 9 is missing"),
        ([*CORPUS, [1, 2]], "only strings"),
        ([[b"new", b"york"]], "only strings"),
    ],
)
def test_bad_corpora_are_named(model, corpus, message):
    with pytest.raises(CorpusError, match=message):
        Phrases(corpus)
    with pytest.raises(CorpusError, match=message):
        list(model[corpus])


def test_an_empty_corpus():
    with pytest.raises(CorpusError, match="no words"):
        Phrases([[], []])
    with pytest.warns(WordkinWarning, match="no words"):
        learn().add_vocab([])


def test_loading_and_joining_a_sentence_needs_no_numba():
    program = """
import sys
import wordkin.cli.phrases
from wordkin.corpus.phrases import FrozenPhrases, Phrases
for cls, path in zip((Phrases, FrozenPhrases), sys.argv[1:]):
    print(cls.load(path)[["new", "york"]], "numba" in sys.modules)
"""
    files = FIXTURES / "version-1/phrases.wordkin", FIXTURES / "version-1/phrases.frozen.wordkin"
    output = subprocess.check_output([sys.executable, "-c", program, *files], text=True)
    assert output.splitlines() == ["['new_york'] False"] * 2
