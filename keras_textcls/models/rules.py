"""The thresholds that turn probabilities into answers, and how rows set them for some promises."""

import dataclasses
import warnings
from typing import Self

import numpy as np

from keras_textcls.models.class_promises import precision_threshold, recall_thresholds
from keras_textcls.models.decision import Decision
from keras_textcls.models.promise import Asked
from keras_textcls.models.thresholds import class_thresholds, most_right_threshold, threshold_for
from keras_textcls.text.label_kinds import NO_CLASS, kind_of

FOLDS = 10
ALWAYS = 2.0
"""Stands for the confidence of an answer that a promised recall forces. It passes any threshold."""


@dataclasses.dataclass(frozen=True)
class Judged:
    """Rows that the model never trained on.

    Attributes:
        targets: As `Corpus.targets` gives them. An answer to a row of `NO_CLASS` is wrong.
        groups: The rows' `copy_groups`. Copies add little to the evidence for a promise.
    """

    probabilities: np.ndarray
    targets: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.probabilities[rows], self.targets[rows], self.groups[rows])

    @property
    def members(self) -> np.ndarray:
        """For each row and class, whether the row has that class."""
        return kind_of(self.targets.ndim == 2).members(self.targets, self.probabilities.shape[1])


@dataclasses.dataclass
class Rules:
    """A copy of the weights that `Decision.answers` reads."""

    threshold: float
    class_thresholds: np.ndarray
    favour: np.ndarray
    flag_from: np.ndarray
    floors: np.ndarray

    def assign_to(self, decision: Decision) -> None:
        for name, value in vars(self).items():
            getattr(decision, name).assign(value)


def rules_for(asked: Asked, decision: Decision, rows: Judged) -> Rules:
    """The recalls come first, then the common threshold, and then each class's precision.

    With no `precision`, the common threshold is the one that gets most rows right, abstentions
    included. That is 0 unless some rows are off-topic.
    """
    probabilities, members, groups = rows.probabilities, rows.members, rows.groups
    kind, count, least = decision.targets, decision.num_classes, asked.least_threshold
    flag_from = recall_thresholds(probabilities, members, asked.recalls, groups, kind.exclusive)
    halves, zeros = np.full(count, 0.5, np.float32), np.zeros(count, np.float32)
    rules = Rules(0.0, halves, decision.favour.numpy(), flag_from.astype(np.float32), zeros)
    confidence = np.where(probabilities >= rules.flag_from, ALWAYS, probabilities)
    if kind.exclusive:
        chosen = kind.given(kind.answers(probabilities, rules), count)
        claims = confidence[chosen], members[chosen]
        if asked.precision is None:
            rules.threshold = most_right_threshold(*claims, rows.targets == NO_CLASS)
        else:
            rules.threshold = threshold_for(asked.precision, *claims, groups)
    elif least and asked.precision is None:  # The user set one threshold for all the classes.
        rules.class_thresholds[:] = least
    else:
        found = class_thresholds(confidence, rows.targets, asked.precision, groups)
        rules.class_thresholds[:] = np.maximum(found, least)
    rules.threshold = max(rules.threshold, least)
    given = kind.given(kind.answers(probabilities, rules), count)
    for index, precision in asked.precisions.items():
        own = given[:, index]
        claims = confidence[own, index], members[own, index]
        rules.floors[index] = precision_threshold(precision, *claims, groups[own])
    return rules


def held_out_answers(asked: Asked, decision: Decision, rows: Judged) -> dict[str, np.ndarray]:
    """Like `decision.answers`, but each row's come from thresholds that were set without it.

    Thresholds flatter the rows that they were set on, most of all one threshold for each class.
    """
    answers = {name: np.array(x) for name, x in decision.answers(rows.probabilities).items()}
    _, group = np.unique(rows.groups, return_inverse=True)
    fold = np.random.default_rng(0).permutation(group.max() + 1)[group] % FOLDS
    for number in np.unique(fold) if fold.any() else ():
        held = fold == number
        with warnings.catch_warnings(action="ignore"):  # `calibrate` has warned, for all the rows.
            rules = rules_for(asked, decision, rows.take(~held))
        for name, values in decision.targets.answers(rows.probabilities[held], rules).items():
            answers[name][held] = values
    return answers
