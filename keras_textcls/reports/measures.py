"""Precision, recall and F1 by class, from three counts."""

from typing import Any, NamedTuple, Self

import numpy as np


class Counts(NamedTuple):
    """For each class, along the last axis: its right answers, all its answers, and its rows."""

    hits: np.ndarray
    picks: np.ndarray
    support: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray, answers: np.ndarray) -> Self:
        """From two arrays that say, for each row and class, whether the row has that class."""
        marks = np.logical_and(targets, answers), answers, targets
        return cls(*(np.count_nonzero(each, 0) for each in marks))

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.picks, 1)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.maximum(self.support, 1)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.hits / np.maximum(self.picks + self.support, 1)

    @property
    def occurs(self) -> np.ndarray:
        return self.picks + self.support > 0

    @property
    def macro_f1(self) -> Any:
        """The mean over the classes that occur, among the labels or the answers."""
        return self.f1.sum(-1) / np.maximum(self.occurs.sum(-1), 1)

    @property
    def macro_f1_error(self) -> float:
        """Its standard error. A class's F1 follows from the share of hits among its cases."""
        cases = (self.picks + self.support - self.hits)[self.occurs]
        share = (self.hits[self.occurs] + 0.5) / (cases + 1)
        variances = share * (1 - share) / cases * 4 / (1 + share) ** 4
        return float(np.sqrt(variances.sum()) / max(len(cases), 1))
