"""Keeping a round's progress in the checkpoint, and going on from it."""

from typing import Any

import keras

from keras_textcls.fitting.safeguards import StopOnDivergence
from keras_textcls.training.checkpoint import Checkpoint


def variables_of(model: keras.Model) -> list[keras.Variable]:
    """Unlike its weights, a model's variables include the state of its random draws."""
    return [*model.variables, *model.optimizer.variables]


class Recorder(keras.callbacks.Callback):
    """Saves after each epoch, and restores when training begins.

    List it after `guard` and `stopping`, whose findings it saves.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        name: str,
        guard: StopOnDivergence,
        stopping: keras.callbacks.EarlyStopping | None,
    ) -> None:
        super().__init__()
        self.checkpoint = checkpoint
        self.name = name
        self.guard = guard
        self.stopping = stopping

    def on_train_begin(self, logs: Any = None) -> None:
        arrays, self.checkpoint.arrays = self.checkpoint.arrays, {}
        if not arrays:
            return
        for index, variable in enumerate(variables_of(self.model)):
            variable.assign(arrays[f"now_{index}"])
        if self.stopping is not None and (counters := self.checkpoint.state.stopping):
            vars(self.stopping).update(counters)
            count = len(self.model.weights)
            self.stopping.best_weights = [arrays[f"best_{index}"] for index in range(count)]

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.guard.epoch:
            return  # the last good epoch is the one that is stored
        state = self.checkpoint.state
        state.epochs[self.name] = epoch + 1
        if self.model.stop_training:
            state.stopped.append(self.name)
        if self.name == "first_round":
            for name, value in logs.items():
                state.history.setdefault(name, []).append(float(value))
        if not self.checkpoint.writes:
            return
        arrays = {f"now_{i}": each.numpy() for i, each in enumerate(variables_of(self.model))}
        if self.stopping is not None:
            state.stopping = {x: getattr(self.stopping, x) for x in ("wait", "best", "best_epoch")}
            arrays |= {f"best_{i}": best for i, best in enumerate(self.stopping.best_weights)}
        self.checkpoint.write(arrays)
