"""The stage that sets the confidence and the thresholds, and scores the model."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.models import calibration, promise
from keras_textcls.reports.diagnoses import diagnose
from keras_textcls.reports.scores import scores_of
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups
from keras_textcls.training import agreement
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress


class Calibrated(NamedTuple):
    """The weights of the model's `Decision`, the facts for its metadata, and its warnings."""

    decision: list[Any] | None
    facts: dict[str, Any]
    warnings: list[str]


def calibrate(
    model: TextClassifier,
    held: Corpus,
    parts: calibration.Parts,
    job: Job,
    plan: Plan,
    progress: Progress,
) -> Calibrated:
    """From the held-out rows' scores. The model has the first round's weights."""
    decision, targets = model.decision, held.targets(model.class_names)
    spare = model.parts(plan.spare.each_text()) if plan.spare else None
    groups = copy_groups(held)[held.rows]
    calibration.calibrate(decision, *parts, targets, job.precision, spare, groups)
    probabilities = np.asarray(decision.probabilities(decision.call(*parts)))
    answers = calibration.held_out_answers(decision, probabilities, targets, job.precision, groups)
    scores = scores_of(model, held, probabilities, answers)
    scores = dataclasses.replace(scores, folds=len(plan.folds))
    weights = [weight.tolist() for weight in decision.get_weights()]
    promise.record_calibration(model, held, job.precision)
    facts = {x: model.metadata[x] for x in ("off_topic", "promise") if x in model.metadata}
    if plan.by_agreement:
        found = agreement.summary(scores)
        progress.say(agreement.headline(found, job.precision))
        if "promise" in facts:
            facts["promise"] |= {"agreement": True}
        return Calibrated(weights, facts | {"validation": None, "agreement": found}, [])
    if job.precision is not None and scores.off_topic_share:
        progress.say(promise.describe_promise(model))
    progress.say(f"Validation: {scores.headline()}")
    if (teacher := plan.facts.get("teacher")) and teacher["validation"]:
        measure, who = model.targets.measure, "student" if plan.taught else "untaught model"
        progress.say(
            f"Validation {model.targets.title} side by side: teacher "
            f"{teacher['validation'][measure]:.1%}, {who} {getattr(scores, measure):.1%}."
        )
    return Calibrated(
        weights, facts | {"validation": scores.summary()}, diagnose(model, held, scores)
    )


def uncalibrated(plan: Plan) -> Calibrated:
    """For a run that holds no rows out. That gets a warning, unless the user chose it."""
    warning = (
        "No row could be held out, since each class has too few distinct texts. So the model is "
        "neither validated nor calibrated; add more varied rows, or give validation rows."
    )
    unwanted = plan.recipe.validation_split and not plan.by_agreement
    labels = list(plan.everything.off_topic)
    facts = {"off_topic": {"labels": labels, "share": 0.0}} if labels else {}
    return Calibrated(None, {"validation": None} | facts, [warning] if unwanted else [])
