"""Naming the job that `wordkin train` is asked for, and refusing the flags of the others."""

from wordkin.cli.jobs import documents, graph, items, labels, words
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.train_options import EVERY_JOB_TAKES, Request
from wordkin.cli.wording import flag_for
from wordkin.errors import SettingsError
from wordkin.models.classifier import TextClassifier
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.word2vec import Word2Vec

JOBS = (words.JOB, documents.JOB, labels.JOB, items.JOB, graph.JOB)
# Other jobs take these flags too, with other values.
_VALUES_OF_ONE_JOB = {
    "--model dm": documents.JOB,
    "--model dbow": documents.JOB,
    "--loss softmax": labels.JOB,
    "--loss ova": labels.JOB,
}


def job_for(request: Request, stored: Word2Vec | TextClassifier | None) -> TrainingJob:
    """`request` has the options that the stored model remembers, such as --graph or --item."""
    if request.labels.supervised or request.labels.label or isinstance(stored, TextClassifier):
        return labels.JOB
    if request.documents.documents or isinstance(stored, Doc2Vec):
        return documents.JOB
    if request.graph.graph:
        return graph.JOB
    if request.items.given():
        return items.JOB
    return words.JOB


def refuse_flags_of_other_jobs(request: Request, job: TrainingJob) -> None:
    for group in request.groups().values():
        kind, typed = type(group), group.given()
        if typed and kind not in EVERY_JOB_TAKES and kind not in job.takes:
            name, value = next(iter(typed.items()))
            owner = next(other for other in JOBS if kind in other.takes)
            raise _refusal(flag_for(name, value), job, owner)
    for flag in f"--model {request.vectors.model}", f"--loss {request.learning.loss}":
        owner = _VALUES_OF_ONE_JOB.get(flag, job)
        if owner is not job:
            raise _refusal(flag, job, owner)


def _refusal(flag: str, job: TrainingJob, owner: TrainingJob) -> SettingsError:
    if job is words.JOB:  # no flag has named a job, so one may have been forgotten
        return SettingsError(f"{flag} needs {owner.flags}")
    return SettingsError(f"{flag} does not go with {job.name}: leave it out")
