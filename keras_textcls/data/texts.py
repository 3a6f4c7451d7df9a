"""Texts to classify: exactly one for each row of the input."""

import io
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import IO, Any, NamedTuple

from keras_textcls.data.columns import Columns
from keras_textcls.data.derived import resolved
from keras_textcls.data.examples import ExampleFiles
from keras_textcls.data.options import LABEL_OPTIONS, PLAIN_FORMATS, ReadOptions
from keras_textcls.data.plain_text import lines_table
from keras_textcls.data.sources import Source, open_tables
from keras_textcls.data.streams import checked_lines
from keras_textcls.data.table import joined_text

_kept_open: list[IO[str]] = []
"""Our wrappers of standard input, since one that is garbage-collected would close it."""


class TextRow(NamedTuple):
    """A row's text, which may be empty, and all of its cells by column."""

    text: str
    columns: dict[str, Any]


class TextFiles:
    """The rows of a source, in order.

    Attributes:
        notes: What was guessed on opening it and, after a full pass, what was left out.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        options = replace(options, role="unlabelled")
        if isinstance(source, str | os.PathLike) and str(source) == "-":
            if options.format not in (None, "lines"):
                raise ValueError(
                    f"Standard input is read as one text a line, not as {options.format}; save "
                    "the table to a file and give its path."
                )
            encoding, options = options.encoding or "utf-8", ReadOptions()
            self.tables = [lines_table("Standard input", lambda: _standard_input(encoding))]
        else:
            tables = open_tables(source, options, labelled=False)
            self.tables = [resolved(table, options, labelled=False)[0] for table in tables]
        self._columns = [Columns(table, options, labelled=False) for table in self.tables]
        self.text_columns = tuple(self.tables[0].columns[i] for i in self._columns[0].texts)
        self.notes = [note for table in self.tables for note in table.notes]
        self.notes += [note for columns in self._columns for note in columns.notes]
        self.notes += [table.doubt for table in self.tables if table.doubt]

    def __iter__(self) -> Iterator[TextRow]:
        for table, columns in zip(self.tables, self._columns, strict=True):
            if table.format == "lines" and len(table.columns) == 1:  # Only for speed.
                yield from (TextRow(line.strip(), {"text": line}) for _, (line,) in table.rows())
                continue
            names: list[str] = []
            table.tallies.clear()
            for _, cells in table.rows():
                if len(names) != len(cells):  # A JSON key may first appear on any line.
                    names = _distinct(table.columns)
                yield TextRow(
                    joined_text(cells, columns.texts), dict(zip(names, cells, strict=True))
                )
            self.notes += [note for note in table.tallied() if note not in self.notes]


def _standard_input(encoding: str) -> Iterator[str]:
    stream: IO[str] = sys.stdin
    if isinstance(sys.stdin, io.TextIOWrapper):
        # A thread that waits inside the shared buffer would abort Python when it exits.
        source: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        stream = io.TextIOWrapper(source, encoding)
        _kept_open.append(stream)
    return checked_lines(stream, "Standard input")


def _distinct(columns: list[str]) -> list[str]:
    """A name for every column, so that none overwrites another."""
    names: dict[str, None] = {}
    for position, column in enumerate(columns, 1):
        name = column or f"column_{position}"
        tries = (name if n == 1 else f"{name}_{n}" for n in count(1))
        names[next(n for n in tries if n not in names and (n == column or n not in columns))] = None
    return list(names)


def open_texts(source: Source, **options: Any) -> TextFiles:
    """Open a source that needs no labels, or "-" for the lines of standard input."""
    return TextFiles(source, ReadOptions(**options))


def open_inbox(source: Source, plain_format: str | None = None, **options: Any) -> TextFiles:
    """Open texts to learn from. Unlike `open_texts`, this refuses a file that may be misread.

    Args:
        plain_format: The format of the source if it is plain text, and not a table.
        **options: The fields of `ReadOptions`. Those about labels do not apply.
    """
    options = {name: value for name, value in options.items() if name not in LABEL_OPTIONS}
    files = open_texts(source, **options)
    if plain_format in PLAIN_FORMATS and files.tables[0].format in PLAIN_FORMATS:
        files = open_texts(source, **options | {"format": plain_format})
    if doubts := [table.doubt for table in files.tables if table.doubt]:
        raise ValueError(doubts[0])
    return files


def inbox_options(options: dict[str, Any], labelled: ExampleFiles | None) -> dict[str, Any]:
    """Return those of a command's options that hold for the inbox beside its `labelled` files.

    Files that we wrote to be filled in need no options, so beside those all of them hold. Beside
    others, only the encoding does, and a format that says how plain text is read.
    """
    if labelled is None or all(table.worksheet for table in labelled.tables):
        return options
    return {"encoding": options.get("encoding"), "plain_format": options.get("format")}
