"""One label a text, or any number: what each kind means for arrays. It needs no Keras.

Code that serves both kinds works on *marks*, a truth value for each text and class. A corpus's
*targets* are each text's class index, or with several labels its marks as 0s and 1s.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

NO_CLASS = -1
"""The target of an off-topic row, where a row has one label."""


class LabelKind(ABC):
    """`ONE` or `MANY`. `models.targets` adds what a network needs, such as the loss."""

    @abstractmethod
    def named(self, label: Any) -> tuple[Any, ...]:
        """The names in one text's label."""

    @abstractmethod
    def label(self, marks: np.ndarray, names: Sequence[Any]) -> Any:
        """One text's label as users get it: a name or `None`, or else a list."""

    @abstractmethod
    def marks(self, probabilities: np.ndarray) -> np.ndarray:
        """The classes that the texts get, with no threshold."""

    @abstractmethod
    def members(self, targets: np.ndarray, classes: int) -> np.ndarray:
        """From targets to marks."""

    @abstractmethod
    def as_targets(self, marks: np.ndarray) -> np.ndarray:
        """From marks to targets."""

    @abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def chances(self, probabilities: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """For each text, the probability that exactly these marks are right."""

    @abstractmethod
    def doubt(self, probabilities: np.ndarray) -> np.ndarray:
        """For each text, how near it is to getting another label."""


class _One(LabelKind):
    def named(self, label: Any) -> tuple[Any, ...]:
        return (label,)

    def label(self, marks: np.ndarray, names: Sequence[Any]) -> Any:
        return names[int(marks.argmax())] if marks.any() else None

    def marks(self, probabilities: np.ndarray) -> np.ndarray:
        return self.members(probabilities.argmax(-1), probabilities.shape[-1])

    def members(self, targets: np.ndarray, classes: int) -> np.ndarray:
        return np.asarray(np.asarray(targets)[..., None] == np.arange(classes))

    def as_targets(self, marks: np.ndarray) -> np.ndarray:
        return np.where(marks.any(1), marks.argmax(1), NO_CLASS).astype(np.int32)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def chances(self, probabilities: np.ndarray, marks: np.ndarray) -> np.ndarray:
        return np.asarray((probabilities * marks).sum(1))

    def doubt(self, probabilities: np.ndarray) -> np.ndarray:
        second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
        return np.asarray(1 - (best - second))


class _Many(LabelKind):
    def named(self, label: Any) -> tuple[Any, ...]:
        return tuple(label)

    def label(self, marks: np.ndarray, names: Sequence[Any]) -> Any:
        return list(itertools.compress(names, marks))

    def marks(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= 0.5

    def members(self, targets: np.ndarray, classes: int) -> np.ndarray:
        return targets > 0

    def as_targets(self, marks: np.ndarray) -> np.ndarray:
        return marks.astype(np.uint8)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(scipy.special.expit(logits))

    def chances(self, probabilities: np.ndarray, marks: np.ndarray) -> np.ndarray:
        return np.asarray(np.where(marks, probabilities, 1 - probabilities).prod(1))

    def doubt(self, probabilities: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(probabilities, 1 - probabilities).sum(1))


ONE, MANY = _One(), _Many()


def kind_of(multi_label: bool) -> LabelKind:
    return MANY if multi_label else ONE


def softmax(logits: np.ndarray) -> np.ndarray:
    """The floor keeps out subnormal numbers, which make matrix products very slow."""
    powers = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -30))
    return np.asarray(powers / powers.sum(1, keepdims=True), np.float32)
