"""One file from which an interrupted run goes on."""

import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.classifier.strategies import is_chief
from keras_textcls.data import atomic_path
from keras_textcls.training.state import State

FORMAT_VERSION = 3
REMEDY = "Delete it to start afresh, or choose another with --checkpoint."
_ARRAY = "$array"


class Checkpoint:
    """Owns a run's `state`, and stores it.

    The file is a NumPy archive with a JSON entry. It is replaced in one step, so a kill at any
    moment leaves a whole one. It holds the user's texts, so only its owner can read it.

    Args:
        path: The file, or `None` to keep the state in memory.
        strategy: Only its chief writes.

    Attributes:
        older: The state and the arrays of a file in an earlier format, until they are migrated.
        is_current: Whether the file holds the whole state.
    """

    def __init__(self, path: Path | None = None, strategy: Any = None) -> None:
        self.path = path
        self.writes = path is not None and (strategy is None or is_chief(strategy))
        self.state = State()
        self.older: tuple[dict[str, Any], dict[str, np.ndarray]] | None = None
        self.is_current = False
        if path is not None and path.exists():
            self._read(path)

    def refuse_if(self, difference: str | None) -> None:
        if difference:
            raise ValueError(f"{self.path} is from another training: {difference}. {REMEDY}")

    def save(self) -> None:
        """A checkpoint that cannot be written is no reason to lose the training."""
        if self.writes and self.path:
            self.is_current = False
            try:
                self.write(self.path)
                self.is_current = True
            except OSError as error:
                warnings.warn(f"Training goes on without a new checkpoint. {error}", stacklevel=2)

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> dict[str, str]:
            arrays[name := str(len(arrays))] = array
            return {_ARRAY: name}

        content = {"format_version": FORMAT_VERSION, "results": self.state.stored()}
        state = np.frombuffer(json.dumps(content, default=set_aside).encode(), np.uint8)
        with atomic_path(path, private=True) as partial, partial.open("wb") as file:
            np.savez(file, state=state, **arrays)

    def discard(self) -> None:
        if self.writes and self.path:
            self.path.unlink(missing_ok=True)

    def _read(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
            state = arrays.pop("state")
            stored = json.loads(
                state.tobytes() if state.ndim else str(state),
                object_hook=lambda x: arrays[x[_ARRAY]] if _ARRAY in x else x,
            )
            version = stored["format_version"]
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(f"{path} is not a checkpoint of this package. {REMEDY}") from None
        if version > FORMAT_VERSION:
            raise ValueError(f"{path} is from a newer keras-textcls; upgrade to go on from it.")
        if version < FORMAT_VERSION:
            self.older = stored, arrays
        else:
            self.state, self.is_current = State.from_stored(stored["results"]), True
