"""The stage that sets the confidence and the thresholds, and scores the model."""

import dataclasses

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.models import calibration
from keras_textcls.models.blending import Parts
from keras_textcls.models.facts import Facts
from keras_textcls.models.promise import describe_promise
from keras_textcls.models.rules import Judged, held_out_answers
from keras_textcls.reports.diagnoses import diagnose
from keras_textcls.reports.scores import scores_of
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups
from keras_textcls.training import agreement
from keras_textcls.training.job import Job
from keras_textcls.training.plan import FEWEST_RANDOM_ROWS, Plan, lacks_random_rows
from keras_textcls.training.progress import Progress
from keras_textcls.training.ranking import trial_figures
from keras_textcls.training.state import Calibrated
from keras_textcls.training.traffic import unlike_the_inbox


def calibrate(
    model: TextClassifier,
    held: Corpus,
    parts: Parts,
    job: Job,
    plan: Plan,
    progress: Progress,
) -> Calibrated:
    """From the held-out rows' scores. The model has the first round's weights."""
    decision, targets = model.decision, held.targets(model.class_names)
    spare = model.parts(plan.spare.each_text()) if plan.spare else None
    groups = copy_groups(held)[held.rows]
    found = calibration.calibrate(decision, *parts, targets, job.asked, spare, groups)
    probabilities = np.asarray(decision.probabilities(decision.call(*parts)))
    answers = held_out_answers(job.asked, decision, Judged(probabilities, targets, groups))
    scores = scores_of(model, held, probabilities, answers)
    scores = dataclasses.replace(scores, folds=len(plan.folds))
    checks_inbox = job.asked and job.traffic and not plan.by_agreement
    if doubt := unlike_the_inbox(job, held) if checks_inbox else None:
        found = dataclasses.replace(found, promise=None, class_promises=[])
    if plan.by_agreement:
        for each in filter(None, [found.promise, *found.class_promises]):
            each["agreement"] = True
    facts = Facts({})
    for kept in (facts, model.facts):
        kept.thresholds_set(
            held.off_topic, found.off_topic_share, found.promise, found.class_promises
        )
    if plan.by_agreement:
        facts.validation, facts.agreement = None, agreement.summary(scores)
        progress.say(agreement.headline(facts.agreement, job.asked.precision))
    else:
        facts.validation = scores.summary()
        progress.say(f"Validation: {scores.headline()}")
    if promised := describe_promise(model):
        progress.say(promised)
    if (teacher := plan.facts.get("teacher")) and teacher["validation"] and facts.validation:
        measure, who = model.targets.measure, "student" if plan.taught else "untaught model"
        progress.say(
            f"Validation {model.targets.title} side by side: teacher "
            f"{teacher['validation'][measure]:.1%}, {who} {getattr(scores, measure):.1%}."
        )
    warnings = [] if plan.by_agreement else diagnose(model, held, scores)
    weights = [weight.tolist() for weight in decision.get_weights()]
    warnings += [doubt] if doubt else []
    return Calibrated(
        weights, vars(facts), warnings, trial_figures(model, held, parts.logits, scores)
    )


def uncalibrated(job: Job, plan: Plan) -> Calibrated:
    """For a run that holds no rows out. That gets a warning, unless the user chose it."""
    warning = (
        "No row could be held out, since each class has too few distinct texts. So the model is "
        "neither validated nor calibrated; add more varied rows, or give validation rows."
    )
    if lacks_random_rows(job.corpus):
        warning = (
            f"The accuracy is unknown: fewer than {FEWEST_RANDOM_ROWS} of the rows were drawn at "
            "random, and the others were picked for being hard. Label more with keras-textcls "
            "label, or give validation rows."
        )
    facts = Facts({})
    facts.validation = None
    facts.thresholds_set(plan.everything.off_topic)
    unwanted = plan.recipe.validation_split and not plan.by_agreement
    return Calibrated(None, vars(facts), [warning] if unwanted else [])
