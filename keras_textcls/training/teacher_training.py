"""`teacher="auto"`: the transformer that is trained to teach, and its head for each fold."""

import dataclasses
from collections.abc import Callable

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.loading import load_model
from keras_textcls.models.pretrained import PRETRAINED
from keras_textcls.training import estimates, shelf
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.run import Run
from keras_textcls.transformer.head import Head, fit_head, sample_for_head

_TEACHERS_SETTINGS = ("backbone", "tuned_layers", "mixed_precision")


def trained_teacher(run: Run, texts: list[str], advance: Callable[[Run], None]) -> TextClassifier:
    """Fine-tuned on the training rows, with no validation: it never sees the student's.

    In cross-validation its blocks stay frozen, so that its vectors know no label, and its own head
    learns from all the rows. That head teaches only the last round.
    """
    if (path := run.shelf.path(shelf.TEACHER)) and path.exists():
        run.progress.say(f"Going on with the teacher in {path}.")
        return load_model(path)
    recipe = run.edition.recipe(run.job)
    settings = {name: getattr(recipe, name) for name in _TEACHERS_SETTINGS}
    settings |= {"validation_split": 0} | ({"tuned_layers": 0} if run.rows.others else {})
    job = dataclasses.replace(
        run.job,
        corpus=run.job.corpus if run.rows.others else run.job.corpus.take(run.rows.training.rows),
        validation=None,
        architecture=PRETRAINED.name,
        recipe="auto",
        settings=settings,
        vectors=None,
        class_weight=None,  # they weigh the student's lessons, and would count twice
        precision=None,
        teacher=None,
    )
    store = Checkpoint(run.shelf.path(shelf.CHECKPOINT), job.strategy)
    own = Run(job, run.edition, run.progress, store)
    store.claim(own.identity(), own.edition.number)
    own.later_seconds = estimates.teaching_seconds(own.model, texts, len(run.rows.folds))
    advance(own)
    if path:
        with run.shelf.trying():
            if run.shelf.writes:
                own.model.save(path)
            store.discard()
    return own.model


def fold_heads(run: Run, model: TextClassifier, vectors: np.ndarray) -> list[Head]:
    """One for each fold, from its training rows alone, and a last one from all the rows.

    Args:
        vectors: The frozen teacher's, for each of the job's rows.
    """
    corpus, heads = run.job.corpus, []
    for rows in [*(fold.training.rows for fold in run.rows.folds), corpus.rows]:
        sample = sample_for_head(corpus.take(rows), model.num_classes, run.job.seed)
        heads.append(fit_head(model, vectors[sample.rows], sample))
    return heads
