"""What --continue takes from the stored model: its settings, and how its corpus was read."""

from typing import Any

from wordkin.cli.groups import given
from wordkin.cli.reading import refuse_any
from wordkin.cli.reporting import say
from wordkin.cli.train_options import LossName, Request
from wordkin.cli.wording import as_flags, flag_for
from wordkin.errors import SettingsError
from wordkin.formats.identify import identify
from wordkin.formats.kinds import describe
from wordkin.models.classifier import TextClassifier
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.fasttext import FastText
from wordkin.models.opening import load_whole
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.tables import looks_like_table
from wordkin.sources.tables.conditions import conditions_of
from wordkin.storage.files import content_suffix, list_files
from wordkin.text.lines import STDIN, name_of

_KINDS = {"column", "item", "group_by", "baskets", "graph"}  # the options that name a corpus's kind


def open_previous(request: Request) -> Word2Vec | TextClassifier | None:
    path, vectors = request.long_run.previous, request.vectors
    if path is None:
        refuse_any(given(update=vectors.update, lines=vectors.lines or None), needs="--continue")
        return None
    stored = load_whole(path)
    if stored is None and (kind := identify(path).kind) in ("phrases", "index", "comparison"):
        raise SettingsError(f"{path} holds {describe(kind)}, and no model to continue")
    if stored is None and "compressed" in identify(path).metadata:
        raise SettingsError(
            f"{path} is compressed, and cannot go on training: continue the model that it was "
            "made from. To start from its vectors, use --init"
        )
    if stored is None:
        raise SettingsError(f"{path} is no wordkin model: to start from its vectors, use --init")
    if isinstance(stored, Word2Vec) and (request.labels.supervised or request.labels.label):
        raise SettingsError(f"{path} is no classifier: to start from its vectors, use --init")
    return stored


def apply_settings(model: Word2Vec, settings: dict[str, Any], request: Request) -> None:
    """A setting that shapes the model may be given only as the model has it."""
    fixed = {
        "subwords": isinstance(model, FastText),
        "min_n": getattr(model.wv, "min_n", None),
        "max_n": getattr(model.wv, "max_n", None),
        "bucket": getattr(model.wv, "bucket", None),
        "documents": isinstance(model, Doc2Vec),
        "sg": model.sg,
        "hs": model.hs,
        "loss": _loss_of(model),
        "vector_size": model.vector_size,
        "tokenizer": getattr(model.tokenizer, "name", "whitespace"),
        "phrases": model.phrases is not None,
        # These four can only be left out.
        "stopwords": None,
        "user_dict": None,
        "init": None,
        "freeze": None,
    }
    kinds = given(
        subwords=request.subwords.subwords or None,
        documents=request.documents.documents or None,
        loss=request.learning.loss,
    )
    for name, value in [*kinds.items(), *settings.items()]:  # a wrong kind is named first
        if name not in fixed:
            setattr(model, name, value)
        elif value != fixed[name]:
            raise SettingsError(
                f"{flag_for(name)} is fixed by {request.long_run.previous}: leave it out with "
                "--continue"
            )
    placement = model.get_placement()
    model.workers = placement.workers(settings["workers"])  # type: ignore[assignment]
    placement.check(model.training_settings())


def _loss_of(model: Word2Vec) -> LossName:
    if not model.hs:
        return LossName.NEG
    return LossName.BOTH if model.negative else LossName.HS


def with_remembered(request: Request, stored: Word2Vec | TextClassifier | None) -> Request:
    """The request, with the options of the model's last corpus where none is typed. Where it is
    not plain that they fit these files, the user is asked."""
    if not isinstance(stored, Word2Vec):
        return request
    typed, paths = request.reading(), request.corpus
    remembered = dict(stored.table_options or {})
    suffix = remembered.pop("suffix", None)
    if request.documents.tag:
        remembered.pop("tag", None)
    if request.vectors.lines:
        if typed:
            raise SettingsError(f"--lines does not go with {_as_typed(typed)}")
        return request
    if not remembered or _is_read_otherwise(typed, remembered):
        return request

    is_graph = "graph" in remembered
    is_named = not _KINDS.isdisjoint(typed)
    if is_graph and "directed" not in remembered and not is_named:
        raise SettingsError(
            "the model is of a graph, but does not record how its edges were read. Add --graph, "
            "with the options of its first run, such as --directed, --weighted, --p and --q; or "
            f"--lines, if {paths[0]} holds walks."
        )
    if is_graph and "weighted" not in remembered:
        # Version 0.1 took a file's direction and weights only from flags.
        remembered = {"directed": False, "weighted": False} | remembered
    if not (is_graph or is_named or _is_table(paths, suffix)):
        if "column" in remembered and all(content_suffix(path) == ".txt" for path in paths):
            return request  # more text, for a model of text
        raise SettingsError(
            f"the model last learned from a table, and the name of {name_of(paths[0])} does not "
            f"tell whether it is one. If it is, add {_as_typed(remembered)}. If each of its lines "
            "is a sequence, with spaces between the items, add --lines."
        )

    kept = _not_overridden(remembered, typed)
    if kept and not request.output.quiet:
        say(f"Reading the {'graph' if is_graph else 'table'} as before: {_as_typed(kept)}.")
    if "where" in kept:
        kept["where"] = [*kept["where"], *typed.get("where", ())]
    return request.with_options(**kept)


def _as_typed(options: dict[str, Any]) -> str:
    """With --p 1, and not --p 1.0."""
    floats = {name: f"{value:.12g}" for name, value in options.items() if isinstance(value, float)}
    return as_flags(options | floats)


def _is_table(paths: list[str], suffix: str | None) -> bool:
    """By its name, which may end as that of the model's last table did."""
    for path in paths:
        files = [path] if path == STDIN else list_files(path)
        if any(looks_like_table(file) or content_suffix(file) == suffix for file in files):
            return True
    return False


def _is_read_otherwise(typed: dict[str, Any], remembered: dict[str, Any]) -> bool:
    """Whether the options name another kind of corpus than the last, or other columns."""
    return any(
        str(typed[name]).casefold() != str(remembered.get(name)).casefold()
        for name in typed.keys() & _KINDS
    )


def _not_overridden(remembered: dict[str, Any], typed: dict[str, Any]) -> dict[str, Any]:
    """A new condition replaces only those on its own column."""
    gone = set(typed) - {"where"}
    if typed.get("weighted") is False:
        gone |= {"weight"}
    if "weight" in typed:
        gone |= {"weighted", "adjacency"}
    if typed.get("weighted"):
        gone |= {"adjacency"}
    if typed.get("adjacency"):
        gone |= {"weighted", "source", "target", "weight"}
    kept = {name: value for name, value in remembered.items() if name not in gone}
    renewed = {each.column.casefold() for each in conditions_of(typed.get("where"))}
    old = conditions_of(kept.pop("where", None))
    where = [str(each) for each in old if each.column.casefold() not in renewed]
    if where:
        kept["where"] = where
    return kept
