"""The stages from examples to a finished model, in the one order that `train` and `tune` run."""

import contextlib
import dataclasses
import functools
import math
import threading
import warnings
from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from keras_textcls.corpus import sketches
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.corpus.near_copies import copy_groups, count_copies
from keras_textcls.fitting.optimizers import Schedule, early_stopping, peak_rate, sets_the_rate
from keras_textcls.fitting.safeguards import StopOnDivergence
from keras_textcls.inference import calibration
from keras_textcls.linear.branch import LinearBranch
from keras_textcls.linear.fitting import solution_for
from keras_textcls.models.copying import outside_strategy, plain_copy
from keras_textcls.reports.diagnoses import diagnose
from keras_textcls.reports.scores import scores_of
from keras_textcls.text.vectors import Coverage
from keras_textcls.training import estimates, teaching
from keras_textcls.training.folds import held_out_parts
from keras_textcls.training.recorder import Recorder
from keras_textcls.training.run import Run
from keras_textcls.transformer.frozen_states import frozen_states
from keras_textcls.transformer.network import is_transformer

LAST_ROUND_EPOCHS = 0.25
LAST_ROUND_RATE = 0.3
"""The last round, on all the rows, takes these shares of the epochs and of the learning rate."""
SOLVED_AHEAD_ROWS = 5000

Stage = Callable[[Run], None]


def teach(run: Run) -> None:
    """With a teacher, turn the rows into a student's lessons."""
    if run.job.teacher is not None and run.teacher is None:
        run.checkpoint.begin()
        teaching.teach(run, advance)


def first_round(run: Run) -> None:
    """Fit on the training rows, and end on the epoch that was best on the validation rows."""
    model, rows = run.model, run.rows
    run.progress.say(_opening_line(run))
    epochs = model.recipe.epochs or 1
    _solve_ahead(run)
    run.relay.total = epochs + _last_round_epochs(run)
    if is_transformer(model.network):
        _start_transformer(run)
    stops = rows.validation is not None and model.recipe.patience
    stopping = early_stopping(model.recipe) if stops else None
    _fit(
        run,
        "first_round",
        rows.training,
        epochs,
        run.stoppers,
        stopping,
        validation_data=rows.validation,
    )
    if run.state.diverged and not run.state.history:
        raise ValueError(
            "Training diverged in its first epoch, so there is no good one to keep; try a "
            f"learning_rate below {peak_rate(model.recipe):g}."
        )


def calibrate(run: Run) -> None:
    """Set the confidence and the threshold on the validation rows, and score the model there."""
    if run.rows.validation is not None:
        decision, (held, parts) = run.model.decision, held_out_parts(run)
        spare = run.rows.spare and run.model.parts(run.rows.spare.each_text())
        targets = held.targets(run.model.class_names)
        groups = copy_groups(held)[held.rows]
        calibration.calibrate(decision, *parts, targets, run.job.precision, spare or None, groups)
        probabilities = np.asarray(decision.probabilities(decision.call(*parts)))
        answers = calibration.held_out_answers(
            decision, probabilities, targets, run.job.precision, groups
        )
        scores = scores_of(run.model, held, probabilities, answers)
        scores = dataclasses.replace(scores, folds=len(run.rows.folds))
        run.state.validation = scores.summary()
        run.state.warnings = diagnose(run.model, held, scores)
        run.progress.say(f"Validation: {scores.headline()}")
        if teacher := run.facts.get("teacher"):
            measure, title = run.model.targets.measure, run.model.targets.title
            who = "student" if teacher["used"] else "untaught model"
            run.progress.say(
                f"Validation {title} side by side: teacher {teacher['validation'][measure]:.1%}, "
                f"{who} {getattr(scores, measure):.1%}."
            )
    run.state.decision = [weight.tolist() for weight in run.model.decision.get_weights()]


def last_round(run: Run) -> None:
    """Learn from the held-out rows too, briefly and at a low rate."""
    if not (epochs := _last_round_epochs(run)) or run.state.diverged:
        return
    recipe, relay, history = run.model.recipe, run.relay, run.state.history
    run.progress.say(f"Learning from all {len(run.rows.everything):,} rows.")
    relay.offset = run.state.epochs.get("first_round", 0)
    relay.total = relay.offset + epochs
    kept = run.state.kept_epoch(recipe.patience)
    relay.carried = {name: x[kept] for name, x in history.items() if name.startswith("val_")}
    schedule = Schedule(recipe.schedule, LAST_ROUND_RATE * peak_rate(recipe))
    ours = [] if sets_the_rate([relay]) else [schedule]
    run.model._initial_epoch = None
    _fit(run, "last_round", run.rows.everything, epochs, ours, refit_linear=True)


def finish(run: Run) -> None:
    """Leave a plain copy of the model, with its calibration and its scores."""
    run.relay.close()
    model, state = plain_copy(run.model), run.state
    for weight, value in zip(model.decision.weights, state.decision or (), strict=True):
        weight.assign(value)
    model.metadata.update(validation=state.validation, history=state.history, **run.facts)
    model.seen = sketches.with_rows(model.seen, run.rows.training.labelled())  # a sweep's winner
    model.metadata["warnings"] = state.warnings
    for line in state.warnings:
        warnings.warn(line, stacklevel=4)
    outside_strategy(model.compile_from_recipe)
    run.model = model


STAGES: list[Stage] = [teach, first_round, calibrate, last_round, finish]


def advance(run: Run, through: Stage | None = None) -> None:
    """Run the stages that are not done yet, up to and including `through`."""
    for stage in STAGES:
        if stage is teach:  # never done: the checkpoint holds no lessons, and the shelf is quick
            stage(run)
        elif stage.__name__ not in run.state.done:
            stage(run)
            run.state.done.append(stage.__name__)
        if stage is through:
            return


def _fit(
    run: Run,
    name: str,
    rows: Corpus,
    epochs: int,
    callbacks: list[Any],
    stopping: keras.callbacks.EarlyStopping | None = None,
    **arguments: Any,
) -> None:
    """One round, from wherever the checkpoint says that it was."""
    guard = StopOnDivergence()
    recorder = Recorder(run.checkpoint, name, guard, stopping)
    first = [guard, *[stopping] * bool(stopping), recorder]
    run.model.fit(
        rows,
        epochs=epochs,
        initial_epoch=epochs if name in run.state.stopped else run.state.epochs.get(name, 0),
        callbacks=[*first, *callbacks, run.relay, run.progress],
        verbose=0,
        **arguments,
    )
    run.state.diverged |= bool(guard.epoch)


def _solve_ahead(run: Run) -> None:
    """Train both rounds' linear branches in a thread. A network leaves a core partly idle."""
    model, rows = run.model, run.rows

    def solve(branch: LinearBranch) -> None:
        for corpus in [rows.training, *[rows.everything] * bool(_last_round_epochs(run))]:
            with contextlib.suppress(Exception):  # `fit` asks again, and meets it then
                solution_for(branch, corpus, model.encoder, model.class_names, run.job.seed)

    if model.linear is not None and len(rows.training) > SOLVED_AHEAD_ROWS:
        threading.Thread(target=solve, args=[model.linear], daemon=True).start()


def _start_transformer(run: Run) -> None:
    """Say how long it will take, and run the frozen blocks with a bar, unlike `fit`."""
    folds = max(len(run.rows.folds), 1)
    seconds = estimates.tuning_seconds(run.model, run.rows.everything, run.relay.total * folds)
    what = "Fine-tuning and teaching" if run.later_seconds else "Fine-tuning"
    run.progress.say(f"{what} will take {estimates.about(seconds + run.later_seconds)}.")
    track = functools.partial(run.progress.track, title="Running the frozen blocks")
    frozen_states(run.model, run.rows.everything, track)


def _last_round_epochs(run: Run) -> int:
    recipe = run.model.recipe
    has_more = recipe.refit and len(run.rows.everything) > len(run.rows.training)
    return math.ceil(LAST_ROUND_EPOCHS * (recipe.epochs or 1)) if has_more else 0


def _opening_line(run: Run) -> str:
    model, rows = run.model, run.rows
    line = (
        f"Training {model.network.name} on {len(rows.training):,} rows in "
        f"{model.num_classes:,} classes, with {len(rows.validation or ()):,} for validation"
    )
    if covered := model.metadata.get("vector_coverage"):
        line += f"; {Coverage(**covered)}"
    if run.job.validation is None and rows.validation and (copies := count_copies(run.job.corpus)):
        line += f". {copies:,} rows are copies or near copies of others, and stay on the same side"
    return line + "."
