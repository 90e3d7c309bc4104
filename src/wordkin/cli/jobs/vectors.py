"""What all the jobs but labels share: making the model, training it and saving it."""

import warnings
from typing import Any

from wordkin.cli import preview
from wordkin.cli.jobs import continuing, experiments
from wordkin.cli.jobs.outputs import checked_format, format_of
from wordkin.cli.jobs.settings import vector_settings
from wordkin.cli.reading import refuse_any
from wordkin.cli.reporting import say
from wordkin.cli.train_options import Request
from wordkin.errors import DecodingError, SettingsError
from wordkin.formats.names import check_keys
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.fasttext import FastText
from wordkin.models.opening import main_vectors, save_model
from wordkin.models.run import ReadCorpus
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.source import Source
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.files import warn_of_lost_subwords
from wordkin.vectors.titles import check_not_shifted, titles_of


def model_for(request: Request, stored: Word2Vec | None) -> Word2Vec:
    """The stored model with the settings that were given, or else a new one."""
    settings = vector_settings(request)
    if experiments.is_asked(request) and (stored is not None or request.subwords.subwords):
        raise SettingsError(
            "--holdout and --tune are for a new model of items, or for a classifier: "
            "not for --subwords or --continue"
        )
    # Now, since reading a graph or starting vectors may take long.
    has_subwords = request.subwords.subwords if stored is None else stored.wv.can_infer("")
    checked_format(request, "model", has_subwords=has_subwords)
    if stored is None:
        return _new_model(request, settings)
    continuing.apply_settings(stored, settings, request)
    return stored


def _starting_vectors(path: str) -> KeyedVectors:
    try:
        return load_vectors(path, words=True)
    except DecodingError as error:  # its own advice would change how the corpus is read
        raise SettingsError(
            f"{path} is not valid UTF-8. Write it anew with wordkin convert, which takes "
            "--encoding and --unicode-errors, and give that file to --init."
        ) from error


def _new_model(request: Request, settings: dict[str, Any]) -> Word2Vec:
    if "init" in settings:
        start = _starting_vectors(settings["init"])
        settings = {"vector_size": start.vector_size} | settings | {"init": start}
    if request.subwords.subwords:
        model = FastText(**settings)
        if not model.wv.bucket:
            raise SettingsError("--subwords needs a bucket or more, and --max-n of --min-n or more")
        return model
    refuse_any(request.subwords.given(), needs="--subwords")
    if request.documents.documents:
        is_dbow = settings.pop("sg", 1)
        return Doc2Vec(dm=0 if is_dbow else 1, **settings)
    return Word2Vec(**settings)


def learn_and_save(model: Word2Vec, source: Source, request: Request) -> None:
    output, long_run = request.output, request.long_run
    is_continued = long_run.previous is not None
    titles = request.titles.read(request.encoding, request.reading())
    if output.dry_run or output.path is None:
        with model.read_corpus(source) as read:
            preview.dry_run(model, read, is_continued)
        return

    path = output.path
    chosen = format_of(request, has_subwords=model.wv.can_infer(""))
    every = DEFAULT_INTERVAL if long_run.checkpoint_every is None else long_run.checkpoint_every
    checkpoints = open_checkpoints(long_run.checkpoint, every, long_run.resume)
    warn_of_lost_subwords(model.wv, path, chosen)  # while the run can still be stopped
    if experiments.is_asked(request):
        settings = vector_settings(request) | {"vector_size": model.vector_size}
        source, best = experiments.run(source, settings, request, titles)
        model = _new_model(request, settings | best)

    def before_training(read: ReadCorpus) -> None:
        vectors = main_vectors(model)
        if not output.quiet:
            preview.show_read(model, read, is_continued, say)
        if titles is not None and vectors is not model.wv:
            check_not_shifted(titles, vectors.index_to_key)
        if titles is not None or titles_of(vectors):  # new items may lack theirs
            vectors.set_titles(titles or {})
        if chosen != "native":  # now, and not after training
            check_keys(vectors.index_to_key, path, chosen)

    run = model.new_run(
        update=is_continued,
        blends=bool(request.vectors.update),
        checkpoints=checkpoints,
        must_learn=True,
        before_training=before_training,
    )
    model.learn(source, run)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).* leaves the subwords out")  # it was said above
        save_model(model, path, chosen)
    if not output.quiet:
        noun = "document vectors" if isinstance(model, Doc2Vec) else "vectors"
        say(
            f"Saved {len(main_vectors(model)):,} {noun} of dimension {model.vector_size} to "
            f"{path}, from {model.corpus_total_words:,} words."
        )
