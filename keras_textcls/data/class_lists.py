"""The classes that a user names, with or without descriptions."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from keras_textcls.data.class_outlines import outline_pairs
from keras_textcls.data.classes import check_classes
from keras_textcls.data.columns import LABEL_NAMES, simplified
from keras_textcls.data.formats import SUFFIXES, read_table, unread_format
from keras_textcls.data.frames import frame_table, is_frame
from keras_textcls.data.json_records import parse_json
from keras_textcls.data.messages import listed, printable, quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import content_name, read_lines
from keras_textcls.data.table import Table, cell_text, is_blank, prose

_LISTS = {"id2label", "label2id", "classes", "labels", "categories", "topics", "intents", "names"}
_ABOUT = {"version", "title", "name", "description", "project"}
_NAME_HEADERS = _LISTS.union(*LABEL_NAMES)
_DESCRIPTION = re.compile(r"(?i)desc|.*(descriptions?|definition|meaning)")
_ASIDE = re.compile(r"(?i)parent.*|id|.*[ _]id|colou?r")
_COMMENT = re.compile(r"(?i)(?!_+(other|none|unknown|label__))(_|//|#\s|\$schema|\$comment).*|#")
_FILE_NAME = re.compile(rf"(?i).*({'|'.join(map(re.escape, SUFFIXES))}|\.(txt|md|ya?ml))")
_NO_HEADER = ReadOptions(header=False)

Pairs = list[tuple[Any, Any]]


def read_classes(given: Any) -> dict[Any, str]:
    """Return each class's name and description, which may be empty, in the given order.

    Args:
        given: A list of names, a dict from names to descriptions, names with commas between them,
            a DataFrame, or a file. A file has a class on each line, or is a table, JSON or YAML.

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
        classes[name] = prose(description)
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
    items = list(given)
    keys = [tuple(item) if isinstance(item, Mapping) else () for item in items]
    # In [{"rent": "payments"}, {"repair": "taps"}], the keys are the names.
    by_key = all(len(key) <= 1 for key in keys) and len(set(keys)) > 1
    return [
        _pair(*x.items()) if by_key and key else _pair(x)
        for x, key in zip(items, keys, strict=True)
    ]


def _pair(item: Any) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        columns = {key: [value] for key, value in item.items()}
        return _named_pairs(columns, "A class in the list")[0]
    return (item[0], item[1]) if isinstance(item, list | tuple) and len(item) == 2 else (item, "")


def _file_pairs(path: Path) -> Pairs:
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no file of classes at {printable(path, 300)}; give a file, or names with "
            "commas between them."
        )
    suffix = content_name(path).suffix.lower()
    if SUFFIXES.get(suffix) not in (None, "json"):
        return _table_pairs(read_table(path, SUFFIXES[suffix], _NO_HEADER))
    if suffix != ".json" and (unread := unread_format(path)) and "YAML" not in unread[0]:
        raise ValueError(
            f"{path} is {unread[0]}, which cannot be read; save the classes as plain text, with a "
            'line such as "name: description" for each.'
        )
    # Lists are often pasted from a page or a chat, with its fences and its no-break spaces.
    lines = [line.rstrip("\n").replace("\xa0", " ") for line in read_lines(path)]
    lines = ["" if line.lstrip().startswith(("```", "//")) else line for line in lines]
    text = "\n".join(lines)
    if suffix in (".yaml", ".yml"):
        return _document_pairs(_parse_yaml(text.expandtabs(2), path))
    if text.strip() and (suffix == ".json" or re.match(r'\s*[\[{]\s*[\[{"]', text)):
        return _document_pairs(parse_json(text, path, remedy="correct it"))
    if table := _table_in(lines, path):
        return _table_pairs(table)
    return list(outline_pairs(lines, str(path)))


def _table_in(lines: list[str], path: Path) -> Table | None:
    """Return the table in a plain file, if it has Markdown's bars, tabs, or a header."""
    rules = [line for line in lines if "|" in line and "-" in line and not line.strip(" :|-")]
    if rules:
        barred = (line.strip(" |") for line in lines if "|" in line and line not in rules)
        header, *rows = [[cell.strip(" *`") for cell in line.split("|")] for line in barred] or [[]]
        return Table(str(path), "csv", header, lambda: enumerate(rows))
    filled = [re.sub(r"^\s*(\W|\w+[.)])\t", "", line) for line in lines if line.strip()]
    tabbed = any(re.search(r"[^:\s] *\t+\S", line) for line in filled)
    headed = len(filled) > 1 and _is_header(re.split("[,;]", filled[0]), first=False)
    return read_table(path, "tsv", _NO_HEADER) if tabbed or headed else None


def _parse_yaml(text: str, path: Path) -> Any:
    import yaml

    try:  # This loader builds nothing but lists, dicts and strings, so "no" stays a name.
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = printable(" ".join(str(error).replace('in "<unicode string>",', "in").split()), 200)
        raise ValueError(f"{path} is not valid YAML ({cause}); correct it.") from error


def _document_pairs(document: Any) -> Pairs:
    """Find the classes in JSON or YAML, below any keys and beside any comments."""
    if not isinstance(document, dict):
        return _pairs(document if isinstance(document, list) else [document] * bool(document))
    document = {k: x for k, x in document.items() if not _COMMENT.fullmatch(k)} or document
    nested = [key for key, value in document.items() if isinstance(value, dict | list)]
    lists = [key for key in nested if simplified(key) in _LISTS]
    # Where all the values are alike, a key such as "topics" is one class among the others.
    alike = len(set(map(type, document.values()))) == 1 and len(lists) < len(document)
    if lists and not alike:
        return _document_pairs(document[lists[0]])
    if len(nested) == 1 and document.keys() <= {*nested, *_ABOUT}:
        return _document_pairs(document[nested[0]])
    if all(key.isdecimal() for key in document):
        return _pairs(list(document.values()))  # These are names under their numbers.
    numbered = all(str(value).isdecimal() for value in document.values())
    return _pairs(list(document) if numbered else document)


def _table_pairs(table: Table) -> Pairs:
    rows = [cells for _, cells in table.rows() if not is_blank(cells)]
    rows = [cells for cells in rows if not cell_text(cells[0]).startswith("```")]
    names = table.columns
    if rows and not table.has_header:
        top = next((i for i, cells in enumerate(rows[:20]) if _is_header(cells, i == 0)), -1)
        names, rows = list(map(cell_text, rows[max(top, 0)])), rows[top + 1 :]
        if top < 0 and len(rows) == 1:
            return [(name, "") for name in names if name]
        if top < 0:
            names = [f"{quoted(name)} ({place})" for place, name in enumerate(names, 1)]
    cells = {name: [x[i] if i < len(x) else None for x in rows] for i, name in enumerate(names)}
    return _named_pairs(cells, table.name) if rows else []


def _name_rank(header: str) -> int:
    """Say how surely this heads the names: 3 for "name", 2 for "topic_name", 1 for "label"."""
    simple = simplified(header)
    if _ASIDE.fullmatch(header):
        return 0
    ends_in_name = simple in ("classname", "labelname") or re.search(
        r"([ _][Nn]|[a-z]N)ame$", header
    )
    return 3 if simple == "name" else 2 if ends_in_name else int(simple in _NAME_HEADERS)


def _is_header(cells: list[Any], first: bool) -> bool:
    """Below a title, a row has to name both columns to count as the header."""
    names = list(filter(None, map(cell_text, cells)))
    named = any(map(_name_rank, names))
    described = any(_DESCRIPTION.fullmatch(name) and len(name.split()) < 3 for name in names)
    all_short = all(len(name.split()) <= 3 for name in names)
    return (named and described) or (first and (described or (named and all_short)))


def _named_pairs(columns: dict[Any, list[Any]], where: str) -> Pairs:
    """Choose the column of names and the column of descriptions, by their headers."""
    used = [name for name, cells in columns.items() if not is_blank(cells)]
    described = [name for name in columns if _DESCRIPTION.fullmatch(str(name))][:1]
    others = [name for name in used if name not in described]
    others = [name for name in others if not _ASIDE.fullmatch(str(name))] or others
    # A column of numbers beside the names only counts them.
    numbers = [x for x in others if all(cell_text(cell).isdecimal() for cell in columns[x])]
    others = [x for x in others if x not in numbers or _name_rank(str(x)) > 1] or others
    best = max((_name_rank(str(name)) for name in others), default=0)
    named = [name for name in others if _name_rank(str(name)) == best]
    if not named or (len(named) > 1 and len(others) + len(described) > 2):
        raise ValueError(
            f"{where} has the columns {listed(columns)}, and none is clearly the classes; head "
            'that one "name", and any with their descriptions "description". In a CSV file, put '
            "double quotes around a description that holds a comma."
        )
    if len(others) == 2 and not described:
        described = [name for name in others if name != named[0]]
    descriptions = columns[described[0]] if described else [""] * len(columns[named[0]])
    return list(zip(columns[named[0]], descriptions, strict=True))
