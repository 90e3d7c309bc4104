"""The command `wordkin explore`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from wordkin.cli.explore_names import Naming
from wordkin.cli.reporting import say
from wordkin.cli.shared_options import Encoding, Limit, Model, UnicodeErrors
from wordkin.cli.terminal import print_text
from wordkin.errors import import_extra
from wordkin.storage.decoding import with_errors


def explore(
    model: Model,
    naming: Naming,
    port: Annotated[
        int, typer.Option("--port", "-p", min=0, max=65535, help="0 takes any free port.")
    ] = 8642,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
) -> None:
    """Browse neighbours, analogies and maps, or a comparison, on a page that only you can open."""
    encoding = with_errors(encoding, unicode_errors)
    for package in ("flask", "plotly", "sklearn", "waitress"):
        import_extra(package, "explore")
    from wordkin.explorer import app, server
    from wordkin.explorer.explored import open_file
    from wordkin.explorer.tokens import lasting_token

    with server.listen(port) as listener:
        say(f"Opening {model}.")
        opened = open_file(model, encoding=encoding, limit=limit, names=naming.names(encoding))
        token = lasting_token(Path(typer.get_app_dir("wordkin"), "explorer-token"))
        page = app.create_app(opened, token)
        # There is nothing to save, so Ctrl-C need not wait for a map that is being computed.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        say("Open this address in a browser. Ctrl-C ends.")
        print_text(server.address_of(listener, token))
        sys.stdout.flush()
        server.serve(page, listener)
