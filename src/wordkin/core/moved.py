"""Import paths of earlier releases. Programs name them, and so do stored pickles."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A package's entry also serves the modules in it that have none of their own.
_MOVED = {
    "backends": "training.backends",
    "backends.devices": "training.placement",
    "callbacks": "models.callbacks",
    "checkpoints": "training.checkpoints",
    "cluster": "training.backends.ray",
    "clustering": "vectors.clustering",
    "evaluation": "vectors.evaluation",
    "files": "storage.files",
    "formats": "storage.formats",
    "interop": "models.interop",
    "jit": "kernels.jit",
    "machine": "core.machine",
    "memory": "training.memory",
    "model": "models",
    "model.placement": "training.placement",
    "phrases": "corpus.phrases",
    "prediction": "layers.prediction",
    "progress": "training.progress",
    "projection": "vectors.projection",
    "replicas": "training.backends.replicas",
    "search": "vectors.search",
    "settings": "core.settings",
    "trainer": "training.trainer",
    "vocabulary": "corpus.vocabulary",
    "weights": "layers.weights",
}


def _new_path(path: str) -> str | None:
    package, _, old = path.partition(".")
    first, dot, rest = old.partition(".")
    new = _MOVED.get(old) or (first in _MOVED and _MOVED[first] + dot + rest)
    return f"wordkin.{new}" if new and package == "wordkin" else None


class _Forwarder:
    """Gives an old path the very module that has the new one, so no class exists twice."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        new = _new_path(name)
        return ModuleSpec(name, self) if new and importlib.util.find_spec(new) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(str(_new_path(module.__name__)))


def install() -> None:
    sys.meta_path.insert(0, _Forwarder())
