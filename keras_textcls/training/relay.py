"""Showing a run's two rounds to the user's callbacks as one training."""

from collections.abc import Callable, Sequence
from typing import Any

import keras


def _passed_on(hook: str) -> Callable[..., None]:
    return lambda self, *args, **kwargs: self._call(hook, *args, **kwargs)


class Relay(keras.callbacks.Callback):
    """Its callbacks see one beginning, one end, and epochs that count on.

    Attributes:
        total: The epochs that are planned, over both rounds.
        offset: The epochs of the round before this one.
        carried: The `val_` figures to report in a round that has no validation rows left.
    """

    def __init__(self, callbacks: Sequence[keras.callbacks.Callback]) -> None:
        super().__init__()
        self.callbacks = list(callbacks)
        self.total = self.offset = 0
        self.carried: dict[str, float] = {}
        self._open = False
        self._logs: Any = None

    def on_train_begin(self, logs: Any = None) -> None:
        self._call("set_params", self.params | {"epochs": self.total})
        if not self._open:
            self._open = True
            self._call("set_model", self.model)
            self._call("on_train_begin", logs)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._call("on_epoch_begin", self.offset + epoch, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._logs = logs | self.carried
        self._call("on_epoch_end", self.offset + epoch, self._logs)

    def close(self) -> None:
        """Tell the callbacks that the training is over."""
        if self._open:
            self._open = False
            self._call("on_train_end", self._logs)

    on_train_batch_begin = _passed_on("on_train_batch_begin")
    on_train_batch_end = _passed_on("on_train_batch_end")
    on_test_begin = _passed_on("on_test_begin")
    on_test_end = _passed_on("on_test_end")
    on_test_batch_begin = _passed_on("on_test_batch_begin")
    on_test_batch_end = _passed_on("on_test_batch_end")

    def _call(self, hook: str, *args: Any, **kwargs: Any) -> None:
        for callback in self.callbacks:
            getattr(callback, hook)(*args, **kwargs)
