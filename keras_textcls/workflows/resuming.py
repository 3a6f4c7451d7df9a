"""Deciding whether a stored run is this one, and under which defaults it goes on."""

import dataclasses
import json
from typing import Any

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import workers_agree
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.training.building import build
from keras_textcls.training.checkpoint import REMEDY, Checkpoint
from keras_textcls.training.defaults import Defaults
from keras_textcls.training.identity import (
    LAYERS,
    PROBE,
    Identity,
    as_stored,
    difference,
    identity_of,
)
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.training.recording import FIRST_ROUND
from keras_textcls.training.stages import RESOLVED
from keras_textcls.workflows.migrations import checkpoints, editions
from keras_textcls.workflows.migrations import teaching as old_teaching
from keras_textcls.workflows.migrations.checkpoints import EDITION, VECTORS
from keras_textcls.workflows.plans import untaught_plan

IDENTITY = "identity"


def resume(
    job: Job,
    teaching: Teaching | None,
    checkpoint: Checkpoint,
    folder: TeachingFolder,
    progress: Progress,
) -> tuple[Job, Teaching | None]:
    """Claim the checkpoint for this run, or refuse if it holds the work of another.

    Returns:
        The job with the defaults that it began with, and the teaching, examined.
    """
    older, results = checkpoint.older, checkpoint.results
    if older:
        results = checkpoints.migrated(*older)
    if not (checkpoint.path and checkpoint.path.exists()):
        folder.clear()  # It may be another training's.
    if FIRST_ROUND not in results and folder.is_empty():
        older, results = None, {}  # A run that did no work must not block its corrected command.
    if EDITION in results:
        teaching = as_trusted(teaching)
    elif teaching is not None:
        teaching = teaching.examined(job, progress)
    identity = full_identity(job, teaching)
    change = difference(results.get(IDENTITY, identity), identity)
    if older:
        change = _old_difference(older[0]["identity"], job, teaching, results[EDITION], progress)
    if change:
        raise ValueError(f"{checkpoint.path} is from another training: {change}. {REMEDY}")
    _check_workers(job, identity, results, checkpoint)
    checkpoint.results = results | {IDENTITY: identity}
    if FIRST_ROUND in results:
        progress.say(f"Going on from {checkpoint.path}.")
    if RESOLVED in results:
        return dataclasses.replace(job, defaults=Defaults.stored(**results[RESOLVED])), teaching
    return (in_edition(job, results[EDITION]) if EDITION in results else job), teaching


def full_identity(job: Job, teaching: Teaching | None) -> Identity:
    return identity_of(job) | (teaching.identity() if teaching else {})


def as_trusted(teaching: Teaching | None) -> Teaching | None:
    """An older run stored nothing to check a function by, so it is taken by its name, as then."""
    if teaching is None or teaching.teacher is None:
        return teaching
    return dataclasses.replace(teaching, teacher=dataclasses.replace(teaching.teacher, paid=False))


def in_edition(job: Job, edition: int) -> Job:
    return dataclasses.replace(job, defaults=editions.defaults_of(edition))


def old_identity(
    job: Job, teaching: Teaching | None, edition: int, searched: dict[str, Any], progress: Progress
) -> tuple[Identity, TextClassifier]:
    """What an earlier release knew this run by, and the untrained model that it took that from.

    Args:
        searched: The settings of a sweep's first trial.
    """
    own = in_edition(dataclasses.replace(job, settings=job.settings | searched), edition)
    scratch = Checkpoint()
    scratch.results[EDITION] = edition
    plan = untaught_plan(own, teaching, scratch)
    model = build(own, plan, progress)
    identity = checkpoints.old_identity(model, plan, edition)
    return identity | (old_teaching.old_identity(own, teaching) if teaching else {}), model


def _old_difference(
    stored: Identity, job: Job, teaching: Teaching | None, edition: int, progress: Progress
) -> str | None:
    if not len(job.corpus):
        return "the training data differs"
    now = old_identity(job, teaching, edition, {}, progress)[0] | {"precision": job.precision}
    stored = stored | {"architecture": checkpoints.stable_name(stored["architecture"])}
    # Format 1 stored no layers. A transformer's word table is rounded otherwise today.
    unknown = {LAYERS}.difference(stored) | ({VECTORS} if job.vectors == "pretrained" else set())
    return difference(*(as_stored({x: y[x] for x in y if x not in unknown}) for y in (stored, now)))


def _check_workers(
    job: Job, identity: Identity, results: dict[str, Any], checkpoint: Checkpoint
) -> None:
    if not workers_agree(job.strategy, json.dumps(identity | {PROBE: None})):
        raise ValueError("The workers differ in data or settings; run one command on them all.")
    epochs = {name: x["epochs"] for name, x in results.items() if name.endswith("_round")}
    if not workers_agree(job.strategy, json.dumps(epochs)):
        raise ValueError(f"The workers do not all see {checkpoint.path}; put it on a shared disk.")
