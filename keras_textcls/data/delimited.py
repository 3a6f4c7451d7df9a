"""CSV and TSV files, whatever their separator."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.header import grid_table, known_roles
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.remedies import quote_remedy, separator_remedy
from keras_textcls.data.streams import read_lines
from keras_textcls.data.table import Row, Table

NO_DELIMITER = "\x1f"
"""The separator for a file of one column, whose commas are all part of the texts."""
_STAND_IN = "\x1e"
"""It replaces a separator of several characters, since the csv module takes only one."""

Lines = Callable[[], Iterator[str]]


class _Cells(list[str]):
    """A row's cells, with the text that they were parsed from."""

    raw: str


def read_delimited(path: Path, format: str, options: ReadOptions) -> Table:
    _allow_long_cells()
    lines = partial(_kept_lines, path, options)
    sample = first_lines(lines())
    candidates = "\t,;|" if format == "tsv" else ",;\t|"
    separator = _unescaped(options.separator or "") or _find_delimiter(sample, candidates, options)
    quote, stray = '"' if options.quote is None else options.quote.removeprefix("none"), None
    if options.quote is None and (separator in ("\t", NO_DELIMITER) or len(separator) > 1):
        stray = _stray_quote(_records(path, lines, separator, quote), separator)
    grid = partial(_records, path, lines, separator, "" if stray else quote)

    def mend(cells: list[Any], width: int, ends_in_text: bool) -> list[Any] | None:
        """Read a row with too many cells by its single quotes, or with its text running on."""
        assert isinstance(cells, _Cells)
        raw, delimiter = cells.raw, _one_character(separator)
        if (
            options.quote is None
            and len(quoted := _in_single_quotes(raw, delimiter) or ()) == width
        ):
            return [cell.replace(delimiter, separator) for cell in quoted]
        if not ends_in_text:
            return None
        parts = next(csv.reader([raw], **_dialect(delimiter, quote)))  # with the spaces kept
        last = delimiter.join(parts[width - 1 :]).rstrip(f"{delimiter} ")
        return [*cells[: width - 1], last.replace(delimiter, separator)]

    kind = "tsv" if separator == "\t" else "csv"
    remedy = "" if options.separator else separator_remedy(sample, separator)
    table = grid_table(str(path), kind, grid, options, "line", mend, remedy)
    table.delimiter = separator
    if stray is not None:
        table.notes.append(
            f"{path}: a quote on line {stray} encloses no cell, so all quotes were kept as text."
        )
    return table


def count_records(path: Path) -> int:
    """The number of rows in a UTF-8 file with commas."""
    _allow_long_cells()
    rows = _records(path, partial(read_lines, path, "utf-8"), ",", '"')
    return sum(bool(cells) for _, cells in rows)


def first_lines(lines: Iterator[str]) -> list[str]:
    """Return enough of the lines that are not empty to judge their layout by."""
    return list(islice((line[:20_000] for line in lines if line.strip()), 200))


def _unescaped(separator: str) -> str:
    """A character that is hard to type may be spelled as in Python, and a tab as "tab"."""
    if re.fullmatch(r"\\(t|x[0-9a-f]{2})", separator):
        return separator.encode().decode("unicode_escape")
    return "\t" if separator == "tab" else separator


def _kept_lines(path: Path, options: ReadOptions) -> Iterator[str]:
    """Skipped lines become empty, so that the others keep their numbers."""
    lines = read_lines(path, options.encoding)
    if options.skip_rows is None:
        return lines
    return ("\n" if options.skips(number) else line for number, line in enumerate(lines, 1))


def _allow_long_cells() -> None:
    # The setting is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


def _one_character(separator: str) -> str:
    return separator if len(separator) == 1 else _STAND_IN


def _dialect(delimiter: str, quote: str) -> dict[str, Any]:
    quoting = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    return {"delimiter": delimiter, "quotechar": quote or None, "quoting": quoting}


def _records(path: Path, lines: Lines, separator: str, quote: str) -> Iterator[Row]:
    line, size, raw = 1, 0, []
    delimiter = _one_character(separator)

    def measured() -> Iterator[str]:
        nonlocal size
        for text in lines():
            size += len(text)
            if size > limits.RECORD_CHARACTERS:
                raise ValueError(
                    f"{path}, line {line}, starts a row over the limit of "
                    f"{limits.RECORD_CHARACTERS:,} characters; close its quote, or shorten it."
                )
            raw.append(text if delimiter == separator else text.replace(separator, delimiter))
            yield raw[-1]

    dialect = _dialect(delimiter, quote)
    reader = csv.reader(measured(), skipinitialspace=delimiter != "\t", strict=True, **dialect)
    while True:
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if len(raw) > 1 or not (cells := _in_single_quotes(raw[0], delimiter)):
                sample = [*first_lines(lines()), raw[0]]
                raise ValueError(
                    f"{path}, line {line}, has a quote that is not closed at the end of its cell; "
                    f"put the whole cell in quotes, and write {quote * 2} for a quote inside it."
                    + (quote_remedy(sample, delimiter) if delimiter == separator else "")
                ) from error
        if cells is None:
            return
        if delimiter != separator:
            cells = [cell.replace(delimiter, separator) for cell in cells]
        row = _Cells(cells)
        row.raw = "".join(raw)
        raw.clear()
        yield line, row
        line, size = reader.line_num + 1, 0


def _in_single_quotes(line: str, delimiter: str) -> list[str] | None:
    """The cells of a line in which single quotes enclose a separator."""
    rows = _parsed([line], delimiter=delimiter, quotechar="'", strict=True)
    return next((cells for cells in rows if any(delimiter in cell for cell in cells)), None)


def _parsed(lines: list[str], **dialect: Any) -> list[list[str]]:
    """Return the rows up to the first that cannot be parsed."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, **dialect))
    return rows


def _find_delimiter(lines: list[str], candidates: str, options: ReadOptions) -> str:
    """Choose the separator that uncovers a header, or else that gives the most regular rows."""

    def merit(delimiter: str) -> tuple[bool, float]:
        rows = _parsed(lines, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:  # No line is split, which is right if the header names one column.
            lone = rows and not lines[0].rstrip("\n").endswith(tuple(candidates))
            return False, 2.0 * bool(lone and known_roles(rows[0], options))
        regular = max(widths.values()) / len(rows)
        top = [cells for cells in rows[:20] if len(cells) > 1]
        named = any(known_roles(cells, options) == 2 for cells in top)
        return named, regular if delimiter == candidates[0] or regular >= 0.5 else 0.0

    best = max(candidates, key=merit)
    wants_table = options.role != "unlabelled" or options.text_columns or best == "\t"
    return NO_DELIMITER if not wants_table and _is_punctuation(best, lines, options) else best


def _is_punctuation(delimiter: str, lines: list[str], options: ReadOptions) -> bool:
    """Whether the separator is punctuation: no header has it, and it is rare or before spaces."""
    rows = _parsed(lines, delimiter=delimiter)
    named = (cells for cells in rows[:20] if len(cells) > 1 and all(len(x) < 30 for x in cells))
    if not rows or any(known_roles(cells, options) for cells in named):
        return False
    later = [cell for cells in rows for cell in cells[1:]]
    spaced = sum(cell.startswith(" ") for cell in later)
    return spaced >= 0.8 * len(later) or 2 * sum(len(cells) == 1 for cells in rows) > len(rows)


def _stray_quote(records: Iterator[Row], delimiter: str) -> int | None:
    """Find the first line which shows that quotes are text here, and do not enclose cells."""
    line = 1
    try:
        for _, cells in records:
            parts = delimiter.join(cells).split("\n")
            tabs = len(cells) - 1
            if len(parts) > 1 and tabs and all(part.count(delimiter) == tabs for part in parts):
                return line  # Two stray quotes, with whole rows between them.
            line += len(parts)
    except ValueError:  # Any fault other than a quote comes up again when the rows are read.
        return line
    return None
