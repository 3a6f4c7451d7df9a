"""The layout of Zhang, Zhao and LeCun (2015): no header, a class number, then text columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from keras_textcls.data.header import known_roles
from keras_textcls.data.messages import quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import read_lines
from keras_textcls.data.table import Row, Table, first_rows

CLASSES_FILE = "classes.txt"
_ESCAPE = re.compile(r'\\(n|"|\\|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})')


def has_zhang_layout(table: Table, path: Path, options: ReadOptions) -> bool:
    """Whether the file is in this layout, even if a damaged first row passed for a header."""
    short = all(len(name.split()) <= 3 for name in table.columns)
    named = options.header or short or known_roles(table.columns, options)
    if (table.has_header and named) or len(table.columns) < 2:
        return False
    numbers = [_class_number(cells[0]) for _, cells in first_rows(table.rows(), 100)]
    if path.with_name(CLASSES_FILE).is_file():
        return any(map(str.isdecimal, numbers))
    # The Yelp and Amazon sets, whose classes are stars or polarities, have no list of names.
    published = path.name.startswith(("train.", "test.")) and path.with_name("readme.txt").is_file()
    return published and set(numbers) <= set("12345")


def zhang_table(table: Table, path: Path) -> Table:
    """`table` with class names for its numbers, where there are any, and escapes undone."""
    classes = path.with_name(CLASSES_FILE)
    names = {"": ""}
    if classes.is_file():
        lines = filter(None, map(str.strip, read_lines(classes)))
        names |= {str(number): name for number, name in enumerate(lines, 1)}
    # Most sets write a line break as \n, but AG News as a bare backslash: "social\network".
    sample = " ".join(cell for _, cells in first_rows(table.rows()) for cell in cells)
    escaped = sample.count("\\n") > len(re.findall(r"\\[a-mo-tv-zA-Z]", sample))

    def rows() -> Iterator[Row]:
        for line, (cell, *texts) in table.rows():
            number = _class_number(cell)
            label = names.get(number) if len(names) > 1 else number
            if label is None:
                raise ValueError(
                    f"{path}, line {line}, has the class {quoted(number)}, but {classes} names "
                    f"the classes 1 to {len(names) - 1}; correct one of the two files."
                )
            if escaped:
                texts = [_ESCAPE.sub(_unescape, text) for text in texts]
            yield line, [label, *texts]

    label, *texts = table.columns
    return replace(table, format="zhang", rows=rows, label_column=label, text_columns=tuple(texts))


def _class_number(cell: str) -> str:
    """pandas writes 1 as 1.0 once a cell of its column is empty."""
    return cell.strip().removesuffix(".0")


def _unescape(match: re.Match[str]) -> str:
    return match[0].encode().decode("unicode_escape")
