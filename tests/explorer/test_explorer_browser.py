"""`wordkin explore` as a user runs it, with its page in headless Chromium.

WORDKIN_FIREFOX=/usr/bin/firefox-esr runs those without "phone" in Firefox; version 153 needs
Playwright 1.58.
"""

import contextlib
import re
import signal
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from browsing import (
    DOTS,
    LABELS,
    MAP,
    ODD_WORDS,
    expect,
    expect_map,
    expect_scores,
    exploring,
    middle_of,
    places_of,
    serving,
    state_of,
    touch,
)
from helpers import small

from wordkin import FastText, KeyedVectors, Word2Vec


@pytest.fixture(scope="module")
def model_file(topics, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "<i>topics.wordkin"
    small(topics + [ODD_WORDS] * 50, sg=1, hs=1, negative=0, epochs=3).save(path)
    return path


@pytest.fixture(scope="module")
def model(model_file):
    return Word2Vec.load(model_file)


@pytest.fixture(scope="module")
def address(browser, model_file):
    with serving(model_file) as address:
        yield address


def test_an_unseen_word_is_said_to_be_so(page, topics, tmp_path):
    (model := small(topics, kind=FastText, bucket=99)).save(tmp_path / "model")
    with serving(tmp_path / "model") as address:
        page.goto(f"{address}&word=2_x&a=1_1&b=zebra&c=2_1")
        expect_scores(page, "neighbours", model.wv.most_similar("2_x", topn=20))
        expect(page.locator("#neighbours .content")).to_contain_text("Unseen: 2_x.")
        expect(page.locator("#analogy .content")).to_contain_text("is not in the vocabulary")
        expect(page.locator("#map .content")).to_contain_text("2_x and its 40 nearest words")


def test_typing_leads_to_neighbours_a_map_and_a_path_and_back(page, address, model):
    page.goto(address)
    expect(page.locator(DOTS)).to_have_count(50)
    expect(page.locator("#loss .scatterlayer .point")).to_have_count(3)
    curve = page.evaluate("document.querySelector('#loss .plot').data[0].y")
    assert curve == model.fixed_sample_losses

    page.keyboard.type("2_")
    offered = [word for word in model.wv.index_to_key if word.startswith("2_")]
    expect(page.locator("#search").get_by_role("option")).to_have_text(offered)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    word = offered[1]
    expect_scores(page, "neighbours", model.wv.most_similar(word, topn=20))
    code = model.get_output_layer().tree.paths().of(model.wv.key_to_index[word])[1]
    expect(page.locator("#path b")).to_have_text(list(map(str, code)))
    expect(page.locator("#map .content")).to_contain_text(f"{word} and its 49 nearest words")
    assert state_of(page) == {"word": word}

    page.locator("#neighbours .scores a").first.click()
    expect(page.locator("#neighbours h3")).to_have_text(model.wv.most_similar(word)[0][0])
    page.go_back()
    expect(page.locator("#neighbours h3")).to_have_text(word)
    expect(page.locator("#search input")).to_have_value(word)


def test_a_bookmark_brings_back_the_analogy_the_map_and_its_zoom(page, address, model):
    page.goto(f"{address}&word=1_1")
    for name, word in zip("abc", ("0_1", "1_1", "0_22"), strict=True):
        page.fill(f"[name={name}]", word)
    page.keyboard.press("Enter")
    expect(page.locator("#analogy").get_by_role("alert")).to_contain_text("“0_22” is not in")
    page.locator("#analogy").get_by_role("link", name="0_2", exact=True).click()
    page.select_option("[name=map]", "frequent")
    page.select_option("[name=size]", "30")
    page.select_option("[name=method]", "tsne")
    expect(page.locator(DOTS)).to_have_count(30)
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")

    whole = places_of(page)
    page.mouse.move(*middle_of(page.locator(MAP)))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.keyboard.up("Control")
    page.wait_for_url(re.compile("zoom="))
    zoomed = places_of(page)
    assert np.ptp(zoomed) > 1.1 * np.ptp(whole)

    page.reload()
    expect_scores(page, "analogy", model.wv.most_similar(["1_1", "0_2"], ["0_1"], topn=5))
    expect(page.locator("#map .content")).to_contain_text("The 30 most frequent words")
    expect(page.locator("[name=method]")).to_have_value("tsne")
    assert places_of(page) == pytest.approx(zoomed, abs=5)
    page.click("#unzoom")
    assert places_of(page) == pytest.approx(whole, abs=5)
    assert "zoom" not in state_of(page)


def test_a_bookmark_works_once_the_browser_has_had_the_token(browser, address):
    bookmark = address.replace("token=secret", "word=1_1")
    with contextlib.closing(browser.new_context()) as stranger:
        page = stranger.new_page()
        for locked in (bookmark, f"{bookmark}&token=森林"):
            page.goto(locked)
            expect(page.locator("#refused")).to_be_visible()
            expect(page.locator("main")).to_be_hidden()
            assert "topics" not in page.content()
        page.goto(address)
        expect(page.locator("#about b")).to_have_text("<i>topics.wordkin")
        assert (state_of(page), stranger.cookies()) == ({}, [])
        page.goto(f"{bookmark}&token=stale")
        expect(page.locator("#refused")).to_be_visible()

        page = stranger.new_page()
        page.goto(bookmark)
        expect(page.locator("#neighbours h3")).to_have_text("1_1")
        expect(page.locator("#refused")).to_be_hidden()


def test_odd_words_stay_text_in_lists_labels_and_the_address(page, address):
    page.goto(f"{address}&{urlencode({'word': '<script>', 'size': len(ODD_WORDS)})}")
    expect(page.locator("#about b")).to_have_text("<i>topics.wordkin")
    expect(page.locator(DOTS)).to_have_count(len(ODD_WORDS))
    assert sorted(page.locator(LABELS).all_text_contents()) == sorted(ODD_WORDS)
    assert page.title() == "<script> · wordkin"

    for word in ("<b>bold</b>", "%{x}"):
        page.mouse.move(*middle_of(page.locator(LABELS, has_text=word)))
        expect(page.locator("#map .tip")).to_contain_text(word)
    page.mouse.click(*middle_of(page.locator(LABELS, has_text="%{x}")))
    expect(page.locator("#neighbours h3")).to_have_text("%{x}")
    expect(page.locator("#map .content bdi")).to_have_text("%{x}")
    page.mouse.click(*middle_of(page.locator(LABELS, has_text="森林")))
    expect(page.locator("#neighbours h3")).to_have_text("森林")

    for word in ODD_WORDS[:-1]:
        page.locator("#neighbours").get_by_role("link", name=word, exact=True).click()
        expect(page.locator("#neighbours h3")).to_have_text(word)
        assert state_of(page)["word"] == word
    page.fill("#search input", "<img")
    expect(page.locator("#search").get_by_role("option")).to_have_text(["<img/src=x>"])
    page.fill("#search input", "<u>\u202eunknown</u>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("“<u>\\u202eunknown</u>” is not in")
    assert page.locator("main :is(img, script, u), #map .plot a").count() == 0


def test_the_policy_stops_inline_scripts_and_a_mistyped_address_is_explained(page, address):
    page.goto(f"{address}&word=0_1&size=5000&zoom=nonsense")
    expect(page.locator("#map").get_by_role("alert")).to_contain_text("from 1 to 1000")
    expect(page.locator("#neighbours h3")).to_have_text("0_1")
    script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})"
    page.evaluate(f"document.body.append({script})")
    for _ in range(300):  # Chromium tells the console, and Firefox throws
        if not page.faults:
            page.wait_for_timeout(100)
    assert page.evaluate("window.ran") is None
    page.faults.remove(next(fault for fault in page.faults if "script-src" in fault))


def test_vectors_with_integer_keys_on_loopback_until_ctrl_c(page, tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors([2**60 + 1, 0, -7], [[1, 0], [1, 1], [-1, 0]])
    vectors.save(tmp_path / "[red]\x1b[2J")
    with exploring(tmp_path / "[red]\x1b[2J") as server:
        page.goto(f"{server.address}&word=0")
        expect_scores(page, "neighbours", vectors.most_similar([0]))
        expect(page.locator(LABELS)).to_have_text(["0", str(2**60 + 1), "-7"])
        for panel in ("path", "loss"):
            expect(page.locator(f"#{panel}")).to_be_hidden()
        expect(page.locator("footer")).to_contain_text(re.compile("vectors only.*--loss hs"))
        assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}

        server.send_signal(signal.SIGINT)
        said = server.communicate(timeout=60)[1].splitlines()
        assert said[0].endswith("[red]\\x1b[2J.")
        assert said[1:] == ["Open this address in a browser. Ctrl-C ends."]
        page.get_by_role("link", name="-7").click()
        expect(page.locator("#offline")).to_be_visible()

    vectors.add_vectors([5], [[0, 1]])
    vectors.save(tmp_path / "another")
    with exploring(tmp_path / "another", urlsplit(server.address).port) as server:
        expect(page.locator("#about b")).to_have_text("another")
        expect_scores(page, "neighbours", vectors.most_similar([-7]))
        assert state_of(page) == {"word": "-7"}  # as in a bookmark, there is no token

        server.suspend()
        page.locator("#search input").press_sequentially("5")
        expect(page.locator("#offline")).to_contain_text("The server does not answer")
        expect(page.locator("#offline button")).to_be_visible()
        page.keyboard.press("Enter")
        server.resume()
        expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator("#neighbours .content")).not_to_contain_text("Waiting")


@pytest.mark.parametrize("device", ["page", "phone"])
def test_a_label_opens_its_word_with_one_step_in_the_history(request, device, address):
    page = request.getfixturevalue(device)
    page.goto(f"{address}&word=0_1")
    expect_map(page, "0_1")
    page.locator(MAP).scroll_into_view_if_needed()
    for turn in range(6):
        labels, steps = (
            page.locator("#map :not(.chosen).labelled text"),
            page.evaluate("history.length"),
        )
        label = labels.nth(7 * turn % labels.count())
        word, (x, y) = label.text_content(), middle_of(label)
        (page.touchscreen.tap if device == "phone" else page.mouse.click)(x, y)
        expect_map(page, word)
        assert (state_of(page)["word"], page.evaluate("history.length")) == (word, steps + 1)


def test_on_a_phone_a_pinch_zooms_and_a_swipe_scrolls_the_page(phone, address):
    phone.goto(f"{address}&word=0_1")
    expect_map(phone, "0_1")
    expect(phone.locator(DOTS)).to_have_count(30)
    phone.locator(MAP).scroll_into_view_if_needed()
    (x, y), whole, top = middle_of(phone.locator(MAP)), places_of(phone), phone.evaluate("scrollY")
    touch(phone, (x - 20, y, -40, 0), (x + 20, y, 40, 0))
    phone.wait_for_url(re.compile("zoom="))
    assert np.ptp(zoomed := places_of(phone)) == pytest.approx(3 * np.ptp(whole), rel=0.05)
    assert phone.evaluate("scrollY") == top
    touch(phone, (x - 20, y, 30, 40), (x + 20, y, 30, 40))
    assert places_of(phone) == pytest.approx(zoomed + 30, abs=3)
    for plot in "#map .plot", "#loss .plot":
        phone.locator(plot).scroll_into_view_if_needed()
        top = phone.evaluate("scrollY")
        touch(phone, (*middle_of(phone.locator(plot)), 0, 90))
        phone.wait_for_function(f"() => scrollY < {top - 40}")


def test_the_wheel_scrolls_a_long_page_past_the_plots(page, address):
    page.set_viewport_size({"width": 600, "height": 500})
    page.goto(f"{address}&word=0_1")
    expect_map(page, "0_1")
    for plot in "#map .plot", "#loss .plot":
        page.locator(plot).scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        page.mouse.move(*middle_of(page.locator(plot)))
        page.mouse.wheel(0, -100)
        page.wait_for_function(f"() => scrollY <= {top - 90}")
    expect(page.locator("#unzoom")).to_be_disabled()


def test_the_keyboard_zooms_within_limits_moves_and_opens_a_word(page, address):
    page.goto(f"{address}&word=0_1")
    expect_map(page, "0_1")
    whole = places_of(page)
    page.locator("#farther").focus()
    page.keyboard.press("Tab")
    expect(page.locator(MAP)).to_be_focused()
    for key, growth in ("-", 1), ("+", 200):
        for _ in range(16):
            page.keyboard.press(key)
        assert np.ptp(places_of(page)) == pytest.approx(growth * np.ptp(whole), rel=0.01)
    closest = places_of(page)
    page.keyboard.press("Shift+ArrowLeft")
    assert places_of(page) == pytest.approx(closest + 60, abs=1)
    for key in "0", "ArrowDown", "ArrowLeft" if whole[0] > whole.mean() else "ArrowRight":
        page.keyboard.press(key)
    word = page.locator("#map .tip bdi").text_content()
    assert word != "0_1"
    page.keyboard.press("Enter")
    expect_map(page, word)
    expect(page.locator(MAP)).to_be_focused()


def test_a_click_keeps_the_zoom_of_the_map_of_frequent_words(page, address):
    page.goto(f"{address}&word=0_1&map=frequent")
    expect_map(page, "0_1")
    page.click("#closer")
    label = page.locator("#map :not(.chosen).labelled text").last
    word, zoomed, steps = label.text_content(), places_of(page), page.evaluate("history.length")
    page.mouse.click(*middle_of(label))
    expect_map(page, word)
    expect(page.locator("#map .chosen.labelled")).to_have_count(1)
    assert places_of(page) == pytest.approx(zoomed, abs=1)
    assert page.evaluate("history.length") == steps + 1


def test_a_double_click_on_a_label_shows_the_whole_map_and_opens_no_word(page, address):
    page.goto(f"{address}&word=0_1")
    expect_map(page, "0_1")
    whole = places_of(page)
    page.click("#closer")
    page.mouse.dblclick(*middle_of(page.locator("#map :not(.chosen).labelled text").last))
    page.wait_for_timeout(700)
    assert state_of(page) == {"word": "0_1"}
    assert places_of(page) == pytest.approx(whole, abs=1)


def test_a_solid_dot_under_another_words_label_opens_its_own_word(page, address):
    x, y = np.random.default_rng(0).normal(size=(2, 400)).tolist()
    crowded = {"words": [f"longish{n}" for n in range(400)], "x": x, "y": y, "scores": None}
    page.route("**/api/map*", lambda route: route.fulfill(json=crowded))
    page.goto(f"{address}&word=0_1&map=frequent")
    expect(page.locator(DOTS)).to_have_count(400)
    word, x, y = page.evaluate("""() => {
      const groups = [...document.querySelectorAll("#map .labelled")];
      const labels = groups.map((group) => group.lastChild.getBoundingClientRect());
      for (const [own, group] of groups.entries()) {
        const box = group.firstChild.getBoundingClientRect();
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        const covers = ({ left, right, top, bottom }, at) =>
          at !== own && left < x && x < right && top < y && y < bottom;
        if (labels.some(covers)) return [group.textContent, x, y];
      }
    }""")
    page.mouse.click(x, y)
    page.wait_for_url(re.compile(f"word={word}&"))


def test_plus_zooms_on_the_chosen_word_and_not_while_a_map_is_computed(page, address):
    page.goto(f"{address}&word=0_1")
    expect_map(page, "0_1")
    expect(page.locator("#map .content")).to_contain_text("arrows choose, Enter opens")
    whole = places_of(page)
    page.click("#closer")
    assert np.ptp(places_of(page)) == pytest.approx(1.5 * np.ptp(whole), rel=0.01)
    assert places_of(page)[0] == pytest.approx(whole[0], abs=1)

    held = []
    page.route("**/api/map*tsne*", lambda route: held.append(route))
    with page.expect_request("**/api/map*tsne*"):
        page.select_option("[name=method]", "tsne")
    page.click("#closer")
    page.wait_for_timeout(300)
    held[0].continue_()
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
    assert state_of(page) == {"word": "0_1", "method": "tsne"}
    places, frame = places_of(page), page.locator(MAP).bounding_box()
    assert 0 < places.min() < places.max() < frame["width"]


def test_on_a_phone_a_reload_gives_the_same_map(phone, address):
    phone.goto(address)
    expect(phone.locator(DOTS)).to_have_count(30)
    phone.select_option("[name=size]", "100")
    for dots in 50, 30:  # the model has only 50 words
        phone.locator("#neighbours .cloud").get_by_role("link", name="0_1").tap()
        expect_map(phone, "0_1")
        before = phone.url
        phone.reload()
        expect_map(phone, "0_1")
        expect(phone.locator(DOTS)).to_have_count(dots)
        assert phone.url == before
        phone.tap("#home")


def test_on_a_phone_a_tapped_row_scrolls_to_its_word_and_a_long_word_wraps(phone, address):
    phone.goto(f"{address}&a=0_1&b=1_1&c=0_2")
    row = phone.locator("#analogy .scores li").first
    word = row.locator("a").text_content()
    row.tap(position={"x": 200, "y": 10})  # beside its text
    expect(phone.locator("#neighbours h3")).to_have_text(word)
    expect(phone.locator("#neighbours h3")).to_be_in_viewport()
    phone.fill("#search input", "x" * 300)
    phone.keyboard.press("Enter")
    expect(phone.locator("#neighbours").get_by_role("alert")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_an_example_solves_an_analogy_whose_answer_dims_once_a_box_is_edited(page, address):
    page.goto(address)
    expect(page.locator("#loss .content")).to_contain_text("Lower is better")
    page.locator("#analogy").get_by_role("link", name="is to").click()
    expect(page.locator("#analogy .scores a")).to_have_count(5)
    answer, asked = page.locator("#analogy .content"), state_of(page)["a"]
    page.fill("[name=a]", "other")
    expect(answer).to_have_css("opacity", "0.35")
    page.locator("#neighbours .cloud a").first.click()
    page.go_back()
    expect(page.locator("#neighbours .cloud")).to_be_visible()
    expect(answer).to_have_css("opacity", "0.35")
    page.fill("[name=a]", asked)
    expect(answer).to_have_css("opacity", "1")


def test_a_suggestion_keeps_what_the_boxes_hold_and_tab_takes_a_completion(page, address, model):
    page.goto(f"{address}&a=0_1&b=1_11&c=2_1")
    suggestion = page.locator("#analogy").get_by_role("link", name="1_1", exact=True)
    expect(suggestion).to_be_visible()
    page.fill("[name=c]", "3_4")
    expect(page.locator("#analogy").get_by_role("option")).to_have_text(["3_4"])
    page.fill("[name=c]", "3_")
    expect(options := page.locator("#analogy").get_by_role("option")).to_have_count(10)
    third = options.first.text_content()
    for key in "ArrowDown", "Tab":
        page.keyboard.press(key)
    expect(page.locator("[name=c]")).to_have_value(third)
    suggestion.click()
    expect_scores(page, "analogy", model.wv.most_similar(["1_1", third], ["0_1"], topn=5))


def test_another_word_starts_at_the_top_of_its_list_and_takes_the_focus(page, address):
    page.goto(f"{address}&word=0_1&topn=50")
    link = page.locator("#neighbours .scores a").nth(45)
    link.focus()
    assert page.locator("#neighbours .content").evaluate("list => list.scrollTop") > 100
    word = link.text_content()
    page.keyboard.press("Enter")
    expect(page.locator("#neighbours h3")).to_have_text(word)
    expect(page.locator("#neighbours h3")).to_be_focused()
    assert page.locator("#neighbours .content").evaluate("list => list.scrollTop") == 0
    expect(page.locator("#neighbours .headings")).to_contain_text("Cosine")
    expect(page.locator("#loss .plot")).to_contain_text(re.compile("Epoch.*Loss"))


def test_long_words_stay_whole_and_are_found_in_any_spelling(page, tmp_path):
    words = ["paris", "１９９８年", "internationalization", "x" * 40 + "-end"]
    (vectors := KeyedVectors(4)).add_vectors(words, np.eye(4) + 0.1)
    vectors.save(tmp_path / "vectors")
    with serving(tmp_path / "vectors") as address:
        page.goto(address)
        for typed, word in ("1998年", words[1]), ("Paris", "paris"):
            page.fill("#search input", typed)
            page.keyboard.press("Enter")
            expect_map(page, word)
        link = page.locator("#neighbours").get_by_role("link", name=words[2])
        assert link.bounding_box()["height"] < 30
        page.mouse.move(*middle_of(page.locator(LABELS, has_text="xxx…")))
        expect(page.locator("#map .tip")).to_contain_text(words[3])
