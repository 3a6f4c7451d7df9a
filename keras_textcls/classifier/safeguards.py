"""What keeps a call to `fit` from damaging a model."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.data.messages import listed
from keras_textcls.models.text_model import TextModel
from keras_textcls.text.corpus import Corpus

MOST_ABSENT = 0.1
"""Of what a model has learned, the share whose classes a later `fit` may lack."""


def learned_rows(model: TextModel) -> np.ndarray:
    """For each class. A trained model of format 1 kept no counts, so its classes count alike."""
    if model.facts.learned_rows is not None:
        return np.array(model.facts.learned_rows)
    trained = model.facts.history is not None or (model.compiled and _steps(model) > 0)
    return np.full(model.num_classes, int(trained))


def absent_classes(model: TextModel, corpus: Corpus, allow_forgetting: bool) -> bool:
    """Whether the rows lack a class that the model knows. If they lack many, they are refused."""
    known = learned_rows(model)
    absent = (known > 0) & (corpus.rows_by_class(model.class_names) == 0)
    if known[absent].sum() > MOST_ABSENT * known.sum() and not allow_forgetting:
        names = listed((model.class_names[index] for index in np.flatnonzero(absent)), 3)
        raise ValueError(
            f"These rows lack {absent.sum():,} of the model's {model.num_classes:,} classes "
            f"({names}), and fit would make it forget them. Fit on old and new rows together, or "
            "pass allow_forgetting=True."
        )
    return bool(absent.any())


@contextlib.contextmanager
def undone_if_refused(model: TextModel) -> Iterator[None]:
    """Put back what `fit` changes before its first step, if it fails without taking one."""
    before, steps = Snapshot.of(model), _steps(model)
    try:
        yield
    except BaseException:
        if _steps(model) == steps:
            before.restore(model)
        raise


def _steps(model: TextModel) -> int:
    return int(tf.convert_to_tensor(model.optimizer.iterations))


class StopOnDivergence(keras.callbacks.Callback):
    """Stops when the loss or a weight is not finite, and goes back to the last good epoch.

    List it first, so that other callbacks see only good weights.

    Attributes:
        epoch: Counted from 1, the epoch that went wrong; 0 while none has.
    """

    def on_train_begin(self, logs: Any = None) -> None:
        self.epoch = 0
        self._good: Snapshot | None = None

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._running = epoch + 1
        if self._good is None:  # Not sooner, since a checkpoint restores when training begins.
            self._good = Snapshot.of(self.model)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not np.isfinite(logs.get("loss", 0)).all():
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._check([logs.get(name, 0) for name in ("loss", "val_loss")])

    def on_train_end(self, logs: Any = None) -> None:
        if self._good:
            self._check([])
        self._good = None

    def _check(self, losses: list[Any]) -> None:
        now = Snapshot.of(self.model)
        if now.is_finite() and all(np.isfinite(loss).all() for loss in losses):
            self._good = now
            return
        assert self._good is not None
        self._good.restore(self.model)
        self.epoch, self.model.stop_training = self._running, True
        warnings.warn(
            f"Training diverged in epoch {self.epoch}: the loss or the weights became NaN or "
            "infinite. It stopped, and kept the last good weights; try a lower learning_rate.",
            stacklevel=2,
        )
