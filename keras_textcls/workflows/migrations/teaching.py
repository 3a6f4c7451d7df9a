"""The teaching of a checkpoint or a sweep of format 2: its identity, its texts and its answers."""

import hashlib
from typing import Any

import numpy as np

from keras_textcls.models.recipe import Recipe
from keras_textcls.teachers.cache import CachedTeacher
from keras_textcls.teachers.folder import CHECKPOINT, TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.teacher import Answer
from keras_textcls.teachers.texts import NO_FOLD, made_up, unseen
from keras_textcls.text.corpus import chunked
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.state import Texts
from keras_textcls.workflows.migrations.checkpoints import migrated
from keras_textcls.workflows.migrations.editions import LATER, RECIPE, defaults_of


def old_identity(job: Job, teaching: Teaching) -> dict[str, Any]:
    """It knew a function by its name alone."""
    teacher, name = teaching.teacher, teaching.name
    if teacher is not None and teacher.model is not None:
        weights = b"".join(weight.numpy().tobytes() for weight in teacher.model.weights)
        name = hashlib.sha256(weights).hexdigest()
    elif teacher is not None:
        name = getattr(teacher.given, "__name__", type(teacher.given).__name__)
    recipe = Recipe().replace(**job.settings)
    return {
        "teacher": name,
        "unlabelled data": digest(teaching.unlabelled),
        "list of settings given": {name: getattr(recipe, name) for name in sorted(job.settings)},
    }


def old_texts(job: Job, plan: Plan, teaching: Teaching, folder: TeachingFolder) -> Texts:
    """The texts that it chose. The answers that it stored for them go into today's cache."""
    room = 100_000_000 // len(teaching.classes.names) // max(len(plan.folds), 1)
    real = unseen(job, teaching.unlabelled)[:room]
    made = made_up(job, plan, real, real, room, _usual_count)
    asked = [[*real, *made]]
    if plan.folds:
        rows = np.sort(np.concatenate([fold.held.rows for fold in plan.folds]))
        asked.append(list(plan.folds[0].held.take(rows).each_text()))
    if teaching.teacher is not None or len(plan.folds) < 2:  # Folds stored vectors instead.
        answers = [answer for texts in asked for answer in _stored_answers(texts, folder)]
        CachedTeacher.store(answers, folder.path if folder.writes else None)
    _migrate_teachers_checkpoint(folder)
    reserved = min(1500, len(real) // 10) if plan.folds else 0
    return Texts(real, list(made), [NO_FOLD] * len(real) + list(made.values()), reserved)


def _migrate_teachers_checkpoint(folder: TeachingFolder) -> None:
    checkpoint = Checkpoint(folder.file(CHECKPOINT))
    if checkpoint.older and folder.writes:
        identity = checkpoint.older[0]["identity"]
        recipe = Recipe(**{name: identity.get(name) for name in (*RECIPE, *LATER)})
        checkpoint.state = migrated(*checkpoint.older)
        checkpoint.state.resolved = defaults_of(2).resolved_as(recipe)
        checkpoint.save()


def _usual_count(labelled: int, unlabelled: int) -> int:
    wanted = min(8 * (labelled + unlabelled), 24_000)
    return max(wanted - 2 * unlabelled, wanted // 4)


def _stored_answers(texts: list[str], folder: TeachingFolder) -> list[Answer]:
    """Each chunk of texts, sorted by length, had a file that was named by their hash."""
    answers: list[Answer] = []
    for chunk in chunked(sorted(texts, key=len), 512):
        name = hashlib.sha256("\0".join(chunk).encode(errors="replace")).hexdigest()[:16]
        if (path := folder.file(f"answers-{name}.npy")) and path.exists():
            answers += map(Answer, chunk, np.load(path, allow_pickle=False))
    return answers
