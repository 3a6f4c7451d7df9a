"""Apply the labels that a person changed in a `review` file to the data that was reviewed."""

from collections.abc import Callable
from typing import Any

from keras_textcls.data.messages import counted, quoted
from keras_textcls.data.table import Table, cell_text

Label = str | tuple[str, ...]


class Corrections:
    """The rows of review files whose `label` is no longer their `original`.

    A new label goes to every row with that text. An emptied one removes the rows that have that
    text and the original label. Where files disagree, the later one holds.

    Args:
        label_of: Reads a cell's label or labels.
    """

    def __init__(self, tables: list[Table], label_of: Callable[[Any], Label]) -> None:
        self._names = ", ".join(table.name for table in tables)
        self._changes: dict[str, list[tuple[Label, Label | None]]] = {}
        for table in tables:
            for place, cells in table.rows():
                row = dict(zip(table.columns, cells, strict=False))
                try:
                    old, new = label_of(row["original"]), label_of(row["label"])
                except ValueError as error:
                    raise ValueError(f"{table.name}, {table.unit} {place}, {error}") from None
                emptied = not cell_text(row["label"]) and row["label"] != []
                if (text := _key(cell_text(row["text"]))) and (emptied or not _same(old, new)):
                    self._changes.setdefault(text, []).append((old, None if emptied else new))
        self.start()

    def start(self) -> None:
        """Begin a pass over the data."""
        self._unused, self._changed, self._removed = dict.fromkeys(self._changes), 0, 0

    def applied(self, text: str, given: Label) -> Label | None:
        """The row's label as corrected, or `None` if the row was removed."""
        if not self._changes or (key := _key(text)) not in self._changes:
            return given
        self._unused.pop(key, None)
        label = given
        for old, new in self._changes[key]:
            if new is None and _same(old, label):
                self._removed += 1
                return None
            label = label if new is None else new
        self._changed += not _same(label, given)
        return label

    def notes(self) -> list[str]:
        """What the last pass did."""
        if not self._names:
            return []
        removed = f", and removed {counted(self._removed, 'row')}" * bool(self._removed)
        notes = [f"{self._names}: corrected {counted(self._changed, 'label')}{removed}."]
        if self._unused:
            notes.append(
                f"{self._names}: left out the corrections of {counted(len(self._unused), 'text')} "
                f"that the other files do not have, such as {quoted(next(iter(self._unused)))}."
            )
        return notes


def _key(text: str) -> str:
    """A spreadsheet may change a text's line breaks."""
    return " ".join(text.split())


def _same(first: Label, second: Label) -> bool:
    return set(first) == set(second) if isinstance(first, tuple) else first == second
