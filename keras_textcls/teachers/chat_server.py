"""Requests to an OpenAI-compatible server, with errors of one line that hold no credentials."""

import base64
import json
import os
import re
import textwrap
from typing import Any
from urllib.parse import unquote, urlsplit

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
EXAMPLES = "http://localhost:11434/v1 or https://api.openai.com/v1"

# Servers answer many different faults with a 400, so only their words tell the faults apart.
REFUSED_TEXT = re.compile(
    r"context.(length|window|size)|too (long|large|many tokens)|token count|maximum.{0,20}length"
    r"|content.?(filter|policy|management)|moderation|flagged|safety|inappropriate|json_validate"
)
BAD_KEY = re.compile(r"api.?key")
UNKNOWN_MODEL = re.compile(
    r"(invalid|unknown|not a valid|no such) model|model.{0,100}(not.found|not exist)|pinned to"
)
PARAMETERS = {"temperature": "temperature", "response_format": "response.format|schema|grammar"}


class UnansweredError(OSError):
    """A request got no answer, for a reason that may pass."""


class ChatServer:
    """A server's address, and what its replies have shown so far. It never holds the key."""

    def __init__(
        self, model: str, base_url: str | None, timeout: float, retries: int, extra_body: dict
    ) -> None:
        self.model, self.timeout, self.retries = model, timeout, retries
        self.extra_body = extra_body
        self.url, self.login = _split_login(base_url or os.environ.get(URL_VARIABLE, ""))
        self.has_answered = False
        self.rejected: frozenset[str] = frozenset()
        _openai()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"login": ""}

    def __deepcopy__(self, memo: dict) -> "ChatServer":
        """Copies of a teacher share their server, so they keep the login that a pickle loses."""
        return self

    def connect(self) -> "Connection":
        return Connection(self)


class Connection:
    """A client with the key, which several threads may use at once."""

    def __init__(self, server: ChatServer) -> None:
        openai, key = _openai(), os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError(f"{KEY_VARIABLE} holds a character that no key has; copy it again.")
        basic = base64.b64encode(server.login.encode()).decode()
        self._server, self._has_key = server, bool(key)
        self._secrets = [secret for secret in (key, basic, *server.login.split(":", 1)) if secret]
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=server.url,
            timeout=server.timeout,
            max_retries=server.retries,
            default_headers={"Authorization": f"Basic {basic}"} if basic else None,
            # A redirect would send the texts to a server that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    def reply(self, messages: list[dict[str, str]], parameters: dict[str, Any]) -> str:
        """The model's reply, which is empty if the server refused this text or cut the reply off.

        The `parameters` are optional: one that the server rejects is left out from then on.
        """
        server, rejected = self._server, self._server.rejected
        while True:
            sent = {name: value for name, value in parameters.items() if name not in rejected}
            status, body = self._post(messages, sent)
            if status == 200 and (content := _content(body)) is not None:
                server.has_answered = True
                server.rejected |= rejected
                return content
            words = body.lower()
            named = {name for name in sent if re.search(PARAMETERS[name], words)}
            if status in (400, 422) and named:
                rejected |= named
                continue
            if status == 413 or (status in (400, 403, 422) and REFUSED_TEXT.search(words)):
                return ""
            error = self._error(status, body)
            # Some servers reject a parameter without saying which.
            unexplained = status in (400, 422) and isinstance(error, UnansweredError)
            if not (unexplained and sent and not server.has_answered):
                raise error
            rejected |= set(sent)

    def _post(self, messages: list[dict[str, str]], parameters: dict[str, Any]) -> tuple[int, str]:
        """The status and the body. The client's errors end here, since they hold the key."""
        openai, server = _openai(), self._server
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=server.model, messages=messages, extra_body=server.extra_body, **parameters
            )
            return response.status_code, response.text
        except openai.APIStatusError as error:
            return error.status_code, error.response.text
        except openai.APITimeoutError:
            problem = f"gave no reply in {server.timeout:g} seconds; check it, or raise timeout=."
        except openai.APIConnectionError as error:
            cause = self._quote(str(error.__cause__ or error))
            problem = f"cannot be reached ({cause}); check that it runs, and its address."
        raise UnansweredError(f"The chat server at {server.url} {problem}")

    def _error(self, status: int, body: str) -> Exception:
        server, words = self._server, body.lower()
        subject = f"The chat server at {server.url}"
        # The server's words are not quoted here, because they often hold a part of the key.
        if status == 401 or (status in (400, 403) and BAD_KEY.search(words)):
            if server.login:
                return ValueError(f"{subject} rejects the name and password in its address.")
            if self._has_key:
                return ValueError(f"{subject} rejects the key in {KEY_VARIABLE}.")
            return ValueError(f"{subject} needs a key; put it in {KEY_VARIABLE}.")
        said = f"{status}: {self._quote(_message(body))}".rstrip(": ")
        if status == 404 or (status == 400 and UNKNOWN_MODEL.search(words)):
            return ValueError(
                f'{subject} has no model "{server.model}" ({said}). Check the name, and the '
                "address, which usually ends in /v1."
            )
        if 300 <= status < 400:
            return ValueError(f"{subject} redirects to another address; name that one instead.")
        if status in (402, 403):
            return ValueError(f"{subject} refuses the request ({said}).")
        return UnansweredError(f"{subject} sent no chat reply ({said}).")

    def _quote(self, words: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            words = words.replace(secret, "***")
        return textwrap.shorten("".join(c if c.isprintable() else " " for c in words), 200)


def _openai() -> Any:
    try:
        import openai
    except ImportError:
        raise ImportError(
            'A chat teacher needs the "chat" extra; in a clone, run pip install ".[chat]".'
        ) from None
    return openai


def _split_login(url: str) -> tuple[str, str]:
    """The address without its "name:password", and that login. Errors never repeat the address."""
    if not url:
        raise ValueError(
            f"Name the chat server that may see your texts, such as {EXAMPLES}, in "
            f"{URL_VARIABLE} or with base_url=."
        )
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    # A query may hold a key, and the HTTP library logs it.
    if not valid or parts.query or parts.fragment or "@" in parts.path:
        raise ValueError(
            f'A chat server\'s address must look like {EXAMPLES}, with no "?" in it. '
            f"A key goes in {KEY_VARIABLE}."
        )
    login, _, host = parts.netloc.rpartition("@")
    if login and ":" not in login:
        login += ":"
    return parts._replace(netloc=host).geturl().rstrip("/"), unquote(login)


def _content(body: str) -> str | None:
    """The text of a chat completion, or None if the body is something else."""
    try:
        choice = json.loads(body)["choices"][0]
        if choice.get("finish_reason") in ("length", "content_filter"):
            return ""
        content = choice["message"].get("content") or ""
        if isinstance(content, str):
            return content
        return "".join(part["text"] for part in content if part["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _message(body: str) -> str:
    """The sentence in an error's body, without the JSON around it."""
    try:
        found = json.loads(body)
    except ValueError:
        return body
    for name in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(name, found)
    return str(found)
