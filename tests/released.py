"""Describes what the user docs show of whichever wordkin is imported. To record a release's:

PYTHONPATH=RELEASE/src python tests/released.py RELEASE > tests/fixtures/interface.json
"""

import contextlib
import importlib
import inspect
import io
import json
import re
import sys
import tempfile
import typing
from enum import EnumType
from pathlib import Path
from unittest.mock import patch

import typer

import wordkin

PROTOCOLS = {f"__{name}__" for name in ["call", "contains", "getitem", "iter", "len", "setitem"]}


def find(path):
    """What "module:name.attribute" names."""
    module, _, names = path.partition(":")
    found = importlib.import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    return found


def spell(value):
    """Without addresses, hash order, or the module that happens to hold a class."""
    if isinstance(value, set | frozenset):
        return repr(sorted(value))
    return getattr(value, "__name__", None) or re.sub(r"<.* at 0x\w+>", "<object>", repr(value))


def parameters(function):
    """As "kind name", or "kind name=default". None for what has no signature."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        f"{each.kind.name.lower()} {each.name}"
        + ("" if each.default is each.empty else f"={spell(each.default)}")
        for each in found
    ]


def public_names(release):
    """Those at the top of the package, and those that the API reference lists."""
    yield from (f"wordkin:{name}" for name in [*wordkin.__all__, "__version__"])
    reference = (release / "docs" / "api.md").read_text("utf-8")
    yield from map(":".join, re.findall(r"^::: (wordkin\.\S+)\.(\w+)$", reference, re.MULTILINE))


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("wordkin")]
    names = {name for base in ours for name in vars(base)}
    return sorted(name for name in names if name[0] != "_" or name in PROTOCOLS)


def instances(folder):
    sentences = [["oak", "elm", "ash"]] * 9
    (text := Path(folder, "text.txt")).write_text("oak elm\n")
    (table := Path(folder, "log.csv")).write_text("user,item\n1,oak\n1,elm\n")
    model = wordkin.Word2Vec(sentences, vector_size=16, sample=0, hs=1, workers=1)
    vectorizer = find("wordkin.sklearn:Word2VecVectorizer")(vector_size=16, sample=0, workers=1)
    phrases = wordkin.Phrases(sentences)
    found = [
        *(model, model.wv, wordkin.ApproximateIndex(model.wv), phrases, phrases.freeze()),
        *(wordkin.LineSentence(text), wordkin.PathLineSentences(folder), wordkin.Text8Corpus(text)),
        wordkin.EventLog(table, item="item", group_by="user"),
        wordkin.TableColumn(table, "item"),
        *(wordkin.Tokenizer(), vectorizer.fit(sentences)),
        find("wordkin.huffman:HuffmanTree.from_weights")({"a": 2, "b": 1}),
    ]
    return {type(each).__name__: each for each in found}


def _choices(hint):
    if isinstance(hint, EnumType):
        return [each.value for each in hint]
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [choice for part in typing.get_args(hint) for choice in _choices(part)]


def commands():
    """For each command, what it takes by position and its flags, with defaults and choices."""
    found = {}
    for name, command in typer.main.get_command(find("wordkin.cli.app:app")).commands.items():
        positions, flags, hints = [], {}, typing.get_type_hints(command.callback)
        for each in command.params:
            choices = _choices(hints.get(each.name))
            default = "required" if each.required else str(each.default)
            if each.param_type_name == "argument":
                positions.append([each.nargs, each.required])
            else:
                flags |= dict.fromkeys(each.opts + each.secondary_opts, (default, choices))
        found[name] = {"positions": positions, "flags": flags}
    return found


def word2vec_flags():
    with (
        patch.object(sys, "argv", ["wordkin-word2vec", "-h"]),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.suppress(SystemExit),
    ):
        find("wordkin.cli.word2vec:main")()
    entries = [" ".join(entry.split()) for entry in re.split(r"\n  (?=-)", output.getvalue())[1:]]
    return {entry.split()[0]: re.findall(r"\(default (.*)\)", entry) for entry in entries}


def routes():
    vectors = wordkin.KeyedVectors(2)
    vectors.add_vectors(["oak"], [[1, 0]])
    explored = find("wordkin.explorer.explored:Explored")("trees", vectors)
    rules = find("wordkin.explorer.app:create_app")(explored).url_map.iter_rules()
    return sorted(f"{method} {rule}" for rule in rules for method in rule.methods)


def describe(release):
    pages = [release / "README.md", *(release / "docs").glob("*.md")]
    pages = [page for page in pages if page.name != "internals.md"]
    shown = {word for page in pages for word in re.findall(r"\w+", page.read_text("utf-8"))}
    names, bases = {}, {}
    for path in public_names(release):
        names[path] = parameters(found := find(path))
        if inspect.isclass(found):
            for name in sorted(set(members(found)) & (shown | PROTOCOLS)):
                names[f"{path}.{name}"] = parameters(getattr(found, name))
            if issubclass(found, BaseException | tuple):
                bases[path] = [base.__name__ for base in found.__mro__[1:]]
    with tempfile.TemporaryDirectory() as folder:
        attributes = {
            name: sorted(vars(each).keys() & shown) for name, each in instances(folder).items()
        }
    return {
        "names": names,
        "bases": bases,
        "attributes": attributes,
        "commands": commands(),
        "word2vec": word2vec_flags(),
        "routes": routes(),
    }


if __name__ == "__main__":
    print(json.dumps(describe(Path(sys.argv[1])), indent=1))
