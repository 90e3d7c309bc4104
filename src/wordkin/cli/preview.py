"""Showing what was read: in two lines before training, and at length for `--dry-run`."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from wordkin.cli.terminal import print_text
from wordkin.cli.wording import as_flags, with_flags
from wordkin.core.machine import usable_memory
from wordkin.core.types import Counts, Key
from wordkin.corpus import summary, vocabulary
from wordkin.sources.labelled import LabelledTexts

if TYPE_CHECKING:
    from wordkin.models.base import Model
    from wordkin.models.run import ReadCorpus

COMMONEST = 12
FIRST_SEQUENCES = 5
FIRST_TOKENS = 20
_LONGEST_TOKEN = 40  # characters


def _shown(token: Any) -> str:
    """In quotes only where its ends could not be seen."""
    text = str(token)
    cut = text[:_LONGEST_TOKEN] + "..." if len(text) > _LONGEST_TOKEN else text
    return cut if text.split() == [text] else repr(cut)


def _counted(pairs: Iterable[tuple[Key, int]]) -> str:
    return "  ".join(f"{_shown(token)} ({count:,})" for token, count in pairs)


def _show_counts(
    model: "Model",
    read: "ReadCorpus",
    chosen: vocabulary.Vocabulary,
    tell: Callable[[str], None],
) -> None:
    counted = read.counted
    words, counts, min_count = chosen
    dropped = 1 - int(counts.sum()) / max(counted.words, 1)
    rule = f"min_count={min_count}"
    if model.text_pipeline.stopwords:
        rule += " and the stop list"
    tell(
        f"Read {counted.sentences:,} sequences, of {counted.words:,} words. The vocabulary has "
        f"{len(words):,}; {dropped:.1%} of the words are dropped by {with_flags(rule)}."
    )
    tell(f"Commonest: {_counted(summary.commonest(words, counts, COMMONEST))}")


def show_read(
    model: "Model", read: "ReadCorpus", is_update: bool, tell: Callable[[str], None]
) -> None:
    """Once the model has learned the corpus's words."""
    counts: Counts = model.get_counts()
    if is_update:
        counts = vocabulary.counts_of(model.wv.key_to_index, read.counted.entries(1))
    chosen = vocabulary.Vocabulary(
        model.wv.index_to_key, counts, model.training_history.effective_min_count
    )
    _show_counts(model, read, chosen, tell)
    show_chosen(chosen_by(model), tell)


def show_chosen(settings: dict[str, Any], tell: Callable[[str], None]) -> None:
    if settings:
        tell(f"Chosen for this corpus: {as_flags(dict(sorted(settings.items())))}")


def chosen_by(model: "Model") -> dict[str, Any]:
    """The settings that were left out, once the model has learned the corpus's words."""
    return {
        name: getattr(model.wv if name in ("min_n", "max_n") else model.settings, name)
        for name in model.left_out
    }


def _show_first(sequences: Iterable[Sequence[Any]]) -> None:
    print_text("The first sequences, as tokenized:")
    for tokens in sequences:
        more = " ..." if len(tokens) > FIRST_TOKENS else ""
        print_text(f"  {' | '.join(map(_shown, tokens[:FIRST_TOKENS]))}{more}")


def dry_run(model: "Model", read: "ReadCorpus", is_update: bool) -> None:
    """A new model takes no memory for it, so one that is too large gets its figure too."""
    from wordkin.training.memory import estimate_memory

    counted: Any = read.counted
    stopwords = model.text_pipeline.stopwords
    first = counted.first_sentences(FIRST_SEQUENCES, 10 * FIRST_TOKENS)
    _show_first([token for token in tokens if token not in stopwords] for tokens in first)
    if is_update:
        model.learn_words(read, model.new_run(update=True))
        show_read(model, read, is_update=True, tell=print_text)
        needed = model.estimate_memory()["total"]
    else:
        chosen = vocabulary.choose_words(counted.entries, model.settings, None, stopwords)
        _show_counts(model, read, chosen, print_text)
        vocabulary.check_trainable(chosen, counted.words)
        tags = len(read.tags.keys) if read.tags else 0
        model.prepare_for(chosen.words)
        schedule = model.schedule_for(chosen.counts, tags, read)
        show_chosen(chosen_by(model) | schedule, print_text)
        subwords = getattr(model.wv, "subwords", None)
        buckets = len(subwords.buckets_with(chosen.words)) if subwords else 0
        needed = estimate_memory(model.settings, len(chosen.words), buckets, tags)["total"]
    print_text(
        f"The model needs about {needed / 1e6:,.1f} MB while it trains, of "
        f"{usable_memory() / 1e6:,.0f} MB. Nothing was trained or saved."
    )


def show_labelled(data: LabelledTexts, tell: Callable[[str], None]) -> None:
    counts = data.counts()
    tell(f"Read {len(data.texts):,} texts, with {len(counts):,} labels.")
    tell(f"Commonest: {_counted(counts.most_common(COMMONEST))}")


def dry_run_labelled(data: LabelledTexts, tokens: Callable[[Any], list[Any]]) -> None:
    _show_first(map(tokens, data.first_texts(FIRST_SEQUENCES)))
    show_labelled(data, print_text)
    print_text("Nothing was trained or saved.")
