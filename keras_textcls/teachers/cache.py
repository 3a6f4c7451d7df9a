"""A free teacher's answers, kept by text until its student is finished."""

import contextlib
import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from keras_textcls.data.atomic import atomic_path, private_folder
from keras_textcls.teachers.teacher import FREE_BATCH, Answer, Teacher
from keras_textcls.teachers.watch import BrokenTeacherError, Watch

PATTERN = "answers-*.npz"
Track = Callable[[Iterable[Answer], int], Iterable[Answer]]


class CachedTeacher:
    """Asks about each text once, however many folds, trials and resumed runs need it.

    Args:
        folder: Where the answers outlive the process, if anywhere. It holds one teacher's.
        writes: False on a worker that is not the chief.
    """

    def __init__(self, teacher: Teacher, folder: Path | None, writes: bool = True) -> None:
        self.teacher = teacher
        self._folder = folder if writes else None
        self._watch = Watch(teacher)
        self._rows: dict[bytes, np.ndarray] = {}
        for path in folder.glob(PATTERN) if folder else ():
            with np.load(path, allow_pickle=False) as stored:
                self._rows.update(zip(map(bytes, stored["keys"]), stored["rows"], strict=True))

    def __call__(self, texts: Sequence[str], track: Track | None = None) -> np.ndarray:
        """A row of probabilities for each text, which is NaN where the answer was unusable."""
        missing = list({key: x for x in texts if (key := _key(x)) not in self._rows}.values())
        # The order is random, so that the first answers show the usual speed and the usual classes.
        missing = [missing[index] for index in np.random.default_rng(0).permutation(len(missing))]
        answers = self._watch.answers(missing)
        fresh = []
        try:
            for answer in track(answers, len(missing)) if track and missing else answers:
                fresh.append(answer)
                if len(fresh) == FREE_BATCH:
                    self.add(fresh)
                    fresh = []
        except BrokenTeacherError:
            self._forget()
            raise
        self.add(fresh)
        rows = np.array([self._rows[_key(text)] for text in texts], np.float32)
        return rows.reshape(len(texts), len(self.teacher.classes.columns))

    def add(self, answers: Sequence[Answer]) -> None:
        fresh = [answer for answer in answers if _key(answer.text) not in self._rows]
        self._rows |= {_key(answer.text): answer.row for answer in fresh}
        self.store(fresh, self._folder)

    @staticmethod
    def store(answers: Sequence[Answer], folder: Path | None) -> None:
        if answers and folder:
            keys = b"".join(_key(answer.text) for answer in answers)
            name = PATTERN.replace("*", hashlib.sha256(keys).hexdigest()[:16])
            with (
                despite_a_full_disk(),
                atomic_path(private_folder(folder) / name, private=True) as new,
            ):
                table = np.frombuffer(keys, np.uint8).reshape(len(answers), -1)
                np.savez(new, keys=table, rows=np.array([answer.row for answer in answers]))

    def _forget(self) -> None:
        self._rows.clear()
        self._watch = Watch(self.teacher)
        for path in self._folder.glob(PATTERN) if self._folder else ():
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def despite_a_full_disk() -> Iterator[None]:
    """Failing to store a teacher is no reason to stop its work."""
    try:
        yield
    except OSError as error:
        warnings.warn(f"Training goes on without keeping its teacher. {error}", stacklevel=3)


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
