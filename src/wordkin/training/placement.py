"""Where a model trains, and what follows: who reads, which back end, and how much memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

from wordkin.core.settings import Settings
from wordkin.core.types import Ids
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError, import_extra
from wordkin.layers.weights import Weights
from wordkin.sources.source import Source, TextFiles
from wordkin.training.backends.base import Backend, Task
from wordkin.training.encoded import EncodedCorpus

if TYPE_CHECKING:
    from wordkin.corpus.encoded import CountedCorpus
    from wordkin.training.backends.ray.corpus import ClusterCorpus


class Placement(NamedTuple):
    """A back end is imported only when it is used: Numba and Ray each take a second."""

    device: str = "cpu"
    ray: str | None = None

    def check(self, settings: Settings) -> None:
        """Refuse what cannot train, before any text is read."""
        if self.device not in ("cpu", "cuda"):
            raise SettingsError(
                f"device must be 'cpu' or 'cuda', not {self.device!r}. CUDA_VISIBLE_DEVICES "
                "chooses among several GPUs."
            )
        if self.device == "cuda":
            if settings.replicas or self.ray is not None:
                raise SettingsError(
                    "replicas and ray train on CPUs, not with device='cuda': leave out one or the "
                    "other"
                )
            from wordkin.training.backends.cuda.backend import check_cuda

            check_cuda(settings)
        if self.ray is None:
            return
        if not isinstance(self.ray, str) or not self.ray:
            raise SettingsError(
                f"ray must be an address, such as 'local' or 'auto', not {self.ray!r}"
            )
        if not settings.replicas:
            raise SettingsError("ray needs the number of replicas to run: give it with replicas=")
        import_extra("ray", "ray")

    def workers(self, given: int | None) -> int | None:
        """On Ray a replica has one thread unless told otherwise, which keeps a run repeatable."""
        return 1 if given is None and self.ray is not None else given

    def own_share(self, settings: Settings) -> Settings:
        """The settings by which this process takes memory. On Ray it holds no replica."""
        return settings if self.ray is None else replace(settings, replicas=None)

    @contextmanager
    def read(
        self, source: Source, pipeline: TextPipeline, settings: Settings, takes_tokens: bool
    ) -> Iterator["CountedCorpus | ClusterCorpus"]:
        """Count a corpus. On Ray it lies with the actors, which live until the block ends."""
        if self.ray is None:
            yield pipeline.read(source, settings, takes_tokens)
            return
        self.check(settings)
        from wordkin.training.backends.ray import corpus, group, pieces

        reader = pipeline.reader(source, settings)
        size = settings.replicas or 1
        if pipeline.joins_phrases:
            raise SettingsError("ray does not join phrases: run `wordkin phrases` first")
        if not isinstance(source, TextFiles):
            raise CorpusError(pieces.ONLY_TEXT_FILES)
        assignments = pieces.assign_files(pieces.list_corpus(source.paths), size, reader.encoding)
        with group.start_actors(self.ray, size, settings.workers) as actors:
            yield corpus.ClusterCorpus(actors, assignments, reader)

    def open_backend(self, task: Task, weights: Weights, corpus: EncodedCorpus) -> Backend:
        """`corpus` is what `read` gave, turned into rows."""
        if corpus.new_scheme is not None:
            if self.device != "cpu" or self.ray is not None or task.settings.replicas:
                raise SettingsError(
                    "this model trains on this machine's CPU: leave out device, replicas and ray"
                )
            from wordkin.training.backends.cpu import CpuBackend

            return CpuBackend(corpus.new_scheme(task, weights), weights)
        if corpus.ids is None:  # they lie with Ray's actors
            return cast("ClusterCorpus", corpus).open_backend(task, weights)
        return self._backend_for_sentences(task, weights, corpus.ids)

    def _backend_for_sentences(self, task: Task, weights: Weights, ids: Ids) -> Backend:
        if self.device == "cuda":
            from wordkin.training.backends.cuda.backend import CudaBackend

            return CudaBackend(task, weights, ids)
        if task.settings.replicas:
            from wordkin.training.backends.replicas.threads import ThreadReplicas

            return ThreadReplicas(task, weights, ids)
        from wordkin.training.backends.cpu import CpuBackend
        from wordkin.training.backends.word_schemes import word_scheme

        return CpuBackend(word_scheme(task, weights, ids), weights, task.ranges)
