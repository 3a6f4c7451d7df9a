"""Files without columns: a text a line, fastText's lines, and a document a file."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from keras_textcls.data import limits
from keras_textcls.data.streams import find_encoding, read_lines
from keras_textcls.data.table import Row, Table

WINDOWS_NOTE = (
    "not UTF-8 and was read as Windows-1252; if its letters look wrong, name its encoding with "
    "--encoding"
)
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def lines_table(name: str, lines: Callable[[], Iterator[str]], label: str | None = None) -> Table:
    """One text a line, all of the class `label` if there is one."""
    labels = [] if label is None else [label]

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines(), 1):
            filled = line and not line.isspace()
            yield number, [line.removesuffix("\n"), *labels] if filled else [""] * len(columns)

    columns = ["text", "label"] if labels else ["text"]
    return Table(name, "a file a class" if labels else "lines", columns, rows)


def read_fasttext(path: Path, encoding: str) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            parts = FASTTEXT_LABEL.split(line)
            yield number, ["".join(parts[::2]).strip(), parts[1::2]]

    return Table(str(path), "fasttext", ["text", "label"], rows)


def read_first_words(path: Path, encoding: str) -> Table:
    """Each line's first word is its label."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            label, text = [*line.split(None, 1), "", ""][:2]
            yield number, [text.strip(), label]

    return Table(str(path), "first-word", ["text", "label"], rows)


def documents_table(folder: Path, files: list[Path], encoding: str | None) -> Table:
    """One text a file, labelled by the subfolder of `folder` that it is in."""
    encoding_of = cache(find_encoding)

    def rows() -> Iterator[Row]:
        for file in files:
            place = file.relative_to(folder)
            if not encoding and encoding_of(file) == "cp1252":
                table.tallies[f"the text of {{}} is {WINDOWS_NOTE}"].add(str(place))
            text, cut = _document(file, encoding or encoding_of(file))
            if cut:
                table.tallies["dropped half a character from the end of {}"].add(str(place))
            yield str(place), [text, place.parts[0], str(place)]

    columns = ["text", "label", "file"]
    table = Table(str(folder), "a folder a class", columns, rows, encoding, unit="file")
    return table


def _document(path: Path, encoding: str) -> tuple[str, bool]:
    """The text, and whether it was cut off within its last character, as collected texts are."""
    lines, size = [], 0
    for line in read_lines(path, encoding, errors="replace"):
        lines.append(line)
        size += len(line)
        if size > limits.RECORD_CHARACTERS:
            raise ValueError(
                f"{path} is longer than the limit of {limits.RECORD_CHARACTERS:,} characters for "
                "one text; shorten or remove it."
            )
    text = "".join(lines)
    if "\ufffd" in (whole := text.rstrip().rstrip("\ufffd")):
        return "".join(read_lines(path, encoding)), False  # raises, unless the file spells it
    return (text, False) if whole == text.rstrip() else (whole, True)
