"""A mock of an OpenAI-compatible chat server, on loopback, for tests and benchmarks.

with MockChat(lambda text: "billing") as server:
    teacher = ChatTeacher("mock", server.url)
"""

import contextlib
import json
import threading
from collections.abc import Callable, Collection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self


class Response(NamedTuple):
    """An HTTP response, for a reply other than an ordinary completion."""

    status: int
    body: Any
    headers: tuple[tuple[str, str], ...] = (("Retry-After-Ms", "1"),)


def failure(status: int, message: str = "The mock failed.") -> Response:
    return Response(status, {"error": {"message": message}})


def completion(content: Any, finish_reason: str = "stop") -> Response:
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response(200, {"id": "mock", "object": "chat.completion", "choices": [choice]})


class MockChat:
    """A context manager that serves `reply(text)`, which is a string or a `Response`.

    Args:
        reply: Called with the text in each prompt, from several threads at once.
        key: The only key to accept. A wrong one is echoed, as real servers do.
        model: The only model to know.
        rejects: Parameters that get a 400.
        path: The only path to serve, with its query.

    Attributes:
        url: The address to give as `base_url`.
        requests: The body of every request so far, rejected ones too.
        headers: Their headers, with the names in lower case.
        most_at_once: The most calls of `reply` that ran at the same time.
    """

    def __init__(
        self,
        reply: Callable[[str], str | Response],
        *,
        key: str | None = None,
        model: str | None = None,
        rejects: Collection[str] = (),
        path: str = "/v1/chat/completions",
    ) -> None:
        self.reply, self.key, self.model, self.rejects = reply, key, model, rejects
        self.requests: list[dict[str, Any]] = []
        self.headers: list[dict[str, str]] = []
        self.path = path
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()

    @property
    def texts(self) -> list[str]:
        """The text of every request so far."""
        return [_text(request) for request in self.requests]

    @property
    def authorizations(self) -> list[str]:
        """The Authorization header of every request so far."""
        return [headers.get("authorization", "") for headers in self.headers]

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def respond(self, path: str, headers: dict[str, str], request: dict[str, Any]) -> Response:
        authorization = headers.get("authorization", "")
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
        if path != self.path:
            return failure(404, "Not Found")
        if self.key and authorization != f"Bearer {self.key}":
            return failure(401, f"Incorrect API key provided: {authorization}")
        if self.model and request["model"] != self.model:
            return failure(404, f"The model `{request['model']}` does not exist.")
        for name in self.rejects:
            if name in request:
                return failure(400, f"Unsupported parameter: '{name}'.")
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            reply = self.reply(_text(request))
        finally:
            with self._lock:
                self._at_once -= 1
        return reply if isinstance(reply, Response) else completion(reply)


def _text(request: dict[str, Any]) -> str:
    return request["messages"][-1]["content"].removeprefix("<text>\n").rpartition("\n</text>")[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    mock: MockChat


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sent = {name.lower(): value for name, value in self.headers.items()}
        status, body, headers = self.server.mock.respond(self.path, sent, request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/html" if isinstance(body, str) else "application/json"
        with contextlib.suppress(ConnectionError):  # The client may have stopped waiting.
            self.send_response(status)
            for header in (*headers, ("Content-Type", kind), ("Content-Length", str(len(content)))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass
