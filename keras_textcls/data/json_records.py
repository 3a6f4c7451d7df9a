"""JSON Lines files and JSON documents."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.header import grid_table
from keras_textcls.data.messages import listed
from keras_textcls.data.nested_texts import are_texts
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parts import find_parts
from keras_textcls.data.streams import first_characters, open_text, read_lines, undecodable
from keras_textcls.data.table import Row, Table
from keras_textcls.data.texts_by_class import as_records

Records = Callable[[], Iterator[tuple[int, Any]]]
_DECODER = json.JSONDecoder(strict=False)  # A raw tab in a string can mean only a tab.
_REMEDY = "correct it, or name the file's real format with --format"


def read_json(path: Path, format: str, options: ReadOptions) -> Table:
    """Read JSON or JSON Lines. The content decides, since the suffixes are often mixed up."""
    encoding = options.encoding
    lines = first_characters(path, encoding, limits.RECORD_CHARACTERS).strip().split("\n", 1)
    first = lines[0].strip()
    whole = first[:1] + first[-1:] in ("{}", "[]", '""')
    opens_document = first.startswith("[") or first == "{" or (format == "json" and first)
    if (whole and len(lines) > 1) or not opens_document:
        return _table(path, "jsonl", "line", partial(_lines, path, encoding), options)
    document = as_records(_document(path, encoding), options)
    records, notes = _find_records(document, path, options)
    table = _table(path, "json", "record", lambda: enumerate(records, 1), options)
    table.notes += notes
    return table


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        yield number, None if line.isspace() or not line else parse_json(line, path, number)


def _document(path: Path, encoding: str | None) -> Any:
    try:
        with open_text(path, encoding) as stream:
            content = stream.read(limits.IN_MEMORY_BYTES + 1)
    except UnicodeError as error:
        raise undecodable(str(path), error) from error
    if len(content) > limits.IN_MEMORY_BYTES:
        raise ValueError(
            f"{path} is over {limits.IN_MEMORY_BYTES:,} bytes, the limit for one JSON document; "
            "save it as JSON Lines, which is streamed."
        )
    return parse_json(content.removeprefix("\ufeff"), path)


def parse_json(text: str, path: Path, line: int | None = None, remedy: str = _REMEDY) -> Any:
    try:
        value = _DECODER.decode(text)
        if text.count("[") + text.count("{") > limits.JSON_DEPTH:
            _check_depth(value)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}, line {line or error.lineno}, is not valid JSON ({error.msg}, column "
            f"{error.colno}); {remedy}."
        ) from error
    except RecursionError:
        raise ValueError(
            f"{path}{f', line {line},' if line else ''} nests JSON deeper than the limit of "
            f"{limits.JSON_DEPTH} levels; save flat records."
        ) from None
    return value


def _check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > limits.JSON_DEPTH:
            raise RecursionError
        for child in value.values() if isinstance(value, dict) else value:
            _check_depth(child, depth + 1)


def _find_records(document: Any, path: Path, options: ReadOptions) -> tuple[list[Any], list[str]]:
    """The rows, and a note if they are one of several lists. `split` names a list by its path."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document], []
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]], []
    fields = flattened(document)
    filled = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    tables = {key: value for key, value in filled.items() if isinstance(value[0], dict | list)}
    if "schema" in document:  # pandas describes its columns there
        tables.pop("schema.fields", None)
    if not tables or _is_columns(document) or _is_keyed(document):
        return _in_columns(document), []
    parts = find_parts({key: key.rpartition(".")[2] for key in tables}, whole=lambda key: True)
    choices = [[options.split] if options.split in tables else None, *map(parts.get, options.parts)]
    chosen = next(filter(None, choices), list(tables))
    if len(chosen) > 1:
        raise ValueError(
            f"{path} holds several lists of records ({listed(tables)}); choose one with --split."
        )
    left = [key for key in tables if key not in chosen]
    notes = [f"{path}: read {chosen[0]} and left out {listed(left, 5)}."] if left else []
    return tables[str(chosen[0])], notes


def _is_columns(document: dict[str, Any]) -> bool:
    """Whether the object holds lists of one length, of which some hold strings."""
    values = document.values()
    if not all(isinstance(value, list) and value for value in values):
        return False
    return len(set(map(len, values))) == 1 and any(isinstance(x[0], str) for x in values)


def _is_keyed(document: dict[str, Any]) -> bool:
    """Whether the object holds records under their ids, or columns under their names."""
    values = document.values()
    return (
        len(values) > 1
        and all(isinstance(x, dict) and x.keys() == next(iter(values)).keys() for x in values)
        and any(isinstance(cell, str) for x in values for cell in x.values())
    )


def _in_columns(document: dict[str, Any]) -> list[Any]:
    """The rows of the shapes that pandas writes, or the object itself as one row."""
    values = list(document.values())
    if all(isinstance(x, list) and x for x in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if not all(key.isdecimal() for key in values[0]):
            # Above a list of texts, a record's key may be the name of their class.
            keyed = any(isinstance(x, list) and are_texts(x) for y in values for x in y.values())
            return [{"key": key} | record for key, record in document.items()] if keyed else values
        index = dict.fromkeys(key for value in values for key in value)
        return [{name: cells.get(key) for name, cells in document.items()} for key in index]
    return [document]


def _table(path: Path, format: str, unit: str, records: Records, options: ReadOptions) -> Table:
    sample = list(islice((record for _, record in records() if record is not None), 1000))
    if not sample:
        raise ValueError(f"{path} is empty.")
    if all(isinstance(record, list) for record in sample):

        def grid() -> Iterator[Row]:
            for place, record in records():
                cells = record if isinstance(record, list) else [record]
                yield place, [_encodable(cell) for cell in cells]

        return grid_table(str(path), format, grid, options, unit)

    columns: list[str] = []
    known: set[str] = set()

    def cells_of(record: Any) -> list[Any]:
        fields = {} if record is None else flattened(record)
        if not known.issuperset(fields):
            columns.extend(key for key in fields if key not in known)
            known.update(fields)
            if len(columns) > limits.COLUMNS:
                raise ValueError(
                    f"{path} has more than {limits.COLUMNS:,} different keys, the limit for "
                    "columns; keep only those that you need."
                )
        return [_encodable(fields.get(key)) for key in columns]

    for record in sample:
        cells_of(record)

    def rows() -> Iterator[Row]:
        return ((place, cells_of(record)) for place, record in records())

    return Table(str(path), format, columns, rows, unit=unit)


def flattened(record: Any) -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`. A bare value is a text."""
    if not isinstance(record, dict):
        return {"text": record}
    fields: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= {f"{key}.{inner}": cell for inner, cell in flattened(value).items()}
        else:
            fields[key] = value
    return fields


def _encodable(cell: Any) -> Any:
    """Replace half an emoji, which JSON can hold when a text was cut short, but UTF-8 cannot."""
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return cell
