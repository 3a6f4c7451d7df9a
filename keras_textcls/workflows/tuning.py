"""A sweep within a budget, that ends in a finished classifier."""

import contextlib
import dataclasses
import math
import tempfile
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_tuner
import pandas as pd
import tensorflow as tf

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import resolve_strategy
from keras_textcls.data import check_writable
from keras_textcls.data.atomic import private_folder
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.training.progress import Progress
from keras_textcls.workflows import migrations
from keras_textcls.workflows.arguments import read_arguments
from keras_textcls.workflows.plans import untaught_plan
from keras_textcls.workflows.request import File, Request, takes_a_request
from keras_textcls.workflows.sweep import Sweep
from keras_textcls.workflows.sweep_folders import TEACHING, find_sweep
from keras_textcls.workflows.sweep_oracle import MOST_TRIALS, DefaultsFirst
from keras_textcls.workflows.sweep_space import Space
from keras_textcls.workflows.sweep_table import DEFAULT_OBJECTIVE, figure_for, table_of, verdict_on
from keras_textcls.workflows.sweep_trials import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_TRIALS = 8


@dataclasses.dataclass(frozen=True, eq=False)
class Search:
    """What `tune` found. On a KerasTuner worker it is empty: the chief has the results.

    Attributes:
        best_model: The winner, finished as `train` finishes a model.
        best_settings: Its fields of `Recipe`: those that were searched, and those kept fixed.
        trials: A row a trial, best first: `trial`, its settings, the whole model's `score`, the
            `network_score`, the noise of each, and `seconds`.
        best_arguments: All that `train` needs, besides the examples, to build the winner again.
        verdict: A sentence on whether any trial is ahead of the defaults by more than noise.
    """

    best_model: TextClassifier | None
    best_settings: dict[str, Any]
    trials: pd.DataFrame
    best_arguments: dict[str, Any] = dataclasses.field(default_factory=dict)
    verdict: str = ""

    def plot(self) -> "Figure":
        """Both validation scores against each setting, as in the dense network's paper."""
        from keras_textcls.reports import plots

        settings = list(self.trials.columns[1 : self.trials.columns.get_loc("score")])
        return plots.sweep(self.trials, settings)


@takes_a_request
def tune(
    texts: Any = None,
    labels: Any = None,
    *,
    max_trials: int | None = None,
    max_seconds: float | None = None,
    directory: File | None = None,
    space: Space | None = None,
    objective: str = DEFAULT_OBJECTIVE,
    verbose: bool = True,
    **arguments: Any,
) -> Search:
    """Try the defaults and then other settings, and finish the best model.

    A trial's score is its calibrated validation accuracy. Where the classes are skewed, it is the
    mean of accuracy and macro-F1. With too few labels to validate on, it is measured against the
    teacher's answers.

    Args:
        texts: As for `train`.
        labels: As for `train`.
        max_trials: In all, counting those of an earlier run. 8, unless `max_seconds` is given.
        max_seconds: No trial starts after this long, except the first.
        directory: Where trials are kept, so that a sweep resumes. Each combination of data and
            settings has a folder of its own in it, and nothing is ever deleted.
        space: A function from KerasTuner's `hp` to more settings, or to other ranges for ours.
        objective: Whose score picks the winner: the whole `"model"`'s, or the `"network"`'s.
        verbose: Whether to report progress.
        **arguments: As for `train`. The fields of `Recipe` that you give stay fixed.

    Example:
        >>> search = ktc.tune("sample", max_trials=1, epochs=1, validation=0.2, verbose=False)
        >>> search.best_settings["window_size"]
        3
    """
    started, by = time.monotonic(), figure_for(objective)
    if any(limit is not None and not limit > 0 for limit in (max_trials, max_seconds)):
        raise ValueError(f"The budget must be above 0, not {max_trials=}, {max_seconds=}.")
    if directory is not None:
        check_writable(Path(directory, "sweep"))
    request = Request.of(arguments)
    if isinstance(resolve_strategy(request.strategy), tf.distribute.MultiWorkerMirroredStrategy):
        raise ValueError(
            "A trial runs on one machine; unset TF_CONFIG, and run trials in parallel."
        )
    usual_answers = Path(directory, "answers.jsonl") if directory else None
    job, teaching = read_arguments(texts, labels, request, usual_answers)
    most = max_trials or (MOST_TRIALS if max_seconds else DEFAULT_TRIALS)
    oracle = DefaultsFirst(most, started + (max_seconds or math.inf), job.seed)
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(Progress(verbose)) as progress,
    ):
        sought = job, teaching, space, Path(directory or scratch), progress
        folder, shared, job, teaching, points = migrations.find_sweep(*sought) or find_sweep(
            *sought
        )
        untaught_plan(job, teaching, shared.state)  # It refuses bad rows before anything is shown.
        progress.show_examples(job.corpus)
        private_folder(folder)
        first, kept = points(keras_tuner.HyperParameters()), TeachingFolder(folder / TEACHING)
        trials = Trials(job, teaching, shared, kept, first, progress)
        try:
            sweep = Sweep(oracle, points, folder, trials, by, progress)
            if done := oracle.finished():
                progress.say(f"Going on from the {done} finished trials in {folder}.")
            sweep.search()
        except (OSError, tf.errors.ResourceExhaustedError) as error:
            raise OSError(f"The sweep stopped. {error} {_kept(folder, directory)}") from error
        if sweep.oracle is not oracle:  # a worker, which only borrowed the chief's
            return Search(None, {}, table_of([], by))
        if (table := table_of(oracle.in_order(), by)).empty:
            raise ValueError("No trial finished; the reasons are printed above.")
        if (shortfall := _shortfall(oracle, max_trials)) and (max_trials or max_seconds):
            warnings.warn(shortfall, stacklevel=2)
        elif shortfall:
            progress.say(shortfall)
        if verdict := verdict_on(table, by):
            progress.say(verdict)
        winner = oracle.in_order()[table["trial"][0] - 1]
        model = sweep.finished(winner)
    best, arguments = points(winner.hyperparameters), request.keywords()
    if teaching and teaching.answers:
        arguments["answers"] = teaching.answers.path
    return Search(model, best, table, trials.pinned | arguments | best, verdict)


def _kept(folder: Path, directory: Any) -> str:
    if directory is None:
        return "Give it a directory, so that its finished trials are kept."
    return f"Its finished trials are kept in {folder}, and the same call goes on from them."


def _shortfall(oracle: DefaultsFirst, max_trials: int | None) -> str | None:
    """Why the sweep ended before its budget, if it did."""
    tried, finished = len(oracle.trials), oracle.finished()
    out_of_time = time.monotonic() >= oracle.deadline
    reasons = [f"{tried - finished} failed"] * (tried > finished)
    if tried < oracle.max_trials and not out_of_time:
        reasons.append("every point of the space has been tried")
    elif max_trials and tried < max_trials:
        reasons.append(f"max_seconds ran out before all {max_trials}")
    ended = f"The sweep ended with {finished} finished trial{'s' * (finished != 1)}"
    return f"{ended}: {', and '.join(reasons)}." if reasons else None
