"""Thresholds for a promised recall or precision of one class, with exact binomial bounds."""

import math

import numpy as np

from keras_textcls.models.decision import NEVER
from keras_textcls.models.intervals import independent_rows, least_share
from keras_textcls.models.thresholds import CONFIDENCE, Cuts

MARGIN = 1e-4
"""A threshold lies this share below the last score that must pass, so rounding cannot drop it."""
LOWEST = 1e-30
ROUNDS = 50


def shown_by(right: np.ndarray, groups: np.ndarray, confidence: float = CONFIDENCE) -> float:
    """The least that the share of right claims may be. Copies in one group count once."""
    if not len(right):
        return 0.0
    return float(least_share(right.mean(), independent_rows(groups)[-1], confidence))


def examples_needed(share: float) -> int:
    """How many rows show this share if none of them is a miss.

    >>> [examples_needed(share) for share in (0.9, 0.95, 0.99)]
    [29, 59, 299]
    """
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(share))


def recall_thresholds(
    probabilities: np.ndarray,
    members: np.ndarray,
    recalls: dict[int, float],
    groups: np.ndarray,
    compete: bool,
) -> np.ndarray:
    """For each class, the probability from which it must be the answer; `NEVER` for the others.

    Args:
        members: For each row and class, whether the row has that class.
        recalls: By the index of the class.
        compete: Whether a text has one label. It then goes to the class that is furthest above its
            threshold, so the thresholds are lowered in turns until each class has its recall.
    """
    found = np.full(probabilities.shape[1], NEVER)
    for _ in range(ROUNDS):
        before = found.copy()
        for index, recall in recalls.items():
            own = probabilities[members[:, index]].astype(np.float64)
            rivals = np.delete(own / found, index, 1).max(1, initial=1) if compete else 1
            scores = own[:, index] / rivals
            found[index] = _for_recall(recall, scores, groups[members[:, index]])
        if np.array_equal(found, before):
            break
    return found


def _for_recall(recall: float, scores: np.ndarray, groups: np.ndarray) -> float:
    """The highest threshold that shows the recall; failing that, one that misses no row."""
    if not len(scores):
        return 1.0
    found = np.arange(1, len(scores) + 1) / len(scores)
    too_few = least_share(found, independent_rows(groups)[-1], CONFIDENCE) < recall
    last = np.sort(scores)[::-1][min(too_few.sum(), len(scores) - 1)]
    return max(float(last) * (1 - MARGIN), LOWEST)


def precision_threshold(
    precision: float, confidence: np.ndarray, right: np.ndarray, groups: np.ndarray
) -> float:
    """For the answers of one class, the lowest threshold that shows the precision, or the most."""
    if not right.any():
        return 1.0
    cuts = Cuts.of(confidence, right, groups)
    bounds = least_share(cuts.right / cuts.given, cuts.independent, CONFIDENCE)
    place = np.flatnonzero(bounds >= min(precision, bounds.max()))[-1]
    return min(float(cuts.thresholds[place]), 1.0)
