"""Opening the checkpoint of a run that an earlier release began."""

import dataclasses
from typing import Any

from keras_textcls.classifier import TextClassifier
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.training.building import build
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import LAYERS, Identity, as_stored, difference
from keras_textcls.training.job import Job
from keras_textcls.training.plan import plan_rows
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import State
from keras_textcls.workflows.migrations import checkpoints, editions
from keras_textcls.workflows.migrations import teaching as old_teaching


def open_checkpoint(
    checkpoint: Checkpoint,
    job: Job,
    teaching: Teaching | None,
    folder: TeachingFolder,
    progress: Progress,
) -> tuple[Job, Teaching | None]:
    """Give the checkpoint today's state, and return the job and the teaching as they began."""
    if checkpoint.older:
        checkpoint.state = checkpoints.migrated(*checkpoint.older)
    state = checkpoint.state
    if state.edition is None or (state.first_round is None and folder.is_empty()):
        return job, teaching
    if checkpoint.older:
        stored = checkpoint.older[0]["identity"]
        checkpoint.refuse_if(_difference(stored, job, teaching, state.edition, progress))
    job = in_edition(job, state.edition)
    complete(state, job, teaching, folder)
    return job, as_trusted(teaching)


def in_edition(job: Job, edition: int) -> Job:
    return dataclasses.replace(job, defaults=editions.defaults_of(edition))


def complete(state: State, job: Job, teaching: Teaching | None, folder: TeachingFolder) -> None:
    """Add the split and the teacher's texts, which an earlier release worked out on each resume."""
    assert state.edition is not None
    state.split = state.split or editions.split_of(state.edition, job, teaching)
    if teaching and state.texts is None:
        state.texts = old_teaching.old_texts(job, plan_rows(job, state.split), teaching, folder)


def as_trusted(teaching: Teaching | None) -> Teaching | None:
    """An older run stored nothing to check a function by, so it is taken by its name, as then."""
    return teaching and dataclasses.replace(teaching, trusted=True)


def old_identity(
    job: Job, teaching: Teaching | None, edition: int, searched: dict[str, Any], progress: Progress
) -> tuple[Identity, TextClassifier]:
    """What an earlier release knew this run by, and the untrained model that it took that from.

    Args:
        searched: The settings of a sweep's first trial.
    """
    own = in_edition(dataclasses.replace(job, settings=job.settings | searched), edition)
    plan = plan_rows(own, editions.split_of(edition, own, teaching))
    model = build(own, plan, progress)
    identity = checkpoints.old_identity(model, plan, edition)
    return identity | (old_teaching.old_identity(own, teaching) if teaching else {}), model


def _difference(
    stored: Identity, job: Job, teaching: Teaching | None, edition: int, progress: Progress
) -> str | None:
    if not len(job.corpus):
        return "the training data differs"
    now = old_identity(job, teaching, edition, {}, progress)[0] | job.asked.arguments()
    stored = stored | {"architecture": checkpoints.stable_name(stored["architecture"])}
    # Format 1 stored no layers. A transformer's word table is rounded otherwise today.
    unknown = {LAYERS}.difference(stored)
    if job.vectors == "pretrained":
        unknown.add(checkpoints.VECTORS)
    return difference(*(as_stored({x: y[x] for x in y if x not in unknown}) for y in (stored, now)))
