"""Setting a model's confidence and thresholds from held-out rows."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keras_textcls.models.blending import Parts, fit_blend
from keras_textcls.models.decision import Decision
from keras_textcls.models.thresholds import class_thresholds, most_right_threshold, threshold_for
from keras_textcls.text.corpus import NO_CLASS

THRESHOLD_FOLDS = 10


class Thresholds(NamedTuple):
    """The two weights of a `Decision` that turn probabilities into answers."""

    threshold: float
    class_thresholds: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` found on its rows.

    Attributes:
        temperature: Divides the blended logits.
        linear_share: The linear branch's weight in the blend; the network has the rest.
        threshold: The confidence below which the model abstains.
        precision: The share of right answers among those given. Multi-label: among the labels.
        coverage: The share of texts that get an answer.
        exit_share: The share of texts that the linear branch answers alone.
        off_topic_share: The share of off-topic rows. The precision holds for traffic with no more.
        in_scope_coverage: The share of the other rows that get an answer.
    """

    temperature: float
    linear_share: float
    threshold: float
    precision: float
    coverage: float
    exit_share: float = 0.0
    off_topic_share: float = 0.0
    in_scope_coverage: float = 1.0

    def headline(self) -> str:
        line = (
            f"On these rows the model answers {self.coverage:.1%} of the texts, with a precision "
            f"of {self.precision:.1%}."
        )
        if self.off_topic_share:
            line += (
                f" {self.off_topic_share:.1%} of them are off-topic, and it answers "
                f"{self.in_scope_coverage:.1%} of the others."
            )
        return line


def calibrate(
    decision: Decision,
    logits: np.ndarray,
    margins: np.ndarray | None,
    targets: np.ndarray,
    precision: float | None,
    spare: Parts | None = None,
    groups: np.ndarray | None = None,
) -> Calibration:
    """Set the decision's weights from held-out rows.

    Args:
        targets: An answer to a row of `NO_CLASS` is wrong. With such rows and no `precision`, the
            threshold is the one that gets most rows right, abstentions included.
        spare: More held-out texts for the early exit, which needs no labels.
        groups: The rows' `copy_groups`. Copies add little to the evidence for a promise.
    """
    fit_blend(decision, Parts(logits, margins), targets, spare)
    scales = decision.scales.numpy().astype(np.float64)
    exit_share = 0.0 if margins is None else float(np.mean(decision.exits(margins)))
    probabilities = decision.probabilities(decision(logits, margins)).numpy()
    found = _thresholds(probabilities, targets, precision, groups)
    decision.threshold.assign(found.threshold)
    decision.class_thresholds.assign(found.class_thresholds)
    answers = decision.answers(probabilities)
    in_scope = (targets != NO_CLASS) if targets.ndim == 1 else np.ones(len(targets), bool)
    if decision.multi_label:
        right = targets[answers["selected"].numpy()]
    else:
        right = (probabilities.argmax(1) == targets)[answers["accepted"].numpy()]
    return Calibration(
        temperature=float(1 / scales.sum()),
        linear_share=float(scales[1] / scales.sum()),
        threshold=float(decision.threshold.numpy()),
        precision=float(right.mean()) if len(right) else 0.0,
        coverage=float(np.mean(answers["accepted"])),
        exit_share=exit_share,
        off_topic_share=float(np.mean(~in_scope)),
        in_scope_coverage=float(answers["accepted"].numpy()[in_scope].sum() / in_scope.sum()),
    )


def held_out_answers(
    decision: Decision,
    probabilities: np.ndarray,
    targets: np.ndarray,
    precision: float | None,
    groups: np.ndarray,
) -> dict[str, np.ndarray]:
    """Like `decision.answers`, but each row's come from thresholds that were set without it.

    Thresholds flatter the rows that they were set on, most of all one threshold for each class.
    """
    answers = {name: np.array(x) for name, x in decision.answers(probabilities).items()}
    _, group = np.unique(groups, return_inverse=True)
    fold = np.random.default_rng(0).permutation(group.max() + 1)[group] % THRESHOLD_FOLDS
    for number in np.unique(fold) if fold.any() else ():
        held = fold == number
        with warnings.catch_warnings(action="ignore"):  # `calibrate` has warned, for all the rows
            found = _thresholds(probabilities[~held], targets[~held], precision, groups[~held])
        for name, values in decision.targets.answers(probabilities[held], found).items():
            answers[name][held] = values
    return answers


def _thresholds(
    probabilities: np.ndarray,
    targets: np.ndarray,
    precision: float | None,
    groups: np.ndarray | None,
) -> Thresholds:
    if targets.ndim == 2:
        found = class_thresholds(probabilities, targets, precision, groups)
        return Thresholds(0.0, found.astype(np.float32))
    claims = probabilities.max(1), probabilities.argmax(1) == targets
    if precision is None:  # With no off-topic rows, abstaining gains nothing, and this is 0.
        threshold = most_right_threshold(*claims, targets == NO_CLASS)
    else:
        threshold = threshold_for(precision, *claims, groups)
    return Thresholds(threshold, np.full(probabilities.shape[1], 0.5))


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision <= 1:
        raise ValueError(f"precision is {precision}, but must be a fraction such as 0.95.")
