"""Making other packages train with wordkin where they ask for gensim."""

import copyreg
import importlib
import sys
from types import CodeType, FrameType, ModuleType
from typing import Any

from wordkin.errors import import_extra

_MODULES = ("", ".callbacks", ".doc2vec", ".fasttext", ".keyedvectors", ".phrases", ".word2vec")
# gensim's classes find each other by name, as when they are pickled, and conversion needs them too.
_INSIDERS = ("gensim.", "wordkin.models.interop.", "pickle.", "cloudpickle.")

# A pickle of gensim's names gensim's classes, and its state fits no others. The pickler that is
# written in C has no frame of its own, so it is known by the instruction that has called it.
_pickling_calls: set[tuple[CodeType, int]] = set()
_is_watching = False


def _instruction(frame: FrameType) -> tuple[CodeType, int]:
    return frame.f_code, frame.f_lasti


def _note_unpickling(event: str, _: Any) -> None:
    if event != "pickle.find_class":
        return
    if caller := sys._getframe().f_back:
        _pickling_calls.add(_instruction(caller))


def _reduce_and_note(instance: Any) -> Any:
    if caller := sys._getframe().f_back:
        _pickling_calls.add(_instruction(caller))
    return instance.__reduce_ex__(2)


def _watch_pickling(originals: list[Any]) -> None:
    global _is_watching
    if not _is_watching:  # a hook cannot be removed
        sys.addaudithook(_note_unpickling)
        _is_watching = True
    for original in originals:
        if isinstance(original, type):
            copyreg.pickle(original, _reduce_and_note)


def _counterparts() -> dict[Any, Any]:
    """wordkin's class or function, for each of gensim's."""
    found = {}
    for path in _MODULES:
        ours = vars(importlib.import_module(f"wordkin.models{path}"))
        theirs = vars(import_extra(f"gensim.models{path}", "gensim"))
        for name in theirs.keys() & ours.keys():
            original = theirs[name]
            if callable(original) and getattr(original, "__module__", "").startswith("gensim"):
                found[original] = ours[name]
    return found


def patch_gensim() -> None:
    """From now on, gensim's models of words and documents are wordkin's, by every import path.

    >>> wordkin.patch_gensim()
    >>> karateclub.DeepWalk().fit(graph)

    Modules that have imported them already are changed too. gensim's own code, its pickles,
    `to_gensim` and `from_gensim` still see gensim's classes.
    """
    counterparts = _counterparts()
    stand_ins = {id(theirs): ours for theirs, ours in counterparts.items()}
    _watch_pickling(list(counterparts))

    class Patched(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            if id(value) not in stand_ins:
                return value
            caller = sys._getframe().f_back
            if caller is None or _instruction(caller) in _pickling_calls:
                return value
            asker = f"{caller.f_globals.get('__name__')}."
            return value if asker.startswith(_INSIDERS) else stand_ins[id(value)]

    for name, module in list(sys.modules.items()):
        if name == "gensim.models" or name.startswith("gensim.models."):
            module.__class__ = Patched
        elif type(module) is ModuleType and not f"{name}.".startswith(_INSIDERS):
            for attribute, value in list(vars(module).items()):
                if id(value) in stand_ins:
                    vars(module)[attribute] = stand_ins[id(value)]
