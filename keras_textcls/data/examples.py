"""Labelled examples from any source."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from keras_textcls.data import limits
from keras_textcls.data.columns import Columns, matching
from keras_textcls.data.corrections import Corrections
from keras_textcls.data.derived import resolved
from keras_textcls.data.label_cells import all_labels, one_label
from keras_textcls.data.messages import quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.plausibility import ClassFiles, Plausibility
from keras_textcls.data.sources import Source, open_tables
from keras_textcls.data.table import Table, cell_text, first_rows, is_blank, joined_text
from keras_textcls.data.worksheets import chosen_rule, holds_lists

_VERDICTS = {"accept", "reject", "ignore"}
_SPREADSHEET_ERRORS = {
    "#N/A",
    "#REF!",
    "#VALUE!",
    "#NAME?",
    "#DIV/0!",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
}


class Example(NamedTuple):
    """A text with its label: from files a `str`, or a tuple of them in multi-label data."""

    text: str
    label: Any
    weight: float = 1.0


class ExampleFiles:
    """The examples of a source, read afresh each time that they are iterated over.

    Attributes:
        text_columns: The names of the columns that make the text, joined by one space.
        label_column: The name of the column with the label, or of those that each mark a class.
        options: As given, except that columns which mark several classes turn `multi_label` on.
        numbers: Where the file numbers its classes and names them too, each name's number.
        notes: Lines for the user about what was guessed and, after a full pass, skipped.
        passed_over: After a full pass, the texts that were offered for labelling and left empty.
        chosen: After a full pass, 1 for each example that was picked for being hard, or else 0.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        tables = open_tables(source, options, labelled=True)
        # Beside other data, a review file holds corrections. Alone, it holds examples.
        reviews = [table for table in tables if table.worksheet == "review"]
        reviews = reviews if len(reviews) < len(tables) else []
        found = _layouts([x for x in tables if not (reviews and x.worksheet == "review")], options)
        self.tables = [layout.table for layout in found]
        self._columns = [layout.columns for layout in found]
        self.options = replace(options, multi_label=any(x.multi_label for x in found))
        self._corrections = Corrections(reviews, self._label)
        table, first, _ = min(found, key=lambda layout: bool(layout.table.worksheet))
        self.text_columns = tuple(table.columns[i] for i in first.texts)
        self.label_column = table.indicators or table.columns[first.label]
        named = table.class_names.get(table.columns[first.label], ())
        self.numbers = {name: str(number) for number, name in enumerate(named)}
        self._opening_notes = [note for part in self.tables for note in part.notes]
        self._opening_notes += [note for part in self._columns for note in part.notes]
        self.notes = list(self._opening_notes)
        self.passed_over: set[str] = set()
        self.chosen = bytearray()

    def __iter__(self) -> Iterator[Example]:
        return (example for *_, example in self._numbered())

    def places(self) -> Iterator[tuple[int, str]]:
        """For each example, its row's number from 1 among all the rows, and where that row is."""
        for number, table, place, _ in self._numbered():
            name = f"{Path(table.name).name}, " * (len(self.tables) > 1)
            yield number, "" if table.keeps_types else f"{name}{table.unit} {place}"

    def _numbered(self) -> Iterator[tuple[int, Table, Any, Example]]:
        notes, number, chosen = list(self._opening_notes), 0, bytearray()
        class_files = ClassFiles()
        self._corrections.start()
        for table, columns in zip(self.tables, self._columns, strict=True):
            by_name = table.format.endswith(" a class") and self.options.format != "lines"
            verdict, is_chosen = _verdict_column(table, columns), chosen_rule(table)
            check = Plausibility(table, columns.label, self.options.multi_label)
            table.tallies.clear()
            before = len(chosen)
            for place, cells in table.rows():
                number += 1
                if example := self._usable(table, columns, verdict, place, cells):
                    check.see(place, cells, example.text, example.label)
                    if by_name:
                        class_files.see(example.text, cells[columns.label])
                    label = self._corrections.applied(example.text, example.label)
                    if label is not None:
                        chosen.append(is_chosen(cells))
                        yield number, table, place, Example(example.text, label, example.weight)
            check.finish()
            if table.worksheet and len(chosen) == before:
                notes.append(f"{table.name} has no labels yet; fill in its label column, and save.")
            notes += table.tallied()
        class_files.finish()
        self.notes, self.chosen = notes + self._corrections.notes(), chosen

    def _usable(
        self, table: Table, columns: Columns, verdict: int | None, place: Any, cells: list[Any]
    ) -> Example | None:
        """Return the row's example. If it has none, count the reason in the table's tallies."""
        text, why = joined_text(cells, columns.texts), "without a label"
        if not text:
            why = "" if is_blank(cells) else "without text"
        elif (
            table.has_header
            and text == joined_text(table.columns, columns.texts)
            and _repeats_header(table, cells)
        ):
            why = "repeating the header"
        elif verdict is not None and cell_text(cells[verdict]) in _VERDICTS - {"accept"}:
            why = 'whose answer is not "accept"'
        elif _is_error(text) or _is_error(cells[columns.label]):
            why = "with a spreadsheet's error, such as #N/A, as the text or the label"
        elif table.worksheet and cells[columns.label] != [] and not cell_text(cells[columns.label]):
            if table.worksheet != "answers":  # Nobody said that it has no class.
                self.passed_over.add(text)
                why = ""
        else:
            try:
                if example := self._example(text, cells, columns, table):
                    return example
            except ValueError as error:
                raise ValueError(f"{table.name}, {table.unit} {place}, {error}") from None
        if why:
            table.tallies[f"skipped {{}} {why}"].add(place)
        return None

    def _example(
        self, text: str, cells: list[Any], columns: Columns, table: Table
    ) -> Example | None:
        if len(text) > limits.RECORD_CHARACTERS:
            raise ValueError(
                f"has a text over the limit of {limits.RECORD_CHARACTERS:,} characters; shorten "
                "or remove it."
            )
        cell = cells[columns.label]
        if names := table.class_names.get(table.columns[columns.label]):
            numbers = cell if isinstance(cell, list) else [cell]
            cell = [names[n] for n in numbers if isinstance(n, int) and 0 <= n < len(names)]
        label: Any = self._label(cell)
        if label == "":
            return None
        if table.keeps_types:
            label = _as_typed(label, cell)
        if columns.weight is None:
            return Example(text, label)
        return Example(text, label, _weight(cell_text(cells[columns.weight]), table.delimiter))

    def _label(self, cell: Any) -> str | tuple[str, ...]:
        if self.options.multi_label:
            return all_labels(cell, self.options.label_separator or "|")
        return one_label(cell)


class _Layout(NamedTuple):
    table: Table
    columns: Columns
    multi_label: bool


def _layouts(tables: list[Table], options: ReadOptions) -> list[_Layout]:
    """The columns that the user names need not be in a table of just `text` and `label`.

    So a worksheet can be read beside the data that it adds to, whatever flags that data needs.
    """

    def layout(table: Table, options: ReadOptions) -> _Layout:
        lists = bool(table.worksheet) and holds_lists(table)
        table, options = resolved(table, options, labelled=True)
        return _Layout(table, Columns(table, options), options.multi_label or lists)

    asked = (*options.text_columns, *options.label_columns, options.weight_column or "")
    plain = replace(options, text_column="text", label_column="label", weight_column=None)
    by_position = len(tables) > 1 and any(str(name).isdecimal() for name in asked)
    found, errors = [], []
    for table in tables:
        try:
            own_columns = table.worksheet and (by_position or not any(asked))
            found.append(layout(table, plain if own_columns else options))
        except ValueError as error:
            errors.append(error)
            is_plain = table.worksheet or sorted(table.columns) == ["label", "text"]
            if not is_plain or (
                len(errors) == len(tables) and not all(x.worksheet for x in tables)
            ):
                raise
            found.append(layout(table, plain))
    return found


def _is_error(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip() in _SPREADSHEET_ERRORS


def _as_typed(label: str | tuple[str, ...], cell: Any) -> Any:
    """Give the labels back the types that they had in the cell, such as numbers."""
    items = cell if isinstance(cell, list) else [cell]
    typed = {cell_text(item): item for item in items if isinstance(item, int | float)}
    if isinstance(label, tuple):
        return tuple(typed.get(each, each) for each in label)
    return typed.get(label, label)


def _repeats_header(table: Table, cells: list[Any]) -> bool:
    """Whether the row equals the header. One cell may differ, such as a derived column's."""
    pairs = zip(map(cell_text, cells), table.columns, strict=False)
    return sum(cell == name for cell, name in pairs) >= max(len(table.columns) - 1, 2)


def _verdict_column(table: Table, columns: Columns) -> int | None:
    """Labelling tools that offer one label at a time record in `answer` whether it was right."""
    for position in () if table.worksheet else matching(table, "answer"):
        values = {cell_text(cells[position]) for _, cells in first_rows(table.rows())} - {""}
        if position not in (columns.label, *columns.texts) and values and values <= _VERDICTS:
            return position
    return None


def _weight(text: str, delimiter: str | None) -> float:
    try:
        # Where semicolons part the cells, a comma is the decimal mark.
        weight = float(text.replace(",", ".") if delimiter == ";" else text)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise ValueError(
            f"has the weight {quoted(text)}, but a weight is a number from 0 up, such as 1.5; "
            "correct it, or change --weight-column."
        )
    return weight


def open_examples(source: Source, **options: Any) -> ExampleFiles:
    """Open a file, a folder, a glob, a list of those or a data set's name, to stream it.

    `options` are the fields of `ReadOptions`.
    """
    return ExampleFiles(source, ReadOptions(**options))


def read_examples(source: Source, **options: Any) -> tuple[list[str], list[Any]]:
    """Read all the texts and labels of a source. Guesses and skipped rows become warnings.

    Args:
        source: A file, a folder, a glob of shards, a list of those, a name such as "sample", or
            a DataFrame or Arrow table.
        **options: The fields of `ReadOptions`, such as `text_column`, `label_column`,
            `multi_label`, `encoding`, `format`, `header`, `sheet`, `split`, `separator`, `quote`
            and `skip_rows`.

    Example:
        >>> texts, labels = read_examples("sample")
    """
    examples = open_examples(source, **options)
    texts, labels = [], []
    for text, label, _ in examples:
        texts.append(text)
        labels.append(label)
    if (column := options.get("weight_column")) is not None:
        warnings.warn(
            "read_examples returns texts and labels only, so the weights are left out; to use "
            f"them, call train(source, weight_column={column!r}).",
            stacklevel=2,
        )
    for note in examples.notes:
        warnings.warn(note, stacklevel=2)
    return texts, labels
