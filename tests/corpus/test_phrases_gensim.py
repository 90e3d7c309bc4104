"""On the same corpus, the same counts, phrases, scores and sentences as gensim."""

import inspect

import pytest
from gensim.models import phrases as theirs
from gensim.models.word2vec import LineSentence as GensimLines
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import wordkin.corpus.phrases as ours
from wordkin.corpus.phrases import sources
from wordkin.sources.sentences import LineSentence

NEWS = datapath("lee_background.cor")
TOKENS = ["a", "b", "c", "of", "the", "a_b", "b_c", "_", "x y", "\n", "森林", "eightbyt", "\ud800"]


def share_of_rarer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count / min(worda_count, wordb_count) + len_vocab / corpus_word_count / 100


def assert_same(mine, gensims, corpus, their_corpus):
    frozen, their_frozen = mine.freeze(), gensims.freeze()
    assert list(frozen.phrasegrams.items()) == list(their_frozen.phrasegrams.items())
    for model, their_model in (mine, gensims), (frozen, their_frozen):
        assert list(model[corpus]) == list(their_model[their_corpus])
        assert model.find_phrases(corpus) == their_model.find_phrases(their_corpus)
    assert list(mine.vocab.items()) == list(gensims.vocab.items())
    assert mine.corpus_word_count == gensims.corpus_word_count
    assert mine.min_reduce == gensims.min_reduce


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"connector_words": ours.ENGLISH_CONNECTOR_WORDS, "min_count": 2, "delimiter": " "},
        {"scoring": "npmi", "threshold": 0.4, "max_vocab_size": 9000, "connector_words": ["of"]},
        {"scoring": share_of_rarer, "threshold": 0.9},
    ],
)
def test_news(options):
    lines, their_lines = LineSentence(NEWS), list(GensimLines(NEWS))
    mine, gensims = ours.Phrases(lines, **options), theirs.Phrases(their_lines, **options)
    assert len(mine.export_phrases()) > 50
    assert_same(mine, gensims, lines, their_lines)


def test_a_second_pass_finds_longer_phrases(monkeypatch):
    monkeypatch.setattr(sources, "BATCH", 5000)
    joined = ours.Phrases(LineSentence(NEWS))[LineSentence(NEWS)]
    their_joined = list(theirs.Phrases(GensimLines(NEWS))[GensimLines(NEWS)])
    mine = ours.Phrases(joined)
    assert any(phrase.count("_") == 2 for phrase in mine.find_phrases(joined))
    assert_same(mine, theirs.Phrases(their_joined), joined, their_joined)


def test_long_lines_are_cut_where_line_sentence_cuts_them(tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin.text.lines.BLOCK", 7001)
    lines = ["a b c " * 7000, "", "a\u3000b " * 5000 + " ", "c " + "a b " * 5000, "ab" * 15000]
    (file := tmp_path / "long.txt").write_text("\n".join(lines), encoding="utf-8")
    corpus, their_corpus = LineSentence(file), list(GensimLines(str(file)))
    options = {"threshold": 1e-6}
    mine, gensims = ours.Phrases(corpus, **options), theirs.Phrases(their_corpus, **options)
    assert_same(mine, gensims, corpus, their_corpus)


corpora = st.lists(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=12), min_size=1)
settings = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 3),
        "threshold": st.sampled_from([0.01, 0.5]),
        "scoring": st.sampled_from(["default", "npmi"]),
        "delimiter": st.sampled_from(["_", "__", " ", "\n", "·"]),
        "connector_words": st.sets(st.sampled_from(["of", "the", "x y", "b_c"])),
        "max_vocab_size": st.sampled_from([1000, 1000, 20, 3]),
    }
)


@given(corpora, corpora, settings, st.integers(1, 30))
def test_awkward_tokens_at_any_block_size(first, second, options, batch):
    first *= 3
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BATCH", batch)
        mine, gensims = ours.Phrases(first, **options), theirs.Phrases(first, **options)
        for sentence in second:
            assert list(mine.analyze_sentence(sentence)) == list(gensims.analyze_sentence(sentence))
        assert_same(mine, gensims, first + second, first + second)
        mine.add_vocab(second)
        gensims.add_vocab(second)
        assert_same(mine, gensims, second, second)


def test_a_word_that_was_counted_only_as_a_rare_pair():
    corpus = [["a", "b_c"]] * 9 + [["a", "b"], ["c"]]
    mine, gensims = (library.Phrases(corpus, threshold=0.1) for library in (ours, theirs))
    assert mine[["a_b", "c"]] == gensims[["a_b", "c"]] == ["a_b_c"]


@pytest.mark.parametrize("name", ["Phrases", "FrozenPhrases", "original_scorer", "npmi_scorer"])
def test_signatures(name):
    mine, gensims = (inspect.signature(getattr(each, name)).parameters for each in (ours, theirs))
    assert [(p.name, p.default) for p in mine.values()] == [
        (p.name, p.default) for p in gensims.values()
    ]


def test_connector_words():
    assert ours.ENGLISH_CONNECTOR_WORDS == theirs.ENGLISH_CONNECTOR_WORDS


def test_gensims_phrases_can_be_frozen(tmp_path):
    gensims = theirs.Phrases([["a", "b"]] * 9, threshold=0.1)
    ours.FrozenPhrases(gensims).save(tmp_path / "phrases")
    assert ours.FrozenPhrases.load(tmp_path / "phrases")[["a", "b"]] == ["a_b"]
