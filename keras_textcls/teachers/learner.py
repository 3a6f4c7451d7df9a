"""Learning classes from a few answers, the classes' names, a frozen encoder and the texts' words.

The labelling loop and the teacher of `train` both use this learner, so that the model which is
measured during labelling is the one that teaches the student.

A text's logits are a weighted sum of four kinds of evidence:

1. The guess from the names alone, or from an earlier model.
2. The text's likeness to each name.
3. Its likeness to each class's answered texts.
4. A kernel regression on the answers, by the encoder's vectors, words and character n-grams.

The last two leave each answered text out of its own evidence. The weights are then fitted to the
answers, so that evidence which misleads on this inbox stops counting.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit, logit

from keras_textcls.teachers.matching import Matcher
from keras_textcls.teachers.neighbours import unit
from keras_textcls.teachers.word_features import WordFeatures
from keras_textcls.text.label_kinds import kind_of, softmax

GUESS_ALONE = np.array([1.0, 0.0, 0.0, 0.0])
USUAL_WEIGHTS, SPREADS = np.array([0.3, 0.5, 4.0, 4.0]), np.array([0.3, 0.4, 3.0, 3.0])
"""The mean and the standard deviation of each kind of evidence's weight, over inboxes."""
MULTI_LABEL_WEIGHTS = np.array([1.0, 0.5, 2.0, 4.0])
ANSWERS_AGAINST_NAMES, ANSWERS_AGAINST_MODEL = 15, 300
"""With so many answers, the expected weights are halfway from `GUESS_ALONE` to the usual ones."""
NAME_ROWS = 2.0
"""How many answers a name is worth in its class's centre."""
SHARPNESS, RIDGE = 1.5, 0.4
MOST_IN_KERNEL = 2000
"""Of more answers than these, the regression takes the last. The centres take all."""
NEIGHBOURS = 1.5
"""The weight of the classes of a text's neighbours in the inbox."""
BALANCE = 0.25
"""Probabilities are divided by the class's share to this power, which finds more rare texts."""


class Features(NamedTuple):
    """What is known of some texts before any answer. `guess` is NaN where it says nothing."""

    points: np.ndarray
    words: sparse.csr_matrix
    names: np.ndarray
    guess: np.ndarray


class Learned(NamedTuple):
    """The probabilities of the learner's own texts, and a function from others' `Features`."""

    probabilities: np.ndarray
    predict: Callable[[Features], np.ndarray]


class Learner:
    """Does the work that needs no answers once. Each call then learns from some answers.

    Args:
        texts: The whole inbox or a sample of it, with the answered texts.
        matcher: For the vectors of those texts.
        guesses: An earlier model's probabilities, which take the place of the names' guess. They
            are NaN for a class that it lacks, and for a text that it has learned.
    """

    def __init__(
        self,
        texts: Sequence[str],
        matcher: Matcher,
        multi_label: bool = False,
        guesses: np.ndarray | None = None,
    ) -> None:
        self.matcher, self.multi_label, self.kind = matcher, multi_label, kind_of(multi_label)
        self._patience = ANSWERS_AGAINST_NAMES if guesses is None else ANSWERS_AGAINST_MODEL
        self._by_names = matcher(np.full(len(texts), -1), np.zeros(len(texts), bool))
        self._words = WordFeatures(texts)
        scores = matcher.inbox.points @ matcher.names.T
        self._name_scale = max(float(np.sqrt(scores.var(1).mean())), 1e-3)
        by_names = self._by_names.probabilities
        self.own = self._features(self._words.of_own_texts, matcher.vectors, by_names, guesses)
        self._columns: dict[int, np.ndarray] = {}

    def features(
        self, texts: Sequence[str], vectors: np.ndarray, guesses: np.ndarray | None = None
    ) -> Features:
        """The features of other texts, for `Learned.predict`."""
        by_names = softmax(self._by_names.head.logits(vectors))
        return self._features(self._words(texts), vectors, by_names, guesses)

    def __call__(self, rows: np.ndarray, targets: np.ndarray) -> Learned:
        """Learn that the texts at `rows` have the classes that `targets` marks with ones."""
        own, targets = self.own, np.asarray(targets, np.float32)
        rates = (targets.sum(0) + 0.5) / (len(rows) + 1 + targets.shape[1] / 2)
        baseline = rates if self.multi_label else np.full_like(rates, 1 / len(rates))
        anchors = NAME_ROWS * unit(self.matcher.names @ self.matcher.inbox.whitener)
        sums = anchors + targets.T @ own.points[rows]
        support = rows[-MOST_IN_KERNEL:]
        wanted = targets[-MOST_IN_KERNEL:] - self.multi_label * rates
        kernel = self._own_kernel(support)
        inverse = np.linalg.inv(kernel[support] + RIDGE * np.eye(len(support)))
        duals = (inverse @ wanted).astype(np.float32)

        def evidence(features: Features, kernel: np.ndarray) -> np.ndarray:
            guess = np.where(np.isnan(features.guess), baseline, features.guess)
            floor = 0.1 / len(rates)
            odds = logit(guess.clip(1e-3, 0.999)) if self.multi_label else np.log(guess + floor)
            parts = [odds, features.names, features.points @ unit(sums).T, kernel @ duals]
            return np.array(parts, np.float32)

        parts = evidence(own, kernel)
        products = own.points[rows] @ sums.T
        lengths = (sums**2).sum(1) - targets * (2 * products - 1)
        parts[2, rows] = (products - targets) / np.sqrt(np.maximum(lengths, 0.1))
        parts[3, support] = wanted - duals / np.diag(inverse)[:, None]
        weights = self._weights(parts[:, rows], targets)

        logits = np.tensordot(weights, parts, 1)
        offsets: np.ndarray | float = 0.0
        if len(rows) and not self.multi_label:
            guessed = softmax(logits)
            trust = len(rows) / (len(rows) + self._patience)
            offsets = -trust * BALANCE * np.log(guessed.mean(0) + 1 / len(guessed))
            guessed[rows] = targets
            logits += offsets + trust * NEIGHBOURS * (self.matcher.inbox.graph @ guessed)
        probabilities = self.kind.probabilities(logits)
        probabilities[rows] = targets

        def predict(features: Features) -> np.ndarray:
            parts = evidence(features, self._kernel(features, support))
            return self.kind.probabilities(np.tensordot(weights, parts, 1) + offsets)

        return Learned(probabilities, predict)

    def _features(
        self,
        words: sparse.csr_matrix,
        vectors: np.ndarray,
        by_names: np.ndarray,
        guesses: np.ndarray | None,
    ) -> Features:
        inbox, names = self.matcher.inbox, self.matcher.names
        points = unit(unit(vectors) - inbox.mean)
        named = np.asarray(names.any(1))
        named[-1] |= self.matcher.foreign is not None  # "None of these" is known by other subjects.
        # Matching finds the nearest class, but not how many apply.
        guess = np.where(named & (not self.multi_label), by_names, np.nan)
        if guesses is not None:
            guess = np.where(np.isnan(guesses).all(1, keepdims=True), guess, guesses)
        scores = points @ names.T / self._name_scale
        return Features(unit(points @ inbox.whitener), words, scores, guess)

    def _kernel(self, features: Features, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """How alike the texts are to the learner's own texts at `rows`."""
        kernel = np.exp(SHARPNESS * (features.points @ self.own.points[rows].T - 1))
        return np.asarray(kernel + (features.words @ self.own.words[rows].T).toarray())

    def _own_kernel(self, rows: np.ndarray) -> np.ndarray:
        """Each column is computed once, since most answers are the same from call to call."""
        if new := [row for row in rows if row not in self._columns]:
            self._columns.update(zip(new, self._kernel(self.own, new).T.copy(), strict=True))
        columns = np.array([self._columns[row] for row in rows], np.float32)
        return columns.reshape(len(rows), len(self.own.points)).T

    def _weights(self, parts: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The likeliest weights of the kinds of evidence, given the answers."""
        trust = len(targets) / (len(targets) + self._patience)
        usual = MULTI_LABEL_WEIGHTS if self.multi_label else USUAL_WEIGHTS
        expected = (1 - trust) * GUESS_ALONE + trust * usual
        if self.multi_label:  # There is no guess from the names, so their scores count at once.
            expected[1] = usual[1]

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            logits = np.tensordot(expected + SPREADS * steps, parts, 1)
            if self.multi_label:
                guessed, fit = expit(logits), log_expit(logits * (2 * targets - 1)).sum()
            else:
                guessed = softmax(logits)
                fit = (targets * np.log(guessed)).sum(dtype=float)
            slope = SPREADS * np.tensordot(parts, guessed - targets, 2)
            return steps @ steps / 2 - fit, steps + slope

        bounds = [(least, None) for least in -expected / SPREADS]  # No weight is negative.
        best = optimize.minimize(loss, np.zeros(len(parts)), jac=True, bounds=bounds, tol=1e-4)
        return np.asarray(expected + SPREADS * best.x, np.float32)
