"""What the page shows for items, documents, classifiers, bare vectors and comparisons."""

import re

import pytest
from browsing import expect, expect_scores, exploring, middle_of, serving, state_of
from helpers import planted_side, small

from wordkin import Doc2Vec, FastText, TaggedDocument, TextClassifier, compare_corpora
from wordkin.explorer.explored import Names


def test_items_are_shown_and_found_by_their_titles(page, topics, tmp_path):
    model = small([[int(word.replace("_", "")) for word in words] for words in topics])
    model.wv.set_titles({item: f"<b>Film {item:02}" for item in model.wv.index_to_key})
    model.save(tmp_path / "model")
    with serving(tmp_path / "model") as address:
        page.goto(address)
        page.fill("#search input", "film 12")
        page.locator("#search").get_by_role("option", name="<b>Film 12").click()
        expect(page.locator("#map .chosen text")).to_have_text("<b>Film 12")
        expect(page.locator("#next a small")).to_have_text([str(k) for k, _ in model.recommend(12)])
        for panel in "analogy", "path", "text":
            expect(page.locator(f"#{panel}")).to_be_hidden()


def test_a_pasted_text_finds_its_documents(page, topics, tmp_path):
    documents = [TaggedDocument(words, [n]) for n, words in enumerate(topics)]
    (model := small(documents, kind=Doc2Vec)).save(tmp_path / "model")
    nearest = model.dv.most_similar([model.infer_vector("1_1 1_2 1_3")], topn=5)
    with serving(tmp_path / "model") as address:
        page.goto(address)
        page.fill("#text textarea", "zebra")
        page.click("#text button")
        expect(page.locator("#text").get_by_role("alert")).to_contain_text("No word of 'zebra'")
        page.fill("#text textarea", "1_1 1_2\n1_3")
        page.click("#text button")
        expect_scores(page, "text", nearest)
        expect(page.locator("#text .note").first).to_have_text("Used 3 of 3 words.")
        page.locator("#text a").first.click()
        expect_scores(page, "neighbours", model.dv.most_similar(nearest[0][0], topn=20))
        expect(page.locator("[name=of]")).to_have_value("documents")


def test_a_classifier_shows_its_labels_and_their_causes(page, labelled, tmp_path):
    TextClassifier(holdout=0, verbose=0).fit(*labelled).save(tmp_path / "model")
    with serving(tmp_path / "model") as address:
        page.goto(address)
        page.fill("#text textarea", "any1 ELM3 any2")
        page.click("#text button")
        expect(page.locator("#text li b").first).to_have_text("elm")
        expect(page.locator("#text .weights bdi").first).to_have_text("elm3")
        expect(page.locator("#analogy")).to_be_hidden()


FILMS = {
    1: "Sabrina (1954)",
    2: "Sabrina (1995)",
    3: "Godfather, The (1972)",
    4: "Misérables, Les (1995)",
    **{10 + n: f"Star Trek {n} (199{n})" for n in range(8)},
}


def test_all_fitting_titles_are_listed_and_a_pick_shows_its_title(phone, topics, tmp_path):
    model = small([[int(word.replace("_", "")) for word in words] for words in topics])
    model.save(tmp_path / "model")
    titles = {str(key): FILMS.get(key, f"Film {key}") for key in model.wv.index_to_key}
    page, box = phone, phone.locator("#search input")
    with serving(tmp_path / "model", names=Names(titles=titles)) as address:
        page.goto(address)
        for typed, count in ("Sabrina", 2), ("star trek", 8):
            box.fill(typed)
            box.press("Enter")
            expect(page.locator("#neighbours .choices a")).to_have_count(count)
            expect(page.locator("#neighbours")).to_contain_text(f"{count} titles fit “{typed}”")
        page.get_by_role("link", name="Star Trek 7").tap()
        expect(box).to_have_value(FILMS[17])
        page.reload()
        expect(box).to_have_value(FILMS[17])
        for typed, key in ("the godfather", 3), ("Miserables", 4):
            box.fill(typed)
            page.locator("#search").get_by_role("option", name=FILMS[key]).tap()
            expect(page.locator("#neighbours h3")).to_contain_text(FILMS[key])
            assert (box.input_value(), state_of(page)["word"]) == (FILMS[key], str(key))
        page.locator("#next a").first.tap()
        expect(page.locator("#neighbours h3")).not_to_contain_text(FILMS[4])
        expect(page.locator("#neighbours h3")).to_be_in_viewport()


def test_documents_are_explained_as_numbers_or_shown_by_their_openings(page, topics_file, tmp_path):
    small(corpus_file=topics_file, kind=Doc2Vec, dm=0, dbow_words=1).save(tmp_path / "model")
    lines, saved = topics_file.read_text().splitlines(), (tmp_path / "model").read_bytes()
    with serving(tmp_path / "model") as address:
        page.goto(f"{address}&a=0_1&b=1_1&c=0_2")
        expect(page.locator("#analogy .scores a")).to_have_count(5)
        page.fill("#text textarea", "1_1 1_2")
        page.keyboard.press("Enter")
        expect(page.locator("#text")).to_contain_text(re.compile("from 0.*--texts.*--titles"))
        page.locator("#text .scores a").first.click()
        expect(page.locator("#neighbours")).to_contain_text("lines or rows, from 0")
        expect(page.locator("#analogy")).to_be_hidden()
    with exploring(tmp_path / "model", options=["--texts", topics_file]) as server:
        page.goto(server.address)
        page.fill("#text textarea", "1_1 1_2")
        page.keyboard.press("Control+Enter")
        link = page.locator("#text .scores a").first
        line = lines[int(link.locator("small").text_content())]
        expect(link).to_contain_text(line)
        link.click()
        expect(page.locator("#neighbours h3")).to_contain_text(line)
        page.select_option("[name=of]", "")
        page.fill("#search input", line)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Search the documents").click()
        expect(page.locator("#neighbours h3")).to_contain_text(line)
    assert (tmp_path / "model").read_bytes() == saved


def test_the_text_box_comes_first_and_its_answer_is_never_stale(phone, labelled, tmp_path):
    TextClassifier(holdout=0, verbose=0).fit(*labelled).save(tmp_path / "model")
    box, answer = phone.locator("#text textarea"), phone.locator("#text .content")
    with serving(tmp_path / "model") as address:
        phone.goto(address)
        expect(box).to_be_focused()
        assert box.bounding_box()["y"] < 250
        phone.keyboard.type("elm3 zzzz any1\n")
        expect(answer.locator(".unknown")).to_have_text("Unknown to the model: zzzz")
        assert not re.search(r"zzzz|\+0\.0", " ".join(answer.locator(".weights").all_inner_texts()))
        phone.keyboard.type(" oak1")
        expect(answer).to_have_css("opacity", "0.35")
        phone.keyboard.press("Enter")
        expect(answer.locator(".weights", has_text="oak1").first).to_be_visible()
        expect(answer).to_have_css("opacity", "1")
        box.fill(" ")
        expect(answer).to_be_empty()


def test_fasttexts_languages(page, shared):
    answer = page.locator("#text .content")
    with serving(shared / "data" / "lid.176.ftz") as address:
        page.goto(address)
        expect(page.locator("#neighbours .cloud a")).to_have_count(60)
        assert "</s>" not in page.locator("#neighbours .cloud a").all_text_contents()
        for text, said in (
            ("12345", "tells the model nothing"),
            ("今天天气很好。我们一起去公园散步。然后回家吃饭。 ok", "zh"),
            ("😰 98765 ❤️", "tells the model nothing"),
            ("你好", "94.1%"),
        ):
            page.fill("#text textarea", text)
            page.keyboard.press("Enter")
            expect(answer).to_contain_text(said)
            assert "公园" not in "".join(answer.locator(".weights").all_inner_texts())
        page.fill("#search input", "你好")
        page.keyboard.press("Enter")
        expect(page.locator("#neighbours .content")).to_contain_text("Unseen: 你好")


def test_a_word_with_no_trained_ngram_gets_no_neighbours(page, topics, tmp_path):
    small(topics, kind=FastText, bucket=9).save(tmp_path / "model")  # so all buckets are in use
    with serving(tmp_path / "model") as address:
        page.goto(f"{address}&word=zebra")
        expect(page.locator("#neighbours").get_by_role("alert")).to_contain_text("is not in")
        expect(page.locator("#neighbours .scores")).to_have_count(0)


def test_a_file_without_counts_has_rows_and_no_ranks(page, tmp_path):
    (tmp_path / "sorted.txt").write_text("4 2\n</s> 1 1\nant 1 0\nbee 0 1\ncat 1 2\n")
    with serving(tmp_path / "sorted.txt") as address:
        page.goto(f"{address}&word=cat&map=frequent")
        expect(page.locator("#neighbours .note")).to_have_text("Row 4 of the file")
        expect(page.locator("#neighbours .scores a")).to_have_text(["bee", "ant"])
        expect(page.locator("#map .content")).to_contain_text("The first 3 words")
        assert "frequen" not in page.locator("main").inner_text().lower()


@pytest.mark.parametrize("device", ["page", "phone"])
def test_a_comparison_shows_its_changes_and_both_sides(request, device, tmp_path):
    page = request.getfixturevalue(device)
    sides = [[text.replace("mouse", "<b>") for text in planted_side(n, mouse=n)] for n in (0, 1)]
    quick = {"deals": 5, "epochs": 5, "tokenizer": "whitespace", "progress": False}
    (comparison := compare_corpora(*sides, names=["<i>old", "new"], **quick)).save(tmp_path / "c")
    with serving(tmp_path / "c") as address:
        page.goto(address)
        expect(page.locator("#changes")).to_contain_text("1 of 121 words changed significantly")
        expect(page.locator("#changes a")).to_have_text([row.word for row in comparison.top(20)])
        expect(page.locator("#chart circle")).to_have_count(121)
        expect(page.locator("#neighbours .cloud a")).to_have_text(["carriage"])
        page.locator("#chart .plot").scroll_into_view_if_needed()
        x, y = middle_of(page.locator("#chart .significant circle"))
        assert y < page.locator("#chart .band").bounding_box()["y"]
        page.mouse.click(x, y)
        expect(page.locator("#neighbours h4")).to_have_text(["<i>old", "new"])
        expect(page.locator("#neighbours h3")).to_be_in_viewport()
        columns = page.locator(".sides > div")
        expect(columns.last.locator("a").nth(4)).to_be_in_viewport()
        for at, near in enumerate(comparison.neighbours("<b>").values()):
            expect(columns.nth(at).locator("a")).to_have_text([word for word, _ in near])
        assert columns.first.bounding_box()["y"] == columns.last.bounding_box()["y"]

        page.fill("#search input", "carr")
        page.locator("#search").get_by_role("option", name="carriage").click()
        expect(columns.last).to_contain_text(re.compile("0 uses.*Too few"))
        page.go_back()
        expect(page.locator("#chart .chosen text")).to_have_text("<b>")
