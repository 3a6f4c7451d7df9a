"""Skewed classes: the weights that training gives them, and how the decision makes up for those.

Training weighs rare classes up, or it would hardly learn them. That inflates their probabilities,
so offsets on the logits bring those back to the classes' natural shares. The answer then favours
rare classes again, by as much as serves accuracy and macro-F1 together.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_textcls.text.corpus import Corpus

if TYPE_CHECKING:  # Scoring an export must not load Keras.
    from keras_textcls.models.decision import Decision

SKEW = 3
"""Classes are skewed if one has at least this many times the rows of another."""
BREAK_EVEN = 0.15
"""An answer raises its class's F1 if its probability is over half of that F1. This is the half for
a class that is rare and hard."""
ABSORBED = 0.5
"""Until calibration finds out, the share of a class's log weight that its logit is taken to hold.
A model that fits its training rows closely takes less notice of their weights."""


def is_skewed(support: np.ndarray, rows: int, multi_label: bool) -> bool:
    """Whether some class is so rare that a high accuracy could hide missing it."""
    support = support[support > 0]
    others = rows - support if multi_label else support.max(initial=0)
    return bool(np.any(others >= SKEW * support))


def balanced(corpus: Corpus, class_names: Sequence[Any], power: float | None) -> Corpus:
    """The same rows, each weighted also by its class's total weight to minus this power."""
    totals = corpus.sums_by_class(class_names, corpus.weights)
    if not power or not totals.any():
        return corpus
    factors = np.where(totals > 0, totals, totals.max()) ** -power
    factors *= totals.sum() / (totals @ factors)
    return corpus.weighted(factors, class_names)


def make_up_for_weights(
    decision: "Decision", corpus: Corpus, class_names: Sequence[Any], power: float
) -> None:
    """Set the offsets and the favour for a model that trains on these rows, once `balanced`.

    The user's own weights say what a mistake costs, so they go into the favour as they are.
    """
    # A student's labelled rows outweigh its teacher's, which says nothing about their classes.
    alike = corpus.without(corpus.labelled()) or corpus
    costs = _mean_weights(alike, alike.weights, class_names)
    weights = _mean_weights(alike, balanced(corpus, class_names, power).weights, class_names)
    decision.class_offsets.assign(-ABSORBED * np.log(weights)[decision.merged or slice(None)])
    if not decision.multi_label:
        favour = costs * _for_macro_f1(corpus.sums_by_class(class_names, corpus.weights), 2 * power)
        decision.favour.assign(favour / favour.min())


def _for_macro_f1(totals: np.ndarray, worth: float) -> np.ndarray:
    """The favour that maximises accuracy plus `worth` times macro-F1. It levels off near 6."""
    if not is_skewed(totals, 0, multi_label=False):
        return np.ones(len(totals))
    stake = worth * totals.mean() / np.where(totals > 0, totals, totals.max())
    return (1 + stake * (1 - BREAK_EVEN)) / (1 + stake * BREAK_EVEN)


def _mean_weights(corpus: Corpus, weights: np.ndarray, class_names: Sequence[Any]) -> np.ndarray:
    """Of each class's rows, relative to all the rows. A class with no rows gets 1."""
    sums, rows = corpus.sums_by_class(class_names, weights), corpus.rows_by_class(class_names)
    if not rows.any():
        return np.ones(len(rows))
    return np.where(rows > 0, sums / np.maximum(rows, 1) * rows.sum() / sums.sum(), 1.0)
