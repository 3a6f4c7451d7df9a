"""Finding the folder of the sweep that this call began, or naming a new one."""

from pathlib import Path
from typing import NamedTuple

import keras_tuner

from keras_textcls.teachers.request import Teaching
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import LAYERS, as_stored, difference, digest
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.workflows import resuming
from keras_textcls.workflows.migrations import editions
from keras_textcls.workflows.migrations.checkpoints import EDITION
from keras_textcls.workflows.resuming import IDENTITY
from keras_textcls.workflows.sweep_space import SearchSpace, Space

SHARED_FILE = "sweep.checkpoint"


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
    if older := _older_sweep(job, teaching, space, directory, progress):
        return older
    teaching = teaching and teaching.examined(job, progress)
    own = keras_tuner.HyperParameters()
    if space is not None:
        space(own)
    identity = resuming.full_identity(job, teaching) | {"space": own.get_config()["space"]}
    identity = as_stored(identity | {"precision": None})  # Trials are ranked without it.
    for path in sorted(directory.glob(f"sweep-*/{SHARED_FILE}")):
        shared = Checkpoint(path)
        if not difference(shared.results[IDENTITY], identity):
            break
    else:
        shared = Checkpoint(directory / f"sweep-{digest(identity)}" / SHARED_FILE)
        shared.results[IDENTITY] = identity
    assert shared.path is not None
    recipe = job.defaults.recipe(job, None)
    usual = recipe.replace(**shared.once("usual", lambda: vars(recipe), save=False))
    points = SearchSpace(job.architecture, usual, job.settings, space)
    return Found(shared.path.parent, shared, job, teaching, points)


def _older_sweep(
    job: Job, teaching: Teaching | None, space: Space | None, directory: Path, progress: Progress
) -> Found | None:
    """The first two releases named a folder by a hash of the first trial's resolved settings."""
    names = {x.name for x in directory.glob("sweep-*") if not (x / SHARED_FILE).exists()}
    for edition in editions.EDITIONS if names and len(job.corpus) else ():
        own, hp = resuming.in_edition(job, edition), keras_tuner.HyperParameters()
        points = SearchSpace(job.architecture, own.defaults.recipe(own, None), job.settings, space)
        identity, model = resuming.old_identity(job, teaching, edition, points(hp), progress)
        first = {x: y for x, y in identity.items() if x != LAYERS}
        for each in (identity, first | {"architecture": model.network.name}):
            if (name := f"sweep-{digest([each, hp.get_config()['space']])}") in names:
                shared = Checkpoint()
                shared.results[EDITION] = edition
                return Found(directory / name, shared, own, resuming.as_trusted(teaching), points)
    return None
