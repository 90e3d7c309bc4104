import numpy as np
import pytest

from wordkin.errors import FormatError, WordkinWarning
from wordkin.formats.testsets import Section, read_analogies, read_test_set, read_word_pairs
from wordkin.vectors import KeyedVectors
from wordkin.vectors.evaluation import EvaluationError, score_analogies

PAIRS = [("man", "king", 7.5), ("man", "queen", 2.0), ("woman", "queen", 8.25)]
PAIRS_TEXT = "man\tking\t7.5\nman\tqueen\t2\nwoman\tqueen\t8.25\n"
QUESTION = ("man", "king", "woman", "queen")


@pytest.fixture
def wv():
    vectors = KeyedVectors(3)
    vectors.add_vectors(
        [*QUESTION, "oak"], [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, -1]]
    )
    return vectors


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "test").write_bytes(text.encode(encoding))
        return tmp_path / "test"

    return write


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_sections_have_accuracy_and_coverage(wv, method):
    known = [QUESTION, QUESTION, (*QUESTION[:3], "oak"), (*QUESTION[:3], "king")]
    sections = [Section("known", known), Section("unknown", [("a", "b", "c", "d")])]
    scores = score_analogies(wv.index_to_key, wv.vectors, sections, method=method)
    assert [(each.accuracy, each.coverage) for each in scores] == [(0.5, 1), (None, 0), (0.5, 0.8)]


def test_zero_vectors_answer_nothing(wv, file):
    wv.vectors[:] = 0
    assert wv.evaluate_word_analogies(file(" ".join(QUESTION)))[0] == 0
    with pytest.raises(EvaluationError, match="do not vary"):
        wv.evaluate_word_pairs(file(PAIRS_TEXT))


@pytest.mark.parametrize("dummy", [False, True])
def test_nothing_usable_is_a_message_and_not_a_score(wv, file, dummy):
    with pytest.raises(EvaluationError, match="none of the 1 questions"):
        wv.evaluate_word_analogies(file(": a\nman king woman witch\n"), dummy4unknown=dummy)
    with pytest.raises(EvaluationError, match="0 of the 2"):
        wv.evaluate_word_pairs(file("man\telf\t1\nelf\timp\t2\n"), dummy4unknown=dummy)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff: royal\r\n\r\nman king woman queen\r\n",
        "# a comment\r:royal\r man\tking\u3000woman  queen ",
    ],
)
def test_spellings_of_one_analogy_file(file, text):
    assert read_analogies(file(text)) == [("royal", [QUESTION])]
    assert read_test_set(file(text)) == ([("royal", [QUESTION])], [])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAIRS_TEXT.replace("\n", "\r\n\r\n"),
        "My ratings of 2024\n\nWord 1,Word 2,Human (mean)\n" + PAIRS_TEXT.replace("\t", ","),
        PAIRS_TEXT.replace("\t", ";").replace(".", ",").replace("\n", ";\n;;;\n"),
        PAIRS_TEXT.replace("\t", "  "),
        PAIRS_TEXT.replace("\t", ", ").replace("king", '"king"'),
    ],
)
def test_spellings_of_one_pairs_file(file, text):
    assert read_word_pairs(file(text)) == PAIRS
    assert read_test_set(file(text)) == ([], PAIRS)


def test_skipped_lines_are_reported(file):
    with pytest.warns(WordkinWarning, match="skipped 1 line.*line 3"):
        read_analogies(file(": a\na b c d\na b c\n"))
    with pytest.warns(WordkinWarning, match="skipped 2 line.*line 1"):
        assert read_word_pairs(file("a\tb\t1.2.3\n" + PAIRS_TEXT + "a\tb\tnan\n")) == PAIRS
    with pytest.warns(WordkinWarning, match="skipped 1 line.*line 2"):
        assert read_word_pairs(file("a\tb\tscore\na\tb\tn/a\n" + PAIRS_TEXT)) == PAIRS


def test_pairs_with_a_fourth_column_are_not_taken_for_analogies(file):
    assert read_test_set(file(PAIRS_TEXT.replace("\n", "\tnote\n"))) == ([], PAIRS)
    assert read_test_set(file(": ids\n1 2 3 4\n")) == ([("ids", [("1", "2", "3", "4")])], [])


@pytest.mark.parametrize("read", [read_analogies, read_word_pairs, read_test_set])
def test_other_files_are_named(file, read):
    with pytest.raises(FormatError, match="empty"):
        read(file("\n"))
    with pytest.raises(FormatError, match="line 1 is 'a,b,c,d'"):
        read(file("a,b,c,d\n"))
    with pytest.raises(FormatError, match=r"line 2 .*encoding"):
        read(file(": a\n森林 河流 高山 大海\n", "gbk"))


def test_the_chinese_questions(shared):
    sections = read_analogies(shared / "data" / "ca8-semantic.txt")
    assert [section.name for section in sections] == ["geography", "nature", "history", "people"]
    keys = ["广东", "粤剧", "浙江", "越剧"]
    matrix = np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1]])
    total = score_analogies(keys, matrix, sections)[-1]
    assert tuple(keys) in total.correct
    assert total.questions == 7636
