"""A paid teacher's answers, in a labelled file that outlives the run.

The file is JSON Lines, and is only ever appended to. Each line has these keys:

- `text` and `label`, which is null if the answer was unusable;
- `answer`, the label as the teacher gave it, so that a different `label` is the user's correction;
- `teacher` and `classes`, which say who was asked, and to choose among what;
- `random`, which is true if the text was drawn at random, so that it can measure agreement;
- `probabilities`, if the teacher gave any.

A line with no `teacher` is the user's own. Of two lines about one text, the later one counts.
"""

import contextlib
import fcntl
import hashlib
import io
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from keras_textcls.data import check_writable
from keras_textcls.data.messages import listed
from keras_textcls.teachers.teacher import Answer, Teacher
from keras_textcls.text.corpus import group_of

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """What is known about one text. `checked` says that the label is the user's."""

    text: str
    row: np.ndarray
    checked: bool
    random: bool

    @property
    def usable(self) -> bool:
        return not np.isnan(self.row).any()


class AnswersFile:
    """With no path, the answers last only as long as this object.

    Attributes:
        entries: By `group_of` their texts, so that a text in other case or spacing is known too.
        paid_for: The groups that the teacher has been asked about.
    """

    def __init__(self, path: Path | None, teacher: Teacher) -> None:
        self.path, self.classes = path, teacher.classes
        self.entries: dict[bytes, Entry] = {}
        self.paid_for: set[bytes] = set()
        self._teacher = teacher.identity()
        described = sorted(self.classes.described().items())
        names = [self.classes.multi_label, *(name for name, _ in described)]
        self._classes = f"{_digest(names)}-{_digest(described)}"
        self._file: IO[bytes] = io.BytesIO()

    def get(self, text: str) -> Entry | None:
        return self.entries.get(group_of(text))

    def is_begun(self) -> bool:
        """Whether the file holds answers of this very teacher."""
        exists = self.path is not None and self.path.is_file()
        lines = self._lines(self.path.read_bytes()) if exists and self.path else ()
        return any(line.get("teacher") == self._teacher for _, line in lines)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Read the file, and hold it for appending. Another process that wants it waits."""
        if self.path is None:
            yield
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+", buffering=0) as self._file:
            fcntl.flock(self._file, fcntl.LOCK_EX)
            self._file.seek(0)
            content = self._file.read()
            self._read(content)
            if content.strip() and not content.endswith(b"\n"):
                last = content.rpartition(b"\n")[2]
                if _parsed(last) is None:  # a crash cut it short, and it would spoil the file
                    self._file.truncate(len(content) - len(last))
                else:
                    self._file.write(b"\n")
            yield

    def append(self, answer: Answer, random: bool) -> None:
        label = self.classes.label(answer.row)
        said = label if label is not None or answer.said is None else f"{answer.said!s:.200}"
        line = {"text": answer.text, "label": label, "answer": said, "teacher": self._teacher}
        line |= {"classes": self._classes, "random": random, "format": FORMAT_VERSION}
        if label is not None and not np.isin(answer.row, (0, 1)).all():
            shares = zip(self.classes.columns, answer.row.round(4).tolist(), strict=True)
            line["probabilities"] = json.dumps({str(x): round(y, 4) for x, y in shares if y})
        encoded = json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"
        try:
            while encoded:
                encoded = encoded[self._file.write(encoded) :]
        except OSError as error:
            raise OSError(
                f"Cannot keep the teacher's answers in {self.path}: {error.strerror}. No more are "
                "asked for; free some space, and the same command goes on."
            ) from error
        self._enter(0, line)

    def _read(self, content: bytes) -> None:
        redescribed = False
        for number, line in self._lines(content):
            teacher, classes = line.get("teacher"), str(line.get("classes", self._classes))
            same_names = classes.split("-")[0] == self._classes.split("-")[0]
            if teacher and (teacher != self._teacher or not same_names):
                if line.get("label") is None:
                    continue
                raise self._refusal(teacher, same_names)
            redescribed |= classes != self._classes
            self._enter(number, line)
        if redescribed:
            warnings.warn(
                f"The classes' descriptions have changed since some answers in {self.path} were "
                "given. Those are used all the same; to ask afresh, name another answers file.",
                stacklevel=2,
            )

    def _enter(self, number: int, line: dict[str, Any]) -> None:
        group, label = group_of(line["text"]), line.get("label")
        label = None if label == "" else label
        checked = label is not None and (not line.get("teacher") or label != line.get("answer"))
        soft = label is not None and not checked and line.get("probabilities")
        row = self.classes.row(json.loads(soft) if soft else label)
        if checked and np.isnan(row).any():
            raise ValueError(
                f"{self.path}, line {number}: the label {label!r:.60} is none of the classes "
                f"({listed(self.classes.columns, 6)}); correct it."
            )
        random = bool(line.get("random")) or (group in self.entries and self.entries[group].random)
        self.entries[group] = Entry(line["text"], row, checked, random)
        if line.get("teacher"):
            self.paid_for.add(group)

    def _lines(self, content: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
        *whole, last = content.split(b"\n")
        if whole and _parsed(last) is None and last.startswith(b'{"text"'[: len(last)]):
            last = b""
        for number, raw in enumerate([*whole, last], 1):
            if not raw.strip() or (not whole and raw.startswith(b'{"text"') and not _parsed(raw)):
                continue
            if (line := _parsed(raw)) is None:
                raise ValueError(
                    f"{self.path}, line {number}, is not a JSON object with a text, in UTF-8. "
                    "Correct it, or name another answers file."
                )
            if line.get("format", 1) > FORMAT_VERSION:
                raise ValueError(f"{self.path} is from a newer keras-textcls; upgrade to use it.")
            yield number, line

    def _refusal(self, teacher: str, same_names: bool) -> ValueError:
        remedy = (
            "Name another answers file. To learn from these answers too, give this file as data"
        )
        if not same_names:
            return ValueError(
                f"{self.path} holds answers that chose among other classes. {remedy}."
            )
        return ValueError(
            f"{self.path} holds the answers of another teacher: {teacher}, and this one is "
            f"{self._teacher}. {remedy}; if the two are the same, replace that name in the file."
        )


def check_answers_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in (".jsonl", ".ndjson"):
        raise ValueError(f"Answers are kept as JSON Lines, so the name {path} must end in .jsonl.")
    check_writable(path)
    return Path(path)


def _parsed(raw: bytes) -> dict[str, Any] | None:
    try:
        line = json.loads(raw)
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("text"), str) else None


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
