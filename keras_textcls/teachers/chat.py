"""A large language model as a teacher, asked about several texts at once."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any

from keras_textcls.teachers.chat_prompts import reply_format, system_message, user_message
from keras_textcls.teachers.chat_queue import RequestQueue
from keras_textcls.teachers.chat_replies import Answer, read_reply
from keras_textcls.teachers.chat_server import ChatServer, Connection


class ChatTeacher:
    """A large language model, on any server that speaks OpenAI's chat protocol, as a teacher.

    It needs the `chat` extra. Each text costs one request. A text of more than 4,000 characters is
    cut to its beginning and its end.

    Args:
        model: The model's name on the server.
        base_url: The server, such as "http://localhost:11434/v1". The default is `OPENAI_BASE_URL`.
            One of the two is required, so that texts go only to a server that you named.
        instructions: What the model should know beyond the classes' names and descriptions.
        api_key: The server's key, which is never stored, not even in a pickle. Without it,
            OpenAI and the address in `OPENAI_BASE_URL` get `OPENAI_API_KEY`, and others get none.
        concurrency: How many requests may be under way at once.
        timeout: Seconds to wait for a reply, for each request that is under way.
        retries: How often a request is repeated after a time-out or a server error.
        extra_body: More fields for each request, such as `{"reasoning_effort": "low"}` or
            `{"max_tokens": 50}`.

    Attributes:
        name: "chat:" and the model's name.
        identity: A string that changes with the model and the instructions, and with nothing else.

    Example:
        >>> ktc.ChatTeacher("model-name", "http://localhost:11434/v1").name
        'chat:model-name'
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        instructions: str = "",
        *,
        api_key: str | None = None,
        concurrency: int = 8,
        timeout: float = 60,
        retries: int = 2,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ValueError(f"model must be the name of a model on the server, not {model!r}.")
        if not isinstance(instructions, str):
            raise ValueError(f"instructions must be a string, not {instructions!r}.")
        if not isinstance(api_key, str | None):
            raise ValueError(f"api_key must be a string, not a {type(api_key).__name__}.")
        for name, value, least in ("concurrency", concurrency, 1), ("retries", retries, 0):
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
        if not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}.")
        self.model, self.instructions, self.concurrency = model, instructions, concurrency
        self._server = ChatServer(
            model, base_url or "", api_key or "", timeout, retries, dict(extra_body or {})
        )

    @property
    def name(self) -> str:
        return f"chat:{self.model}"

    @property
    def identity(self) -> str:
        digest = hashlib.sha256(json.dumps(self.instructions).encode()).hexdigest()
        return f"{self.name}#{digest[:12]}" if self.instructions else self.name

    def __repr__(self) -> str:
        return f"ChatTeacher({self.model!r}, base_url={self._server.url!r})"

    def answers(
        self, texts: Iterable[str], classes: Mapping[str, str], multi_label: bool = False
    ) -> Generator[tuple[int, Answer], None, None]:
        """Asks about each text once, and yields `(index, answer)` as the replies arrive.

        An answer is one of the names in `classes`, or a list of them with `multi_label`. It is
        None if the reply is anything else. A text that got no whole reply is left out, so that it
        can be asked about later, and a warning gives the cause.

        Requests run at most `concurrency` texts ahead of the caller, so closing the iterator stops
        the spending. An error or Ctrl-C is raised only after the answers that were under way have
        been yielded; a second Ctrl-C gives them up.

        Args:
            texts: The texts to ask about.
            classes: Each class's name and its description, which may be "".
            multi_label: Whether a text may have any number of classes.

        Raises:
            ValueError: The server rejects the key, the model or the request.
            OSError: The server has stopped answering, or cuts most replies off.
        """
        return self.replies(texts, classes, multi_label, lambda text, answer, said: answer)

    def replies(
        self,
        texts: Iterable[str],
        classes: Mapping[str, str],
        multi_label: bool,
        form: Callable[[str, Answer, str], Any],
    ) -> Generator[tuple[int, Any], None, None]:
        """Like `answers`, with what `form` makes of each text, its answer and the whole reply."""
        if not classes:
            raise ValueError("A chat teacher needs the classes to choose from; give classes=.")
        system = system_message(classes, self.instructions, multi_label)
        parameters = {"temperature": 0, **reply_format(list(classes), multi_label)}
        with contextlib.closing(Connection(self._server)) as connection:

            def ask(text: str, turns: int) -> Any:
                said = connection.reply([system, user_message(text)], parameters, turns)
                return form(text, read_reply(said, list(classes), multi_label), said)

            yield from RequestQueue(ask, texts, self._server, self.concurrency)
