"""A large language model as a teacher, asked about several texts at once."""

import contextlib
import hashlib
import json
import queue
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from keras_textcls.teachers.chat_prompts import reply_format, system_message, user_message
from keras_textcls.teachers.chat_replies import Answer, ReplyReader
from keras_textcls.teachers.chat_server import ChatServer, UnansweredError

FAILURES_IN_A_ROW = 5


class ChatTeacher:
    """A large language model, on any server that speaks OpenAI's chat protocol, as a teacher.

    It needs the `chat` extra. The key is read from `OPENAI_API_KEY` when texts are sent, and is
    never stored; a local server needs none. Each text costs one request. A text of more than 4,000
    characters is cut to its beginning and its end.

    Args:
        model: The model's name on the server.
        base_url: The server, such as "http://localhost:11434/v1". The default is `OPENAI_BASE_URL`.
            One of the two is required, so that texts go only to a server that you named.
        instructions: What the model should know beyond the classes' names and descriptions.
        concurrency: How many requests may be under way at once.
        timeout: Seconds to wait for one reply.
        retries: How often a request is repeated after a time-out, a rate limit or a server error.
        extra_body: More fields for each request, such as `{"reasoning_effort": "low"}` or
            `{"max_tokens": 50}`. A reply that such a limit cuts off is unusable.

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
        concurrency: int = 8,
        timeout: float = 60,
        retries: int = 2,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ValueError(f"model must be the name of a model on the server, not {model!r}.")
        if not isinstance(instructions, str):
            raise ValueError(f"instructions must be a string, not {instructions!r}.")
        for name, value, least in ("concurrency", concurrency, 1), ("retries", retries, 0):
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
        if not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}.")
        self.model, self.instructions, self.concurrency = model, instructions, concurrency
        self._server = ChatServer(model, base_url, timeout, retries, dict(extra_body or {}))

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
        self, texts: Sequence[str], classes: Mapping[str, str], multi_label: bool = False
    ) -> Generator[tuple[int, Answer], None, None]:
        """Asks about each text once, and yields `(index, answer)` as the replies arrive.

        An answer is one of the names in `classes`, or a list of them with `multi_label`. It is
        None if the reply is unusable, or if the server refuses that text. A text whose retries ran
        out is left out, and may be asked about later.

        Requests run at most `concurrency` texts ahead of the caller, so closing the iterator stops
        the spending. An error or Ctrl-C is raised only after the answers that were under way have
        been yielded; a second Ctrl-C gives them up.

        Args:
            texts: The texts to ask about.
            classes: Each class's name and its description, which may be "".
            multi_label: Whether a text may have any number of classes.

        Raises:
            ValueError: The server rejects the key, the model or the request.
            OSError: The first request gets no answer, or five in a row get none.
        """
        if not classes:
            raise ValueError("A chat teacher needs the classes to choose from; give classes=.")
        system = system_message(classes, self.instructions, multi_label)
        parameters = {"temperature": 0, **reply_format(list(classes), multi_label)}
        reader = ReplyReader(list(classes), multi_label)
        with contextlib.closing(self._server.connect()) as connection:

            def ask(text: str) -> Answer:
                return reader.read(connection.reply([system, user_message(text)], parameters), text)

            yield from self._as_they_arrive(ask, list(texts))

    def _as_they_arrive(
        self, ask: Callable[[str], Answer], texts: list[str]
    ) -> Generator[tuple[int, Answer], None, None]:
        arrived: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        started = received = failures = 0
        stop: BaseException | None = None
        interrupted = False

        def work(index: int) -> None:
            try:
                arrived.put((index, ask(texts[index])))
            except Exception as error:
                arrived.put((index, error))

        while received < started or (stop is None and started < len(texts)):
            try:
                ahead = self.concurrency if self._server.has_answered else 1
                while stop is None and started < min(len(texts), received + ahead):
                    # A pool's threads would keep the process alive until their requests end.
                    thread = threading.Thread(target=work, args=(started,), daemon=True)
                    started += 1
                    thread.start()
                index, result = arrived.get()
                received += 1
                if not isinstance(result, Exception):
                    failures = 0
                    yield index, result
                elif isinstance(result, UnansweredError) and self._server.has_answered:
                    failures += 1
                    if failures == FAILURES_IN_A_ROW and stop is None:
                        stop = OSError(f"{failures} texts in a row got no answer. {result}")
                else:
                    stop = stop or result
            except KeyboardInterrupt as interrupt:
                if interrupted:
                    raise
                stop, interrupted = interrupt, True
        if stop is not None:
            raise stop
