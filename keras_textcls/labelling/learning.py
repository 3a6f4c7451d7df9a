"""Reading, learning and measuring in a thread, so that the person who labels never waits."""

import threading
from collections.abc import Callable

import numpy as np

from keras_textcls.labelling.estimating import Estimate, estimate
from keras_textcls.labelling.inbox import Inbox, is_reserved
from keras_textcls.labelling.picking import pick
from keras_textcls.labelling.pool import Basis, Fit, Pool
from keras_textcls.labelling.sheet import RANDOM, Contents

PICKS = 40


class Learning:
    """A thread runs while there is something to do, and publishes its results here.

    Attributes:
        fit: The latest model, or `None` before the first.
        estimate: For the fit that is `measured`, which may be an earlier one.
        error: What stopped the thread. The next `update` starts it again.
    """

    def __init__(self, inbox: Inbox, pool: Pool, contents: Contents) -> None:
        self.inbox, self.pool, self.contents = inbox, pool, contents
        self.fit: Fit | None = None
        self.measured: Fit | None = None
        self.estimate: Estimate | None = None
        self.error: Exception | None = None
        self.busy, self._closed, self._news = False, False, threading.Condition()
        self._start()

    def update(self, contents: Contents) -> None:
        with self._news:
            if contents is not self.contents:
                self.contents = contents
                self._start()

    def wait(self, until: Callable[[], object] = bool, seconds: float | None = None) -> None:
        """Wait until the condition holds, or nothing is left to do."""
        with self._news:
            self._news.wait_for(lambda: not self.busy or until(), seconds)

    def close(self) -> None:
        self._closed = True
        self.wait()

    def is_current(self, fit: Fit | None) -> bool:
        return fit is not None and fit.contents is self.contents

    def _start(self) -> None:
        if not self.busy:
            self.busy, self.error = True, None
            threading.Thread(target=self._run, name="labelling").start()

    def _run(self) -> None:
        while True:
            contents, worked = self.contents, False
            try:
                for step in (self._learn, self._measure, self._read):
                    if not self._closed and threading.main_thread().is_alive():
                        worked |= step(contents)
                    with self._news:
                        self._news.notify_all()
            except Exception as error:
                self.error = error
            with self._news:
                if self.error or not (worked or contents is not self.contents):
                    self.busy = False
                    self._news.notify_all()
                    return

    def _read(self, contents: Contents) -> bool:
        return self.inbox.read_more() | self.pool.read_more(self.inbox.texts, contents)

    def _learn(self, contents: Contents) -> bool:
        basis = self.pool.basis(self.inbox.texts, contents)
        if basis is None or (
            self.fit and self.fit.contents is contents and self.fit.basis is basis
        ):
            return False
        rows, targets, picked = answers_in(basis, contents)
        learned, random = basis.learner(rows, targets), picked == RANDOM
        given = [contents.answers.get(key) for key in basis.places]
        asked = np.array([x is not None and x.picked != RANDOM for x in given])
        free = np.array([not (is_reserved(x) or x in contents.answers) for x in basis.places])
        blind = basis.learner(rows[~random], targets[~random])
        picks = pick(basis.learner, blind.probabilities, asked, free, PICKS)
        self.fit = Fit(contents, basis, learned, [basis.texts[place] for place in picks])
        return True

    def _measure(self, contents: Contents) -> bool:
        if (fit := self.fit) is None or fit is self.measured:
            return False
        rows, targets, picked = answers_in(fit.basis, fit.contents)
        self.estimate = estimate(fit.basis.learner, rows, targets, picked == RANDOM)
        self.measured = fit
        return True


def answers_in(basis: Basis, contents: Contents) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places of the answered texts, their targets, and how each was picked."""
    answers = contents.answers.items()
    known = {
        basis.places[key]: x for key, x in answers if x.labels is not None and key in basis.places
    }
    columns = {name: column for column, name in enumerate(basis.columns)}
    targets = np.zeros((len(known), len(columns)), np.float32)
    for row, answer in zip(targets, known.values(), strict=True):
        row[[columns.get(name, -1) for name in answer.labels or ()]] = 1  # Off topic is the last.
    return np.array(list(known), int), targets, np.array([x.picked for x in known.values()], str)
