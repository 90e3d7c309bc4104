"""How phrases, and the need for a tokenizer function, lie in a file beside the vectors."""

from typing import TYPE_CHECKING

from wordkin.formats.native import Archive
from wordkin.vectors.archive import MODEL_PREFIX

if TYPE_CHECKING:
    from wordkin.corpus.phrases import FrozenPhrases

_PHRASES = "phrases"
_TENSORS = _PHRASES + "."
MODEL_PHRASES = MODEL_PREFIX + _TENSORS  # where a whole model's file has them
_FUNCTION = {"tokenizer": "function"}  # as a whole model's file says it


def add_text_rules(
    archive: Archive, phrases: "FrozenPhrases | None", needs_tokenizer: bool
) -> Archive:
    if phrases is not None:
        own = phrases.to_archive()
        archive.tensors |= own.tensors
        archive.metadata[_PHRASES] = own.metadata[_PHRASES]
    if needs_tokenizer:
        archive.metadata["text"] = dict(_FUNCTION)
    return archive


def without_phrases(archive: Archive) -> Archive:
    """For a whole model's file, which has them under its own names."""
    tensors = {name: t for name, t in archive.tensors.items() if not name.startswith(_TENSORS)}
    return Archive(tensors, {name: v for name, v in archive.metadata.items() if name != _PHRASES})


def phrases_in(archive: Archive) -> "FrozenPhrases | None":
    """From a file of vectors, or from a whole model's."""
    if _PHRASES not in archive.metadata:
        return None
    from wordkin.corpus.phrases import FrozenPhrases, Phrases  # most files need not wait for these
    from wordkin.corpus.phrases.archive import COUNTS

    tensors = {name.removeprefix(MODEL_PREFIX): t for name, t in archive.tensors.items()}
    own = Archive(tensors, {_PHRASES: archive.metadata[_PHRASES]})
    if COUNTS in tensors:  # a script assigned a `Phrases` to its model
        return FrozenPhrases(Phrases.from_archive(own))
    return FrozenPhrases.from_archive(own)


def needs_tokenizer_in(archive: Archive) -> bool:
    return _FUNCTION.items() <= dict(archive.metadata.get("text", {})).items()
