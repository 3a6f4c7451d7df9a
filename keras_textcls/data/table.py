"""The one shape that every format is read into."""

import datetime
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from keras_textcls.data.messages import Tally, counted

# Where the row is, in the table's unit, and one cell for each column.
Row = tuple[int | str, list[Any]]
_TEXT_KEYS = ("plain_text", "text", "content", "value", "body", "insert")


@dataclass
class Table:
    """Named columns, and rows that can be read any number of times, empty ones included.

    `text_columns` and `label_column` are set by the formats that fix them. Labels are read as
    strings unless the table `keeps_types`, as one that was never a file does.

    Attributes:
        notes: What was guessed on opening it.
        tallies: What reading its rows came across, by a sentence with `{}` for their count.
        indicators: The columns that its last column was made from, one for each class.
        class_names: For a column of class numbers, the names that the file gives them.
        doubt: Why its rows may not be the user's texts, and the options that settle it.
        worksheet: Its kind, if it is a file that we wrote to be filled in; see `worksheets`.
    """

    name: str
    format: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    encoding: str | None = None
    unit: str = "line"
    delimiter: str | None = None
    has_header: bool = True
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    keeps_types: bool = False
    notes: list[str] = field(default_factory=list)
    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    indicators: tuple[str, ...] = ()
    class_names: dict[str, list[str]] = field(default_factory=dict)
    doubt: str = ""
    worksheet: str | None = None

    def tallied(self) -> list[str]:
        """Return a note for each of the tallies."""
        notes = []
        for what, tally in self.tallies.items():
            found, *remedy = what.replace("{}", counted(tally.count, "row")).split("; ", 1)
            notes.append(
                "; ".join([f"{self.name}: {found} ({tally.where(self.unit)})", *remedy]) + "."
            )
        return notes


def extended(table: Table, name: str, cell_of: Callable[[list[Any]], Any]) -> Table:
    """The table with one more column, which is computed from each row's cells."""
    width = len(table.columns)

    def rows() -> Iterator[Row]:
        for place, cells in table.rows():
            try:
                yield place, [*cells[:width], cell_of(cells)]
            except ValueError as error:
                raise ValueError(f"{table.name}, {table.unit} {place}, {error}") from None

    return replace(table, columns=[*table.columns, name], rows=rows)


def first_rows(rows: Iterator[Row], most: int = 1000) -> list[Row]:
    """The first rows that are not empty, within a few megabytes, to judge a layout by."""
    found, size = [], 0
    for row in islice((row for row in rows if not is_blank(row[1])), most):
        found.append(row)
        size += sum(len(cell) + 8 if isinstance(cell, str) else 8 for cell in row[1])
        if size > 4_000_000 and len(found) >= 5:
            break
    return found


def is_blank(cells: list[Any]) -> bool:
    return not any(map(cell_text, cells))


def cell_text(cell: Any) -> str:
    """A cell as a CSV file would spell it, without outer spaces; "" where it is missing."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    if isinstance(cell, list):
        return " ".join(map(cell_text, cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def joined_text(cells: list[Any], positions: list[int]) -> str:
    if len(positions) == 1:
        return prose(cells[positions[0]])
    return " ".join(filter(None, (prose(cells[i]) for i in positions)))


def prose(cell: Any) -> str:
    """A cell as a text. Rich text, which comes as nested lists and objects, gives its words."""
    return cell.strip() if isinstance(cell, str) else _words(cell).strip()


def _words(cell: Any) -> str:
    if isinstance(cell, dict):
        own = next((cell[key] for key in _TEXT_KEYS if cell.get(key) is not None), None)
        inner = [value for value in cell.values() if isinstance(value, dict | list)]
        return _words(inner if own is None else own)
    if not isinstance(cell, list | tuple):
        return cell if isinstance(cell, str) else cell_text(cell)
    pieces = list(filter(None, map(_words, cell)))
    # The pieces of one sentence bring their own spaces. Paragraphs and plain lists do not.
    if any(isinstance(x, dict) for x in cell) and any(x != x.strip() for x in pieces):
        return "".join(pieces)
    return " ".join(piece.strip() for piece in pieces)
