"""Draw quality against time from the tables that `training.py` prints.

for n in 1 2 5; do python benchmarks/training.py CORPUS --epochs $n; done > tables.md
python benchmarks/tradeoff.py tables.md -o tradeoff.png

Rows from `training.py --gensim-alpha 0.05` make a line of their own.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

TITLES = {"cbow-neg": "CBOW, negative sampling", "skipgram-neg": "Skip-gram, negative sampling"}
LINES = {
    "wordkin": "wordkin",
    "gensim-file": "gensim",
    "gensim-file, alpha 0.05": "gensim, alpha 0.05",
    "fasttext": "fastText",
}


def points_in(tables: str) -> dict[tuple[str, str], list[tuple[int, float, float]]]:
    """Epochs, seconds and accuracy, by model and library. Each table's header names its columns."""
    points, header = defaultdict(list), []
    for line in tables.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if "Model" in cells:
            header = cells
        elif header and cells[0] in TITLES:
            row = dict(zip(header, cells, strict=True))
            point = int(row["Epochs"]), float(row["Seconds"]), float(row["Analogy"])
            points[row["Model"], row["Library"]].append(point)
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    points = points_in(options.tables.read_text())
    if not points:
        parser.error(f"{options.tables} has no table with rows of {' or '.join(TITLES)}")

    figure = Figure(figsize=(9, 3.6), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(TITLES), sharey=True)
    for axes, (model, title) in zip(panels, TITLES.items(), strict=True):
        for colour, (side, label) in enumerate(LINES.items()):
            if runs := sorted(points[model, side]):
                _, seconds, accuracies = zip(*runs, strict=True)
                axes.plot(seconds, accuracies, f"C{colour}o-", label=label)
                for epochs, *place in runs:
                    axes.annotate(str(epochs), place, (4, -11), textcoords="offset points")
        axes.set(title=title, xscale="log", xlabel="Seconds; the numbers are epochs")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.grid(which="both", alpha=0.2)
        axes.margins(0.08)
    panels[0].set_ylabel("Analogy accuracy")
    max(panels, key=lambda axes: len(axes.lines)).legend(loc="best")
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
