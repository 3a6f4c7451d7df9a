"""A recipe's optimiser, schedule and stopping rule."""

import math
from collections.abc import Sequence
from typing import Any

import keras

from keras_textcls.classifier.stopping import Stopping
from keras_textcls.classifier.table_adam import TableAdam
from keras_textcls.models.recipe import Recipe

WARM_UP = 0.05
STEP_DOWN_AT = (0.83, 0.93, 0.98)
"""The dense network's authors cut the rate at the first two; the third reaches the paper's 1e-5."""


def peak_rate(recipe: Recipe) -> float:
    """A model built without `from_examples` has had nothing picked from its data."""
    return recipe.learning_rate or 0.001


def recipe_optimizer(recipe: Recipe) -> keras.optimizers.Optimizer:
    if recipe.optimizer == "sgd":
        return keras.optimizers.SGD(peak_rate(recipe), momentum=0.9)
    if recipe.optimizer == "adam":
        return TableAdam(peak_rate(recipe), table_step=None)
    return TableAdam(peak_rate(recipe))


def rate_factor(schedule: str, progress: float) -> float:
    """The share of the peak learning rate, `progress` of the way through training."""
    if schedule == "steps":
        return 0.1 ** sum(progress >= point for point in STEP_DOWN_AT)
    if schedule == "constant":
        return 1.0
    if progress < WARM_UP:
        return progress / WARM_UP
    return (1 + math.cos(math.pi * min((progress - WARM_UP) / (1 - WARM_UP), 1))) / 2


class Schedule(keras.callbacks.Callback):
    """Runs the rate through a schedule over the epochs of this `fit`.

    Between steps the optimiser holds the peak, so that a model saved then can train on from it.
    """

    def __init__(self, schedule: str, peak: float) -> None:
        super().__init__()
        self.schedule = schedule
        self.peak = peak

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        progress = (self.epoch + (batch + 0.5) / self.params["steps"]) / self.params["epochs"]
        self.model.optimizer.learning_rate.assign(self.peak * rate_factor(self.schedule, progress))

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.model.optimizer.learning_rate.assign(self.peak)


def recipe_callbacks(
    recipe: Recipe, given: list[keras.callbacks.Callback], peak: float | None, stops: bool
) -> list[keras.callbacks.Callback]:
    """The recipe's schedule and early stopping, except where the user brought their own."""
    callbacks = []
    if peak is not None and not sets_the_rate(given):
        callbacks.append(Schedule(recipe.schedule, peak))
    if stops and recipe.patience and not _any_is(given, keras.callbacks.EarlyStopping):
        callbacks.append(Stopping(recipe.patience))
    return callbacks


def sets_the_rate(callbacks: Sequence[keras.callbacks.Callback]) -> bool:
    stock = keras.callbacks
    return _any_is(callbacks, Schedule, stock.LearningRateScheduler, stock.ReduceLROnPlateau)


def _any_is(callbacks: Sequence[keras.callbacks.Callback], *kinds: type) -> bool:
    """Also looks inside a callback that stands for a list of them."""
    return any(
        isinstance(each, kinds) or _any_is(getattr(each, "callbacks", ()), *kinds)
        for each in callbacks
    )
