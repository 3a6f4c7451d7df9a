"""The two stages that fit the model which is delivered: on the training rows, and then on all."""

import contextlib
import dataclasses
import functools
import math
import threading

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.optimizers import Schedule, peak_rate
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.classifier.stopping import Stopping
from keras_textcls.models.linear_branch import LinearBranch
from keras_textcls.models.linear_fitting import solution_for
from keras_textcls.text.near_copies import count_copies
from keras_textcls.text.vectors import Coverage
from keras_textcls.training.callbacks import InRound, UserCallbacks
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.recording import fit_round
from keras_textcls.training.state import Round
from keras_textcls.transformer.frozen_states import frozen_states

LAST_ROUND_EPOCHS = 0.25
LAST_ROUND_RATE = 0.3
"""The last round, on all the rows, takes these shares of the epochs and of the learning rate."""
SOLVED_AHEAD_ROWS = 5000


def first_round(
    model: TextClassifier,
    start: Snapshot,
    job: Job,
    plan: Plan,
    checkpoint: Checkpoint,
    progress: Progress,
    user: UserCallbacks,
) -> Round:
    """Fit on the training rows, and end on the epoch that was best on the validation rows."""
    state = checkpoint.state
    if state.first_round and state.first_round.done:
        return state.first_round

    def store(so_far: Round) -> None:
        state.first_round = so_far
        checkpoint.save()

    progress.say(_opening_line(model, job, plan))
    _solve_ahead(model, plan, job.seed)
    # `fit` would run a transformer's frozen blocks too, but without showing its progress.
    track = functools.partial(progress.track, title="Running the frozen blocks")
    frozen_states(model, plan.everything, track)
    recipe, epochs = model.recipe, model.recipe.epochs or 1
    shown = InRound(user, 0, epochs + _last_round_epochs(model, plan), {})
    first = fit_round(
        model,
        start,
        plan.training,
        state.first_round,
        store,
        Stopping(recipe.patience) if plan.folds and recipe.patience else None,
        epochs=epochs,
        callbacks=[*user.stoppers, shown, progress],
        validation_data=plan.validation,
    )
    if first.diverged and not first.history:
        raise ValueError(
            "Training diverged in its first epoch, so there is no good one to keep; try a "
            f"learning_rate below {peak_rate(recipe):g}."
        )
    return first


def last_round(
    model: TextClassifier,
    first: Round,
    plan: Plan,
    checkpoint: Checkpoint,
    progress: Progress,
    user: UserCallbacks,
) -> Round:
    """Learn from the held-out rows too, briefly and at a low rate. It may have nothing to add."""
    recipe, epochs = model.recipe, _last_round_epochs(model, plan)
    if not epochs or first.diverged:
        return first

    def store(so_far: Round) -> None:
        """From here on, a resumed run no longer needs the first round's weights."""
        checkpoint.state.first_round = dataclasses.replace(first, snapshot=Snapshot({}, {}))
        checkpoint.state.last_round = so_far
        checkpoint.save()

    progress.say(f"Learning from all {len(plan.everything):,} rows.")
    kept = first.kept_epoch(recipe.patience)
    carried = {name: x[kept] for name, x in first.history.items() if name.startswith("val_")}
    shown = InRound(user, first.epochs, first.epochs + epochs, carried)
    schedule = Schedule(recipe.schedule, LAST_ROUND_RATE * peak_rate(recipe))
    return fit_round(
        model,
        first.snapshot,
        plan.everything,
        checkpoint.state.last_round,
        store,
        None,
        epochs=epochs,
        callbacks=[*([] if user.set_the_rate else [schedule]), shown, progress],
        refit_linear=True,
    )


def _last_round_epochs(model: TextClassifier, plan: Plan) -> int:
    has_more = model.recipe.refit and len(plan.everything) > len(plan.training)
    return math.ceil(LAST_ROUND_EPOCHS * (model.recipe.epochs or 1)) if has_more else 0


def _solve_ahead(model: TextClassifier, plan: Plan, seed: int) -> None:
    """Train both rounds' linear branches in a thread, since a network leaves a core partly idle."""
    corpora = [plan.training, *([plan.everything] if _last_round_epochs(model, plan) else [])]

    def solve(branch: LinearBranch) -> None:
        for corpus in corpora:
            with contextlib.suppress(Exception):  # `fit` solves it again, and raises the error.
                solution_for(branch, corpus, model.encoder, model.class_names, seed, model.recipe)

    if model.linear is not None and len(plan.training) > SOLVED_AHEAD_ROWS:
        threading.Thread(target=solve, args=[model.linear], daemon=True).start()


def _opening_line(model: TextClassifier, job: Job, plan: Plan) -> str:
    line = (
        f"Training {model.network.name} on {len(plan.training):,} rows in "
        f"{model.num_classes:,} classes, with {len(plan.validation or ()):,} held out"
    )
    if covered := model.facts.vector_coverage:
        line += f"; {Coverage(**covered)}"
    splits = job.validation is None and plan.folds and not plan.by_agreement
    if splits and (copies := count_copies(job.corpus)):
        line += f". {copies:,} rows are copies or near copies of others, and stay on the same side"
    return line + "."
