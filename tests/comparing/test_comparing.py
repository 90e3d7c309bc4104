import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import planted_side

import wordkin
from wordkin import Comparison, compare_corpora, compare_groups
from wordkin.comparing.texts import side_documents
from wordkin.errors import CorpusError, FormatError, SettingsError, WordkinWarning

QUICK = {"progress": False, "deals": 5, "epochs": 5}
TOPICS_0_1 = [(f"t0w{n}", f"t1w{n}") for n in range(3)]


@pytest.fixture(scope="module")
def sides():
    return planted_side(0, mouse=0), planted_side(1, mouse=1)


@pytest.fixture(scope="module")
def comparison(sides):
    return compare_corpora(*sides, progress=False)


@pytest.fixture(scope="module")
def quick(sides):
    return compare_corpora(*sides, **QUICK, workers=1)


def test_the_planted_change_comes_first_and_stands_alone(comparison):
    first, *others = comparison.changes
    assert (first.word, first.is_significant) == ("mouse", True)
    assert 0.4 < first.low < first.change < first.high
    assert {word[:2] for word in first.gained} == {"t1"}
    assert {word[:2] for word in first.lost} == {"t0"}
    assert not any(row.is_significant for row in others)
    assert len(comparison) == len(others) + 1 == 121
    assert comparison["MOUSE"] == first == comparison.top(1)[0]
    assert [row.q_value for row in comparison] == sorted(row.q_value for row in comparison)


def test_counts_are_those_of_each_side(comparison, sides):
    counts = [" ".join(side).split().count("mouse") for side in sides]
    assert [comparison["mouse"].first_count, comparison["mouse"].second_count] == counts


def test_a_word_of_one_side_is_listed_apart(comparison):
    (row,) = comparison.one_sided["first"]
    assert (row.word, row.second_count, comparison.one_sided["second"]) == ("carriage", 0, [])
    assert "carriage" not in comparison
    assert "carriage" in dict(comparison.neighbours("t7w0", topn=15)["first"])
    with pytest.raises(SettingsError, match=r"too rare.* and 0 in 'second'.*needs 20"):
        comparison["carriage"]
    with pytest.raises(SettingsError, match=r"neither corpus.*Did you mean 'mouse'"):
        comparison["mouze"]


@pytest.mark.parametrize("documents", [40, 300])
def test_nothing_stands_above_the_noise_where_nothing_changed(documents):
    same = compare_corpora(planted_side(2, 1), planted_side(3, 1, documents), progress=False)
    assert same.count_significant() == 0
    assert np.mean([row.low <= 0 <= row.high for row in same]) > 0.9


def test_an_axis_shows_which_way_a_word_went(comparison):
    scores = comparison.project(["mouse", "t0w9"], TOPICS_0_1)
    moved, stayed = scores["mouse"], scores["t0w9"]
    assert moved.first.low > 0.3
    assert moved.second.high < -0.3
    assert moved.difference.value == pytest.approx(moved.second.value - moved.first.value)
    assert moved.difference.high < -0.8
    assert abs(stayed.difference.value) < 0.1


def test_weat_changes_its_sign_with_the_word(comparison):
    lists = ["mouse"], ["t4w0", "t5w0"], ["t0w0", "t0w1"], ["t1w0", "t1w1"]
    effect = comparison.weat(*lists)
    assert effect.first.low > 1
    assert effect.second.high < -1
    assert effect.difference.high < -2


def test_the_sides_vectors_lie_in_one_space(comparison):
    first, second = comparison.vectors
    assert first["t3w3"] @ second["t3w3"] > 0.8
    assert second.most_similar([first["mouse"]], topn=1)[0][0].startswith("t0")


def test_one_seed_gives_one_result_on_any_threads(sides, quick):
    assert compare_corpora(*sides, **QUICK, workers=64).changes == quick.changes
    assert compare_corpora(*sides, **QUICK, seed=2).changes != quick.changes


def test_every_kind_of_source_gives_the_same(sides, quick, tmp_path):
    for name, side in zip("ab", sides, strict=True):
        (tmp_path / name).mkdir()
        for number, text in enumerate(side):
            raw = "\ufeff" + text.upper().replace("\n", ".\r\n\r\n")
            (tmp_path / name / f"{number:02}.txt").write_bytes(raw.encode())
    tokens = [[list(map(str.split, text.split("\n"))) for text in side] for side in sides]
    sources = [
        (tmp_path / "a", sorted((tmp_path / "b").iterdir())),
        (iter(tokens[0]), iter(tokens[1])),
        (tokens[0], wordkin.TableColumn(pd.DataFrame({"text": sides[1]}), "text")),
        (pd.Series([None, *sides[0]]), tokens[1]),
    ]
    for pair in sources:
        assert compare_corpora(*pair, **QUICK).changes == quick.changes


def test_a_table_is_parted_by_a_column_however_it_is_typed(sides, quick):
    parties = ["Whig", "whig "] * 20 + ["Tory", "ＴＯＲＹ"] * 20 + ["Other", None]
    table = pd.DataFrame({"text": [*sides[0], *sides[1], "a b", "c d"], "party": parties})
    with pytest.warns(WordkinWarning, match="1 row.* on neither side"):
        found = compare_groups(table, "text", by="party", groups=["WHIG", "tory"], **QUICK)
    assert found.changes == quick.changes
    with pytest.raises(SettingsError, match=r"has 3: \['Whig', 'Tory', 'Other'\]"):
        compare_groups(table.dropna(), "text", by="party")
    with pytest.raises(SettingsError, match=r"no row is in the group 'Wig'.*'Whig'"):
        compare_groups(table.dropna(), "text", by="party", groups=["Wig", "Tory"])


def test_a_single_file_is_dealt_by_its_lines(sides, tmp_path):
    for name, side in zip(["old.txt", "new.txt"], sides, strict=True):
        (tmp_path / name).write_text("\n".join(side))
    found = compare_corpora(tmp_path / "old.txt", tmp_path / "new.txt", **QUICK)
    assert found.names == ("old.txt", "new.txt")
    assert found.facts["documents"] == [2400, 2400]
    assert found.changes[0].word == "mouse"


def test_copies_of_a_document_do_not_pass_for_agreement():
    copied = compare_corpora(planted_side(2, 1) * 4, planted_side(3, 1) * 4, **QUICK)
    assert copied.facts["documents"] == [40, 40]
    assert copied.count_significant() == 0


def test_a_word_that_three_documents_repeat_has_not_changed():
    first, second = planted_side(2, 1), planted_side(3, 1)
    for number in range(3):
        second[number] += "\nt5w0 t5w1 rare t5w2 t5w3" * 25
    for number in range(25):
        first[number] += "\nt2w0 t2w1 rare t2w2 t2w3"
        second[number] += "\nt2w0 t2w1 rare t2w2 t2w3"
    found = compare_corpora(first, second, **QUICK)
    assert found["rare"].change > 0.2
    assert not found["rare"].is_significant


def test_raw_chinese_needs_its_tokenizer_and_then_shows_the_change(sides):
    pytest.importorskip("rjieba")
    spelt = {f"t{n // 15}w{n % 15}": chr(0x4E00 + 7 * n) + "乇" for n in range(120)}
    spelt |= {"mouse": "鼠标", "carriage": "马车", "\n": "。\n"}
    raw = [
        ["".join(map(spelt.get, text.replace("\n", " \n ").split(" "))) for text in side]
        for side in sides
    ]
    with pytest.raises(CorpusError, match='add tokenizer="chinese"'):
        compare_corpora(*raw)
    words = [(word, 10_000) for word in spelt.values() if len(word.strip("。\n")) == 2]
    found = compare_corpora(*raw, tokenizer="chinese", user_dict=words, **QUICK)
    assert found.changes[0].word == "鼠标"


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda texts: [], r"'second' has too little text: 0 words.*needs 20,000"),
        (lambda texts: texts[:20], r"too little text: 12,000 words"),
        (lambda texts: ["\n".join(texts[n::5]) for n in range(5)], r"5 different.*needs 10"),
        (lambda texts: ["\n".join(texts[:20]), *texts[20:]], r"holds 50% of the words"),
        (lambda texts: [text.replace("t", "s") for text in texts], r"only 1 word.*needs 30"),
        (lambda texts: pd.DataFrame({"text": texts}), r"is a table.*TableColumn"),
        (lambda texts: [__file__], r"names a file.*Path"),
        (lambda texts: 7, r"cannot iterate"),
    ],
)
def test_too_little_is_refused_with_what_is_needed(sides, second, message):
    with pytest.raises(CorpusError, match=message):
        compare_corpora(sides[0], second(sides[1]))


@pytest.mark.parametrize(
    "options", [{"deals": 1}, {"min_count": 1}, {"names": ["a", "A"]}, {"workers": 0}]
)
def test_bad_settings_are_refused(sides, options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        compare_corpora(*sides, **options)


def test_a_result_is_saved_whole(comparison, tmp_path):
    path = tmp_path / "study.wordkin"
    comparison.save(path)
    for opened in Comparison.load(path), pickle.loads(pickle.dumps(comparison)):
        assert opened.changes == comparison.changes
        assert opened.one_sided == comparison.one_sided
        assert opened.project("Mouse", TOPICS_0_1) == comparison.project("Mouse", TOPICS_0_1)
    with pytest.raises(FormatError, match=r"Comparison\.load"):
        wordkin.load_vectors(path)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet"])
def test_tables_hold_every_row(comparison, tmp_path, suffix):
    path = tmp_path / f"change.{suffix}"
    comparison.save_table(path)
    read = {
        "csv": pd.read_csv,
        "tsv.gz": pd.read_table,
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": pd.read_parquet,
    }
    table, expected = read[suffix](path), pd.DataFrame(comparison.changes)
    pd.testing.assert_frame_equal(table.iloc[:, :8], expected.iloc[:, :8], rtol=1e-3)
    assert table.gained[0][0] == ("t" if "sv" in suffix else expected.gained[0][0])


def test_words_in_a_table_stay_text(sides, tmp_path):
    risky = [[text.replace("mouse", "=1+1").replace("t1", "@t1") for text in s] for s in sides]
    compare_corpora(*risky, tokenizer="whitespace", **QUICK).save_table(tmp_path / "out.csv")
    row = pd.read_csv(Path(tmp_path, "out.csv")).iloc[0]
    assert (row.word, row.gained[:4]) == ("'=1+1", "'@t1")


def test_the_paths_of_a_glob_are_files_and_a_mapping_is_refused(sides, tmp_path):
    for number, text in enumerate(sides[0]):
        (tmp_path / f"{number:02}.txt").write_text(text)
    found = side_documents(tmp_path.glob("*.txt"), "old", "utf-8")
    assert [" ".join(each.sentences).split() for each in found] == [t.split() for t in sides[0]]
    with pytest.raises(CorpusError, match=r"pass its values\(\)"):
        compare_corpora(dict(enumerate(sides[0])), sides[1])
