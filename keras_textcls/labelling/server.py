"""The labelling page's server. Only this computer reaches it, and only with the token."""

import logging
import secrets
import socket
import threading
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from keras_textcls.labelling.view import View
from keras_textcls.labelling.work import Labelling

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
WRONG_TOKEN = "This address is out of date; open the one that keras-textcls label printed."


def page_server(work: Labelling, listener: socket.socket) -> tuple[BaseWSGIServer, str]:
    """A server on a socket that is listening, and the page's address, which holds a new token."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # It would print each request's token.
    token, (host, port) = secrets.token_urlsafe(24), listener.getsockname()
    server = make_server(host, port, page_app(work, token), threaded=True, fd=listener.fileno())
    return server, f"http://{host}:{port}/{token}/"


def page_app(work: Labelling, token: str) -> flask.Flask:
    """Every path begins with the token. A cookie would also go to other ports' servers."""
    app = flask.Flask(__name__, static_folder="page", static_url_path=f"/{token}/page")
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    view, one_at_a_time, request = View(work), threading.Lock(), flask.request
    changes = {
        "answer": view.answer,
        "undo": view.undo,
        "add_class": work.add_class,
        "rename": work.rename,
        "train": view.training.start,
    }

    @app.before_request
    def refuse_strangers() -> None:
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            flask.abort(403, WRONG_TOKEN)
        if request.origin not in (None, f"http://{request.host}"):
            flask.abort(403, "Requests from other pages are refused.")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    @app.get(f"/{token}/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get(f"/{token}/state")
    def state() -> Any:
        return view.state()

    @app.get(f"/{token}/<any(search, answers):kind>")
    def texts(kind: str) -> Any:
        find = view.search if kind == "search" else view.answers
        return find(request.args.get("query", ""))

    @app.post(f"/{token}/<any({', '.join(changes)}):change>")
    def change(change: str) -> Any:
        with one_at_a_time:
            result = changes[change](**request.get_json())  # type: ignore[operator]
        return view.state() | {"result": result}

    @app.errorhandler(HTTPException)
    @app.errorhandler(OSError)
    @app.errorhandler(TypeError)
    @app.errorhandler(ValueError)
    def explain(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code
        return {"error": str(error)}, 507 if isinstance(error, OSError) else 400

    return app
