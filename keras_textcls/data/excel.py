"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.extras import import_extra
from keras_textcls.data.header import grid_table, known_roles
from keras_textcls.data.messages import listed, printable, quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import DAMAGE, open_seekable, unpacked_limit
from keras_textcls.data.table import Row, Table, cell_text, first_rows

_CONTROL_CHARACTER = re.compile("_x(00[01][0-9A-Fa-f])_")
"""As a workbook spells it, such as _x000A_ for a line break."""


def read_excel(path: Path, options: ReadOptions) -> Table:
    """The sheet that was asked for, the only one with cells, or the only one with a header."""
    with _opened(path) as book:
        titles = [sheet.title for sheet in book.worksheets]
        tops = {
            sheet.title: first_rows(_cells(sheet), 20)
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }
    filled = [title for title, rows in tops.items() if rows] or titles[:1]
    if options.sheet is not None:
        found = [title for title in titles if title.casefold() == options.sheet.casefold()]
    elif len(filled) > 1:
        found = [title for title in filled if _has_header(tops[title], options)]
    else:
        found = filled
    if len(found) != 1:
        problem = f"no sheet {quoted(options.sheet)}" if options.sheet else "several sheets"
        raise ValueError(
            f"{path} has {problem}. Its sheets are {listed(titles)}; choose one with --sheet."
        )
    grid = partial(_grid, path, found[0], options)
    table = grid_table(str(path), "excel", grid, options, "row")
    if len(filled) > 1 and options.sheet is None:
        table.notes.append(
            f"{path}: read only the sheet {quoted(found[0])}; --sheet picks another."
        )
    return table


def _has_header(rows: list[Row], options: ReadOptions) -> bool:
    return any(known_roles(list(map(cell_text, cells)), options) == 2 for _, cells in rows)


def _grid(path: Path, title: str, options: ReadOptions) -> Iterator[Row]:
    with _opened(path) as book:
        yield from (row for row in _cells(book[title]) if not options.skips(row[0]))


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a smaller sheet than they wrote.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    """A cell's value, with the leading zeros that its format shows."""
    value = cell.value
    if isinstance(value, str):
        text = _CONTROL_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    openpyxl = import_extra("openpyxl", "excel")
    with open_seekable(path) as stream:
        try:
            _check_size(path, zipfile.ZipFile(stream))
            with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            with closing(book):
                yield book
        except (*DAMAGE, KeyError, SyntaxError) as error:
            raise ValueError(
                f"{path} is not a whole .xlsx workbook ({printable(error, 100)}); save it again "
                "as .xlsx without a password, or as CSV."
            ) from error


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    for part in archive.infolist():
        streamed = "worksheets/" in part.filename
        limit = unpacked_limit(path) if streamed else limits.IN_MEMORY_BYTES
        if part.file_size > limit:
            raise ValueError(
                f"{path} has a part that unpacks to {part.file_size:,} bytes, over the limit of "
                f"{limit:,}; save the sheet as CSV."
            )
