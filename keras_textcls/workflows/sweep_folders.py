"""Finding the folder of the sweep that this call began, or naming a new one."""

from pathlib import Path
from typing import NamedTuple

import keras_tuner

from keras_textcls.teachers.request import Teaching
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import as_stored, difference, digest, identity_of
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.workflows.sweep_space import SearchSpace, Space

SHARED_FILE, TEACHING = "sweep.checkpoint", "teaching"


class Found(NamedTuple):
    """A sweep's folder, what its trials share, and the job as the sweep began it."""

    folder: Path
    shared: Checkpoint
    job: Job
    teaching: Teaching | None
    space: SearchSpace


def find_sweep(
    job: Job, teaching: Teaching | None, space: Space | None, directory: Path, progress: Progress
) -> Found:
    """A sweep is known by what the user asked for, so it is found again when a default changes."""
    teaching = teaching and teaching.examined(job, progress)
    own = keras_tuner.HyperParameters()
    if space is not None:
        space(own)
    identity = identity_of(job) | (teaching.identity() if teaching else {})
    identity = as_stored(identity | {"space": own.get_config()["space"]})
    for path in sorted(directory.glob(f"sweep-*/{SHARED_FILE}")):
        shared = Checkpoint(path)
        if not difference(shared.state.identity or {}, identity, shared.state.usual):
            break
    else:
        path = directory / f"sweep-{digest(identity)}" / SHARED_FILE
        shared = Checkpoint(path)
        shared.state.identity = identity
    recipe = job.defaults.recipe(job, None)
    shared.state.usual = shared.state.usual or vars(recipe)
    points = SearchSpace(
        job.architecture, recipe.replace(**shared.state.usual), job.settings, space
    )
    return Found(path.parent, shared, job, teaching, points)
