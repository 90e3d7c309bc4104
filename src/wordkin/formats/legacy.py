"""All that only old files and old pickles need. The rest of wordkin sees only the newest.

It is imported with wordkin itself, so it imports nothing heavy.
"""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Metadata = dict[str, Any]

# Native files


def _to_version_2(metadata: Metadata, tensor_names: set[str]) -> None:
    """Files name their kind, checkpoints their progress, and models their rule for the rates."""
    marks = {"model": "model" in metadata, "index": "index" in metadata}
    marks |= {"phrases": "phrases" in metadata, "vectors": "vectors" in tensor_names}
    metadata["kind"] = next((kind for kind, is_marked in marks.items() if is_marked), None)
    if "checkpoint" in metadata:
        done = metadata["checkpoint"]["position"]["epoch"]
        epochs = metadata["model"]["settings"]["epochs"]
        if done < epochs:
            metadata["unfinished"] = f"{done} of {epochs} epochs"
    if model := metadata.get("model"):
        metadata["text"] = {"tokenizer": model.pop("tokenizer"), "learns_phrases": False}
        model["fixed_sample_losses"], model["settings"]["rate_rule"] = [], "flat"
        model["passes_trained"] = len(model["loss_history"])


_STEPS: list[Callable[[Metadata, set[str]], None]] = [_to_version_2]
FORMAT_VERSION = 3


def version_for(metadata: Metadata) -> int:
    """Version 3 only adds compressed models, so earlier releases still open all other files."""
    return 3 if "compressed" in metadata else 2


def migrate(version: int, metadata: Metadata, tensor_names: set[str]) -> Metadata:
    for step in _STEPS[version - 1 :]:
        step(metadata, tensor_names)
    return metadata


# Pickles, which name a class by the module that held it

_MOVED_MODULES = {
    # Format version 1
    "model.word2vec": "models.word2vec",
    "phrases.frozen": "corpus.phrases.frozen",
    "phrases.learning": "corpus.phrases.learning",
    "phrases.packed": "corpus.phrases.packed",
    "phrases.scoring": "corpus.phrases.scoring",
    "weights": "layers.weights",
    # Format version 2
    "corpus.documents": "sources.documents",
    "corpus.graphs.walks": "sources.graphs.walks",
    "corpus.sentences": "sources.sentences",
    "corpus.tables.column": "sources.tables.column",
    "corpus.tables.conditions": "sources.tables.conditions",
    "corpus.tables.events": "sources.tables.events",
    "corpus.tables.rows": "sources.tables.baskets",
    "models.label_scores": "models.classifier.scores",
    "models.labelling": "models.classifier.model",
    "storage.storable": "formats.storable",
}
_MOVED_NAMES = {
    "corpus.tokenizers.Tokenizer": "formats.legacy.pickled_tokenizer",
    "huffman.Tree": "layers.huffman.Tree",
    "model.state.ModelState": "models.word2vec.Word2Vec",
    "corpus.tables.sources.Source": "sources.tables.options.TableSource",
    "models.building.Start": "models.run.Pretrained",
}
_OLD_MODULES = {*_MOVED_MODULES, *(name.rpartition(".")[0] for name in _MOVED_NAMES)}
_OLD_PACKAGES = {module.rpartition(".")[0] for module in _OLD_MODULES}

# Attributes in old pickles, which are passed over.
OLD_VECTOR_CACHES = ("_norms", "_held_once", "_key_census")
OLD_DOCUMENT_CACHE = "_joined"


def pickled_tokenizer(name: str, stopwords: Any, user_dict: Any, rules: int = 1) -> Any:
    """What old pickles call as `Tokenizer`. Those of format version 1 give no rules for Chinese."""
    tokenizers = importlib.import_module("wordkin.text.tokenizers")
    return tokenizers.Tokenizer.from_json(
        {"name": name, "stopwords": stopwords, "user_dict": user_dict, "rules": rules}
    )


def take_pickled_rules(subclass: Any) -> None:
    """Old pickles call a user's subclass of `Tokenizer` with the rules as a fourth argument."""
    inherited = subclass.__init__

    def initialise(tokenizer: Any, *arguments: Any, **options: Any) -> None:
        inherited(tokenizer, *arguments[:3], **options)
        if len(arguments) > 3:
            object.__setattr__(tokenizer, "rules", arguments[3])

    subclass.__init__ = initialise


def moved_names(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module, which gives the names that stored pickles look for in it."""
    old_module = module.removeprefix("wordkin.")

    def find(name: str) -> Any:
        new_module, _, new_name = _MOVED_NAMES.get(f"{old_module}.{name}", "").rpartition(".")
        if not new_module and old_module in _MOVED_MODULES and not name.startswith("__"):
            new_module, new_name = _MOVED_MODULES[old_module], name
        if not new_module:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"wordkin.{new_module}"), new_name)

    return find


class _OldModules:
    """Python asks this last, for a module that no file holds."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        if package != "wordkin" or old not in _OLD_MODULES | _OLD_PACKAGES:
            return None
        return ModuleSpec(name, self, is_package=old in _OLD_PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = moved_names(module.__name__)


def serve_old_pickles() -> None:
    sys.meta_path.append(_OldModules())
