"""Write rows of results as CSV, TSV or JSON Lines."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from keras_textcls.data.atomic import atomic_path
from keras_textcls.data.formulas import guarded, without_controls
from keras_textcls.data.messages import listed
from keras_textcls.data.overwriting import check_output

_FORMATS = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
# JSON allows these raw, but some readers break lines at them and terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def write_results(
    rows: Iterable[dict[str, Any]],
    output: Path | None = None,
    format: str | None = None,
    columns: Sequence[str] = (),
    *,
    overwrite: bool = False,
) -> None:
    """Stream `rows` to `output`, which appears only when whole, or to standard output.

    The format is `format`, or else the suffix's; standard output gets CSV by default. A table's
    header is `columns`, or else the first row's keys. A terminal gets no control characters.
    """
    lines = _lines(rows, results_format(output, format), columns)
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.writelines(map(without_controls, lines) if sys.stdout.isatty() else lines)
        return
    check_output(output, overwrite=overwrite)
    with atomic_path(output) as path, path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(lines)


def results_format(output: Path | None, format: str | None = None) -> str:
    wanted = format or (Path(output).suffix[1:].lower() if output else "csv")
    if wanted not in _FORMATS:
        raise ValueError(
            f"Results cannot be written as {format or output}; they are CSV, TSV or JSON Lines, "
            "so end the name in .csv, .tsv or .jsonl."
        )
    return _FORMATS[wanted]


def _lines(rows: Iterable[dict[str, Any]], format: str, columns: Sequence[str]) -> Iterator[str]:
    if format == "jsonl":
        yield from (_json(row) + "\n" for row in rows)
        return
    # The writer quotes a carriage return only if it ends its own rows with one, so that is cut off.
    line = SimpleNamespace(write=lambda row: row.removesuffix("\r\n") + "\n")
    writer = csv.writer(line, delimiter="\t" if format == "tsv" else ",")
    if names := dict.fromkeys(columns):
        yield writer.writerow(map(inert, names))
    for number, row in enumerate(rows, 1):
        if not names:
            names = dict.fromkeys(row)
            yield writer.writerow(map(inert, names))
        elif not row.keys() <= names.keys():
            raise ValueError(
                f"Row {number:,} has columns that the first row lacks "
                f"({listed(key for key in row if key not in names)}), which a table cannot hold; "
                "write .jsonl instead."
            )
        yield writer.writerow(map(inert, map(row.get, names)))


def _plain(value: Any) -> Any:
    """`value` in JSON's own types: NumPy's become Python's, and NaN becomes missing."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _json(value: Any) -> str:
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError):  # Few rows need this, and it would double the time of all.
        text = _ENCODER.encode(_plain(value))
    return text if text.isprintable() else _UNSAFE.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def inert(value: Any) -> Any:
    """A cell that a spreadsheet shows and does not run: an apostrophe precedes any formula."""
    if type(value) is float and math.isfinite(value):
        return value
    if type(value) is not str and isinstance(value := _plain(value), list | dict):
        value = _json(value)
    return guarded(value) if isinstance(value, str) else value
