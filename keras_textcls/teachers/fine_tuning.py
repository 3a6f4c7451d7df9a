"""`teacher="auto"` on many labels: a transformer that is fine-tuned before it teaches."""

import dataclasses

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.loading import load_model
from keras_textcls.data.atomic import private_folder
from keras_textcls.models.pretrained import PRETRAINED
from keras_textcls.models.promise import Asked
from keras_textcls.teachers.cache import despite_a_full_disk
from keras_textcls.teachers.folder import CHECKPOINT, TEACHER, TeachingFolder
from keras_textcls.training import stages
from keras_textcls.training.callbacks import UserCallbacks
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.defaults import Defaults
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan, plan_rows, split_rows
from keras_textcls.training.progress import Progress

TEACHERS_SETTINGS = ("backbone", "tuned_layers", "mixed_precision")


def fine_tuned(job: Job, plan: Plan, folder: TeachingFolder, progress: Progress) -> TextClassifier:
    """Trained on the plan's training rows alone, so it never sees the student's validation rows."""
    if (path := folder.file(TEACHER)) and path.exists():
        progress.say(f"Going on with the teacher in {path}.")
        return load_model(path)
    settings = {name: getattr(plan.recipe, name) for name in TEACHERS_SETTINGS}
    own = dataclasses.replace(
        job,
        corpus=job.corpus.take(plan.training.rows),
        validation=None,
        architecture=PRETRAINED.name,
        recipe="auto",
        settings=settings | {"validation_split": 0},
        vectors=None,
        class_weight=None,  # They weigh the student's rows, and would count twice.
        asked=Asked(),
        by_agreement=False,
        facts={},
        defaults=Defaults(format_2_backbone=job.defaults.format_2_backbone),
    )
    checkpoint, user = Checkpoint(folder.file(CHECKPOINT), job.strategy), UserCallbacks()
    own = own.resumed(checkpoint.state)
    rows = plan_rows(own, split_rows(own))
    validated = stages.validate(own, rows, checkpoint, progress, user)
    model = stages.finish(validated, own, rows, checkpoint, progress, user)
    if path and folder.writes:
        with despite_a_full_disk():
            private_folder(path.parent)
            model.save(path)
            checkpoint.discard()
    return model
