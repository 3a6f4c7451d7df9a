"""One file from which an interrupted training goes on."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_textcls.data import atomic_path
from keras_textcls.fitting.strategies import is_chief, workers_agree

FORMAT_VERSION = 1


class Checkpoint(keras.callbacks.Callback):
    """Saves after each epoch, and restores when training begins. List it after `stopping`.

    The file is a NumPy archive: the model's, the optimiser's and the best epoch's weights, and a
    JSON `state`. It is replaced in one step, so a kill at any moment leaves a whole one.

    Args:
        path: The file, or `None` to keep nothing.
        identity: What the training depends on. A file of another identity is refused.
        strategy: Only its chief writes, and all its workers must see the same file.
    """

    def __init__(self, path: Path | None, identity: dict[str, Any], strategy: Any) -> None:
        super().__init__()
        self.path = path
        self.stopping: keras.callbacks.EarlyStopping | None = None
        self._writes = path is not None and is_chief(strategy)
        self.state: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "identity": json.loads(json.dumps(identity)),
            "stage": 0,
            "epoch": 0,
            "stopped": False,
            "history": {},
        }
        self._arrays: dict[str, np.ndarray] = {}
        if not workers_agree(strategy, json.dumps(identity)):
            raise ValueError("The workers differ in data or settings; run one command on them all.")
        if path is not None and path.exists():
            self._read(path)
        if not workers_agree(strategy, json.dumps([self.state["stage"], self.state["epoch"]])):
            raise ValueError(f"The workers do not all see {path}; put it on a shared disk.")

    def next_stage(self, **results: Any) -> None:
        """Start counting epochs afresh, and keep what the stage before found."""
        self.state |= {"stage": self.state["stage"] + 1, "epoch": 0, "stopped": False, **results}
        self.stopping = None

    def discard(self) -> None:
        if self._writes and self.path:
            self.path.unlink(missing_ok=True)

    def on_train_begin(self, logs: Any = None) -> None:
        if not self._arrays:
            return
        for index, variable in enumerate(self._variables()):
            variable.assign(self._arrays[f"now_{index}"])
        if self.stopping is not None and "stopping" in self.state:
            vars(self.stopping).update(self.state["stopping"])
            count = len(self.model.weights)
            self.stopping.best_weights = [self._arrays[f"best_{index}"] for index in range(count)]
        self._arrays = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.state |= {"epoch": epoch + 1, "stopped": self.model.stop_training}
        if self.state["stage"] == 0:
            for name, value in logs.items():
                self.state["history"].setdefault(name, []).append(float(value))
        if not (self._writes and self.path):
            return
        arrays = {f"now_{index}": each.numpy() for index, each in enumerate(self._variables())}
        if self.stopping is not None:
            names = ("wait", "best", "best_epoch")
            self.state["stopping"] = {name: getattr(self.stopping, name) for name in names}
            arrays |= {f"best_{i}": best for i, best in enumerate(self.stopping.best_weights)}
        with atomic_path(self.path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, state=json.dumps(self.state), **arrays)

    def _variables(self) -> list[keras.Variable]:
        """Unlike its weights, a model's variables include the state of its random draws."""
        return [*self.model.variables, *self.model.optimizer.variables]

    def _read(self, path: Path) -> None:
        remedy = "Delete it to start afresh, or choose another with --checkpoint."
        try:
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
            state = json.loads(str(arrays.pop("state")))
            version, identity = state["format_version"], state["identity"]
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(f"{path} is not a checkpoint of this package. {remedy}") from None
        if version > FORMAT_VERSION:
            raise ValueError(f"{path} is from a newer keras-textcls; upgrade to go on from it.")
        for name, was in identity.items():
            if (now := self.state["identity"].get(name)) != was:
                change = "differs" if name.endswith("data") else f"was {was!r} and is now {now!r}"
                raise ValueError(f"{path} is from another training: the {name} {change}. {remedy}")
        self.state, self._arrays = state, arrays
