"""A folder for a teacher and its answers, so that an interrupted run repeats neither."""

import contextlib
import hashlib
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from keras_textcls.data import atomic_path

TEACHER, CHECKPOINT = "teacher.keras", "teacher.checkpoint"


class Shelf:
    """With no folder, it keeps nothing.

    Args:
        writes: False on a worker that is not the chief.
    """

    def __init__(self, folder: Path | None = None, writes: bool = True) -> None:
        self.folder = folder
        self.writes = writes and folder is not None

    def path(self, name: str) -> Path | None:
        return self.folder and self.folder / name

    def is_empty(self) -> bool:
        return not (self.folder and any(self.folder.glob("[!.]*")))

    def answers(self, texts: list[str], ask: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        digest = hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
        if (path := self.path(f"answers-{digest}.npy")) and path.exists():
            return np.load(path, allow_pickle=False)
        answers = ask(texts)
        if self.writes and path:
            with self.trying(), atomic_path(path) as partial:
                np.save(partial, answers, allow_pickle=False)
        return answers

    @contextlib.contextmanager
    def trying(self) -> Iterator[None]:
        """A full disk is no reason to lose the teacher."""
        try:
            yield
        except OSError as error:
            warnings.warn(f"Training goes on without keeping its teacher. {error}", stacklevel=3)

    def clear(self) -> None:
        """Delete our own files, and the folder if that empties it."""
        if not (self.writes and self.folder):
            return
        for pattern in (TEACHER, CHECKPOINT, "answers-*.npy", ".partial-*"):
            for path in self.folder.glob(pattern):
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.folder.rmdir()
