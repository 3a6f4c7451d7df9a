"""The file of answers, and beside it the file of classes that the user has added or renamed.

Every change takes a lock, reads the files again if anything else has written to them, and replaces
them whole. So a kill, a full disk or a second process loses no answer.
"""

import contextlib
import dataclasses
import fcntl
import functools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keras_textcls.data import ReadOptions, check_writable, write_results
from keras_textcls.data.formats import read_table
from keras_textcls.data.formulas import unguarded
from keras_textcls.data.label_cells import all_labels, as_list
from keras_textcls.data.messages import listed
from keras_textcls.data.table import cell_text, is_blank
from keras_textcls.teachers.forms import NONE_OF_THESE
from keras_textcls.text.corpus import group_of

COLUMNS = ("text", "label", "picked")
CLASS_COLUMNS = ("name", "description", "formerly")
RANDOM, CHOSEN = "random", "chosen"

Row = dict[str, str]
Labels = tuple[str, ...] | None
"""A text's classes, or `None` if it was skipped."""


class Answer(NamedTuple):
    text: str
    labels: Labels
    picked: str


@dataclasses.dataclass(frozen=True, eq=False)
class Contents:
    """What the files held at one time. A change makes a new one, so threads can share it.

    Attributes:
        rows: Of the file of answers, with any columns that the user has added.
        named: The description of each class that was given or added.
        renamed: For each class that was renamed or merged, today's name.
        off_topic: The labels that mean "none of these". New answers get the first.
    """

    rows: Sequence[Row]
    named: Mapping[str, str]
    renamed: Mapping[str, str]
    off_topic: Sequence[str]
    multi_label: bool

    @functools.cached_property
    def answers(self) -> dict[bytes, Answer]:
        """By each text's `group_of`, oldest first. Of copies, the last with a label counts."""
        found: dict[bytes, Answer] = {}
        for row in self.rows:
            key, labels = key_of(row["text"]), self.labels_in(row["label"])
            if row["text"] and (labels is not None or key not in found):
                found[key] = Answer(row["text"], labels, row["picked"].lower())
        return found

    @functools.cached_property
    def classes(self) -> dict[str, str]:
        """The named classes, and any others that the answers hold."""
        used = (name for answer in self.answers.values() for name in answer.labels or ())
        names = dict.fromkeys([*self.named, *used])
        return {name: self.named.get(name, "") for name in names if name not in self.off_topic}

    @property
    def strays(self) -> list[str]:
        """The off-topic labels that some answer has."""
        used = {answer.labels for answer in self.answers.values()}
        return [name for name in self.off_topic if (name,) in used]

    def spelled(self, name: str) -> str:
        """Today's name of a class, whose capitals a spreadsheet may have changed."""
        return self._spellings.get(name.casefold(), name)

    def labels_in(self, cell: str) -> Labels:
        if not cell:
            return None
        if not self.multi_label:
            return (self.spelled(cell),)
        names = dict.fromkeys(map(self.spelled, all_labels(cell, "|")))
        return tuple(name for name in names if name not in self.off_topic)

    def cell_for(self, labels: Labels) -> str:
        """Multi-label answers are lists, so that "no class" differs from "no answer"."""
        if labels is None or not self.multi_label:
            return labels[0] if labels else ""
        return "[" + ", ".join(f"'{x}'" if '"' in x else f'"{x}"' for x in labels) + "]"

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        names = {**self.renamed, **{name: name for name in (*self.off_topic, *self.named)}}
        return {old.casefold(): new for old, new in names.items()}


key_of = functools.lru_cache(100_000)(group_of)
"""The key of an answered text. It is cached, because each change looks at every row."""


class Sheet:
    """Reads and writes both files. `given` holds the classes that the user started with."""

    def __init__(
        self, path: Path, given: Mapping[str, str], off_topic: Sequence[str], multi_label: bool
    ) -> None:
        if path.suffix.lower() != ".csv":
            raise ValueError(f"The answers are kept as CSV, so {path} must end in .csv.")
        check_writable(path)
        self.path, self.classes_path = path, path.with_suffix(".classes.csv")
        self._given = given
        self._stamps: list[tuple[int, ...]] = [(), ()]
        self.contents = Contents([], given, {}, off_topic or [NONE_OF_THESE], multi_label)
        self.refresh()

    def refresh(self) -> Contents:
        """The contents, read again if the files have changed. A deleted file deletes no answer."""
        stamps = [_stamp(self.path), _stamp(self.classes_path)]
        if stamps != self._stamps:
            changes: dict[str, Any] = self._read_classes() if stamps[1] else {}
            if stamps[0]:
                rows = changes["rows"] = _read(self.path, COLUMNS, 2)
                if any(as_list(row["label"]) is not None for row in rows):
                    changes["multi_label"] = True
            self.contents, self._stamps = dataclasses.replace(self.contents, **changes), stamps
        return self.contents

    @contextlib.contextmanager
    def locked(self) -> Iterator[Contents]:
        """Keep other processes out, and yield the latest contents. Write only inside this.

        The lock is on the folder, since each change replaces the file.
        """
        folder = self.path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield self.refresh()
        finally:
            os.close(descriptor)

    def write_answer(self, text: str, answer: Answer | None) -> None:
        """Add a text's answer or correct it. `None` takes its row out."""
        key, rows = group_of(text), list(self.contents.rows)
        own = [place for place, row in enumerate(rows) if key_of(row["text"]) == key]
        if answer is None:
            rows = [row for place, row in enumerate(rows) if place not in own]
        else:
            cell = {"label": self.contents.cell_for(answer.labels)}
            for place in own:
                rows[place] = rows[place] | cell
            rows += [] if own else [{"text": text, **cell, "picked": answer.picked}]
        self._write_rows(rows)

    def write_classes(self, named: Mapping[str, str], renamed: Mapping[str, str]) -> None:
        """The classes are written first. If the answers do not follow, they are renamed as read."""
        rows = []
        for name in dict.fromkeys([*named, *renamed.values()]):
            former = [old for old, new in renamed.items() if new == name]
            cells = name, named.get(name, ""), json.dumps(former) if former else ""
            rows.append(dict(zip(CLASS_COLUMNS, cells, strict=True)))
        write_results(rows, self.classes_path, overwrite=True)
        self.contents = dataclasses.replace(self.contents, named=named, renamed=renamed)
        self._stamps[1] = _stamp(self.classes_path)
        self._write_rows(self.contents.rows)

    def _write_rows(self, rows: Sequence[Row]) -> None:
        old = self.contents
        rows = [row | {"label": old.cell_for(old.labels_in(row["label"]))} for row in rows]
        columns = list(dict.fromkeys([*(rows[0] if rows else ()), *COLUMNS]))
        write_results(rows, self.path, columns=columns, overwrite=True)
        self.contents, self._stamps[0] = dataclasses.replace(old, rows=rows), _stamp(self.path)

    def _read_classes(self) -> dict[str, Any]:
        """The file's classes, and those given that it does not know under any name."""
        rows = _read(self.classes_path, CLASS_COLUMNS, 1)
        try:
            renamed = {old: x["name"] for x in rows for old in json.loads(x["formerly"] or "[]")}
        except (ValueError, TypeError):
            raise ValueError(
                f'In {self.classes_path}, "formerly" must be empty or a list such as ["old name"].'
            ) from None
        named = {row["name"]: row["description"] for row in rows if row["name"]}
        given = {name: x for name, x in self._given.items() if name not in renamed}
        named |= {name: x for name, x in given.items() if x or name not in named}
        return {"named": named, "renamed": renamed}


def _read(path: Path, columns: Sequence[str], needed: int) -> list[Row]:
    """Every row, with all of `columns`. The file must have the first `needed` of those."""
    table = read_table(path, "csv", ReadOptions(header=True))
    names = [name.lower() if name.lower() in columns else name for name in table.columns]
    if not set(columns[:needed]) <= set(names) or len(set(names)) < len(names):
        raise ValueError(
            f"{path} has the columns {listed(table.columns)}, but needs "
            f"{' and '.join(columns[:needed])}, and no name twice; rename them, or choose "
            "another output."
        )
    empty = dict.fromkeys([*names, *columns], "")
    rows = (cells for _, cells in table.rows() if not is_blank(cells))
    return [
        empty | {x: unguarded(cell_text(y)) for x, y in zip(names, z, strict=False)} for z in rows
    ]


def _stamp(path: Path) -> tuple[int, ...]:
    """What changes when a file is written. It is empty for a file that is missing or empty."""
    found = path.stat() if path.exists() else None
    return (found.st_ino, found.st_mtime_ns, found.st_size) if found and found.st_size else ()
