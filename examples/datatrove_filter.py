"""A classifier as a filter in a datatrove pipeline.

    python examples/datatrove_filter.py MODEL SHARDS OUTPUT --keep LABEL --threshold 0.9

SHARDS is a folder of JSON Lines with a field `text`. This needs datatrove and regex.
"""

import argparse
from functools import cache

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

from wordkin import TextClassifier
from wordkin.models.classifier.thresholds import keep_scores

Verdict = bool | tuple[bool, str]  # whether to keep a document, perhaps with the reason


@cache
def load_classifier(path: str) -> TextClassifier:
    """Once in each worker, however many tasks it runs."""
    return TextClassifier.load(path, mmap="r")


class WordkinFilter(BaseFilter):
    name = "wordkin"

    def __init__(
        self, model: str, keep: list[str], threshold: float, rejected: JsonlWriter | None = None
    ) -> None:
        super().__init__(exclusion_writer=rejected, batch_size=256)
        self.model = model  # only the path goes to the workers
        self.keep = keep
        self.threshold = threshold

    def filter(self, doc: Document) -> Verdict:
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[Verdict]:
        predictor = load_classifier(self.model).get_predictor()
        answers = predictor.answer([doc.text for doc in batch], count=0)  # 0 is for all labels
        scores = keep_scores(answers.chances, predictor.rows_of(self.keep), predictor.are_exclusive)
        verdicts: list[Verdict] = []
        for doc, score, is_known in zip(batch, scores, answers.is_known, strict=True):
            if is_known:
                doc.metadata["score"] = float(score)
                verdicts.append(bool(score >= self.threshold))
            else:
                verdicts.append((False, "no_known_word"))
        return verdicts


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("shards")
    parser.add_argument("output")
    parser.add_argument("--keep", action="append", required=True)
    parser.add_argument("--threshold", type=float, default=0.5)
    parser.add_argument("--tasks", type=int, default=2)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()

    rejected = JsonlWriter(f"{args.output}/rejected")
    pipeline = [
        JsonlReader(args.shards),
        WordkinFilter(args.model, args.keep, args.threshold, rejected),
        JsonlWriter(f"{args.output}/kept"),
    ]
    LocalPipelineExecutor(
        pipeline, tasks=args.tasks, workers=args.workers, logging_dir=f"{args.output}/logs"
    ).run()
