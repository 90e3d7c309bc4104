"""What `wordkin compress` does for a classifier."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordkin.cli.compress_report import print_before_and_after, row_counts
from wordkin.cli.jobs.labels import LabelColumns
from wordkin.cli.terminal import print_json, print_text
from wordkin.core.types import Ids
from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.names import format_for_name
from wordkin.formats.outputs import check_output
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.compressing import check_compressible, compress_classifier
from wordkin.models.classifier.rehearsal import made_up_texts
from wordkin.sources.labelled import LabelledTexts, some_of
from wordkin.sources.tables import looks_like_table
from wordkin.storage.files import content_suffix, plain_size
from wordkin.storage.names import is_stream

MADE_UP_TEXTS = 2000
FEWEST_OF_A_LABEL = 10  # texts, to tell what that label loses


def _format_for(output: str) -> Literal["native", "fasttext"]:
    if content_suffix(output) == ".ftz":
        return "fasttext"
    if format_for_name(output) != "native":
        raise SettingsError(
            f"{output}: a compressed classifier needs a name such as small.wordkin, or small.ftz "
            "for fastText"
        )
    return "native"


def _read_test(path: str, encoding: str, classifier: TextClassifier) -> LabelledTexts:
    if looks_like_table(path):
        raise SettingsError(
            f"{path} is a table, and --test takes lines with __label__. Leave it out, and score "
            "both classifiers on the table with wordkin evaluate."
        )
    lines = LabelColumns(
        column=None, label=None, label_separator=None, label_prefix=None, options={}
    )
    data, labels = lines.read([path], encoding, classifier.model_), classifier.model_.labels
    if data.counts().keys().isdisjoint(labels):
        raise CorpusError(f"{path}: no text has a label that the model knows: {some_of(labels)}")
    return data


def _changes(before: TextClassifier, after: TextClassifier, texts: Iterable[Any]) -> dict[str, Any]:
    """A text that no longer has a known word has lost its label, even if the guess is the same."""
    old, new = (each.get_predictor().answer_all(texts, 1) for each in (before, after))
    is_same = (old.labels[:, 0] == new.labels[:, 0]) & (new.is_known | ~old.is_known)
    return {
        "texts": len(is_same),
        "same_labels": float(is_same.mean()),
        "probability_change": float(np.abs(new.chances - old.chances).mean()),
        "worst_label": _worst_label(before.get_predictor().labels, old.labels[:, 0], is_same),
    }


def _worst_label(
    labels: list[Any], given: Ids, is_same: NDArray[np.bool_]
) -> dict[str, Any] | None:
    """The one that loses the largest share of its texts. A rare label hardly moves the total."""
    texts = np.bincount(given)
    kept = np.bincount(given, weights=is_same)
    judged = np.flatnonzero(texts >= FEWEST_OF_A_LABEL)
    if not len(judged):
        return None
    row = judged[np.argmin(kept[judged] / texts[judged])]
    return {"label": str(labels[row]), "texts": int(texts[row]), "kept": int(kept[row])}


def _scores(
    before: TextClassifier, after: TextClassifier, path: str, data: LabelledTexts
) -> list[dict[str, Any]]:
    old, new = before.evaluate(data), after.evaluate(data)
    pairs = {"precision": (old.precision, new.precision), "recall": (old.recall, new.recall)}
    return [
        {"file": path, "measure": measure, "score_before": score_before, "score": score}
        for measure, (score_before, score) in pairs.items()
    ]


def _score_rows(facts: dict[str, Any]) -> Iterator[list[str]]:
    for test in facts["tests"]:
        name = f"{test['file']}, {test['measure']} at 1"
        yield [name, f"{test['score_before']:.4f}", f"{test['score']:.4f}"]


def _print_report(facts: dict[str, Any]) -> None:
    print_before_and_after(facts, "words", _score_rows(facts))
    if "same_labels" not in facts:
        return
    kind = "made-up" if facts["texts_are_made_up"] else "test"
    print_text(
        f"{facts['same_labels']:.1%} of {facts['texts']:,} {kind} texts keep their label. The best "
        f"label's probability moves by {facts['probability_change']:.3f} on average."
    )
    worst = facts["worst_label"]
    if worst and worst["kept"] < worst["texts"]:
        print_text(
            f"The label {worst['label']!r} loses most: it keeps {worst['kept']:,} of its "
            f"{worst['texts']:,} texts."
        )
    if facts["texts_are_made_up"]:
        print_text("They are drawn from the classifier's words. For real ones, add --test FILE.")


def compress_labels(
    source: str,
    output: str,
    *,
    size: int | None,
    test: str | None,
    encoding: str,
    force: bool,
    as_json: bool,
    quiet: bool,
) -> None:
    """Write a native file, or a `.ftz` under such a name, and print what was lost."""
    to = _format_for(output)
    kind: Literal["fasttext", "classifier"] = "fasttext" if to == "fasttext" else "classifier"
    check_output(output, [source, test], kind=kind, force=force)
    before = TextClassifier.load(source, mmap="r")
    check_compressible(before, to)
    data = None if test is None else _read_test(test, encoding, before)
    after = compress_classifier(before, size=size, to=to)
    if to == "fasttext":
        after.save_facebook(output, quantised=True)
    else:
        after.save(output)
    if (quiet and not (test or as_json)) or is_stream(output):  # a report would spoil a stream
        return

    facts: dict[str, Any] = {"file": output}
    facts |= {"bytes_before": plain_size(source), "bytes": plain_size(output)}
    facts |= row_counts(before.model_.wv, after.model_.wv)
    texts = made_up_texts(before.model_, MADE_UP_TEXTS) if data is None else data.texts
    if texts:
        facts |= _changes(before, after, texts) | {"texts_are_made_up": data is None}
    facts["tests"] = [] if test is None or data is None else _scores(before, after, test, data)
    if as_json:
        print_json(facts)
    else:
        _print_report(facts)
