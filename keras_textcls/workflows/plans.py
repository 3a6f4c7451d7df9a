"""The stages before a model is built, which `train` and `tune` share: split, teach and plan."""

from keras_textcls.teachers.choice import FROZEN_ROWS
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.stage import teach
from keras_textcls.teachers.texts import choose_texts, held_share
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan, check_promise, plan_rows, split_rows
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Split, State


def make_plan(
    job: Job,
    teaching: Teaching | None,
    checkpoint: Checkpoint,
    folder: TeachingFolder,
    progress: Progress,
) -> Plan:
    """The split and the teacher's texts are stored, so that a resumed run has the same ones."""
    state = checkpoint.state
    plan = untaught_plan(job, teaching, state)
    if teaching is None:
        return plan
    if teaching.unlabelled_rows > 1.1 * len(teaching.unlabelled):  # That is more than the copies.
        progress.say(
            f"Sampled {len(teaching.unlabelled):,} distinct texts of the "
            f"{teaching.unlabelled_rows:,} unlabelled ones; max_unlabelled sets how many."
        )
    if state.texts is None:
        state.texts = choose_texts(job, plan, teaching)
        checkpoint.save()
    return teach(job, plan, teaching, state.texts, folder, progress)


def untaught_plan(job: Job, teaching: Teaching | None, state: State) -> Plan:
    state.split = state.split or _split(job, teaching)
    plan = plan_rows(job, state.split)
    if not (teaching and teaching.by_agreement(job) and held_share(job, plan, teaching)):
        check_promise(job, plan)
    return plan


def _split(job: Job, teaching: Teaching | None) -> Split:
    recipe = job.defaults.recipe(job, None)
    if teaching and (teaching.by_agreement(job) or not len(job.corpus)):
        return Split([], {"folds": None, "validation_split": recipe.validation_split})
    if teaching and teaching.teacher is None and job.function is None:
        # Folds share the transformer, so there are folds only where it stays frozen.
        return split_rows(job, 0 if recipe.tuned_layers else FROZEN_ROWS)
    return split_rows(job)
