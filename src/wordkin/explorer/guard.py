"""Keeping other sites away from the model, and the page away from other sites."""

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


def guard(app: Flask) -> None:
    # Another site could point its own name at this machine, and then read the answers.
    app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]

    @app.before_request
    def refuse_other_sites() -> None:
        sender = request.headers.get("Sec-Fetch-Site", "none")
        if request.path.startswith("/api/") and sender not in ("none", "same-origin"):
            abort(403, "Only the explorer's own page may ask this.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
