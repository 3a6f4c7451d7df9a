"""The supervised parts of matching: a kernel regression, the teacher's error rate, and the head."""

import numpy as np
from scipy import linalg, optimize

from keras_textcls.teachers.neighbours import Inbox
from keras_textcls.text.label_kinds import softmax
from keras_textcls.transformer.regression import Head, regress

LANDMARKS = 1500
"""The most answered texts that the kernel compares a text with. All are learned from."""
KERNEL_SHARPNESS = 1.5
RIDGE = 0.3
BLOCK = 4096
ROWS_TO_CALIBRATE = 1500
HEAD_SHARPNESS = 20.0
HEAD_STEPS = 30
HEAD_PENALTY = 0.05


class KernelRidge:
    """A regression from some rows to all. Those rows get their leave-one-out prediction."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, seed: int) -> None:
        landmarks = points[np.random.default_rng(seed).permutation(rows)[:LANDMARKS]]
        self.rows = rows
        self.similarities = _kernel(points, landmarks)
        among = _kernel(landmarks, landmarks).astype(np.float64)
        system = RIDGE * (among + 1e-3 * np.eye(len(among)))
        for start in range(0, len(rows), BLOCK):
            block = self.similarities[rows[start : start + BLOCK]].astype(np.float64)
            system += block.T @ block
        inverse = linalg.cho_solve(linalg.cho_factor(system), np.eye(len(system)))
        self.solver = np.empty((len(rows), len(system)), np.float32)
        for start in range(0, len(rows), BLOCK):
            block = self.similarities[rows[start : start + BLOCK]]
            self.solver[start : start + BLOCK] = block @ inverse
        self.leverage = np.einsum("ij,ij->i", self.solver, self.similarities[rows])[:, None]

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        fitted = self.similarities @ (self.solver.T @ targets)
        fitted[self.rows] = (fitted[self.rows] - self.leverage * targets) / (1 - self.leverage)
        return np.asarray(fitted, np.float32)


def _kernel(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    cosines = points @ (KERNEL_SHARPNESS * landmarks.T)
    cosines -= KERNEL_SHARPNESS
    return np.asarray(np.exp(cosines, out=cosines))


def calibration(parts: list[np.ndarray], answers: np.ndarray) -> tuple[np.ndarray, float]:
    """A factor for each part of the logits, and the share of stray answers, by maximum likelihood.

    Weak priors keep the factors near 1, and the share near 0, when there are few answers.
    """
    rows = np.random.default_rng(0).permutation(len(answers))[:ROWS_TO_CALIBRATE]
    stacked, answers = np.stack([part[rows] for part in parts]), answers[rows]
    given = stacked[:, np.arange(len(rows)), answers]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        powers, stray = values[:-1], np.exp(values[-1])
        guessed = softmax(np.tensordot(np.exp(powers).astype(np.float32), stacked, 1))
        chances, uniform = guessed[np.arange(len(rows)), answers], 1 / guessed.shape[1]
        likelihoods = (1 - stray) * chances + stray * uniform
        gaps = given - np.einsum("prk,rk->pr", stacked, guessed)
        by_power = 8 * powers - np.exp(powers) * (gaps @ ((1 - stray) * chances / likelihoods))
        by_stray = stray * (20 - ((uniform - chances) / likelihoods).sum())
        value = 4 * powers @ powers + 20 * stray - np.log(likelihoods).sum()
        return value, np.append(by_power, by_stray)

    bounds = [(-3.0, 2.0)] * len(parts) + [(-9.0, -0.7)]
    start = np.append(np.zeros(len(parts)), -3.0)
    best = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-4).x
    return np.exp(best[:-1]).astype(np.float32), float(np.exp(best[-1]))


def linear_head(
    vectors: np.ndarray, inbox: Inbox, probabilities: np.ndarray, centres: np.ndarray
) -> Head:
    """A logistic regression on soft labels.

    It is held near the classes' centres, so that a class with few texts or none is still found by
    its name.
    """
    mean, variance = vectors.mean(0), max(float(vectors.var(0).mean()), 1e-9)
    mapping = inbox.whitener / np.float32(np.sqrt(variance * len(mean)))
    features, start = (vectors - mean) @ mapping, HEAD_SHARPNESS * centres.T
    kernel, bias = regress(features, probabilities, HEAD_PENALTY, HEAD_STEPS, start)
    return Head(mean, variance, mapping @ kernel * variance**0.5, bias)
