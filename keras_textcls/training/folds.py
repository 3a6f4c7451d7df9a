"""The stage that scores the held-out rows. In cross-validation that is every row, in its turn."""

import math
from typing import Any

import keras
import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.models.blending import Parts
from keras_textcls.models.linear_fitting import held_out_margins
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.splits import divide
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.plan import Fold, Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Round

BLENDED_EPOCHS = 0.5
"""With a linear branch or a teacher, the share of the epochs that the other folds get."""
LINEAR_FOLDS = 4
MOST_LINEAR_CLASSES = 30


def cross_validate(
    model: TextClassifier,
    start: Snapshot,
    first: Round,
    plan: Plan,
    checkpoint: Checkpoint,
    progress: Progress,
    own_rates: bool,
) -> tuple[Corpus, Parts]:
    """The rows that the run is judged on, and their scores from weights that never saw them.

    Args:
        start: The untrained model, which every fold begins from.
        own_rates: Whether the user's callbacks set the learning rate in the first round.
    """
    first.snapshot.restore(model)
    held, others = plan.folds[0].held, plan.folds[1:]
    own, done = model.parts(held.each_text()), checkpoint.state.folds
    if not others:
        return held, own
    title = f"Cross-validating, so that every row counts: {len(others)} more folds"
    try:
        for fold in progress.track(others[len(done) :], len(others) - len(done), title):
            done.append(_fit_fold(model, start, first, plan, fold, own_rates))
            checkpoint.save()
    finally:
        first.snapshot.restore(model)  # An error must not hand the user a fold's weights.
    held = held.take(np.concatenate([fold.held.rows for fold in plan.folds]))
    found = [own, *done]
    logits = np.concatenate([part.logits for part in found])
    if model.linear is None:
        return held, Parts(logits, None)
    if not plan.taught and model.num_classes <= MOST_LINEAR_CLASSES:
        return held, Parts(logits, _closer_margins(model, plan, held))
    return held, Parts(logits, np.concatenate([part.margins for part in found]))


def _fit_fold(
    model: TextClassifier, start: Snapshot, first: Round, plan: Plan, fold: Fold, own_rates: bool
) -> Parts:
    """Train as the first round did, up to the epoch that it kept. One model saves a new trace."""
    epochs, kept = model.recipe.epochs or 1, first.kept_epoch(model.recipe.patience)

    def stop(epoch: int, logs: Any) -> None:
        model.stop_training |= epoch >= kept

    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=stop)]
    if own_rates and len(first.rates) > kept:
        callbacks.append(keras.callbacks.LearningRateScheduler(lambda epoch: first.rates[epoch]))
    elif model.linear is not None or plan.taught:
        epochs = math.ceil(BLENDED_EPOCHS * epochs)
    start.restore(model)
    model._initial_epoch = None
    model.fit(fold.training, epochs=epochs, callbacks=callbacks, verbose=0, refit_linear=True)
    return model.parts(fold.held.each_text())


def _closer_margins(model: TextClassifier, plan: Plan, held: Corpus) -> np.ndarray:
    """From more folds than the network can afford, so from nearly all the rows each time."""
    assert model.linear is not None
    seed, names = model.facts.seed, model.class_names
    margins = np.zeros((len(held.label_ids), len(names)), np.float32)
    for part in divide(held, LINEAR_FOLDS * len(plan.folds), seed):
        rows = plan.everything.without(part), part
        margins[part.rows] = held_out_margins(
            model.linear, *rows, model.encoder, names, seed, model.recipe
        )
    return margins[held.rows]
