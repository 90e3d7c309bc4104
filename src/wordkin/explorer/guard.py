"""Keeping other users and sites away from the model, and the page away from other sites."""

import secrets

from flask import Flask, Response, abort, request

from wordkin.explorer.server import LOOPBACK

_HEADERS = {
    # Plotly adds <style> elements of its own. They can load nothing, and no inline script runs.
    # Older Plotlys also test the browser with a data: image.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # tomorrow this address may show another model
}


def _given_token() -> str:
    in_address = request.args.get("token")
    in_header = request.headers.get("Authorization", "").removeprefix("token ")
    return in_address or in_header


def guard(app: Flask, token: str) -> None:
    # Another site could point its own name at this machine, and then read the answers.
    app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]

    @app.before_request
    def refuse_other_sites() -> None:
        sender = request.headers.get("Sec-Fetch-Site", "none")
        if request.path.startswith("/api/") and sender not in ("none", "same-origin"):
            abort(403, "Only the explorer's own page may ask this.")

    @app.before_request
    def ask_for_the_token() -> None:
        # The empty page and its scripts are the same for every model, and a bookmark needs them.
        if request.path == "/" or request.path.startswith("/static/"):
            return
        if not secrets.compare_digest(_given_token().encode(errors="replace"), token.encode()):
            abort(401, "Open the address that wordkin explore printed, with its token.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.path.startswith("/api/"):  # no part of the model stays on the browser's disk
            response.headers["Cache-Control"] = "no-store"
        return response
