"""KerasTuner's oracle and tuner, as `tune` runs them."""

import contextlib
import gc
import io
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras_tuner
import numpy as np
from keras_tuner.engine.base_tuner import BaseTuner

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import atomic_path
from keras_textcls.fitting.strategies import in_scope
from keras_textcls.workflows.hypermodel import TextHyperModel

WEIGHTS_FILE = "weights.npz"
_DRAWS = 50


class DefaultsFirst(keras_tuner.oracles.RandomSearchOracle):
    """The defaults, then untried points at random, until the trials, time or space run out.

    KerasTuner's grid oracle would start from the defaults too, but cannot resume.
    """

    def __init__(self, max_trials: int, deadline: float, seed: int) -> None:
        # A seed of 0 would mean none.
        super().__init__(keras_tuner.Objective("score", "max"), max_trials, seed + 1)
        self.deadline = deadline

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if not self.trials:
            space = self.get_space()
            values = {hp.name: hp.default for hp in space.space if space.is_active(hp)}
            return {"status": "RUNNING", "values": values}
        # One call gives up after a few repeats, which would leave the last points untried.
        for _ in range(_DRAWS if time.monotonic() < self.deadline else 0):
            if (drawn := super().populate_space(trial_id))["values"] is not None:
                return drawn
        return {"status": "STOPPED", "values": None}

    def finished(self) -> list[Any]:
        """The completed trials, best first; of two equal ones, the earlier."""
        done = [trial for trial in self.trials.values() if trial.status == "COMPLETED"]
        return sorted(done, key=lambda trial: (-trial.score, int(trial.trial_id)))


class Sweep(BaseTuner):
    """Runs the trials in a folder that it never empties, and keeps the leaders' weights there."""

    def __init__(
        self,
        oracle: DefaultsFirst,
        hypermodel: TextHyperModel,
        folder: Path,
        strategy: Any,
        trial_score: Callable[[TextClassifier], float],
        say: Callable[[str], None],
    ) -> None:
        self.strategy = strategy
        self.trial_score = trial_score
        self.say = say
        with contextlib.redirect_stdout(io.StringIO()):  # it prints when it resumes
            super().__init__(oracle, hypermodel, str(folder.parent), folder.name, overwrite=False)

    def run_trial(self, trial: Any, verbose: int = 0) -> dict[str, float]:
        gc.collect()  # the last trial's model, which refers to itself
        started = time.monotonic()
        values = ", ".join(f"{name} {x}" for name, x in trial.hyperparameters.values.items())
        title = f"Trial {int(trial.trial_id) + 1} ({values or 'defaults'})"
        try:
            model = self.build(trial)
            score = self.trial_score(model)
            leaders = [t.score for t in self.oracle.get_best_trials() if t.status == "COMPLETED"]
            if score >= max(leaders, default=0):
                with atomic_path(self._weights_path(trial)) as partial:
                    np.savez(partial, *model.get_weights(), allow_pickle=False)
        except (ValueError, OSError) as error:  # a mistake that every trial would meet again
            raise keras_tuner.errors.FatalValueError(f"{title}: {error}") from error
        seconds = time.monotonic() - started
        self.say(f"{title}: {score:.2%} ({seconds:.0f} s)")
        return {"score": score, "seconds": seconds}

    def build(self, trial: Any) -> TextClassifier:
        with in_scope(self.strategy):
            return self.hypermodel.build(trial.hyperparameters)

    def restore(self, model: TextClassifier, trial: Any) -> bool:
        """Give the model the trial's weights, unless they are on another machine's disk."""
        if not (path := self._weights_path(trial)).exists():
            return False
        with np.load(path, allow_pickle=False) as archive:
            model.set_weights(list(archive.values()))
        return True

    def _weights_path(self, trial: Any) -> Path:
        return Path(self.get_trial_dir(trial.trial_id), WEIGHTS_FILE)
