"""A classifier as a step of Ray Data.

    python examples/ray_data_filter.py MODEL SHARDS OUTPUT --keep LABEL --threshold 0.9

SHARDS is a folder of JSON Lines with a field `text`. Every node must see all three paths.
This needs ray[data].
"""

import argparse

import pyarrow as pa
import ray

from wordkin import TextClassifier
from wordkin.models.classifier.thresholds import keep_scores


class WordkinFilter:
    """Ray makes one in each worker, and calls it for batch after batch."""

    def __init__(self, model: str, keep: list[str], threshold: float) -> None:
        self.predictor = TextClassifier.load(model, mmap="r").get_predictor()
        self.rows = self.predictor.rows_of(keep)
        self.threshold = threshold

    def __call__(self, batch: pa.Table) -> pa.Table:
        texts = [text or "" for text in batch["text"].to_pylist()]  # a text may be null
        answers = self.predictor.answer(texts, count=0)  # 0 is for all labels
        scores = keep_scores(answers.chances, self.rows, self.predictor.are_exclusive)
        is_kept = answers.is_known & (scores >= self.threshold)
        return batch.append_column("score", pa.array(scores)).filter(is_kept)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("shards")
    parser.add_argument("output")
    parser.add_argument("--keep", action="append", required=True)
    parser.add_argument("--threshold", type=float, default=0.5)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()

    kept = ray.data.read_json(args.shards).map_batches(
        WordkinFilter,
        fn_constructor_args=(args.model, args.keep, args.threshold),
        compute=ray.data.ActorPoolStrategy(size=args.workers),
        num_cpus=0.5,  # if the workers held every CPU, reading would wait for one forever
        batch_size=256,
        batch_format="pyarrow",
    )
    kept.write_parquet(args.output)
