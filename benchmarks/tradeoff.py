"""Draw quality against time from the tables that `training.py` prints.

for n in 1 2 5; do python benchmarks/training.py CORPUS --epochs $n; done > tables.md
python benchmarks/tradeoff.py tables.md -o tradeoff.png
"""

import argparse
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

TITLES = {"cbow-neg": "CBOW, negative sampling", "skipgram-neg": "Skip-gram, negative sampling"}
LINES = {"wordkin": "wordkin", "gensim-file": "gensim", "fasttext": "fastText"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    points = defaultdict(list)
    for line in options.tables.read_text().splitlines():
        model, *cells = (cell.strip() for cell in line.strip("|").split("|"))
        if model in TITLES:
            side, epochs, seconds, _, analogy, *_ = cells
            points[model, side].append((int(epochs), float(seconds), float(analogy)))

    figure = Figure(figsize=(9, 3.6), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(TITLES), sharey=True)
    for axes, (model, title) in zip(panels, TITLES.items(), strict=True):
        for side, label in LINES.items():
            if runs := sorted(points[model, side]):
                axes.plot(*zip(*(run[1:] for run in runs), strict=True), "o-", label=label)
                for epochs, *place in runs:
                    axes.annotate(str(epochs), place, (4, -11), textcoords="offset points")
        axes.set(title=title, xscale="log", xlabel="Seconds; the numbers are epochs")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.grid(which="both", alpha=0.2)
        axes.margins(0.08)
    panels[0].set_ylabel("Analogy accuracy")
    panels[0].legend(loc="best")
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
