"""The routes."""

import mimetypes
import re
from typing import cast, get_args

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from plotly.offline import get_plotlyjs
from werkzeug.exceptions import HTTPException

from wordkin.explorer.explored import Explored, Json
from wordkin.explorer.guard import guard
from wordkin.explorer.maps import Maps
from wordkin.vectors.projection import ProjectionMethod
from wordkin.vectors.spelling import UnknownWordError

_MOST_WORDS = 1000
_LONGEST_WORD = 1000
# Windows's registry may call these text/plain, which a browser then refuses to run or show.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}


def _text(name: str) -> str:
    if name not in request.args:
        abort(400, f"The parameter {name} is missing.")
    if len(request.args[name]) > _LONGEST_WORD:
        abort(400, f"A word can have at most {_LONGEST_WORD:,} characters.")
    return request.args[name]


def _number(name: str, default: int) -> int:
    text = request.args.get(name, str(default))
    if not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= _MOST_WORDS):
        abort(400, f"{name} must be a whole number from 1 to {_MOST_WORDS}.")
    return int(text)


def create_app(explored: Explored) -> Flask:
    app, maps, plotly_js = Flask(__name__), Maps(explored), get_plotlyjs()
    guard(app)
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(UnknownWordError)
    def unknown(error: UnknownWordError) -> ResponseReturnValue:
        return {"error": str(error), "word": error.word, "close": error.close}, 404

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/static/plotly.min.js")
    def plotly() -> ResponseReturnValue:
        response = Response(plotly_js, mimetype="text/javascript")
        response.add_etag()
        return response.make_conditional(request)

    @app.get("/api/model")
    def model() -> Json:
        return explored.summary()

    @app.get("/api/search")
    def search() -> Json:
        return explored.search(_text("text"), _number("topn", 10))

    @app.get("/api/word")
    def word() -> Json:
        return explored.word(explored.key(_text("word")), _number("topn", 10))

    @app.get("/api/analogy")
    def analogy() -> Json:
        a, b, c = (explored.key(_text(name)) for name in "abc")
        return explored.analogy(a, b, c, _number("topn", 10))

    @app.get("/api/map")
    def word_map() -> ResponseReturnValue:
        method = cast(ProjectionMethod, request.args.get("method", "pca"))
        if method not in get_args(ProjectionMethod):
            abort(400, "method must be pca or tsne.")
        centre = explored.key(_text("word")) if "word" in request.args else None
        abandoned = request.environ.get("waitress.client_disconnected", bool)
        return maps.around(centre, _number("size", 100), method, abandoned) or ("", 204)

    return app
