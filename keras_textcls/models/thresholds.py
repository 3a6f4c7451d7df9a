"""Thresholds whose precision holds on new rows, and not only on the rows that they were set on."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from keras_textcls.models.intervals import independent_rows, wilson

CONFIDENCE = 0.95
"""Of the one-sided bound that a threshold's precision must clear."""
BEST_OF_MANY = 0.995
"""Where no threshold shows what was asked, the best of many is taken, which flatters it. A bound
with this confidence then holds about as often as `CONFIDENCE` says."""
MIN_POSITIVES = 20
"""A class with fewer held-out rows shares one threshold with the others like it."""
SUREST_SHARE = 0.3
"""A model is nearly always right on this share of the rows, so mistakes there are the labels'."""

_MORE_ROWS = "More labelled rows or a teacher would raise it."
_WRONG_LABELS = (
    "Even its surest answers often differ from the labels, so many labels are probably wrong. Find "
    "them with review, or calibrate on rows that you have checked."
)


class Cuts(NamedTuple):
    """Every way to cut some claims by their confidence, from the strictest to the most lenient.

    Attributes:
        given: How many claims each cut keeps. `right` of them are true.
        independent: How many independent claims those are worth.
    """

    thresholds: np.ndarray
    given: np.ndarray
    right: np.ndarray
    independent: np.ndarray

    @classmethod
    def of(cls, confidence: np.ndarray, right: np.ndarray, groups: np.ndarray) -> "Cuts":
        order = np.argsort(-confidence, kind="stable")
        ranked = confidence[order].astype(np.float64)
        ends = np.flatnonzero(np.diff(ranked, append=-1))
        # Halfway to the next confidence down, so that rounding cannot move a row across it.
        thresholds = (ranked[ends] + np.append(ranked, ranked[-1])[ends + 1]) / 2
        counts = np.cumsum(right[order], dtype=np.int64)[ends]
        return cls(thresholds, ends + 1, counts, independent_rows(groups[order])[ends])

    def bounds(self, confidence: float = CONFIDENCE) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each cut's precision may be."""
        return wilson(self.right / self.given, self.independent, confidence)

    def best_f1(self, precision: float | None) -> tuple[float, bool]:
        """The threshold of the best F1 among those that keep the promise, and whether any does."""
        bounds = self.bounds()[0]
        f1 = 2 * self.right / (self.given + self.right[-1])
        kept = bounds >= min(precision or 0, bounds.max())
        return float(self.thresholds[np.argmax(f1 * kept)]), bounds.max() >= (precision or 0)

    def suggests_wrong_labels(self, precision: float) -> bool:
        """Whether the surest answers miss the precision, and are hardly better than the next."""
        if self.thresholds[0] >= 1:  # The first answers are those that a recall forces.
            return False
        surest, most = self.given.searchsorted(np.array([1, 2]) * SUREST_SHARE * self.given[-1])
        wrong = (self.given - self.right) / self.given
        return bool(self.bounds()[1][surest] < precision and wrong[surest] > 0.6 * wrong[most])


def threshold_for(
    precision: float, confidence: np.ndarray, right: np.ndarray, groups: np.ndarray | None = None
) -> float:
    """The lowest threshold whose bound reaches the precision; failing that, the best bound's.

    Args:
        groups: A number for each row, which its copies share. By default there are no copies.
    """
    if not right.any():
        _warn(precision, "every held-out answer is wrong, so the model always abstains")
        return np.inf
    cuts = Cuts.of(confidence, right, np.arange(len(right)) if groups is None else groups)
    bounds = cuts.bounds()[0]
    place = np.flatnonzero(bounds >= min(precision, bounds.max()))[-1]
    share, noisy = cuts.given[place] / len(right), cuts.suggests_wrong_labels(precision)
    if bounds[place] < precision:
        shown = math.floor(1000 * cuts.bounds(BEST_OF_MANY)[0][place]) / 1000
        _warn(
            precision,
            f"the most that {len(right):,} held-out answers can promise is {shown:.1%}, "
            f"for {share:.0%} of them, and the threshold is set for that",
            _WRONG_LABELS if noisy else _MORE_ROWS,
        )
    elif noisy:
        warnings.warn(
            f"At precision={precision:g} the model answers only {share:.0%} of the held-out rows. "
            + _WRONG_LABELS,
            stacklevel=3,
        )
    return 0.0 if place == len(bounds) - 1 else float(cuts.thresholds[place])


def most_right_threshold(confidence: np.ndarray, right: np.ndarray, off_topic: np.ndarray) -> float:
    """The threshold that gets most rows right, where abstaining is right for the off-topic ones."""
    cuts = Cuts.of(confidence, right.astype(int) - off_topic, np.arange(len(right)))
    place = np.flatnonzero(cuts.right == cuts.right.max())[-1]
    return 0.0 if place == len(cuts.right) - 1 else float(cuts.thresholds[place])


def class_thresholds(
    probabilities: np.ndarray,
    targets: np.ndarray,
    precision: float | None = None,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """For each class, the threshold of the best F1, among those whose bound reaches the precision.

    The classes that have too few rows for that share one threshold.
    """
    rows, classes = targets.shape
    groups = np.arange(rows) if groups is None else groups
    cells = groups[:, None].astype(np.int64) * classes + np.arange(classes)
    thresholds, alone = np.full(classes, 0.5), np.zeros(classes, bool)
    for index in np.flatnonzero(targets.sum(0) >= MIN_POSITIVES):
        cuts = Cuts.of(probabilities[:, index], targets[:, index], groups)
        thresholds[index], alone[index] = cuts.best_f1(precision)
    if targets.any() and not alone.all():
        pooled = Cuts.of(probabilities.ravel(), targets.ravel(), cells.ravel())
        thresholds[~alone] = pooled.best_f1(precision)[0]
    if precision is None:
        return thresholds
    # All the selected labels together may need a higher threshold to keep the promise.
    if not (selected := probabilities >= thresholds).any():
        _warn(precision, "the model selects no label on the held-out rows")
        return thresholds
    claims = probabilities[selected], targets[selected] > 0, cells[selected]
    return np.maximum(thresholds, threshold_for(precision, *claims))


def _warn(precision: float, what: str, advice: str = _MORE_ROWS) -> None:
    warnings.warn(
        f"No threshold reaches precision={precision:g} with confidence: {what}. {advice}",
        stacklevel=4,
    )
