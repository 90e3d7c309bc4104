"""The options as arguments of the library's models."""

from typing import Any

from wordkin.cli.groups import given
from wordkin.cli.train_options import ArchitectureName, LossName, Request
from wordkin.errors import SettingsError


def shared_settings(request: Request) -> dict[str, Any]:
    """Those that were given, of the arguments that a classifier and the other models all take."""
    learning, text, subwords = request.learning, request.text, request.subwords
    return given(
        vector_size=learning.dim,
        negative=learning.negative,
        min_count=learning.min_count,
        alpha=learning.alpha,
        epochs=learning.epochs,
        rate_rule=learning.rate_rule.value if learning.rate_rule else None,
        workers=learning.workers,
        seed=learning.seed,
        tokenizer=text.tokenizer.value if text.tokenizer else None,
        user_dict=text.user_dict,
        stopwords=text.stopwords,
        phrases=text.phrases or None,
        init=request.long_run.init,
        min_n=subwords.min_n,
        max_n=subwords.max_n,
        bucket=subwords.buckets,
    )


def vector_settings(request: Request) -> dict[str, Any]:
    """The arguments of Word2Vec and its subclasses."""
    vectors, is_dry_run = request.vectors, request.output.dry_run
    settings = shared_settings(request) | _objective(request)
    settings |= given(
        window=_window(vectors.window),
        ns_exponent=vectors.ns_exponent,
        max_vocab_size=vectors.max_vocab_size,
        sample=vectors.sample,
        min_alpha=vectors.min_alpha,
        batching=vectors.batching.value if vectors.batching else None,
        precision=vectors.precision.value if vectors.precision else None,
        freeze=vectors.freeze or None,
        dbow_words=1 if request.documents.dbow_words else None,
    )
    if vectors.model is not None:
        settings["sg"] = (
            1 if vectors.model in (ArchitectureName.SKIPGRAM, ArchitectureName.DBOW) else 0
        )
    # These belong to the run, so a continued model does not keep its own.
    return settings | {
        "workers": request.learning.workers,
        "encoding": request.encoding,
        "progress": not request.output.quiet,
        "replicas": vectors.replicas,
        "device": "cpu" if is_dry_run else vectors.device,  # a dry run reads on this machine
        "ray": None if is_dry_run else vectors.ray,
    }


def _window(text: str | None) -> int | str | None:
    if text is None:
        return None
    try:
        return int(text)
    except ValueError:
        return text.lower()


def _objective(request: Request) -> dict[str, int]:
    loss, negative = request.learning.loss, request.learning.negative
    if loss is LossName.HS:
        if negative:
            raise SettingsError(
                "--loss hs draws no noise words: drop --negative, or use --loss both"
            )
        return {"hs": 1, "negative": 0}
    if negative == 0:
        raise SettingsError("--negative 0 turns negative sampling off: use --loss hs for that")
    if loss is None:
        return {}
    return {"hs": 1 if loss is LossName.BOTH else 0}
