"""Which trial comes next in a sweep, and the files that let it resume."""

import contextlib
import json
import time
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial

from keras_textcls.data import atomic_path

MOST_TRIALS = 1000
_DRAWS = 50


class DefaultsFirst(keras_tuner.oracles.RandomSearchOracle):
    """The defaults, then untried points at random, until the trials, time or space run out.

    KerasTuner's grid oracle would start from the defaults too, but cannot resume. Its files are
    written in place, so a full disk leaves them unreadable; these are replaced only when whole.
    """

    def __init__(self, max_trials: int, deadline: float, seed: int) -> None:
        objective = keras_tuner.Objective("score", "max")
        # A seed of 0 would mean none.
        super().__init__(objective, max_trials, seed + 1, max_consecutive_failed_trials=MOST_TRIALS)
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

    def in_order(self) -> list[Trial]:
        return [self.trials[name] for name in sorted(self.trials, key=int)]

    def finished(self) -> int:
        return sum(trial.status == "COMPLETED" for trial in self.trials.values())

    def save(self) -> None:
        write_json(Path(self._project_dir, "oracle.json"), self.get_state())

    def _save_trial(self, trial: Trial) -> None:
        path = Path(self._project_dir, f"trial_{trial.trial_id}", "trial.json")
        write_json(path, trial.get_state())

    def reload(self) -> None:
        """Go on from the trials' own files. One that did not complete is tried again."""
        for path in sorted(Path(self._project_dir).glob("trial_*/trial.json")):
            with contextlib.suppress(json.JSONDecodeError):  # cut short, by an earlier release
                trial = Trial.from_state(json.loads(path.read_bytes()))
                self.trials[trial.trial_id] = trial
        for name in sorted(self.trials, key=int):
            trial = self.trials[name]
            self.update_space(trial.hyperparameters)
            self._record_values(trial)
            self.start_order.append(name)
            (self.end_order if trial.status == "COMPLETED" else self._retry_queue).append(name)


def write_json(path: Path, value: Any) -> None:
    with atomic_path(path, private=True) as partial:
        partial.write_text(json.dumps(value), encoding="utf-8")
