"""Compare settings by their mean quality over some seeds. Prints a Markdown table.

    python benchmarks/quality.py english CORPUS --trials rate_rule=flat rate_rule=frequency
    python benchmarks/quality.py clicks --trials workers=1 workers=64

A trial is a list of Word2Vec's arguments, with commas. It may also have library=gensim, or
add_outputs=1 to score the sum of both layers; with max_n it is for FastText. Nothing is timed, and
one worker is the default.
"""

import argparse
import itertools
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from measure import MODELS, model_settings, print_table
from tasks import TASKS, Score, Task

import wordkin


def arguments_of(trial: str) -> dict[str, Any]:
    given: dict[str, Any] = dict(each.split("=") for each in trial.split(","))
    for name, text in given.items():
        with suppress(ValueError):
            given[name] = json.loads(text)
    return given


def run(task: Task, **given: Any) -> Score:
    library = {"wordkin": wordkin, "gensim": gensim.models}[given.pop("library", "wordkin")]
    adds_outputs = given.pop("add_outputs", False)
    model = (library.FastText if "max_n" in given else library.Word2Vec)(
        corpus_file=str(task.corpus), **{"min_count": task.min_count, "workers": 1} | given
    )
    if adds_outputs:
        model.wv.vectors += model.syn1neg
    return task.score(model)


def main() -> None:
    about = "\n".join([__doc__, *(f"{name} {task.__doc__}" for name, task in TASKS.items())])
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--trials", nargs="+", default=["rate_rule=flat", "rate_rule=frequency"])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--epochs", type=int, nargs="+", default=[5])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        task = TASKS[options.task](Path(folder), *options.files)
        for name, epochs, trial in itertools.product(
            options.models, options.epochs, options.trials
        ):
            given = model_settings(name) | {"epochs": epochs} | arguments_of(trial)
            scores = [run(task, seed=seed + 1, **given) for seed in range(options.seeds)]
            means = np.mean([list(score.values()) for score in scores], axis=0)
            rows.append([name, epochs, trial, *(f"{mean:.3f}" for mean in means)])
            print(*rows[-1], file=sys.stderr, flush=True)
    print_table([["Model", "Epochs", "Trial", *scores[0]], *rows])


if __name__ == "__main__":
    main()
