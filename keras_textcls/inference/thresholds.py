"""Thresholds whose precision holds on new rows, and not only on the rows that they were set on."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy

CONFIDENCE = 0.9
"""Of the one-sided bound that a threshold's precision must clear."""
MIN_POSITIVES = 20
"""A class with fewer held-out rows shares one threshold with the others like it."""


class _Cuts(NamedTuple):
    """Every way to cut some claims by their confidence, from the strictest to the most lenient."""

    thresholds: np.ndarray
    given: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, confidence: np.ndarray, right: np.ndarray) -> "_Cuts":
        order = np.argsort(-confidence, kind="stable")
        ranked = confidence[order].astype(np.float64)
        ends = np.flatnonzero(np.diff(ranked, append=-1))
        # Halfway to the next confidence down, so that rounding cannot move a row across it.
        thresholds = (ranked[ends] + np.append(ranked, ranked[-1])[ends + 1]) / 2
        return cls(thresholds, ends + 1, np.cumsum(right[order], dtype=np.int64)[ends])

    def best_f1(self, precision: float | None) -> tuple[float, bool]:
        """The threshold of the best F1 among those that keep the promise, and whether any does."""
        bounds = lower_bound(self.right, self.given)
        f1 = 2 * self.right / (self.given + self.right[-1])
        kept = bounds >= min(precision or 0, bounds.max())
        return float(self.thresholds[np.argmax(f1 * kept)]), bounds.max() >= (precision or 0)


def lower_bound(right: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Wilson's, on the share of right answers."""
    z = scipy.special.ndtri(CONFIDENCE)
    spread = z * np.sqrt(right * (given - right) / given + z**2 / 4)
    return np.asarray((right + z**2 / 2 - spread) / (given + z**2))


def threshold_for(precision: float, confidence: np.ndarray, right: np.ndarray) -> float:
    """The lowest threshold whose bound reaches the precision; failing that, the best bound's."""
    if not right.any():
        _warn(precision, "every held-out answer is wrong, so the model always abstains")
        return np.inf
    cuts = _Cuts.of(confidence, right)
    bounds = lower_bound(cuts.right, cuts.given)
    place = np.flatnonzero(bounds >= min(precision, bounds.max()))[-1]
    if bounds[place] < precision:
        share = cuts.given[place] / len(right)
        _warn(
            precision,
            f"the most that {len(right):,} held-out answers can promise is {bounds[place]:.1%}, "
            f"for {share:.0%} of them, and the threshold is set for that",
        )
    return 0.0 if place == len(bounds) - 1 else float(cuts.thresholds[place])


def class_thresholds(
    probabilities: np.ndarray, targets: np.ndarray, precision: float | None = None
) -> np.ndarray:
    """For each class, the threshold of the best F1, among those whose bound reaches the precision.

    The classes that have too few rows for that share one threshold.
    """
    thresholds, alone = np.full(targets.shape[1], 0.5), np.zeros(targets.shape[1], bool)
    for index in np.flatnonzero(targets.sum(0) >= MIN_POSITIVES):
        cuts = _Cuts.of(probabilities[:, index], targets[:, index])
        thresholds[index], alone[index] = cuts.best_f1(precision)
    if targets.any() and not alone.all():
        pooled = _Cuts.of(probabilities.ravel(), targets.ravel())
        thresholds[~alone] = pooled.best_f1(precision)[0]
    return (
        thresholds if precision is None else _raised(thresholds, probabilities, targets, precision)
    )


def _raised(
    thresholds: np.ndarray, probabilities: np.ndarray, targets: np.ndarray, precision: float
) -> np.ndarray:
    """With a floor under them, if all the selected labels together need one to keep the promise."""
    selected = probabilities >= thresholds
    if not selected.any():
        _warn(precision, "the model selects no label on the held-out rows")
        return thresholds
    floor = threshold_for(precision, probabilities[selected], targets[selected] > 0)
    return np.maximum(thresholds, floor)


def _warn(precision: float, what: str) -> None:
    warnings.warn(
        f"No threshold reaches precision={precision:g} with confidence: {what}. More labelled "
        "rows or a teacher would raise it.",
        stacklevel=4,
    )
