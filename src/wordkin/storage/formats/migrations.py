"""From each version of the native format to the next. Readers see only the newest."""

from collections.abc import Callable
from typing import Any

Metadata = dict[str, Any]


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
FORMAT_VERSION = len(_STEPS) + 1


def migrate(version: int, metadata: Metadata, tensor_names: set[str]) -> Metadata:
    for step in _STEPS[version - 1 :]:
        step(metadata, tensor_names)
    return metadata
