"""Sends many texts to a chat server, as fast as the server allows, and decides when to give up."""

import queue
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from keras_textcls.teachers.chat_server import ChatServer, UnansweredError

RATE_LIMIT_WAITS = (2, 4, 8, 16, 32, 64)
"""Seconds, for a server that names none. Together they outlast a limit by the minute."""
FAILURES_IN_A_ROW, FAILURES_AT_FIRST = 5, 2
CHECK = "Hello"
"""After so many failures this text is sent. If it is answered, those were the texts' own fault."""
MOST_CUT_OFF = 25
"""Such replies cost money, so this many stop the run if they outnumber the answers."""
RECOVERY = 0.02
"""With each answer, so many more requests may be under way again."""


@dataclass
class _Request:
    place: int | None
    text: str
    failures: int = 0
    waits: int = 0
    crowd: int = 0
    """How many requests were allowed at once when a busy server turned this one away."""


class RequestQueue:
    """Yields each text's place and its reply, as the replies arrive.

    The first request goes alone, and so does each one that is repeated. If a busy server answers a
    request when it comes alone, half as many are sent at once from then on.

    Args:
        ask: From a text, and the number of requests under way, to the reply.
    """

    def __init__(
        self, ask: Callable[[str, int], Any], texts: Iterable[str], server: ChatServer, most: int
    ) -> None:
        self._ask, self._server, self._most = ask, server, most
        self._fresh = (_Request(place, text) for place, text in enumerate(texts))
        self._again: deque[_Request] = deque()
        self._arrived: queue.SimpleQueue[tuple[_Request, Any]] = queue.SimpleQueue()
        self._width, self._pause = float(most), 0.0
        self._under_way = self._answered = self._in_a_row = 0
        self._lost: list[UnansweredError] = []
        self._stop: BaseException | None = None

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while True:
            try:
                self._send()
                if not self._under_way:
                    break
                request, result = self._arrived.get()
                self._under_way -= 1
                if isinstance(result, UnansweredError):
                    self._repeat_or_give_up(request, result)
                elif isinstance(result, Exception):
                    self._stop = self._stop or result
                else:
                    widest = request.crowd // 2 if request.crowd else self._most
                    self._width = max(min(self._width + RECOVERY, widest), 1)
                    self._answered, self._in_a_row = self._answered + 1, 0
                    if request.place is not None:
                        yield request.place, result
            except KeyboardInterrupt as interrupt:
                if isinstance(self._stop, KeyboardInterrupt):
                    raise
                self._stop = interrupt
        if self._stop is not None:
            raise self._stop
        if self._lost:
            warnings.warn(
                f"{len(self._lost):,} of the texts got no answer; another run asks about those "
                f"again. {self._lost[-1]}",
                stacklevel=2,
            )

    def _send(self) -> None:
        if self._again and not (self._stop or self._under_way):
            time.sleep(self._pause)
            self._pause = 0
            self._start(self._again.popleft())
        elif not (self._again or self._stop):
            width = int(self._width) if self._server.has_answered else 1
            while self._under_way < width and (request := next(self._fresh, None)):
                self._start(request)

    def _start(self, request: _Request) -> None:
        def work(turns: int) -> None:
            try:
                self._arrived.put((request, self._ask(request.text, turns)))
            except Exception as error:
                self._arrived.put((request, error))

        self._under_way += 1
        # A pool's threads would keep the process alive until their requests end.
        threading.Thread(target=work, args=(self._under_way,), daemon=True).start()

    def _repeat_or_give_up(self, request: _Request, error: UnansweredError) -> None:
        status, pause = error.status, None
        crowded = self._server.has_answered and self._width >= 2 and not request.crowd
        if status in (429, 503) and crowded:
            request.crowd, pause = int(self._width), 0.5
        elif status == 429:
            if request.waits < len(RATE_LIMIT_WAITS):
                request.waits, pause = request.waits + 1, RATE_LIMIT_WAITS[request.waits]
        elif (status in (408, 409) or status >= 500) and request.failures < self._server.retries:
            request.failures, pause = request.failures + 1, min(0.5 * 2**request.failures, 8)
        if pause is not None:
            self._pause = max(self._pause, error.wait or pause)
            self._again.appendleft(request)
            return
        self._lost.append(error)
        self._in_a_row += 1
        cut_off = sum(each.cut_off for each in self._lost)
        most = FAILURES_IN_A_ROW if self._server.has_answered else FAILURES_AT_FIRST
        if request.place is None or cut_off >= max(MOST_CUT_OFF, self._answered):
            self._stop = self._stop or OSError(str(error))
        elif self._in_a_row == most or status == 429:
            self._again.appendleft(_Request(None, CHECK))
