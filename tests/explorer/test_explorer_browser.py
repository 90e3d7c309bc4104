"""`wordkin explore` as a user runs it, with its page in headless Chromium."""

import contextlib
import shutil
import signal
import subprocess
from urllib.parse import parse_qsl, urlencode, urlsplit

import psutil
import pytest
from helpers import WORDKIN, small

from wordkin import FastText, KeyedVectors, Word2Vec

playwright = pytest.importorskip("playwright.sync_api")
for package in ("flask", "plotly", "sklearn", "waitress"):
    pytest.importorskip(package)

expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
ODD_WORDS = [
    "<script>",
    "<img/src=x>",
    "<b>bold</b>",
    "<a href='/'>a</a>",
    "[red]",
    "&amp;",
    "%{x}",
    "$x^2$",
    "a&b=c#d+%20",
    "森林",
]
LABELS = "#map .textpoint text"


@contextlib.contextmanager
def exploring(path):
    command = [*WORDKIN, "explore", path, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            server.address = server.stdout.readline().strip()
            assert server.address, server.stderr.read()
            yield server
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                server.kill()


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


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
    with exploring(model_file) as server:
        yield server.address


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1400, "height": 800})


@pytest.fixture
def page(context):
    """Fails a test whose page throws, breaks its security policy or asks any other host."""
    page, faults, hosts = context.new_page(), [], set()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.faults = faults
    yield page
    page.close()
    assert (faults, hosts) == ([], {"127.0.0.1"})


def state_of(page):
    return dict(parse_qsl(page.evaluate("location.search")[1:]))


def expect_scores(page, panel, neighbours):
    expect(page.locator(f"#{panel} .scores a")).to_have_text([str(key) for key, _ in neighbours])
    shown = page.locator(f"#{panel} .score").all_text_contents()
    assert list(map(float, shown)) == pytest.approx([score for _, score in neighbours], abs=6e-4)


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_an_unseen_word_is_said_to_be_so(page, topics, tmp_path):
    (model := small(topics, kind=FastText, bucket=99)).save(tmp_path / "model")
    with exploring(tmp_path / "model") as server:
        page.goto(f"{server.address}?word=2_x&a=1_1&b=zebra&c=2_1")
        expect_scores(page, "neighbours", model.wv.most_similar("2_x", topn=20))
        expect(page.locator("#neighbours .content")).to_contain_text("Unseen: 2_x.")
        expect(page.locator("#analogy .content")).to_contain_text("this answer means nothing")
        expect(page.locator("#map .content")).to_contain_text("2_x and its 40 nearest words")


def test_typing_leads_to_neighbours_a_map_and_a_path_and_back(page, address, model):
    page.goto(address)
    expect(page.locator("#map .scatterlayer .point")).to_have_count(50)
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
    page.goto(f"{address}?word=1_1")
    for name, word in zip("abc", ("0_1", "1_1", "0_22"), strict=True):
        page.fill(f"[name={name}]", word)
    page.keyboard.press("Enter")
    expect(page.locator("#analogy").get_by_role("alert")).to_contain_text("“0_22” is not in")
    page.locator("#analogy").get_by_role("link", name="0_2", exact=True).click()
    page.select_option("[name=map]", "frequent")
    page.select_option("[name=size]", "30")
    page.select_option("[name=method]", "tsne")
    expect(page.locator("#map .scatterlayer .point")).to_have_count(30)
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")

    view = "['xaxis', 'yaxis'].flatMap(a => document.querySelector('#map .plot').layout[a].range)"
    whole = page.evaluate(view)
    page.mouse.move(*middle_of(page.locator("#map .plot")))
    page.mouse.wheel(0, -300)
    expect(page.locator("#unzoom")).to_be_enabled()
    zoomed = page.evaluate(view)
    assert zoomed[1] - zoomed[0] < whole[1] - whole[0]

    page.reload()
    expect_scores(page, "analogy", model.wv.most_similar(["1_1", "0_2"], ["0_1"], topn=5))
    expect(page.locator("#map .content")).to_contain_text("The 30 most frequent words")
    expect(page.locator("[name=method]")).to_have_value("tsne")
    assert page.evaluate(view) == pytest.approx(zoomed, abs=0.01 * (zoomed[1] - zoomed[0]))
    page.click("#unzoom")
    assert page.evaluate(view) == pytest.approx(whole)
    assert "zoom" not in state_of(page)


def test_odd_words_stay_text_in_lists_labels_and_the_address(page, address):
    page.goto(f"{address}?{urlencode({'word': '<script>', 'size': len(ODD_WORDS)})}")
    expect(page.locator("#about b")).to_have_text("<i>topics.wordkin")
    expect(page.locator("#map .scatterlayer .point")).to_have_count(len(ODD_WORDS))
    assert sorted(page.locator(LABELS).all_text_contents()) == sorted(ODD_WORDS)
    assert page.title() == "<script> · wordkin"

    dots = page.locator("#map .scatterlayer .point")
    labels = page.locator(LABELS).all_text_contents()
    for word in ("<b>bold</b>", "%{x}"):
        page.mouse.move(*middle_of(dots.nth(labels.index(word))))
        expect(page.locator("#map .hovertext")).to_contain_text(word)
    page.mouse.click(*middle_of(dots.nth(labels.index("%{x}"))))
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
    page.goto(f"{address}?word=0_1&size=5000&zoom=nonsense")
    expect(page.locator("#map").get_by_role("alert")).to_contain_text("from 1 to 1000")
    expect(page.locator("#neighbours h3")).to_have_text("0_1")
    with page.expect_console_message(lambda said: "Security Policy" in said.text):
        script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})"
        page.evaluate(f"document.body.append({script})")
    assert page.evaluate("window.ran") is None
    page.faults.remove(next(fault for fault in page.faults if "script-src" in fault))


def test_vectors_with_integer_keys_on_loopback_until_ctrl_c(page, tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors([2**60 + 1, 0, -7], [[1, 0], [1, 1], [-1, 0]])
    vectors.save(tmp_path / "[red]\x1b[2J")
    with exploring(tmp_path / "[red]\x1b[2J") as server:
        page.goto(f"{server.address}?word=0")
        expect_scores(page, "neighbours", vectors.most_similar([0]))
        expect(page.locator(LABELS)).to_have_text(["0", str(2**60 + 1), "-7"])
        for panel in ("path", "loss"):
            expect(page.locator(f"#{panel}")).to_contain_text("This file holds vectors only")
        assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}

        server.send_signal(signal.SIGINT)
        said = server.communicate(timeout=60)[1].splitlines()
        assert said[0].endswith("[red]\\x1b[2J.")
        assert said[1:] == ["Open this address in a browser. Ctrl-C ends."]
        page.get_by_role("link", name="-7").click()
        expect(page.locator("#neighbours")).to_contain_text("The server does not answer")
