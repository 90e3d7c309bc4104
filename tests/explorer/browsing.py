"""Serving the explorer, and driving its page."""

import contextlib
import os
import subprocess
import threading
from urllib.parse import parse_qsl

import numpy as np
import psutil
import pytest
from helpers import WORDKIN

playwright = pytest.importorskip("playwright.sync_api")
for package in ("flask", "plotly", "sklearn", "waitress"):
    pytest.importorskip(package)

from werkzeug.serving import make_server  # noqa: E402

from wordkin.explorer.app import create_app  # noqa: E402
from wordkin.explorer.explored import open_file  # noqa: E402

expect = playwright.expect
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
DOTS, LABELS, MAP = "#map circle", "#map .labelled text", "#map .plot"


@contextlib.contextmanager
def exploring(path, port=0, options=()):
    command = [*WORDKIN, "explore", path, "--port", str(port), *options]
    settings = os.environ | dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA"], str(path.parent))
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=settings
    ) as server:
        try:
            server.address = server.stdout.readline().strip()
            assert server.address, server.stderr.read()
            yield server
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                server.kill()


@contextlib.contextmanager
def serving(path, **options):
    """In this process, which has the libraries loaded."""
    app = create_app(open_file(str(path), **options), "secret")
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/?token=secret"
    finally:
        server.shutdown()


def state_of(page):
    return dict(parse_qsl(page.evaluate("location.search")[1:]))


def expect_scores(page, panel, neighbours):
    expect(page.locator(f"#{panel} .scores a")).to_have_text([str(key) for key, _ in neighbours])
    shown = page.locator(f"#{panel} .score").all_text_contents()
    assert list(map(float, shown)) == pytest.approx([score for _, score in neighbours], abs=6e-4)


def places_of(page):
    return np.array(page.locator(DOTS).evaluate_all("all => all.map(dot => dot.cx.baseVal.value)"))


def expect_map(page, word):
    expect(page.locator("#map .chosen text")).to_have_text(word)
    expect(page.locator("#neighbours h3")).to_have_text(word)
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def touch(page, *strokes):
    """Each finger goes from its (x, y) by its (right, down)."""
    session = page.context.new_cdp_session(page)
    for step in range(11):
        points = [{"x": x + dx * step / 10, "y": y + dy * step / 10} for x, y, dx, dy in strokes]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
