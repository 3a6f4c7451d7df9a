"""The folder beside a checkpoint or a sweep, which holds a teacher and its cached answers."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

TEACHER, CHECKPOINT = "teacher.keras", "teacher.checkpoint"


@dataclass(frozen=True)
class TeachingFolder:
    """With no path, it keeps nothing. `writes` is false on a worker that is not the chief."""

    path: Path | None = None
    writes: bool = True

    def file(self, name: str) -> Path | None:
        return self.path and self.path / name

    def is_empty(self) -> bool:
        return not (self.path and any(self.path.glob("[!.]*")))

    def clear(self) -> None:
        """Delete our own files, and the folder if that empties it."""
        if not (self.writes and self.path):
            return
        for pattern in (TEACHER, CHECKPOINT, "answers-*.np[yz]", ".partial-*"):
            for path in self.path.glob(pattern):
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.path.rmdir()
