"""Sweeps in the first two layouts: finding their folder, and the weights that a trial kept."""

import dataclasses
import json
from pathlib import Path

import keras_tuner
import numpy as np

from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.models.decision import BY_CLASS
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.text import sketches
from keras_textcls.training.building import build
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import LAYERS, digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Round, State
from keras_textcls.workflows.migrations import editions, runs
from keras_textcls.workflows.sweep_folders import SHARED_FILE, TEACHING, Found
from keras_textcls.workflows.sweep_space import SearchSpace, Space

WEIGHTS_FILE, HISTORY_FILE = "weights.npz", "history.json"


def find_sweep(
    job: Job, teaching: Teaching | None, space: Space | None, directory: Path, progress: Progress
) -> Found | None:
    """The first two releases named a folder by a hash of the first trial's resolved settings."""
    names = {x.name for x in directory.glob("sweep-*") if not (x / SHARED_FILE).exists()}
    for edition in editions.EDITIONS if names and len(job.corpus) else ():
        own, hp = runs.in_edition(job, edition), keras_tuner.HyperParameters()
        points = SearchSpace(job.architecture, own.defaults.recipe(own, None), job.settings, space)
        identity, model = runs.old_identity(job, teaching, edition, points(hp), progress)
        first = {x: y for x, y in identity.items() if x != LAYERS}
        for each in (identity, first | {"architecture": model.network.name}):
            if (name := f"sweep-{digest([each, hp.get_config()['space']])}") in names:
                shared, kept = Checkpoint(), TeachingFolder(directory / name / TEACHING)
                shared.state.edition = edition
                trial = dataclasses.replace(own, settings=own.settings | points(hp))
                runs.complete(shared.state, trial, teaching, kept)
                teaching = runs.as_trusted(teaching)
                teaching = teaching and teaching.examined(own, progress)
                return Found(directory / name, shared, own, teaching, points)
    return None


def open_trial(folder: Path, job: Job, plan: Plan) -> State:
    """The trial's first round, if it kept its weights."""
    if not (folder / WEIGHTS_FILE).exists():
        return State()
    with np.load(folder / WEIGHTS_FILE, allow_pickle=False) as archive:
        arrays = list(archive.values())
    model = build(job, plan, Progress(False))
    model.seen = sketches.with_rows(model.seen, plan.training.labelled())
    if not (folder / HISTORY_FILE).exists():  # The first layout kept the weights alone.
        older = [weight for weight in model.weights if weight.name not in BY_CLASS]
        for weight, array in zip(older, arrays, strict=True):
            weight.assign(array)
        return State(first_round=Round(Snapshot.of(model), done=True))
    Snapshot({str(place): array for place, array in enumerate(arrays)}, {}).restore(model)
    kept = json.loads((folder / HISTORY_FILE).read_bytes())
    ending = {"diverged": kept["diverged"], "done": True, "history": kept["history"]}
    epochs = kept["epochs"].get("first_round", 0)
    return State(first_round=Round(Snapshot.of(model), epochs, **ending))
