"""One check, over all the rows that were read, of whether they are what the file meant.

A misread file gives a model that looks fine and is useless. Its trace is nearly always the same:
labels turn up where they do not belong, or texts turn up among the labels.
"""

import re
from collections import Counter, defaultdict
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.messages import listed, quoted
from keras_textcls.data.table import Table, cell_text

MOST_SUSPECTS = 1000
LONGEST_LABEL = 100
MOST_SLIPS = 3
"""Rows that may share a label that is really a piece of text."""


class Plausibility:
    """Shown each example of a table, it keeps a little about each label and each odd text."""

    def __init__(self, table: Table, label_column: int, multi_label: bool) -> None:
        self.table = table
        self.after = label_column + 1
        self.multi_label = multi_label
        self.counts: Counter[Any] = Counter()
        self.first: dict[Any, tuple[Any, list[str]]] = {}
        self.neighbours: Counter[str] = Counter()
        self.edges: list[tuple[Any, set[str]]] = []

    def see(self, place: Any, cells: list[Any], text: str, label: Any) -> None:
        delimiter, rest = self.table.delimiter, cells[self.after :]
        if label in self.counts or len(self.counts) < limits.CLASSES:
            self.counts[label] += 1
            if label not in self.first:
                self.first[label] = place, [cell_text(cell)[:200] for cell in rest]
        if delimiter and rest and len(self.neighbours) < limits.CLASSES:
            self.neighbours.update(cell_text(cell)[:200] for cell in rest)
        if delimiter and "\n" in text and len(self.edges) < MOST_SUSPECTS:
            self.edges.append((place, _beside_line_breaks(text, delimiter)))

    def finish(self) -> None:
        """Raise for a row that has slipped sideways, and tally the other doubts in the table."""
        names = {str(x) for label in self.counts for x in (label if self.multi_label else [label])}
        for place, cells in self.edges:
            if cells & names:
                what = "a stray quote may have joined other rows into {}; if so, remove the quote"
                self.table.tallies[what].add(place)
        if self.multi_label or not self.counts:
            return
        usual = self.counts.most_common(1)[0][0]
        for label, (place, rest) in self.first.items():
            rare = self.counts[label] <= MOST_SLIPS and label != usual
            if rare and self.table.delimiter and (found := self._label_among(rest, label)):
                raise ValueError(
                    f"{self.table.name}, {self.table.unit} {place}, has {quoted(label)} as its "
                    f"label and the label {quoted(found)} in a later column; put double quotes "
                    "around a text that holds the separator."
                )
            if rare and len(str(label).split()) > 3 + len(str(usual).split()):
                self.table.tallies[
                    "the label looks like a text in {}; correct it, or use --skip-rows"
                ].add(place)
            if separator := _joiner(str(label), names):
                what = f'if rows have several, pass --multi-label --label-separator "{separator}"'
                self.table.tallies[f"a label joins other labels in {{}}; {what}"].add(place)

    def _label_among(self, cells: list[str], label: Any) -> str | None:
        """A cell that is a label, where the columns after the label hardly ever hold one."""
        strays = sum(self.neighbours[x] for x in self.counts if isinstance(x, str))
        if strays > max(0.2 * self.counts.total(), 1):
            return None
        labels = (cell for cell in cells if cell != label and cell in self.counts)
        return next((cell for cell in labels if not re.fullmatch(r"[\d.]+", str(label))), None)


class ClassFiles:
    """Where files or folders name the classes, notices one that holds another's labels."""

    def __init__(self) -> None:
        self._rows: Counter[str] = Counter()
        self._texts: dict[str, set[str]] = defaultdict(set)
        self._has_long_text: set[str] = set()

    def see(self, text: str, name: str) -> None:
        self._rows[name] += 1
        if len(self._texts[name]) < MOST_SUSPECTS:
            self._texts[name].add(text[:LONGEST_LABEL])
        if len(text) > LONGEST_LABEL:
            self._has_long_text.add(name)

    def finish(self) -> None:
        """Raise for a few short texts, repeated about as often as another class has texts."""
        few = [
            x for x, n in self._rows.items() if len(self._texts[x]) < min(0.6 * n, MOST_SUSPECTS)
        ]
        for name in (x for x in few if x not in self._has_long_text and len(self._texts[x]) > 1):
            for other, rows in self._rows.items():
                if other not in few and abs(rows - self._rows[name]) <= 1 + rows // 100:
                    texts = listed(sorted(self._texts[name]), 3)
                    raise ValueError(
                        f"The class {quoted(name)} only repeats {texts}, which look like the "
                        f"labels of the texts in {quoted(other)}. Put each text beside its label "
                        "in one table; for two files, run: paste TEXTS LABELS > both.tsv. If they "
                        "really are classes, pass --format lines."
                    )


def _beside_line_breaks(text: str, delimiter: str) -> set[str]:
    """What would be the last and first cells of rows, if the text's lines were rows."""
    lines = text.split("\n", 20)[:20]
    ends = [line.rpartition(delimiter)[2] for line in lines[:-1] if delimiter in line]
    starts = [line.partition(delimiter)[0] for line in lines[1:] if delimiter in line]
    return {cell.strip()[:200] for cell in ends + starts}


def _joiner(label: str, names: set[str]) -> str | None:
    joins = (x for x in "|,;" if x in label and all(y.strip() in names for y in label.split(x)))
    return next(joins, None)
