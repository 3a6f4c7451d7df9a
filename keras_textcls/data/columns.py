"""Decide which columns hold the text, the label and the weight."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from statistics import fmean
from typing import Any

from keras_textcls.data.label_cells import as_list, is_mark
from keras_textcls.data.messages import INBOX_HINT, listed, quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.table import Table, cell_text, first_rows

# A column with a name from the first set is always taken. A name from the second set counts
# only if no other column could serve.
TEXT_NAMES = (
    {"text", "texts"},
    {"sentence", "message", "body", "content", "review", "comment", "tweet", "document"}
    | {"utterance", "question", "query", "description", "title", "subject", "headline"},
)
LABEL_NAMES = (
    {"label", "labels"},
    {"class", "classindex", "category", "target", "intent", "sentiment", "topic", "tag", "tags"},
)
_NONE = -1
_ROW_NUMBER = re.compile(r"(?i)|#|id|idx|index|unnamed: \d+|__index_level_\d+__|.*[ _.]id")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b"
_DATE = re.compile(
    rf"(?i)\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d:\d\d|\d[a-z]{{0,2}}[-. ]+{_MONTH}|{_MONTH}\.? \d"
)
_WORD_OF_A_DATE = re.compile(
    rf"(?i:{_MONTH}|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}|st|nd|rd|th|at|[ap]m)|[A-Z]{{2,3}}T|UTC|[TZ]"
)


def are_dates(cells: list[str]) -> bool:
    """Whether nearly all of these are dates or times, which are neither texts nor classes."""
    dated = (cell for cell in cells if len(cell) < 60 and _DATE.search(cell))
    words = (re.findall(r"[^\W\d]+", cell) for cell in dated)
    return sum(all(map(_WORD_OF_A_DATE.fullmatch, each)) for each in words) > 0.9 * len(cells)


def simplified(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def matching(table: Table, wanted: str) -> list[int]:
    """Find the columns of that name. If there are none, ignore case and punctuation."""
    return [i for i, name in enumerate(table.columns) if name == wanted] or [
        i for i, name in enumerate(table.columns) if simplified(name) == simplified(wanted)
    ]


def picked_columns(table: Table) -> list[int]:
    """The column that says how each row was picked for labelling, if there is one."""
    return [
        i
        for i in matching(table, "picked")
        if table.worksheet
        or any(cell_text(x[i]).lower() in ("random", "chosen") for _, x in first_rows(table.rows()))
    ]


def find_column(table: Table, wanted: str, flag: str) -> int:
    """Find a column by its name or by its position from 1, or raise an error that names `flag`."""
    found = matching(table, wanted := str(wanted))
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns):
        return int(wanted) - 1
    if len(found) > 1:
        raise ValueError(
            f"{table.name} has {len(found)} columns named {quoted(wanted)}; give {flag} the "
            f"position of one: {listed(i + 1 for i in found)}."
        )
    if not found:
        raise _refusal(table, f"has no column {quoted(wanted)}", flag)
    return found[0]


def paths_in(table: Table, whole: bool = False) -> list[str]:
    """List the columns. A column of nested cells is listed as the paths to its values.

    Args:
        whole: Whether to look through all the rows, and not only the first.
    """
    inner: dict[int, dict[str, None]] = defaultdict(dict)
    for _, cells in table.rows() if whole else first_rows(table.rows(), 100):
        for i, cell in enumerate(cells):
            if isinstance(cell, dict | list):
                inner[i] |= dict.fromkeys(_paths(table.columns[i], cell))
    found: list[str] = []
    for i, name in enumerate(table.columns):
        paths = [path for path in inner[i] if path != name]
        found += [path for path in paths if path not in table.columns] if paths else [name]
    return found


def _paths(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(f"{name}.{key}", inner)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for item in value:
            yield from _paths(name, item)
    else:
        yield name


def _refusal(table: Table, problem: str, flag: str, more: str = ".") -> ValueError:
    names = listed((name or "(unnamed)" for name in paths_in(table)), 30)
    its = "Its" if table.has_header else "It has no header, so its"
    return ValueError(
        f"{table.name} {problem}. {its} columns are {names}; choose one with {flag}{more}"
    )


class Columns:
    """The positions of a table's text columns and, if `labelled`, its label and weight."""

    def __init__(self, table: Table, options: ReadOptions, labelled: bool = True) -> None:
        self._table = table
        self.notes: list[str] = []
        self.label = _NONE
        self.weight: int | None = None
        self._picked = picked_columns(table)
        if labelled and options.weight_column is not None:
            self.weight = find_column(table, options.weight_column, "--weight-column")
        if labelled and options.label_columns:
            self.label = find_column(table, options.label_columns[0], "--label-column")
        self.texts = [find_column(table, name, "--text-column") for name in options.text_columns]
        known = options.known
        self.texts = self.texts or self._recall(known.texts, self._is_prose)
        if labelled and self.label == _NONE and table.label_column:
            self.label = table.columns.index(table.label_column)
        elif labelled and self.label == _NONE and len(known.labels) == 1:
            (self.label,) = self._recall(known.labels[:1], self._repeats) or [_NONE]
        missed = bool(known.texts and not self.texts) and table.unit != "file"
        self.texts = self.texts or [
            find_column(table, x, "--text-column") for x in table.text_columns
        ]
        if self.label in self.texts:
            raise ValueError(
                f"{table.name}: the column {quoted(table.columns[self.label])} cannot be both the "
                "text and the label; change --text-column or --label-column."
            )
        if not self.texts:  # a lone column is not sampled: standard input can be read only once
            self.texts = [0 if len(table.columns) == 1 and not labelled else self._choose_text()]
        if labelled and self.label == _NONE:
            self.label = self._choose_label()
        if labelled and not table.worksheet:
            self._refuse_a_value_for_each_class(options.multi_label)
        if missed and len(self._untaken()) + len(known.texts) > 1 and known.texts != ("text",):
            self.notes.append(
                f"{table.name}: the model was trained on {listed(known.texts)}, and is given "
                f"{listed(table.columns[i] for i in self.texts)}; --text-column chooses another."
            )

    def _recall(self, names: Iterable[str], suits: Callable[[int], bool]) -> list[int]:
        """Find the model's own columns. Without a header, their cells must pass `suits` too."""
        found = []
        for name in names:
            matches = [i for i in matching(self._table, name) if i in self._untaken()]
            if len(matches) != 1:
                return []
            if not (self._table.has_header or (self._values[matches[0]] and suits(matches[0]))):
                return []
            found += matches
        return found

    def _refuse_a_value_for_each_class(self, multi_label: bool) -> None:
        """Refuse lists such as `[1, 0]` in every row, which are marks and not class names."""
        cells = [row[self.label] for _, row in first_rows(self._table.rows(), 100)]
        lists = [as_list(x) for x in cells if cell_text(x) and (multi_label or isinstance(x, list))]
        items = [item for each in lists for item in each or ["no list"]]
        sizes = {len(each or ()) for each in lists}
        if len(sizes) == 1 and min(sizes) > 1 and all(is_mark(item) for item in items):
            name = self._table.columns[self.label]
            raise ValueError(
                f"{self._table.name} has {quoted(cells[0])} as its labels, which is a value for "
                f'each class; pass --label-column "{name}.*" to number the classes from 0.'
            )

    def _choose_text(self) -> int:
        if named := self._named(TEXT_NAMES[:1], nested=not self._named(TEXT_NAMES, nested=False)):
            return self._only(named, "text")
        labels = self._named(LABEL_NAMES)
        free = [i for i in self._free() if i not in labels]
        named = self._named(TEXT_NAMES)
        found = named + [i for i in free if i not in named and self._is_prose(i)]
        return self._only(found or (free if len(free) == 1 else []), "text", guess=not named)

    def _choose_label(self) -> int:
        if named := self._named(LABEL_NAMES):
            return self._only(named, "label")
        free = self._free()
        found = [i for i in free if self._repeats(i)]
        if not found and len(free) == 1 and not self._is_prose(free[0]):
            found = free
        found.sort(key=lambda i: (len(set(self._values[i])) < 2, self._is_numeric(i)))
        return self._only(found, "label", guess=True)

    def _only(self, found: list[int], role: str, guess: bool = False) -> int:
        if len(found) != 1:
            rivals = listed(self._table.columns[i] for i in found)
            problem = f"has several columns that could be the {role} ({rivals})"
            marks = sum(all(map(is_mark, self._values[i])) for i in found)
            raise _refusal(
                self._table,
                problem if found else f"has no column that is clearly the {role}",
                f"--{role}-column",
                ", or repeat it for columns that each mark one class."
                if marks > 1
                else "." + INBOX_HINT * (role == "label" and not found),
            )
        if guess and len(self._table.columns) > 1:
            self.notes.append(
                f"{self._table.name}: took the column {quoted(self._table.columns[found[0]])} as "
                f"the {role}; --{role}-column chooses another."
            )
        return found[0]

    def _untaken(self) -> list[int]:
        taken = (self.label, self.weight, *self.texts, *self._picked)
        return [i for i in range(len(self._table.columns)) if i not in taken]

    def _named(self, tiers: tuple[set[str], ...], nested: bool = True) -> list[int]:
        """Find the columns with a usual name. Failing that, look at the last key of each path."""
        columns = self._table.columns
        for names in (columns, [name.rpartition(".")[2] for name in columns])[: 1 + nested]:
            for usual in tiers:
                if found := [i for i in self._untaken() if simplified(names[i]) in usual]:
                    return found
        return []

    def _free(self) -> list[int]:
        """Columns with no role yet that are not empty, nested, row numbers or dates."""
        names, flat = self._table.columns, set(paths_in(self._table))
        filled = (i for i in self._untaken() if self._values[i] and names[i] in flat)
        return [
            i for i in filled if not (_ROW_NUMBER.fullmatch(names[i]) or are_dates(self._values[i]))
        ]

    @cached_property
    def _values(self) -> list[list[str]]:
        rows = [cells for _, cells in first_rows(self._table.rows())]
        return [
            [text for cells in rows if i < len(cells) and (text := cell_text(cells[i]))]
            for i in range(len(self._table.columns))
        ]

    def _is_prose(self, column: int) -> bool:
        """Whether the cells have several words each, and vary more than class names do."""
        values = self._values[column]
        words = fmean(len(re.findall(r"[\u0e00-\u9fff]|[^\W\d]+", text[:200])) for text in values)
        spaced = any(" " in text or not text.isascii() for text in values)
        return spaced and words >= 2.5 and len(set(values)) > min(len(values) / 4, 50)

    def _is_numeric(self, column: int) -> bool:
        return all(text[0].isdigit() for text in self._values[column])

    def _repeats(self, column: int) -> bool:
        values = self._values[column]
        return len(set(values)) <= 0.8 * len(values) and fmean(map(len, values)) <= 60
