"""Scores for held-out rows. In cross-validation that is every row, each in its turn."""

import contextlib
import copy
import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.corpus.splits import divide
from keras_textcls.fitting import safeguards
from keras_textcls.inference.calibration import Parts
from keras_textcls.linear import fitting as linear
from keras_textcls.linear.counts import count_ngrams
from keras_textcls.training.rows import Fold
from keras_textcls.training.run import Run

BLENDED_EPOCHS = 0.5
"""With a linear branch or a teacher, the share of the epochs that the other folds get."""
LINEAR_FOLDS = 4
MOST_LINEAR_CLASSES = 30


def held_out_parts(run: Run) -> tuple[Corpus, Parts]:
    """The rows that the run is judged on, and their scores from weights that never saw them."""
    model, (first, *others) = run.model, run.rows.folds
    found = [model.parts(first.held.each_text())]
    if not others:
        return first.held, found[0]
    title = f"Cross-validating, so that every row counts: {len(others)} more folds"
    with _restoring(model):
        for fold in run.progress.track(others, len(others), title):
            _fit_afresh(run, fold)
            found.append(model.parts(fold.held.each_text()))
    held = first.held.take(np.concatenate([fold.held.rows for fold in run.rows.folds]))
    logits = np.concatenate([part.logits for part in found])
    if model.linear is None:
        return held, Parts(logits, None)
    if not _is_taught(run) and model.num_classes <= MOST_LINEAR_CLASSES:
        return held, Parts(logits, _closer_margins(run, held))
    return held, Parts(logits, np.concatenate([part.margins for part in found]))


def _is_taught(run: Run) -> bool:
    return bool(run.facts.get("teacher", {}).get("used"))


def _fit_afresh(run: Run, fold: Fold) -> None:
    """As the first round did, to the epoch that it kept. Reusing the model saves a trace."""
    model, epochs = run.model, run.model.recipe.epochs or 1
    for variable, value in zip(safeguards.changing_variables(model), run.start, strict=True):
        variable.assign(value)
    for variable in model.optimizer.variables:
        if variable.name not in ("learning_rate", "dynamic_scale"):
            variable.assign(np.zeros(variable.shape, variable.dtype))
    model.metadata[safeguards.LEARNED_ROWS] = [0] * model.num_classes
    if model.linear is not None or _is_taught(run):
        epochs = math.ceil(BLENDED_EPOCHS * epochs)

    def stop(epoch: int, logs: Any) -> None:
        model.stop_training |= epoch >= run.state.kept_epoch(model.recipe.patience)

    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=stop)]
    model._initial_epoch = None
    model.fit(fold.training, epochs=epochs, callbacks=callbacks, verbose=0, refit_linear=True)


def _closer_margins(run: Run, held: Corpus) -> np.ndarray:
    """From more folds than the network can afford, so from nearly all the rows each time."""
    model, seed, everything = run.model, run.job.seed, run.rows.everything
    branch, names = model.linear, model.class_names
    assert branch is not None
    margins = np.zeros((len(everything.label_ids), len(names)), np.float32)
    for part in divide(held, LINEAR_FOLDS * len(run.rows.folds), seed):
        solved = linear.solution_for(branch, everything.without(part), model.encoder, names, seed)
        rows, counts = count_ngrams(part, model.encoder, branch.by_word, len(names), seed)
        margins[rows.rows] = solved.margins(counts)
    return margins[held.rows]


@contextlib.contextmanager
def _restoring(model: TextClassifier) -> Iterator[None]:
    variables = [*safeguards.changing_variables(model), *model.optimizer.variables]
    variables += [] if model.linear is None else model.linear.variables
    values = [variable.numpy() for variable in variables]
    metadata, seen = copy.deepcopy(model.metadata), model.seen
    try:
        yield
    finally:
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        model.metadata.clear()
        model.metadata.update(metadata)
        model.seen = seen
