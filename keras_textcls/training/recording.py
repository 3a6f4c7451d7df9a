"""One round of `fit` that stores its state after each epoch, and goes on from a stored one."""

import dataclasses
from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.safeguards import StopOnDivergence
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.state import Round


def fit_round(
    model: TextClassifier,
    start: Snapshot,
    rows: Corpus,
    so_far: Round | None,
    store: Callable[[Round], None],
    stopping: keras.callbacks.EarlyStopping | None,
    **arguments: Any,
) -> Round:
    """Train from the snapshot, or go on from where the round has come `so_far`.

    Args:
        store: Is called with the round after each epoch, and at its end.
        **arguments: For `fit`. They include `epochs` and `callbacks`.
    """
    so_far = so_far or Round(start)
    if so_far.done:
        return so_far
    start.restore(model)
    guard = StopOnDivergence()
    recorder = _Recorder(so_far, store, guard, stopping)
    arguments["callbacks"] = [guard, *filter(None, [stopping]), recorder, *arguments["callbacks"]]
    model._initial_epoch = None
    first = arguments["epochs"] if so_far.stopped else so_far.epochs
    model.fit(rows, initial_epoch=first, verbose=0, **arguments)
    ended = {"snapshot": Snapshot.of(model), "diverged": bool(guard.epoch), "stopping": {}}
    result = dataclasses.replace(recorder.round, done=True, **ended)  # type: ignore[arg-type]
    if result.epochs:
        store(result)
    return result


class _Recorder(keras.callbacks.Callback):
    """It is listed after `guard` and `stopping`, whose findings it stores."""

    def __init__(
        self,
        so_far: Round,
        store: Callable[[Round], None],
        guard: StopOnDivergence,
        stopping: keras.callbacks.EarlyStopping | None,
    ) -> None:
        super().__init__()
        self.round, self.store = so_far, store
        self.guard, self.stopping = guard, stopping

    def on_train_begin(self, logs: Any = None) -> None:
        if self.round.epochs:
            self.round.snapshot.restore(self.model)
            if self.stopping is not None:
                vars(self.stopping).update(self.round.stopping)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.guard.epoch:
            return  # The last good epoch is the one that stays stored.
        before = self.round
        kept = ("wait", "best", "best_epoch", "best_weights") if self.stopping else ()
        self.round = Round(
            Snapshot.of(self.model),
            epochs=epoch + 1,
            stopped=bool(self.model.stop_training),
            history={x: [*before.history.get(x, ()), float(logs[x])] for x in logs},
            rates=[*before.rates, float(np.asarray(self.model.optimizer.learning_rate))],
            stopping={name: getattr(self.stopping, name) for name in kept},
        )
        self.store(self.round)
