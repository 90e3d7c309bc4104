"""How many lines a second a classifier labels. Prints a Markdown table.

    python benchmarks/predicting.py lid.176.ftz CORPUS --peers fasttext fasttext_new

The peers are the names of installed modules: the package fasttext-numpy2 has `fasttext`. The sides
take turns, and the figures are medians.
"""

import argparse
import statistics
import subprocess
import sys

from measure import print_table

TIMING = """
import importlib, itertools, sys, time
module, model, corpus, count = sys.argv[1:]
with open(corpus, encoding="utf-8") as file:
    lines = [line.strip() for line in itertools.islice(file, int(count))]
predict = importlib.import_module(module).load_model(model).predict
predict(lines[0]), predict(lines[:10])
one_by_one = lambda: [predict(line) for line in lines]
as_a_list = lambda: predict(lines)
for job in one_by_one, as_a_list:
    start = time.perf_counter()
    job()
    print(len(lines) / (time.perf_counter() - start))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--peers", nargs="+", default=[])
    parser.add_argument("--lines", default="100000")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    modules = ["wordkin.fasttext", *options.peers]
    rates: dict[str, list[list[float]]] = {module: [] for module in modules}
    for _ in range(options.repeats):
        for module in modules:
            given = module, options.model, options.corpus, options.lines
            printed = subprocess.check_output([sys.executable, "-Wignore", "-c", TIMING, *given])
            rates[module].append(list(map(float, printed.split())))
    rows = [
        [f"`{name}`", *(f"{statistics.median(each):.0f}" for each in zip(*runs, strict=True))]
        for name, runs in rates.items()
    ]
    print_table([["Library", "Lines a second, one a call", "As a list"], *rows])


if __name__ == "__main__":
    main()
