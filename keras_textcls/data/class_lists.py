"""The classes that a user names, with or without descriptions."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_textcls.data.classes import check_classes
from keras_textcls.data.columns import LABEL_NAMES, simplified
from keras_textcls.data.formats import SUFFIXES, find_format, read_table
from keras_textcls.data.frames import frame_table, is_frame
from keras_textcls.data.json_records import read_document
from keras_textcls.data.messages import counted, listed, printable, quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import find_encoding, read_lines
from keras_textcls.data.table import Table, cell_text, is_blank

_NAME_HEADERS = {"name", "names", "classes", "classname", "labelname"}.union(*LABEL_NAMES)
_DESCRIPTION_HEADERS = {"description", "descriptions", "desc", "definition", "meaning"}
_FILE_NAME = re.compile(rf"(?i).*({'|'.join(map(re.escape, [*SUFFIXES, '.txt', '.yaml']))})")

Pairs = list[tuple[Any, Any]]


def read_classes(given: Any) -> dict[Any, str]:
    """Each class's name and its description, which is "" where it has none, in the given order.

    Args:
        given: A list of names, a dict from names to descriptions, names with commas between them,
            a DataFrame, or a file. A file has one name a line, or a column of names and one of
            descriptions, or is a JSON list or object.

    Example:
        >>> read_classes("billing, shipping")
        {'billing': '', 'shipping': ''}
    """
    where = str(given) if isinstance(given, os.PathLike) or _is_file(given) else "classes"
    classes: dict[Any, str] = {}
    for name, description in _pairs(given):
        name = name.item() if hasattr(name, "item") else name  # NumPy's values become Python's.
        name = name.strip() if isinstance(name, str) else name
        if not isinstance(name, str | int | float) or not cell_text(name):
            raise ValueError(f"{where} has {name!r:.60} as a class; give each class a name.")
        if str(name).startswith("```"):
            raise ValueError(f"{where} has Markdown's ``` among its classes; remove that line.")
        if name in classes:
            raise ValueError(f"{where} names the class {quoted(name)} twice; keep one.")
        if isinstance(description, Mapping):
            description = description.get("description", description)
        if isinstance(description, Mapping):
            raise ValueError(f"{where} has nested data for {quoted(name)}; describe it in a text.")
        classes[name] = cell_text(description)
    if len(classes) < 2:
        found = f"only {quoted(next(iter(classes)))}" if classes else "no class"
        raise ValueError(
            f"{where} names {found}, and a classifier needs at least two; give a file of classes, "
            "or names with commas between them, such as billing,shipping."
        )
    check_classes(dict.fromkeys(classes, 2), 2 * len(classes))  # For the limit and the spellings.
    return classes


def _is_file(given: Any) -> bool:
    return isinstance(given, str) and os.path.isfile(os.path.expanduser(given))  # noqa: PTH111, PTH113


def _pairs(given: Any) -> Pairs:
    if is_frame(given):
        return _table_pairs(frame_table(given))
    if isinstance(given, os.PathLike) or _is_file(given):
        return _file_pairs(Path(given).expanduser())
    if isinstance(given, str):
        if _FILE_NAME.fullmatch(given) or ("," not in given and os.sep in given):
            return _file_pairs(Path(given))
        return [(name, "") for name in given.split(",") if name.strip()]
    if isinstance(given, Mapping):
        return list(given.items())
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    if not isinstance(given, Iterable):
        raise ValueError(f"classes is {given!r:.60}; give a list of names, a dict or a file.")
    return [_pair(item) for item in given]


def _pair(item: Any) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        name, description = _positions(list(item), "A class in the list")
        values = [*item.values(), ""]
        return values[name], values[description]
    return (item[0], item[1]) if isinstance(item, list | tuple) and len(item) == 2 else (item, "")


def _file_pairs(path: Path) -> Pairs:
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no file of classes at {printable(path, 300)}; give a file, or names with "
            "commas between them."
        )
    options = ReadOptions(header=False, role="unlabelled")
    format = find_format(path, options)
    if format == "json":
        document = read_document(path, find_encoding(path))
        while isinstance(document, dict) and len(document) == 1:  # As in {"classes": [...]}.
            (document,) = document.values()
        if isinstance(document, dict) and all(key.isdecimal() for key in document):
            document = list(document.values())  # Names under their numbers.
        return _pairs(document if isinstance(document, dict | list) else [document])
    if format == "lines":
        lines = list(filter(str.strip, read_lines(path, find_encoding(path))))
        if all(": " in line for line in lines):
            return [line.partition(": ")[::2] for line in lines]
        if not any("\t" in line.strip() for line in lines):
            return _pairs(lines[0]) if len(lines) == 1 else [(line, "") for line in lines]
        format = "tsv"
    return _table_pairs(read_table(path, format, replace(options, role="training")))


def _table_pairs(table: Table) -> Pairs:
    rows = [cells for _, cells in table.rows() if not is_blank(cells)]
    columns = table.columns
    if not table.has_header:
        top = next((i for i, cells in enumerate(rows[:20]) if _is_header(cells, i == 0)), None)
        if top is not None:
            columns, rows = list(map(cell_text, rows[top])), rows[top + 1 :]
    cells = [[row[i] if i < len(row) else None for row in rows] for i in range(len(columns))]
    used = [i for i, column in enumerate(cells) if not is_blank(column)]
    # A column of numbers beside the names only counts them.
    used = [i for i in used if not all(cell_text(x).isdecimal() for x in cells[i])] or used
    if not used:
        return []
    positions = _positions([columns[i] for i in used], table.name)
    values = [*(cells[i] for i in used), [""] * len(rows)]
    return list(zip(*(values[i] for i in positions), strict=True))


def _is_header(cells: list[Any], first: bool) -> bool:
    """Below a title, a row has to name both columns to count as the header."""
    names = {simplified(cell_text(cell)) for cell in cells} - {""}
    found = names & _NAME_HEADERS, names & _DESCRIPTION_HEADERS
    return all(found) or (first and bool(found[1] or names <= _NAME_HEADERS | {"id"}))


def _positions(columns: list[Any], where: str) -> tuple[int, int]:
    """Of the names and of the descriptions, which is -1 where there are none."""
    simple = [simplified(str(column)) for column in columns]
    described = [i for i, name in enumerate(simple) if name in _DESCRIPTION_HEADERS][:1]
    others = [i for i in range(len(columns)) if i not in described]
    named = [i for i in others if simple[i] in _NAME_HEADERS]
    if len(columns) <= 2:
        named = (named or others)[:1]
        described = [i for i in range(len(columns)) if i not in named]
    if len(named) != 1:
        raise ValueError(
            f"{where} has {counted(len(columns), 'column')} ({listed(columns)}); call the one with "
            'the classes "name", and any with their descriptions "description". In a CSV file, '
            "put double quotes around a description that holds a comma."
        )
    return named[0], described[0] if described else -1
