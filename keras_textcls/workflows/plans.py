"""The stages before a model is built, which `train` and `tune` share: split, teach and plan."""

from keras_textcls.teachers.choice import FROZEN_ROWS
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.stage import teach
from keras_textcls.teachers.texts import Texts, choose_texts, held_share
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan, Split, check_promise, plan_rows, split_rows
from keras_textcls.training.progress import Progress
from keras_textcls.workflows.migrations import editions
from keras_textcls.workflows.migrations import teaching as old_teaching
from keras_textcls.workflows.migrations.checkpoints import EDITION

SPLIT, TEXTS = "split", "texts"


def make_plan(
    job: Job,
    teaching: Teaching | None,
    checkpoint: Checkpoint,
    folder: TeachingFolder,
    progress: Progress,
) -> Plan:
    """The split and the teacher's texts are stored, so that a resumed run has the same ones."""
    plan = untaught_plan(job, teaching, checkpoint)
    if teaching is None:
        return plan
    if teaching.unlabelled_rows > 1.1 * len(teaching.unlabelled):  # That is more than the copies.
        progress.say(
            f"Sampled {len(teaching.unlabelled):,} distinct texts of the "
            f"{teaching.unlabelled_rows:,} unlabelled ones; max_unlabelled sets how many."
        )
    if EDITION in checkpoint.results:
        texts = checkpoint.once(TEXTS, lambda: old_teaching.old_texts(job, plan, teaching, folder))
    else:
        texts = checkpoint.once(TEXTS, lambda: choose_texts(job, plan, teaching))
    return teach(job, plan, teaching, Texts(*texts), folder, progress)


def untaught_plan(job: Job, teaching: Teaching | None, checkpoint: Checkpoint) -> Plan:
    trains_teacher = teaching is not None and teaching.teacher is None

    def split() -> Split:
        if edition := checkpoint.results.get(EDITION):
            return editions.split_of(edition, job, trains_teacher)
        recipe = job.defaults.recipe(job, None)
        if teaching and (teaching.by_agreement(job) or not len(job.corpus)):
            return Split([], {"folds": None, "validation_split": recipe.validation_split})
        if trains_teacher and job.function is None:  # Folds share its blocks, so those stay frozen.
            return split_rows(job, 0 if recipe.tuned_layers else FROZEN_ROWS)
        return split_rows(job)

    plan = plan_rows(job, Split(*checkpoint.once(SPLIT, split, save=False)))
    if not (teaching and teaching.by_agreement(job) and held_share(job, plan, teaching)):
        check_promise(job, plan)
    return plan
