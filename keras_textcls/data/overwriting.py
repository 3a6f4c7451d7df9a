"""Refuse to write over a command's own input, or over labels that a person gave."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from keras_textcls.data.formats import SUFFIXES, find_format, read_table
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.sources import reads_file
from keras_textcls.data.table import Table, cell_text, first_rows


def check_output(output: str | os.PathLike[str], *inputs: Any, columns: Iterable[str] = ()) -> None:
    """Raise a `FileExistsError` if writing `output` would destroy one of `inputs`, or any labels.

    Args:
        inputs: Paths, globs, folders, or lists of those. Any other value is ignored.
        columns: Those of the table to be written, by which an earlier one is recognised.
    """
    path = Path(output)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a name that is too long)
        return
    if any(_is_read(path, name) for name in _names(inputs)):
        raise FileExistsError(
            f"{path} is also read as input, and would be lost; write to another path."
        )
    if _holds_labels(path, set(columns)):
        raise FileExistsError(
            f"{path} seems to hold labels, which would be lost; write to another path, or delete "
            "it first."
        )


def _names(inputs: Iterable[Any]) -> Iterable[str]:
    items = (item for x in inputs for item in (x if isinstance(x, list | tuple) else [x]))
    return (os.fspath(item) for item in items if isinstance(item, str | os.PathLike) and item)


def _is_read(path: Path, name: str) -> bool:
    with suppress(OSError, ValueError):  # An input that cannot be opened gets its own error later.
        if name == "-":
            return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
        return reads_file(name, path)
    return False


def _holds_labels(path: Path, columns: set[str]) -> bool:
    if path.suffix.lower() not in (*SUFFIXES, ".txt"):
        return False
    try:
        options = ReadOptions()
        return _has_labels(read_table(path, find_format(path, options), options), columns)
    except ValueError:  # One broken row does not make the other rows worthless.
        with path.open("rb") as stream:
            return len(list(islice(stream, 2))) > 1


def _has_labels(table: Table, columns: set[str]) -> bool:
    """Whether the table is a user's own, or one of our results that someone has filled in."""
    names = set(table.columns)
    predictions = {"label", "confidence"} <= names and "suggested" not in names
    if predictions or {"old", "new", "change"} <= names:
        return False
    if "label" not in names:  # Any column beside a text may be its label.
        texts = (cell_text(cell) for _, cells in first_rows(table.rows(), 20) for cell in cells)
        has_text = any(" " in text or not text.isascii() for text in texts)
        return has_text and len(names) > 1 and names != columns
    rows = (dict(zip(table.columns, cells, strict=False)) for _, cells in table.rows())
    return any(_spelled(row["label"]) != _spelled(row.get("original")) for row in rows)


def _spelled(cell: Any) -> str:
    """An empty list is a label too: it says that the text has no class."""
    return "[]" if cell == [] else cell_text(cell)
