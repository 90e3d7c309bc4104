"""The library's messages name its arguments, as in `header=False`. Here they become flags.

Most flags are the argument's name, with hyphens. An argument for which the running command has
no flag stays as it is.
"""

import ast
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from wordkin.errors import WordkinError

# The flags with a name of their own. The first that the command has is taken.
_OTHER_NAMES = {
    "vector_size": ("--dim", "-size"),
    "bucket": ("--buckets",),
    "epochs": ("-iter",),
    "workers": ("-threads",),
    "sg": ("--model",),
    "dm": ("--model",),
    "hs": ("--loss",),
    "key": ("--title-key",),
    "tags": ("--tag",),
    "groups": ("--group",),
    "columns": ("--column",),
}
# The values that are typed as something else.
_OTHER_VALUES: dict[tuple[str, Any], tuple[str, ...]] = {
    ("sg", 0): ("--model cbow", "-cbow 1"),
    ("sg", 1): ("--model skipgram", "-cbow 0"),
    ("dm", 0): ("--model dbow",),
    ("dm", 1): ("--model dm",),
    ("hs", 0): ("--loss neg", "-hs 0"),
    ("hs", 1): ("--loss hs", "-hs 1"),
    ("loss", "ns"): ("--loss neg",),
    ("dbow_words", 1): ("--dbow-words",),
    ("class_weight", "balanced"): ("--balanced",),
    ("directed", False): ("--undirected",),
    ("weighted", False): ("--unweighted",),
    ("titles_header", False): ("--titles-no-header",),
    ("titles_quotes", False): ("--titles-no-quotes",),
}
# Advice that is about Python's classes, or about another command than the running one.
_PASSAGES = {
    "Pass it as a TableColumn, an EventLog, Baskets or RandomWalks.": (
        "wordkin train reads its text with --column, or an event log's columns with --item and "
        "--group-by; or add --baskets or --graph."
    ),
    "These are no Baskets but a table's column: read them with": (
        "That is a table's column: in the place of --baskets, give"
    ),
    "classifier with tokenizer=None": "classifier with --tokenizer whitespace --to fasttext",
    "PV-DBOW only with dbow_words=1": "PV-DBOW only with train's --dbow-words",
    "use the model's dv or infer_vector, or load_vectors(path, documents=True).": (
        "use wordkin similar with --documents, --document or --text."
    ),
    "read it with pandas, and pass its texts and labels to fit.": (
        "name its columns with --column and --label."
    ),
    "open it with Word2Vec.load": "query it with wordkin similar",
    "open it with TextClassifier.load": "use it with wordkin predict",
    "open it with Comparison.load": "use it with wordkin compare",
    "Pass a TableColumn that names its column of texts.": "Name its column of texts with --column.",
    "open it with Phrases.load": "use it with wordkin phrases",
    ": the model in memory is spoiled": "",
}

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|\[(?:{_QUOTED}|[\w, ])*\]|True|False|[-+]?\d(?:[\d.e-]*\d)?"
_NO_PATH = r"(?![\w=/\\]|\.\w)"  # a file may be named p=1.csv, or label=2/part.csv
# Quoted text is the user's own, and a call such as fit(x, update=True) is Python. The first two
# branches take each of these whole, so that it is left alone.
_ARGUMENT = re.compile(
    rf"(?<!\w)(?:{_QUOTED})|\w\([^()]*\)"
    rf"|(?<![\w(./-])(?P<name>[a-z_]+)=(?P<value>{_VALUE}|){_NO_PATH}"
)

_flags: set[str] = set()  # of the command that is running
_renamed: dict[str, str] = {}  # see `renaming`


def set_flags(flags: Iterable[str]) -> None:
    _flags.clear()
    _flags.update(flags)


@contextmanager
def renaming(names: dict[str, str]) -> Iterator[None]:
    """For a file with flags of its own: `{"skip": "titles_skip"}` makes `skip=` --titles-skip."""
    _renamed.update(names)
    try:
        yield
    except WordkinError as error:
        raise WordkinError(with_flags(str(error))) from error
    finally:
        _renamed.clear()


def _first_that_exists(candidates: Iterable[str]) -> str | None:
    return next((words for words in candidates if words.split()[0] in _flags), None)


def _flag(name: str) -> str | None:
    hyphenated = name.replace("_", "-")
    return _first_that_exists([f"--{hyphenated}", f"-{hyphenated}", *_OTHER_NAMES.get(name, ())])


def _typed(name: str, value: Any) -> str | None:
    """What to type for this argument, if the command has a flag for it."""
    if isinstance(value, list):
        parts = [_typed(name, each) for each in value]
        return " ".join(part for part in parts if part) or None
    if (name, value) in _OTHER_VALUES:
        return _first_that_exists(_OTHER_VALUES[name, value])
    if value is False:
        return _flag(f"no_{name}")
    flag = _flag(name)
    if flag is None or value is True:
        return flag
    if name.endswith("encoding") and ":" in str(value):  # as in "utf-8:replace"
        return _typed("unicode_errors", value.partition(":")[2])
    return f"{flag} {shlex.quote(str(value))}"


def flag_for(name: str, value: Any = None) -> str:
    """The flag alone. `value` tells --header from --no-header."""
    flag = _typed(name, value) if isinstance(value, bool) else _flag(name)
    return flag or name


def as_flags(arguments: dict[str, Any]) -> str:
    """`{"vector_size": 16, "header": False}` becomes `--dim 16 --no-header`."""
    return " ".join(_typed(name, value) or f"{name}={value!r}" for name, value in arguments.items())


def _reworded(found: re.Match[str]) -> str:
    if found["name"] is None:
        return found[0]
    name = _renamed.get(found["name"], found["name"])
    if not found["value"]:
        return _flag(name) or found[0]
    try:
        value = ast.literal_eval(found["value"])
    except (ValueError, SyntaxError):  # such as a date
        value = found["value"]
    return _typed(name, value) or found[0]


def with_flags(message: str) -> str:
    """`Add skip=2 or header=False` becomes `Add --skip 2 or --no-header`."""
    for in_python, typed in _PASSAGES.items():
        message = message.replace(in_python, typed)
    subject, must, rule = message.partition(" must be ")  # as in "vector_size must be above 0"
    if must and subject.isidentifier():
        message = flag_for(subject) + must + rule
    return _ARGUMENT.sub(_reworded, message)
