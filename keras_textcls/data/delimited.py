"""CSV and TSV files, whatever their separator."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from keras_textcls.data import limits
from keras_textcls.data.header import grid_table, known_roles
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import read_lines
from keras_textcls.data.table import Row, Table


def read_delimited(path: Path, format: str, encoding: str, options: ReadOptions) -> Table:
    _allow_long_cells()
    delimiter = _find_delimiter(path, encoding, "\t,;|" if format == "tsv" else ",;\t|", options)
    stray = _stray_quote(path, encoding) if delimiter == "\t" else None
    grid = partial(_records, path, encoding, delimiter, quotes=stray is None)
    table = grid_table(str(path), "tsv" if delimiter == "\t" else "csv", grid, options, "line")
    table.delimiter = delimiter
    if stray is not None:
        table.notes.append(
            f"{path}: a quote on line {stray} encloses no cell, so all quotes were kept as text."
        )
    return table


def count_records(path: Path) -> int:
    """The number of rows in a UTF-8 file with commas."""
    _allow_long_cells()
    return sum(bool(cells) for _, cells in _records(path, "utf-8", ",", quotes=True))


def _allow_long_cells() -> None:
    # The setting is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


def _records(path: Path, encoding: str, delimiter: str, quotes: bool) -> Iterator[Row]:
    line, size = 1, 0

    def lines() -> Iterator[str]:
        nonlocal size
        for text in read_lines(path, encoding):
            size += len(text)
            if size > limits.RECORD_CHARACTERS:
                raise ValueError(
                    f"{path}, line {line}, starts a row over the limit of "
                    f"{limits.RECORD_CHARACTERS:,} characters; close its quote, or shorten it."
                )
            yield text

    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t",
        strict=True,
    )
    try:
        for cells in reader:
            yield line, cells
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}, has a quote that is not closed at the end of its cell; put the "
            'whole cell in quotes, and write "" for a quote inside it.'
        ) from error


def _find_delimiter(path: Path, encoding: str, candidates: str, options: ReadOptions) -> str:
    """The separator that uncovers a header, or else the one that gives the most regular rows."""
    filled = (line[:20_000] for line in read_lines(path, encoding) if line.strip())
    lines = list(islice(filled, 200))

    def merit(delimiter: str) -> tuple[bool, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:  # Nothing is parted, which is right under the header of a lone column.
            return False, float(bool(rows and known_roles(rows[0], options))) * 2
        regular = max(widths.values()) / len(rows)
        top = [cells for cells in rows[:20] if len(cells) > 1]
        named = any(known_roles(cells, options) == 2 for cells in top)
        return named, regular if delimiter == candidates[0] or regular >= 0.5 else 0.0

    return max(candidates, key=merit)


def _stray_quote(path: Path, encoding: str) -> int | None:
    """The first line which shows that a TSV file's quotes are text and do not enclose cells."""
    line = 1
    try:
        for _, cells in _records(path, encoding, "\t", quotes=True):
            parts = "\t".join(cells).split("\n")
            tabs = len(cells) - 1
            if len(parts) > 1 and tabs and all(part.count("\t") == tabs for part in parts):
                return line  # Two stray quotes, with whole rows between them.
            line += len(parts)
    except ValueError:  # Any fault other than a quote comes up again when the rows are read.
        return line
    return None
