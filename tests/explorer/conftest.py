"""A browser that can reach only this machine."""

import contextlib
import os
import shutil
from urllib.parse import urlsplit

import pytest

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
PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        if firefox := os.environ.get("WORDKIN_FIREFOX"):
            yield driver.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1280, "height": 800})


@pytest.fixture
def page(context):
    yield from watched_page(context)


@pytest.fixture
def phone(browser):
    with contextlib.closing(browser.new_context(**PHONE)) as context:
        yield from watched_page(context)


def watched_page(context):
    """Fails a test whose page throws, breaks its security policy or asks any other host."""
    page, faults, hosts = context.new_page(), [], set()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.faults = faults
    yield page
    page.close()
    assert (faults, hosts) == ([], {"127.0.0.1"})
