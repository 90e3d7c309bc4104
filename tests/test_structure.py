"""Private names stay private, a type alias stands once, and public names are documented."""

import ast
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest
from helpers import ROOT

import wordkin

SOURCE = ROOT / "src" / "wordkin"
NAMED_TUPLE = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


@pytest.fixture(scope="module")
def package():
    paths = sorted(SOURCE.rglob("*.py"))
    return {path.relative_to(SOURCE).as_posix(): ast.parse(path.read_bytes()) for path in paths}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLE


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def last_name(node):
    """`C`, for each of `C`, `a.b.C` and `C[T]`."""
    return ast.unparse(node).partition("[")[0].rpartition(".")[2]


def is_own(node):
    return ast.unparse(node) in ("self", "cls", "super()")


def defined_in(tree):
    """Assigning to another object's attribute does not define it."""
    stored = [node for node in ast.walk(tree) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return {
        *(node.name for node in nodes(tree, ast.FunctionDef | ast.ClassDef)),
        *(node.id for node in stored if isinstance(node, ast.Name)),
        *(node.attr for node in stored if isinstance(node, ast.Attribute) and is_own(node.value)),
    }


def inherited(child, classes):
    for base in child.bases:
        for parent in classes[last_name(base)]:
            if parent is not child:
                yield from defined_in(parent)
                yield from inherited(parent, classes)


def private_uses(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node, node.attr
        elif isinstance(node, ast.Call) and len(node.args) > 1:
            name = getattr(node.args[1], "value", None)
            if isinstance(name, str) and last_name(node.func).endswith("attr"):
                yield node, name


def trespasses(modules):
    """A name that no module here defines belongs to another library, and is not judged."""
    classes, own = defaultdict(list), {path: defined_in(tree) for path, tree in modules.items()}
    ours = set().union(*own.values())
    for tree in modules.values():
        for node in nodes(tree, ast.ClassDef):
            classes[node.name].append(node)
    for path, tree in modules.items():
        allowed = own[path].union(*(inherited(node, classes) for node in nodes(tree, ast.ClassDef)))
        for node, name in private_uses(tree):
            if is_private(name) and name in ours - allowed:
                yield f"{path}:{node.lineno}: {name}"
        for node in nodes(tree, ast.ImportFrom):
            if node.level or node.module.startswith("wordkin"):
                names = [*(node.module or "").split("."), *(each.name for each in node.names)]
                yield from (f"{path}:{node.lineno}: {name}" for name in names if is_private(name))


def aliases_in(tree):
    """Assignments to CamelCase names. `Words = Keys` is an alias too, and `Keys = x.Keys` none."""
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                name = getattr(target, "id", "")
                is_camel = name.lstrip("_")[:1].isupper() and not name.isupper()
                if is_camel and getattr(node.value, "attr", None) != name:
                    yield name


def repeated_aliases(modules):
    places = defaultdict(set)
    for path, tree in modules.items():
        for name in aliases_in(tree):
            places[name].add(path)
    return {name: sorted(paths) for name, paths in places.items() if len(paths) > 1}


def imports_of(modules):
    """For each module, the others that it imports, also inside functions and for types alone."""
    paths = {
        "wordkin/" + path.removesuffix(".py").removesuffix("/__init__"): path for path in modules
    }
    paths = {name.replace("/", "."): path for name, path in paths.items()}
    imports = defaultdict(set)
    for path, tree in modules.items():
        for node in nodes(tree, ast.ImportFrom):
            for each in node.names:
                imported = paths.get(f"{node.module}.{each.name}") or paths.get(node.module)
                if imported not in (None, path):
                    imports[path].add(imported)
    return imports


def test_no_module_reaches_into_the_private_names_of_another(package):
    assert sorted(trespasses(package)) == []


def test_no_type_alias_is_defined_in_two_modules(package):
    assert repeated_aliases(package) == {}


def test_no_class_name_is_defined_in_two_modules(package):
    places = defaultdict(list)
    for path, tree in package.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not is_private(node.name):
                places[node.name].append(path)
    del places["FastText"]  # gensim's name, and fastText's
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_no_modules_import_each_other_in_a_circle(package):
    order = list(TopologicalSorter(imports_of(package)).static_order())  # a circle raises
    assert order.index("cli/jobs/labels.py") < order.index("cli/train.py")


def test_the_reference_lists_the_public_names_and_errors(package):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    classes = [node.name for tree in package.values() for node in nodes(tree, ast.ClassDef)]
    errors = [name for name in classes if re.fullmatch(r"[A-Z]\w*(Error|Warning)", name)]
    assert {*wordkin.__all__, *errors} - {*re.findall(r"\w+", page)} == set()


BASE = """
Rows = list[int]
class Base:
    def __init__(self): self._rows = []
def _helper(): ...
"""


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("from wordkin.base import _helper", ["other:1: _helper"]),
        ("base._helper()", ["other:1: _helper"]),
        ("model._rows = []", ["other:1: _rows"]),
        ("getattr(model, '_rows')", ["other:1: _rows"]),
        ("class Child(base.Base):\n def rows(self): return self._rows", []),
        ("chunk._replace(start=0); sys._getframe()", []),
    ],
)
def test_what_counts_as_reaching_in(code, found):
    assert list(trespasses({"base": ast.parse(BASE), "other": ast.parse(code)})) == found


def test_a_circle_of_imports_is_found():
    sources = {"a.py": "from wordkin.b import x", "b.py": "def f():\n from wordkin import a"}
    modules = {path: ast.parse(source) for path, source in sources.items()}
    with pytest.raises(CycleError):
        TopologicalSorter(imports_of(modules)).prepare()


def test_a_repeated_alias_is_found():
    modules = {"base": ast.parse(BASE), "other": ast.parse("Rows = tuple[int]")}
    assert repeated_aliases(modules) == {"Rows": ["base", "other"]}
