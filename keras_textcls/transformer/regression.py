"""Logistic regression on a frozen encoder's vectors. It needs no TensorFlow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.special import expit

from keras_textcls.text.label_kinds import softmax

BIAS_INPUT = 0.2
"""The constant feature. At about the size of the others, it keeps the solver quick."""
BIAS_PENALTY = 0.003
"""Just enough to keep the bias of a class with no rows finite."""


class Head(NamedTuple):
    """From a transformer's pooled vectors to logits."""

    mean: np.ndarray
    variance: float
    kernel: np.ndarray
    bias: np.ndarray

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        logits = (vectors - self.mean) @ (self.kernel / np.sqrt(self.variance)) + self.bias
        return np.asarray(logits, np.float32)


def log_loss(logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss, and its gradient by the logits.

    Args:
        targets: Each row's probabilities times its weight. Multi-label data has the shape `(rows,
            classes, 2)`, with the weights of "yes" and of "no".
    """
    multi_label = targets.ndim == 3
    guessed = expit(np.stack([logits, -logits], -1)) + 1e-12 if multi_label else softmax(logits)
    errors = targets.sum(-1, keepdims=True) * guessed - targets
    value = -(targets * np.log(guessed)).sum(dtype=np.float64)
    return float(value), errors[..., 0] if multi_label else errors


def regress(
    features: np.ndarray, targets: np.ndarray, penalty: float, steps: int, start: ArrayLike = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and the bias of the lowest `log_loss`, for rows of about unit length.

    The penalty is on the square of the distance from the kernel `start`.
    """
    features = np.c_[features, np.full(len(features), BIAS_INPUT)].astype(np.float32)
    first = np.zeros((features.shape[1], targets.shape[1]), np.float32)
    first[:-1] = start
    penalties = np.append(np.full(len(first) - 1, penalty), BIAS_PENALTY)[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(first.shape).astype(np.float32)
        value, errors = log_loss(features @ (first + change), targets.astype(np.float32))
        pull = penalties * change
        return value + (pull * change).sum() / 2, (features.T @ errors + pull).ravel()

    solver = {"method": "L-BFGS-B", "jac": True, "options": {"maxfun": steps, "maxcor": 5}}
    best = optimize.minimize(loss, np.zeros(first.size), **solver)
    found = (first + best.x.reshape(first.shape)).astype(np.float32)
    return found[:-1], BIAS_INPUT * found[-1]
