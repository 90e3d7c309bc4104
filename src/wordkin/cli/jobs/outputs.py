"""The files that a job writes, checked before it trains."""

from wordkin.cli.train_options import Request
from wordkin.formats.kinds import Kind, kind_of_format
from wordkin.formats.names import Format, format_for_name
from wordkin.formats.outputs import check_output


def format_of(request: Request, has_subwords: bool) -> Format:
    if request.output.to is not None:
        return request.output.to.value
    return format_for_name(request.output.path or "", has_subwords=has_subwords)


def checked_format(request: Request, kind: Kind, has_subwords: bool) -> Format:
    """The output's format. An output that would replace an input or another kind is refused."""
    output, long_run = request.output, request.long_run
    chosen = format_of(request, has_subwords)
    inputs = [
        *request.corpus,
        request.text.stopwords,
        request.text.user_dict,
        long_run.init,
        request.titles.titles,
        request.label_tuning.validation,
    ]
    if output.path is not None:
        check_output(
            output.path,
            # Only a whole model may take the place of the one that it continues.
            inputs if chosen == "native" else [*inputs, long_run.previous],
            kind=kind_of_format(chosen, kind),
            force=output.force,
            other_outputs=[long_run.checkpoint],
        )
    if long_run.checkpoint is not None:  # opening it refuses any file that is no checkpoint
        check_output(long_run.checkpoint, [*inputs, long_run.previous], kind="model", force=True)
    return chosen
