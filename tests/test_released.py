"""What the user docs of the last release showed is still there. released.py recorded it."""

import json

import pytest
import released
from helpers import FIXTURES

for package in "flask", "matplotlib", "ray", "sklearn", "usearch", "duckdb":
    pytest.importorskip(package)

RELEASE = json.loads((FIXTURES / "interface.json").read_text())
# CHANGELOG.md has the upgrade step for each.
CHANGED = {
    "wordkin:Doc2Vec.save_word2vec_format: the default of doctag_vec was False",
    "wordkin:Doc2Vec.save_word2vec_format: the default of word_vec was True",
    "wordkin:TextClassifier: the default of loss was 'softmax'",
    "wordkin:TextClassifier: the default of tokenizer was 'words'",
    "wordkin:Tokenizer: rules is gone",
}


def breaks(old, new):
    """How a call that suited the old parameters can fail, or change its meaning, with the new."""
    (old, new) = ([each.replace("=", " ", 1).split(" ", 2) for each in side] for side in (old, new))
    now = {name: (place, kind, default) for place, (kind, name, *default) in enumerate(new)}
    for place, (kind, name, *default) in enumerate(old):
        if kind.startswith("var_"):
            if not any(each[0] == kind for each in new):
                yield f"{kind} is gone"
        elif name not in now:
            if kind == "keyword_only" and any(each[0] == "var_keyword" for each in new):
                continue
            yield f"{name} is gone"
        elif default and now[name][2] not in (default, [repr("auto")]):  # see the changelog
            yield f"the default of {name} was {default[0]}"
        elif now[name][1] not in (kind, "positional_or_keyword"):
            yield f"{name} was {kind}"
        elif kind != "keyword_only" and now[name][0] != place:
            yield f"{name} has moved"
    for name in now.keys() - {each[1] for each in old}:
        if not now[name][2] and not now[name][1].startswith("var_"):
            yield f"{name} is new and has no default"


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a=0, b=1, new=0, c=2, **more: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, b=0, *, c=2: 0, ["the default of b was 1"]),
        (lambda a, *, b=1, c=2: 0, ["b was positional_or_keyword"]),
        (lambda a, c=2, b=1: 0, ["b has moved"]),
        (lambda a, b=1, *, c=2, d: 0, ["d is new and has no default"]),
    ],
)
def test_breaks_are_told_from_additions(function, expected):
    old = released.parameters(lambda a, b=1, *, c=2: 0)
    assert list(breaks(old, released.parameters(function))) == expected


def test_names_and_parameters():
    faults = []
    for path, old in RELEASE["names"].items():
        try:
            new = released.parameters(released.find(path))
        except (AttributeError, ImportError):
            faults.append(f"{path} is gone")
        else:
            if old is not None:
                found = ["cannot be called"] if new is None else breaks(old, new)
                faults += [f"{path}: {fault}" for fault in found]
    assert set(faults) == CHANGED


def test_errors_and_tuples_keep_their_bases():
    for path, bases in RELEASE["bases"].items():
        assert set(bases) <= {base.__name__ for base in released.find(path).__mro__}, path


def test_attributes(tmp_path):
    today = released.instances(tmp_path)
    missing = [
        f"{kind}.{name}"
        for kind, names in RELEASE["attributes"].items()
        for name in names
        if not hasattr(today[kind], name)
    ]
    assert not missing, "\n".join(missing)


@pytest.mark.parametrize("name", RELEASE["commands"])
def test_commands(name):
    old, new = RELEASE["commands"][name], released.commands()[name]
    assert [count for count, _ in new["positions"][: len(old["positions"])]] == [
        count for count, _ in old["positions"]
    ]
    assert sum(each[1] for each in new["positions"]) <= sum(each[1] for each in old["positions"])
    for flag, (default, choices) in old["flags"].items():
        new_default, new_choices = new["flags"].pop(flag)
        assert default in (new_default, "required"), flag
        assert not new_choices or set(choices or ["any"]) <= set(new_choices), flag
    needed = [default for default, _ in new["flags"].values() if default == "required"]
    assert len(needed) <= [default for default, _ in old["flags"].values()].count("required")


def test_the_flags_of_word2vec():
    assert RELEASE["word2vec"].items() <= released.word2vec_flags().items()


def test_routes():
    assert set(RELEASE["routes"]) <= set(released.routes())
