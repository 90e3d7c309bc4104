"""How far a classifier's confidence lies from its accuracy. Prints a Markdown table.

    python benchmarks/calibration.py FOLDER

FOLDER has NAME.train and NAME.test in fastText's format, for banking, ohsumed and r8. Two tasks of
two labels are made from Ohsumed, by parting its labels in two. In one of them, some labels are
then changed at random. The figures are means over the seeds.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from measure import print_table

from wordkin import TextClassifier
from wordkin.models.classifier.thresholds import calibration_error
from wordkin.sources.marked import read_marked

CHANGED = 0.15
Texts = tuple[list[str], Any]


def read(folder: Path, name: str) -> Texts:
    """The file may be compressed."""
    data = read_marked(min(folder.glob(f"{name}*"), default=folder / name))
    return list(data.texts), np.array([label for (label,) in data.labels])


def in_two(texts: Texts, changed: float) -> Texts:
    is_first = np.isin(texts[1], np.unique(texts[1])[::2])
    return texts[0], is_first ^ (np.random.default_rng(0).random(len(is_first)) < changed)


def scores(training: Texts, test: Texts, **settings: Any) -> list[float]:
    classifier = TextClassifier(verbose=0, **settings).fit(*training)
    chances = classifier.predict_proba(test[0])
    is_right = classifier.classes_[chances.argmax(axis=1)] == test[1]
    return [is_right.mean(), calibration_error(chances.max(axis=1), is_right)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    tasks = {
        name: [read(options.folder, f"{name.lower()}.{part}") for part in ("train", "test")]
        for name in ("Banking", "Ohsumed", "R8")
    }
    tasks["Two labels"] = [in_two(part, 0) for part in tasks["Ohsumed"]]
    tasks[f"Two labels, {CHANGED:.0%} changed"] = [
        in_two(each, CHANGED) for each in tasks["Ohsumed"]
    ]
    rows = [["Set", "Accuracy", "Calibration error", "With `holdout=0`"]]
    for name, task in tasks.items():
        runs = [
            [*scores(*task, seed=seed), scores(*task, seed=seed, holdout=0)[1]]
            for seed in range(1, options.seeds + 1)
        ]
        rows.append([name, *(f"{mean:.3f}" for mean in np.mean(runs, axis=0))])
    print_table(rows)


if __name__ == "__main__":
    main()
