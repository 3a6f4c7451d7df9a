"""What a model predicts: one label a text, or any number. Each kind has its loss and decision.

In training, a text's target is always a row of probabilities. So soft labels, such as a teacher's,
take the same loss as hard ones.
"""

from abc import ABC, abstractmethod
from typing import Any

import keras
import numpy as np
import scipy
from keras import ops

from keras_textcls.layers.masking import Tensor
from keras_textcls.text.label_kinds import MANY, NO_CLASS, ONE, LabelKind


class Targets(ABC):
    """One of the two kinds.

    Attributes:
        kind: What the kind means for NumPy's arrays.
        exclusive: Whether a text has at most one class.
        measure: The attribute of `Scores` that ranks models. `title` is its name in words.
    """

    kind: LabelKind
    exclusive: bool
    measure: str
    title: str

    @abstractmethod
    def loss(self) -> keras.losses.Loss: ...

    @abstractmethod
    def accuracy(self, name: str = "accuracy") -> keras.metrics.Metric: ...

    @abstractmethod
    def probabilities(self, logits: Tensor) -> Tensor: ...

    @abstractmethod
    def smoothed(self, rows: Tensor, smoothing: float) -> Tensor:
        """The targets with label smoothing."""

    @abstractmethod
    def hardened(self, rows: Tensor) -> Tensor:
        """Rows of probabilities as rows of 0s and 1s."""

    @abstractmethod
    def answers(self, probabilities: Tensor, decision: Any) -> dict[str, Tensor]:
        """What the decision's thresholds make of the probabilities."""

    def bars(self, decision: Any) -> Tensor:
        """For each class, the probability from which the decision accepts it."""
        common = decision.threshold if self.exclusive else decision.class_thresholds
        return ops.minimum(ops.maximum(decision.floors, common), decision.flag_from)

    def given(self, answers: dict[str, Tensor], num_classes: int) -> np.ndarray:
        """Those of the `indicators` that were accepted."""
        return self.indicators(answers, num_classes) & np.asarray(answers["accepted"])[:, None]

    def labels(self, answers: dict[str, Tensor], names: list[Any]) -> list[Any]:
        """The answers as the user's labels."""
        return [self.kind.label(row, names) for row in self.given(answers, len(names))]

    def indicators(self, answers: dict[str, Tensor], num_classes: int) -> np.ndarray:
        """The `predictions` as a truth value for each text and class."""
        return self.kind.members(self.predictions(answers), num_classes)

    @abstractmethod
    def predictions(self, answers: dict[str, Tensor]) -> np.ndarray:
        """The answers in the form of a corpus's targets, whether or not they were accepted."""

    @abstractmethod
    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> float:
        """Of a corpus's targets, summed over the rows."""

    @abstractmethod
    def log_odds(self, logits: np.ndarray, index: int) -> np.ndarray:
        """Of one class, for each row."""


class OneLabel(Targets):
    kind, exclusive = ONE, True
    measure = title = "accuracy"

    def loss(self) -> keras.losses.Loss:
        return keras.losses.CategoricalCrossentropy()

    def accuracy(self, name: str = "accuracy") -> keras.metrics.Metric:
        return keras.metrics.CategoricalAccuracy(name)

    def probabilities(self, logits: Tensor) -> Tensor:
        return keras.activations.softmax(logits)

    def smoothed(self, rows: Tensor, smoothing: float) -> Tensor:
        return rows * (1 - smoothing) + smoothing / rows.shape[-1]

    def hardened(self, rows: Tensor) -> Tensor:
        return ops.one_hot(ops.argmax(rows, -1), rows.shape[-1], dtype="float32")

    def answers(self, probabilities: Tensor, decision: Any) -> dict[str, Tensor]:
        probabilities = ops.cast(probabilities, "float32")
        ratios = probabilities / decision.flag_from
        flagged = ops.max(ratios, -1, keepdims=True) >= 1
        index = ops.argmax(ops.where(flagged, ratios, probabilities * decision.favour), -1)
        confidence = ops.take_along_axis(probabilities, index[:, None], 1)[:, 0]
        accepted = confidence >= ops.take(self.bars(decision), index)
        return {"index": index, "confidence": confidence, "accepted": accepted}

    def predictions(self, answers: dict[str, Tensor]) -> np.ndarray:
        return np.asarray(answers["index"], np.int32)

    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> float:
        """An off-topic row counts by the probability that the likeliest class is wrong."""
        logs, off_topic = scipy.special.log_softmax(logits, 1), targets == NO_CLASS
        total = logs[np.flatnonzero(~off_topic), targets[~off_topic]].sum()
        if off_topic.any():
            total += scipy.special.logsumexp(np.sort(logs[off_topic], 1)[:, :-1], 1).sum()
        return float(total)

    def log_odds(self, logits: np.ndarray, index: int) -> np.ndarray:
        return logits[:, index] - scipy.special.logsumexp(np.delete(logits, index, 1), 1)


class ManyLabels(Targets):
    kind, exclusive = MANY, False
    measure, title = "macro_f1", "macro-F1"

    def loss(self) -> keras.losses.Loss:
        return keras.losses.BinaryCrossentropy()

    def accuracy(self, name: str = "accuracy") -> keras.metrics.Metric:
        return keras.metrics.BinaryAccuracy(name)

    def probabilities(self, logits: Tensor) -> Tensor:
        return keras.activations.sigmoid(logits)

    def smoothed(self, rows: Tensor, smoothing: float) -> Tensor:
        return rows  # most classes are absent from most texts, and smoothing would drown the rest

    def hardened(self, rows: Tensor) -> Tensor:
        return ops.cast(ops.greater_equal(rows, 0.5), "float32")

    def answers(self, probabilities: Tensor, decision: Any) -> dict[str, Tensor]:
        selected = ops.greater_equal(probabilities, self.bars(decision))
        best = {"index": ops.argmax(probabilities, -1), "confidence": ops.max(probabilities, -1)}
        return best | {"accepted": ops.any(selected, -1), "selected": selected}

    def predictions(self, answers: dict[str, Tensor]) -> np.ndarray:
        return np.asarray(answers["selected"]).astype(np.uint8)

    def log_likelihood(self, logits: np.ndarray, targets: np.ndarray) -> float:
        return float(scipy.special.log_expit(logits * (2.0 * targets - 1)).sum())

    def log_odds(self, logits: np.ndarray, index: int) -> np.ndarray:
        return logits[:, index]


def targets_for(multi_label: bool) -> Targets:
    return ManyLabels() if multi_label else OneLabel()
