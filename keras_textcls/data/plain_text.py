"""Files without columns: a text a line, fastText's lines, and a document a file."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from keras_textcls.data import limits
from keras_textcls.data.streams import find_encoding, read_lines
from keras_textcls.data.table import Row, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def lines_table(name: str, lines: Callable[[], Iterator[str]], label: str | None = None) -> Table:
    """One text a line, all of the class `label` if there is one."""
    labels = [] if label is None else [label]

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines(), 1):
            yield (
                number,
                [line.removesuffix("\n"), *labels] if line.strip() else [""] * len(columns),
            )

    columns = ["text", "label"] if labels else ["text"]
    return Table(name, "a file a class" if labels else "lines", columns, rows)


def read_fasttext(path: Path, encoding: str) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            parts = FASTTEXT_LABEL.split(line)
            yield number, ["".join(parts[::2]).strip(), parts[1::2]]

    return Table(str(path), "fasttext", ["text", "label"], rows)


def documents_table(folder: Path, files: list[Path], encoding: str | None) -> Table:
    """One text a file, labelled by the subfolder of `folder` that it is in."""
    encoding_of = cache(find_encoding)

    def rows() -> Iterator[Row]:
        for file in files:
            place = file.relative_to(folder)
            text = _document(file, encoding or encoding_of(file))
            yield str(place), [text, place.parts[0], str(place)]

    columns = ["text", "label", "file"]
    return Table(str(folder), "a folder a class", columns, rows, encoding, unit="file")


def _document(path: Path, encoding: str) -> str:
    lines, size = [], 0
    for line in read_lines(path, encoding):
        lines.append(line)
        size += len(line)
        if size > limits.RECORD_CHARACTERS:
            raise ValueError(
                f"{path} is longer than the limit of {limits.RECORD_CHARACTERS:,} characters for "
                "one text; shorten or remove it."
            )
    return "".join(lines)
