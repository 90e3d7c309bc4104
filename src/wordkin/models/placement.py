"""Where a model trains: on a device, on local replicas, or on a Ray cluster."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from wordkin.core.settings import Settings
from wordkin.errors import CorpusError, SettingsError, import_extra
from wordkin.training.backends.devices import check_device

if TYPE_CHECKING:
    from wordkin.corpus.reading import Reader
    from wordkin.training.backends.ray.corpus import ClusterCorpus


def check_placement(device: str, ray: str | None, settings: Settings) -> None:
    """Refuse what cannot train, before any text is read."""
    if device == "cuda" and (settings.replicas or ray is not None):
        raise SettingsError(
            "replicas and ray train on CPUs, not with device='cuda': leave out one or the other"
        )
    check_device(device, settings)
    if ray is None:
        return
    if not isinstance(ray, str) or not ray:
        raise SettingsError(f"ray must be an address, such as 'local' or 'auto', not {ray!r}")
    if not settings.replicas:
        raise SettingsError("ray needs the number of replicas to run: add --replicas N (replicas=)")
    import_extra("ray", "ray")


def read_on_ray(
    address: str,
    settings: Settings,
    reader: "Reader",
    source: tuple[Any, Any],
    resources: ExitStack,
) -> "ClusterCorpus":
    """Start the actors, which live until `resources` is closed, and let them count the corpus."""
    from wordkin.training.backends.ray import corpus, crew, pieces  # they import Ray

    sentences, corpus_file = source
    if sentences is not None or corpus_file is None:
        raise CorpusError(pieces.ONLY_TEXT_FILES)
    size = settings.replicas or 1
    hands = pieces.deal(pieces.list_corpus(corpus_file), size, reader.encoding)
    actors = resources.enter_context(crew.hire(address, size, settings.workers))
    return corpus.ClusterCorpus(actors, hands, reader)
