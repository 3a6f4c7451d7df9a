"""One file from which an interrupted run goes on."""

import json
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.classifier.strategies import is_chief
from keras_textcls.data import atomic_path

FORMAT_VERSION = 3
REMEDY = "Delete it to start afresh, or choose another with --checkpoint."
_ARRAY = "$array"


class Checkpoint:
    """Stores each stage's result under a name, and knows nothing of the stages.

    A result is lists, dicts, numbers, strings and NumPy arrays. The file is a NumPy archive with a
    JSON `state`. It is replaced in one step, so a kill at any moment leaves a whole one.

    Args:
        path: The file, or `None` to keep the results in memory.
        strategy: Only its chief writes.

    Attributes:
        older: The state and the arrays of a file in an earlier format, until they are migrated.
        is_current: Whether the file holds all the results.
    """

    def __init__(self, path: Path | None = None, strategy: Any = None) -> None:
        self.path = path
        self.writes = path is not None and (strategy is None or is_chief(strategy))
        self.results: dict[str, Any] = {}
        self.older: tuple[dict[str, Any], dict[str, np.ndarray]] | None = None
        self.is_current = False
        if path is not None and path.exists():
            self._read(path)

    def once(self, name: str, stage: Callable[[], Any], save: bool = True) -> Any:
        """The stored result, or else the stage's. A stored tuple comes back as a list."""
        if name not in self.results:
            self.results[name] = stage()
            if save:
                self.save()
        return self.results[name]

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

        content = {"format_version": FORMAT_VERSION, "results": self.results}
        state = np.frombuffer(json.dumps(content, default=set_aside).encode(), np.uint8)
        with atomic_path(path) as partial, partial.open("wb") as file:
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
            self.results, self.is_current = stored["results"], True
