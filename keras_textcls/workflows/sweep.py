"""KerasTuner's tuner, with a run's stages for each trial."""

import contextlib
import dataclasses
import gc
import io
import time
import warnings
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.base_tuner import BaseTuner
from keras_tuner.engine.trial import Trial

from keras_textcls.classifier import TextClassifier
from keras_textcls.models.promise import Asked
from keras_textcls.training import stages
from keras_textcls.training.callbacks import UserCallbacks
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.progress import Progress
from keras_textcls.workflows import migrations
from keras_textcls.workflows.sweep_oracle import MOST_TRIALS, DefaultsFirst
from keras_textcls.workflows.sweep_space import SearchSpace
from keras_textcls.workflows.sweep_table import table_of
from keras_textcls.workflows.sweep_trials import Trials

TRIAL_FILE = "trial.checkpoint"


class Sweep(BaseTuner):
    """Runs the trials in a folder that it never empties, and keeps the leaders' weights there."""

    def __init__(
        self,
        oracle: DefaultsFirst,
        space: SearchSpace,
        folder: Path,
        trials: Trials,
        by: str,
        progress: Progress,
    ) -> None:
        self.space, self.trials, self.by, self.progress = space, trials, by, progress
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
            job, plan = self.trials(self.space(trial.hyperparameters))
            job, results = dataclasses.replace(job, asked=Asked()), Checkpoint()
            _, _, found = stages.validate(job, plan, results, Progress(False), UserCallbacks())
        except OSError:
            raise
        except Exception as error:
            if not int(trial.trial_id):  # the defaults: a mistake that every trial would meet
                raise
            trial.status, trial.message = "FAILED", " ".join(str(error).split())[:300]
            warnings.warn(f"{title} failed, and the sweep goes on: {trial.message}", stacklevel=2)
            return
        assert found.scores is not None
        others = table_of(self.oracle.get_best_trials(MOST_TRIALS), self.by)[self.by]
        if not found.scores[self.by] < others.max():
            results.write(Path(self.get_trial_dir(trial.trial_id), TRIAL_FILE))
        seconds = time.monotonic() - started
        self.oracle.update_trial(trial.trial_id, found.scores | {"seconds": seconds})
        trial.status = "COMPLETED"
        whole, network = found.scores["score"], found.scores["network_score"]
        self.progress.say(f"{title}: {whole:.2%}, its network {network:.2%} ({seconds:.0f} s)")

    def finished(self, trial: Trial) -> TextClassifier:
        """The trial's model, as `train` ends it. It trains again if its weights are elsewhere."""
        job, plan = self.trials(self.space(trial.hyperparameters))
        folder, results = Path(self.get_trial_dir(trial.trial_id)), Checkpoint()
        if (folder / TRIAL_FILE).exists():
            results.state = Checkpoint(folder / TRIAL_FILE).state
        else:
            results.state = migrations.open_trial(folder, job, plan)
        results.state.calibrated = None  # A trial is calibrated without the promises.
        job, user = job.resumed(results.state), UserCallbacks()
        if results.state.resolved:
            plan = dataclasses.replace(plan, recipe=job.defaults.recipe(job, None))
        validated = stages.validate(job, plan, results, self.progress, user)
        return stages.finish(validated, job, plan, results, self.progress, user)
