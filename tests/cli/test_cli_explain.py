import json
from pathlib import Path

import pytest
from helpers import ALL_MODELS, name_of, small

from wordkin.layers.huffman import HuffmanTree
from wordkin.models.explanation import explain
from wordkin.plots.tree import tree_figure


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_explain_prints_the_functions_numbers_and_keeps_the_file(wordkin, topics, model):
    trained = small(topics, epochs=1, **model)
    trained.save("model")
    saved = Path("model").read_bytes()
    expected = explain(trained, ["0_1", "0_2", "0_3"], "0_4", alpha=0.01, seed=3)
    line = "explain model --context 0_1 0_2 0_3 --target 0_4 --alpha 0.01 --seed 3"
    assert json.loads(wordkin(line + " --json")[1]) == expected
    code, out, err = wordkin(line)
    assert (code, err) == (0, "")
    assert out.count("predicts '0_4'") == (3 if model["sg"] else 1)
    for objective, title in (("hs", "Hierarchical softmax"), ("neg", "Negative sampling")):
        part = expected["predictions"][-1].get(objective)
        assert (title in out) == bool(part) == bool(model.get(objective, model["negative"]))
        if part:
            assert f"{part['product']:.4g}" in out
            assert all(f"{d['probability']:.4f}  {d['g']:+.5f}" in out for d in part["decisions"])
    assert Path("model").read_bytes() == saved


@pytest.fixture
def models(wordkin):
    model = small()
    model.build_vocab_from_freq({"queen": 9, "king": 8, 5: 7, -3: 6, "\x1b[red]": 5})
    model.save("model")
    model.wv.save("vectors")
    model.wv.save_word2vec_format("vectors.txt")


@pytest.mark.parametrize(
    "line",
    [
        "model --context king 5 --target=-3",
        "model --context 'king 5' --target=-3",
        "model --target -3 --context king 5",
        "--context king --context 5 --target=-3 model",
    ],
)
def test_explain_takes_integer_keys_and_any_order(wordkin, models, line):
    result = json.loads(wordkin(f"explain {line} --json")[1])
    assert (result["context"], result["target"]) == (["king", 5], -3)


def test_explain_prints_words_as_text(wordkin, models):
    _, out, _ = wordkin("explain model --context '\x1b[red]' --target '\x1b[red]'")
    assert "\x1b" not in out
    assert out.count("\\x1b[red]") == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("explain model --context king quen --target 5", "Did you mean 'queen'?"),
        ("explain model --context king --target 0", "'0' is not in the vocabulary"),
        ("explain model --context king --target 5 queen", "--target takes one word"),
        ("explain vectors --context king --target 5", "vectors is not a whole model"),
        ("explain vectors.txt --context king --target 5", "vectors.txt is not a whole model"),
        ("explain absent --context king --target 5", "absent: No such file"),
        ("huffman A=1 B", "'B' is not SYMBOL=WEIGHT"),
        ("huffman A=1 =2", "'=2' is not SYMBOL=WEIGHT"),
        ("huffman A=1, B=2", "'1,' is not a number"),
        ("huffman A=1 A=2", "'A' is given twice"),
        ("huffman A=1 B=-2", "the weight of 'B' must be"),
        ("huffman A=1 B=nan", "the weight of 'B' must be"),
        ("huffman A=1 B=2 --plot tree.doc", "must end in one of .png"),
        ("huffman --plot tree.png " + " ".join(f"s{n}=1" for n in range(65)), "room for 64"),
    ],
    ids=lambda text: text[:40],
)
def test_mistakes_get_one_line(wordkin, models, line, message):
    code, out, err = wordkin(line)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_huffman_prints_the_worked_example_and_draws_it(wordkin):
    code, out, err = wordkin("huffman A=7 B=5 C=2 D＝４ --plot tree.png")
    assert (code, err) == (0, "")
    rows = [" ".join(line.split()) for line in out.splitlines()[1:]]
    assert rows == ["A 7 0", "B 5 10", "C 2 110", "D 4 111", "Weighted path length: 35"]
    assert Path("tree.png").read_bytes().startswith(b"\x89PNG")


def test_symbols_may_hold_equals_signs_and_formulas(wordkin):
    _, out, _ = wordkin(r"huffman a=b=0.5 ==2 '$\oops$=1e1' --json --plot tree.svg")
    assert json.loads(out) == {
        "weights": {"a=b": 0.5, "=": 2, r"$\oops$": 10},
        "codes": {"a=b": "00", "=": "01", r"$\oops$": "1"},
        "weighted_path_length": 15,
    }
    assert r"$\oops$" in Path("tree.svg").read_text()


def test_pairs_run_together_are_refused(wordkin):
    code, out, err = wordkin("huffman A=7,B=5")
    assert (code, out, "'A=7,B=5' holds several pairs" in err) == (1, "", True)


def test_the_drawing_has_each_weight_bit_and_symbol_in_its_place():
    (axes,) = tree_figure(HuffmanTree.from_weights({"A": 7, "B": 5, "C": 2, "D": 4})).axes
    places = sorted((*text.get_position()[::-1], text.get_text()) for text in axes.texts)
    assert " ".join(text for *_, text in places) == "18 0 1 7 11 A 0 1 5 6 B 0 1 2 4 C D"
    assert len(axes.lines) == 6
