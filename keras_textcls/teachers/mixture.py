"""A mixture of classes over an inbox, fitted by rounds of soft assignment.

A text's logits add up five kinds of evidence: the classes' names, the classes' centres, its
neighbours' classes, the classes' shares, and a regression on the known answers. A text never counts
as evidence for itself, so its logits can also be used to check its answer.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from keras_textcls.teachers.neighbours import Inbox, unit
from keras_textcls.teachers.regressions import KernelRidge, calibration, softmax


class Weights(NamedTuple):
    """How much each kind of evidence counts."""

    names: float
    centres: float
    neighbours: float
    shares: float
    anchor: float
    """How hard a name pulls at its class's centre, where all the class's texts pull with 1."""


CAUTIOUS = Weights(names=1.0, centres=11.0, neighbours=1.5, shares=0.5, anchor=0.7)
"""For skewed classes, where free centres of small classes would drift into the large ones."""
BOLD = Weights(names=0.7, centres=25.0, neighbours=5.0, shares=-1.5, anchor=0.1)
"""For classes of similar sizes. The negative weight gives a starved class its texts back."""
SKEWED, EVEN = 0.90, 0.96
"""The entropy of the shares, over its greatest value, at which each of those applies in full."""
CAUTIOUS_ROUNDS, ROUNDS = 5, 12
NAME_ROWS = 3.0
"""How many texts a name is worth, in its class's centre and in its share."""
ANSWER_ROWS = 15.0
"""How many guessed texts an answered one is worth in its class's centre."""
REGRESSION, ANSWERS_FOR_HALF = 18.0, 120
"""The regression's full weight, and the number of answers at which it has half of that."""
OFF_TOPIC = 0.58
"""A text is likely off topic when its best cosine is below this share of the median text's."""


class Mixture:
    """`names` has a unit row for each class, or zeros for a class that has no name."""

    def __init__(
        self, inbox: Inbox, names: np.ndarray, known: np.ndarray, trusted: np.ndarray, seed: int
    ) -> None:
        self.inbox, self.anchors = inbox, unit(names @ inbox.whitener)
        self.rows = np.flatnonzero(known >= 0)
        self.answers, self.trusted = known[self.rows], trusted[self.rows]
        self.given = np.zeros((len(self.rows), len(names)), np.float32)
        self.given[np.arange(len(self.rows)), self.answers] = 1
        self.named = names.any(1)
        possible = self.named | self.given.any(0)
        self.barred = np.where(possible | ~possible.any(), 0, -30).astype(np.float32)
        scores = inbox.points @ names.T
        self.scores = scores / max(float(np.sqrt(scores.var(1).mean())), 1e-3)
        self.ridge = KernelRidge(inbox.whitened, self.rows, seed) if len(self.rows) else None

    def fit(self) -> tuple[np.ndarray, np.ndarray]:
        """The texts' probabilities, and the classes' centres among the whitened points.

        A short, cautious fit shows how even the classes are, and so how bold the real fit may be.
        """
        by_name = softmax(self.scores + self.barred)
        regressed = self._regressed(by_name, self.given)
        start = softmax(2 * np.log(self._spread(by_name)) + regressed)
        start[self.rows] = self.given
        guessed = self._rounds(start, regressed, CAUTIOUS, CAUTIOUS_ROUNDS)
        weights = _weights_for(guessed.mean(0)[self.barred == 0])
        regressed = self._regressed(by_name, guessed[self.rows])
        guessed = self._rounds(start, regressed, weights, ROUNDS)

        logits, cosines, centres = self._evidence(guessed, weights)
        factors = np.full(2, np.sqrt(10 / weights.centres), np.float32)  # Bold fits are too sure.
        if self.ridge:
            parts = [factors[0] * part[self.rows] for part in (logits, regressed)]
            factors *= calibration(parts, self.answers)[0]
        logits = factors[0] * logits + factors[1] * regressed + self.barred
        on_topic = _on_topic(cosines)
        probabilities = on_topic * softmax(logits) + (1 - on_topic) * softmax(self.barred[None])
        probabilities[self.rows] = self._believed(logits)
        return probabilities, centres

    def _spread(self, guessed: np.ndarray) -> np.ndarray:
        """Label propagation. Its soft result lets the centres settle before the texts do."""
        spread = guessed
        for _ in range(5):
            spread = 0.1 * guessed + 0.9 * (self.inbox.graph @ spread)
        return spread

    def _regressed(self, by_name: np.ndarray, believed: np.ndarray) -> np.ndarray:
        """Logits from the answers. While those are few, only what the names miss is learned."""
        if not self.ridge:
            return np.zeros_like(by_name[:1])
        share = len(self.rows) / (len(self.rows) + ANSWERS_FOR_HALF)
        return REGRESSION * share * self.ridge(believed - (1 - share) * by_name[self.rows])

    def _rounds(
        self, guessed: np.ndarray, regressed: np.ndarray, weights: Weights, count: int
    ) -> np.ndarray:
        for _ in range(count):
            logits = self._evidence(guessed, weights)[0] + regressed + self.barred
            guessed = softmax(logits)
            guessed[self.rows] = self._believed(logits)
        return guessed

    def _evidence(
        self, guessed: np.ndarray, weights: Weights
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The logits without the regression, the texts' cosines to the centres, and the centres."""
        sizes = guessed.sum(0)
        balance = guessed @ (1 / (sizes + 1))  # The origin is where it would be with equal classes.
        balance /= balance.sum() + 1
        points = unit(self.inbox.whitened - balance @ self.inbox.whitened)
        pulls = guessed.copy()
        pulls[self.rows] *= ANSWER_ROWS
        sums = pulls.T @ points
        sums += (NAME_ROWS + weights.anchor * np.linalg.norm(sums, axis=1))[:, None] * self.anchors
        products = points @ sums.T  # The next lines take each text out of the centres again.
        squares = (sums**2).sum(1) - pulls * (2 * products - pulls)
        cosines = (products - pulls) / np.sqrt(np.maximum(squares, 0.1))
        scores = self.scores - balance @ self.scores
        logits = weights.names * scores + weights.centres * cosines
        logits += weights.neighbours * (self.inbox.graph @ guessed)
        logits += weights.shares * np.log(sizes - guessed + NAME_ROWS)
        return logits, cosines, unit(sums)

    def _believed(self, logits: np.ndarray) -> np.ndarray:
        """The answered texts' probabilities. A teacher is doubted as far as it is seen to stray."""
        believed, doubted = self.given.copy(), ~self.trusted
        if doubted.any():
            logits = logits[self.rows[doubted]]
            factor, stray = calibration([logits], self.answers[doubted])
            likelihoods = (1 - stray) * believed[doubted] + stray / believed.shape[1]
            believed[doubted] = softmax(factor * logits + np.log(likelihoods))
        return believed


def _weights_for(shares: np.ndarray) -> Weights:
    evenness = -shares @ np.log(shares) / np.log(max(len(shares), 2))
    pairs = zip(CAUTIOUS, BOLD, strict=True)
    return Weights(*(float(np.interp(evenness, (SKEWED, EVEN), pair)) for pair in pairs))


def _on_topic(cosines: np.ndarray) -> np.ndarray:
    """A column with each text's chance of belonging to any class."""
    best = cosines.max(1, keepdims=True)
    return np.asarray(expit(12 * (best / max(float(np.median(best)), 1e-3) - OFF_TOPIC)))
