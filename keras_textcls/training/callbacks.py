"""Showing a run's two rounds to the user's callbacks as one training."""

from collections.abc import Callable, Sequence
from typing import Any

import keras

from keras_textcls.classifier.optimizers import sets_the_rate


class UserCallbacks:
    """They see one beginning, one end, and epochs that count on.

    Attributes:
        stoppers: The user's `EarlyStopping`s. They judge the first round, and end with it.
        others: The rest.
    """

    def __init__(self, callbacks: Sequence[keras.callbacks.Callback] = ()) -> None:
        given = keras.tree.flatten(list(callbacks))
        if strange := [x for x in given if not isinstance(x, keras.callbacks.Callback)]:
            raise ValueError(f"callbacks holds {strange[0]!r:.60}, which is no Keras callback.")
        self.stoppers = [x for x in given if isinstance(x, keras.callbacks.EarlyStopping)]
        self.others = [x for x in given if x not in self.stoppers]
        self.set_the_rate = sets_the_rate(self.others)
        self.begun = False
        self.last_logs: Any = None

    def call(self, hook: str, *args: Any, **kwargs: Any) -> None:
        for callback in self.others:
            getattr(callback, hook)(*args, **kwargs)

    def close(self) -> None:
        """Tell them that the training is over."""
        if self.begun:
            self.begun = False
            self.call("on_train_end", self.last_logs)


def _passed_on(hook: str) -> Callable[..., None]:
    return lambda self, *args, **kwargs: self.user.call(hook, *args, **kwargs)


class InRound(keras.callbacks.Callback):
    """Passes one round's events on to the user's callbacks.

    Args:
        offset: The epochs of the round before this one.
        total: The epochs that are planned, over both rounds.
        carried: The `val_` figures to report in a round that has no validation rows left.
    """

    def __init__(
        self, user: UserCallbacks, offset: int, total: int, carried: dict[str, float]
    ) -> None:
        super().__init__()
        self.user, self.offset, self.total, self.carried = user, offset, total, carried
        self.callbacks = user.others  # `fit` looks here for a callback that sets the rate.

    def on_train_begin(self, logs: Any = None) -> None:
        self.user.call("set_params", self.params | {"epochs": self.total})
        if not self.user.begun:
            self.user.begun = True
            self.user.call("set_model", self.model)
            self.user.call("on_train_begin", logs)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.user.call("on_epoch_begin", self.offset + epoch, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.user.last_logs = logs | self.carried
        self.user.call("on_epoch_end", self.offset + epoch, self.user.last_logs)

    on_train_batch_begin = _passed_on("on_train_batch_begin")
    on_train_batch_end = _passed_on("on_train_batch_end")
    on_test_begin = _passed_on("on_test_begin")
    on_test_end = _passed_on("on_test_end")
    on_test_batch_begin = _passed_on("on_test_batch_begin")
    on_test_batch_end = _passed_on("on_test_batch_end")
