"""What the page shows of a `Labelling`, as plain data."""

import collections
import dataclasses
import time
from typing import Any

import numpy as np

from keras_textcls.labelling.estimating import FEWEST_ROWS, RECENT
from keras_textcls.labelling.final_model import FinalModel
from keras_textcls.labelling.sheet import RANDOM
from keras_textcls.labelling.work import Labelling
from keras_textcls.text.corpus import group_of

WARMING_SECONDS = 10
"""The first text waits so long for a model, and then comes without guesses."""
MOST_ANSWERS = 50


class View:
    """No method waits for the model. Each shows the latest that there is."""

    def __init__(self, work: Labelling) -> None:
        self.work, self.training = work, FinalModel(work)
        self._warm_at = time.monotonic() + WARMING_SECONDS

    def state(self) -> dict[str, Any]:
        work, learning = self.work, self.work.learning
        warm = bool(learning.fit or learning.error) or time.monotonic() > self._warm_at
        texts = work.next(wait=False) if warm else []
        contents, estimate = work.refresh(), learning.estimate
        given = [answer for answer in contents.answers.values() if answer.labels is not None]
        counts = collections.Counter(name for answer in given for name in answer.labels or ())
        shares = self._shares()
        classes = contents.classes | {contents.off_topic[0]: ""}
        *rows, none = (
            {"name": name, "description": text, "count": counts[name], "share": shares.get(name)}
            for name, text in classes.items()
        )
        return {
            "warm": warm,
            "card": self.card(texts[0]) if texts else None,
            "classes": rows,
            "none": none,
            "multiLabel": contents.multi_label,
            "file": str(work.sheet.path),
            "answered": len(given),
            "skipped": len(contents.answers) - len(given),
            "random": sum(answer.picked == RANDOM for answer in given),
            "randomNeeded": FEWEST_ROWS,
            "recent": RECENT,
            "inbox": len(work.inbox.texts),
            "unread": learning.pool.missing,
            "estimate": estimate and dataclasses.asdict(estimate),
            "trouble": learning.error and f"The model has stopped learning: {learning.error}",
            "training": self.training.state(),
        }

    def card(self, text: str) -> dict[str, Any]:
        """A text with the model's guesses, and with its answer if it has one."""
        key, fit = group_of(text), self.work.learning.fit
        answer, guesses = self.work.sheet.contents.answers.get(key), []
        if fit and key in fit.basis.places:
            chances = fit.learned.probabilities[fit.basis.places[key]].tolist()
            guesses = list(zip(fit.basis.columns, chances, strict=True))
        return {
            "text": text,
            "guesses": guesses,
            "answered": answer is not None,
            "labels": answer and answer.labels,
        }

    def search(self, query: str) -> list[dict[str, Any]]:
        return [self.card(text) for text in self.work.search(query)] if query.strip() else []

    def answers(self, query: str) -> list[dict[str, Any]]:
        """The latest answers whose text or labels hold the query."""
        found = [
            text
            for text, labels, _ in reversed(self.work.refresh().answers.values())
            if query.casefold() in " ".join([text, *(labels or ["skipped"])]).casefold()
        ]
        return [self.card(text) for text in found[:MOST_ANSWERS]]

    def answer(self, text: str, labels: list[str] | None, correcting: bool = False) -> None:
        """Unless the user set out to correct it, an answer from another tab stays."""
        earlier = self.work.refresh().answers.get(group_of(str(text)))
        if not earlier or correcting:
            self.work.answer(text, labels)
        elif earlier.labels != (None if labels is None else tuple(labels)):
            raise ValueError("That text has just been answered elsewhere, and that answer stays.")

    def undo(self) -> dict[str, Any] | None:
        text = self.work.undo()
        return None if text is None else self.card(text)

    def _shares(self) -> dict[str, float]:
        if (fit := self.work.learning.fit) is None:
            return {}
        marks = fit.basis.learner.kind.marks(fit.learned.probabilities)
        return dict(zip(fit.basis.columns, np.mean(marks, 0).tolist(), strict=True))
