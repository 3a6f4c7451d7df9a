"""A sweep within a budget, that ends in a finished classifier."""

import contextlib
import dataclasses
import hashlib
import json
import math
import numbers
import os
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_tuner
import pandas as pd
import tensorflow as tf

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import check_writable
from keras_textcls.fitting.calibration import check_precision
from keras_textcls.fitting.checkpoint import Checkpoint
from keras_textcls.fitting.corpus import ClassWeight
from keras_textcls.fitting.strategies import Strategy, resolve_strategy
from keras_textcls.workflows.evaluation import score
from keras_textcls.workflows.hypermodel import TextHyperModel
from keras_textcls.workflows.progress import Progress
from keras_textcls.workflows.sources import read_validation
from keras_textcls.workflows.sweep import DefaultsFirst, Sweep
from keras_textcls.workflows.training import Rows, finish, fit_first_round, identity_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_TRIALS = 8
MOST_TRIALS = 1000


@dataclasses.dataclass(frozen=True, eq=False)
class Search:
    """What `tune` found. On a KerasTuner worker it is empty: the chief has the results.

    Attributes:
        best_model: The winner, finished as `train` finishes a model.
        best_settings: Its settings, as keywords for `train`.
        trials: A row a trial, best first: `trial`, its settings, `score` and `seconds`.
    """

    best_model: TextClassifier | None
    best_settings: dict[str, Any]
    trials: pd.DataFrame

    def plot(self) -> "Figure":
        """The validation score against each setting, as in the dense network's paper."""
        from keras_textcls.reports import plots

        multi_label = self.best_model is not None and self.best_model.multi_label
        names = list(self.trials.columns[1:-2])
        return plots.sweep(self.trials, names, "macro-F1" if multi_label else "accuracy")


def tune(
    texts: Any,
    labels: Any = None,
    *,
    max_trials: int | None = None,
    max_seconds: float | None = None,
    directory: str | os.PathLike[str] | None = None,
    validation: Any = None,
    class_weight: ClassWeight = None,
    precision: float | None = None,
    strategy: Strategy = "auto",
    verbose: bool = True,
    **arguments: Any,
) -> Search:
    """Try the defaults and then other settings, and finish the best model.

    A trial's score is its calibrated validation accuracy; for multi-label data, its macro-F1.

    Args:
        max_trials: In all, counting those of an earlier run. 8, unless `max_seconds` is given.
        max_seconds: No trial starts after this long, except the first.
        directory: Where trials are kept, so that a sweep resumes. Each combination of data and
            settings has a folder of its own in it, and nothing is ever deleted.
        **arguments: Those of `TextHyperModel`, such as `architecture`, `space` and the settings
            to keep fixed. The others are as for `train`.
    """
    started = time.monotonic()
    check_precision(precision)
    if any(limit is not None and not limit > 0 for limit in (max_trials, max_seconds)):
        raise ValueError(f"The budget must be above 0, not {max_trials=}, {max_seconds=}.")
    if directory is not None:
        check_writable(Path(directory, "sweep"))
    devices = resolve_strategy(strategy)
    if isinstance(devices, tf.distribute.MultiWorkerMirroredStrategy):
        raise ValueError(
            "A trial runs on one machine; unset TF_CONFIG, and run trials in parallel."
        )
    if isinstance(validation, numbers.Real):
        arguments["validation_split"], validation = validation, None
    hypermodel = TextHyperModel(texts, labels, **arguments)
    corpus, space = hypermodel.corpus, keras_tuner.HyperParameters()
    if validation is not None:
        validation = read_validation(validation, corpus.multi_label, hypermodel.read_options)
    default = hypermodel.build(space)
    rows = Rows.of(default, corpus, validation, class_weight)
    if (held := rows.validation) is None:
        raise ValueError("Trials are compared on validation rows, and there are none; add some.")
    identity = [identity_of(default, rows), space.get_config()["space"]]
    name = "sweep-" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
    del default

    def trial_score(model: TextClassifier) -> float:
        fit_first_round(model, rows, Checkpoint(None, {}, devices), [])
        model.calibrate(held)
        scores = score(model, held)
        return scores.macro_f1 if model.multi_label else scores.accuracy

    max_trials = max_trials or (MOST_TRIALS if max_seconds else DEFAULT_TRIALS)
    oracle = DefaultsFirst(max_trials, started + (max_seconds or math.inf), hypermodel.seed)
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(Progress(verbose)) as progress,
    ):
        folder = Path(directory or scratch, name)
        sweep = Sweep(oracle, hypermodel, folder, devices, trial_score, progress.say)
        if done := len(oracle.finished()):
            progress.say(f"Going on from the {done} finished trials in {folder}.")
        sweep.search(verbose=0)
        if sweep.oracle is not oracle:  # a worker, which only borrowed the chief's
            return Search(None, {}, pd.DataFrame(columns=["trial", "score", "seconds"]))
        if not (ranked := oracle.finished()):
            raise ValueError("No trial finished; the reasons are printed above.")
        best = ranked[0]
        model = sweep.build(best)
        if not sweep.restore(model, best):
            trial_score(model)
        model = finish(model, rows, precision, Checkpoint(None, {}, devices), progress)
    return Search(model, hypermodel.settings(best.hyperparameters), _table(ranked))


def _table(trials: list[Any]) -> pd.DataFrame:
    table = pd.DataFrame(
        {"trial": int(trial.trial_id) + 1}
        | trial.hyperparameters.values
        | {"score": trial.score, "seconds": trial.metrics.get_last_value("seconds")}
        for trial in trials
    )
    return table[[*table.columns.drop(["score", "seconds"]), "score", "seconds"]]
