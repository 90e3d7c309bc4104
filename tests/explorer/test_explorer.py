"""The explorer's answers and guards, without a browser."""

import mimetypes
import re
import socket
import sys
import threading

import numpy as np
import pytest
from helpers import FIXTURES, small
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("flask")
pytest.importorskip("plotly")
pytest.importorskip("sklearn")
pytest.importorskip("waitress")

from wordkin import KeyedVectors, Word2Vec
from wordkin.errors import FormatError, WordkinWarning
from wordkin.explorer import maps
from wordkin.explorer.app import create_app
from wordkin.explorer.completion import Completer
from wordkin.explorer.explored import Explored, open_explored
from wordkin.explorer.tokens import lasting_token
from wordkin.layers.huffman import HuffmanTree
from wordkin.vectors import save_vectors, search
from wordkin.vectors.projection import project

TOKEN = "secret"
WORDS = ["man", "king", "woman", "queen", "森林"]
MATRIX = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [-1, -1, 0]]


def vectors_of(keys=WORDS, matrix=MATRIX, **extras):
    vectors = KeyedVectors(len(matrix[0]))
    vectors.add_vectors(keys, matrix, extras)
    return vectors


def client_of(explored):
    return admitted(create_app(explored, TOKEN))


def admitted(app):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"token {TOKEN}"
    return client


def words_in(answer):
    return [result["word"] for result in answer["results"]]


@pytest.fixture(scope="module")
def client():
    return client_of(Explored("royal", vectors_of()))


@pytest.fixture(scope="module")
def model_file(topics, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "topics.wordkin"
    small(topics, sg=1, hs=1, negative=0, epochs=3).save(path)
    return str(path)


def test_neighbours_and_analogies_are_the_librarys(client):
    assert client.get("/api/word?word=man&topn=1").json == {
        "word": "man",
        "rank": 1,
        "count": None,
        "path": None,
        "results": [{"word": "king", "score": 0.707107}],
    }
    assert words_in(client.get("/api/analogy?a=man&b=king&c=woman").json) == ["queen", "森林"]
    assert client.get("/api/word", query_string={"word": " 森林\u3000"}).json["rank"] == 5


def test_an_unknown_word_gets_the_command_lines_suggestions(client):
    for address in ("word?word=quen", "map?word=quen", "analogy?a=man&b=quen&c=king"):
        answer = client.get(f"/api/{address}")
        assert answer.status_code == 404
        assert answer.json == {
            "error": "'quen' is not in the vocabulary. Did you mean 'queen'?",
            "word": "quen",
            "close": ["queen"],
        }


def test_search_puts_equals_before_beginnings_before_parts():
    words = ["woman", "manner", "new_york", "Man", "oak", "mankind", "Straße", "森林", "林业"]
    explored = Explored("", vectors_of(words, np.eye(len(words))))
    for typed, found in {
        "MAN": ["Man", "manner", "mankind", "woman"],
        " New Y": ["new_york"],
        "strass": ["Straße"],
        "林": ["林业", "森林"],
        ".*": [],
        "": words[:4],
    }.items():
        assert explored.search(typed, 4) == {"words": found}


@given(st.lists(st.text("aAß林_\0", max_size=4), max_size=9), st.text("asß林\0", max_size=3))
def test_search_finds_what_a_loop_finds(words, typed):
    text, folded = typed.casefold(), [word.casefold() for word in words]
    ranked = sorted(
        (word != text, not word.startswith(text), at)
        for at, word in enumerate(folded)
        if text in word
    )
    assert Completer(words).find(typed, 5) == [at for *_, at in ranked[:5]]


def test_a_map_is_the_projection_of_the_word_and_its_neighbours(client):
    near = client.get("/api/map?word=king&size=3").json
    assert (near["words"], near["scores"]) == (["king", "man", "queen"], [1, 0.707107, 0.5])
    expected = project(vectors_of()[near["words"]])
    np.testing.assert_allclose(np.transpose([near["x"], near["y"]]), expected)
    by_pca, by_tsne = (client.get(f"/api/map?method={name}").json for name in ("pca", "tsne"))
    assert by_pca["words"] == by_tsne["words"] == WORDS
    assert by_pca["x"] != by_tsne["x"]


def test_frequency_follows_the_counts_and_not_the_rows():
    explored = Explored("", vectors_of(count=[1, 5, 2, 9, 2]))
    assert explored.search("", 5)["words"] == ["queen", "king", "woman", "森林", "man"]
    assert client_of(explored).get("/api/map?size=2").json["words"] == ["queen", "king"]
    assert explored.word("king", 1)["rank"] == 2


def test_a_slow_map_holds_up_no_other_answer_and_one_that_nobody_awaits_is_dropped(monkeypatch):
    started, released, is_slow = threading.Event(), threading.Event(), False

    def stalling(vectors, method):
        if method == "tsne" and len(vectors) == 5 and is_slow:
            started.set()
            assert released.wait(60)
        return project(vectors)

    monkeypatch.setattr(maps, "project", stalling)
    app = create_app(Explored("", vectors_of()), TOKEN)
    remembered, is_slow = admitted(app).get("/api/map?method=tsne&word=king").json, True
    slow = threading.Thread(target=admitted(app).get, args=["/api/map?method=tsne"])
    slow.start()
    try:
        assert started.wait(60)
        assert admitted(app).get("/api/map?word=man").status_code == 200
        assert admitted(app).get("/api/map?method=tsne&word=king").json == remembered
        assert admitted(app).get("/api/map?method=tsne&size=4").status_code == 200
        left = {"waitress.client_disconnected": lambda: True}
        dropped = admitted(app).get("/api/map?method=tsne&word=man", environ_base=left)
        assert dropped.status_code == 204
    finally:
        released.set()
        slow.join()


def test_a_whole_model_shows_its_training_and_its_huffman_codes(model_file):
    model, client = Word2Vec.load(model_file), client_of(open_explored(model_file))
    assert client.get("/api/model").json == {
        "name": "topics.wordkin",
        "words": 40,
        "dimensions": 16,
        "has_counts": True,
        "training": {
            "model": "skipgram",
            "hs": True,
            "negative": 0,
            "loss": model.loss_history,
            "fixed_sample_loss": model.fixed_sample_losses,
        },
    }
    counts = {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}
    codes = HuffmanTree.from_weights(counts).codes
    for word, code in codes.items():
        answer = client.get(f"/api/word?word={word}").json
        assert answer["count"] == counts[word]
        assert "".join(str(step["bit"]) for step in answer["path"]) == code
        assert [step["words"] for step in answer["path"]] == [
            sum(other.startswith(code[: depth + 1]) for other in codes.values())
            for depth in range(len(code))
        ]


@pytest.mark.parametrize("limit", [None, 30])
def test_no_request_measures_all_the_vectors_again(model_file, monkeypatch, limit):
    client, lengths, shapes = client_of(open_explored(model_file, limit=limit)), search.lengths, []
    monkeypatch.setattr(search, "lengths", lambda rows: shapes.append(rows.shape) or lengths(rows))
    word = client.get("/api/search?text=").json["words"][0]
    assert client.get(f"/api/word?word={word}").json["path"]
    assert client.get(f"/api/map?word={word}&size=5").status_code == 200
    assert shapes
    assert (limit or 40, 16) not in shapes


@pytest.mark.parametrize("name", ["v.wordkin", "v.bin", "v.txt.gz"])
def test_vectors_alone_open_from_any_format(tmp_path, name):
    save_vectors(vectors_of(), tmp_path / name)
    explored = open_explored(str(tmp_path / name), limit=4)
    assert explored.summary() == {
        "name": name,
        "words": 4,
        "dimensions": 3,
        "training": None,
        "has_counts": False,
    }
    assert words_in(explored.word("man", 9)) == ["king", "woman", "queen"]


def test_integer_keys_are_typed_as_digits_and_never_taken_for_rows():
    client = client_of(Explored("", vectors_of([2**63 - 1, -7, 0, 12, 120])))
    assert words_in(client.get("/api/word?word=-7&topn=1").json) == [str(2**63 - 1)]
    assert words_in(client.get(f"/api/analogy?a={2**63 - 1}&b=-7&c=0").json)[0] == "12"
    assert client.get("/api/map?word=0&size=2").json["words"] == ["0", "12"]
    assert client.get("/api/search?text=12").json["words"] == ["12", "120"]
    assert client.get("/api/word?word=1").status_code == 404


def test_a_lone_word_and_a_zero_vector_have_answers():
    client = client_of(Explored("", vectors_of(["oak"], [[0.0]])))
    assert client.get("/api/word?word=oak").json["results"] == []
    assert client.get("/api/map?word=oak&method=tsne").json["x"] == [0]
    answer = Explored("", vectors_of(["oak", "elm"], [[0.0], [1.0]])).word("oak", 5)
    assert (answer["results"], answer["is_zero"]) == ([], True)


def test_an_epoch_without_a_loss_is_null(model_file):
    model = Word2Vec.load(model_file)
    model.loss_history = [2.0, float("nan")]
    assert Explored("", model.wv, model).summary()["training"]["loss"] == [2.0, None]


def test_vectors_that_cannot_be_explored_are_refused():
    with pytest.raises(FormatError, match="empty holds no vectors"):
        Explored("empty", KeyedVectors(3))
    with pytest.raises(FormatError, match=r"NaN or infinity, such as that of 'elm'"):
        Explored("", vectors_of(["oak", "elm"], [[1], [np.nan]]))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("word", "word is missing"),
        ("analogy?a=man&b=king", "c is missing"),
        ("word?word=man&topn=0", "topn must be a whole number from 1 to 1000"),
        ("word?word=man&topn=²", "topn must be"),
        ("map?size=1001", "size must be"),
        ("map?method=umap", "pca or tsne"),
        pytest.param("search?text=" + "x" * 1001, "at most 1,000 characters", id="long"),
    ],
)
def test_a_bad_request_is_told_the_cause(client, address, cause):
    answer = client.get(f"/api/{address}")
    assert (answer.status_code, cause in answer.json["error"]) == (400, True)


@pytest.mark.parametrize("route", ["/", "/api/model", "/static/main.js"])
def test_only_this_machines_own_names_are_served(client, route):
    def status(host):
        with client.get(route, headers={"Host": host}) as response:
            return response.status_code

    assert [status(host) for host in ("127.0.0.1:8642", "localhost:9000")] == [200, 200]
    assert [status(host) for host in ("other.invalid", "localhost.other.invalid:80")] == [400, 400]


def test_another_sites_page_may_link_here_but_not_ask(client):
    for sender in ("cross-site", "same-site"):
        assert client.get("/api/model", headers={"Sec-Fetch-Site": sender}).status_code == 403
        with client.get("/", headers={"Sec-Fetch-Site": sender}) as page:
            assert page.status_code == 200


def test_nothing_of_the_model_is_served_without_the_token():
    app = create_app(Explored("royal", vectors_of()), TOKEN)
    stranger, question = (
        app.test_client(),
        {"word": "man", "text": "", "a": "man", "b": "king", "c": "woman"},
    )
    asked = [rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/")]
    assert len(asked) >= 6
    for rule in asked:
        method = "POST" if "POST" in rule.methods else "GET"
        for wrong in ("", "secre", "secrets", "sécret"):
            in_header = {"query_string": question, "headers": {"Authorization": f"token {wrong}"}}
            for how in (in_header, {"query_string": question | {"token": wrong}}):
                answer = stranger.open(rule.rule, method=method, **how)
                assert (answer.status_code, list(answer.json)) == (401, ["error"])
    with stranger.get("/") as page:
        assert (page.status_code, "royal" in page.text) == (200, False)
    assert stranger.get(f"/api/model?token={TOKEN}").json["name"] == "royal"
    assert create_app(Explored("", vectors_of())).test_client().get("/api/model").status_code == 401


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
def test_the_token_lasts_as_long_as_it_is_private(tmp_path):
    file = tmp_path / "new" / "token"
    first = lasting_token(file)
    assert (lasting_token(file), len(first), file.stat().st_mode & 0o777) == (first, 48, 0o600)
    file.chmod(0o644)
    assert first != lasting_token(file) == lasting_token(file)
    file.write_text("")
    assert len(lasting_token(file)) == 48
    with pytest.warns(WordkinWarning, match="cannot keep the token"):
        assert len(lasting_token(file / "token")) == 48


def test_a_taken_port_is_named_before_the_model_is_read(wordkin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, _, said = wordkin(f"explore absent --port {port}")
    assert code == 1
    assert re.search(f"port {port}: .*--port", said)


@pytest.mark.parametrize("package", ["flask", "plotly", "sklearn", "waitress"])
def test_a_missing_package_names_the_extra(wordkin, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    code, _, said = wordkin("explore absent --port 0")
    assert (code, "[explore]" in said) == (1, True)


def test_scripts_are_scripts_whatever_the_registry_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    save_vectors(vectors_of(), tmp_path / "a")
    client = create_app(open_explored(str(tmp_path / "a"))).test_client()
    with client.get("/static/main.js") as reply:
        assert reply.mimetype == "text/javascript"


@pytest.mark.parametrize("name", ["vectors.wordkin", "text-model.wordkin"])
def test_the_file_may_be_written_over_while_it_is_explored(tmp_path, name):
    (path := tmp_path / name).write_bytes((FIXTURES / "version-1" / name).read_bytes())
    explored = open_explored(str(path))
    before = explored.word(explored.frequent[0], 3)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert explored.word(explored.frequent[0], 3) == before


@pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
def test_predict_gives_no_language_to_numbers_and_emoji_either(wordkin, shared, tmp_path):
    (tmp_path / "texts.txt").write_text("12345\n😰\n❤️\n你好\n", "utf-8")
    _, printed, said = wordkin(f"predict {shared / 'data' / 'lid.176.ftz'} texts.txt")
    assert "3 of 4 texts have no known word" in said
    assert printed.splitlines() == [*["(no known word)"] * 3, "zh\t0.9410"]
