"""The pages on the maths and the Chinese README stay true."""

import doctest
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["docs/maths.md", "docs/maths.zh.md"]
NAMED_CODE = re.compile(r"\[`([\w.]+)`\]\(\.\./src/wordkin/([\w/]+)\.py\)")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_the_snippets_print_what_the_page_says(page):
    session = doctest.DocTestParser().get_doctest("".join(blocks(page, "pycon")), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(session)
    assert failed == 0
    assert attempted == text_of(page).count(">>>") > 0


@pytest.mark.parametrize("page", PAGES)
def test_each_section_names_functions_that_exist(page):
    sections = text_of(page).split("\n## ")[1:]
    assert sections
    for section in sections:
        named = NAMED_CODE.findall(section)
        assert named, section.splitlines()[0]
        for name, file in named:
            function = pkgutil.resolve_name(f"wordkin.{name}")
            assert function.__module__ == "wordkin." + file.replace("/", ".")


def test_both_languages_have_the_same_formulas_and_code():
    english, chinese = (
        (blocks(page, "math"), blocks(page, "pycon"), NAMED_CODE.findall(text_of(page)))
        for page in PAGES
    )
    assert all(english)
    assert english == chinese


def test_the_chinese_readme_has_the_extras_and_pages_of_the_english_one():
    def listed(page):
        text = text_of(page).replace(".zh.md", ".md")
        return {*re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE), *re.findall(r"docs/\w+", text)}

    assert {"chinese", "docs/training"} <= listed("README.md") <= listed("README.zh.md")
