"""Turn what a user names (files, folders, globs, data sets) into tables."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_textcls.data.catalog import DATASET_NAMES, fetch_dataset
from keras_textcls.data.delimited import first_lines
from keras_textcls.data.formats import SUFFIXES, find_format, read_table
from keras_textcls.data.frames import frame_table, is_frame
from keras_textcls.data.messages import listed, printable
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parts import find_parts
from keras_textcls.data.plain_text import documents_table
from keras_textcls.data.remedies import first_word_remedy
from keras_textcls.data.streams import content_name, is_hidden, read_lines
from keras_textcls.data.table import Table, cell_text, first_rows
from keras_textcls.data.worksheets import open_worksheet, worksheet_kind
from keras_textcls.data.zhang import CLASSES_FILE

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Any
"""A path, a glob, a data set's name, a list of those, or a DataFrame or Arrow table."""

_AS_PUBLISHED: dict[str, Any] = {"separator": None, "quote": None, "skip_rows": None}
_PAPERWORK = re.compile(r"(?i)(readme|licen[sc]e)(\.\w+)?|.*\.readme\..*|.*\.md")


def is_source(value: Any) -> bool:
    """Whether this is something to read rows from, as opposed to the texts themselves."""
    if isinstance(value, list | tuple):
        named = bool(value) and all(isinstance(each, str | os.PathLike) for each in value)
        return named and all(map(_could_name_data, value))
    return isinstance(value, str | os.PathLike) or is_frame(value)


def _could_name_data(item: str | os.PathLike[str]) -> bool:
    if isinstance(item, os.PathLike) or item.partition(":")[0] in DATASET_NAMES:
        return True
    exists = os.path.exists(item)  # noqa: PTH110 (never raises)
    return exists or bool(re.fullmatch(r"\S*(\*\S*|\.[a-z0-9]{2,7})", item))


def open_tables(source: Source, options: ReadOptions, labelled: bool) -> list[Table]:
    """Every table of `source`, in order. `labelled` says whether the caller needs labels."""
    if is_frame(source):
        table = frame_table(source)
        return [replace(table, worksheet=worksheet_kind(table))]
    items = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not items or "" in items:
        raise ValueError("No data was given; name a file, a folder or a data set.")
    tables: list[Table] = []
    files: list[Path] = []
    notes = []
    for item in (os.fspath(item) for item in items):
        name, _, split = item.partition(":")
        if name in DATASET_NAMES and not Path(item).exists():
            part = options.split or ("test" if "test" in options.parts else "train")
            path, format, encoding = fetch_dataset(name, split or None, part)
            if path.stem == "test" and not (split or options.split):
                notes.append(f"{name}: read the test part.")
            found, settings = (
                [path],
                replace(options, format=format, encoding=encoding, **_AS_PUBLISHED),
            )
        else:
            found, settings = _expand(item), options
        for path in found:
            if path.is_file() and settings is options:
                files.append(path)
                continue
            tables += _file_tables(files, options, labelled) + _tables_at(path, settings, labelled)
            files = []
    tables += _file_tables(files, options, labelled)
    tables[0].notes += notes
    return tables


def reads_file(item: str, file: Path) -> bool:
    """Whether a path, folder or glob takes in `file`, under any name that links give it."""
    for path in _expand(item):
        if path.is_file():
            found = [path]
        elif file.suffix == ".keras":  # A model in a folder is never read as data.
            found = []
        else:
            entries = list(filter(_is_data, path.iterdir()))
            if len(parts := _parts_of(entries)) > 1:
                entries = [entry for part in parts.values() for entry in part]
            else:  # Files beside the folders of classes are not read.
                entries = list(filter(Path.is_dir, entries)) or entries
            found = [*entries, *(inner for entry in entries for inner in entry.rglob("*"))]
        if any(each.is_file() and each.samefile(file) for each in found):
            return True
    return False


def _parts_of(entries: list[Path]) -> dict[str, list[Path]]:
    """A folder has to be named exactly as a part. Of a file's name, one word is enough."""
    return find_parts({entry: entry.name for entry in entries}, whole=Path.is_dir)


def _expand(item: str) -> list[Path]:
    path = Path(os.path.expanduser(item))  # noqa: PTH111 (pathlib raises on "~$book.xlsx")
    if os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
        if not (path.is_file() or path.is_dir()):
            raise ValueError(f"{path} is a pipe or a device, but is read twice; save it to a file.")
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    matches = [match for match in matches if _is_data(match)]
    if "**" in item:
        matches = [match for match in matches if match.is_file()]
    elif len(matches) > 1 and all(match.is_dir() for match in matches):
        raise ValueError(f"{item} matches only folders; give their parent, or a glob of files.")
    if not matches:
        raise FileNotFoundError(
            f"{printable(item, 300)} does not exist. Give a file, a folder, a glob that matches "
            f"files, or one of the names {', '.join(DATASET_NAMES)}."
        )
    return matches


def _is_data(path: Path) -> bool:
    name = path.name
    paperwork = path.is_file() and (name == CLASSES_FILE or _PAPERWORK.fullmatch(name))
    return not (paperwork or is_hidden(Path(name)))


def _tables_at(path: Path, options: ReadOptions, labelled: bool) -> list[Table]:
    if path.is_file():
        return _file_tables([path], options, labelled)
    everything = sorted(filter(_is_data, path.iterdir()))
    if not everything:
        raise ValueError(f"{path} holds no data files; give a folder with tables or texts in it.")
    parts = _parts_of(everything)
    entries = everything
    if len(parts) > 1 and not (
        entries := next((parts[x] for x in options.parts if x in parts), [])
    ):
        names = listed(entry.name for found in parts.values() for entry in found)
        raise ValueError(
            f'{path} has no "{options.parts[0]}" part; give the path of one of {names}.'
        )
    folders = [entry for entry in entries if entry.is_dir()]
    if not folders:
        tables = _file_tables(entries, options, labelled)
    elif len(entries) == 1:
        tables = _tables_at(entries[0], options, labelled)
    else:
        tables = [_class_folders(path, entries, options)]
        entries = folders
    if left := [entry.name for entry in everything if entry not in entries]:
        read = listed((entry.name for entry in entries), 5)
        tables[0].notes.append(f"{path}: read {read} and left out {listed(left, 5)}.")
    elif list(parts) == ["train"] and "train" not in options.parts:
        tables[0].notes.append(
            f"{path} has no held-out part, so its training part, {parts['train'][0].name}, was "
            "read; scores on rows that the model learned from are too high."
        )
    return tables


def _class_folders(folder: Path, entries: list[Path], options: ReadOptions) -> Table:
    inside = [file for entry in entries if entry.is_dir() for file in sorted(entry.rglob("*"))]
    files = [f for f in inside if f.is_file() and not is_hidden(f.relative_to(folder))]
    for file in [*filter(Path.is_file, entries), *files]:
        if content_name(file).suffix.lower() in SUFFIXES:
            raise ValueError(
                f"{folder} has subfolders, which are read as classes with one text a file, but "
                f"{file} is a table; give that file, or a glob of the tables."
            )
    table = documents_table(folder, files, options.encoding)
    filled = {file.relative_to(folder).parts[0] for file in files}
    if empty := [entry.name for entry in entries if entry.is_dir() and entry.name not in filled]:
        table.notes.append(f"{folder}: there are no files in {listed(empty)}.")
    return table


def _file_tables(files: list[Path], options: ReadOptions, labelled: bool) -> list[Table]:
    """A table for each file, in order."""
    sheets = {file: open_worksheet(file, options) for file in files}
    others = iter(_users_tables([file for file in files if not sheets[file]], options, labelled))
    return [sheets[file] or next(others) for file in files]


def _users_tables(files: list[Path], options: ReadOptions, labelled: bool) -> list[Table]:
    """Shards of one table, or files of plain lines that are named after their classes."""
    formats = [(file, find_format(file, options)) for file in files]
    plain = [file for file, format in formats if format == "lines"]
    if plain and len(plain) < len(formats):
        raise ValueError(
            f"{plain[0]} is plain text, but the files given with it are tables; name only the "
            'files to read, or use a glob such as "*.csv".'
        )
    if not plain or not labelled:
        return [read_table(file, format, options) for file, format in formats]
    if len(plain) > 1 and not (options.text_columns or options.label_column):
        if not options.format and (shards := _as_shards(plain, options)):
            return shards
        labels = _class_names(plain)
        return [read_table(f, "lines", options, n) for f, n in zip(plain, labels, strict=True)]
    # The labels can only be inside: a table under the suffix .txt, as spreadsheets export it.
    tables = [read_table(file, options.format or "tsv", options) for file in plain]
    if len(tables[0].columns) == 1:
        lines = first_lines(read_lines(plain[0], tables[0].encoding or "utf-8"))
        raise ValueError(
            f"{plain[0]} holds texts without labels; give a table with a label column, or a "
            "folder with one such file for each class."
            + (tables[0].remedy or first_word_remedy(lines))
        )
    return tables


def _as_shards(files: list[Path], options: ReadOptions) -> list[Table]:
    """The files as tables, if all their lines start or end in a cell with one of a few values."""
    try:
        tables = [read_table(file, "tsv", replace(options, header=False)) for file in files]
        rows = [
            list(map(cell_text, x)) for table in tables for _, x in first_rows(table.rows(), 200)
        ]
    except ValueError:
        return []
    if len({len(table.columns) for table in tables}) > 1 or len(tables[0].columns) < 2:
        return []
    for end in (0, -1):
        cells = [row[end] for row in rows]
        short = sum(0 < len(cell.split()) <= 2 for cell in cells) >= 0.95 * len(cells)
        if short and 1 < len(set(cells)) <= len(cells) / 2:
            tables = [read_table(file, "tsv", options) for file in files]
            tables[0].notes.append(
                f"{files[0].parent}: the lines hold their own labels, so the files were read as "
                "one table; if each file is a class, pass --format lines."
            )
            return tables
    return []


def _class_names(files: list[Path]) -> list[str]:
    """`pos` from `pos.txt`, or from `reviews.pos` where the suffix is what differs."""
    names = [content_name(file) for file in files]
    if len({name.stem for name in names}) == 1 and all(name.suffix for name in names):
        return [name.suffix[1:] for name in names]
    return [name.stem for name in names]
