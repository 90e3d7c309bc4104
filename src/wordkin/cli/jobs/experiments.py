"""What --holdout and --tune do before a model of items is trained on everything."""

from typing import Any

from wordkin.cli.reporting import say
from wordkin.cli.terminal import print_text
from wordkin.cli.train_options import Request
from wordkin.cli.wording import as_flags
from wordkin.evaluation.experiment import VALIDATION_PLACES, Experiment, best_of
from wordkin.sources.source import Source
from wordkin.vectors.titles import check_titles


def is_asked(request: Request) -> bool:
    return request.holdout.holdout is not None or request.tune.tune


def run(
    source: Source, settings: dict[str, Any], request: Request, titles: dict[str, str] | None
) -> tuple[Source, dict[str, Any]]:
    """Returns the log as it was read, for the last run, and the settings that were chosen."""
    holdout = request.holdout.holdout
    log = Experiment(source, holdout, settings)
    if titles is not None:  # now, and not after all the trials
        check_titles(titles, log.histories.keys)
    chosen = {}
    if request.tune.tune:
        trials = []
        for trial in log.search():
            trials.append(trial)
            if not request.output.quiet:
                say(f"NDCG@{VALIDATION_PLACES} {trial.ndcg:.4f}  {as_flags(trial.settings)}")
        chosen = best_of(trials).settings
        print_text(f"The best of {len(trials)} on the validation items: {as_flags(chosen)}")
    if holdout is not None:
        for line in str(log.report(chosen)).splitlines():
            print_text(line)
    return log.histories, chosen
