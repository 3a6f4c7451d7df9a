"""A paid teacher's answers, in a labelled file that outlives the run.

The file is JSON Lines, and is only ever appended to. Each line has these keys:

- `text` and `label`, which is null if the answer was unusable;
- `answer`, the label as the teacher gave it, so that a different `label` is the user's correction;
- `teacher` and `classes`, which say who was asked, and to choose among what;
- `random`, which is true if the text was drawn at random, so that it can measure agreement;
- `probabilities`, if the teacher gave any.

A line with no `teacher` is the user's own. Of two lines about one text, the later one counts.

Each teacher has a private folder in the user's cache for each set of classes. It holds the answers
of runs that name no file, and a symbolic link to every other file, so that later runs find them.
"""

import contextlib
import fcntl
import hashlib
import itertools
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from keras_textcls.data.atomic import check_writable, private_folder, private_opener
from keras_textcls.data.downloads import cache_folder
from keras_textcls.data.messages import listed
from keras_textcls.teachers.teacher import Answer, Teacher
from keras_textcls.text.corpus import group_of

FORMAT_VERSION = 1
SUFFIXES = (".jsonl", ".ndjson")
Line = dict[str, Any]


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
    """One teacher's answers about one set of classes.

    Args:
        path: Where they are kept. With `None`, that is a file in the cache which runs on other
            inboxes share, and only the texts that are given to `recall` count.
        earlier: Files that `recall` searches, along with all others that this teacher has filled.
            With `None` it searches none.

    Attributes:
        entries: By `group_of` their texts, so that a text in other case or spacing is known too.
        paid_for: The groups that the teacher has been asked about.
    """

    def __init__(
        self, path: Path | None, teacher: Teacher, earlier: Iterable[Path] | None = None
    ) -> None:
        self.classes, self._teacher = teacher.classes, teacher.identity()
        self.entries: dict[bytes, Entry] = {}
        self.paid_for: set[bytes] = set()
        described = sorted(self.classes.described().items())
        self._names = _digest([self.classes.multi_label, *(name for name, _ in described)])
        self._classes = f"{self._names}-{_digest(described)}"
        self._folder = cache_folder() / "answers" / f"{_digest(self._teacher, 16)}-{self._classes}"
        self.path = path or self._folder / "answers.jsonl"
        self._earlier = [] if earlier is None else [*earlier, *sorted(self._folder.glob("*.jsonl"))]
        self._wanted: set[bytes] = set()
        self._file: IO[bytes]

    def get(self, text: str) -> Entry | None:
        return self.entries.get(group_of(text))

    def is_begun(self) -> bool:
        """Whether this very teacher has been paid before."""
        lines = itertools.chain.from_iterable(map(_readable_lines, [self.path, *self._earlier]))
        return any(line.get("teacher") == self._teacher for line in lines)

    def recall(self, texts: Iterable[str]) -> None:
        """Read the file, and copy into it what earlier files say about these texts."""
        self._wanted = set(map(group_of, texts))
        with self.opened():
            for path in self._earlier:
                lines = list(_readable_lines(path))
                if not any(map(self._is_ours, lines)):
                    continue
                for line in lines:
                    group = group_of(line["text"])
                    if group in self._wanted and (self._is_ours(line) or not line.get("teacher")):
                        known, entry = self.entries.get(group), self._entry(line, path.resolve())
                        if known is None or entry.checked > known.checked:
                            self._write(line)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Read the file, and hold it for appending. Another process that wants it waits."""
        with contextlib.suppress(OSError):  # The link exists, or the cache cannot be written.
            private_folder(self._folder)
            if self.path.parent != self._folder:
                target = self.path.resolve()
                (self._folder / f"{_digest(str(target), 16)}.jsonl").symlink_to(target)
        check_writable(self.path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with open(self.path, "ab+", buffering=0, opener=private_opener) as self._file:
            fcntl.flock(self._file, fcntl.LOCK_EX)
            self._file.seek(0)
            content = self._file.read()
            last = content.rpartition(b"\n")[2]
            # A crash may have cut the last line short, and the next one must not join it.
            torn = bool(last) and _parsed(last) is None and last.startswith(b'{"text"'[: len(last)])
            self._read(content.removesuffix(last) if torn else content)
            if torn:
                self._file.truncate(len(content) - len(last))
            elif last:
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
        self._write(line)

    def _write(self, line: Line) -> None:
        encoded = json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"
        try:
            while encoded:
                encoded = encoded[self._file.write(encoded) :]
        except OSError as error:
            raise OSError(
                f"Cannot keep the teacher's answers in {self.path}: {error.strerror}. No more are "
                "asked for; free some space, and the same command goes on."
            ) from error
        self._enter(line, self.path)

    def _read(self, content: bytes) -> None:
        redescribed = False
        for number, raw in enumerate(content.split(b"\n"), 1):
            if not raw.strip():
                continue
            place = f"{self.path}, line {number}"
            if (line := _parsed(raw)) is None:
                raise ValueError(
                    f"{place}, is not a JSON object with a text, in UTF-8. Correct it, or name "
                    "another answers file."
                )
            if line.get("format", 1) > FORMAT_VERSION:
                raise ValueError(f"{self.path} is from a newer keras-textcls; upgrade to use it.")
            if not line.get("teacher") or self._is_ours(line):
                redescribed |= line.get("classes", self._classes) != self._classes
                self._enter(line, place)
            elif line.get("label") is not None:
                raise self._refusal(line["teacher"])
        if redescribed:
            warnings.warn(
                f"The classes' descriptions have changed since some answers in {self.path} were "
                "given. Those are used all the same; to ask afresh, name another answers file.",
                stacklevel=2,
            )

    def _is_ours(self, line: Line) -> bool:
        names = str(line.get("classes", self._names)).split("-")[0]
        return line.get("teacher") == self._teacher and names == self._names

    def _enter(self, line: Line, place: object) -> None:
        group = group_of(line["text"])
        if group in self._wanted or self.path.parent != self._folder:
            self.entries[group] = self._entry(line, place)
            if line.get("teacher"):
                self.paid_for.add(group)

    def _entry(self, line: Line, place: object) -> Entry:
        label = None if line.get("label") == "" else line.get("label")
        checked = label is not None and (not line.get("teacher") or label != line.get("answer"))
        soft = label is not None and not checked and line.get("probabilities")
        row = self.classes.row(json.loads(soft) if soft else label)
        if checked and np.isnan(row).any():
            raise ValueError(
                f"{place}: the label {label!r:.60} is none of the classes "
                f"({listed(self.classes.columns, 6)}); correct it."
            )
        known = self.get(line["text"])
        random = bool(line.get("random")) or (known is not None and known.random)
        return Entry(line["text"], row, checked, random)

    def _refusal(self, teacher: str) -> ValueError:
        remedy = (
            "Name another answers file. To learn from these answers too, give this file as data"
        )
        if teacher == self._teacher:
            return ValueError(
                f"{self.path} holds answers that chose among other classes. {remedy}."
            )
        return ValueError(
            f"{self.path} holds the answers of another teacher: {teacher}, and this one is "
            f"{self._teacher}. {remedy}; if the two are the same, replace that name in the file."
        )


def earlier_files(answers: Any, like: Any) -> list[Path] | None:
    """`AnswersFile`'s `earlier`, from `train`'s arguments. A file that is named stands alone."""
    if isinstance(like, str | os.PathLike):
        return [Path(f"{os.fspath(like)}.answers.jsonl")]
    return None if answers is not None and like is None else []


def is_answers_file(path: Any) -> bool:
    """Whether this is the path of a teacher's answers. It reads only the first lines."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in SUFFIXES:
        return False
    lines = itertools.islice(_readable_lines(Path(path)), 1000)
    return any({"teacher", "answer", "classes"} <= line.keys() for line in lines)


def check_answers_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise ValueError(f"Answers are kept as JSON Lines, so the name {path} must end in .jsonl.")
    check_writable(path)
    return Path(path)


def _readable_lines(path: Path) -> Iterator[Line]:
    with contextlib.suppress(OSError):
        if path.is_file():  # Reading a pipe would use it up.
            with path.open("rb") as file:
                yield from filter(None, map(_parsed, file))


def _parsed(raw: bytes) -> Line | None:
    try:
        line = json.loads(raw)
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("text"), str) else None


def _digest(value: Any, length: int = 8) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]
