"""KerasTuner's tuner, with a run's stages for each trial."""

import contextlib
import gc
import io
import json
import time
import warnings
from pathlib import Path
from typing import Any

import keras_tuner
import numpy as np
from keras_tuner.engine.base_tuner import BaseTuner
from keras_tuner.engine.trial import Trial

from keras_textcls.data import atomic_path
from keras_textcls.fitting.strategies import in_scope
from keras_textcls.training import stages
from keras_textcls.training.recorder import variables_of
from keras_textcls.training.run import Run
from keras_textcls.tuning.oracle import DefaultsFirst, write_json
from keras_textcls.tuning.space import SearchSpace

WEIGHTS_FILE = "weights.npz"
HISTORY_FILE = "history.json"


class Sweep(BaseTuner):
    """Runs the trials in a folder that it never empties, and keeps the leaders' weights there.

    Args:
        run: Each trial is this run with other settings.
    """

    def __init__(self, oracle: DefaultsFirst, space: SearchSpace, folder: Path, run: Run) -> None:
        self.space = space
        self.run = run
        with contextlib.redirect_stdout(io.StringIO()):  # it prints when it resumes
            super().__init__(oracle, space, str(folder.parent), folder.name, overwrite=False)
        if self.oracle is oracle:  # a worker only borrows the chief's
            oracle.reload()

    def save(self) -> None:
        """The oracle saves itself, and a tuner has nothing of its own to keep."""

    def reload(self) -> None:
        self.space(space := keras_tuner.HyperParameters())
        self.oracle.update_space(space)

    def search(self, *args: Any, **kwargs: Any) -> None:
        """Unlike KerasTuner's own loop, this one stops at a full disk, and prints no traceback."""
        if "chief" in self.tuner_id:
            super().search(verbose=0)
            return
        self.oracle.verbose = 0
        while (trial := self.oracle.create_trial(self.tuner_id)).status != "STOPPED":
            if trial.status != "IDLE":
                self.run_trial(trial)
                self.oracle.end_trial(trial)

    def run_trial(self, trial: Trial) -> None:
        gc.collect()  # the last trial's model, which refers to itself
        started = time.monotonic()
        values = ", ".join(f"{name} {x}" for name, x in trial.hyperparameters.values.items())
        title = f"Trial {int(trial.trial_id) + 1} ({values or 'defaults'})"
        try:
            run = self.build(trial)
            stages.advance(run, through=stages.calibrate)
        except OSError:
            raise
        except Exception as error:
            if not int(trial.trial_id):  # the defaults: a mistake that every trial would meet
                raise
            trial.status, trial.message = "FAILED", " ".join(str(error).split())[:300]
            warnings.warn(f"{title} failed, and the sweep goes on: {trial.message}", stacklevel=2)
            return
        score = (run.state.validation or {})[run.model.targets.measure]
        leaders = [t.score for t in self.oracle.get_best_trials() if t.status == "COMPLETED"]
        if score >= max(leaders, default=0):
            self._keep(run, trial)
        seconds = time.monotonic() - started
        self.oracle.update_trial(trial.trial_id, {"score": score, "seconds": seconds})
        trial.status = "COMPLETED"
        self.run.progress.say(f"{title}: {score:.2%} ({seconds:.0f} s)")

    def build(self, trial: Trial) -> Run:
        return self.run.trial(self.space(trial.hyperparameters))

    def winner(self, trial: Trial) -> Run:
        """The trial's run, past its first round unless its weights are on another machine."""
        run, folder = self.build(trial), Path(self.get_trial_dir(trial.trial_id))
        run.progress = self.run.progress
        if not (folder / WEIGHTS_FILE).exists():
            return run
        with np.load(folder / WEIGHTS_FILE, allow_pickle=False) as archive:
            arrays = list(archive.values())
        if (folder / HISTORY_FILE).exists():
            with in_scope(run.job.strategy):
                run.model.optimizer.build(run.model.trainable_weights)
            for variable, value in zip(variables_of(run.model), arrays, strict=True):
                variable.assign(value)
            vars(run.state).update(json.loads((folder / HISTORY_FILE).read_bytes()))
        else:  # the first layout kept the weights alone
            run.model.set_weights(arrays)
        run.state.done.append(stages.first_round.__name__)
        return run

    def _keep(self, run: Run, trial: Trial) -> None:
        """With the optimiser and the random state, so that the winner ends as `train` would."""
        folder = Path(self.get_trial_dir(trial.trial_id))
        kept = ("history", "epochs", "diverged")
        write_json(folder / HISTORY_FILE, {name: getattr(run.state, name) for name in kept})
        with atomic_path(folder / WEIGHTS_FILE) as partial:
            np.savez(partial, *(x.numpy() for x in variables_of(run.model)))
