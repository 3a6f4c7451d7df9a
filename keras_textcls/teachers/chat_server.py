"""Requests to an OpenAI-compatible server, with errors of one line that hold no credentials."""

import base64
import contextlib
import json
import os
import re
import textwrap
from typing import Any

from keras_textcls.data.extras import import_extra
from keras_textcls.teachers.chat_address import (
    KEY_VARIABLE,
    URL_VARIABLE,
    gets_the_environment,
    read_address,
)

# Servers answer many different faults with one status, so only their words tell the faults apart.
REFUSED_TEXT = re.compile(
    r"context.(length|window|size)|too (long|large|many tokens)|token count|maximum.{0,20}length"
    r"|content.?(filter|policy|management)|moderation|flagged|safety|inappropriate|json_validate"
)
BAD_KEY = re.compile(r"api.?key")
UNKNOWN_MODEL = re.compile(
    r"(invalid|unknown|not a valid|no such) model|model.{0,100}(not.found|not exist)|pinned to"
)
PARAMETERS = {"temperature": "temperature", "response_format": "response.format|schema|grammar"}
PLAIN_HEADERS = re.compile(
    r"host|accept(-encoding)?|content-(type|length)|user-agent|x-stainless-raw-response"
)
"""All that a server gets, unless the environment's variables are meant for it."""
LONGEST_WAIT = 120
"""A server that asks for more seconds than these has a limit by the hour or by the day."""


class UnansweredError(OSError):
    """A text got no answer, though the server may answer others.

    Attributes:
        status: The HTTP status. It is 408 if none came, and 200 if the reply held no answer.
        wait: The seconds that the server asked us to wait.
        cut_off: Whether the model ran, and so was paid for, without reaching its answer.
    """

    def __init__(self, line: str, status: int, wait: float = 0, cut_off: bool = False) -> None:
        super().__init__(line)
        self.status, self.wait, self.cut_off = status, wait, cut_off


class ChatServer:
    """A server's address, and what its replies have shown so far. Pickles get no credentials."""

    key = api_version = ""

    def __init__(
        self, model: str, url: str, key: str, timeout: float, retries: int, extra_body: dict
    ) -> None:
        self.model, self.timeout, self.retries = model, timeout, retries
        self.key, self.extra_body = key, extra_body
        self.url, self.login, self.api_version = read_address(url or os.getenv(URL_VARIABLE, ""))
        self.has_answered = False
        self.rejected: frozenset[str] = frozenset()
        import_extra("openai", "chat")

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"login": "", "key": ""}

    def __deepcopy__(self, memo: dict) -> "ChatServer":
        """Copies of a teacher share their server, and so keep the credentials."""
        return self


class Connection:
    """A client with the key, which several threads may use at once."""

    def __init__(self, server: ChatServer) -> None:
        self._server, self._openai = server, import_extra("openai", "chat")
        self._trusted = gets_the_environment(server.url)
        self._key_name = KEY_VARIABLE if self._trusted and not server.key else "api_key="
        self._key = (server.key or (os.getenv(KEY_VARIABLE, "") if self._trusted else "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError(f"{self._key_name} holds a character that no key has; copy it again.")
        self._basic = base64.b64encode(server.login.encode()).decode()
        self._client = self._openai.OpenAI(
            api_key="none",
            base_url=server.url,
            max_retries=0,
            default_query={"api-version": server.api_version} if server.api_version else None,
            # A redirect would send the texts to a server that the user did not name.
            http_client=self._openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._sign]}
            ),
        )

    def close(self) -> None:
        self._client.close()

    def reply(self, messages: list[dict[str, str]], parameters: dict[str, Any], turns: int) -> str:
        """The model's reply.

        Args:
            parameters: They are optional: one that the server rejects is left out from then on.
            turns: How many requests are under way. A server may take them one at a time, so each
                adds to the time that is allowed.
        """
        server, rejected = self._server, self._server.rejected
        while True:
            sent = {name: value for name, value in parameters.items() if name not in rejected}
            response = self._post(messages, sent, server.timeout * turns)
            status, choice = _outcome(response.status_code, response.text)
            if choice is not None:
                server.rejected |= rejected
                return self._content(choice)
            words, error = response.text.lower(), self._error(status, response)
            named = {name for name in sent if re.search(PARAMETERS[name], words)}
            explained = REFUSED_TEXT.search(words) or not isinstance(error, UnansweredError)
            if not (named or explained or server.has_answered):
                named = set(sent)  # Some servers reject a parameter without saying which.
            if not (named and status in (400, 422)):
                raise error
            rejected |= named

    def _sign(self, request: Any) -> None:
        """Sets the credentials, and removes what the client took from the environment."""
        headers = request.headers
        for name in () if self._trusted else list(headers):
            if not PLAIN_HEADERS.fullmatch(name):
                del headers[name]
        bearer = f"Bearer {self._key or 'none'}"
        headers["Authorization"] = f"Basic {self._basic}" if self._basic else bearer
        if self._key and self._server.api_version:
            headers["api-key"] = self._key

    def _post(self, messages: list[Any], parameters: dict[str, Any], timeout: float) -> Any:
        """The HTTP response. The client's errors end here, since they hold the key."""
        openai, server = self._openai, self._server
        fields = {"model": server.model, "messages": messages, "extra_body": server.extra_body}
        try:
            create = self._client.chat.completions.with_raw_response.create
            return create(timeout=timeout, **fields, **parameters)
        except openai.APIStatusError as error:
            return error.response
        except openai.APITimeoutError:
            problem = f"gave no reply in {timeout:g} seconds; check it, or raise timeout=."
        except openai.APIConnectionError as error:
            cause = self._quote(str(error.__cause__ or error))
            problem = f"cannot be reached ({cause}); check that it runs, and its address."
        raise UnansweredError(f"The chat server at {server.url} {problem}", 408)

    def _content(self, choice: dict[str, Any]) -> str:
        message, ending = choice.get("message") or {}, str(choice.get("finish_reason"))
        subject, content = f"The chat server at {self._server.url}", message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        if ending.startswith("content_filter") or message.get("refusal"):
            said = self._quote(str(message.get("refusal") or ending))
            raise UnansweredError(f"{subject} filtered the text or the reply ({said}).", 200)
        if ending == "length":
            problem = "cut the reply off at its token limit; raise max_tokens in extra_body="
        elif not content.strip():
            problem = "sent an empty reply, as a model does that only reasons; try another model"
        else:
            self._server.has_answered = True
            return content
        raise UnansweredError(f"{subject} {problem}, or have it reason less.", 200, cut_off=True)

    def _error(self, status: int, response: Any) -> Exception:
        server, words = self._server, response.text.lower()
        subject = f"The chat server at {server.url}"
        # The server's words are not quoted here, because they often hold a part of the key.
        if status == 401 or (status in (400, 403) and BAD_KEY.search(words)):
            if server.login:
                return ValueError(f"{subject} rejects the name and password in its address.")
            if self._key:
                return ValueError(f"{subject} rejects the key in {self._key_name}.")
            return ValueError(
                f"{subject} needs a key; give it with api_key=, or in {KEY_VARIABLE}, which is "
                f"sent only to OpenAI and to the address in {URL_VARIABLE}."
            )
        said = f"{status}: {self._quote(_message(response.text))}".rstrip(": ")
        wait = _wait(response.headers)
        if status == 413 or (status in (400, 403, 422) and REFUSED_TEXT.search(words)):
            return UnansweredError(f"{subject} refuses the text ({said}).", status)
        if status == 404 or (status == 400 and UNKNOWN_MODEL.search(words)):
            return ValueError(
                f'{subject} has no model "{server.model}" ({said}). Check the name, and the '
                "address, which usually ends in /v1."
            )
        if 300 <= status < 400:
            return ValueError(f"{subject} redirects to another address; name that one instead.")
        if status in (402, 403) or "insufficient_quota" in words:
            return ValueError(f"{subject} refuses the request ({said}).")
        if status == 429 or wait > LONGEST_WAIT:
            line = f"{subject} limits the requests ({said}); raise the limit, or go on later."
            return OSError(line) if wait > LONGEST_WAIT else UnansweredError(line, 429, wait)
        return UnansweredError(f"{subject} sent no chat reply ({said}).", status, wait)

    def _quote(self, words: str) -> str:
        secrets = filter(None, [self._key, self._basic, *self._server.login.split(":", 1)])
        for secret in sorted(secrets, key=len, reverse=True):
            words = words.replace(secret, "***")
        return textwrap.shorten("".join(c if c.isprintable() else " " for c in words), 200)


def _outcome(status: int, body: str) -> tuple[int, dict[str, Any] | None]:
    """The true status, and the completion if there is one. A 200 may hold a provider's error."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        if status == 200:
            found = json.loads(body)
            choice = found if found.get("error") else found["choices"][0]
            if not choice.get("error") and choice.get("finish_reason") != "error":
                return status, choice
            status = 502
            status = code if 400 <= (code := int(choice["error"]["code"])) < 600 else status
    return status, None


def _message(body: str) -> str:
    """The sentence in an error's body, without the JSON around it."""
    try:
        found = json.loads(body)
    except ValueError:
        return body
    for name in ("choices", "error", "detail", "message"):
        found = found[0] if isinstance(found, list) and found else found
        if isinstance(found, dict):
            found = found.get(name) or found
    return str(found)


def _wait(headers: Any) -> float:
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) * unit
    return 0
