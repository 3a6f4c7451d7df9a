"""Tell a file's format, and hand the file to its reader."""

import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from keras_textcls.data.delimited import read_delimited
from keras_textcls.data.excel import read_excel
from keras_textcls.data.header import is_header_line
from keras_textcls.data.json_records import read_json
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parquet import read_parquet
from keras_textcls.data.plain_text import (
    FASTTEXT_LABEL,
    WINDOWS_NOTE,
    lines_table,
    read_fasttext,
    read_first_words,
)
from keras_textcls.data.streams import content_name, find_encoding, open_binary, read_lines
from keras_textcls.data.table import Table
from keras_textcls.data.zhang import has_zhang_layout, zhang_table

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "excel",
    ".xlsm": "excel",
}
_EXPORT = "export its texts and labels as CSV or JSON Lines"
_NOT_READ = {
    ("a spreadsheet", "save it as .xlsx or CSV"): ".xls .xlsb .ods .numbers",
    ("an archive", "unpack it first"): ".tar .tgz .7z .rar .zst",
    ("a document", "give a table or plain text"): ".pdf .doc .docx .odt .rtf .html .htm",
    ("a model or a pickle", "give a table or plain text"): ".keras .onnx .pkl .pickle",
    ("YAML", _EXPORT): ".yaml .yml",
    ("XML", _EXPORT): ".xml",
    ("TOML", _EXPORT): ".toml",
    ("Weka's format", _EXPORT): ".arff",
    ("a list of tagged words", _EXPORT): ".conll .conllu",
    ("a mailbox", _EXPORT): ".mbox .eml .pst",
    ("a database", _EXPORT): ".db .sqlite .sqlite3 .sql",
    ("a binary table", _EXPORT): ".arrow .feather .avro .orc .npy .npz .h5 .rds .sav .dta",
}
_STARTS = {
    ".xml": r"<\?xml",
    ".html": r"(?i)<!doctype html|<html",
    ".yaml": r"%YAML|---\s*\n[\w-]+:",
    ".arff": r"(?i)(%.*\s+)*@relation\s",
    ".pdf": r"%PDF-",
    ".sqlite": r"SQLite format 3",
}
"""How the formats that we do not read begin, for a file whose suffix hides them."""


def find_format(path: Path, options: ReadOptions) -> str:
    """The format by option or suffix; otherwise by the first lines."""
    suffix = content_name(path).suffix.lower()
    if format := options.format or SUFFIXES.get(suffix):
        return format
    if options.separator:
        return "csv"
    _refuse_if_not_read(path, suffix)
    encoding = options.encoding or find_encoding(path)
    with io.TextIOWrapper(open_binary(path), encoding, errors="replace") as stream:
        start = stream.read(10_000).lstrip("\ufeff").lstrip()
    _refuse_if_not_read(path, next((x for x in _STARTS if re.match(_STARTS[x], start)), ""))
    if re.match(r'\[?\s*\{\s*"[^"\n]*"\s*:', start):
        return "json"
    first, *more = start.split("\n")
    marked = [bool(FASTTEXT_LABEL.search(line)) for line in [first, *filter(str.strip, more)]]
    if marked[0] or 2 * sum(marked) >= len(marked):
        return "fasttext"
    return "tsv" if is_header_line(first, options) else "lines"


def _refuse_if_not_read(path: Path, suffix: str) -> None:
    for (kind, remedy), suffixes in _NOT_READ.items():
        if suffix in suffixes.split():
            raise ValueError(f"{path} is {kind} ({suffix}), which cannot be read; {remedy}.")


def read_table(path: Path, format: str, options: ReadOptions, label: str | None = None) -> Table:
    """Open one file. `label` is the class of every text in a file of plain lines."""
    table = _read(path, format, options, label)
    if options.skip_rows is None:
        return table
    return replace(table, rows=lambda: (row for row in table.rows() if not options.skips(row[0])))


def _read(path: Path, format: str, options: ReadOptions, label: str | None) -> Table:
    if format == "parquet":
        return read_parquet(path)
    if format == "excel":
        return read_excel(path, options)
    encoding = options.encoding or find_encoding(path)
    if format == "lines":
        table = lines_table(str(path), partial(read_lines, path, encoding), label)
    elif format == "fasttext":
        table = read_fasttext(path, encoding)
    elif format == "first-word":
        table = read_first_words(path, encoding)
    elif format in ("json", "jsonl"):
        table = read_json(path, format, encoding, options)
    else:
        table = read_delimited(path, format, encoding, options)
        if format == "zhang" or has_zhang_layout(table, path, options):
            if table.has_header:
                table = read_delimited(path, format, encoding, replace(options, header=False))
            table = zhang_table(table, path)
    table.encoding = encoding
    if encoding == "cp1252" and not options.encoding:
        table.notes.append(f"{path} is {WINDOWS_NOTE}.")
    return table
