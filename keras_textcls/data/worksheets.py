"""The files that we write for a person to fill in or correct, and then read back as labels.

They are the lists of `suggest`, `review` and `monitor`, the output of `label`, and a teacher's
answers. Each has the columns `text` and `label`, whatever the columns of its data were.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_textcls.data.columns import matching, picked_columns
from keras_textcls.data.formats import SUFFIXES, read_table
from keras_textcls.data.formulas import unguarded
from keras_textcls.data.label_cells import as_list
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import content_name, open_binary, stray_byte_line
from keras_textcls.data.table import Row, Table, cell_text, first_rows

_KINDS = {
    "review": {"original", "suggested"},
    "suggestions": {"suggested"},
    "sample": {"random_row"},
    "answers": {"answer", "teacher"},
    "labels": {"picked"},
}
"""The columns that tell each kind from a user's own table. The first match counts."""


def open_worksheet(path: Path, options: ReadOptions) -> Table | None:
    """The file, if it is a worksheet. The options of the files beside it do not apply."""
    format = SUFFIXES.get(content_name(path).suffix.lower())
    if format in (None, "parquet") or (format != "excel" and not _mentions_a_kind(path)):
        return None
    with suppress(ValueError):  # If it is broken, the usual reader says how.
        encoding = None if format == "excel" else _encoding(path, options)
        table = read_table(path, str(format), ReadOptions(encoding=encoding))
        table = table if table.format in ("json", "jsonl") else _as_written(table)
        if kind := worksheet_kind(table):
            return replace(table, worksheet=kind)
    return None


def worksheet_kind(table: Table) -> str | None:
    names = set(table.columns)
    return next((kind for kind, own in _KINDS.items() if own | {"text", "label"} <= names), None)


def chosen_rule(table: Table) -> Callable[[list[Any]], bool]:
    """A test of whether a row was picked for being hard or unusual, and not at random.

    The column `picked` says so. Without it, a row was chosen if it came with a suggested label,
    or if a teacher's answer is marked as not random.
    """
    if found := picked_columns(table):
        return lambda cells: cell_text(cells[found[0]]).lower() not in ("", "random")
    if table.worksheet in ("suggestions", "review") and (found := matching(table, "suggested")):
        return lambda cells: cells[found[0]] not in (None, "")
    if table.worksheet == "answers" and (found := matching(table, "random")):
        return lambda cells: cell_text(cells[found[0]]).lower() == "false"
    return lambda cells: False


def holds_lists(table: Table) -> bool:
    """Whether the worksheet was written for multi-label data."""
    columns = [i for i, name in enumerate(table.columns) if name in ("label", "suggested")]
    return any(as_list(row[i]) is not None for _, row in first_rows(table.rows()) for i in columns)


def _mentions_a_kind(path: Path) -> bool:
    """Look for a worksheet's columns in the bytes, so that other files are parsed only once."""
    with open_binary(path) as stream:
        start = stream.read(1 << 20).lower().replace(b"\0", b"")  # The zeros of UTF-16.
    return any(all(name.encode() in start for name in marks) for marks in _KINDS.values())


def _encoding(path: Path, options: ReadOptions) -> str | None:
    """We write UTF-8. Only if a spreadsheet saved the file again does the user's encoding apply."""
    with suppress(ValueError):
        if options.encoding and not stray_byte_line(path):
            return None
    return options.encoding


def _as_written(table: Table) -> Table:
    """Take off the apostrophes that guarded formulas, and put the header in lower case again."""

    def rows() -> Iterator[Row]:
        for place, cells in table.rows():
            yield place, [unguarded(cell) if isinstance(cell, str) else cell for cell in cells]

    return replace(table, columns=[name.lower() for name in table.columns], rows=rows)
