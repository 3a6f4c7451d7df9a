"""One file from which an interrupted run goes on."""

import dataclasses
import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.data import atomic_path
from keras_textcls.fitting.strategies import is_chief, workers_agree
from keras_textcls.training.editions import EDITIONS
from keras_textcls.training.identity import LAYERS, stable_name
from keras_textcls.training.state import State

FORMAT_VERSION = 2
_REMEDY = "Delete it to start afresh, or choose another with --checkpoint."


class Checkpoint:
    """Stores a run's state and arrays, and knows nothing of its stages.

    The file is a NumPy archive with a JSON `state`. It is replaced in one step, so a kill at any
    moment leaves a whole one.

    Args:
        path: The file, or `None` to keep nothing.
        strategy: Only its chief writes, and all its workers must see the same file.

    Attributes:
        edition: The number of the edition that the stored run began under, if there is one.
        arrays: The stored weights, until a round takes them.
    """

    def __init__(self, path: Path | None, strategy: Any) -> None:
        self.path = path
        self.strategy = strategy
        self.writes = path is not None and is_chief(strategy)
        self.edition: int | None = None
        self.state = State()
        self.arrays: dict[str, np.ndarray] = {}
        self._identity: dict[str, Any] | None = None
        if path is not None and path.exists():
            self._read(path)

    def claim(self, identity: dict[str, Any], edition: int) -> None:
        """Keep this run's state from now on, or refuse if the file is of another run."""
        identity = json.loads(json.dumps(identity))
        if not workers_agree(self.strategy, json.dumps(identity)):
            raise ValueError("The workers differ in data or settings; run one command on them all.")
        stored = identity if self._identity is None else self._identity
        for name in {LAYERS: None} | stored | identity:
            was, now = stored.get(name), identity.get(name)
            if was != now and not (name == LAYERS and was is None):
                change = f"was {was!r} and is now {now!r}"
                change = {"data": "differs", "layers": "differ"}.get(name.split()[-1], change)
                raise ValueError(
                    f"{self.path} is from another training: the {name} {change}. {_REMEDY}"
                )
        if not workers_agree(self.strategy, json.dumps([self.state.done, self.state.epochs])):
            raise ValueError(f"The workers do not all see {self.path}; put it on a shared disk.")
        self._identity, self.edition = identity, edition

    def begin(self) -> None:
        """Write the identity before the first epoch, to say whose teacher is beside the file."""
        if not self.state.epochs:
            self.write({})

    def disown(self) -> None:
        """Let any run claim the file."""
        self._identity = self.edition = None

    def write(self, arrays: dict[str, np.ndarray]) -> None:
        """A checkpoint that cannot be written is no reason to lose the training."""
        if not (self.writes and self.path):
            return
        header = {"format_version": FORMAT_VERSION, "identity": self._identity}
        state = json.dumps(header | {"edition": self.edition} | dataclasses.asdict(self.state))
        try:
            with atomic_path(self.path) as partial, partial.open("wb") as file:
                np.savez(file, state=state, **arrays)  # type: ignore[arg-type]
        except OSError as error:
            warnings.warn(f"Training goes on without a new checkpoint. {error}", stacklevel=2)

    def discard(self) -> None:
        if self.writes and self.path:
            self.path.unlink(missing_ok=True)

    def _read(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as archive:
                self.arrays = dict(archive)
            stored = json.loads(str(self.arrays.pop("state")))
            version, self._identity = stored.pop("format_version"), stored.pop("identity")
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(f"{path} is not a checkpoint of this package. {_REMEDY}") from None
        if version > FORMAT_VERSION or stored.get("edition", 1) > len(EDITIONS):
            raise ValueError(f"{path} is from a newer keras-textcls; upgrade to go on from it.")
        if version == 1 and self._identity:
            self._identity["architecture"] = stable_name(self._identity["architecture"])
            stored = _from_format_1(**stored)
        self.edition = stored.pop("edition")
        self.state = State(**stored)


def _from_format_1(stage: int, epoch: int, stopped: bool, **rest: Any) -> dict[str, Any]:
    """Its stage 0 was the first round, and its stage 1 the last."""
    name = "last_round" if stage else "first_round"
    return rest | {
        "edition": 1,
        "done": ["first_round", "calibrate"] if stage else [],
        "epochs": {"first_round": len(rest["history"]["loss"]), name: epoch},
        "stopped": [name] if stopped else [],
    }
