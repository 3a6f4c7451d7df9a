"""Setting a model's confidence and thresholds from held-out rows, and recording what they show."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from keras_textcls.data.messages import quoted
from keras_textcls.models.blending import Parts, fit_blend
from keras_textcls.models.class_promises import examples_needed, shown_by
from keras_textcls.models.decision import NEVER, Decision
from keras_textcls.models.facts import ClassPromise, Promise
from keras_textcls.models.intervals import independent_rows, wilson
from keras_textcls.models.promise import Asked, describe_class_promise
from keras_textcls.models.rules import Judged, rules_for
from keras_textcls.models.thresholds import BEST_OF_MANY, CONFIDENCE
from keras_textcls.text.label_kinds import NO_CLASS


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
        promise: The precision that the rows showed, if one was asked for.
        class_promises: The same for each recall and precision of a class.
        left_out: How many rows did not count, because the model was trained on them.
    """

    temperature: float
    linear_share: float
    threshold: float
    precision: float
    coverage: float
    exit_share: float = 0.0
    off_topic_share: float = 0.0
    in_scope_coverage: float = 1.0
    promise: Promise | None = None
    class_promises: list[ClassPromise] = dataclasses.field(default_factory=list)
    left_out: int = 0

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
        if self.left_out:
            line += f" {self.left_out:,} rows were left out, since the model was trained on them."
        return " ".join([line, *map(describe_class_promise, self.class_promises)])


def calibrate(
    decision: Decision,
    logits: np.ndarray,
    margins: np.ndarray | None,
    targets: np.ndarray,
    asked: Asked | None,
    spare: Parts | None = None,
    groups: np.ndarray | None = None,
) -> Calibration:
    """Set the decision's weights from held-out rows. If it raises, they stay as they were.

    Args:
        spare: More held-out texts for the early exit, which needs no labels.
        groups: See `Judged`. By default no row is a copy of another.
    """
    asked, before = Asked() if asked is None else asked, decision.get_weights()
    try:
        fit_blend(decision, Parts(logits, margins), targets, spare)
        if asked and decision.can_exit:  # A threshold needs the whole blend's ranking of the texts.
            decision.exit.assign([NEVER, 0.0])
        probabilities = decision.probabilities(decision(logits, margins)).numpy()
        rows = Judged(probabilities, targets, np.arange(len(targets)) if groups is None else groups)
        rules_for(asked, decision, rows).assign_to(decision)
        given = decision.targets.given(decision.answers(probabilities), decision.num_classes)
        promise = _promise(asked, decision, rows, given)
        class_promises = list(_class_promises(asked, decision, rows, given))
    except BaseException:
        decision.set_weights(before)
        raise
    scales, accepted = decision.scales.numpy().astype(np.float64), np.asarray(given.any(1))
    in_scope = (targets != NO_CLASS) if targets.ndim == 1 else np.ones(len(targets), bool)
    return Calibration(
        temperature=float(1 / scales.sum()),
        linear_share=float(scales[1] / scales.sum()),
        threshold=float(decision.threshold.numpy()),
        precision=float(rows.members[given].mean()) if given.any() else 0.0,
        coverage=float(accepted.mean()),
        exit_share=0.0 if margins is None else float(np.mean(decision.exits(margins))),
        off_topic_share=float(np.mean(~in_scope)),
        in_scope_coverage=float(accepted[in_scope].mean()),
        promise=promise,
        class_promises=class_promises,
    )


def _promise(asked: Asked, decision: Decision, rows: Judged, given: np.ndarray) -> Promise | None:
    """The precision of all the answers, as far as the rows show it."""
    if asked.precision is None:
        return None
    right, shown = rows.members[given], 0.0
    if (rows.probabilities >= decision.flag_from.numpy()).any():
        _check_agrees(asked.precision, right, "all the answers")
    if len(right):
        texts, classes = np.nonzero(given)
        groups = np.unique(np.stack([rows.groups[texts], classes]), axis=1, return_inverse=True)[1]
        measured = right.mean(), independent_rows(groups.ravel())[-1]
        if (shown := wilson(*measured, CONFIDENCE)[0]) < asked.precision:
            shown = wilson(*measured, BEST_OF_MANY)[0]
    promise: Promise = {"precision": _up_to(asked.precision, shown), "rows": len(given)}
    if shown < asked.precision:
        promise["asked"] = asked.precision
    return promise


def _class_promises(
    asked: Asked, decision: Decision, rows: Judged, given: np.ndarray
) -> Iterator[ClassPromise]:
    members, flag_from = rows.members, decision.flag_from.numpy()
    for measure, shares in {"recall": asked.recalls, "precision": asked.precisions}.items():
        counted, right = (members, given) if measure == "recall" else (given, members)
        thresholds = flag_from if measure == "recall" else decision.floors.numpy()
        for index, share in shares.items():
            own, name = counted[:, index], quoted(asked.names[index])
            hits = right[own, index]
            shown = shown_by(hits, rows.groups[own])
            if measure == "precision" and shown < share:
                shown = shown_by(hits, rows.groups[own], BEST_OF_MANY)
            if measure == "precision" and index in asked.recalls:
                _check_agrees(share, hits, f"the answers {name}")
            if measure == "recall" and shown < share and not hits.all():
                raise ValueError(
                    f"The promises contradict each other: a text has one label, and the other "
                    f"recalls leave only {hits.mean():.1%} for {name}. Lower one of them."
                )
            if shown < share:
                what = "examples of the class" if measure == "recall" else "answers, all right"
                warnings.warn(
                    f"The held-out rows show a {measure} of only {_up_to(share, shown):.1%} for "
                    f"{name}, from {len(hits):,} of them, so the model promises that. To show "
                    f"{share:g} takes at least {examples_needed(share)} {what}; label more.",
                    stacklevel=4,
                )
            yield {
                "label": asked.names[index],
                "measure": measure,
                "asked": share,
                "shown": _up_to(share, shown),
                "rows": len(hits),
                "threshold": float(thresholds[index]),
                "flagged": float(given[:, index].mean()),
            }


def _check_agrees(precision: float, right: np.ndarray, whose: str) -> None:
    """Refuse a precision that the answers which a recall forces do not reach."""
    if len(right) and right.mean() < precision:
        raise ValueError(
            f"The promises contradict each other: at that recall, {right.mean():.1%} of {whose} "
            f"are right, and the precision is {precision:g}. Lower one of them, or label more rows."
        )


def _up_to(asked: float, shown: float) -> float:
    return asked if shown >= asked else math.floor(1000 * shown) / 1000
