"""Deciding whether a stored run is this one, and under which defaults it goes on."""

import json

from keras_textcls.classifier.strategies import workers_agree
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import PROBE, as_stored, difference, identity_of
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import State
from keras_textcls.workflows import migrations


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
    if not (checkpoint.path and checkpoint.path.exists()):
        folder.clear()  # It may be another training's.
    job, teaching = migrations.open_checkpoint(checkpoint, job, teaching, folder, progress)
    if checkpoint.state.first_round is None and folder.is_empty():
        checkpoint.state = State()  # A run that did no work must not block its corrected command.
    teaching, state = teaching and teaching.examined(job, progress), checkpoint.state
    identity = identity_of(job) | (teaching.identity() if teaching else {})
    promises = job.asked.arguments()
    if state.identity:  # Until the calibration, a promise that was refused can still be changed.
        stored = as_stored(state.identity | ({} if state.calibrated else promises))
        recipe = state.resolved and state.resolved["recipe"]
        checkpoint.refuse_if(difference(stored, as_stored(identity | promises), recipe))
    state.identity = as_stored(identity | promises)
    if not workers_agree(job.strategy, json.dumps(state.identity | {PROBE: None})):
        raise ValueError("The workers differ in data or settings; run one command on them all.")
    epochs = [each and each.epochs for each in (state.first_round, state.last_round)]
    if not workers_agree(job.strategy, json.dumps(epochs)):
        raise ValueError(f"The workers do not all see {checkpoint.path}; put it on a shared disk.")
    if state.first_round:
        progress.say(f"Going on from {checkpoint.path}.")
    return job.resumed(state), teaching
