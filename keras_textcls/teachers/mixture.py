"""A mixture of classes over an inbox, fitted by rounds of soft assignment.

A text's logits add up five kinds of evidence: the classes' names, the classes' centres, its
neighbours' classes, the classes' shares, and a regression on the known answers. A text never counts
as evidence for itself, so its logits can also be used to check its answer.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit

from keras_textcls.teachers.neighbours import Inbox, unit
from keras_textcls.teachers.regressions import KernelRidge, calibration
from keras_textcls.text.label_kinds import softmax


class Weights(NamedTuple):
    """How much each kind of evidence counts."""

    names: float
    centres: float
    neighbours: float
    shares: float
    anchor: float
    """How hard a name pulls at its class's centre, where all the class's texts pull with 1."""
    plain: float = 0.0
    """How far the names' scores are their `_plain` ones, which the inbox's mean is left in."""

    def towards(self, other: "Weights", share: float) -> "Weights":
        return Weights(*(x + share * (y - x) for x, y in zip(self, other, strict=True)))


CAUTIOUS = Weights(names=1.0, centres=11.0, neighbours=1.5, shares=0.5, anchor=0.7)
"""For skewed classes, where free centres of small classes would drift into the large ones."""
BOLD = Weights(names=0.7, centres=25.0, neighbours=5.0, shares=-1.5, anchor=0.1)
"""For classes of similar sizes. The negative weight gives a starved class its texts back."""
BY_NAME = Weights(names=6.0, centres=11.0, neighbours=1.5, shares=0.0, anchor=3.0, plain=1.0)
"""Little more than the nearest name, for an inbox whose clusters are not the classes."""
EVENNESS = (0.90, 0.96)
"""From `CAUTIOUS` to `BOLD`, by the entropy of the shares over its greatest value."""
LEAD = (0.45, 0.8)
"""To `BY_NAME`, by how far one name leads over the whole inbox; see `_plain`."""
DRIFT = (0.4, 0.6)
"""To `BY_NAME`, by the share of the best names' scores that the fit gives up."""
ANSWERS_FOR_NAMES = 30
"""With so many answers, `BY_NAME` applies only half as much."""
CAUTIOUS_ROUNDS, ROUNDS = 5, 12
MOST_LEAD = 1.0
"""The most that a name gains, in standard deviations, for leading over the whole inbox."""
NAME_ROWS = 3.0
"""How many texts a name is worth, in its class's centre and in its share."""
ANSWER_ROWS = 15.0
"""How many guessed texts an answered one is worth in its class's centre."""
REGRESSION, ANSWERS_FOR_HALF = 18.0, 120
"""The regression's full weight, and the number of answers at which it has half of that."""
MOST_OVERRULED = 0.25
"""If the evidence speaks against more of a teacher's answers, it is the encoder that is wrong."""
UNSURE, ATYPICAL = 0.58, 0.85
"""Shares of the median text's best cosine. Below them, a text is unsure, and may be a stray."""
ANSWERS_FOR_STRAYS = 200
"""From here on, only the answers show which texts are of no class."""


class Mixture:
    """`names` has a unit row for each class, and `nearness` has each text's cosine to each name.

    Both are zero for a class that has no name.
    """

    def __init__(
        self,
        inbox: Inbox,
        names: np.ndarray,
        nearness: np.ndarray,
        known: np.ndarray,
        trusted: np.ndarray,
        seed: int,
    ) -> None:
        self.inbox, self.anchors = inbox, unit(names @ inbox.whitener)
        self.rows = np.flatnonzero(known >= 0)
        self.answers, self.trusted = known[self.rows], np.asarray(trusted, bool)[self.rows]
        self.given = np.zeros((len(self.rows), len(names)), np.float32)
        self.given[np.arange(len(self.rows)), self.answers] = 1
        self.named = np.asarray(names.any(1))
        possible = self.named | self.given.any(0)
        self.barred = np.where(possible | ~possible.any(), 0, -30).astype(np.float32)
        scores = inbox.points @ names.T
        self.scores = scores / max(float(np.sqrt(scores.var(1).mean())), 1e-3)
        self.plain = _plain(nearness, self.named)
        self.ridge = KernelRidge(inbox.whitened, self.rows, seed) if len(self.rows) else None

    def fit(self, foreign: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The texts' probabilities, and the classes' centres among the whitened points.

        A short, cautious fit shows what kind of inbox this is, and so which weights suit it.

        Args:
            foreign: Each text's chance of being about another subject. The last class gets those
                that are not typical of a named class either.
        """
        unanswered = ANSWERS_FOR_NAMES / (ANSWERS_FOR_NAMES + len(self.rows))
        count = max(self.named.sum(), 2)  # Among more names, one leads further by chance.
        by_chance = min(np.sqrt(2 * np.log(count)), 0.7 * (count - 1))
        lopsided = unanswered * _ramp(self.plain.mean(0).max() / by_chance, LEAD)
        guessed, _ = self._settled(CAUTIOUS.towards(BY_NAME, lopsided), self.given, CAUTIOUS_ROUNDS)
        shares = guessed.mean(0)[self.barred == 0]
        evenness = entr(shares).sum() / np.log(max(len(shares), 2))
        weights = CAUTIOUS.towards(BOLD, _ramp(evenness, EVENNESS)).towards(BY_NAME, lopsided)
        guessed, regressed = self._settled(weights, guessed[self.rows], ROUNDS)
        kept = np.take_along_axis(self.plain, guessed.argmax(1)[:, None], 1).mean()
        if drifted := unanswered * _ramp(1 - kept / max(self.plain.max(1).mean(), 1e-3), DRIFT):
            weights = weights.towards(BY_NAME, drifted)
            guessed, regressed = self._settled(weights, guessed[self.rows], ROUNDS)

        logits, cosines, centres = self._evidence(guessed, weights)
        factors = np.full(2, np.sqrt(10 / weights.centres), np.float32)  # Bold fits are too sure.
        if self.ridge:
            parts = [factors[0] * part[self.rows] for part in (logits, regressed)]
            factors *= calibration(parts, self.answers)[0]
        logits = factors[0] * logits + factors[1] * regressed + self.barred
        best = cosines.max(1, keepdims=True)
        typical = best / max(float(np.median(best)), 1e-3)
        on_topic = expit(12 * (typical - UNSURE))
        probabilities = on_topic * softmax(logits) + (1 - on_topic) * softmax(self.barred[None])
        if foreign is not None:
            stray = np.minimum(foreign[:, None], expit(30 * (ATYPICAL - typical)))
            stray *= self.named[logits.argmax(1), None] / (1 + len(self.rows) / ANSWERS_FOR_STRAYS)
            probabilities *= 1 - stray
            probabilities[:, -1:] += stray
        probabilities[self.rows] = self._believed(logits)
        return probabilities, centres

    def _settled(
        self, weights: Weights, believed: np.ndarray, rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities after so many rounds, and the regression's part of their logits."""
        by_name = spread = softmax(self._scores(weights) + self.barred)
        for _ in range(5):  # Label propagation's soft result lets the centres settle first.
            spread = 0.1 * by_name + 0.9 * (self.inbox.graph @ spread)
        regressed = self._regressed(by_name, believed)
        guessed = softmax(2 * np.log(spread) + regressed)
        guessed[self.rows] = self.given
        for _ in range(rounds):
            logits = self._evidence(guessed, weights)[0] + regressed + self.barred
            guessed = softmax(logits)
            guessed[self.rows] = self._believed(logits)
        return guessed, regressed

    def _scores(self, weights: Weights) -> np.ndarray:
        return (1 - weights.plain) * self.scores + weights.plain * self.plain

    def _regressed(self, by_name: np.ndarray, believed: np.ndarray) -> np.ndarray:
        """Logits from the answers. While those are few, only what the names miss is learned."""
        if not self.ridge:
            return np.zeros_like(by_name[:1])
        share = len(self.rows) / (len(self.rows) + ANSWERS_FOR_HALF)
        return REGRESSION * share * self.ridge(believed - (1 - share) * by_name[self.rows])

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
        scores = self._scores(weights)
        origin = balance @ scores
        # The leading name wins close calls. The limit saves the texts that are plainly of another.
        leads = (self.plain.mean(0) - origin).clip(-MOST_LEAD, MOST_LEAD)
        scores += weights.plain * leads - (1 - weights.plain) * origin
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
            weighed = softmax(factor * logits + np.log(likelihoods))
            if np.mean(weighed.argmax(1) != self.answers[doubted]) <= MOST_OVERRULED:
                believed[doubted] = weighed
        return believed


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return float(np.interp(value, ends, (0, 1)))


def _plain(nearness: np.ndarray, named: np.ndarray) -> np.ndarray:
    """How much nearer each name is to each text than the other names, in standard deviations.

    Some names lie a little nearer to all texts, and subtracting the inbox's mean corrects that.
    A large lead means that the inbox is mostly of that class, and then the mean is the evidence.
    """
    count = max(int(named.sum()), 1)
    leads = named * (nearness - nearness.sum(1, keepdims=True) / count)
    return np.asarray(leads / max(np.sqrt(leads.var(0).sum() / count), 1e-4), np.float32)
