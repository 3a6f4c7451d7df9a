"""One round of `fit` that stores its state after each epoch, and goes on from a stored one."""

import dataclasses
from typing import Any, Self

import keras
import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.safeguards import StopOnDivergence
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.checkpoint import Checkpoint

FIRST_ROUND, LAST_ROUND = "first_round", "last_round"


@dataclasses.dataclass(frozen=True)
class Round:
    """How far a round has come.

    Attributes:
        snapshot: The model after the last of its `epochs`; once it is `done`, after the kept one.
        stopped: Whether a callback has ended it before its last epoch.
        diverged: Whether it ended because its weights were not finite.
        history: Each epoch's logs.
        rates: The learning rate at the end of each epoch.
        stopping: The attributes of its early stopping.
    """

    snapshot: Snapshot
    epochs: int = 0
    stopped: bool = False
    diverged: bool = False
    done: bool = False
    history: dict[str, list[float]] = dataclasses.field(default_factory=dict)
    rates: list[float] = dataclasses.field(default_factory=list)
    stopping: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def stored(cls, checkpoint: Checkpoint, name: str) -> Self | None:
        result = checkpoint.results.get(name)
        return result and cls(**result | {"snapshot": Snapshot(**result["snapshot"])})

    def store(self, checkpoint: Checkpoint, name: str) -> None:
        checkpoint.results[name] = vars(self) | {"snapshot": vars(self.snapshot)}
        if name == LAST_ROUND:  # A resumed run no longer needs the first round's weights.
            checkpoint.results[FIRST_ROUND] |= {"snapshot": {"values": {}, "facts": {}}}
        checkpoint.save()

    def kept_epoch(self, patience: int | None) -> int:
        """From 0, the epoch whose weights the round ended on."""
        if patience and (losses := self.history.get("val_loss")):
            return losses.index(min(losses))
        return len(self.history.get("loss", [0])) - 1


def fit_round(
    model: TextClassifier,
    start: Snapshot,
    rows: Corpus,
    checkpoint: Checkpoint,
    name: str,
    stopping: keras.callbacks.EarlyStopping | None,
    **arguments: Any,
) -> Round:
    """Train from the snapshot, or from wherever the checkpoint says that this round was.

    Args:
        **arguments: For `fit`. They include `epochs` and `callbacks`.
    """
    so_far = Round.stored(checkpoint, name) or Round(start)
    if so_far.done:
        return so_far
    start.restore(model)
    guard = StopOnDivergence()
    recorder = _Recorder(so_far, checkpoint, name, guard, stopping)
    arguments["callbacks"] = [guard, *filter(None, [stopping]), recorder, *arguments["callbacks"]]
    model._initial_epoch = None
    first = arguments["epochs"] if so_far.stopped else so_far.epochs
    model.fit(rows, initial_epoch=first, verbose=0, **arguments)
    ended = {"snapshot": Snapshot.of(model), "diverged": bool(guard.epoch), "stopping": {}}
    result = dataclasses.replace(recorder.round, done=True, **ended)  # type: ignore[arg-type]
    if result.epochs:
        result.store(checkpoint, name)
    return result


class _Recorder(keras.callbacks.Callback):
    """It is listed after `guard` and `stopping`, whose findings it stores."""

    def __init__(
        self,
        so_far: Round,
        checkpoint: Checkpoint,
        name: str,
        guard: StopOnDivergence,
        stopping: keras.callbacks.EarlyStopping | None,
    ) -> None:
        super().__init__()
        self.round, self.checkpoint, self.name = so_far, checkpoint, name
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
        self.round.store(self.checkpoint, self.name)
