"""The stages from a plan to a finished model, in the one order that `train` and `tune` run.

    plan -> build -> first round -> cross-validate -> calibrate -> last round -> model

Each stage returns its result, and changes none that it is given. They all train one Keras model,
since a new one would be traced again, but each first restores the snapshot that it is given.
"""

import warnings
from typing import NamedTuple

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.models.copying import outside_strategy, plain_copy
from keras_textcls.training import agreement
from keras_textcls.training.building import build
from keras_textcls.training.calibrating import calibrate, uncalibrated
from keras_textcls.training.callbacks import UserCallbacks
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.folds import cross_validate
from keras_textcls.training.identity import digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan, check_promise
from keras_textcls.training.progress import Progress
from keras_textcls.training.rescue import keeping_the_model
from keras_textcls.training.rounds import first_round, last_round
from keras_textcls.training.state import Calibrated, Round


class Validated(NamedTuple):
    """A run up to its calibration, which is as far as a sweep takes each trial."""

    model: TextClassifier
    first: Round
    calibrated: Calibrated


def validate(
    job: Job, plan: Plan, checkpoint: Checkpoint, progress: Progress, user: UserCallbacks
) -> Validated:
    check_promise(job, plan)
    model = build(job, plan, progress)
    start = Snapshot.of(model)
    words = [*model.encoder.vocabulary, *model.encoder.fingerprints]
    state, version = checkpoint.state, digest([plan.version, words])
    if state.version not in (None, version):  # The weights are for other answers or other words.
        progress.say("The teacher's answers have changed, so the student starts afresh.")
        state.forget_training()
    state.version, state.resolved = version, job.defaults.resolved_as(model.recipe)
    with keeping_the_model(model, job, checkpoint):
        first = first_round(model, start, job, plan, checkpoint, progress, user)
        if plan.folds and state.calibrated is None:
            rates = user.set_the_rate
            held, parts = cross_validate(model, start, first, plan, checkpoint, progress, rates)
            state.calibrated = calibrate(model, held, parts, job, plan, progress)
            checkpoint.save()
    return Validated(model, first, state.calibrated or uncalibrated(job, plan))


def finish(
    validated: Validated,
    job: Job,
    plan: Plan,
    checkpoint: Checkpoint,
    progress: Progress,
    user: UserCallbacks,
) -> TextClassifier:
    """A plain copy of the model after its last round, with its calibration and its scores."""
    trained, first, calibrated = validated
    with keeping_the_model(trained, job, checkpoint):
        last_round(trained, first, plan, checkpoint, progress, user).snapshot.restore(trained)
        user.close()
        model = plain_copy(trained)
    for weight, value in zip(model.decision.weights, calibrated.decision or (), strict=False):
        weight.assign(value)
    found = [*plan.warnings, *calibrated.warnings]
    model.metadata.update(job.facts | plan.facts | calibrated.facts)
    model.facts.history, model.facts.arguments = first.history, job.arguments()
    if plan.by_agreement and plan.inbox:
        shares, lines, empty = agreement.survey_classes(model, plan.inbox)
        model.facts.shares, found = shares, [*found, *empty]
        for line in lines:
            progress.say(line)
    model.facts.warnings = [*found, agreement.ACCURACY_IS_UNKNOWN] if plan.by_agreement else found
    for line in found:
        warnings.warn(line, stacklevel=3)
    outside_strategy(model.compile_from_recipe)
    return model
