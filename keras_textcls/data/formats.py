"""Tell a file's format, and hand the file to its reader."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from keras_textcls.data.delimited import read_delimited
from keras_textcls.data.excel import read_excel
from keras_textcls.data.header import is_header_line
from keras_textcls.data.json_records import read_json
from keras_textcls.data.mail import is_mail
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parquet import read_parquet
from keras_textcls.data.plain_text import FASTTEXT_LABEL, lines_table
from keras_textcls.data.streams import (
    NOT_UTF_8,
    content_name,
    first_characters,
    open_text,
    read_lines,
    stray_byte_line,
)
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
    ("a mail program's own format", "export it as .mbox or .eml"): ".pst .ost .msg .emlx",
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
    if unread := unread_format(path, options.encoding):
        raise ValueError(f"{path} is {unread[0]}, which cannot be read; {unread[1]}.")
    if is_mail(path, options.encoding):
        return "mail"
    start = first_characters(path, options.encoding)
    if re.match(r'\[?\s*\{\s*"[^"\n]*"\s*:', start):
        return "json"
    first, *more = start.split("\n")
    marked = [bool(FASTTEXT_LABEL.search(line)) for line in [first, *filter(str.strip, more)]]
    if marked[0] or 2 * sum(marked) >= len(marked):
        return "fasttext"
    return "tsv" if is_header_line(first, options) else "lines"


def unread_format(path: Path, encoding: str | None = None) -> tuple[str, str] | None:
    """If the file is in a format that we do not read, return its name and a remedy."""

    def suffixes() -> Iterator[str]:
        yield content_name(path).suffix.lower()
        start = first_characters(path, encoding)
        yield from (suffix for suffix, pattern in _STARTS.items() if re.match(pattern, start))

    for suffix in suffixes():
        for (kind, remedy), known in _NOT_READ.items():
            if suffix in known.split():
                return f"{kind} ({suffix})", remedy
    return None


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
    stray = None if options.encoding else stray_byte_line(path)
    if format in ("lines", "fasttext", "first-word"):
        table = lines_table(str(path), partial(read_lines, path, options.encoding), format, label)
    elif format in ("json", "jsonl"):
        table = read_json(path, format, options)
    else:
        table = read_delimited(path, format, options)
        if format == "zhang" or has_zhang_layout(table, path, options):
            if table.has_header:
                table = read_delimited(path, format, replace(options, header=False))
            table = zhang_table(table, path)
    with open_text(path, options.encoding) as stream:
        table.encoding = "utf-8, or else cp1252" if stray else stream.encoding
    if stray:
        table.notes.append(f"{path}, from line {stray}, has {NOT_UTF_8}.")
    return table
