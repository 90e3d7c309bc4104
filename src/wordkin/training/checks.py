"""The checks on a run: it has something to train, it does not diverge, and it learns."""

import math
from collections.abc import Iterable

from wordkin.core.settings import Settings
from wordkin.errors import NoPairsError, TrainingError, warn
from wordkin.training.backends.base import Backend, Chunk
from wordkin.training.encoded import EncodedCorpus

# Healthy values stay under about 20. Between these two, the loss tells whether a run is lost.
SUSPECT, DIVERGED = 30.0, 1e3
# A word's uses times the rate. If the loss is still flat after so much, the data predict little,
# and more training would not help.
AMPLE_TRAINING = 25


def check_sentences(corpus: EncodedCorpus) -> None:
    if corpus.longest_sentence == 0:
        raise NoPairsError(
            f"none of the corpus's {corpus.words:,} words is in the model's vocabulary: "
            "a word joins it by update(...) or build_vocab(..., update=True), once it has "
            "occurred min_count times"
        )
    if corpus.longest_sentence == 1 and not corpus.documents:
        raise NoPairsError(
            "the corpus has no word pairs: no sentence holds two words of the vocabulary. "
            "Put a whole sentence on each line, with spaces between words, or lower min_count=."
        )


def check_pairs(backend: Backend, chunks: Iterable[Chunk], settings: Settings) -> None:
    if not backend.has_pairs(chunks):
        raise NoPairsError(
            f"sample={settings.sample} leaves no word pairs in so small a corpus: leave "
            "it out, or turn subsampling off with sample=0"
        )


def starting_scale(backend: Backend) -> float:
    """The size of the values before training, by which their later size is judged."""
    largest = backend.largest_value()
    if not math.isfinite(largest):
        raise TrainingError(
            "wv.vectors, syn1neg or syn1 holds NaN or infinity before training starts"
        )
    return max(1.0, largest)


def check_not_diverged(
    largest: float, *, scale: float, loss: float, decisions: int, epoch: int, alpha: float
) -> None:
    """`loss` is the mean of a prediction, which takes so many `decisions`."""
    loss_by_chance = decisions * math.log(2)
    limit = scale * (SUSPECT if loss > 2 * loss_by_chance else DIVERGED)
    if math.isnan(largest) or largest >= limit:
        raise TrainingError(
            f"training diverged in epoch {epoch}: the vectors hold values of {largest:.3g}. "
            f"Give a lower rate than alpha={alpha}, and start again"
            ": the model in memory is spoiled."
        )


def is_untrained(settings: Settings, *, first_loss: float, last_loss: float, uses: float) -> bool:
    """Whether a run that trained each word so many times has left the loss where it began."""
    if uses * settings.alpha > AMPLE_TRAINING:
        return False
    change = abs(first_loss - last_loss)
    if math.isnan(change):  # subsampling has left the sample no pair
        return True
    # The first thing that a model learns is that only one of k + 1 words is the real one.
    k = max(settings.negative, 1)
    easy_gain = (k + 1) * math.log(2) - math.log(k + 1) - k * math.log(1 + 1 / k)
    return change < 0.1 * easy_gain + 0.001 * first_loss


def check_learning(
    settings: Settings, *, first_loss: float, last_loss: float, uses: float, must_learn: bool
) -> None:
    """A run that taught nothing is an error if it `must_learn`, and otherwise a warning."""
    if not is_untrained(settings, first_loss=first_loss, last_loss=last_loss, uses=uses):
        return
    if math.isnan(last_loss):
        evidence = "the corpus gives it hardly a word pair"
    else:
        evidence = f"its loss is {last_loss:.3f}, and an untrained model's is {first_loss:.3f}"
    message = (
        f"the model has learned nothing: {evidence}. With epochs={settings.epochs}, "
        f"sample={settings.sample:g} and alpha={settings.alpha:g}, a word was trained "
        f"{uses:,.0f} time(s) on average. Train for more epochs, or on more data. Settings "
        "that are left out are chosen to suit it."
    )
    if must_learn:
        raise TrainingError(message)
    warn(message)
