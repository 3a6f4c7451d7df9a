"""How right the model is, from the texts that were drawn at random."""

import dataclasses

import numpy as np

from keras_textcls.models.intervals import least_share
from keras_textcls.teachers.learner import Learner

FEWEST_ROWS = 20
FOLDS = 5
CONFIDENCE = 0.95
RECENT = 50


@dataclasses.dataclass(frozen=True)
class Estimate:
    """The accuracy on random texts, each scored by a model that had not learned from it.

    With multi-label data, a text is right only if all its labels are.

    Attributes:
        interval: Holds the true accuracy with 95% confidence.
        rows: How many random texts were answered.
        history: Pairs of a number of answers and the accuracy, on these same texts, of a model that
            learned only so many.
        gain: The accuracy that the last 50 answers added, judged by the guesses that they changed
            in the whole inbox. It is less noisy than `history`.
    """

    accuracy: float
    interval: tuple[float, float]
    rows: int
    history: list[tuple[int, float]] = dataclasses.field(repr=False)
    gain: float = dataclasses.field(repr=False)


def estimate(
    learner: Learner, rows: np.ndarray, targets: np.ndarray, random: np.ndarray
) -> Estimate | None:
    """From the answers, oldest first, of which `random` marks those that were drawn at random."""
    count = int(random.sum())
    if count < FEWEST_ROWS:
        return None
    stops = [len(rows) * quarters // 4 for quarters in range(5)]
    hits = [_hits(learner, rows, targets, random, stop) for stop in stops]
    history = [(stop, hit / count) for stop, hit in zip(stops, hits, strict=True)]
    gain = _gain(learner, rows, targets)
    return Estimate(hits[-1] / count, _interval(hits[-1], count), count, history, gain)


def _hits(
    learner: Learner, rows: np.ndarray, targets: np.ndarray, random: np.ndarray, stop: int
) -> int:
    """How many random texts a model gets right that learns from the first `stop` other answers."""
    folds, hits = np.where(random, np.cumsum(random) % FOLDS, -1), 0
    for fold in range(FOLDS):
        held = folds == fold
        known = np.flatnonzero(~held[:stop])
        guessed = learner(rows[known], targets[known]).probabilities[rows[held]]
        hits += int((learner.kind.marks(guessed) == targets[held]).all(1).sum())
    return hits


def _interval(hits: int, rows: int) -> tuple[float, float]:
    """The exact interval: the least share of right answers, and all but the least of wrong ones."""
    right, wrong = least_share(np.array([hits, rows - hits]) / rows, rows, (1 + CONFIDENCE) / 2)
    return float(right), float(1 - wrong)


def _gain(learner: Learner, rows: np.ndarray, targets: np.ndarray) -> float:
    """How much likelier today's model finds its own guesses than those of the earlier one."""
    now = learner(rows, targets).probabilities
    before = learner(rows[:-RECENT], targets[:-RECENT]).probabilities
    after, earlier = (learner.kind.chances(now, learner.kind.marks(x)) for x in (now, before))
    gains = np.delete(after - earlier, rows)
    return float(gains.mean()) if len(gains) else 0.0
