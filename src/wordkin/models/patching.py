"""Making other packages train with wordkin where they ask for gensim."""

import importlib
import sys
from types import ModuleType
from typing import Any

from wordkin.errors import import_extra

_MODULES = ("", ".callbacks", ".doc2vec", ".fasttext", ".keyedvectors", ".phrases", ".word2vec")
# gensim's classes find each other by name, as when they are pickled, and conversion needs them too.
_INSIDERS = ("gensim.", "wordkin.models.interop.")


def _stand_ins() -> dict[int, Any]:
    """wordkin's class or function, by the identity of gensim's."""
    found = {}
    for path in _MODULES:
        ours = vars(importlib.import_module(f"wordkin.models{path}"))
        theirs = vars(import_extra(f"gensim.models{path}", "gensim"))
        for name in theirs.keys() & ours.keys():
            if callable(theirs[name]) and getattr(theirs[name], "__module__", "").startswith(
                "gensim"
            ):
                found[id(theirs[name])] = ours[name]
    return found


def patch_gensim() -> None:
    """From now on, gensim's models of words and documents are wordkin's, by every import path.

    >>> wordkin.patch_gensim()
    >>> karateclub.DeepWalk().fit(graph)

    Modules that have imported them already are changed too. gensim's own code, `to_gensim` and
    `from_gensim` still see gensim's classes.
    """
    stand_ins = _stand_ins()

    class Patched(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            if id(value) not in stand_ins:
                return value
            asker = f"{sys._getframe(1).f_globals.get('__name__')}."
            return value if asker.startswith(_INSIDERS) else stand_ins[id(value)]

    for name, module in list(sys.modules.items()):
        if name == "gensim.models" or name.startswith("gensim.models."):
            module.__class__ = Patched
        elif type(module) is ModuleType and not f"{name}.".startswith(_INSIDERS):
            known = list(vars(module).items())
            vars(module).update({k: stand_ins[id(v)] for k, v in known if id(v) in stand_ins})
