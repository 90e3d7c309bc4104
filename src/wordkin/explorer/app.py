"""The routes."""

import mimetypes
import re
import secrets
from typing import cast, get_args

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from plotly.offline import get_plotlyjs
from werkzeug.exceptions import HTTPException

from wordkin.errors import WordkinError
from wordkin.explorer.answers import Explored, Json
from wordkin.explorer.changes import ExploredComparison
from wordkin.explorer.examples import analogy_example
from wordkin.explorer.explored import Opened
from wordkin.explorer.guard import guard
from wordkin.explorer.maps import MOST_WORDS, Maps
from wordkin.explorer.tokens import new_token
from wordkin.layers.ngrams import END_OF_LINE
from wordkin.vectors.projection import ProjectionMethod
from wordkin.vectors.spelling import AmbiguousTitleError, UnknownWordError

_LONGEST_WORD, _LONGEST_TEXT = 1000, 100_000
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
    if not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= MOST_WORDS):
        abort(400, f"{name} must be a whole number from 1 to {MOST_WORDS}.")
    return int(text)


def create_app(opened: Opened | Explored, token: str | None = None) -> Flask:
    """The model is shown only to requests with the token. Without one, it is shown to none."""
    if isinstance(opened, Explored):
        opened = Opened(main=opened)
    app = Flask(__name__)
    guard(app, token or new_token())
    _add_error_handlers(app)
    if opened.comparison is None:
        _add_page(app, "index.html")
        _add_api(app, opened)
    else:
        _add_page(app, "comparison.html")
        _add_comparison_api(app, opened.comparison)
    return app


def _add_page(app: Flask, file: str) -> None:
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    plotly_js = get_plotlyjs()
    run_id = secrets.token_hex(8)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file(file)

    @app.get("/static/plotly.min.js")
    def plotly() -> ResponseReturnValue:
        response = Response(plotly_js, mimetype="text/javascript")
        response.add_etag()
        return response.make_conditional(request)

    @app.after_request
    def name_the_run(response: Response) -> Response:
        """So that a page from before a restart knows to load itself again."""
        response.headers["X-Wordkin-Run"] = run_id
        return response


def _add_error_handlers(app: Flask) -> None:
    """Errors are answered in JSON, with a sentence that the page shows."""

    @app.errorhandler(WordkinError)
    def bad_request(error: WordkinError) -> ResponseReturnValue:
        text = str(error)
        return {"error": f"{text[0].upper()}{text[1:]}."}, 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(UnknownWordError)
    def unknown_word(error: UnknownWordError) -> ResponseReturnValue:
        pairs = zip(error.close, error.titles, strict=True)
        offered = [pair for pair in pairs if pair[0] != END_OF_LINE][:MOST_WORDS]
        answer: Json = {"error": str(error), "word": error.word, "close": [*dict(offered)]}
        if isinstance(error, AmbiguousTitleError):
            answer["fitting"] = len(error.close)
        titles = {key: title for key, title in offered if title}
        if titles:
            answer["titles"] = titles
        return answer, 404


def _add_comparison_api(app: Flask, comparison: ExploredComparison) -> None:
    @app.get("/api/model")
    def model() -> Json:
        return comparison.summary()

    @app.get("/api/search")
    def search() -> Json:
        return comparison.vocabulary.search(_text("text"), _number("topn", default=10))

    @app.get("/api/changes")
    def changes() -> Json:
        return comparison.changes(_number("topn", default=20))

    @app.get("/api/chart")
    def chart() -> Json:
        return comparison.chart()

    @app.get("/api/word")
    def word() -> Json:
        return comparison.word(_text("word"), _number("topn", default=10))


def _add_api(app: Flask, opened: Opened) -> None:
    main, documents, answer_text = opened.main, opened.documents, opened.answer_text
    maps = {each: Maps(each) for each in (main, documents) if each is not None}

    def asked_about() -> Explored:
        if documents is not None and request.args.get("of") == "documents":
            return documents
        return main

    @app.get("/api/model")
    def model() -> Json:
        answer = asked_about().summary()
        if answer_text is not None:
            answer["text"] = "labels" if documents is None else "documents"
        if len(maps) > 1:
            answer["has_both"] = True
        return answer

    @app.get("/api/search")
    def search() -> Json:
        return asked_about().search(_text("text"), _number("topn", default=10))

    @app.get("/api/word")
    def word() -> Json:
        explored = asked_about()
        return explored.word(explored.key(_text("word")), _number("topn", default=10))

    @app.get("/api/analogy")
    def analogy() -> Json:
        explored = asked_about()
        a, b, c = (explored.key(_text(name)) for name in ("a", "b", "c"))
        return explored.analogy(a, b, c, _number("topn", default=10))

    @app.get("/api/example")
    def example() -> Json:
        return {"words": [*map(str, analogy_example(main.vectors, main.frequent))]}

    @app.get("/api/map")
    def word_map() -> ResponseReturnValue:
        explored = asked_about()
        method = cast(ProjectionMethod, request.args.get("method", "pca"))
        if method not in get_args(ProjectionMethod):
            abort(400, "method must be pca or tsne.")
        centre = explored.key(_text("word")) if "word" in request.args else None
        has_left = request.environ.get("waitress.client_disconnected", lambda: False)
        answer = maps[explored].around(centre, _number("size", default=100), method, has_left)
        if answer is None:  # nobody waits for it
            return "", 204
        return answer

    @app.post("/api/text")
    def text() -> Json:
        if answer_text is None:
            abort(404, "Only a classifier or a model of documents answers for a text.")
        typed = request.json.get("text") if isinstance(request.json, dict) else None
        if not isinstance(typed, str) or len(typed) > _LONGEST_TEXT:
            abort(400, f"Give a text of at most {_LONGEST_TEXT:,} characters.")
        return answer_text(typed, _number("topn", default=5))
