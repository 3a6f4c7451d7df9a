"""Columns that a table does not have as such: a path into nested cells, and indicator columns."""

import fnmatch
from dataclasses import replace
from typing import Any

from keras_textcls.data.columns import LABEL_NAMES, find_column, matching, paths_in, simplified
from keras_textcls.data.label_cells import as_list, is_mark, is_marked
from keras_textcls.data.messages import listed, quoted
from keras_textcls.data.nested_texts import a_row_for_each_text, with_chat
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.table import Table, cell_text, extended, first_rows, prose

_NESTED_FORMATS = ("json", "jsonl", "parquet", "frame")


def resolved(table: Table, options: ReadOptions, labelled: bool) -> tuple[Table, ReadOptions]:
    """The table with a column for each path that is asked for, and a row for each text."""
    nested = table.format in _NESTED_FORMATS
    if nested:
        table, options = with_chat(table, options)
    if labelled:
        table, options = _with_labels(table, options)
    for name in options.text_columns or options.known.texts:
        table = _with_path(table, name)
    return a_row_for_each_text(table, options, labelled) if nested else table, options


def _with_labels(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    asked, guessed = options.label_columns, False
    if not asked:
        asked, guessed = _usual_labels(table, options), True
    if not asked:
        return _with_nested_candidates(table), options
    if asked[0].removesuffix(".number") in table.class_names.keys() - {asked[0]}:
        options = replace(options, label_column=asked[0].removesuffix(".number"))
        return replace(table, class_names={}), options
    names = [found for name in asked for found in _spelled_out(table, name)]
    for name in filter(lambda name: name not in asked or "*" not in name, names):
        table = _with_path(table, name, exists=name not in asked)
    if len(names) < 2:
        return table, options if guessed else replace(options, label_column=names[0])
    table = _with_indicators(table, names)
    if guessed and not options.known.label:
        table.notes.append(f"{table.name}: took {listed(names)} as one column for each class.")
    sizes = {len(cells[-1]) for _, cells in first_rows(table.rows())}
    if sizes != {1} and not (options.multi_label or options.known.label):
        table.notes.append(
            f"{table.name}: a row marks any number of classes, so it is multi-label."
        )
        options = replace(options, multi_label=True)
    return table, replace(options, label_column=table.columns[-1])


def _usual_labels(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """Find the model's own label columns, or else the only object with a score for each class."""
    known = options.known.labels
    if known and all(matching(_with_path(table, name), name) for name in known):
        return known
    named = [name for name in table.columns if simplified(name) in set().union(*LABEL_NAMES)]
    if any(not _parts(table, name) for name in named):
        return ()
    rows = [cells for _, cells in first_rows(table.rows(), 100)]
    groups: dict[str, list[str]] = {}
    for path in filter(lambda path: "." in path, paths_in(table)):
        groups.setdefault(path.rpartition(".")[0], []).append(path)
    found = []
    for name, parts in groups.items():
        cells = [_at(table, row, part) for part in parts for row in rows]
        if len(parts) > 1 and all(isinstance(x, int | float | None) and is_mark(x) for x in cells):
            found.append(name if _parts(table, name) else f"{name}.*")
    return tuple(found) if len(found) == 1 else ()


def _with_nested_candidates(table: Table) -> Table:
    """If no column is named as the label, add one for each path that could be text or label."""
    named = set().union(*LABEL_NAMES).intersection(map(simplified, table.columns))
    if named or table.label_column or table.format not in _NESTED_FORMATS:
        return table
    rows = [cells for _, cells in first_rows(table.rows(), 200)]
    for path in [path for path in paths_in(table) if path not in table.columns]:
        found = [x if isinstance(x, list) else [x] for x in (_at(table, y, path) for y in rows)]
        names = [tuple(x) for x in found if x and all(isinstance(item, str) for item in x)]
        single = sum(len(set(each)) == 1 for each in names)
        few = 1 < len({each[0] for each in names}) <= 0.8 * len(names)
        if 2 * single >= len(rows) and (few or path.endswith(".text")):
            table = _with_path(table, path)
    return table


def _spelled_out(table: Table, name: str) -> list[str]:
    """An object's name stands for its keys, and a `*` for any columns, keys or places in a list.

    A class's key may first appear in the last record, so all the records are looked through.
    """
    whole = table.format in ("json", "jsonl", "frame")
    if "*" in name and name not in table.columns:
        column = name.removesuffix(".*")
        lists = [
            as_list(cells[i])
            for i in matching(table, column)
            for _, cells in first_rows(table.rows(), 1)
        ]
        places = [f"{column}.{place}" for each in lists for place in range(len(each or ()))]
        return fnmatch.filter([*paths_in(table, whole), *places], name) or [name]
    return _parts(table, name, whole) if _parts(table, name) else [name]


def _parts(table: Table, name: str, whole: bool = False) -> list[str]:
    inside = [path for path in paths_in(table, whole) if path.rpartition(".")[0] == name]
    cells = [cells[i] for i in matching(table, name) for _, cells in first_rows(table.rows(), 20)]
    return inside if all(isinstance(cell, dict | None) for cell in cells) else []


def _with_path(table: Table, path: str, exists: bool = False) -> Table:
    """Add a column for `path`. `exists` says that some row has it, even if no early row does."""
    starts = any(path.startswith(f"{column}.") for column in table.columns)
    if path in table.columns or not starts:
        return table
    if path.endswith(".*") and not exists:  # A list's texts, joined.
        return extended(table, path, lambda cells: prose(_at(table, cells, path[:-2])))
    rows = first_rows(table.rows())
    if not exists and not any(cell_text(_at(table, cells, path)) for _, cells in rows):
        return table  # It is refused later, as a column that is not there.
    return extended(table, path, lambda cells: _at(table, cells, path))


def _at(table: Table, cells: list[Any], path: str) -> Any:
    if path in table.columns:
        return cells[table.columns.index(path)]
    column = max((x for x in table.columns if path.startswith(f"{x}.")), key=len)
    return _inside(cells[table.columns.index(column)], path[len(column) + 1 :].split("."))


def _inside(value: Any, keys: list[str]) -> Any:
    """A number picks an item of a list. Any other key is looked up in all of its items."""
    if not keys:
        return value
    if isinstance(value, dict):
        return _inside(value.get(keys[0]), keys[1:])
    items = as_list(value) or []
    if keys[0].isdecimal():
        return _inside(items[int(keys[0])], keys[1:]) if int(keys[0]) < len(items) else None
    found = [_inside(item, keys) for item in items if isinstance(item, dict | list)]
    return [
        x for each in found for x in (each if isinstance(each, list) else [each]) if x is not None
    ]


def _with_indicators(table: Table, names: list[str]) -> Table:
    """Add a column that lists the classes that each row marks."""
    positions = [find_column(table, name, "--label-column") for name in names]
    names = [table.columns[position] for position in positions]
    shared = "".join(names[0].rpartition(".")[:2])
    shared = shared if all(name.startswith(shared) for name in names) else ""

    def classes(cells: list[Any]) -> list[str]:
        pairs = zip(names, (cells[position] for position in positions), strict=True)
        return [name.removeprefix(shared) for name, cell in pairs if _marks(name, cell)]

    table = extended(table, " + ".join(names), classes)
    table.indicators = tuple(names)
    return table


def _marks(name: str, cell: Any) -> bool:
    if cell == name:  # a repeated header
        return False
    if not is_mark(cell):
        raise ValueError(
            f"has {quoted(cell)} in the column {quoted(name)}. Each of several label columns marks "
            "one class, with 1 or 0; for a column of class names, give --label-column only once."
        )
    return is_marked(cell)
