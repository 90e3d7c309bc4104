"""Fits pages that are written for the repository into the site that `make docs` builds."""

import html
import logging
import posixpath
import re
from pathlib import Path
from typing import Any

import griffe
from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
_LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")  # a relative path; an address has a colon
_MATHS = re.compile(r'\$<code>(.*?)</code>\$|<pre class="math"><code>(.*?)</code></pre>', re.DOTALL)
_MEMBERS = re.compile(r"::: (\S+)\s+options:\s+members: \[([^]]*)")
_EXAMPLE = re.compile(r"^>>> .+(\n.+)*", re.MULTILINE)


class ForReading(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        """Show a default such as `Settings.window` as its value."""
        settings = pkg["core.settings.Settings"].attributes
        values = {f"Settings.{name}": setting.value for name, setting in settings.items()}
        for name in "Word2Vec", "sklearn.Word2VecVectorizer":
            for parameter in pkg[name].parameters:
                parameter.default = values.get(str(parameter.default), parameter.default)

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Markdown would take a docstring's `>>>` for a quotation."""
        if obj.docstring:
            obj.docstring.value = _EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)


def _place_in_site(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return "index.md" if path == "README.md" else f"repository/{path.removesuffix('.md')}.md"


def _target(link: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))


def _as_page(path: str) -> str:
    """A page whose links lead to places in the site, or the listing of a source file."""
    text, folder = (ROOT / path).read_text("utf-8"), posixpath.dirname(_place_in_site(path))
    if not path.endswith(".md"):
        listing = f"````{Path(path).suffix[1:]}\n{text}````\n"
        return f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n\n{listing}"
    return _LINK.sub(
        lambda link: posixpath.relpath(_place_in_site(_target(link[0], path)), folder or "."), text
    )


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README, and each file outside docs/ that a page links to."""
    paths = ["README.md", *(f"docs/{page.src_uri}" for page in files.documentation_pages())]
    for path in paths:  # which grow meanwhile
        if path.endswith(".md"):
            targets = {
                _target(link, path) for link in _LINK.findall((ROOT / path).read_text("utf-8"))
            }
            outside = (each for each in targets - {*paths} if not each.startswith("docs/"))
            paths += sorted(each for each in outside if (ROOT / each).is_file())
        if page := files.get_file_from_path(_place_in_site(path)):
            page.content_string = _as_page(path)
        else:
            files.append(File.generated(config, _place_in_site(path), content=_as_page(path)))
    return files


def _warn_of_lost_members(markdown: str, content: str) -> None:
    """mkdocstrings passes over a listed member that does not exist."""
    for owner, members in _MEMBERS.findall(markdown):
        for member in re.findall(r"\w+", members):
            if f'id="{owner}.{member}"' not in content:
                logging.getLogger("mkdocs.hooks").warning(f"{owner} has no member {member}")


def on_page_content(content: str, page: Page, **_: Any) -> str:
    """Formulas become MathML, which browsers draw with no script."""
    _warn_of_lost_members(page.markdown, content)

    def as_mathml(found: re.Match[str]) -> str:
        display = "inline" if found[1] else "block"
        return convert(html.unescape(found[1] or found[2]), display=display)

    return _MATHS.sub(as_mathml, content)
