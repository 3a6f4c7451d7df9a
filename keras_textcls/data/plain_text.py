"""Files without columns: a text on each line, which may carry its label."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from keras_textcls.data.table import Row, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def lines_table(
    name: str, lines: Callable[[], Iterator[str]], format: str = "lines", label: str | None = None
) -> Table:
    """Return a row for each line. With a `label`, every text is of that class."""

    def cells(line: str) -> list[Any]:
        if format == "fasttext":
            parts = FASTTEXT_LABEL.split(line)
            return ["".join(parts[::2]).strip(), parts[1::2]]
        if format == "first-word":
            word, text = [*line.split(None, 1), "", ""][:2]
            return [text.strip(), word]
        text = "" if line.isspace() else line.removesuffix("\n")
        return [text] if label is None else [text, text and label]

    def rows() -> Iterator[Row]:
        return enumerate(map(cells, lines()), 1)

    columns = ["text"] if format == "lines" and label is None else ["text", "label"]
    return Table(name, format if label is None else "a file a class", columns, rows)
