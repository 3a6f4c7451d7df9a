"""Turn what a user names (files, folders, globs, data sets) into tables."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from keras_textcls.data.catalog import DATASET_NAMES, fetch_dataset
from keras_textcls.data.frames import frame_table, is_frame
from keras_textcls.data.groups import file_tables, folder_tables
from keras_textcls.data.messages import listed, printable
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parts import find_parts
from keras_textcls.data.streams import is_hidden
from keras_textcls.data.table import Table
from keras_textcls.data.worksheets import worksheet_kind
from keras_textcls.data.zhang import CLASSES_FILE

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Any
"""A path, a glob, a data set's name, a list of those, or a DataFrame or Arrow table."""

_AS_PUBLISHED: dict[str, Any] = {"separator": None, "quote": None, "skip_rows": None}
_PAPERWORK = re.compile(r"(?i)(readme|licen[sc]e)(\.\w+)?|.*\.readme\..*")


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
    found: list[Path | str] = []
    for item in (os.fspath(item) for item in items):
        is_name = item.partition(":")[0] in DATASET_NAMES and not Path(item).exists()
        found += [item] if is_name else _expand(item)
    tables: list[Table] = []
    for is_file, group in groupby(found, lambda x: isinstance(x, Path) and x.is_file()):
        if is_file:  # Files that are given together may be classes, so they are opened together.
            tables += file_tables(list(map(Path, group)), options, labelled)
        else:
            tables += [table for x in group for table in _tables_at(x, options, labelled)]
    return tables


def _named_tables(item: str, options: ReadOptions, labelled: bool) -> list[Table]:
    """Open a data set by its name, such as "ag_news:test", as it was published."""
    name, _, split = item.partition(":")
    part = options.split or ("test" if "test" in options.parts else "train")
    path, format, encoding = fetch_dataset(name, split or None, part)
    published = replace(options, format=format, encoding=encoding, **_AS_PUBLISHED)
    tables = _tables_at(path, published, labelled)
    if path.stem == "test" and not (split or options.split):
        tables[0].notes.append(f"{name}: read the test part.")
    return tables


def reads_file(item: str, file: Path) -> bool:
    """Whether a path, folder or glob takes in `file`, under any name that links give it."""
    for path in _expand(item):
        if path.is_file():
            found = [path]
        elif file.suffix == ".keras":  # A model in a folder is never read as data.
            found = []
        else:
            entries = _data_among(path.iterdir())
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
    matches = _data_among(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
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


def _data_among(paths: Iterable[Path]) -> list[Path]:
    """Sort the paths, less what is hidden or paperwork. Markdown counts if it is all there is."""
    found = []
    for path in sorted(paths):
        paperwork = path.is_file() and (
            path.name == CLASSES_FILE or _PAPERWORK.fullmatch(path.name)
        )
        if not (paperwork or is_hidden(Path(path.name))):
            found.append(path)
    return [path for path in found if path.suffix.lower() != ".md" or path.is_dir()] or found


def _tables_at(path: Path | str, options: ReadOptions, labelled: bool) -> list[Table]:
    if isinstance(path, str):
        return _named_tables(path, options, labelled)
    if path.is_file():
        return file_tables([path], options, labelled)
    everything = _data_among(path.iterdir())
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
    if len(entries) == 1 and entries[0].is_dir():
        tables = _tables_at(entries[0], options, labelled)
    else:
        tables, entries = folder_tables(path, entries, options, labelled)
    if left := [entry.name for entry in everything if entry not in entries]:
        read = listed((entry.name for entry in entries), 5)
        tables[0].notes.append(f"{path}: read {read} and left out {listed(left, 5)}.")
    elif list(parts) == ["train"] and "train" not in options.parts:
        tables[0].notes.append(
            f"{path} has no held-out part, so its training part, {parts['train'][0].name}, was "
            "read; scores on rows that the model learned from are too high."
        )
    return tables
